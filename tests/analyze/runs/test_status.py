import pytest
from builders import reading, records, said
from helpers import CRASH, NCCL, OOM, SIGNAL, arcface, codes, error_of, megatron, one_run, only_run, seg, steady, write

import benchlog
from benchlog.analyze.runs import status
from benchlog.model.readings import Attempts, Ending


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


ERROR, LOST_PEERS, STOP = Ending(4, "crashed"), Ending(5, "lost its peers", may_be_secondary=True), Ending(6, None)


@pytest.mark.parametrize(
    ("steps", "planned", "is_early"),
    [
        ([5, 10, 20], 29, False),
        ([5, 10, 20], 30, True),
        ([10, 20], 29, False),
        ([10, 20], 30, True),
        ([20], 39, False),
        ([20], 40, True),
        ([0, 1, 2], 3, False),
        ([0, 1, 2], 4, True),
        ([1, 2], 2, False),
        ([1, 2], 3, True),
        ([2, 2], 3, True),
        ([0], 1, False),
        ([0], 2, True),
        ([1, 2], None, False),
    ],
)
def test_an_early_end_is_where_another_line_was_due(steps, planned, is_early):
    seen = (f"It ends at step {steps[-1]} of {planned}.", None)
    assert said(status.early_end([reading(records(step=steps))], planned)) == (seen if is_early else None)
    assert status.early_end([reading(records(step=steps), finished=True)], planned) is None


@pytest.mark.parametrize(
    ("endings", "line"),
    [
        ([ERROR], 5),
        ([LOST_PEERS], 6),
        ([LOST_PEERS, ERROR], 5),
        ([LOST_PEERS, STOP], None),
        ([STOP, ERROR], 5),
        ([STOP], None),
    ],
)
def test_which_ending_is_the_failure(endings, line):
    lead, *others = (reading(records(step=[1, 2, 3]), ending=ending) for ending in endings)
    failure = status.failure([lead], others, None)
    assert (failure and failure.note.line) == line
    assert not failure or failure.note.seen.endswith(" after step 3.")
    assert status.failure([lead], others, 3) is None


@pytest.mark.parametrize(("in_file", "launches", "attempts"), [(1, 1, None), (2, 1, 2), (1, 2, 2), (3, 2, 4)])
def test_attempts_in_the_file_and_in_folders_add_up(in_file, launches, attempts):
    notes = status.reading_notes([reading(attempts=Attempts(in_file, first_step=7)), reading()], launches)
    assert [said(one) for one in notes] == ([(f"The log holds {attempts} attempts.", 8)] if attempts else [])


def test_damaged_lines_are_counted_over_all_ranks():
    (found,) = status.reading_notes([reading(), reading(bad_lines=[3, 5]), reading(bad_lines=[1])], 1)
    assert said(found) == ("Left out: 3 lines.", 4)
