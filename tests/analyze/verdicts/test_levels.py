import math

import numpy as np
import pytest
from builders import floats

from benchlog.analyze.verdicts.levels import levels_of


def starts(points, least_shift=0.0):
    return [level.start for level in levels_of([np.atleast_1d(runs).tolist() for runs in points], least_shift)]


def test_levels_are_means():
    assert levels_of([[1], [1], [4, 4], [4], [4], [2], [2], [2]], 0.1) == [(0, 2, 1), (2, 5, 4), (5, 8, 2)]


@pytest.mark.parametrize(
    ("shift", "found"),
    [pytest.param(9.2, [0], id="just within the noise"), pytest.param(9.3, [0, 1], id="just beyond it")],
)
def test_a_shift_against_the_noise_of_repeats(shift, found):
    """A point's variance is 2 ÷ 2 runs × (1 + 2 ÷ 2). A level costs 13 + 2 ln 2 of those, and saves shift² ÷ 2."""
    limit = math.sqrt(2 * (13 + 2 * math.log(2)) * 2)
    centre = limit * shift / 9.25
    assert starts([[-1, 1], [centre - 1, centre + 1]]) == found


@pytest.mark.parametrize(
    ("share", "found"),
    [pytest.param(0.99, [0], id="just within the noise"), pytest.param(1.01, [0, 2], id="just beyond it")],
)
def test_a_shift_against_the_noise_of_three_repeats(share, found):
    shift = share * math.sqrt((13 + 2 * math.log(4)) * (1 / 3) * (1 + 2 / 8))
    assert starts([centre + floats([-1, 0, 1]) for centre in (5, 5, 5 + shift, 5 + shift)]) == found


def test_noise_from_point_to_point_shows_from_five_points():
    assert starts([0, 1, 0, 1]) == [0, 1, 2, 3]
    assert starts([0, 1, 0, 1, 0]) == [0]


@pytest.mark.parametrize(
    ("shift", "found"),
    [pytest.param(2.5, [0], id="a small shift in a noisy history"), pytest.param(3, [0, 10], id="a clear one")],
)
def test_a_shift_against_the_noise_from_point_to_point(shift, found):
    assert (
        starts(
            [0, 0.5, -0.5, 0, 1, 0, -1, 0, 0.5, -0.5, *(shift + floats([0, 0.5, -0.5, 0, 1, 0, -1, 0, 0.5, -0.5]))], 2.6
        )
        == found
    )


@pytest.mark.parametrize(("least_shift", "found"), [(1, [0, 4, 8]), (1.1, [0, 4]), (6, [0])])
def test_the_smallest_shift_goes_first(least_shift, found):
    assert starts([0] * 4 + [5] * 4 + [6] * 4, least_shift) == found
