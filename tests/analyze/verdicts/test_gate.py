import runpy

import pytest
from helpers import ROOT

from benchlog.analyze.verdicts.gate import Samples, judge


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ([100, 100.2, 99.8], [99, 99.2, 98.8], "unchanged"),
        ([100, 100.2, 99.8], [97, 97.2, 96.8], "regressed"),
        ([100, 100.2, 99.8], [103, 103.2, 102.8], "improved"),
        ([100, 105, 95], [96, 101, 91], "inconclusive"),
        ([100, 100, 100], [50, 99, 100], "regressed"),
        ([100, 120, 85], [88, 100, 75], "inconclusive"),
        ([0, 0], [0, 0], "unchanged"),
        ([0], [3], "improved"),
        ([-2, -2], [-3, -3], "regressed"),
        ([100, 100], [97, 97], "regressed"),
        ([100], [96, 96], "unchanged"),
        ([100], [94], "regressed"),
    ],
)
def test_verdicts(old, new, verdict):
    assert judge([Samples(old, new)], None, "higher")[0].verdict == verdict


def test_the_gate_meets_its_error_rates():
    simulation = runpy.run_path(str(ROOT / "benchmarks/gate.py"))
    for suite in simulation["SUITES"].values():
        false_alarms, caught = simulation["shares"](suite, tables=200)
        assert false_alarms <= suite.most_false_alarms + 0.03
        assert caught >= suite.least_caught - 0.06
