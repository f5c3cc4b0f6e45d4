"""Where a history of figures changes its level."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.stats import Floats

_LEAST_POINTS_TO_SEE_NOISE = 5  # a judgement: among fewer, one real shift would pass for the noise
# A level then needs a shift of about four times the noise. benchmarks/trend.py measures the false alarms.
_LEAST_PENALTY = 13


class Level(NamedTuple):
    """Points `[start:stop]`. `value` is their mean."""

    start: int
    stop: int
    value: float


def _noise(points: Sequence[Sequence[float]], means: Floats) -> float:
    """Estimates the variance of a point from the spread of its runs, or from point to point where that is more."""
    freedom = sum(len(runs) - 1 for runs in points)
    within = 0.0
    if freedom:
        squares = math.fsum((value - mean) ** 2 for runs, mean in zip(points, means, strict=True) for value in runs)
        within = squares / freedom / stats.mean([len(runs) for runs in points]) * (1 + 2 / freedom)
    if len(points) < _LEAST_POINTS_TO_SEE_NOISE:
        return within
    _, spread = stats.centre_and_spread(np.diff(means))
    return max(within, spread**2 / 2)


def _best_starts(means: Floats, penalty: float) -> list[int]:
    """Finds where levels start, by optimal partitioning: the least squared error, if a level costs `penalty`."""
    centred = means - stats.median(means)
    sums, squares = (np.append(0, np.cumsum(values)) for values in (centred, centred**2))
    sizes = np.arange(len(means), 0, -1)
    costs, last_start = np.zeros(len(means) + 1), [0]
    for stop in range(1, len(means) + 1):
        errors = squares[stop] - squares[:stop] - (sums[stop] - sums[:stop]) ** 2 / sizes[-stop:]
        totals = costs[:stop] + errors + penalty
        last_start.append(int(totals.argmin()))
        costs[stop] = totals[last_start[-1]]
    starts = [last_start[-1]]
    while starts[-1]:
        starts.append(last_start[starts[-1]])
    return starts[::-1]


def levels_of(points: Sequence[Sequence[float]], least_shift: float) -> list[Level]:
    """Splits a history into levels. `points` has each point's runs, on a scale of relative change."""
    means = np.array([math.fsum(runs) / len(runs) for runs in points])
    penalty = (_LEAST_PENALTY + 2 * math.log(len(points))) * _noise(points, means)
    starts = _best_starts(means, max(penalty, least_shift**2 / 2, 1e-12))
    while True:
        levels = [Level(start, stop, stats.mean(means[start:stop])) for start, stop in pairwise([*starts, len(means)])]
        shifts = [abs(later.value - earlier.value) for earlier, later in pairwise(levels)]
        if not shifts or min(shifts) >= least_shift:
            return levels
        del starts[shifts.index(min(shifts)) + 1]
