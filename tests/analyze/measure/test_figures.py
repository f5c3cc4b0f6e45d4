import math

import numpy as np
import pytest
from builders import timeline
from helpers import codes, megatron, one_run
from pytest import approx

from benchlog.analyze.measure.figures import first_step_s, metrics
from benchlog.model.metrics import Metric
from benchlog.model.readings import Meaning


def test_the_first_step_the_loss_and_the_memory():
    run = one_run(megatron(np.array([60000] + [1000] * 39)), "a.log")
    assert (run.metrics, codes(run)) == ({"first_step_s": approx(60, rel=0.01), "loss": 2.5}, set())


@pytest.mark.parametrize(
    ("name", "over", "value"),
    [("a", "mean", 4), ("a", "median", 2), ("a", "max", 50), ("a", "last", 7), ("latency_max_ms", "max", 6)],
)
def test_a_metric_is_of_the_window_or_of_the_whole_run(name, over, value):
    metric, absent = Metric(name, "", "", "lower", over), Metric("absent", "", "", "lower", over)
    whole = timeline(
        [1, 1, 2, 4, 1, 1, 1], metrics={metric: [50, 0, 2, 6, math.nan, 7, math.nan], absent: [math.nan] * 7}
    )
    assert metrics(whole, whole.between(1, 5)) == {metric: approx(4 if over == "mean" else value)}


@pytest.mark.parametrize(
    ("options", "meaning", "seconds"),
    [
        pytest.param({"step": [1, 2]}, {}, 9, id="counted from 1"),
        pytest.param({"step": [0, 10]}, {}, 9, id="counted from 0"),
        pytest.param({"step": [2, 3]}, {}, None, id="a log that begins later"),
        pytest.param({"step": [1, 2], "steps": [5, 1]}, {}, None, id="a first record of five steps"),
        pytest.param({"step": None}, {}, None, id="a log without a counter"),
        pytest.param({"by_clock": True}, {}, None, id="a log timed by its clock"),
        pytest.param({}, {"may_count_epochs": True}, None, id="a counter that may count epochs"),
    ],
)
def test_the_first_step_is_a_record_of_that_step_alone(options, meaning, seconds):
    assert first_step_s(timeline([9, 1], **options), Meaning(**meaning)) == seconds


def data_time_ms(window):
    return {metric.name: value for metric, value in metrics(window, window).items()}.get("data_time_ms")


def test_the_data_time_is_a_mean_over_the_steps_that_have_one():
    assert data_time_ms(timeline([1, 1, 9], data_time_s=[0.1, np.nan, 0.5], steps=[3, 1, 1])) == approx(200)
    assert data_time_ms(timeline([2, 2], data_share=0.25)) == approx(500)
    assert data_time_ms(timeline([1, 1], data_time_s=0)) == 0
    assert data_time_ms(timeline([1, 1])) is None


def test_a_users_own_metric_of_that_name_stays():
    own = Metric("data_time_ms", "mine", "", "lower")
    window = timeline([1, 1], data_time_s=0.1, metrics={own: [7, 7]})
    assert metrics(window, window) == {own: 7}
