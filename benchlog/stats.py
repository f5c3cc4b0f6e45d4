"""The statistics that the analyzer and the recorder share.

Order statistics index a sorted array, since on a few hundred records `np.median` takes ten times as long.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

Floats = np.ndarray[Any, np.dtype[np.float64]]
Flags = np.ndarray[Any, np.dtype[np.bool_]]
Indices = np.ndarray[Any, np.dtype[np.intp]]
Key = TypeVar("Key")
Item = TypeVar("Item")
_DEVIATIONS_A_MAD = 1.4826  # for normal noise, this times the median absolute deviation is the standard deviation
_WHOLE_WITHIN = 1e-6  # far more than arithmetic on floats moves a printed number
_LEAST_TRIMMED = 5  # this and the next reproduce the trimmed means that PaddlePaddle/Perf publishes
_ONE_TRIMMED_IN = 20  # 5% at each end


def percentile(ordered: Floats | Sequence[float], level: float) -> float:
    """A percentile of values in ascending order, by linear interpolation."""
    place = (len(ordered) - 1) * level / 100
    below = int(place)
    low = float(ordered[below])
    if place == below:
        return low
    return low + (place - below) * (float(ordered[below + 1]) - low)


def median(values: Floats) -> float:
    return percentile(np.sort(values), 50)


def median_of_known(values: Iterable[float | None]) -> float | None:
    known = sorted([value for value in values if value is not None])
    return percentile(known, 50) if known else None


def total(values: Floats) -> float:
    """Adds up an array, at less cost for each call than `np.sum`."""
    return float(np.add.reduce(values))


def mean(values: Floats | Sequence[float]) -> float:
    return float(np.add.reduce(values)) / len(values)


def changes(values: np.ndarray[Any, Any], before: float) -> Floats:
    """How far each value lies above the one before it. On a short run, `np.diff` takes five times as long for that."""
    earlier: Floats = np.concatenate(([before], values), dtype=np.float64)
    return earlier[1:] - earlier[:-1]


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items of each key, in their order. Any other key has an empty list."""
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


def mean_by_key(tables: Sequence[Mapping[str, float]]) -> dict[str, float]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return {key: mean([table[key] for table in tables if key in table]) for key in keys}


def geometric_mean(values: Sequence[float]) -> float:
    return values[0] * math.exp(mean([math.log(value / values[0]) for value in values]))


def weighted_mean(values: Floats, weights: Floats) -> float:
    return total(values * weights) / total(weights)


def centre_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the standard deviation as the median absolute deviation estimates it."""
    centre = median(values)
    return centre, _DEVIATIONS_A_MAD * median(np.abs(values - centre))


def resolution_of(values: Floats) -> float:
    """The last digit that was printed of these numbers: 0.01 for 1.25 and 3.5, and 0 where it is too fine to matter."""
    known = np.abs(values[~np.isnan(values)][:1000])
    last = known.item(-1) if len(known) else 0.0
    for decimals in range(6):
        one = last * 10**decimals  # which mostly settles it
        if min(one % 1, -one % 1) <= _WHOLE_WITHIN + 4 * math.ulp(one):
            scaled = known * 10**decimals
            if not np.count_nonzero(np.abs(scaled - np.rint(scaled)) > _WHOLE_WITHIN + 4 * np.spacing(scaled)):
                return 10.0**-decimals
    return 0.0


def throughput_figures(rates: Floats, seconds: Floats) -> dict[str, float | None]:
    """Gives the sustained, mean, median and other figures of rates, each of which held for so many seconds."""
    count = len(rates)
    ordered = np.sort(rates)
    average = mean(rates)
    cut = min(max(_LEAST_TRIMMED, count // _ONE_TRIMMED_IN), (count - 1) // 2)
    return {
        "sustained": weighted_mean(rates, seconds),
        "mean": average,
        "median": percentile(ordered, 50),
        "trimmed": mean(ordered[cut : count - cut]),
        "min": ordered.item(0),
        "max": ordered.item(-1),
        "stdev": math.sqrt(total((rates - average) ** 2) / (count - 1)) if count > 1 else None,
    }


def latency_figures(step_time_s: Floats, steps: Floats) -> dict[str, float | None]:
    """Gives the mean and the percentiles, in ms, of step times that each stand for so many steps."""
    ordered = np.sort(step_time_s) * 1000
    return {
        "mean": weighted_mean(step_time_s, steps) * 1000,
        **{f"p{level}": percentile(ordered, level) for level in (50, 90, 95, 99)},
        "max": ordered.item(-1),
    }


def thinned(values: Floats, buckets: int) -> Indices:
    """Thins a long series for drawing to the lowest and the highest of each stretch, so that every spike survives."""
    size = -(-len(values) // buckets)
    if size <= 2:
        return np.arange(len(values))
    padded = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(padded)) * size
    return np.unique(np.concatenate([[0, len(values) - 1], starts + padded.argmin(1), starts + padded.argmax(1)]))


def filled_forward(values: Floats) -> Floats:
    """Puts the last known value for each NaN, or 0 where there is none yet."""
    last_known = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    filled: Floats = np.nan_to_num(values[last_known])
    return filled


def follows_any(events: Floats | Sequence[int], positions: Floats) -> Flags:
    """Tells for each position whether an event, such as an evaluation, lies at it or since the one before.

    Both are sorted.
    """
    return changes(np.searchsorted(events, positions, "right"), 0) > 0


def reciprocal(rates: Floats) -> Floats:
    """Gives the time that one count takes at each rate, or NaN where the rate is not above 0."""
    return 1 / np.where(rates > 0, rates, np.nan)
