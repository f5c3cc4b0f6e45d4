import numpy as np
import pytest
from builders import counting, field
from pytest import approx

from benchlog import agreement
from benchlog.read.infer import times

STEPS = np.arange(1.0, 21)
EACH_STEP = counting(STEPS)


def clock_of(*fields):
    return times.best_clock(fields, counting(np.arange(1, len(fields[0].values) + 1)))


@pytest.mark.parametrize(
    ("name", "values", "is_cumulative"),
    [
        ("time", [6, 7, 10], True),
        ("time", [6.1, 7, 10], False),
        ("step time", [1, 2, 5, 6], False),
        ("step time", [1, 2, 5, 6, 9], True),
        ("avg time", [1, 2, 3, 4, 5], False),
        ("time", [100, 101, 102, 103], False),
        ("time", [100, 101, 102, 103, 104], True),
        ("time", np.cumsum([100, 1, 1, 1.2, 1.49, 9]), True),
        ("time", np.cumsum([100, 1, 1, 1.2, 1.51, 9]), False),
        ("time", [2e9, 2e9, 2e9 + 1], True),
        ("time", [2e9] * 3, False),
        ("time", np.cumsum([1, *[1] * 9, -0.5]), True),
        ("time", np.cumsum([1, *[1] * 8, -0.5]), False),
    ],
)
def test_a_time_that_adds_up(name, values, is_cumulative):
    assert times.is_cumulative(field(name, values), counting(np.arange(len(values)))) == is_cumulative


@pytest.mark.parametrize(
    ("name", "is_stamp", "is_cumulative"), [("total time", False, True), ("time", False, False), ("time", True, True)]
)
def test_without_spans_the_name_decides(name, is_stamp, is_cumulative):
    assert (
        times.is_cumulative(field(name, [1, 2, 3], is_stamp=is_stamp), counting([1, 2, 3], pauses=[1, 2]))
        == is_cumulative
    )


def test_a_time_is_paced_by_the_steps():
    assert times.is_cumulative(field("time", [100, 101, 104, 105, 108]), counting([0, 1, 4, 5, 8]))
    assert not times.is_cumulative(
        field("time", [1, 9]), counting([1, 2, 3])._replace(field=field("step", [1, 2]), after_pause=np.zeros(2, bool))
    )


@pytest.mark.parametrize(
    ("name", "values", "step_s", "resolution_s"),
    [
        ("time", 7 * STEPS, 7, 1),
        ("time min", 7 * STEPS, 420, 60),
        ("time", np.cumsum([3, *[0] * 2, *[3] * 18]), 2.7, 1),
        ("time", np.cumsum([3, *[0] * 3, *[3] * 17]), 2.55, 3),
        ("time", np.cumsum([3, -1, 0, *[3] * 9]), 2.7, 1),
    ],
)
def test_the_unit_and_the_resolution_of_a_clock(name, values, step_s, resolution_s):
    clock = clock_of(field(name, values))
    assert (clock.spans.change(clock.seconds).mean(), clock.resolution_s) == approx((step_s, resolution_s), rel=1e-3)


@pytest.mark.parametrize(
    ("pace", "name"),
    [
        pytest.param(0.49, "time s", id="under half as fast"),
        pytest.param(0.51, "time", id="over half as fast"),
        pytest.param(1.99, "time", id="under twice as fast"),
        pytest.param(2.01, "time s", id="over twice as fast"),
    ],
)
def test_a_finer_clock_wins_if_a_sure_one_confirms_its_unit(pace, name):
    assert clock_of(field("time s", 7 * STEPS), field("time", 7 * pace * STEPS)).field.name == name


def test_timestamps_come_second_among_fine_clocks():
    stamps = field("time s", 1.001 * STEPS, is_stamp=True)
    assert not clock_of(stamps, field("time s", 1.01 * STEPS)).field.is_stamp
    assert clock_of(field("time s", 1.1 * STEPS), stamps).field.is_stamp


def test_a_clock_that_hardly_ticks_is_none():
    ticks = agreement.LEAST_TICKS
    assert clock_of(field("time", [1, 2, 1 + ticks])) is None
    assert clock_of(field("time", [1, 2, 2 + ticks])).resolution_s == 1


