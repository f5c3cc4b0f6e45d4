import pytest
from scipy import special

from benchlog.distributions import digamma, t_95, t_tail, trigamma

FREEDOMS = [1, 1.05, 1.7, 2, 3, 8, 12.5, 100, 5000, 1e5]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_the_tail_is_that_of_scipy(freedom):
    for t in (0, 0.001, 0.3, 1, 1.95, 1.96, 2.5, 6, 30, 1e6, 1e14):
        assert t_tail(t, freedom) == pytest.approx(special.stdtr(freedom, -t), rel=1e-8, abs=1e-300)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_the_interval_is_that_of_scipy(freedom):
    assert t_95(freedom) == pytest.approx(special.stdtrit(freedom, 0.975), rel=1e-9)


@pytest.mark.parametrize("x", [0.025, 0.5, 1, 2, 7.5, 29.9, 30, 1000])
def test_the_gamma_functions_are_those_of_scipy(x):
    assert digamma(x) == pytest.approx(special.digamma(x), rel=1e-12)
    assert trigamma(x) == pytest.approx(special.polygamma(1, x), rel=1e-12)
