"""Members that keep their throughput and are slow all the same, by a second figure that is judged beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from benchlog.analyze.configs.pooling import config_of
from benchlog.analyze.verdicts import hidden
from benchlog.analyze.verdicts.outliers.slowness import judged
from benchlog.analyze.verdicts.terms import Terms
from benchlog.model.collectives import size_in_words
from benchlog.model.fleet import Trial, Workload
from benchlog.model.metrics import Metric
from benchlog.model.notes import note


class _SecondFigure(NamedTuple):
    metric: Metric
    trials: list[Trial]
    """With that figure and its threshold."""
    advice: str


def _largest_message(trials: Sequence[Trial], terms: Terms) -> _SecondFigure | None:
    curves = [hidden.large_messages([trial.run]) for trial in trials]
    size = max(set.intersection(*map(set, curves)), default=None)
    if not size:
        return None
    at_largest = [
        trial._replace(figure=curve[size][0], threshold=hidden.bandwidth_threshold(terms, [trial.run]))
        for trial, curve in zip(trials, curves, strict=True)
    ]
    metric = Metric("busbw", f"bus bandwidth at {size_in_words(size)}", "GB/s", "higher")
    return _SecondFigure(metric, at_largest, "The peak cannot show that; `benchlog plot --kind bandwidth` draws it.")


def _latency(trials: Sequence[Trial], terms: Terms) -> _SecondFigure | None:
    runs, stat = [trial.run for trial in trials], terms.settings.stat
    latency = hidden.watched_latency([config_of({}, runs, stat)]) if runs[0].traits.has_load else None
    if not latency:
        return None
    timed = [
        trial._replace(figure=run.value(latency.name, stat), threshold=hidden.latency_threshold(terms, latency, [run]))
        for trial, run in zip(trials, runs, strict=True)
    ]
    return _SecondFigure(latency, timed, hidden.advice_on(latency))


def with_hidden_losses(workload: Workload, terms: Terms, chance: float) -> Workload:
    """Also blames the members that collapse at a collective's largest message, or are slow servers that keep up."""
    trials = [trial for trial in workload.trials if trial.figure]
    second = _largest_message(trials, terms) or _latency(trials, terms)
    if not second or not all(trial.figure for trial in second.trials):
        return workload
    by_second = judged(replace(workload, trials=second.trials), second.metric.better, chance)
    standings = dict(workload.standings)
    for name, own in by_second.standings.items():
        if own.is_slow and not standings[name].is_slow:
            figures = f"{own.value:,.4g} {second.metric.unit}, against a median of {by_second.median:,.4g}"
            loss = note("hidden-loss", f"The {second.metric.title} of {name} is {figures}", advice=second.advice)
            standings[name] = standings[name]._replace(is_slow=True, hidden_loss=loss)
    return replace(workload, standings=standings)
