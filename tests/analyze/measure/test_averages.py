import math

import numpy as np
import pytest
from builders import floats, records
from helpers import codes, one_run
from pytest import approx

from benchlog.analyze.measure.averages import from_means, is_running, sample_misleads, undo_running
from benchlog.model.readings import Stamp


def test_a_sampled_step_that_misses_the_loaders_stalls():
    lines = [
        f"Epoch: [0][{n}/5005]\tTime 0.250 (1.000)\tData 0.001 (0.750)\tLoss 5.6 (6.3)\n" for n in range(0, 400, 20)
    ]
    run = one_run(lines, "net_gbs100.log")
    assert (run.throughput["sustained"], codes(run)) == (approx(100), {"input-bound"})


@pytest.mark.parametrize("is_running", [True, False])
def test_paddleclas_meters_are_told_by_how_they_move(is_running):
    times = np.random.default_rng(0).normal(0.2, 0.01, 200)
    shown = np.cumsum(times) / np.arange(1, 201) if is_running else times
    lines = [
        f"INFO: [Train][Epoch 1/9][Iter: {10 * n + 4}/9999] batch_cost: {time:.5f}s, ips: {64 / time:.5f} images/sec\n"
        for n, time in enumerate(shown, 1)
    ]
    run = one_run(lines)
    assert run.basis == ("running" if is_running else "interval")
    assert run.latency_ms["p90"] == approx(np.percentile(times, 90) * 1000, rel=0.01)


def test_a_running_average_after_a_resume_counts_from_the_resume():
    times = np.cumsum([2] + [0.5] * 30) / np.arange(1, 32)
    lines = [
        f" iter: {90019 + 20 * n}  total_loss: 1.5  time: {time:.4f}  data_time: 0.01\n" for n, time in enumerate(times)
    ]
    assert one_run(lines).latency_ms["p50"] == approx(500, rel=0.02)


def test_running_averages_are_undone_in_each_epoch():
    own = [0.1] * 16 + [0.3] * 20  # the times of steps 5 to 40
    lines = [
        f"ppcls INFO: epoch:{epoch}   train step:{step}  batch_cost: {mean:.5f} s, ips: {100 / mean:.5f} samples/sec.\n"
        for epoch in (0, 1)
        for step in (10, 20, 30, 40)
        for mean in [sum(own[: step - 4]) / (step - 4)]
    ]
    run = one_run(lines, warmup=0, records=True)
    assert run.records.throughput == approx([1000, 1000, 1000 / 3, 1000 / 3] * 2, rel=1e-4)
    assert run.records.step.tolist() == [10, 20, 30, 40, 50, 60, 70, 80]
    assert run.throughput["sustained"] == approx(100 * 36 / sum(own), rel=1e-4)
    assert one_run(lines, warmup=0, as_logged=True).throughput["min"] == approx(100 * 36 / sum(own))


THIRD = 1 / 3
"""It keeps a value from looking rounded."""


@pytest.mark.parametrize(
    ("columns", "skipped", "means_s", "times_s", "steps"),
    [
        pytest.param({"step": [10, 20, 40]}, 0, [4, 3, 2], [4, 2, 1], [10, 10, 20], id="lines at uneven steps"),
        pytest.param({}, 0, [4, 3, 4], [4, 2, 6], [1, 1, 1], id="a log without a counter"),
        pytest.param({"step": [14, 24]}, 4, [4, 3], [4, 2], [10, 10], id="a meter that skips the first steps"),
        pytest.param(
            {"step": [0, 5, 6], "epoch": 0}, 4, [9, 4, 3], [9, 4, 2], [1, 1, 1], id="a line from before the meter began"
        ),
        pytest.param(
            {"step": [4, 6, 8], "epoch": 0}, 4, [9, 4, 3], [9, 4, 2], [1, 2, 2], id="a line just as the meter begins"
        ),
        pytest.param(
            {"step": [10, 20, 10, 20]}, 0, [4, 3, 6, 5], [4, 2, 6, 4], [10] * 4, id="a counter that starts over"
        ),
        pytest.param(
            {"step": [10, 20, 30], "epoch": [0, 0, 1]},
            0,
            [4, 3, 6],
            [4, 2, 6],
            [10, 10, 30],
            id="a meter that is reset with the epoch",
        ),
        pytest.param(
            {"step": [120, 130]}, 0, [4, 4.1], [4, 5.3], [120, 10], id="a log that lacks its first eleven lines"
        ),
        pytest.param({"step": [121, 131]}, 0, [4, 3], [4, 2], [10, 10], id="a run that resumed later than that"),
        pytest.param(
            {"step": [130, 140], "epoch": 0}, 0, [4, 4.1], [4, 5.4], [130, 10], id="a late first line within an epoch"
        ),
        pytest.param({"step": [500]}, 0, [4], [4], [500], id="a single line"),
        pytest.param(
            {"step": [1, 2, 3, 4]}, 0, [6, 2, 2, 2], [6, 2 / 3], [1, 3], id="a total that rounding turns back"
        ),
    ],
)
def test_running_averages_are_differenced(columns, skipped, means_s, times_s, steps):
    undone = undo_running(records(step_time_s=floats(means_s) * THIRD / 7, **columns), skipped)
    assert ((undone.step_time_s / THIRD * 7).tolist(), undone.steps.tolist()) == (approx(times_s), steps)


