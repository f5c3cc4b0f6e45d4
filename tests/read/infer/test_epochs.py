import math

import numpy as np
import pytest
from builders import field
from helpers import one_run
from pytest import approx

import benchlog
from benchlog.read.infer.deduction import CannotInfer, Rows, Use
from benchlog.read.infer.epochs import epoch_counter
from benchlog.read.infer.interpret import interpret

EPOCHS = np.arange(1.0, 21)
JITTER = np.round(np.random.default_rng(0).normal(1, 0.02, 20), 4)
CLOCK = {"total time s": np.cumsum(100 * JITTER)}


def interpreted(columns, pauses=(), count=20, **options):
    named = {"epoch": EPOCHS, "loss": 2.5} | columns
    fields = [field(name, np.broadcast_to(values, count)) for name, values in named.items() if values is not None]
    positions = np.arange(1.0, count + 1)
    return interpret(Rows(positions, fields, np.isin(positions, pauses), **options))


@pytest.mark.parametrize(
    ("columns", "time_s", "doubt"),
    [
        pytest.param({"time": 40 * JITTER}, 40, None, id="a plain time"),
        pytest.param({"epoch time ms": 40_000 * JITTER}, 40, None, id="in ms"),
        pytest.param({"s/epoch": 40 * JITTER}, 40, None, id="in seconds an epoch"),
        pytest.param(
            {"time": 50 * JITTER, "epoch time": 40 * JITTER}, 40, None, id="the epoch's time beside a plain one"
        ),
        pytest.param(
            {"epoch time": 50 * JITTER, "train time": 40 * JITTER},
            40,
            None,
            id="the training's time beside the epoch's",
        ),
        pytest.param({"avg epoch time": 50, "time": 40 * JITTER}, 40, None, id="a mean beside a plain time"),
        pytest.param({"augment_time": 5 * JITTER, "time": 40 * JITTER}, 40, None, id="a part beside a plain time"),
        pytest.param({"time": 10}, 10, None, id="two digits"),
        pytest.param({"time": 9}, 9, "a single digit", id="a single digit"),
        pytest.param({"time": 3600}, 3600, None, id="an hour without a unit"),
        pytest.param({"time": 3601}, 3601, "no unit", id="over an hour without a unit"),
        pytest.param(
            {"epoch": 5 * EPOCHS, "time": 40 * JITTER}, 40, "since the last line", id="a plain time every fifth epoch"
        ),
        pytest.param(
            {"epoch": 5 * EPOCHS, "epoch time": 40 * JITTER}, 40, None, id="an epoch's time every fifth epoch"
        ),
        pytest.param({"step": 500, "time": 40 * JITTER}, 40, None, id="the same step in each epoch"),
        pytest.param({"step": 500 * EPOCHS, "time": 40 * JITTER}, 40, None, id="steps that add up"),
        pytest.param(CLOCK, None, None, id="timestamps alone"),
        pytest.param(CLOCK | {"time": 100_000 * JITTER}, 100, None, id="timestamps that show ms"),
        pytest.param(CLOCK | {"time": 51 * JITTER}, 51, None, id="over half of what timestamps show"),
        pytest.param(CLOCK | {"time": 49 * JITTER}, None, None, id="under half of what they show"),
        pytest.param(CLOCK | {"epoch time": 11 * JITTER}, 11, None, id="a named time of over a tenth"),
        pytest.param(
            CLOCK | {"epoch time": 9 * JITTER}, None, "contradicts 'epoch time'", id="a named time of under a tenth"
        ),
        pytest.param(
            CLOCK | {"epoch time": 130 * JITTER},
            None,
            "contradicts 'epoch time'",
            id="a named time longer than the timestamps",
        ),
    ],
)
def test_the_time_of_an_epoch(columns, time_s, doubt):
    records, deduction = interpreted(columns)
    assert deduction.meaning.unit == "epochs/s"
    assert (None if records.step_time_s is None else np.median(records.step_time_s)) == (
        time_s and approx(time_s, rel=0.02)
    )
    assert [doubt in one for one in deduction.doubts] == [True] * bool(doubt)


