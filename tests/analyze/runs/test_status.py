import pytest
from helpers import CRASH, NCCL, OOM, SIGNAL, arcface, codes, error_of, megatron, one_run, only_run, seg, steady, write

import benchlog


def test_an_error_that_the_run_survived_or_met_when_done_is_no_failure():
    assert one_run([CRASH, *seg([10] * 20)]).status == "ok"
    assert one_run([*seg([10] * 20, total=20), CRASH]).status == "ok"
    assert one_run([*seg([10] * 19, total=20), CRASH]).status == "failed"


def test_only_a_last_nan_loss_fails():
    lines = seg([10] * 20)
    assert one_run([lines[0].replace("0.5", "nan"), *lines[1:]]).status == "ok"
    assert one_run([*lines[:-1], lines[-1].replace("0.5", "nan")]).status == "failed"


@pytest.mark.parametrize(("other", "status"), [(OOM, "failed"), (NCCL, "ok"), (SIGNAL, "ok")])
def test_a_silent_rank_can_fail_the_job(other, status):
    write("logs/net_1n2g/workerlog.0", "".join(seg([10] * 20)) + SIGNAL)
    write("logs/net_1n2g/workerlog.1", other)
    assert only_run().status == status


def test_only_crashes_are_no_table():
    write("logs/net/workerlog.0", OOM)
    assert only_run().status == "failed"
    assert "workerlog.0:1: It ran out of memory" in error_of("table")


def test_a_run_that_stops_early_without_an_error():
    run = one_run(megatron(planned=500), "a.log")
    assert (run.status, run.cause, codes(run), codes(run, "info")) == ("ok", None, set(), {"ended-early"})


def test_an_unreadable_rank_file_is_a_warning():
    write("logs/a/rank0.log", arcface(steady()))
    write("logs/a/rank1.log.gz", b"\x1f\x8b damaged")
    assert codes(benchlog.parse().runs[0]) == {"unreadable-file"}
