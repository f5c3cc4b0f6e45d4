"""The regression gate's statistics: which changes are real."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.model import Verdict

THRESHOLD, SINGLE_RUN_THRESHOLD, ALWAYS_REAL = 0.02, 0.05, 0.10
_SHARED_FREEDOM = 4

Sides = tuple[Sequence[float], Sequence[float]]


class Judgement(NamedTuple):
    verdict: Verdict
    change: float
    ci95: tuple[float, float] | None = None
    p_value: float | None = None


def _adjusted(p_values: Sequence[float]) -> list[float]:
    """By Benjamini and Hochberg."""
    order = np.argsort(p_values)[::-1]
    scaled = np.asarray(p_values)[order] * len(order) / np.arange(len(order), 0, -1)
    return [float(value) for value in np.minimum.accumulate(scaled)[np.argsort(order)]]


def _tests(rows: Sequence[Sides]) -> list[tuple[tuple[float, float], float]]:
    """For each row of log figures, the interval of its change and the adjusted one-sided p of a moderated t test."""
    if not rows:
        return []
    from scipy.special import stdtr, stdtrit

    freedoms = [len(old) + len(new) - 2 for old, new in rows]
    variances = [
        sum(float(np.var(side)) * len(side) for side in row) / freedom
        for row, freedom in zip(rows, freedoms, strict=True)
    ]
    shared, shared_freedom = stats.mean(variances), _SHARED_FREEDOM if len(rows) > 1 else 0
    intervals, p_values = [], []
    for (old, new), own_freedom, variance in zip(rows, freedoms, variances, strict=True):
        freedom = own_freedom + shared_freedom
        blended = (own_freedom * variance + shared_freedom * shared) / freedom
        error = max(1e-12, math.sqrt(blended * (1 / len(old) + 1 / len(new))))
        shift = stats.mean(new) - stats.mean(old)
        half_width = min(100.0, float(stdtrit(freedom, 0.975)) * error)
        intervals.append((math.expm1(shift - half_width), math.expm1(shift + half_width)))
        p_values.append(float(stdtr(freedom, -abs(shift) / error)))
    return list(zip(intervals, _adjusted(p_values), strict=True))


def judge(rows: Sequence[Sides], threshold: float | None, higher_is_better: bool) -> list[Judgement]:
    """Each row is the old runs' figures and the new runs'. `threshold` is a fraction."""
    logs = [([math.log(value) for value in old], [math.log(value) for value in new]) for old, new in rows]
    repeated = [index for index, row in enumerate(logs) if min(map(len, row)) > 1]
    tests = dict(zip(repeated, _tests([logs[index] for index in repeated]), strict=True))
    judgements = []
    for index, (old, new) in enumerate(logs):
        change = math.expm1(stats.mean(new) - stats.mean(old))
        interval, p_value = tests.get(index, (None, None))
        limit = threshold if threshold is not None else SINGLE_RUN_THRESHOLD if p_value is None else THRESHOLD
        verdict: Verdict = "unchanged"
        if abs(change) > limit + 1e-12:
            real = p_value is None or p_value < 0.05 or abs(change) > ALWAYS_REAL
            verdict = "inconclusive" if not real else "improved" if (change > 0) == higher_is_better else "regressed"
        judgements.append(Judgement(verdict, change, interval, p_value))
    return judgements