@pytest.mark.parametrize(
    "columns",
    [
        {"batch time": JITTER, "epoch time": 40},
        {"step": 500, "step time": JITTER, "epoch time": 40},
        {"img/s": JITTER, "epoch time": 40},
        {"step": 500 * EPOCHS} | CLOCK,
    ],
)
def test_steps_and_rates_win(columns):
    assert interpreted(columns)[1].meaning.unit != "epochs/s"


@pytest.mark.parametrize(
    ("columns", "pauses", "words"),
    [
        (CLOCK, [], ""),
        (CLOCK, [5, 10], ""),
        (CLOCK, EPOCHS, "validates or saves, which its time includes"),
        (CLOCK | {"val loss": 1}, [], "validates, which its time includes"),
        ({"time": 40, "val loss": 1}, [], "which 'time' may include"),
        ({"train time": 40, "val loss": 1}, [], ""),
        (CLOCK | {"time": 80 * JITTER, "val loss": 1}, [], ""),
    ],
)
def test_it_says_where_the_time_includes_validation(columns, pauses, words):
    validation = interpreted(columns, pauses)[1].validation
    assert (words in validation, bool(validation)) == (True, bool(words))


def test_a_time_in_several_rows_of_each_epoch_is_of_steps_or_of_ranks():
    columns = {"epoch": np.repeat(EPOCHS[:5], 4), "time": JITTER}
    assert "several times an epoch" in interpreted(columns)[1].doubts[0]
    records, deduction = interpreted(columns, has_ranks=True)
    assert (records.step_time_s.tolist(), deduction.doubts) == (JITTER[::4].tolist(), [])
    with pytest.raises(CannotInfer, match="no timestamp"):
        interpreted(columns | {"epoch": np.repeat(EPOCHS[:2], 10)})


def test_each_epochs_first_known_value_counts():
    columns = {"epoch": [1, 1, 2, 2, 3, 3], "epoch time": [math.nan, 40, math.nan, 41, 42, 43]}
    records, _ = interpreted(columns, count=6)
    assert (records.step.tolist(), records.step_time_s.tolist()) == ([1, 2, 3], [40, 41, 42])


def test_epochs_and_a_clock_need_a_sign_of_training():
    with pytest.raises(CannotInfer, match="says that it trains"):
        interpreted(CLOCK | {"loss": None})
    assert len(interpreted(CLOCK | {"loss": None}, says_training=True)[0]) == 20


@pytest.mark.parametrize(("name", "basis"), [("avg epoch time", "running"), ("epoch time", "interval")])
def test_only_a_time_that_is_named_so_is_a_running_mean(name, basis):
    assert interpreted({name: (200 + np.cumsum(40 * JITTER)) / EPOCHS})[1].meaning.basis == basis


def test_a_time_that_starts_again_with_each_epoch_times_steps_and_no_epoch():
    columns = {"epoch": np.repeat(EPOCHS[:5], 4), "epoch time": np.tile([10.5, 20.5, 30.5, 40.5], 5)}
    with pytest.raises(CannotInfer, match="no timestamp"):
        interpreted(columns)
    _, deduction = interpreted(columns | {"batch": np.tile([100, 200, 300, 400], 5)})
    assert deduction.used[Use.CLOCK].title == "'epoch time'"


def test_a_table_of_whole_runs_has_no_epochs():
    with pytest.raises(CannotInfer, match="no step or epoch"):
        interpreted({"epoch": None, "epochs": 5 * EPOCHS, "train time": 200 * EPOCHS})


def test_a_part_that_is_named_for_the_step_does_not_win():
    _, deduction = interpreted({"iter_time": JITTER / 1000, "forward_time": JITTER, "time": 400 * JITTER})
    assert deduction.used[Use.EPOCH_TIME].title == "'time'"


