import math

import pytest
from builders import records

from benchlog.analyze.measure.timers import WindowPlace, place_of
from benchlog.model.readings import Attempts


def test_the_windows_place_is_in_the_file_that_leads():
    merged = records(step=range(6), position=[10, 900, 30, 40, 5, 60], file=[0, 1, 0, 0, 1, 0])
    assert place_of(merged, 2, 5, Attempts()) == WindowPlace(10, 30, 40, 60)
    assert place_of(merged, 4, 5, Attempts()) is None


@pytest.mark.parametrize(("first_step", "before"), [(10, 3), (8, 8)])
def test_a_window_of_all_records_follows_the_header_or_the_line_that_starts_the_clock(first_step, before):
    place = place_of(records(step=[1, 2], position=[10, 20]), 0, 2, Attempts(header=3, first_step=first_step))
    assert place == WindowPlace(before, 10, 20, math.inf)