def test_the_rate_gives_the_times_since_it_has_more_digits():
    undone = undo_running(
        records(step=[1, 2, 3], rate=[12 / 7, 16 / 7, 16 / 7], step_time_s=[2.3, 1.75, 1.75], data_time_s=[3, 2, 2]), 0
    )
    assert undone.rate.tolist() == approx([12 / 7, 24 / 7, 16 / 7])
    assert (undone.step_time_s.tolist(), undone.data_time_s.tolist()) == (approx([7 / 3, 7 / 6, 1.75]), [3, 1, 2])


@pytest.mark.parametrize(
    ("step", "kept"),
    [
        pytest.param([10, 19, 20, 41], [10, 19, 41], id="a line one step after another"),
        pytest.param([10, 14, 15, 17, 30, 31], [10, 17, 31], id="lines too close, also at the end"),
        pytest.param([10, 11], [10, 11], id="a coarse average early in the run"),
        pytest.param([10, 20, 21, 10, 20], [10, 21, 10, 20], id="a short last interval of an epoch"),
    ],
)
def test_records_that_rounding_would_spoil_are_joined(step, kept):
    """A last digit of 0.8% wants 40% of the steps so far between two records."""
    times_s = [1.25] * (len(step) - 1) + [1.26]
    undone = undo_running(
        records(step=step, step_time_s=times_s if len(step) > 2 else [1.24, 1.26], skipped=1, after_pause=1), 0
    )
    assert (undone.step.tolist(), undone.skipped.sum(), undone.after_pause.sum()) == (kept, len(step), len(step))


@pytest.mark.parametrize(
    ("clock_s", "count", "result"),
    [
        pytest.param([40, 70, 100, 130], 4, False, id="timestamps that follow each value"),
        pytest.param([40, 60, 90, 120], 4, True, id="timestamps that follow the differences"),
        pytest.param([40, 70, 100], 3, True, id="too few lines to tell"),
    ],
)
def test_the_clock_tells_a_running_average(clock_s, count, result):
    own = records(step=[10, 20, 30, 40][:count], step_time_s=[4, 3, 3, 3][:count])
    assert is_running(own, [Stamp(seconds, 1) for seconds in clock_s], 0) == result


@pytest.mark.parametrize(
    ("columns", "times_s"),
    [
        ({"step": [0, 1], "mean_step_time_s": [4 / 7, 3 / 7]}, [4, 2]),
        ({"step": [1, 3], "mean_step_time_s": [4 / 7, 2 / 7]}, [4, 1]),
        ({"step": [1, 2], "mean_step_time_s": [4, math.nan]}, None),
        ({"mean_step_time_s": [4, 3]}, None),
        ({"step": [1, 2]}, None),
        ({"step": [1, 2], "mean_step_time_s": [4, 3], "rate": 5}, None),
    ],
)
def test_the_means_beside_sampled_steps(columns, times_s):
    means = from_means(records(step_time_s=[9, 9], **columns))
    assert (None if means is None else (7 * means.step_time_s).tolist()) == (times_s and approx(times_s))


@pytest.mark.parametrize(
    ("sampled", "means", "misleads"),
    [
        pytest.param(
            {"step_time_s": [9, 2.09, 2.09]}, {"step_time_s": [1, 2, 2]}, False, id="samples 4.5% off the mean"
        ),
        pytest.param(
            {"step_time_s": [2, 2.11, 2.11]}, {"step_time_s": [1, 2, 2]}, True, id="samples 5.5% off the mean"
        ),
        pytest.param(
            {"step_time_s": [2, 4, 1]}, {"step_time_s": [1, 2, 2]}, False, id="noisy samples with the right mean"
        ),
        pytest.param({"rate": [2, 1 / 4, 1]}, {"rate": [1, 0.5, 0.5]}, False, id="noisy rates with the right mean"),
        pytest.param(
            {"step_time_s": [2, 2, 9], "epoch": [0, 0, 1]},
            {"step_time_s": [1, 2, 2]},
            False,
            id="a slow first step of an epoch",
        ),
        pytest.param(
            {"step_time_s": [9, 9, 9], "epoch": [0, 1, 2]},
            {"step_time_s": [1, 2, 2]},
            False,
            id="a line for each epoch",
        ),
        pytest.param({"step_time_s": 2}, {"rate": 0.5}, True, id="a mean that has the only rate"),
    ],
)
def test_whether_sampled_steps_mislead(sampled, means, misleads):
    assert sample_misleads(records(step=[1, 2, 4], **sampled), records(step=[1, 2, 4], **means)) == misleads


def test_averages_that_begin_within_an_epoch_are_undone():
    own = undo_running(records(step=[10, 20, 30], step_time_s=[1.0001, 1.5001, 2.0001]), 0)
    assert own.step_time_s.tolist() == approx([1, 2, 3], rel=1e-3)
