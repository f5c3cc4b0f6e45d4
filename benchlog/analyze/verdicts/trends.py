"""A verdict on each config's history."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.verdicts import gate, hidden
from benchlog.analyze.verdicts.compare import on_the_load, runs_of, unit_of, warnings_on
from benchlog.analyze.verdicts.gate import Samples
from benchlog.analyze.verdicts.levels import Level, levels_of
from benchlog.analyze.verdicts.overruling import Rules, broken_runs, is_other_work
from benchlog.analyze.verdicts.pairing import Pair, pairs
from benchlog.analyze.verdicts.sides import Side, check_any_meets, check_read_alike
from benchlog.analyze.verdicts.terms import Terms, as_fraction
from benchlog.errors import BenchlogError
from benchlog.model.metrics import Better, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, figure_kind, sorted_by_labels
from benchlog.model.verdicts import ConfigTrend, Shift, Verdict
from benchlog.wording import listing

_POINTS_THAT_LAST = 3  # a judgement: one or two lucky nights set no standard

ConfigHistory = list[Config | None]
"""One config at each point."""


class HistoryVerdict(NamedTuple):
    """What the figures of one history show. `shifts` has the index of each new level's first point, and its change."""

    verdict: Verdict
    change: float
    shifts: list[tuple[int, float]]
    loss_at: int | None = None
    """Of a regression, the index of the largest shift for the worse since the best level."""


def judge_history(points: Sequence[Sequence[float]], threshold: float | None, better: Better) -> HistoryVerdict:
    """Judges one config's history: its latest level against the first, and against the best that lasted.

    `threshold` is a fraction.
    """
    scaled, as_change = gate.relative(points)
    sign = 1 if better == "higher" else -1
    levels = levels_of(scaled, (gate.THRESHOLD if threshold is None else threshold) / 4)
    first, latest = levels[0], levels[-1]

    def limit(*sides: Level) -> float:
        if threshold is not None:
            return threshold
        fewest_runs = min(sum(map(len, points[side.start : side.stop])) for side in sides)
        return gate.THRESHOLD if fewest_runs > 1 else gate.SINGLE_RUN_THRESHOLD

    shifts = [(later.start, as_change(later.value - earlier.value)) for earlier, later in pairwise(levels)]
    lasting = [level for level in levels if level.stop - level.start >= _POINTS_THAT_LAST]
    best = max([first, *lasting], key=lambda level: sign * level.value)
    loss, change = (as_change(latest.value - level.value) for level in (best, first))
    if sign * loss < -limit(best, latest):
        loss_at, _ = min((one for one in shifts if one[0] > best.start), key=lambda one: sign * one[1])
        return HistoryVerdict("regressed", loss, shifts, loss_at)
    if sign * change > limit(first, latest):
        return HistoryVerdict("improved", change, shifts)
    ends = as_change(stats.mean(scaled[-1]) - stats.mean(scaled[0]))
    if len(points) <= _POINTS_THAT_LAST and not shifts and abs(ends) > limit(first):
        return HistoryVerdict("inconclusive", ends, shifts)
    return HistoryVerdict("unchanged", change, shifts)


def _histories(sides: Sequence[Side]) -> list[ConfigHistory]:
    """Follows each config through the points, by pairing each with the last, or else by its labels."""
    histories: dict[Hashable, ConfigHistory] = {}
    for index, side in enumerate(sides):
        is_last = index == len(sides) - 1
        paired = [Pair(config, config) for config in side.configs] if is_last else pairs(side, sides[-1])
        for old, new in paired:
            if old:
                key = id(new) if new else (*old.labels.items(), figure_kind(old))
                histories.setdefault(key, [None] * len(sides))[index] = old
    return list(histories.values())


def _broken_points(history: ConfigHistory, sides: Sequence[Side]) -> Note | None:
    """Names each point at which runs crashed, or none is ok."""
    points = []
    for config, side in zip(history, sides, strict=True):
        if config and not config.has_ok_run:
            points.append(f"{side.name} (no ok run)")
        elif config and (broken := broken_runs(config)):
            points.append(f"{side.name} ({len(broken)} of {len(config.members)} runs)")
    return note("broken-points", f"It broke at {listing(points, len(points))}.") if points else None


def _notes(history: ConfigHistory, ends: Pair, sides: Sequence[Side]) -> Iterator[Note | None]:
    yield from warnings_on(ends)
    yield _broken_points(history, sides)
    for config in history:
        if config and config.has_ok_run:
            yield from config.doubts()


def _without_other_work(samples: list[list[float]], history: ConfigHistory, metric: Metric) -> list[list[float]]:
    """Leaves out the points between the first and the last whose steps are other work than those of both."""
    with_runs = [config for config, runs in zip(history, samples, strict=True) if runs]
    ends = with_runs[:1] + with_runs[-1:]
    are_unlike = (all(is_other_work(Pair(config, end), metric) for end in ends) for config in history)
    return [[] if is_unlike else runs for runs, is_unlike in zip(samples, are_unlike, strict=True)]


