import numpy as np
import pytest
from builders import floats, timeline
from helpers import STEP, arcface, codes, error_of, one_run, steady, write
from pytest import approx

from benchlog.analyze.measure.window import Band, choose
from benchlog.settings import Cut


@pytest.mark.parametrize(
    ("shape", "window"),
    [
        pytest.param(1, (0, 100), id="steady from the start"),
        pytest.param(np.where(STEP < 3, 0.2, 1), (3, 100), id="three slow steps"),
        pytest.param(np.where(STEP < 4, 3, 1), (4, 100), id="four steps that are too fast"),
        pytest.param(np.where((STEP < 2) | (STEP == 5), 0.5, 1), (6, 100), id="a relapse at the sixth step"),
        pytest.param(np.where(STEP > 96, 0.5, 1), (0, 98), id="a slow end"),
    ],
)
def test_automatic_warmup(shape, window):
    assert one_run(arcface(steady() * shape)).window[1:3] == window


@pytest.mark.parametrize(
    ("options", "window", "status"),
    [
        ({"warmup": 10, "until": 60}, (10, 60), "ok"),
        ({"warmup": 10, "until": -5}, (10, 95), "ok"),
        ({"until": 101}, (0, 100), "short"),
        ({"steps": "35:44", "warmup": 7}, (34, 44), "ok"),
        ({"steps": (91, 101)}, (90, 100), "short"),
    ],
)
def test_windows(options, window, status):
    run = one_run(arcface(steady()), **options)
    assert (run.window[1:3], run.status) == (window, status)


def test_a_window_beyond_every_run():
    assert "100 records" in error_of("table", write("a.log", arcface(steady())), "--warmup", 100)


@pytest.mark.parametrize(
    ("times_s", "error_s", "half_width"),
    [
        pytest.param([50, 50, 50], None, 1, id="times without jitter"),
        pytest.param([48, 50, 52], None, 6 * 1.4826, id="times with jitter"),
        pytest.param([0.5] * 3, None, 0.01, id="quick steps without jitter"),
        pytest.param([50, 50, 50], [4, 4, 9], 6, id="a coarse clock"),
    ],
)
def test_the_band(times_s, error_s, half_width):
    assert Band.of(floats(times_s), error_s and floats(error_s)).half_width == approx(half_width)


def test_the_band_holds_its_edges():
    assert Band(50, 1).holds(floats([48.9, 49, 51, 51.1])).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("times_s", "window", "words"),
    [
        pytest.param(
            [1],
            (0, 1, True),
            "1,000 ms ± 2.0%; the window opens with the first 1 consecutive record in it",
            id="a single record",
        ),
        pytest.param(
            [2, 1, 2, 1, 1, 1, 1],
            (1, 7, True),
            "first 1 consecutive record in it",
            id="seven records need one in the band",
        ),
        pytest.param(
            [2, 1, 2, 1, 1, 1, 1, 1], (3, 8, True), "first 2 consecutive records in it", id="eight records need two"
        ),
        pytest.param(
            [1] * 4 + [2] + [1] * 35,
            (5, 40, True),
            "first 5 consecutive records in it",
            id="four steady steps and a slow one",
        ),
        pytest.param(
            [1] * 5 + [2] + [1] * 34,
            (0, 40, True),
            "first 5 consecutive records in it",
            id="five steady steps and a slow one",
        ),
        pytest.param(
            [2] * 20 + [1] * 20, (20, 40, True), "first 5 consecutive records in it", id="warm-up for half the run"
        ),
        pytest.param([2] * 21 + [1] * 19, (20, 40, False), "so the second half is kept", id="warm-up for over half"),
        pytest.param([1] * 19 + [2], (0, 19, True), "leaves out the last 1 record, outside it", id="a slow last step"),
        pytest.param(
            [1] * 17 + [2] * 3, (0, 18, True), "leaves out the last 2 records, outside it", id="three slow last steps"
        ),
    ],
)
def test_the_automatic_window(times_s, window, words):
    choice = choose(timeline(times_s), Cut())
    assert (choice.start, choice.stop, choice.is_steady) == window
    assert choice.reason.endswith(words)
    assert not choice.is_short


