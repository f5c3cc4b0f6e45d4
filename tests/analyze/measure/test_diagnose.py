import numpy as np
import pytest
from helpers import STEP, arcface, codes, megatron, note_of, one_run, steady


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


def test_alternating_step_times_are_no_drift():
    assert "drift" not in codes(one_run(arcface(steady(count=50) * np.where(STEP[:50] % 2, 9, 1)), warmup=0))


@pytest.mark.parametrize(
    ("times", "code", "words"),
    [
        ([500] * 40 + [1000] * 60, "long-warmup", "128"),
        ([1000] * 80 + [1500] * 20, "level-change", "At step 81 it goes from 6"),
        ([1000] * 29 + [9000], "slow-end", "From step 30"),
        ([1000, 1400, 1700], "few-records", "range from"),
        ([1000, 1000, 1000, 1000, 3000] * 20 + [1000] * 3, "stalls", "probably real work"),
    ],
)
def test_the_window_hides_nothing(times, code, words):
    assert words in note_of(one_run(megatron(np.array(times), len(times)), "a.log"), code).message


def test_a_batch_that_changes_for_good():
    first, rest = megatron(steps=60).split(" iteration       31")
    run = one_run(f"{first} iteration       31{rest.replace('size:    64', 'size:   128')}", "a.log")
    assert "batch-change" in codes(run)
    assert run.labels.get("global_batch") != 64


def test_skipped_updates_and_an_impossible_mfu():
    assert codes(one_run(megatron(fields="number of skipped iterations:   1 |"), "a.log")) == {"skipped-updates"}
    assert codes(one_run("iter 10: loss 1.5, time 90.00ms, mfu 130.00%\n")) == {"impossible-mfu"}
