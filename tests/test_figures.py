"""Statistics, windows and diagnoses."""

import numpy as np
import pytest
from helpers import arcface, codes, error_of, note_of, one_run, steady, write
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchlog import stats

series = st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=200).map(np.array)
STEP = np.arange(100)


@given(series)
def test_figures_agree_with_numpy(values):
    figures = stats.throughput_figures(values, 1 / values)
    assert (figures["mean"], figures["median"]) == approx((values.mean(), np.median(values)))
    assert figures["sustained"] == approx(len(values) / (1 / values).sum())
    assert figures["stdev"] == (approx(values.std(ddof=1), abs=1e-6) if len(values) > 1 else None)
    assert figures["min"] * 0.999999 <= figures["trimmed"] <= figures["max"] * 1.000001
    latency = stats.latency_figures(values, np.ones(len(values)))
    assert [latency[f"p{q}"] for q in (50, 90, 95, 99)] == approx(np.percentile(values * 1000, [50, 90, 95, 99]))


@pytest.mark.parametrize(("count", "cut"), [(3, 1), (10, 4), (11, 5), (140, 7)])
def test_trimmed_mean(count, cut):
    values = np.arange(1.0, count + 1) ** 2
    assert stats.throughput_figures(values, values)["trimmed"] == approx(values[cut:-cut].mean())


def test_a_record_stands_for_the_steps_since_the_one_before():
    lines = [f"step: {step}, ips: {rate}.0\n" for step, rate in [(10, 100), (20, 100), (50, 50)]]
    run = one_run(lines, warmup=0)
    assert (run.throughput["sustained"], run.window.steps, run.averaged) == (approx(50 / 0.8), 50, True)


def test_one_record_does_not_stand_for_a_hole_in_the_log():
    lines = [f"step: {step}, ips: {10 if step == 5000 else 100}.0\n" for step in (1, 2, 3, 5000, 5001, 5002)]
    assert one_run(lines, warmup=0).throughput["sustained"] == approx(6 / 0.15)


@pytest.mark.parametrize(
    ("shape", "window"),
    [
        (1, (0, 100)),
        (np.where(STEP < 3, 0.2, 1), (3, 100)),
        (np.where(STEP < 4, 3, 1), (4, 100)),
        (np.where((STEP < 2) | (STEP == 5), 0.5, 1), (6, 100)),
        (np.where(STEP > 96, 0.5, 1), (0, 98)),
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
    ("shape", "log", "code", "size"),
    [
        (np.where(STEP % 10 == 5, 0.5, 1), {}, "stalls", "cost 9.1%"),
        (1 - STEP / 1000, {}, "drift", "% slower"),
        (np.where(STEP < 60, 0.5 + STEP / 200, 1), {}, "no-steady-state", "first half"),
        (1, {"waiting": 0.3}, "input-bound", "30%"),
        (1, {"clock": 1.2}, "clock-mismatch", "1.20×"),
    ],
)
def test_diagnoses(shape, log, code, size):
    assert size in note_of(one_run(arcface(steady() * shape, **log)), code).message


@pytest.mark.parametrize("seed", range(10))
def test_noise_raises_no_warning(seed):
    rates = np.random.default_rng(seed).normal(1000, 30, 200)
    assert codes(one_run(arcface(rates, waiting=0.08, clock=1.05))) == set()


def test_fast_steps_are_netted_against_slow_ones():
    seconds = np.where(STEP % 10 == 4, 0.19, np.where(STEP % 10 == 5, 0.01, 0.1))
    assert codes(one_run(arcface(100 / seconds), warmup=0)) == set()


def test_time_between_epochs_is_no_clock_mismatch():
    second = arcface(steady()).replace("epoch: 0", "epoch: 1").replace(" 05:", " 06:")
    run = one_run(arcface(steady()) + second)
    assert (run.window.records, codes(run)) == (200, set())


def test_alternating_step_times_are_no_drift():
    assert "drift" not in codes(one_run(arcface(steady(count=50) * np.where(STEP[:50] % 2, 9, 1)), warmup=0))
