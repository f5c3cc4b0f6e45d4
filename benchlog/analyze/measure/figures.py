"""The figures and metrics of a window."""

import numpy as np

from benchlog import stats
from benchlog.analyze.measure.timeline import Timeline
from benchlog.model.metrics import DATA_TIME, LATENCY_FIGURES, Metric
from benchlog.model.readings import Meaning
from benchlog.model.results import Figures
from benchlog.stats import Floats


def latency_ms(window: Timeline) -> Figures:
    if window.step_time_s is None:
        return dict.fromkeys(LATENCY_FIGURES)
    return stats.latency_figures(window.step_time_s, window.steps)


def _reduced(metric: Metric, values: Floats, duration_s: Floats) -> float | None:
    known = ~np.isnan(values)
    if not known.any():
        return None
    if metric.over == "last":
        return values[known].item(-1)
    if metric.over == "max":
        return float(values[known].max())
    if metric.over == "median":
        return stats.median(values[known])
    return stats.weighted_mean(values[known], duration_s[known])


def _data_time_ms(window: Timeline) -> float | None:
    waiting_s = window.data_time_s
    if waiting_s is None or window.step_time_s is None:
        return None
    known = ~np.isnan(waiting_s)
    return 1000 * max(0.0, stats.weighted_mean(waiting_s[known], window.steps[known])) if known.any() else None


def metrics(timeline: Timeline, window: Timeline) -> dict[Metric, float]:
    """Reduces each metric over the window. A last value, or a peak of all but latency, is the whole run's."""
    values = {}
    for metric in timeline.records.metrics:
        is_of_whole_run = metric.over in ("last", "max") and not metric.name.startswith("latency_")
        part = timeline if is_of_whole_run else window
        if (value := _reduced(metric, part.records.metrics[metric], part.duration_s)) is not None:
            values[metric] = value
    is_users_own = any(metric.name == DATA_TIME.name for metric in values)
    if not is_users_own and (waiting_ms := _data_time_ms(window)) is not None:
        values[DATA_TIME] = waiting_ms
    return values


def first_step_s(timeline: Timeline, meaning: Meaning) -> float | None:
    """The time of the very first step, which includes compilation, if the log gives that step a line of its own."""
    step = timeline.records.step
    if step is None or timeline.step_time_s is None or timeline.is_timed_by_clock or meaning.may_count_epochs:
        return None
    return timeline.step_time_s.item(0) if step[0] <= 1 and timeline.steps[0] == 1 else None
