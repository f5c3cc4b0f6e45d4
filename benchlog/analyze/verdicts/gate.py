"""The regression gate's statistics: which changes are real."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.distributions import digamma, t_95, t_tail, trigamma
from benchlog.model.metrics import Metric
from benchlog.model.verdicts import Verdict
from benchlog.stats import Floats

THRESHOLD = 0.02  # a judgement: twice the noise of 1% that benchmarks/gate.py simulates
SINGLE_RUN_THRESHOLD = 0.05  # no test guards it, and the repeats in Lambda's public benchmark logs differ by up to 5%
# A judgement: five times the spread below. One slow run on the new side must not hide it from the test.
_PLAINLY_REAL = 0.10
_TIGHT_REPEATS = 0.02  # the default threshold
# A judgement: other configs count for no more than five runs would. benchmarks/gate.py measures the result.
_MOST_SHARED_FREEDOM = 4.0
_LEAST_VARIANCE = 1e-10  # equal repeats have none, and its logarithm is needed
_SIGNIFICANCE = 0.05  # by custom. docs/method.md has the false alarms that it gives


class Samples(NamedTuple):
    """One config's figures, a value for each run."""

    old: Sequence[float]
    new: Sequence[float]


class Case(NamedTuple):
    """One row to judge. `threshold` is a fraction, or None for the defaults."""

    samples: Samples
    metric: Metric
    threshold: float | None = None


class Judgement(NamedTuple):
    verdict: Verdict
    change: float | None
    """None where the old value is 0 and the new one is not."""
    ci95: tuple[float, float] | None = None
    p_value: float | None = None
    remark: str = ""
    """Why the change counts, where its interval or its p value seems to say otherwise."""


class Prior(NamedTuple):
    """The pooled variance of all rows, and the degrees of freedom that it counts for in each row's test."""

    variance: float
    freedom: float


class _Test(NamedTuple):
    low: float
    high: float
    p_value: float


def adjusted(p_values: Floats) -> Floats:
    """Adjusts p values for their number, by Benjamini and Hochberg."""
    order = np.argsort(p_values)[::-1]
    scaled = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    result: Floats = np.minimum.accumulate(scaled)[np.argsort(order)]
    return result


def _bias_of_log(freedom: float) -> float:
    """How far the logarithm of a measured variance lies from that of the true one, on average."""
    return digamma(freedom / 2) - math.log(freedom / 2)


def shared_prior(variances: Floats, freedoms: Floats) -> Prior:
    """Estimates a pooled variance by empirical Bayes, as limma does.

    The more the rows' noise differs, the less it counts.
    """
    if len(variances) < 2:
        return Prior(0.0, 0.0)
    unbiased = np.log(np.maximum(variances, _LEAST_VARIANCE)) - list(map(_bias_of_log, freedoms))
    excess = float(np.var(unbiased, ddof=1)) - stats.mean(list(map(trigamma, freedoms / 2)))
    choices = np.geomspace(_MOST_SHARED_FREEDOM, 0.05, 64)
    freedom = float(np.interp(excess, list(map(trigamma, choices / 2)), choices))
    variance = math.exp(stats.mean(unbiased) + _bias_of_log(freedom))
    return Prior(variance, freedom)


def _squares(values: Sequence[float]) -> float:
    centre = math.fsum(values) / len(values)
    return math.fsum((value - centre) ** 2 for value in values)


def _shift(row: Samples) -> float:
    return math.fsum(row.new) / len(row.new) - math.fsum(row.old) / len(row.old)


