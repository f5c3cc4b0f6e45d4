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
        (running([30, 0.21, 4.9, *[1] * 12]), True, True),
        (running([30, 0.19, 0.19, *[1] * 12]), False, True),
        (running([30, 5.1, 5.1, *[1] * 12]), False, True),
        (running([30, 5.1, 5.1, *[1] * 18]), True, True),
        (running([30, -1, -1, *[1] * 18]), True, True),
        (running([30, -1, -1, *[1] * 17]), False, False),
    ],
)
def test_a_running_mean_by_how_it_moves(times_s, by_itself, if_expected):
    answers = [is_running_mean(moves_of(times_s), expected=expected) for expected in (False, True)]
    assert answers == [by_itself, if_expected]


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
