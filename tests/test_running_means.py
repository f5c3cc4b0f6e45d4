import math

import numpy as np
import pytest
from builders import floats

from benchlog.running_means import Moves, by_clock, is_running_mean


def moves_of(times_s, every=10):
    steps = every * np.arange(1.0, len(times_s) + 1)
    return Moves(floats(times_s[:-1]), floats(times_s[1:]), steps[:-1], steps[1:])


def running(times_s):
    return np.cumsum(times_s) / np.arange(1, len(times_s) + 1)


def jittering(count):
    return np.random.default_rng(1).normal(1, 0.05, count)


@pytest.mark.parametrize(
    ("times_s", "by_itself", "if_expected"),
    [
        pytest.param(running([9, *jittering(12)]), True, True, id="a slow first step that fades over 13 lines"),
        pytest.param(running([9, *jittering(11)]), False, True, id="too few lines to see it fade"),
        pytest.param(running(jittering(41) * 40), True, True, id="no slow start, but less and less jitter"),
        pytest.param([2] * 30, False, True, id="the same time on every line"),
        pytest.param(1 + (jittering(30) - 1) / 10, False, False, id="jitter that stays"),
        pytest.param([1] * 15 + [1.5] * 15, False, False, id="a jump to a level that lasts"),
        pytest.param(running([1] * 15 + [1.5] * 15), False, True, id="a mean that follows such a jump"),
        pytest.param([4, 2], False, False, id="two lines that would need a step of no time"),
        pytest.param([4, 2.1], False, True, id="two lines that a mean could give"),
        pytest.param(running([30, 0.51, 1.9, *[1] * 12]), True, True, id="early steps within 2x of the usual"),
        pytest.param(running([30, 0.49, 0.49, *[1] * 12]), False, True, id="two early steps under half the usual"),
        pytest.param(running([30, 2.1, 2.1, *[1] * 12]), False, True, id="two early steps over twice the usual"),
        pytest.param(running([30, 2.1, 2.1, *[1] * 18]), True, True, id="those two in a longer run"),
        pytest.param(running([30, -1, -1, *[1] * 18]), True, True, id="a tenth of the steps come out negative"),
        pytest.param(running([30, -1, -1, *[1] * 17]), False, False, id="over a tenth come out negative"),
    ],
)
def test_a_running_mean_by_how_it_moves(times_s, by_itself, if_expected):
    answers = [is_running_mean(moves_of(times_s), expected=expected) for expected in (False, True)]
    assert answers == [by_itself, if_expected]


def test_times_that_settle_and_then_jump_and_come_back_are_no_running_mean():
    start_s = [1.18, 1.14, 1.15, 1.155, 1.08, 1.05]
    later_s = [1.037 if line % 8 == 6 else 1 + line % 2 / 500 for line in range(34)]
    assert not is_running_mean(moves_of(start_s + later_s, every=5), expected=False)


@pytest.mark.parametrize(
    ("elapsed_s", "resolution_s", "answer"),
    [
        pytest.param(20, 1, True, id="timestamps that fit a mean"),
        pytest.param(30, 1, False, id="timestamps that fit each interval"),
        pytest.param(25, 0, None, id="timestamps midway"),
        pytest.param(23.6, 0, True, id="clearly nearer to a mean"),
        pytest.param(23.7, 0, None, id="not clearly nearer"),
        pytest.param(20, 7, True, id="a coarse clock that still decides"),
        pytest.param(20, 7.1, None, id="a clock too coarse to decide"),
        pytest.param(math.nan, 1, None, id="no timestamps"),
    ],
)
def test_a_running_mean_by_the_clock(elapsed_s, resolution_s, answer):
    """Ten steps take 20 s if it is a running mean, and else 30 s."""
    assert by_clock(moves_of([4, 3]), floats([elapsed_s]), resolution_s) == answer