def _tests(rows: Sequence[Samples]) -> list[_Test]:
    """Runs a moderated t test on each row. Gives the 95% interval of its shift, and the one-sided p."""
    freedoms = np.array([len(row.old) + len(row.new) - 2 for row in rows], dtype=np.float64)
    variances = np.array([_squares(row.old) + _squares(row.new) for row in rows]) / freedoms
    prior = shared_prior(variances, freedoms)
    blended = (freedoms * variances + prior.freedom * prior.variance) / (freedoms + prior.freedom)
    errors = np.maximum(1e-12, np.sqrt(blended * [1 / len(row.old) + 1 / len(row.new) for row in rows]))
    shifts = np.array([_shift(row) for row in rows])
    half_widths = np.minimum(100.0, errors * list(map(t_95, freedoms + prior.freedom)))
    p_values = np.array(list(map(t_tail, (np.abs(shifts) / errors).tolist(), (freedoms + prior.freedom).tolist())))
    columns = (shifts - half_widths, shifts + half_widths, p_values)
    return [_Test(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]


def centre(values: Sequence[float]) -> float:
    """The geometric mean, or the arithmetic one of values that may be zero or less."""
    return stats.geometric_mean(values) if min(values) > 0 else stats.mean(values)


def relative(groups: Sequence[Sequence[float]]) -> tuple[list[list[float]], Callable[[float], float]]:
    """Puts figures on a scale where a difference is a relative change, and gives the way back to that change.

    That is their logs, or where one is 0 or less, their shares of the first group's mean.
    """
    values = [value for group in groups for value in group]
    if min(values) > 0:
        return [[math.log(value) for value in group] for group in groups], math.expm1
    size = abs(stats.mean(groups[0])) or max(map(abs, values)) or 1
    return [[value / size for value in group] for group in groups], float


def _is_plainly_real(row: Samples, change: float) -> bool:
    """Whether a loss is large and the old runs agree, which is no noise however the new ones scatter."""
    return abs(change) > _PLAINLY_REAL and max(row.old) - min(row.old) <= _TIGHT_REPEATS * abs(min(row.old))


def _remark(test: _Test) -> str:
    if test.p_value >= _SIGNIFICANCE:
        return f"A loss of over {_PLAINLY_REAL:.0%} counts without the test, since OLD's runs agree and NEW's do not."
    if test.low <= 0 <= test.high:
        return "The change counts by the one-sided test, though the two-sided interval just holds 0."
    return ""


def _judged(case: Case, test: _Test | None) -> Judgement:
    row, metric, threshold = case
    scaled, as_change = relative(row)
    change = as_change(_shift(Samples(*scaled)))
    if threshold is None:
        threshold = THRESHOLD if test else SINGLE_RUN_THRESHOLD
    is_gain = (change > 0) == (metric.better == "higher")
    verdict: Verdict
    if abs(change) <= threshold + 1e-12:
        verdict = "unchanged"
    elif test and test.p_value >= _SIGNIFICANCE and (is_gain or not _is_plainly_real(row, change)):
        verdict = "inconclusive"
    else:
        verdict = "improved" if is_gain else "regressed"
    if change and not stats.mean(row.old):
        return Judgement(verdict, None, None, test.p_value if test else None)
    if not test:
        return Judgement(verdict, change)
    remark = _remark(test) if verdict in ("improved", "regressed") else ""
    return Judgement(verdict, change, (as_change(test.low), as_change(test.high)), test.p_value, remark)


def judge(cases: Sequence[Case]) -> list[Judgement]:
    """Judges each row. Those of one metric share what they show of its noise, and the p values are adjusted for all."""
    repeated = ((case.metric, index) for index, case in enumerate(cases) if min(map(len, case.samples)) > 1)
    tests: dict[int, _Test] = {}
    for indices in stats.grouped(repeated).values():
        rows = [Samples(*relative(cases[index].samples)[0]) for index in indices]
        tests |= zip(indices, _tests(rows), strict=True)
    p_values = adjusted(np.array([test.p_value for test in tests.values()])).tolist()
    tests = {index: tests[index]._replace(p_value=p_value) for index, p_value in zip(tests, p_values, strict=True)}
    return [_judged(case, tests.get(index)) for index, case in enumerate(cases)]
