import numpy as np
import pytest
from builders import field
from helpers import codes, one_run
from pytest import approx

from benchlog.read.infer.scales import to_scale, unrounded_epochs


@pytest.mark.parametrize(
    ("name", "value", "scaled", "seconds"),
    [
        ("time", 1.7e9, 1.7e9, None),
        ("time", 1.7e12, 1.7e9, 1),
        ("timestamp", 1.7e15, 1.7e9, 1),
        ("ts", 1.7e18, 1.7e9, 1),
        ("time", 0.9e12, 0.9e12, None),
        ("step_time_ns", 1.7e9, 1.7, 1),
        ("step_time_ns", 0.9e9, 0.9e9, 1e-9),
        ("elapsed (μs)", 2e9, 2000, 1),
        ("elapsed hours", 1e12, 1e12, 3600),
        ("tokens", 1.7e12, 1.7e12, None),
    ],
)
def test_large_times_become_seconds(name, value, scaled, seconds):
    found = to_scale(field(name, [value]))
    assert (found.values[0], found.quantity.seconds) == (approx(scaled), seconds)


def rounded_log(steps):
    """Two steps a second."""
    counts = (f"{step / 1000:.0f}K" if step >= 1000 else step for step in steps)
    return (
        f"step:{count} ep:{count} loss:2.5 elapsed:{step / 2:.1f}s\n" for count, step in zip(counts, steps, strict=True)
    )


@pytest.mark.parametrize(
    "steps", [range(200, 9000, 200), range(20, 1200, 20), range(50_200, 59_000, 200), range(1500, 40_000, 1500)]
)
def test_a_rounded_counter_is_spread_over_its_lines(steps):
    run = one_run(rounded_log(steps))
    assert (run.throughput["min"], run.throughput["max"], codes(run)) == (
        approx(2, rel=0.02),
        approx(2, rel=0.02),
        set(),
    )


@pytest.mark.parametrize("steps", [[*range(200, 5000, 200), *range(5000, 30_000, 900)], range(50_000, 51_800, 100)])
def test_a_rounded_counter_that_rises_unevenly_or_too_little_is_warned_of(steps):
    assert "unconfirmed" in codes(one_run(rounded_log(steps)))


def test_a_rounded_count_of_episodes_is_no_epoch():
    lines = (f"step:{200 * n} ep:{n // 4 + 1}K loss:2.5 elapsed:{100 * n}s\n" for n in range(1, 41))
    assert one_run(lines).window.records == 39


@pytest.mark.parametrize(
    ("epochs", "gap", "error"),
    [
        pytest.param(np.round(np.arange(1, 101) * 0.0062, 2), 0.0062, 0.01 / 0.61, id="an even run"),
        pytest.param(
            np.append([0.5, 0.6], np.round(np.arange(1, 101) * 0.0062, 2)),
            0.0062,
            0.01 / 0.61,
            id="an even run after a restart",
        ),
        pytest.param(np.round(np.arange(1, 21) * 0.0025, 2), 0.0025, 0.2, id="a run that hardly rises"),
        pytest.param([0.01, 0.02, 0.03, 0.11, 0.12], 0.01, 0.04 / 0.11, id="an uneven run"),
    ],
)
def test_a_fraction_of_epochs_is_spread_evenly(epochs, gap, error):
    even, found_error = unrounded_epochs(np.array(epochs))
    assert (even[-1] - even[-2], found_error) == (pytest.approx(gap, rel=error / 2), pytest.approx(error))


@pytest.mark.parametrize(("name", "resolution"), [("step", 0), ("lr", 1000)])
def test_only_a_counter_is_unrounded(name, resolution):
    assert to_scale(field(name, [400, 800, 1000, 2000, 2000], resolution=1000)).resolution == resolution


@pytest.mark.parametrize(
    ("name", "days", "is_date"),
    [
        ("time", [45_720.41, 45_720.42], True),
        ("time", [45_720.41, 45_720.41, 45_720.41, 45_720.42], True),
        ("time", [45_720.41], False),
        ("time", [45_720.41, 45_720.459], True),
        ("time", [45_720.41, 45_720.461], False),
        ("time", [45_720.42, 45_720.41], False),
        ("time", [45_720.41, 45_720.42, 45_720.43, 45_780.4], True),
        ("time", [45_720.41, 45_720.42, 45_720.43, 45_780.5], False),
        ("time", [36_525.91, 36_525.92], False),
        ("time", [73_050.01, 73_050.02], False),
        ("time s", [45_720.41, 45_720.42], False),
        ("loss", [45_720.41, 45_720.42], False),
    ],
)
def test_a_time_that_counts_a_spreadsheets_days_is_a_timestamp(name, days, is_date):
    found = to_scale(field(name, days))
    assert (found.is_stamp, found.values[0] / days[0]) == (is_date, approx(86_400 if is_date else 1))


@pytest.mark.parametrize(
    ("logged", "exact"),
    [
        ([0, 400, 800, 1000, 2000], [0, 400, 800, 1200, 1600]),
        ([990, 995, 1000, 1000], [990, 995, 1000, 1005]),
    ],
)
def test_the_values_before_rounding_begins_give_the_rest(logged, exact):
    assert to_scale(field("step", logged, resolution=1000)).values.tolist() == exact


def test_a_fraction_of_epochs_is_never_spread_below_0():
    even, _ = unrounded_epochs(np.array([0, 0, 0, 0.01, 0.02, 0.02, 0.03]))
    assert even[0] == approx(0)


def test_a_counter_is_never_spread_below_0():
    logged = [0, 1000, 2000, 3000, 3000, *np.round(np.arange(5, 60) * 0.8 + 0.3) * 1000]
    found = to_scale(field("step", logged, resolution=1000))
    assert (found.resolution, found.values[0] >= 0) == (0, True)


@pytest.mark.parametrize(
    ("epochs", "error"),
    [
        pytest.param([0.1, 0.2], 1, id="two rows"),
        pytest.param([0.1, 0.1, 0.1], 1, id="rows that stand still"),
        pytest.param([0.1, 0.2, 0.3], 0.5, id="three rows that rise"),
    ],
)
def test_spreading_takes_three_rows_that_rise(epochs, error):
    assert unrounded_epochs(np.array(epochs))[1] == approx(error)


def test_days_that_never_move_are_no_timestamp():
    assert not to_scale(field("time", [45_720.41] * 3)).is_stamp
