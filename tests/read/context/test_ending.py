import pytest
from helpers import CRASH, NCCL, OOM, SIGNAL, arcface, error_of, note_of, one_run, seg, steady, write

import benchlog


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
        ("E cuda_platform.cc:51] failed call to cuInit: INTERNAL: CUDA error: Failed call to cuInit: UNKNOWN\n", None),
        ("CUDA error: an illegal memory access was encountered\n", "crashed (CUDA error: an illegal"),
        ("vm.oom_kill_allocating_task = 0\n", None),
        ("slurmstepd: error: Detected 1 oom_kill event in StepId=1.0\n", "ran out of memory"),
        ("Exception ignored in: <function __del__>\n" + CRASH, None),
        ("Allocator ran out of memory trying to allocate 1GiB; this is not a failure\n", None),
    ],
)
def test_endings(tail, said):
    run = one_run([*seg([10] * 20), tail])
    assert run.status == ("failed" if said else "ok")
    assert not said or said in note_of(run, "failed").message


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


@pytest.mark.parametrize(
    "line", ["The run is slow and runs out of memory at times.", "- Fixed: Segmentation fault on start"]
)
def test_prose_under_any_name_is_no_crash(line):
    assert "no log recognised" in error_of("parse", write("logs/diary.txt", line + "\n").parent)


@pytest.mark.parametrize(
    ("before", "between", "tail", "status"),
    [
        ("", CRASH, CRASH, "ok"),
        ("", CRASH.replace("shape", "shape 7"), CRASH.replace("shape", "shape 19"), "ok"),
        ("", CRASH, CRASH + NCCL, "failed"),
        ("", NCCL, CRASH, "failed"),
        (CRASH, "", CRASH, "failed"),
    ],
)
def test_an_error_that_the_attempt_has_outlived_is_no_failure(before, between, tail, status):
    steps = seg([10] * 20)
    assert one_run([before, *steps[:10], between, *steps[10:], tail]).status == status
