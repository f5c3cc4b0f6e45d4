import pytest
from helpers import CRASH, OOM, arcface, codes, megatron, only_run, seg, steady, write
from pytest import approx

import benchlog


@pytest.mark.parametrize("name", ["workerlog.{}", "rank{}.log", "train_rank{}.log", "x/attempt_0/{}/stdout.log"])
def test_rank_files_are_one_run(name):
    for rank, rate in enumerate([10, 10.2, 10.4]):
        write(f"logs/net_1n4g/{name.format(rank)}", "".join(seg([rate] * (20 - rank))))
    write(f"logs/net_1n4g/{name.format(3)}", "ready\n")
    run = only_run(until=18)
    assert (len(run.files), run.window.records, run.throughput["sustained"]) == (4, 20, approx(40.8))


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


def test_an_out_and_an_err_file_are_one_run():
    write("logs/7.out", megatron(planned=500))
    write("logs/7.err", OOM)
    (run,) = benchlog.parse().runs
    assert (run.status, len(run.files), run.cause) == ("failed", 2, "OutOfMemoryError: CUDA out of memory")


@pytest.mark.parametrize(("other_ms", "runs"), [(1000, 1), (2000, 2)])
def test_companions_with_different_results_stay_apart(other_ms, runs):
    write("logs/a.log", megatron())
    write("logs/a.txt", megatron(other_ms))
    assert len(benchlog.parse().runs) == runs


def test_a_launch_that_crashed_at_once_is_an_earlier_attempt():
    write("logs/net/none_aaaaaaaa/attempt_0/0/stderr.log", CRASH)
    write("logs/net/none_bbbbbbbb/attempt_0/0/stdout.log", arcface(steady()))
    (run,) = benchlog.parse().runs
    assert (run.status, run.labels["model"]) == ("ok", "net")


def test_mpiruns_folders():
    for rank in range(2):
        write(f"logs/seg_2gpu/1/rank.{rank}/stdout", "".join(seg([10] * 30)))
    (run,) = benchlog.parse().runs
    assert (run.labels["model"], run.throughput["sustained"]) == ("seg", approx(20))
