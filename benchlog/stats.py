"""The statistics that the analyzer and the recorder share.

Order statistics index a sorted array: on runs of a few hundred records, `np.median` and `np.percentile`
cost more than reading the log does.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def percentile(ordered: Floats, level: float) -> float:
    """By linear interpolation, of values in ascending order."""
    below, share = divmod((len(ordered) - 1) * level / 100, 1)
    low: float = ordered.item(int(below))
    return low + share * (float(ordered[int(below) + 1]) - low) if share else low


def median(values: Floats) -> float:
    return percentile(np.sort(values), 50)


def mean(values: Floats) -> float:
    return float(values.sum()) / len(values)


def weighted_mean(values: Floats, weights: Floats) -> float:
    return float((values * weights).sum()) / float(weights.sum())


def centre_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the standard deviation as the median absolute deviation estimates it."""
    centre = median(values)
    return centre, 1.4826 * median(np.abs(values - centre))


def throughput_figures(rates: Floats, seconds: Floats) -> dict[str, float | None]:
    """Figures of rates, each of which held for so many seconds."""
    count, ordered, average = len(rates), np.sort(rates), mean(rates)
    cut = min(max(5, count // 20), (count - 1) // 2)
    return {
        "sustained": weighted_mean(rates, seconds),
        "mean": average,
        "median": percentile(ordered, 50),
        "trimmed": mean(ordered[cut : count - cut]),
        "min": ordered.item(0),
        "max": ordered.item(-1),
        "stdev": math.sqrt(float(((rates - average) ** 2).sum()) / (count - 1)) if count > 1 else None,
    }


def latency_figures(step_time_s: Floats, steps: Floats) -> dict[str, float | None]:
    """Figures in milliseconds of step times, each of which stands for so many steps."""
    ordered = np.sort(step_time_s) * 1000
    return {
        "mean": weighted_mean(step_time_s, steps) * 1000,
        **{f"p{level}": percentile(ordered, level) for level in (50, 90, 95, 99)},
        "max": ordered.item(-1),
    }
