"""Runs reduced to configs."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from benchlog import labels, stats, units
from benchlog.errors import BenchlogError, counted, listing, unknown
from benchlog.labels import TOPOLOGY, Labels
from benchlog.model import LATENCY_FIGURES, Config, Figures, Note, Run
from benchlog.notes import note, seen_in
from benchlog.settings import Settings


def label_names(runs: Iterable[Run | Config]) -> list[str]:
    return labels.in_order({name for run in runs for name in run.labels})


def keep_wanted(runs: Sequence[Run], settings: Settings) -> list[Run]:
    """`--where`: any of the values given for a label, and all of the labels."""
    for name, values in settings.where.items():
        everything = [run.labels | ({"repeat": run.repeat} if run.repeat else {}) for run in runs]
        found = sorted({str(own[name]) for own in everything if name in own}, key=labels.natural)
        if not found:
            raise BenchlogError(f"--where: {unknown('label', name, label_names(runs))}")
        runs = [run for run, own in zip(runs, everything, strict=True) if any(labels.has(own, name, v) for v in values)]
        if not runs:
            raise BenchlogError(
                f"no run has {name}={values[0]}. Found {listing(found)}; try --where {name}={found[0]}."
            )
    return list(runs)


def check_grouping(runs: Sequence[Run], settings: Settings) -> None:
    known = [*label_names(runs), *TOPOLOGY, "model", "variant"]
    for flag, names in (("--by", settings.by), ("--ignore", settings.ignore)):
        for name in names:
            if name not in known:
                raise BenchlogError(f"{flag}: {unknown('label', name, known)}")


def _config_labels(run: Run, settings: Settings) -> Labels:
    if not settings.by and not settings.ignore:
        return run.labels
    ignored = {*settings.ignore, *(TOPOLOGY if {"topology", "gpus"} & {*settings.ignore} else ())}
    ignored |= {"topology"} if "nodes" in ignored else set()
    kept = {name: value for name, value in run.labels.items() if not settings.by or name in (*settings.by, *TOPOLOGY)}
    return labels.completed(labels.without(kept, ignored))


def could_be(stepless: Labels, other: Labels) -> bool:
    """Whether a run that died before its header and its steps may belong to the config with these labels."""
    unknowable = (*labels.FROM_HEADER, *TOPOLOGY)
    return stepless.items() <= other.items() and all(name in stepless or name in unknowable for name in other)


def _groups(runs: Sequence[Run], settings: Settings) -> Iterator[tuple[Labels, list[Run]]]:
    groups: dict[tuple[tuple[tuple[str, labels.Value], ...], tuple[object, ...] | None], list[Run]] = defaultdict(list)
    for run in runs:
        kind: tuple[object, ...] | None = (run.phase, units.kind(run.unit), run.scope) if run.unit else None
        groups[tuple(_config_labels(run, settings).items()), kind].append(run)
    by_model = defaultdict(list)
    for own, kind in groups:
        if kind:
            by_model[dict(own).get("model")].append((own, kind))
    for own, _ in [key for key in groups if not key[1]]:
        homes = [key for key in by_model[dict(own).get("model")] if could_be(dict(own), dict(key[0]))]
        if len(homes) == 1:
            groups[homes[0]] += groups.pop((own, None))
    return ((dict(own), members) for (own, _), members in groups.items())


def _median(values: Iterable[float | None]) -> float | None:
    known = sorted(value for value in values if value is not None)
    return stats.percentile(known, 50) if known else None


def _spread(values: Sequence[float]) -> Figures:
    if not values:
        return dict.fromkeys(("mean", "median", "stdev", "min", "max"))
    mean = math.fsum(values) / len(values)
    squares = math.fsum((value - mean) ** 2 for value in values)  # `sum` rounds differently from Python 3.12 on
    stdev = math.sqrt(squares / (len(values) - 1)) if len(values) > 1 else None
    return {"mean": mean, "median": _median(values), "stdev": stdev, "min": min(values), "max": max(values)}


def _left_out(used: Sequence[Run], members: Sequence[Run]) -> Note:
    kept = set(map(id, used))
    causes = [
        (run, next((own for own in run.notes if own.code == run.status), None))
        for run in members
        if id(run) not in kept
    ]
    told = []
    for run, cause in causes:
        name = f"repeat {run.repeat}" if run.repeat else os.path.basename(run.path)
        told.append(f"{name} {seen_in(cause).removeprefix('It ').rstrip('.') if cause else 'has no figure'}")
    run, cause = causes[0]
    seen = f"{len(causes)} of {counted(len(members), 'run')} left out: {listing(told, 4)}."
    return note("left-out", seen, *((cause.file, cause.line) if cause else (run.path, None)))


def _notes(used: Sequence[Run], members: Sequence[Run], values: Sequence[float]) -> Iterator[Note]:
    if used and len(used) < len(members):
        yield _left_out(used, members)
    for status in dict.fromkeys(run.status for run in used or members if run.status != "ok"):
        consequence = "these figures come from runs that are not" if used else "there is no figure"
        yield note(status, f"No run is ok, so {consequence}.")
    if len(values) > 1 and (apart := max(values) / min(values) - 1) > 0.05:
        yield note("noisy-repeats", f"The runs are {apart:.1%} apart, from {min(values):,.5g} to {max(values):,.5g}.")
    if used and (names := labels.differing(run.labels for run in used)):
        yield note("merged", f"It pools runs that differ in {listing(names)}.")


def _reduce(own: Labels, members: Sequence[Run], stat: str) -> Config:
    measured = [run for run in members if run.figure(stat)]
    used = [run for run in measured if run.status == "ok"] or measured
    values = [run.figure(stat) or 0.0 for run in used]
    first, spread = (used or members)[0], _spread(values)
    devices = 1 if first.scope == "device" else labels.count(own, "gpus")
    return Config(
        labels=own,
        phase=first.phase,
        runs=len(used),
        unit=first.unit,
        scope=first.scope,
        stat=stat,
        throughput=spread,
        latency_ms={name: _median(run.latency_ms[name] for run in used) for name in LATENCY_FIGURES},
        throughput_per_gpu=spread["median"] / devices
        if spread["median"] and devices and first.unit != units.STEPS
        else None,
        tflops_per_gpu=_median(run.tflops_per_gpu for run in used),
        mfu=_median(run.mfu for run in used),
        notes=tuple(_notes(used, members, values)),
        used=tuple(used),
        members=tuple(members),
    )


def configs_of(runs: Sequence[Run], settings: Settings) -> list[Config]:
    configs = [_reduce(own, members, settings.stat) for own, members in _groups(runs, settings)]
    names = label_names(configs)
    return sorted(configs, key=lambda config: (config.phase == "eval", labels.sort_key(config.labels, names)))
