"""Holding runs against each other, so that different experiments never pool."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from msgspec.structs import replace

from benchlog.analyze.runs.assembly import Candidate
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.results import Run


def _relabelled(run: Run, added: Labels, source: str) -> Run:
    trace = run.trace
    if trace:
        trace = replace(trace, label_sources=trace.label_sources | dict.fromkeys(added, source))
    return replace(run, labels=labels.completed(run.labels | added), trace=trace)


def _with_variant(candidate: Candidate, words: str) -> Candidate:
    variant = "/".join(filter(None, [str(candidate.run.labels.get("variant", "")), words]))
    source = "the part of the path that tells it from another run"
    return replace(candidate, run=_relabelled(candidate.run, {"variant": variant}, source))


def _alike(runs: Iterable[Run], also: Callable[[int], Hashable] = lambda _: None) -> list[list[int]]:
    """The indices of each group of several runs with equal labels, and an equal `also`."""
    groups = defaultdict(list)
    for index, run in enumerate(runs):
        groups[*run.labels.items(), run.phase, also(index)].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _with_displaced_words(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Where `--set` or a file's own labels overruled what told two paths apart."""
    if not any(candidate.displaced for candidate in candidates):
        return list(candidates)
    clashing = {
        candidates[group[0]].run.labels.get("model")
        for group in _alike(candidate.run for candidate in candidates)
        if len({candidates[index].displaced for index in group}) > 1
    }
    return [
        _with_variant(one, one.displaced) if one.displaced and one.run.labels.get("model") in clashing else one
        for one in candidates
    ]


def _with_settings(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Results that look alike get, one at a time, the settings that tell them apart."""
    result = list(candidates)
    names = dict.fromkeys(name for candidate in candidates for name in candidate.settings or ())
    for name in names:
        for group in _alike(candidate.run for candidate in result):
            values = {index: (result[index].settings or {}).get(name) for index in group}
            for index, value in values.items() if len(set(values.values()) - {None}) > 1 else ():
                if value is not None and name not in result[index].run.labels:
                    run = _relabelled(result[index].run, {name: value}, "the result, to tell it from another")
                    result[index] = replace(result[index], run=run)
    return result


def _with_places_in_file(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Results of one file are never repeats. Those that nothing else tells apart are numbered."""
    result = list(candidates)
    if any(candidate.settings is not None for candidate in candidates):
        for group in _alike((candidate.run for candidate in result), lambda index: result[index].run.path):
            for number, index in enumerate(group, 1):
                run = _relabelled(result[index].run, {"result": str(number)}, "its place in the file")
                result[index] = replace(result[index], run=run)
    return result


def disambiguate_labels(candidates: Sequence[Candidate]) -> list[Run]:
    """Only a mark makes runs repeats. Others with equal labels get back, as `variant`, what their paths differ in."""
    result = _with_places_in_file(_with_settings(_with_displaced_words(candidates)))
    marks = [(candidate.naming.marks, candidate.run.repeat) for candidate in result]
    for group in _alike((candidate.run for candidate in result), marks.__getitem__):
        paths = [result[index].run.path.split(os.sep) for index in group]
        common = set.intersection(*map(set, paths))
        for index, names in zip(group, paths, strict=True):
            distinct = [name for name in names if name not in common]
            result[index] = _with_variant(result[index], "/".join(distinct or names))
    return [candidate.run for candidate in result]


def _with_facts(run: Run, names: Collection[str]) -> Run:
    added: Labels = {name: str(value) for name, value in run.facts.items() if name in names and name not in run.labels}
    return _relabelled(run, added, "the log's header") if added else run


def with_facts_as_labels(runs: Sequence[Run], wanted: Collection[str]) -> list[Run]:
    """Promotes the `wanted` facts, and for each model those that shape speed and differ between its repeats."""
    needed = defaultdict(set)
    stated = {name for run in runs for name in run.facts}.intersection(labels.SHAPING_FACTS)
    for group in _alike(runs) if stated else ():
        members = [runs[index] for index in group]
        for name in stated:
            if len({run.facts[name] for run in members if name in run.facts}) > 1:
                needed[members[0].labels.get("model")].add(name)
    if not needed and not wanted:
        return list(runs)
    return [_with_facts(run, {*wanted, *needed[run.labels.get("model")]}) for run in runs]


def _series_of_repeats(candidate: Candidate) -> Hashable:
    naming = candidate.naming
    name = re.sub(r"\d+", "", os.path.basename(candidate.run.path)).removesuffix(".gz")
    return *naming.labels.items(), *naming.words.items(), name


def broken_repeats(silent: Sequence[Candidate], measured: Sequence[Candidate]) -> list[Candidate]:
    """The files without steps that are named as one more repeat of a run that has some."""
    marked = [candidate for candidate in silent if candidate.naming.marks]
    marks = defaultdict(set)
    for candidate in measured if marked else ():
        if candidate.naming.marks:
            marks[_series_of_repeats(candidate)].add(candidate.naming.marks)
    return [one for one in marked if (known := marks.get(_series_of_repeats(one))) and one.naming.marks not in known]
