import numpy as np
import pytest
from helpers import codes, one_run
from pytest import approx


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