@pytest.mark.parametrize(
    ("rows", "doubts"),
    [pytest.param(1, 0, id="one rank"), pytest.param(2, 1, id="two ranks"), pytest.param(8, 1, id="a full node")],
)
def test_a_time_that_comes_up_to_eight_times_an_epoch_is_each_ranks(rows, doubts):
    epochs = np.repeat(EPOCHS[:3], rows)
    columns = {"epoch": epochs, "epoch time": 40 + np.arange(len(epochs)) % 2 - epochs / 10}
    _, deduction = interpreted(columns, count=len(epochs))
    assert ["several times an epoch" in doubt for doubt in deduction.doubts] == [True] * doubts


def test_a_time_that_comes_nine_times_an_epoch_is_of_steps():
    columns = {"epoch": np.repeat(EPOCHS[:3], 9), "epoch time": 40 + np.arange(27) % 2}
    with pytest.raises(CannotInfer, match="no timestamp"):
        interpreted(columns, count=27)


def test_two_ranks_that_take_turns_are_no_clock_that_starts_again():
    columns = {"epoch": np.repeat(EPOCHS[:5], 2), "epoch time": np.tile([40.0, 41], 5)}
    assert interpreted(columns, count=10)[0].step_time_s.tolist() == [40] * 5


def test_a_clock_that_rises_by_under_a_second_within_epochs_stays_the_clock():
    columns = {"epoch": np.repeat(EPOCHS[:5], 12), "total time s": np.arange(60) / 4}
    assert interpreted(columns, count=60)[0].clock_s.tolist() == [0, 3, 6, 9, 12]


@pytest.mark.parametrize(
    ("epochs", "counts"),
    [
        pytest.param([1, 2, 3, 1], True, id="one restart"),
        pytest.param([1, 2, 1, 2, 1, 2], False, id="a value that keeps going back"),
        pytest.param([0, 1, 2], True, id="counted from 0"),
        pytest.param([-1, 0, 1], False, id="a negative value"),
    ],
)
def test_an_epoch_rises_twice_as_often_as_it_falls_and_is_never_under_0(epochs, counts):
    other = field("Epoch", range(1, len(epochs) + 1))
    assert (epoch_counter([field("epoch", epochs), other]).name == "epoch") == counts


def test_a_time_that_starts_again_after_three_values_is_a_clock():
    columns = {"epoch": np.repeat(EPOCHS[:5], 3), "epoch time": np.tile([10.5, 20.5, 30.5], 5)}
    with pytest.raises(CannotInfer, match="no timestamp"):
        interpreted(columns, count=15)


@pytest.mark.parametrize(
    ("rise", "counts"),
    [
        pytest.param(1, True, id="a count of epochs so far"),
        pytest.param(2, False, id="a sweep over the number of epochs"),
    ],
)
def test_epochs_in_the_plural_is_a_setting_unless_it_rises_by_one(rise, counts):
    fields = [field("epochs", rise * EPOCHS), field("epoch", EPOCHS)]
    assert (epoch_counter(fields).name == "epochs") == counts


def test_ranks_that_repeat_a_clock_do_not_make_it_fall():
    columns = {"epoch": np.repeat(EPOCHS[:5], 12), "total time s": np.repeat(100 * np.arange(15), 4)}
    assert interpreted(columns, count=60)[0].clock_s.tolist() == [0, 300, 600, 900, 1200]


def test_one_jump_over_several_epochs_times_nothing():
    lines = "2025-03-04 10:00:00 epoch 0 loss 1.5\n2025-03-13 10:00:00 epoch {} loss 1.2\n"
    assert one_run(lines.format(1)).unit == "epochs/s"
    with pytest.raises(benchlog.BenchlogError, match="no log recognised"):
        one_run(lines.format(8))