@pytest.mark.parametrize(
    ("step_s", "ratio"), [pytest.param(7, 2, id="slow steps"), pytest.param(1, 2 * 48 / 18, id="quick steps")]
)
def test_a_stall_decides_only_where_the_clock_is_too_coarse_for_stretches(step_s, ratio):
    clock = clock_of(field("time", np.cumsum([1, 31 * step_s, *[step_s] * 17])))
    found = times.ratio_to_clock(np.full(19, step_s / 2), clock, counting(STEPS[:19]))
    assert found == approx(ratio)


def test_the_ratio_counts_the_steps_between_lines_that_have_a_time():
    sparse = counting(10 * STEPS)
    clock = times.best_clock([field("time", 7 * STEPS)], sparse)
    assert times.ratio_to_clock(np.resize([0.35, 0], 20), clock, sparse) == approx(2)
    assert times.ratio_to_clock(np.zeros(20), clock, sparse) == 0
    assert [times.agrees(ratio, clock) for ratio in (0, 0.5, 1, 2)] == [False, False, True, False]


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("time", [40, 4, 0.04, 0.004]),
        ("elapsed ms", [0.004, 0.04]),
        ("wall time s", [4, 40]),
        ("step time s", [40, 4]),
        ("it/s", [0.025]),
    ],
)
def test_the_ways_to_read_a_time(name, seconds):
    ways = times.step_times(field(name, [40] * 3), counting([10, 20, 30]))
    assert [way.seconds[0] for way in ways] == approx(seconds)


@pytest.mark.parametrize(
    ("gap", "time", "steps"),
    [
        pytest.param(20, 14.9, 10, id="the usual time after a lost line"),
        pytest.param(20, 15, 20, id="a time that covers both intervals"),
        pytest.param(19, 10, 19, id="a longer interval with no line lost"),
    ],
)
def test_an_intervals_time_after_a_lost_line(gap, time, steps):
    way = next(times.step_times(field("elapsed s", [10, 10, 10, time]), counting([10, 20, 30, 30 + gap])))
    assert way.seconds[-1] == time / steps


@pytest.mark.parametrize(
    ("count", "is_named", "is_running"),
    [
        pytest.param(12, True, True, id="twelve lines called a mean"),
        pytest.param(13, True, False, id="thirteen lines called a mean"),
        pytest.param(12, False, False, id="twelve lines not called so"),
    ],
)
def test_a_name_decides_only_in_a_short_log(count, is_named, is_running):
    assert times.is_running_mean(np.ones(count), counting(STEPS[:count]), is_named_mean=is_named) == is_running


def test_a_mean_that_starts_over_is_judged_in_the_first_epoch():
    epochs = counting(np.tile(STEPS[:5], 4), field("epoch", np.repeat(range(4), 5)))
    assert times.is_running_mean(np.ones(20), epochs, is_named_mean=True)
    going_on = counting(STEPS, field("epoch", np.repeat(range(4), 5)))
    assert not times.is_running_mean(np.ones(20), going_on, is_named_mean=True)


@pytest.mark.parametrize(
    ("count", "first", "jitter", "is_stamp", "work"),
    [
        pytest.param(4, 0, 0, False, 64, id="steps counted from 1"),
        pytest.param(4, 1, 0, False, 64, id="steps counted from 0"),
        pytest.param(3, 0, 0, False, None, id="too few lines"),
        pytest.param(4, 0, 0, True, None, id="timestamps, which have no zero"),
        pytest.param(4, 0, 0.05, False, 64, id="a rate that is a little off"),
        pytest.param(4, 0, -0.3, False, None, id="a rate that is far off"),
    ],
)
def test_a_rate_that_is_all_work_over_all_time(count, first, jitter, is_stamp, work):
    steps = STEPS[:count]
    elapsed_s = 300 + 21 * steps
    rates = 64 * (steps + first) / elapsed_s * np.where(steps == 3, 1 + jitter, 1)
    clock = clock_of(field("time", elapsed_s, is_stamp=is_stamp))
    assert times.work_behind_mean(field("samples/s", rates), clock, counting(steps)) == work


@pytest.mark.parametrize(
    ("name", "values", "is_duration"),
    [
        ("time", range(900, 891, -1), False),
        ("time", range(900, 892, -1), True),
        ("step time", range(900, 880, -1), True),
        ("time", [1 + 20 / step for step in range(1, 21)], True),
        ("time", [900, 899, 900, 897, 896, 897, 894, 893, 894, 891, 890], True),
    ],
)
def test_a_time_that_counts_down_is_a_forecast(name, values, is_duration):
    _, durations = times.clocks_and_durations([field(name, values)], counting(range(len(values))))
    assert bool(durations) == is_duration


