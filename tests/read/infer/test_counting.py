import math

import numpy as np
import pytest
from builders import counting, field, floats
from helpers import one_run

from benchlog.read.infer.counting import UNNAMED_PRIORITY, counting_of, with_role
from benchlog.read.infer.names import Quantity

NAN = math.nan


def counted(*fields):
    return counting_of(fields, np.zeros(len(fields[0].values), bool))


@pytest.mark.parametrize(
    ("values", "is_counter"),
    [
        pytest.param([0, 1, 2], True, id="three lines"),
        pytest.param([1, 2], False, id="two lines"),
        pytest.param([1, 1, 2, NAN], False, id="one rise"),
        pytest.param([-1, 0, 1], False, id="a negative value"),
        pytest.param([1, 2, 3.5], False, id="a fraction"),
        pytest.param([1, 2, 3, 4, 3, 2], True, id="three rises in five moves"),
        pytest.param([1, 2, 3, 4, 5, 4, 3, 2], False, id="four rises in seven moves"),
        pytest.param([1, 1, 1, 2, 2, 2, NAN, 3], True, id="each step printed by three ranks"),
    ],
)
def test_a_counter_is_whole_and_mostly_rises(values, is_counter):
    assert bool(counted(field("step", values))) == is_counter


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        pytest.param([1, 1, 1, 2, 2, 3, 4], "step", id="a step for every second batch"),
        pytest.param([1, 1, 1, 2, 2, 3, 3], "batch", id="a step for every third"),
    ],
)
def test_the_likeliest_name_counts_if_it_rises_half_as_often(steps, name):
    assert counted(field("tokens", range(7)), field("batch", range(7)), field("step", steps)).field.name == name


def test_what_counts_where_no_step_rises():
    epoch = field("epoch", [1, 2, 3])
    unnamed = epoch._replace(name="", quantity=Quantity("step", UNNAMED_PRIORITY))
    assert counted(epoch, field("tokens", [5, 10, 15])).field.name == "tokens"
    assert counted(epoch, field("step", [9, 9, 9])).field.name == "step"
    assert counted(epoch, field("step", [1, 2, 3])).field.name == "step"
    assert counted(epoch, field("step", [9, 8, 9])).field.name == "epoch"
    assert counted(epoch, unnamed._replace(values=floats([9, 9, 9]))).field.name == "epoch"
    assert (counted(epoch, unnamed).field.name, counted(epoch).epoch) == ("epoch", None)


@pytest.mark.parametrize(
    ("steps", "total", "epochs"),
    [
        pytest.param([70, 80, 10, 20], 100, [0, 0, 1, 1], id="from near its total"),
        pytest.param([69, 79, 10, 20], 100, None, id="a restart from further down"),
        pytest.param([80, 90, 45, 55], 100, [0, 0, 1, 1], id="back to half"),
        pytest.param([80, 90, 46, 56], 100, None, id="back to over half"),
        pytest.param([70, 80, 10, 20], None, None, id="once, with no total"),
        pytest.param([1, 9, 1, 9, 1, 9], None, [0, 0, 1, 1, 2, 2], id="twice, with no total"),
        pytest.param([80, 80, 80, 80, 90, 10, 20], 110, [0, 0, 0, 0, 0, 1, 1], id="ranks that repeat a step"),
    ],
)
def test_a_counter_that_starts_over_at_its_end_shows_epochs(steps, total, epochs):
    found = counted(field("step", steps, total=total))
    assert (None if found.epoch is None else found.epoch.tolist(), found.starts_over) == (epochs, bool(epochs))


@pytest.mark.parametrize(
    ("steps", "epochs", "starts_over"),
    [
        pytest.param([1, 2, 3, 4], [0, 0, 1, 1], False, id="a counter that goes on"),
        pytest.param([1, 2, 2, 3], [0, 0, 1, 1], True, id="one that repeats as the epoch begins"),
        pytest.param([1, 2, 2, 3], [0, 1, 1, 1], False, id="one that repeats within an epoch"),
        pytest.param([1, 2, 1, 2], [0, 0, 1, 1.5], False, id="fractions of epochs"),
    ],
)
def test_whether_the_counter_starts_over_with_the_logged_epoch(steps, epochs, starts_over):
    assert counting(steps, field("epoch", epochs)).starts_over == starts_over


@pytest.mark.parametrize(
    ("found", "later"),
    [
        (counting([0, 1, 2, 3]), [1, 2, 3]),
        (counting([1, 2, 3, 4], pauses=[2]), [1, 3]),
        (counting([1, 1, 2, 2, NAN, 3]), [2, 5]),
        (counting([0, 1, 2, 0, 1, 2], field("epoch", [0, 0, 0, 1, 1, 1])), [1, 2, 4, 5]),
        pytest.param(counting([8, 10, 5, 6, 7]), [3, 4], id="a resume"),
        pytest.param(
            counting([n for end in (3, 6, 9) for n in [end - 2, end - 1, end] * 2]),
            [1, 2, 6, 7, 8, 12, 13, 14],
            id="ranks in blocks",
        ),
        (counting([7, 8, 10, 1, 2]), [1, 2]),
        (counting([40, 50, 10, 11, 1, 2, 3]), [5, 6]),
    ],
)
def test_spans_lie_in_one_epoch_of_the_last_attempt(found, later):
    assert found.spans(found.step).later.tolist() == later


def test_the_usual_gap():
    assert counting([1, 1, 1, 1, 2, 3, 9]).usual_gap() == 1
    assert counted(field("epoch", [1, 2, 3]), field("step", [9, 9, 9])).usual_gap() == 9


def test_two_lines_an_epoch():
    found = counting([0, 100] * 3, field("epoch", [1, 1, 2, 2, 3, 3]))
    assert (found.field.name, found.starts_over) == ("step", True)


def test_a_count_that_varies_from_epoch_to_epoch_is_no_counter():
    assert counting([50, 70, 40, 80, 30, 60, 20], field("epoch", range(7))).field.name == "epoch"


def test_beside_an_epoch_ep_counts_episodes():
    episodes = field("ep", [0, 1, 1, 2])
    assert counting(range(4), episodes).epoch.tolist() == [0, 1, 1, 2]
    assert counting(range(4), episodes, field("epch", [0, 0, 0.01, 0.01])).epoch is None


def test_one_step_beside_a_rounded_epoch():
    assert counting([84] * 4, field("epoch", [1, 2, 3, 4], resolution=1000)).epoch is None


def test_a_field_of_zeros_has_no_role():
    assert [one.name for one in with_role([field("step", [0, 0]), field("iter", [0, 1])], "step")] == ["iter"]


@pytest.mark.parametrize(
    ("steps", "is_far_fewer"),
    [pytest.param(3, True, id="two spans of twenty"), pytest.param(4, False, id="three spans of twenty")],
)
def test_far_fewer_spans_are_a_tenth(steps, is_far_fewer):
    assert counting(range(steps)).has_far_fewer_spans(counting(range(21))) == is_far_fewer


def test_a_counter_may_go_back_with_every_epoch_however_short():
    run = one_run(f"epoch {epoch} step {step} loss 1.5 step_time 0.5\n" for epoch in range(1, 11) for step in (1, 2))
    assert (run.unit, run.facts["epoch_steps"]) == ("steps/s", 2)
