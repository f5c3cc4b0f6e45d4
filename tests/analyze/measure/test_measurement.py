import numpy as np
import pytest
from builders import FakeLog, context, reading, records
from helpers import codes, note_of
from msgspec.structs import replace
from pytest import approx

from benchlog.analyze.measure.measurement import Method, from_records, from_summaries
from benchlog.errors import UnreadableError
from benchlog.model.readings import Attempts, Claim, Meaning, Summary
from benchlog.model.results import Window
from benchlog.settings import Cut


def measured(*readings, labels=None, facts=None, cut=None, as_logged=False, batch_is_given=False, in_full=False):
    own = replace(context(labels, facts), meaning=readings[0].meaning)
    return from_records(readings, own, Method(cut or Cut(0), as_logged, batch_is_given, in_full))


def test_the_figures_the_history_and_the_arithmetic():
    own = reading(records(step=[10, 20, 30], step_time_s=[9, 1, 4], global_batch=[4, 8, 8]))
    result = measured(own, cut=Cut(1), in_full=True)
    assert (result.throughput["sustained"], result.latency_ms["mean"], result.window) == (
        3.2,
        2500,
        Window(3, 1, 3, 20),
    )
    assert (result.batches, result.last_step, result.sample.position) == ([8], 30, 1)
    assert (result.history.latency_ms.tolist(), len(result.ranks)) == ([9000, 1000, 4000], 1)
    assert result.reasons["sustained"] == "160 samples in 20 steps ÷ 50 s = 3.2 samples/s"
    assert (measured(own).history, measured(own).ranks) == (None, [])
    assert measured(own, labels={"global_batch": 2}, batch_is_given=True).throughput["max"] == 2


def test_rates_alone_have_no_steps_and_no_latency():
    result = measured(reading(records(rate=[10, 40])), in_full=True)
    assert (result.window, np.isnan(result.history.latency_ms).all()) == (Window(2, 0, 2, None), True)
    assert result.reasons["sustained"] == "the harmonic mean of the rates, each counted for its steps = 16 samples/s"


@pytest.mark.parametrize(("cut", "end"), [(Cut(5), "3 records"), (Cut(steps="40:"), "step 30")])
def test_a_window_beyond_the_run(cut, end):
    result = measured(reading(records(step=[10, 20, 30], rate=5)), cut=cut)
    assert (result.window, result.throughput["mean"], result.sample.position) == (Window(3, 3, 3, 0), None, 2)
    assert note_of(result, "short").seen == f"It ends after {end}, which does not fill the window {cut}."


@pytest.mark.parametrize(("attempts", "gpus", "rate"), [(1, 2, 30), (2, 2, 15), (2, 3, 30), (2, 1, 10), (2, None, 30)])
def test_ranks_that_an_earlier_attempt_left(attempts, gpus, rate):
    files = [
        reading(records(step=[1, 2], rate=own), file_rank=rank, attempts=Attempts(attempts))
        for rank, own in enumerate([10, 20, 60])
    ]
    assert measured(*files, labels={"gpus": gpus} if gpus else {}).throughput["mean"] == rate


def test_a_note_names_the_file_of_its_record():
    first = reading(records(step=range(9), step_time_s=1), file_rank=4)
    second = reading(records(step=range(10), step_time_s=[1] * 9 + [9]), source=FakeLog("b.log"), file_rank=5)
    result = measured(first, second)
    assert (note_of(result, "stalls").file, [rank.name for rank in result.ranks]) == ("b.log", ["4", "5"])


@pytest.mark.parametrize(
    ("columns", "basis", "as_logged", "result"),
    [
        ({"rate": [8 / 7, 12 / 7]}, "running", False, ("running", "rate", 24 / 7, None)),
        ({"rate": [8 / 7, 12 / 7]}, "running", True, ("running", "rate", 12 / 7, None)),
        ({"clock_s": [1, 3]}, "running", False, ("interval", "clock", 0.5, 2000)),
        ({"clock_s": [1, 3]}, "step", True, ("interval", "clock", 0.5, 2000)),
        ({"clock_s": [1, 3], "rate": 7}, "step", False, ("step", "rate", 7, 2000)),
        ({"clock_s": [1, 3], "rate": 7}, "step", True, ("step", "rate", 7, None)),
        ({"clock_s": [1, 1], "rate": 7}, "step", False, ("step", "rate", 7, None)),
        ({"clock_s": [1, 3], "step_time_s": 4}, "step", False, ("step", "step_time", 0.25, 4000)),
    ],
)
def test_which_values_are_used(columns, basis, as_logged, result):
    own = measured(reading(records(step=[1, 2], **columns), meaning=Meaning(basis=basis)), as_logged=as_logged)
    assert (own.basis, own.measured_by, approx(own.throughput["max"]), own.latency_ms["max"]) == result


def test_a_clock_that_stands_still_times_nothing():
    with pytest.raises(UnreadableError, match="does not advance"):
        measured(reading(records(step=[1, 2], clock_s=5)))


@pytest.mark.parametrize(("count", "checks"), [(1, []), (2, [("total", True)])])
def test_a_running_mean_confirms_the_sampled_steps(count, checks):
    result = measured(reading(records(step=range(1, count + 1), step_time_s=2, mean_step_time_s=2)))
    assert [(check.witness, check.agrees) for check in result.checks] == checks


def test_micro_steps_are_counted_as_updates():
    own = reading(records(step=[8, 16, 24], rate=4), source=FakeLog(stamps_s=[4, 8, 12]))
    result = measured(own, labels={"global_batch": 8}, facts={"accumulation": 4}, in_full=True)
    assert (result.window.steps, result.checks[0].agrees) == (6, True)
    assert result.reasons["sustained"] == "48 samples in 6 steps ÷ 12 s = 4 samples/s"
    assert "steps" not in measured(own, labels={"global_batch": 2}).reasons


def test_summaries_are_averaged_over_ranks_and_scaled():
    claims = [Claim.closing(80, includes_pauses=False)]
    files = [reading(summary=Summary({"mean": rate}, {"p90": rate}, 3 + rate), claims=claims) for rate in (10, 30)]
    result = from_summaries(files, context({"gpus": 4}, scope="device"))
    assert (result.throughput["mean"], result.latency_ms["p90"], result.sample.position) == (80, 20, 13)
    assert ([check.agrees for check in result.checks], codes(result, "info")) == ([True], {"summary"})


def test_a_result_without_a_unit_is_not_converted():
    own = reading(summary=Summary({}, {}, 0), kind="mlperf")
    assert from_summaries([own], context(wanted_unit="tokens", unit="")).notes == []


@pytest.mark.parametrize(
    ("file_rank", "prefixes", "names"), [(3, ["7"], ["3"]), (None, ["7"], ["7"]), (3, ["6", "7"], ["6", "7"])]
)
def test_a_file_of_one_rank_is_known_by_its_name(file_rank, prefixes, names):
    ranks = [records(prefix, step=[1, 2, 3], rate=8) for prefix in prefixes]
    assert [rank.name for rank in measured(reading(*ranks, file_rank=file_rank), in_full=True).ranks] == names
