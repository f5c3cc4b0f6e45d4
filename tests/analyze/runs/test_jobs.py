import numpy as np
import pytest
from builders import FakeLog, reading, records
from helpers import CRASH, OOM, arcface, codes, megatron, note_of, only_run, seg, steady, write
from pytest import approx

import benchlog
from benchlog.analyze.runs.jobs import JobTools, runs_of_job
from benchlog.files import FileState
from benchlog.model.facts import Facts
from benchlog.model.jobs import File, Job, JobFile
from benchlog.model.naming import Naming
from benchlog.model.readings import Ending, FileContent, UnmeasuredFile
from benchlog.model.skipping import SkipReason
from benchlog.settings import Settings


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


CRASHED = Ending(0, "crashed")


def member(path, size=1, **fields):
    return JobFile(File(path, FileState(path, size)), **fields)


def steps(rate, clock_start_s=None, **fields):
    clock_s = None if clock_start_s is None else clock_start_s + np.arange(20)
    return FileContent(readings=[reading(records(step=np.arange(1, 21), rate=rate, clock_s=clock_s), **fields)])


def no_steps(reason="odd", **fields):
    return FileContent(unmeasured=UnmeasuredFile(source=FakeLog(), reason=SkipReason(reason), **fields))


def outcomes_of(contents, has_companions=False, marks=(), is_run=False):
    tools = JobTools(Settings(), lambda *_: Naming(Facts(), marks, is_run), lambda *_: None)
    return runs_of_job(Job("job", "job", tuple(contents), has_companions=has_companions), contents, tools)


def runs_of(contents, **options):
    return [(one.run.figure("median"), "".join(one.run.files)) for one in outcomes_of(contents, **options).candidates]


@pytest.mark.parametrize(
    ("contents", "rate", "files", "attempts"),
    [
        ({member("a"): steps(1), member("b", attempt=1): steps(2)}, 2, "b", 2),
        ({member("a"): steps(1), member("b", attempt=1): no_steps()}, 1, "a", 2),
        ({member("a", launch="x"): no_steps(ending=CRASHED), member("b", launch="y"): steps(2)}, 2, "b", 2),
        (
            {member("a", launch="x"): no_steps(ending=CRASHED), member("b", launch="y"): steps(2, ending=CRASHED)},
            2,
            "ab",
            1,
        ),
        ({member("a", launch="x"): no_steps(ending=Ending(0, None)), member("b", launch="y"): steps(2)}, 2, "ab", 1),
        ({member("a"): steps(1, trust=1), member("b"): steps(2)}, 2, "ab", 1),
        (
            {
                member("a"): steps(1, 0, is_side_file=True),
                member("b"): steps(2, 50, is_side_file=True),
                member("c"): no_steps(),
            },
            2,
            "bc",
            2,
        ),
        (
            {member("a", rank=0): steps(2, 0, is_side_file=True), member("b", rank=1): steps(2, 50, is_side_file=True)},
            2,
            "ab",
            1,
        ),
    ],
)
def test_the_last_attempt_and_the_most_trusted_file_count(contents, rate, files, attempts):
    assert runs_of(contents) == [(rate, files)]
    restarts = [one.seen for one in outcomes_of(contents).candidates[0].run.notes if one.code == "restart"]
    assert restarts == ([f"The log holds {attempts} attempts."] if attempts > 1 else [])


@pytest.mark.parametrize(
    ("second", "runs"),
    [(steps(100.1), [(100.1, "bac")]), (steps(150), [(150, "bc"), (100, "a")]), (no_steps(), [(100, "abc")])],
)
def test_companions_are_one_run_if_they_hold_the_same(second, runs):
    assert (
        runs_of({member("a"): steps(100), member("b", 2): second, member("c"): no_steps()}, has_companions=True) == runs
    )


@pytest.mark.parametrize(
    ("content", "naming", "counts"),
    [
        (no_steps(), {}, (0, 1, 0)),
        (no_steps(), {"is_run": True}, (1, 0, 0)),
        (no_steps(ending=CRASHED), {}, (1, 0, 0)),
        (no_steps(is_unreadable=True), {"is_run": True}, (1, 1, 0)),
        (no_steps(has_other_phase=True), {"is_run": True}, (0, 1, 0)),
        (no_steps(), {"marks": ("2",)}, (0, 1, 1)),
        (no_steps(is_log=False), {"marks": ("2",)}, (0, 1, 1)),
    ],
)
def test_a_file_without_steps_is_a_run_or_is_skipped(content, naming, counts):
    found = outcomes_of({member("a"): content}, **naming)
    assert (len(found.candidates), len(found.skipped), len(found.possible_repeats)) == counts


@pytest.mark.parametrize(
    ("content", "ending"), [(no_steps(), ": odd."), (no_steps("empty"), "."), (no_steps(is_unreadable=True), ".")]
)
def test_an_empty_run_says_what_it_lacks(content, ending):
    (found,) = outcomes_of({member("a"): content}, is_run=True).candidates
    assert note_of(found.run, "empty").seen == f"It printed no known step line{ending}"


@pytest.mark.parametrize(
    ("path", "layout"),
    [
        ("{model}_4gpu/cuda_{rank}.log", "{model}_{gpus}gpu/cuda_{rank}.log"),
        ("{model}_4gpu/{rank}/out.txt", "{model}_{gpus}gpu/{rank}"),
    ],
)
def test_files_that_differ_only_in_the_rank_of_a_layout_are_one_run(path, layout):
    for model in ("bert", "gpt"):
        for rank in range(4):
            write(f"logs/{path.format(model=model, rank=rank)}", "".join(seg([10 + rank] * 20)))
    runs = benchlog.parse("logs", layout=layout).runs
    assert [(run.labels["model"], len(run.files), "rank" in run.labels) for run in runs] == [
        ("bert", 4, False),
        ("gpt", 4, False),
    ]
    assert runs[0].figure("sustained") == pytest.approx(10 + 11 + 12 + 13, rel=0.02)