@pytest.mark.parametrize(
    ("cut", "window"),
    [
        (Cut(until=10), (0, 10, False)),
        (Cut(until=11), (0, 10, True)),
        (Cut(until=-10), (0, 0, True)),
        (Cut(9), (9, 10, False)),
        (Cut(10), (10, 10, True)),
        (Cut(12), (10, 10, True)),
        (Cut(2, 11), (2, 10, True)),
        (Cut(steps="20:40"), (1, 4, False)),
        (Cut(steps="21:"), (2, 10, False)),
        (Cut(steps=":109"), (0, 10, False)),
        (Cut(steps=":110"), (0, 10, True)),
        (Cut(until=11, steps=":50"), (0, 5, True)),
        (Cut(until=3, steps=":50"), (0, 3, False)),
    ],
    ids=str,
)
def test_a_window_that_was_asked_for(cut, window):
    choice = choose(timeline([1] * 9 + [2], step=range(10, 101, 10)), cut)
    assert (choice.start, choice.stop, choice.is_short) == window


def test_the_reason_gives_the_band():
    assert "median step time of 4,000 ms ± 2.0%;" in choose(timeline([4] * 20), Cut()).reason


@pytest.mark.parametrize(
    ("slow_first", "other_s", "is_steady"),
    [
        pytest.param(5, 109, True, id="every fourth step 9% slower"),
        pytest.param(6, 109, False, id="six slow first steps"),
    ],
)
def test_a_run_within_a_tenth_of_its_median_is_steady(slow_first, other_s, is_steady):
    times_s = [300] * slow_first + ([100, 100, 100, other_s] * 10)[slow_first:]
    choice = choose(timeline(times_s), Cut())
    assert (choice.start, choice.is_steady) == (20, is_steady)


@pytest.mark.parametrize(
    ("slow_first", "is_steady"),
    [pytest.param(4, True, id="four slow steps of nine"), pytest.param(5, False, id="five slow steps of nine")],
)
def test_a_short_run_is_flat_from_its_middle_on(slow_first, is_steady):
    times_s = [300] * slow_first + [105, 100, 105, 100, 105][slow_first - 4 :]
    assert choose(timeline(times_s), Cut()).is_steady == is_steady


def of_times(times_s):
    return one_run(f"step {step} loss 2.5 dt {time_s}s\n" for step, time_s in enumerate(times_s, 1))


@pytest.mark.parametrize(
    ("times_s", "warnings"),
    [
        pytest.param([0.593, 0.511] * 50 + [0.593], set(), id="quick and slow steps take turns"),
        pytest.param([0.593, 0.511] * 30 + [9.0] + [0.511, 0.593] * 20, {"stalls"}, id="and one stalls"),
        pytest.param([0.3, 0.3, 0.4] * 30, set(), id="the last digit flickers"),
        pytest.param([0.3, 0.3, 0.3, 0.3, 0.3, 0.5] * 15, {"stalls"}, id="steps that are two digits slower"),
        pytest.param([0.301, 0.302, 0.3, 0.701] * 30, {"stalls"}, id="every fourth step, at one level"),
    ],
)
def test_what_is_regular_or_only_rounded_is_steady(times_s, warnings):
    assert codes(of_times(times_s)) == warnings


@pytest.mark.parametrize(("late_s", "warns"), [(0.48, False), (0.52, True)])
def test_a_run_that_scatters_must_keep_its_level_to_a_twentieth(late_s, warns):
    run = of_times([0.301, 0.302, 0.3, 0.401] * 20 + [0.301, 0.302, 0.3, late_s] * 10)
    assert ("no-steady-state" in codes(run)) == warns


@pytest.mark.parametrize(("pairs", "half_width"), [(4, 0.082 + 0.02 * 0.593), (3, 0.02 * 0.511)])
def test_the_band_holds_both_kinds_of_step_from_eight_turns(pairs, half_width):
    assert Band.of(floats([0.511, 0.593] * pairs + [0.511])).half_width == approx(half_width)


def test_a_run_that_scatters_at_one_level_keeps_all_but_its_start():
    assert of_times([0.301, 0.302, 0.3, 0.701] * 30).window[1:3] == (12, 120)


@pytest.mark.parametrize(("last_s", "stop"), [(0.11, 41), (9.01, 40)])
def test_a_run_that_never_settles_drops_only_a_last_record_that_is_slower_than_all(last_s, stop):
    choice = choose(timeline([3.01] * 20 + [1.01, 1.02, 1.0, 2.01] * 5 + [last_s]), Cut())
    assert (choice.start, choice.stop, choice.is_steady) == (20, stop, False)