def test_a_part_that_adds_up_is_no_clock_beside_a_whole_one():
    clocks, _ = times.clocks_and_durations([field("env_time", STEPS), field("elapsed", 3 * STEPS)], EACH_STEP)
    assert [one.name for one in clocks] == ["elapsed"]


def test_a_clock_with_three_digits_is_as_coarse_as_its_late_values():
    clock = field("elapsed", [float(f"{10.3 * step:.3g}") for step in STEPS])
    assert times.best_clock([clock], EACH_STEP).resolution_s == 1


@pytest.mark.parametrize(
    ("pauses", "is_doubted"),
    [
        pytest.param([], False, id="an hour in one piece"),
        pytest.param([5, 10, 15], True, id="an hour that evaluations split"),
    ],
)
def test_each_stretch_adds_to_the_error_of_a_clock_without_seconds(pauses, is_doubted):
    steps = counting(STEPS, pauses=pauses)
    clock = times.best_clock([field("time", 120 * STEPS, is_stamp=True, resolution=60)], steps)
    assert bool(list(times.doubts_of(clock, steps))) == is_doubted


@pytest.mark.parametrize(
    ("name", "falls", "is_a_forecast"),
    [
        ("time", [0.1] * 8, True),
        ("time", [0.1] * 7, False),
        ("step time", [0.1] * 8, False),
        ("time", [0.1] * 6 + [0.051] * 6, True),
        ("time", [0.1] * 6 + [0.049] * 6, False),
        ("time", [0.1, 0.1, 0.1, 0.1, 0] * 2, True),
        ("time", [0.1, 0.1, 0.1, 0] * 2, False),
    ],
)
def test_a_time_that_falls_all_through_the_run_times_nothing(name, falls, is_a_forecast):
    values = 5 - np.cumsum([0, *falls])
    _, durations = times.clocks_and_durations([field(name, values)], counting(np.arange(len(values))))
    assert len(durations) == (0 if is_a_forecast else 1)


@pytest.mark.parametrize(
    ("pace", "name"),
    [
        pytest.param(0.49, "time s", id="lines shipped in a burst"),
        pytest.param(0.51, "stamp time s", id="lines shipped as they came"),
    ],
)
def test_a_clock_of_dates_that_passes_far_more_slowly_is_a_shippers(pace, name):
    own = field("time s", 1.7e9 + 100 * STEPS)
    shipped = field("stamp time s", np.round(100.01 * pace * STEPS, 2), is_stamp=True, resolution=0.001)
    assert clock_of(own, shipped).field.name == name


@pytest.mark.parametrize(
    ("tick_s", "ticks", "doubts"),
    [
        pytest.param(1, 10, 0, id="ten seconds"),
        pytest.param(60, 19, 1, id="19 minutes without seconds"),
        pytest.param(60, 21, 0, id="21 minutes without seconds"),
    ],
)
def test_a_clock_that_is_coarser_than_seconds_needs_twenty_ticks(tick_s, ticks, doubts):
    steps = np.arange(ticks + 1.0)
    clock = clock_of(field("total time s", tick_s * steps, resolution=tick_s))
    assert len(list(times.doubts_of(clock, counting(steps + 1)))) == doubts


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("time ms", ["the time of a step"]),
        ("time", ["the time of a step, in seconds", "the time of a step, in milliseconds"]),
    ],
)
def test_a_unit_that_was_tried_is_named(name, reasons):
    assert [time.why for time in times.step_times(field(name, STEPS), EACH_STEP)][::2] == reasons


@pytest.mark.parametrize(
    ("first_s", "is_cumulative"),
    [
        pytest.param(1, True, id="begun with the resume"),
        pytest.param(2, True, id="begun one step earlier"),
        pytest.param(3, False, id="begun two steps earlier"),
    ],
)
def test_a_resumed_clock_may_begin_one_step_above_0(first_s, is_cumulative):
    assert (
        times.is_cumulative(field("step time", first_s + np.arange(7.0)), counting(1000 + np.arange(7)))
        == is_cumulative
    )
