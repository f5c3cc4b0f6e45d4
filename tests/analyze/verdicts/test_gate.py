import math
import runpy

import numpy as np
import pytest
from builders import floats
from helpers import ROOT
from pytest import approx

from benchlog.analyze.verdicts import gate
from benchlog.analyze.verdicts.gate import Case, Samples, judge
from benchlog.model.metrics import MFU, THROUGHPUT, Metric


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        pytest.param([100, 100.2, 99.8], [99, 99.2, 98.8], "unchanged", id="1% slower"),
        pytest.param([100, 100.2, 99.8], [97, 97.2, 96.8], "regressed", id="3% slower"),
        pytest.param([100, 100.2, 99.8], [103, 103.2, 102.8], "improved", id="3% faster"),
        pytest.param([100, 105, 95], [96, 101, 91], "inconclusive", id="4% slower in noisy runs"),
        pytest.param([100, 100, 100], [50, 99, 100], "regressed", id="one new run at half the speed"),
        pytest.param([100, 120, 85], [88, 100, 75], "inconclusive", id="13% slower after noisy runs"),
        pytest.param([0, 0], [0, 0], "unchanged", id="0 on both sides"),
        pytest.param([0], [3], "improved", id="up from 0"),
        pytest.param([-2, -2], [-3, -3], "regressed", id="negative figures"),
        pytest.param([100, 100], [97, 97], "regressed", id="3% slower without noise"),
        pytest.param([100], [96, 96], "unchanged", id="4% slower than a single run"),
        pytest.param([100], [94], "regressed", id="6% slower than a single run"),
    ],
)
def test_verdicts(old, new, verdict):
    assert judge([Case(Samples(old, new), THROUGHPUT)])[0].verdict == verdict


def test_the_gate_meets_its_error_rates():
    simulation = runpy.run_path(str(ROOT / "benchmarks/gate.py"))
    for suite in simulation["SUITES"].values():
        false_alarms, caught = simulation["shares"](suite, tables=200)
        assert false_alarms <= suite.most_false_alarms + 0.03
        assert caught >= suite.least_caught - 0.06


def judged(old, new, threshold=None, better="higher"):
    return gate.judge([Case(Samples(old, new), Metric("any", "any", "", better), threshold)])[0]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        pytest.param([100], [95], "unchanged", id="single runs, 5% slower"),
        pytest.param([100], [94.9], "regressed", id="single runs, 5.1% slower"),
        pytest.param([100], [105.1], "improved", id="single runs, 5.1% faster"),
        pytest.param([100, 100], [96], "unchanged", id="a single new run, 4% slower"),
        pytest.param([100, 100], [98, 98], "unchanged", id="repeats, 2% slower"),
        pytest.param([100, 100], [97.9, 97.9], "regressed", id="repeats, 2.1% slower"),
        pytest.param([99, 101], [96, 98], "inconclusive", id="3% slower within the noise"),
        pytest.param([99, 101], [94, 96], "regressed", id="5% slower beyond the noise"),
        pytest.param([100, 102], [50, 150], "regressed", id="a large loss after tight repeats"),
        pytest.param([100, 102.1], [50, 150], "inconclusive", id="a large loss after looser ones"),
        pytest.param([100, 102], [56, 150], "inconclusive", id="a loss of under 10% in scattered runs"),
    ],
)
def test_a_verdict_on_each_side_of_the_thresholds(old, new, verdict):
    assert judged(old, new).verdict == verdict


def test_one_row_gets_students_test():
    from scipy.stats import ttest_ind

    old, new = [100, 103, 99], [93, 95]
    expected = ttest_ind(np.log(new), np.log(old), alternative="less")
    interval = ttest_ind(np.log(new), np.log(old)).confidence_interval()
    assert (judged(old, new).p_value, *judged(old, new).ci95) == approx((expected.pvalue, *np.expm1(interval)))


def test_rows_of_one_noise_lend_each_other_four_degrees_of_freedom():
    from scipy.stats import t

    row = Samples(np.exp([0, 0.02]), np.exp([0.1, 0.12]))
    shared = 0.0002 * math.e / 2  # digamma(2) - digamma(1) is 1
    error = math.sqrt((2 * 0.0002 + 4 * shared) / 6)
    first, _ = gate.judge([Case(row, THROUGHPUT)] * 2)
    assert first.p_value == approx(t.sf(0.1 / error, 6))
    assert first.ci95 == approx(tuple(np.expm1(t.interval(0.95, 6, 0.1, error))))


def test_rows_of_unlike_noise_lend_less():
    from scipy.special import polygamma

    spread = math.sqrt(2 * (polygamma(1, 2) + polygamma(1, 0.5)))
    assert gate.shared_prior(np.exp([0, spread]), floats([4, 4])).freedom == approx(1, rel=0.005)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "change"),
    [
        ([0], [0], "unchanged", 0),
        ([0], [0.01], "regressed", None),
        ([4], [0], "improved", -1),
        ([-4], [-2], "regressed", 0.5),
        ([0.5], [0.25], "improved", -0.5),
    ],
)
def test_figures_of_zero_or_less(old, new, verdict, change):
    assert judged(old, new, better="lower")[:2] == (verdict, approx(change))


def test_the_centre_of_runs():
    assert (gate.centre([0.5, 8]), gate.centre([0, 8])) == approx((2, 4))


def test_a_dip_of_a_collective_meets_its_error_rates():
    false_alarms, caught = runpy.run_path(str(ROOT / "benchmarks/gate.py"))["shares_of_curves"](tables=100)
    assert (false_alarms <= 0.04, caught >= 0.95) == (True, True)


def test_one_lucky_run_is_no_gain():
    assert judged([100, 100.5, 101], [100, 101, 150]).verdict == "inconclusive"
    assert judged([100, 100.5, 101], [100, 101, 66], better="lower").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("new", "words"),
    [
        pytest.param([50, 99, 100], "without the test", id="scattered runs"),
        pytest.param([95, 96, 99.5], "one-sided", id="p between 2.5% and 5%"),
        pytest.param([90, 91, 92], None, id="a clear loss"),
    ],
)
def test_a_regression_says_why_where_its_interval_holds_0(new, words):
    found = judged([99.5, 100, 100.5], new)
    assert (found.verdict, found.ci95[1] >= 0) == ("regressed", bool(words))
    assert words in found.remark if words else not found.remark


def test_metrics_share_no_noise_and_are_adjusted_together():
    quiet, noisy = Samples([100, 101], [95, 96]), Samples([100, 130], [101, 129])
    first, _ = gate.judge([Case(quiet, THROUGHPUT), Case(noisy, MFU)])
    assert (first.ci95, first.p_value) == (judged(*quiet).ci95, approx(2 * judged(*quiet).p_value))
