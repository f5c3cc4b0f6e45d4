"""Runs reduced to configs."""

import math
import os
from collections.abc import Iterator, Sequence

from msgspec import Struct

from benchlog import stats, units
from benchlog.analyze.configs import score
from benchlog.model import labels
from benchlog.model.labels import TOPOLOGY, Labels, Value
from benchlog.model.metrics import LATENCY_FIGURES, SCORE, SPREAD_FIGURES
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, FigureKind, Figures, Run, figure_kind, per_gpu, sorted_by_labels
from benchlog.model.traits import of_unit
from benchlog.settings import Settings
from benchlog.wording import counted, listing

_UNKNOWN_BEFORE_STEPS = frozenset((*labels.FROM_HEADER, *TOPOLOGY, *labels.SHAPING_FACTS, *labels.OF_THE_WORK))
_NOISY_REPEATS = 0.05  # the repeats in Lambda's public benchmark logs differ by 0.05% to 5%


class _Key(Struct, frozen=True):
    labels: tuple[tuple[str, Value], ...]
    kind: FigureKind | None


def pooled_labels(run_labels: Labels, settings: Settings) -> Labels:
    """Picks the labels of a run's config: all, but for those that `--by` and `--ignore` drop."""
    ignored = set(settings.ignore)
    if ignored & {"topology", "gpus"}:
        ignored.update(TOPOLOGY)
    if "nodes" in ignored:
        ignored.add("topology")
    kept = labels.only(run_labels, (*settings.by, *TOPOLOGY)) if settings.by else run_labels
    return labels.completed(labels.without(kept, ignored))


def named_part(config_labels: Labels, settings: Settings) -> tuple[tuple[str, Value], ...]:
    """Picks the labels that come from the path, which a run has even if it dies before its header."""
    return tuple(labels.without(config_labels, (*_UNKNOWN_BEFORE_STEPS, *settings.label, *settings.field)).items())


def could_be(stepless: Labels, other: Labels) -> bool:
    """Whether a run that died before its first step could be of a config with the labels `other`."""
    return labels.without(stepless, ["topology"]).items() <= other.items()


def _groups(runs: Sequence[Run], settings: Settings) -> dict[_Key, list[Run]]:
    """Groups runs by labels and kind of figure. A run without steps joins the one group that it could be of."""
    of_runs = [tuple(run.labels.items()) for run in runs]
    of_configs = {own: tuple(pooled_labels(dict(own), settings).items()) for own in set(of_runs)}
    groups = stats.grouped(
        (_Key(of_configs[own], figure_kind(run)), run) for own, run in zip(of_runs, runs, strict=True)
    )
    keys_by_name = stats.grouped((named_part(dict(key.labels), settings), key) for key in groups if key.kind)
    for key in [key for key in groups if not key.kind]:
        relatives = keys_by_name[named_part(dict(key.labels), settings)]
        matching = [other for other in relatives if could_be(dict(key.labels), dict(other.labels))]
        if len(matching) == 1:
            groups[matching[0]] += groups.pop(key)
    return groups


def _spread(values: Sequence[float]) -> Figures:
    if not values:
        return dict.fromkeys(SPREAD_FIGURES)
    mean = math.fsum(values) / len(values)
    squares = math.fsum((value - mean) ** 2 for value in values)  # `sum` rounds differently from Python 3.12 on
    return {
        "mean": mean,
        "median": stats.median_of_known(values),
        "stdev": math.sqrt(squares / (len(values) - 1)) if len(values) > 1 else None,
        "min": min(values),
        "max": max(values),
    }


def _status_note(run: Run) -> Note | None:
    return next((one for one in run.notes if one.code == run.status), None)


def _left_out(used: Sequence[Run], members: Sequence[Run]) -> Note:
    kept = set(map(id, used))
    left_out = [run for run in members if id(run) not in kept]
    names = []
    for run in left_out:
        name = f"repeat {run.repeat}" if run.repeat else os.path.basename(run.path)
        reason = _status_note(run)
        finding = reason.finding.rstrip(".") if reason else "It has no figure"
        names.append(f"{name} ({finding[:1].lower()}{finding[1:]})")
    seen = f"{len(left_out)} of {counted(len(members), 'run')} left out: {listing(names, 4)}."
    first = _status_note(left_out[0])
    return note("left-out", seen, first.file, first.line) if first else note("left-out", seen, left_out[0].path)


