import math

import pytest
from builders import context, records
from helpers import codes

from benchlog.analyze.measure.timeline import derive

NAN = math.nan
EIGHT = {"gpus": 8, "batch_size": 10}


def derived(columns, rate_context, by_clock=False):
    line, scale = derive(records(step=[2, 4], **columns), rate_context, by_clock=by_clock)
    times_s = None if line.step_time_s is None else line.step_time_s.tolist()
    assert line.duration_s.tolist() == (2 * line.pace_s).tolist()
    return line.throughput.tolist(), scale.unit, times_s, line.measured_by


@pytest.mark.parametrize(
    ("columns", "rate_context", "result"),
    [
        ({"step_time_s": [2, 4]}, context(), ([0.5, 0.25], "steps/s", [2, 4], "step_time")),
        (
            {"step_time_s": [2, 4]},
            context(EIGHT, unit="images/s", scope="device"),
            ([40, 20], "images/s", [2, 4], "step_time"),
        ),
        (
            {"step_time_s": [2, 4]},
            context(EIGHT, {"accumulation": 4}, unit="tokens/s"),
            ([160, 80], "samples/s", [2, 4], "step_time"),
        ),
        (
            {"step_time_s": [2, 4]},
            context(EIGHT, {"tokens_per_step": 800}),
            ([400, 200], "tokens/s", [2, 4], "step_time"),
        ),
        (
            {"step_time_s": [2, 4], "global_batch": [NAN, 16]},
            context(EIGHT, {"tokens_per_step": 800}),
            ([8, 4], "samples/s", [2, 4], "step_time"),
        ),
        ({"step_time_s": [2, 4], "global_batch": NAN}, context(EIGHT), ([40, 20], "samples/s", [2, 4], "step_time")),
        (
            {"step_time_s": [2, 4]},
            context(EIGHT | {"seq_len": 3}, wanted_unit="tokens"),
            ([120, 60], "tokens/s", [2, 4], "step_time"),
        ),
        (
            {"step_time_s": [2, 4]},
            context(EIGHT, given_scope="device", scope_is_guess=True),
            ([320, 160], "samples/s", [2, 4], "step_time"),
        ),
        (
            {"step_time_s": [2, 4]},
            context({"gpus": 8}, given_scope="device", scope_is_guess=True),
            ([0.5, 0.25], "steps/s", [2, 4], "step_time"),
        ),
        ({"rate": [2, 4]}, context(EIGHT, unit="steps/s"), ([160, 320], "samples/s", [0.5, 0.25], "rate")),
        ({"rate": [1000, 500]}, context(EIGHT, scope="device"), ([8000, 4000], "samples/s", [0.01, 0.02], "rate")),
        ({"rate": [1000, 500]}, context(EIGHT), ([1000, 500], "samples/s", [0.08, 0.16], "rate")),
        ({"rate": [1000, 500]}, context({"gpus": 8}, scope="device"), ([8000, 4000], "samples/s", None, "rate")),
        ({"rate": [1000, 500]}, context({"global_batch": 8}, scope="device"), ([1000, 500], "samples/s", None, "rate")),
        (
            {"rate": [10, 5], "step_time_s": [3, NAN]},
            context(EIGHT, scope="device"),
            ([80, 40], "samples/s", [3, 6], "rate"),
        ),
    ],
)
def test_throughput_and_step_time(columns, rate_context, result):
    assert derived(columns, rate_context) == result


def test_what_the_clock_measured():
    assert derived({"step_time_s": [2, 4]}, context(), by_clock=True)[3] == "clock"
    assert derived({"rate": [2, 4]}, context(counts_work=True), by_clock=True)[3] == "clock"
    assert derived({"rate": [2, 4]}, context(counts_work=True))[3] == "rate"
    assert derived({"rate": [2, 4], "step_time_s": 1}, context(), by_clock=True)[3] == "rate"


@pytest.mark.parametrize(
    ("columns", "by_clock", "key", "reason", "infos"),
    [
        ({"step_time_s": 2}, False, "throughput", "1 ÷ the logged step time", {"unknown-batch"}),
        (
            {"step_time_s": 2, "global_batch": 4},
            True,
            "throughput",
            "the line's global batch ÷ the clock's time for a step",
            set(),
        ),
        ({"step_time_s": 2, "rate": 4}, True, "step time", "by the clock", set()),
        ({"step_time_s": 2, "rate": 4}, False, "step time", "as logged", set()),
    ],
)
def test_the_reasons(columns, by_clock, key, reason, infos):
    _, scale = derive(records(**columns), context(), by_clock=by_clock)
    assert (scale.reasons[key], codes(scale, "info")) == (reason, infos)


@pytest.mark.parametrize(
    ("columns", "paces_s"),
    [
        ({"rate": [4, 2]}, [0.25, 0.5]),
        ({"rate": [4, 2], "step_time_s": [1.8, 3.6], "samples": 8}, [2, 4]),
        ({"rate": [4, 2], "step_time_s": [5.8, 11.6], "samples": 8}, [6, 12]),
        ({"rate": [4, 2], "step_time_s": [0.5, 1], "samples": 8}, [2, 4]),
    ],
)
def test_the_pace_follows_the_rate(columns, paces_s):
    assert derive(records(**columns), context(), by_clock=False)[0].pace_s.tolist() == paces_s
