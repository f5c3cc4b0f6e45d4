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
        (running([9, *jittering(12)]), True, True),
        (running([9, *jittering(11)]), False, True),
        (running(jittering(41) * 40), True, True),
        ([2] * 30, False, True),
        (1 + (jittering(30) - 1) / 10, False, False),
        ([1] * 15 + [1.5] * 15, False, False),
        (running([1] * 15 + [1.5] * 15), False, True),
        ([4, 2], False, False),
        ([4, 2.1], False, True),
        (running([30, 0.51, 1.9, *[1] * 12]), True, True),
        (running([30, 0.49, 0.49, *[1] * 12]), False, True),
        (running([30, 2.1, 2.1, *[1] * 12]), False, True),
        (running([30, 2.1, 2.1, *[1] * 18]), True, True),
        (running([30, -1, -1, *[1] * 18]), True, True),
        (running([30, -1, -1, *[1] * 17]), False, False),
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
        (20, 1, True),
        (30, 1, False),
        (25, 0, None),
        (23.6, 0, True),
        (23.7, 0, None),
        (20, 7, True),
        (20, 7.1, None),
        (math.nan, 1, None),
    ],
)
def test_a_running_mean_by_the_clock(elapsed_s, resolution_s, answer):
    """Ten steps take 20 s if it is a running mean, and else 30 s."""
    assert by_clock(moves_of([4, 3]), floats([elapsed_s]), resolution_s) == answer
