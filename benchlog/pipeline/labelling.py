"""A run's labels from all their sources, and keeping different experiments apart."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from benchlog import labels
from benchlog.discover.naming import Naming
from benchlog.labels import Labels, Value
from benchlog.model import Note, Run
from benchlog.notes import note


class Labelled(NamedTuple):
    labels: Labels
    sources: dict[str, str]
    given: Labels
    """Those that the user stated."""
    repeat: str | None
    displaced: str
    """What the path said and a stronger source overruled."""
    notes: list[Note]


class Candidate(NamedTuple):
    """A run, before it has been held against the others."""

    run: Run
    marks: tuple[str, ...]
    displaced: str


def label_run(
    naming: Naming, given: Mapping[str, Labels], own: Mapping[str, Value], facts: Mapping[str, float], file: str
) -> Labelled:
    """`given` has the labels that the user stated, by source, strongest first. `own` are those the file names."""
    header: Labels = {name: int(facts[name]) for name in labels.FROM_HEADER if facts.get(name, 0.5) % 1 == 0}
    found: Labels = {}
    sources: dict[str, str] = {}
    stated: Labels = {}
    layers = [*given.items(), ("", naming.labels), ("the file's own labels", own), ("", naming.words)]
    for index, (source, layer) in enumerate([*layers, ("the log's header", header)]):
        if layer:
            added = labels.additions(found, layer)
            found |= added
            sources |= {name: source or naming.sources[name] for name in added}
            stated |= added if index < len(given) else {}
    notes = [
        note("label-conflict", f"The path says {name} {found[name]}, which is used, but the log says {value}.", file)
        for name, value in (header | labels.without(own, ["model"])).items()
        if name not in stated and name in naming.labels and naming.labels[name] != value
    ]
    displaced = [str(value) for name, value in (naming.labels | naming.words).items() if found.get(name) != value]
    repeat = found.pop("repeat", naming.marks[0] if naming.marks else None)
    return Labelled(
        labels.completed(found), sources, stated, None if repeat is None else str(repeat), "/".join(displaced), notes
    )


def _with_variant(candidate: Candidate, words: str) -> Candidate:
    run = candidate.run
    variant = "/".join(filter(None, [str(run.labels.get("variant", "")), words]))
    trace = run.trace and run.trace._replace(
        label_sources=run.trace.label_sources | {"variant": "the part of the path that tells it from another run"}
    )
    return candidate._replace(run=replace(run, labels=labels.completed(run.labels | {"variant": variant}), trace=trace))


def _alike(candidates: Sequence[Candidate], also: Callable[[Candidate], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, candidate in enumerate(candidates):
        groups[*candidate.run.labels.items(), candidate.run.phase, also(candidate)].append(index)
    return [group for group in groups.values() if len(group) > 1]


def told_apart(candidates: Sequence[Candidate]) -> list[Run]:
    """Only a mark makes runs repeats. Others with equal labels get back, as `variant`, what their paths differ in."""
    clashing = {
        candidates[group[0]].run.labels.get("model")
        for group in (_alike(candidates, lambda _: None) if any(one.displaced for one in candidates) else ())
        if len({candidates[index].displaced for index in group}) > 1
    }
    result = [
        _with_variant(one, one.displaced) if one.displaced and one.run.labels.get("model") in clashing else one
        for one in candidates
    ]
    for group in _alike(result, lambda one: (one.marks, one.run.repeat)):
        paths = [result[index].run.path.split(os.sep) for index in group]
        common = set.intersection(*map(set, paths))
        for index, names in zip(group, paths, strict=True):
            own = "/".join(name for name in names if name not in common) or "/".join(names)
            result[index] = _with_variant(result[index], own)
    return [candidate.run for candidate in result]
