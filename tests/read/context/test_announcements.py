from datetime import datetime, timedelta

import pytest
from helpers import OOM, SIGNAL, cli, codes, document, note_of, one_run, write
from pytest import approx

import benchlog

INFERRED = "iter: {step} loss: 1.5 time: {step_s}"
KNOWN = "iteration {step}/ 999 | elapsed time per iteration (s): {step_s} | global batch size: 8 |"
DAY_S = 86400


def stamped(seconds, text, spelling="%Y-%m-%d %H:%M:%S,125"):
    return f"{datetime(2025, 5, 6, 9) + timedelta(seconds=seconds):{spelling}} INFO {text}\n"


def attempt(start_s, first=1, step_s=2, count=30, opening="training begins on port 4711", line=INFERRED, **options):
    steps = (stamped(start_s + n * step_s, line.format(step=first + n, step_s=step_s), **options) for n in range(count))
    return stamped(start_s, opening, **options) + "".join(steps)


@pytest.mark.parametrize("line", [INFERRED, KNOWN], ids=["inferred", "known"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M:%S,125", "%d/%m %H:%M:%S", "%a %b %d %H:%M:%S %Y"])
def test_a_resume_at_the_next_step_is_a_new_attempt(line, spelling):
    first = attempt(0, line=line, spelling=spelling) + OOM
    run = one_run(first + attempt(2 * DAY_S, 31, 4, opening="training begins on port 52", line=line, spelling=spelling))
    assert (run.status, run.latency_ms["mean"], codes(run)) == ("ok", approx(4000), {"restart"})
    assert note_of(run, "restart").line == 37


@pytest.mark.parametrize(
    ("step_s", "gap_s", "opening", "is_restart"),
    [
        pytest.param(2, 601, "training begins on port 1", True, id="over ten minutes"),
        pytest.param(2, 600, "training begins on port 1", False, id="ten minutes"),
        pytest.param(1000, 3001, "training begins on port 1", True, id="over three slow steps"),
        pytest.param(1000, 3000, "training begins on port 1", False, id="three slow steps"),
        pytest.param(2, DAY_S, "the network is back", False, id="no line of the opening"),
    ],
)
def test_what_announces_a_start(step_s, gap_s, opening, is_restart):
    run = one_run(attempt(0, step_s=step_s) + attempt(29 * step_s + gap_s, 31, step_s, opening=opening))
    assert ("restart" in codes(run)) == is_restart


@pytest.mark.parametrize("routine", ["Epoch 1/5", "Validation done"])
def test_a_long_validation_is_no_start(routine):
    assert "restart" not in codes(one_run(attempt(0, opening=routine) + attempt(5000, 31, opening=routine)))


def test_resumes_and_reruns_are_counted_together():
    run = one_run(attempt(0) + attempt(100) + attempt(DAY_S, 31) + attempt(2 * DAY_S) + attempt(3 * DAY_S, 31, 4))
    assert (run.latency_ms["mean"], note_of(run, "restart").seen) == (approx(4000), "The log holds 5 attempts.")


CRASHES_AT_ONCE = attempt(DAY_S, count=0) + OOM


@pytest.mark.parametrize(
    ("tail", "status", "warnings"),
    [
        pytest.param(CRASHES_AT_ONCE, "ok", {"crashed-restart"}, id="a later start"),
        pytest.param(SIGNAL + CRASHES_AT_ONCE, "ok", {"crashed-restart"}, id="after a time limit"),
        pytest.param(OOM + CRASHES_AT_ONCE, "failed", {"failed", "crashed-restart"}, id="both crashed"),
        pytest.param(attempt(DAY_S, count=0) + SIGNAL, "ok", set(), id="a later start that was stopped"),
        pytest.param(attempt(100, count=0) + OOM, "failed", {"failed"}, id="no long gap"),
        pytest.param(stamped(DAY_S, "testing") + OOM, "failed", {"failed"}, id="no announcement"),
    ],
)
def test_a_crash_after_the_last_step(tail, status, warnings):
    run = one_run(attempt(0) + tail)
    assert (run.status, codes(run), run.latency_ms["mean"]) == (status, warnings, approx(2000))


def test_another_logger_in_another_time_zone_shows_no_gap():
    def warning(seconds):
        return stamped(seconds + 8 * 3600, "no fast kernel", "%Y-%m-%d %H:%M:%S,125125")

    assert one_run(warning(0) + attempt(0) + warning(60) + OOM).status == "failed"


def test_a_later_attempt_of_torchrun_that_crashed_at_once():
    write("logs/id/attempt_0/0/stdout.log", attempt(0))
    write("logs/id/attempt_1/0/stdout.log", OOM)
    (run,) = benchlog.parse().runs
    assert (run.status, note_of(run, "crashed-restart").file) == ("ok", "logs/id/attempt_1/0/stdout.log")


def test_the_gates_count_a_crashed_restart_also_from_saved_results():
    write("old/net.log", attempt(0))
    write("new/net.log", attempt(0) + CRASHES_AT_ONCE)
    cli("parse", "new", "-o", "new.json")
    assert [row["verdict"] for row in document("compare", "old", "new.json", status=1)["comparisons"]] == ["failed"]
    assert [row["verdict"] for row in document("trend", "old", "old/", "new", status=1)["trends"]] == ["failed"]
    cli("compare", "new.json", "new")


def test_outliers_counts_a_crashed_restart_and_keeps_the_figure():
    for host in "abcd":
        write(f"logs/{host}.log", attempt(0) + CRASHES_AT_ONCE * (host == "a"))
    members = benchlog.outliers("logs", layout="{host}.log").members
    assert {one.name: (one.failed, one.relative) for one in members} == {
        "a": (1, 1),
        "b": (0, 1),
        "c": (0, 1),
        "d": (0, 1),
    }
