import math

import numpy as np
import pytest
from builders import FakeLog, reading, records
from helpers import arcface, codes, one_run, steady
from pytest import approx

from benchlog.analyze.measure.clock import as_rates, clocked, stamps_at, timed_by_clock
from benchlog.model.readings import Meaning


@pytest.fixture
def as_a_long_run(monkeypatch):
    monkeypatch.setattr("benchlog.analyze.measure.clock._ENOUGH_SPANS", 0)


def test_time_between_epochs_is_no_clock_mismatch():
    second = arcface(steady()).replace("epoch: 0", "epoch: 1").replace(" 05:", " 06:")
    run = one_run(arcface(steady()) + second)
    assert (run.window.records, codes(run)) == (200, set())


@pytest.mark.parametrize(
    ("line", "evaluation"),
    [
        (" iter: {}  total_loss: 1.5  time: 0.2500  data_time: 0.01", "Start inference on 500 batches"),
        ("Iter(train) [{}/900]  time: 0.2500  data_time: 0.01", "Iter(val) [50/500]  time: 0.1000"),
    ],
)
def test_the_clock_leaves_out_an_evaluation_between_iterations(line, evaluation):
    text = ""
    for step in range(20, 401, 20):
        seconds = step // 4 + 60 * (step > 200)
        text += f"2025-03-04 10:{seconds // 60:02}:{seconds % 60:02} {line.format(step)}\n"
        text += f"{evaluation}\n" * (step == 200)
    run = one_run(text)
    assert (run.latency_ms["p50"], run.checked_by, codes(run)) == (approx(250), ("clock",), set())


def spans_of(stamps_s, resolution_s=0.001, pauses=(), **columns):
    lead = reading(source=FakeLog(stamps_s=stamps_s, resolution_s=resolution_s, pauses=pauses))
    spans = clocked(records(rate=[1] * len(stamps_s), **columns), np.full(len(stamps_s), 10.0), lead)
    return spans and (spans.claimed_s, spans.elapsed_s, approx(spans.error_s), spans.first)


@pytest.mark.parametrize(
    ("stamps_s", "options", "spans"),
    [
        pytest.param([5, 15, 26], {}, (20, 21, 0.25, 0), id="a fine clock"),
        pytest.param([5, 15, 26], {"resolution_s": 2}, (20, 21, 3, 0), id="a clock that ticks every 2 s"),
        pytest.param([5, 5.5], {}, (10, 0.5, 0.25, 0), id="lines in a burst"),
        pytest.param([5, 5], {}, None, id="a clock that stands still"),
        pytest.param([5], {}, None, id="a single line"),
        pytest.param(
            [0, 90, 101, 300, 310],
            {"epoch": [0, 1, 1, 2, 2], "resolution_s": 1},
            (20, 21, 1.5 * 2**0.5, 1),
            id="gaps between epochs",
        ),
        pytest.param([0, 10, 90, 100], {"after_pause": [0, 0, 1, 0]}, (20, 20, 0.25, 0), id="a known pause"),
        pytest.param(
            [0, math.nan, 90, 100], {"epoch": [0, 0, 1, 1]}, (10, 10, 0.25, 2), id="a line without a timestamp"
        ),
        pytest.param([0, 10, 20, 30], {"file": [0, 0, 0, 1]}, None, id="the last line from another host"),
        pytest.param([0, 10, 90, 100], {"pauses": [1.5]}, (20, 20, 0.25, 0), id="an evaluation that explains the gap"),
        pytest.param([0, 10, 20, 32], {"pauses": [1.5]}, (30, 32, 0.25, 0), id="an evaluation that costs nothing"),
        pytest.param([0, 10, 90], {"pauses": [1.5]}, (10, 10, 0.25, 0), id="an evaluation after half the steps"),
        pytest.param([0, 10, 90, 200], {"pauses": [1.5, 2.5]}, (30, 200, 0.25, 0), id="evaluations after most steps"),
        pytest.param(
            [0, 90, 100, 200, 210],
            {"pauses": [2.5], "after_pause": [0, 1, 0, 0, 0]},
            (20, 20, 0.25, 1),
            id="a known pause and an evaluation",
        ),
    ],
)
def test_the_spans_that_the_clock_checks(stamps_s, options, spans):
    assert spans_of(stamps_s, **options) == spans


def test_a_clock_that_is_a_field_may_start_over():
    lead = reading(meaning=Meaning(clock_resolution_s=1))
    spans = clocked(records(clock_s=[1, 1, 3, 2.5, 4.5]), np.full(5, 1.3), lead)
    assert (spans.claimed_s, spans.elapsed_s, spans.error_s) == approx((3.9, 4, 1.5 * 2**0.5))


