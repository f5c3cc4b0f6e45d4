"""Student's t distribution, and the two gamma functions that pooled variances need.

scipy has them, and the tests hold them against it. But importing it takes half as long as reading a usual study.
"""

import math
from functools import cache

_FRACTION_DEPTH = 60  # enough for eight digits at up to 100,000 degrees of freedom, and more at fewer
_NORMAL_QUANTILE = 1.95  # just under the normal distribution's 97.5%, below which no t distribution's lies
_PRECISION = 1e-9  # a step of Newton's method doubles the digits, so one this small leaves no error
_SERIES_HOLDS_FROM = 30  # from here on, the first term that the asymptotic series leave out is under 1e-14


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _incomplete_beta(x: float, rest: float, a: float, b: float) -> float:
    """The regularized incomplete beta function, by its continued fraction. `rest` is 1 - x, with all its digits."""
    if x == 0:
        return 0.0
    fraction = 1.0
    for m in range(_FRACTION_DEPTH, 0, -1):
        fraction = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / fraction
        fraction = 1 - (a + m - 1) * (a + b + m - 1) * x / ((a + 2 * m - 2) * (a + 2 * m - 1)) / fraction
    return math.exp(a * math.log(x) + b * math.log(rest) - _log_beta(a, b)) / a / fraction


def t_tail(t: float, freedom: float) -> float:
    """The chance of a value above `t`, which is not negative."""
    x, rest = freedom / (freedom + t * t), t * t / (freedom + t * t)
    if t > _NORMAL_QUANTILE:  # the fraction converges quickly only on one side of the distribution's bulk
        return _incomplete_beta(x, rest, freedom / 2, 0.5) / 2
    return (1 - _incomplete_beta(rest, x, 0.5, freedom / 2)) / 2


@cache
def t_95(freedom: float) -> float:
    """Half the width of a 95% interval, in standard errors. Newton's method closes in on it from below."""
    t, step = _NORMAL_QUANTILE, math.inf
    while step > _PRECISION * t:
        log_density = -(freedom + 1) / 2 * math.log1p(t * t / freedom) - _log_beta(freedom / 2, 0.5)
        step = (t_tail(t, freedom) - 0.025) * math.sqrt(freedom) / math.exp(log_density)
        t += step
    return t


def digamma(x: float) -> float:
    if x < _SERIES_HOLDS_FROM:
        return digamma(x + 1) - 1 / x
    return math.log(x) - 1 / (2 * x) - 1 / (12 * x**2) + 1 / (120 * x**4) - 1 / (252 * x**6)


def trigamma(x: float) -> float:
    if x < _SERIES_HOLDS_FROM:
        return trigamma(x + 1) + 1 / x**2
    return 1 / x + 1 / (2 * x**2) + 1 / (6 * x**3) - 1 / (30 * x**5) + 1 / (42 * x**7)