def _range(rates: Sequence[float], unit: str | None) -> str:
    if of_unit(unit).shown_as:
        return f"from {1 / max(rates):,.5g} to {1 / min(rates):,.5g} s"
    return f"from {min(rates):,.5g} to {max(rates):,.5g}"


def _notes(used: Sequence[Run], members: Sequence[Run], values: Sequence[float]) -> Iterator[Note]:
    if used and len(used) < len(members):
        yield _left_out(used, members)
    for status in dict.fromkeys(run.status for run in used or members if run.status != "ok"):
        consequence = "these figures come from runs that are not" if used else "there is no figure"
        yield note(status, f"No run is ok, so {consequence}.")
    if len(values) > 1 and not used[0].traits.is_scored and (apart := max(values) / min(values) - 1) > _NOISY_REPEATS:
        yield note("noisy-repeats", f"The runs are {apart:.1%} apart, {_range(values, used[0].unit)}.")
    yield from filter(None, [score.why_no_score(members)])
    if used and (names := labels.differing(run.labels for run in used)):
        yield note("merged", f"It pools runs that differ in {listing(names)}.")


def _has_other_figures(run: Run) -> bool:
    """Whether a result has figures other than a throughput, such as a time to train."""
    return run.status == "ok" and run.basis == "summary" and bool(run.metrics or any(run.latency_ms.values()))


def _with_figures(runs: Sequence[Run], stat: str) -> list[Run]:
    """Picks the runs with figures: converged MLPerf results, else those with a throughput, else with any."""
    converged = [run for run in runs if run.traits.is_scored and run.status == "ok"]
    return converged or [run for run in runs if run.figure(stat)] or list(filter(_has_other_figures, runs))


def _metrics(runs: Sequence[Run]) -> dict[str, float]:
    names = sorted({name for run in runs for name in run.metrics})
    medians = {name: stats.median_of_known(run.metrics.get(name) for run in runs) for name in names}
    return {name: value for name, value in medians.items() if value is not None}


def config_of(config_labels: Labels, members: Sequence[Run], stat: str) -> Config:
    """Pools the `ok` runs, or where there are none, the others that have a figure."""
    measured = _with_figures(members, stat)
    used = [run for run in measured if run.status == "ok"] or measured
    first = next((run for run in used if run.figure(stat)), (used or members)[0])
    alike = [run for run in used if (units.kind(run.unit), run.scope) == (units.kind(first.unit), first.scope)]
    values = [value for run in alike if (value := run.figure(stat))]
    scored_times = score.counted_times(members)
    spread = _spread(values)
    return Config(
        labels=config_labels,
        phase=first.phase,
        runs=len(used),
        unit=first.unit,
        scope=first.scope,
        stat=stat,
        throughput=spread,
        latency_ms={name: stats.median_of_known(run.latency_ms[name] for run in used) for name in LATENCY_FIGURES},
        throughput_per_gpu=per_gpu(spread["median"], first, labels.count(config_labels, "gpus")),
        tflops_per_gpu=stats.median_of_known(run.tflops_per_gpu for run in used),
        mfu=stats.median_of_known(run.mfu for run in used),
        notes=tuple(_notes(used, members, values)),
        metrics=_metrics(used) | ({SCORE.name: stats.mean(scored_times)} if scored_times else {}),
        scored_times=tuple(scored_times),
        used=tuple(used),
        members=tuple(members),
    )


def configs_of(runs: Sequence[Run], settings: Settings) -> list[Config]:
    configs = [config_of(dict(key.labels), members, settings.stat) for key, members in _groups(runs, settings).items()]
    return sorted(sorted_by_labels(configs), key=lambda config: config.phase == "eval")
