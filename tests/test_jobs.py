"""Ranks, attempts and how a run ends."""

import pytest
from helpers import CRASH, OOM, arcface, codes, error_of, note_of, one_run, seg, steady, write
from pytest import approx

import benchlog

SIGNAL = CRASH.replace("ValueError: bad shape", "elastic.SignalException: Process 7 got signal: 15")
NCCL = CRASH.replace("ValueError: bad shape", "RuntimeError: NCCL error: remote process exited")


def only_run(**options):
    (run,) = benchlog.parse("logs", **options).runs
    return run


@pytest.mark.parametrize("name", ["workerlog.{}", "rank{}.log", "train_rank{}.log", "x/attempt_0/{}/stdout.log"])
def test_rank_files_are_one_run(name):
    for rank, rate in enumerate([10, 10.2, 10.4]):
        write(f"logs/net_1n4g/{name.format(rank)}", "".join(seg([rate] * (20 - rank))))
    write(f"logs/net_1n4g/{name.format(3)}", "ready\n")
    run = only_run(until=18)
    assert (len(run.files), run.window.records, run.throughput["sustained"]) == (4, 20, approx(40.8))


@pytest.mark.parametrize("prefix", ["[rank{}]:", "{}: ", "[1,{}]<stdout>:", "0: [default{}]:", "node{}: ", ""])
def test_ranks_in_one_file(prefix):
    ranks = [seg([10 + rank / 5] * 20, prefix.format(rank)) for rank in range(2)]
    lines = [line for step in zip(*ranks, strict=True) for line in step]
    lines[5], lines[6] = lines[6], lines[5]  # one rank runs ahead
    lines[10] = lines[10].rstrip("\n")  # two prints on one line
    run = one_run(lines, "net_1n2g.log", warmup=0)
    assert (run.window.records, run.throughput["mean"], codes(run)) == (20, approx(20.2, rel=1e-3), set())


def test_ranks_that_print_one_after_the_other_are_no_rerun():
    run = one_run(seg([10] * 20, "[rank0]:") + seg([7] * 20, "[rank1]:"), "net_1n2g.log")
    assert (run.window.records, codes(run)) == (20, {"straggler"})
    assert "43% longer on rank 1" in note_of(run, "straggler").message


def test_the_last_attempt_is_the_run_with_its_own_header():
    first = " - world_size: 2\n" + arcface(steady(500, 30), 2) + OOM
    run = one_run(first + " - world_size: 4\n" + arcface(steady(2000, 20), 4, first=11), "net.log")
    assert (run.status, run.labels["gpus"], run.window.records, note_of(run, "restart").line) == ("ok", 4, 20, 37)
    assert run.throughput["sustained"] == approx(2000, rel=0.01)


def test_rank_files_left_by_an_earlier_attempt_do_not_count():
    write("logs/net_1n1g/workerlog.0", "".join(seg([5] * 9) + seg([10] * 9)))
    write("logs/net_1n1g/workerlog.1", "".join(seg([5] * 9)))
    assert only_run().throughput["mean"] == 10


def test_torchrun_siblings():
    write("logs/gpt/none_aaaaaaaa/attempt_0/0/stdout.log", "using world size: 16,\n")
    steps = "".join(f"iteration {n}/ 9 | elapsed time per iteration (ms): 9.0 |\n" for n in range(5))
    for attempt in (0, 1):
        write(f"logs/gpt/none_bbbbbbbb/attempt_{attempt}/7/stdout.log", steps)
    write("logs/gpt/none_aaaaaaaa/attempt_1/0/stdout.log", "using world size: 8,\n")
    run = only_run()
    assert (run.path, run.labels["model"], run.labels["gpus"], codes(run)) == ("logs/gpt", "gpt", 8, {"restart"})
    write("logs/gpt/none_aaaaaaaa/attempt_1/0/stdout.log", steps)
    assert [config.runs for config in benchlog.parse("logs").configs] == [1, 1]


@pytest.mark.parametrize(
    ("tail", "said"),
    [
        (OOM, "ran out of memory after step 20"),
        (CRASH, "raised ValueError: bad shape"),
        (NCCL, "hit an NCCL error"),
        (CRASH + SIGNAL, "raised ValueError"),
        (SIGNAL, None),
        (SIGNAL + NCCL, None),
        ("slurmstepd: *** JOB 1 CANCELLED AT noon DUE TO TIME LIMIT ***\n" + NCCL, None),
        (CRASH.replace("ValueError: bad shape", "KeyboardInterrupt"), None),
        ("C++ Traceback (most recent call last):\nFatalError: `Termination signal` is detected\n", None),
        ("Exception ignored in: <function __del__>\n" + CRASH, None),
        ("Allocator ran out of memory trying to allocate 1GiB; this is not a failure\n", None),
    ],
)
def test_endings(tail, said):
    run = one_run([*seg([10] * 20), tail])
    assert run.status == ("failed" if said else "ok")
    assert not said or said in note_of(run, "failed").message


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


def test_a_log_that_shows_a_crash_is_a_failed_run_but_source_and_prose_are_not():
    write("logs/good.log", arcface(steady()))
    write("logs/bad.log", OOM)
    write("logs/NOTES.md", "Yesterday:\n" + OOM)
    write("logs/train.py", 'retry("CUDA out of memory")\n')
    results = benchlog.parse("logs")
    assert [(run.status, run.cause) for run in results.runs] == [
        ("failed", "OutOfMemoryError: CUDA out of memory"),
        ("ok", None),
    ]
    assert [entry.path for entry in results.skipped] == ["logs/NOTES.md", "logs/train.py"]


def test_a_launchers_echo_of_the_last_lines_is_no_rerun():
    lines = seg(steady(10, 20))
    run = one_run([*lines, OOM, "ERROR LOG DETAIL\n", *lines[-4:], OOM])
    assert (run.window.records, codes(run)) == (20, {"failed"})


def test_a_rerun_that_prints_from_another_task():
    line = "{}: iteration {}/ 99 | elapsed time per iteration (ms): {} | global batch size: 8 |\n"
    run = one_run([line.format(task, n, ms) for task, ms in ((7, 1000.0), (15, 500.0)) for n in range(9)])
    assert (run.throughput["mean"], codes(run)) == (16, {"restart"})


def test_a_counter_in_front_of_the_lines_is_no_rank():
    run = one_run([f"{n}: step {n}, ips: {rate}.0\n" for rate in (10, 20) for n in range(9)])
    assert (run.throughput["mean"], codes(run)) == (20, {"restart"})


def test_only_crashes_are_no_table():
    write("logs/net/workerlog.0", OOM)
    assert only_run().status == "failed"
    assert "workerlog.0:1: It ran out of memory" in error_of("table")


@pytest.mark.parametrize(
    "line", ["The run is slow and runs out of memory at times.", "- Fixed: Segmentation fault on start"]
)
def test_prose_under_any_name_is_no_crash(line):
    assert "no log recognised" in error_of("parse", write("logs/diary.txt", line + "\n").parent)
