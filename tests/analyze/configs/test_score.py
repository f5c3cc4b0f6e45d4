import pytest
from builders import run
from msgspec.structs import replace

from benchlog.analyze.configs.score import counted_times, why_no_score
from benchlog.model.metrics import TIME_TO_TRAIN


def trained(time, **facts):
    return run(None, kind="mlperf", facts=facts, metrics={TIME_TO_TRAIN.name: time} if time else {})


@pytest.mark.parametrize(
    ("times", "drops", "counted", "why"),
    [
        ([9, 1, 3, 2], 1, [2, 3], None),
        ([None, 1, 3, 2], 1, [2, 3], None),
        ([None, None, 3, 2, 1], 1, [], "2 runs did not converge, and the rule allows 1."),
        ([None, 1], 1, [], "It has 2 runs, and a score needs at least 3."),
        ([1], 2, [], "It has 1 run, and a score needs at least 5."),
        ([1, 2, 3], 0, [], None),
    ],
)
def test_the_times_of_a_score(times, drops, counted, why):
    runs = [trained(time, score_drops=drops) for time in times]
    refusal = why_no_score(runs)
    assert (counted_times(runs), refusal and refusal.seen) == (counted, why)


def test_a_scaling_factor_multiplies():
    assert counted_times([trained(4, score_drops=1, scaling_factor=1.5)] * 3) == [6]


def test_only_mlperf_is_scored():
    assert counted_times([replace(trained(4, score_drops=1), kind="training")] * 3) == []
