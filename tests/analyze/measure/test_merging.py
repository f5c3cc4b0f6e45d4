import math

import pytest
from builders import records
from helpers import one_run
from pytest import approx

from benchlog.analyze.measure.merging import count_steps, merge
from benchlog.model.metrics import Metric


def test_a_record_stands_for_the_steps_since_the_one_before():
    lines = [f"step: {step}, ips: {rate}.0\n" for step, rate in [(10, 100), (20, 100), (50, 50)]]
    run = one_run(lines, warmup=0)
    assert (run.throughput["sustained"], run.window.steps, run.averaged) == (approx(50 / 0.8), 50, True)


def test_one_record_does_not_stand_for_a_hole_in_the_log():
    lines = [f"step: {step}, ips: {10 if step == 5000 else 100}.0\n" for step in (1, 2, 3, 5000, 5001, 5002)]
    assert one_run(lines, warmup=0).throughput["sustained"] == approx(6 / 0.15)


NAN = math.nan
LOSS, PEAK = Metric("loss", "", "", "lower"), Metric("peak", "", "", "lower", over="max")


@pytest.mark.parametrize(
    ("columns", "step", "gaps"),
    [
        ({"rate": [5, 5]}, [1, 2], [1, 1]),
        ({"rate": [5, 5], "steps": [3, 4]}, [1, 2], [3, 4]),
        ({"step": [7]}, [7], [1]),
        ({"step": [5, 15, 25]}, [5, 15, 25], [5, 10, 10]),
        ({"step": [0, 10, 20]}, [0, 10, 20], [1, 10, 10]),
        ({"step": [500, 510, 530, 560]}, [500, 510, 530, 560], [20, 10, 20, 30]),
        ({"step": [50, 51, 51, 54]}, [50, 51, 51, 54], [2, 1, 1, 3]),
        ({"step": [10, 20, 5, 15], "epoch": [0, 0, 1, 1]}, [10, 20, 25, 35], [10, 10, 5, 10]),
        ({"step": [0, 10, 0, 10], "epoch": [0, 0, 1, 1]}, [0, 10, 11, 21], [1, 10, 1, 10]),
        ({"step": [10, 10, 10], "epoch": [0, 1, 2]}, [10, 20, 30], [1, 1, 1]),
        ({"step": [1, 2, 3, 4], "epoch": [0, 0, 1, 1]}, [1, 2, 3, 4], [1, 1, 1, 1]),
        ({"step": [2, 4, 6, 46, 48]}, [2, 4, 6, 46, 48], [2, 2, 2, 40, 2]),
        ({"step": [2, 4, 6, 47, 49]}, [2, 4, 6, 47, 49], [2, 2, 2, 2, 2]),
        ({"step": [1, 2, 3, 4, 9, 109]}, [1, 2, 3, 4, 9, 109], [1, 1, 1, 1, 5, 100]),
        ({"step": [1, 2, 3, 4, 104, 109]}, [1, 2, 3, 4, 104, 109], [1, 1, 1, 1, 100, 5]),
        ({"step": [1, 2, 3, 4, 9, 110]}, [1, 2, 3, 4, 9, 110], [1, 1, 1, 1, 5, 5]),
        ({"step": [1, 2, 3, 4, 25]}, [1, 2, 3, 4, 25], [1, 1, 1, 1, 1]),
        ({"step": [10, 20, 30], "after_pause": [0, 1, 0]}, [10, 20, 30], [10, 1, 10]),
        ({"step": [10, 20], "steps": [3, 4]}, [10, 20], [3, 4]),
    ],
)
def test_the_steps_that_each_record_stands_for(columns, step, gaps):
    counts = count_steps(records(**columns))
    assert (counts.step.tolist(), counts.gaps.tolist()) == (step, gaps)


def test_ranks_are_averaged_step_by_step_and_peaks_are_kept():
    one = records(step=[1, 2, 3], rate=[10, 20, NAN], data_time_s=1, metrics={LOSS: [1, 1, 1], PEAK: [5, 9, 1]})
    other = records(step=[2, 3, 4], rate=[40, 50, NAN], position=[7, 8, 9], metrics={PEAK: [7, 7, 7]})
    merged = merge([one, other])
    assert merged.records.rate.tolist() == approx([10, 30, 50, NAN], nan_ok=True)
    assert (merged.records.position.tolist(), merged.records.data_time_s) == ([0, 1, 2, 9], None)
    assert merged.records.metrics[PEAK].tolist() == [5, 9, 7, 7]
    assert merged.records.metrics[LOSS].tolist() == approx([1, 1, 1, NAN], nan_ok=True)
    assert [places.tolist() for places in merged.places] == [[0, 1, 2], [1, 2, 3]]


@pytest.mark.parametrize(
    ("ranks", "rates"),
    [
        ([{"rate": [1, 2]}, {"rate": [3, 4, 5], "step": [7, 8, 9]}], [2, 3, 5]),
        ([{"rate": [1, 2, 3, 4], "step": [0, 2, 0, 2], "epoch": [0, 0, 1, 1]}] * 2, [1, 2, 3, 4]),
        ([{"rate": [1, 2], "step": [1, 2], "epoch": 3}, {"rate": [3, 4], "step": [1, 2]}], [2, 3]),
        ([{"rate": [1, 3, 5, 7], "step": [1, 1, 1, 2], "retry": [0, 0, 1, 0]}], [2, 5, 7]),
        ([{"rate": [1, 5, 7], "step": [1, 1, 2], "retry": [0, 1, 0]}, {"rate": [3, 9], "step": [1, 2]}], [2, 5, 8]),
    ],
    ids=["by order", "epochs", "one without epochs", "printed twice", "retried"],
)
def test_which_records_are_of_one_step(ranks, rates):
    assert merge([records(**columns) for columns in ranks]).records.rate.tolist() == rates


def test_the_metrics_of_ranks_are_averaged_and_a_peak_is_kept():
    load, memory = Metric("load", "load", "%", "higher"), Metric("memory", "memory", "GB", "lower", "max")
    ranks = [records(str(n), {load: [n, n], memory: [n, n]}, step=[1, 2], step_time_s=1) for n in (1, 3)]
    merged = merge(ranks).records
    assert (merged.metrics[load].tolist(), merged.metrics[memory].tolist()) == ([2, 2], [3, 3])
