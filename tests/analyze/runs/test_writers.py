import numpy as np
import pytest
from builders import reading, records
from helpers import codes, one_run
from pytest import approx

from benchlog.analyze.runs.writers import several_runs


@pytest.mark.parametrize(
    ("first", "second", "warnings"),
    [
        ("loss 1.2", "loss 1.2", set()),
        ("loss 1.2", "loss 1.7", set()),
        ("loss 1.2", "loss 1.9", {"several-runs"}),
        ("loss 1.2 100 img/s", "loss 1.2 109 img/s", set()),
        ("loss 1.2 100 img/s", "loss 1.2 111 img/s", {"several-runs"}),
    ],
)
def test_a_second_writer_neither_shortens_the_steps_nor_goes_unnoticed(first, second, warnings):
    line = "{:.1f} step {} {}\n"
    pairs = (((5 * n, first), (5 * n + 1.3, second)) for n in range(1, 40))
    run = one_run(line.format(1.7e9 + at_s, 10 * n, text) for n, pair in enumerate(pairs, 1) for at_s, text in pair)
    assert (run.latency_ms["mean"], codes(run)) == (approx(500), warnings)


def test_ranks_that_differ_by_chance_are_one_run():
    rates = [100, 150, 150, 100] * 5
    assert several_runs([reading(records(step=np.arange(20) // 2, rate=rates, retry=0))]) is None


@pytest.mark.parametrize(
    ("first_step", "start_s", "step_s", "is_noted"),
    [
        pytest.param(0, 0, 1.05, False, id="two ranks of one job"),
        pytest.param(0, 0, 2, True, id="two jobs at once"),
        pytest.param(10, 500, 2, True, id="the same steps run again more slowly"),
        pytest.param(500, 10, 2, True, id="other steps at the same time"),
        pytest.param(90, 500, 2, False, id="a resume from an earlier checkpoint"),
    ],
)
def test_event_files_that_overlap(first_step, start_s, step_s, is_noted):
    steps = np.arange(100)
    files = [records(step=steps, clock_s=steps), records(step=first_step + steps, clock_s=start_s + step_s * steps)]
    assert bool(several_runs([reading(one, is_side_file=True) for one in files])) == is_noted


@pytest.mark.parametrize(
    ("slower", "is_noted"),
    [pytest.param(1.05, False, id="two ranks 5% apart"), pytest.param(1.2, True, id="two jobs 20% apart")],
)
def test_two_runs_with_clocks_of_their_own(slower, is_noted):
    step = np.arange(40) // 2
    two = records(step=step, clock_s=step * np.tile([1, slower], 20), retry=0)
    assert bool(several_runs([reading(two)])) == is_noted


@pytest.mark.parametrize(
    ("higher_first", "is_noted"),
    [
        pytest.param(0, True, id="always lower"),
        pytest.param(2, True, id="lower in 18 steps of 20"),
        pytest.param(3, False, id="lower in 17"),
        pytest.param(17, False, id="higher in 17"),
        pytest.param(18, True, id="higher in 18"),
    ],
)
def test_a_second_writer_is_nearly_always_the_higher_or_the_lower(higher_first, is_noted):
    rates = [150, 100] * higher_first + [100, 150] * (20 - higher_first)
    assert bool(several_runs([reading(records(step=np.arange(40) // 2, rate=rates, retry=0))])) == is_noted


@pytest.mark.parametrize(
    ("first_step", "is_noted"),
    [pytest.param(49, True, id="51 steps of 100"), pytest.param(50, False, id="50 steps of 100")],
)
def test_event_files_overlap_from_over_half_of_their_steps(first_step, is_noted):
    steps = np.arange(101)
    files = [records(step=steps, clock_s=steps), records(step=first_step + steps, clock_s=500 + 2 * steps)]
    assert bool(several_runs([reading(one, is_side_file=True) for one in files])) == is_noted


def test_an_event_file_of_one_record_hides_no_overlap():
    steps = np.arange(100)
    files = [records(step=steps, clock_s=steps), records(step=[0], clock_s=[0]), records(step=steps, clock_s=2 * steps)]
    assert several_runs([reading(one, is_side_file=True) for one in files]).code == "several-runs"


def test_overlapping_event_files_are_paced_by_the_step():
    rows = np.arange(100)
    files = [records(step=10 * rows, clock_s=5 * rows), records(step=10 * rows, clock_s=20 * rows)]
    seen = several_runs([reading(one, is_side_file=True) for one in files]).seen
    assert seen.endswith("steps of 0.5 s and of 2 s.")


@pytest.mark.parametrize(
    ("first_step", "is_noted"),
    [pytest.param(1094, True, id="6 steps of 10"), pytest.param(1095, False, id="5 steps of 10")],
)
def test_the_shorter_event_file_sets_the_overlap(first_step, is_noted):
    long, short = np.arange(101), np.arange(11)
    files = [records(step=1000 + long, clock_s=long), records(step=first_step + short, clock_s=500 + 2 * short)]
    assert bool(several_runs([reading(one, is_side_file=True) for one in files])) == is_noted


def test_event_files_without_steps_overlap_only_in_time():
    rows = np.arange(100)
    files = [records(step=rows, clock_s=rows), records(clock_s=500 + 2 * rows)]
    assert several_runs([reading(one, is_side_file=True) for one in files]) is None
