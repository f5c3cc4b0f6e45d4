import json

import pytest
from helpers import write

import benchlog


def result(rate, **more):
    return {"model_id": "tiny", "completed": 10, "output_throughput": rate, "median_ttft_ms": 40.0} | more


def rates():
    return sorted(run.throughput["sustained"] for run in benchlog.parse().runs)


def test_a_sweeps_summary_and_a_pytorch_copy_count_once():
    for number, rate in enumerate((970.5, 1000.5)):
        write(f"logs/a/run={number}.json", json.dumps(result(rate)))
    write("logs/a/summary.json", json.dumps([result(970.5), result(1000.5)]))
    copy = {"benchmark": {"extra_info": {"model_id": "tiny", "completed": 10, "output_throughput": 970.5}}}
    write("logs/a/run=0.pytorch.json", json.dumps([copy] * 3))
    assert rates() == [970.5, 1000.5]
    assert [entry.path for entry in benchlog.parse().skipped] == ["logs/a/run=0.pytorch.json", "logs/a/summary.json"]


def test_what_only_a_summary_holds_is_kept():
    write("logs/a/one.json", json.dumps(result(1)))
    write("logs/a/two.json", json.dumps(result(2, median_ttft_ms=41.0)))
    write("logs/b/three.json", json.dumps(result(3)))
    write("logs/a/summary.json", json.dumps([result(1), result(2), result(3), result(4)]))
    assert (rates(), benchlog.parse().skipped) == ([1, 2, 2, 3, 3, 4], ())


@pytest.mark.parametrize(("own", "summarys"), [(0, 5), (5, 0)])
def test_a_figure_of_zero_differs_from_any_other(own, summarys):
    write("logs/a/one.json", json.dumps(result(1, failed=own)))
    write("logs/a/summary.json", json.dumps([result(1, failed=summarys)]))
    assert rates() == [1, 1]


def test_equal_repeats_are_no_copies():
    for number in (1, 2):
        write(f"logs/a_run{number}.json", json.dumps([result(1), result(2)]))
    assert rates() == [1, 1, 2, 2]


def test_the_summary_of_a_single_run_counts_once():
    write("logs/a/run=0.json", json.dumps(result(1)))
    write("logs/a/summary.json", json.dumps([result(1)]))
    assert [run.path for run in benchlog.parse().runs] == ["logs/a/run=0.json"]


def test_a_warm_up_is_measured_only_by_itself():
    write("logs/a/warmup.json", json.dumps(result(1)))
    assert rates() == [1]
    write("logs/a/run=0.json", json.dumps(result(2)))
    assert (rates(), [entry.reason for entry in benchlog.parse().skipped]) == ([2], ["a sweep's warm-up"])