@pytest.mark.parametrize(
    ("columns", "step", "times_s"),
    [
        pytest.param({"clock_s": [0, 20, 60], "step": [10, 20, 30]}, [20, 30], [2, 4], id="lines 20 s apart"),
        pytest.param({"clock_s": [0, 20, 60]}, [1, 2], [20, 40], id="a log without a counter"),
        pytest.param({"clock_s": [0, 19, 60], "step": [10, 20, 30]}, [30], [3], id="a line after 19 s"),
        pytest.param(
            {"clock_s": [0, 10, 20, 30, 40, 49], "step": range(6)},
            [2, 5],
            [10, 29 / 3],
            id="a short rest that joins the last span",
        ),
        pytest.param(
            {"clock_s": [0, 10, 20, 30, 40, 50], "step": range(6)}, [2, 4, 5], [10, 10, 10], id="a rest of half a span"
        ),
        pytest.param({"clock_s": [7, 7, 9, 10, 10], "step": range(5)}, [3], [1], id="a run of three ticks"),
        pytest.param({"clock_s": [7, 8, 9.9], "step": range(3)}, [], [], id="a run of under three ticks"),
        pytest.param(
            {"clock_s": [0, 20, 100, 140], "step": [1, 2, 3, 4], "epoch": [0, 0, 1, 1]},
            [2, 4],
            [20, 40],
            id="two epochs",
        ),
        pytest.param(
            {"clock_s": [0, 20, 100, 140], "step": [1, 2, 2, 3]}, [2, 3], [20, 40], id="a counter that stands still"
        ),
        pytest.param(
            {"clock_s": [0, 20, 100, 140], "step": [1, 2, 3, 4], "file": [0, 0, 1, 1]}, [2, 4], [20, 40], id="two files"
        ),
        pytest.param(
            {"clock_s": [0, 20, 100, 140], "step": [1, 2, 3, 4], "after_pause": [0, 0, 1, 0]},
            [2, 4],
            [20, 40],
            id="a pause",
        ),
        pytest.param(
            {"clock_s": [5, 7, 50, 52, 90, 92], "step": [1, 3] * 3, "epoch": [0, 0, 1, 1, 2, 2]},
            [3],
            [1],
            id="epochs too short to time alone",
        ),
        pytest.param(
            {"clock_s": [0, 20, 50, 52], "step": [1, 3, 1, 3], "epoch": [0, 0, 1, 1]},
            [3],
            [10],
            id="half the steps in a long epoch",
        ),
        pytest.param(
            {"clock_s": [0, 20, 50, 52], "step": [1, 3, 1, 4], "epoch": [0, 0, 1, 1]},
            [4],
            [4.4],
            id="most steps in a short epoch",
        ),
    ],
)
@pytest.mark.usefixtures("as_a_long_run")
def test_steps_are_timed_over_twenty_ticks(columns, step, times_s):
    timed = timed_by_clock(records(**columns), 1)
    assert (timed.step.tolist(), timed.step_time_s.tolist()) == (step, approx(times_s))


@pytest.mark.usefixtures("as_a_long_run")
def test_a_span_has_the_rate_and_the_error_of_all_its_records():
    timed = timed_by_clock(records(clock_s=[0, 5, 10, 30], step=[2, 4, 6, 8], rate=[9, 10, 40, 5]), 0.5)
    assert (timed.rate.tolist(), timed.steps.tolist()) == (approx([16, 5]), [4, 2])
    assert timed.error_share.tolist() == [0.05, 0.025]


def test_a_count_of_tokens_gives_a_rate():
    rates = as_rates(records(step=[1, 2, 3], step_time_s=[0.5, 0.25, 0.5], steps=[10, 10, 30]))
    assert (rates.rate.tolist(), rates.steps.tolist(), rates.step, rates.step_time_s) == (
        [2, 4, 2],
        [1, 1, 3],
        None,
        None,
    )


@pytest.mark.usefixtures("as_a_long_run")
def test_a_record_that_has_a_rate_and_no_clock_is_passed_over():
    clock_s = np.arange(60.0)
    clock_s[[7, 30, 59]] = np.nan
    timed = timed_by_clock(records(step=np.arange(60) * 2, clock_s=clock_s, rate=100), 1)
    assert (len(timed), timed.step_time_s.tolist()) == (3, approx([0.5] * 3))


def test_a_short_run_on_a_coarse_clock_keeps_its_records():
    times_s = [9] * 3 + [1.7] * 20 + [12] + [1.7] * 21
    timed = timed_by_clock(records(clock_s=np.floor(np.cumsum(times_s)), step=range(1, 46)), 1)
    assert timed.step_time_s == approx(times_s[1:], rel=0.06)
    assert timed.step_time_s @ timed.steps == approx(sum(times_s[1:]), abs=1)


@pytest.mark.parametrize(
    ("count", "spans"), [pytest.param(91, 90, id="a run of three minutes"), pytest.param(101, 10, id="a run of 200 s")]
)
def test_from_ten_spans_on_a_coarse_clock_gives_one_record_for_each(count, spans):
    assert len(timed_by_clock(records(clock_s=2 * np.arange(count), step=range(count)), 1)) == spans


def test_only_the_first_files_timestamps_count():
    lead = reading(source=FakeLog(stamps_s=[10, 20, 30]))
    stamps = stamps_at(records(step=[1, 2, 3], file=[0, 1, 0]), [0, 1, 2], lead)
    assert [stamp.seconds for stamp in stamps] == approx([10, math.nan, 30], nan_ok=True)


def test_a_stretch_of_under_three_ticks_is_left_out_of_a_short_run():
    clock_s = np.concatenate([np.arange(13) // 4, 100 + np.arange(9) // 4, 200 + np.arange(41) // 2])
    after_pause = np.isin(np.arange(63), [13, 22])
    timed = timed_by_clock(records(clock_s=1000 + clock_s, step=range(63), after_pause=after_pause), 1)
    assert timed.step_time_s.tolist() == approx([0.25] * 3 + [0.5] * 20)