def _loss_of_latency(points: Sequence[tuple[str, Config]], terms: Terms) -> Note | None:
    configs = [config for _, config in points]
    latency = hidden.watched_latency([configs[0], configs[-1]])
    if not latency:
        return None
    timed = [(name, values) for name, config in points if (values := config.values_of_runs(latency.name))]
    threshold = hidden.latency_threshold(terms, latency, runs_of(configs))
    judged = judge_history([values for _, values in timed], threshold, latency.better)
    if not judged.loss_at:
        return None
    latest_level = [value for _, values in timed[judged.shifts[-1][0] :] for value in values]
    return hidden.loss_of_latency(latency, judged.change, gate.centre(latest_level), f"at {timed[judged.loss_at][0]}")


def _loss_of_bandwidth(points: Sequence[tuple[str, Config]], terms: Terms) -> Note | None:
    curves = [(name, hidden.large_messages(config.used)) for name, config in points]
    threshold = hidden.bandwidth_threshold(terms, runs_of([config for _, config in points]))
    changes, when = {}, {}
    for size in curves[-1][1]:
        tested = [(name, curve[size]) for name, curve in curves if size in curve]
        if len(tested) > 1:
            judged = judge_history([busbws for _, busbws in tested], threshold, "higher")
            changes[size] = judged.change if judged.loss_at else 0
            when[size] = f"at {tested[judged.loss_at or 0][0]}"
    return hidden.loss_of_bandwidth(changes, threshold, when)


def _hidden_loss(history: ConfigHistory, sides: Sequence[Side], terms: Terms) -> Note | None:
    """Looks for a loss that the throughput cannot show, by judging the history of a latency or of each message size."""
    points = [(side.name, config) for side, config in zip(sides, history, strict=True) if config and config.has_ok_run]
    if not terms.seeks_hidden_losses or len(points) < 2:
        return None
    return _loss_of_latency(points, terms) or _loss_of_bandwidth(points, terms)


def _trend(
    history: ConfigHistory, sides: Sequence[Side], terms: Terms, name: str, on_order: Note | None
) -> ConfigTrend:
    metric = terms.metrics[name]
    percent = terms.percent_for(metric, runs_of(history))
    samples = [config.values_of_runs(metric.name) if config and config.has_ok_run else [] for config in history]
    samples = _without_other_work(samples, history, metric)
    measured = [index for index, runs in enumerate(samples) if runs]
    present = [index for index, config in enumerate(history) if config]
    start = min(measured or present)
    ends = Pair(history[start] if start < len(history) - 1 else None, history[-1])
    points = [samples[index] for index in measured]
    judged = (
        judge_history(points, as_fraction(percent), metric.better) if points else HistoryVerdict("inconclusive", 0, [])
    )
    end_samples = Samples(samples[start] if ends.old else [], samples[-1])
    ruling = Rules(sides[start], sides[-1], metric).ruling(ends, end_samples, judged.verdict)
    ruling = ruling.or_else(_hidden_loss(history, sides, terms))
    notes = filter(None, [*_notes(history, ends, sides), ruling.note, on_the_load(ends, metric), on_order])
    shifts = {index: Shift(sides[measured[index]].name, change) for index, change in judged.shifts}
    named = history[max(measured or present)]
    assert named
    return ConfigTrend(
        labels=named.labels,
        phase=named.phase,
        kind=named.kind,
        unit=unit_of(named, metric),
        values=tuple(gate.centre(runs) if runs else None for runs in samples),
        shifts=tuple(shifts.values()),
        change=judged.change if len(points) > 1 else None,
        verdict=ruling.verdict,
        notes=tuple(dict.fromkeys(notes)),
        loss=shifts[judged.loss_at] if judged.loss_at and ruling.verdict == "regressed" else None,
        metric=name,
        threshold=percent,
    )


def trends(sides: Sequence[Side], terms: Terms, on_order: Note | None = None) -> list[ConfigTrend]:
    """Judges each config's history by each metric. Every row gets `on_order`."""
    for side in sides[1:]:
        check_read_alike(sides[0], side)
    check_any_meets(sides)
    chosen = [history for history in _histories(sides) if any(map(Side.meets, sides, history))]
    rows = []
    for name, metric in terms.metrics.items():
        own = [_trend(history, sides, terms, name, on_order) for history in chosen if terms.applies(metric, history)]
        if own and all(value is None for row in own for value in row.values):
            raise BenchlogError(f"no ok run at any point has a {metric.name}. `benchlog parse` shows what they have.")
        rows += sorted_by_labels(own)
    return rows
