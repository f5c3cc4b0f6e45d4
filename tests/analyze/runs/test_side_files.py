import ast
import json

import numpy as np
import pytest
from builders import candidate, floats, records
from helpers import write
from msgspec.structs import replace
from pytest import approx
from samples.inferred import CLOSING, STEPS, as_csv, events, lines, log, rows

import benchlog
from benchlog.analyze.runs.side_files import attempt_numbers, with_side_files
from benchlog.model.notes import note
from benchlog.model.results import History, Trace


def test_a_log_a_table_and_events_are_one_run():
    write("logs/a/console.log", log(STEPS["seconds a step"]))
    write("logs/a/out/metrics.csv", as_csv(rows()))
    events("logs/a/tb", lines())
    events("logs/a/other", lines(step_s=0.3))
    runs = benchlog.parse().runs
    assert [(len(run.files), run.checked_by) for run in runs] == [(3, ("clock",)), (1, ())]


def test_tables_of_repeats_stay_apart():
    for repeat in (1, 2):
        write(f"logs/net_run{repeat}.csv", as_csv(rows()))
    assert benchlog.parse().configs[0].runs == 2


def test_events_win_over_the_trainers_closing_figure():
    write("logs/a/console.log", CLOSING)
    events("logs/a/runs/x", list(lines())[:40])
    (run,) = benchlog.parse().runs
    assert (run.unit, run.throughput["sustained"]) == ("samples/s", approx(256, rel=0.01))


@pytest.mark.parametrize("has_log", [True, False])
def test_events_go_to_the_log_and_else_to_the_trainers_state(has_log):
    closing = ast.literal_eval(CLOSING.strip().splitlines()[-1])
    steps = list(lines())[:40]
    write("logs/a/trainer_state.json", json.dumps({"global_step": steps[-1].total_step, "log_history": [closing]}))
    write("logs/a/console.log", CLOSING if has_log else "")
    events("logs/a/runs/x", steps)
    (run,) = benchlog.parse().runs
    assert (run.path.endswith(".log"), run.throughput["sustained"]) == (has_log, approx(256, rel=0.01))


def table(path, rate=100, format="csv", **fields):
    return replace(candidate(rate, path=path, format=format, **{"measured_by": "clock"} | fields), is_side_file=True)


def files_of(*candidates):
    return [" ".join(one.run.files) for one in with_side_files(candidates)]


@pytest.mark.parametrize(
    ("files", "numbers"),
    [
        pytest.param([(1, 0), (1, 11)], [0, 1], id="a rerun"),
        pytest.param([(1, 11), (1, 0)], [1, 0], id="a rerun whose name comes first"),
        pytest.param([(1, 0), (1, 10)], [0, 0], id="a second writer"),
        pytest.param([(1, 0), (2, 11)], [0, 1], id="a resume from an earlier step"),
        pytest.param([(1, 0), (4, 610)], [0, 0], id="a file that goes on within ten minutes"),
        pytest.param([(1, 0), (4, 611)], [0, 1], id="a resume after a long gap"),
        pytest.param([(1, 0), (9, 11), (5, 22), (1, 33)], [0, 0, 1, 2], id="several starts"),
        pytest.param([(1, None), (1, None)], [0, 1], id="no clock"),
    ],
)
def test_an_attempt_starts_its_steps_again_after_the_last_has_ended(files, numbers):
    """Each file has its first step and the time at which it begins. It lasts 10 s."""
    clocks = [None if start is None else start + floats([0, 5, 10]) for _, start in files]
    found = [records(step=step + np.arange(3), clock_s=clock) for (step, _), clock in zip(files, clocks, strict=True)]
    assert attempt_numbers(found) == numbers


def test_a_run_takes_the_nearest_file_of_each_format_from_below():
    sides = table("a/far", 103), table("a/b/near", 101), table("a/events", 102, "events"), table("above")
    assert files_of(candidate(path="a/log"), *sides) == ["a/log a/b/near a/events", "a/far", "above"]


@pytest.mark.parametrize("folder", ["a", "."])
def test_a_folder_of_ranks_takes_its_own_table(folder):
    assert files_of(candidate(path=folder, files=("rank0",)), table("a/t")) == ["rank0 a/t"]


def test_a_side_file_is_a_witness():
    host = candidate(checked_by=("total",), trace=Trace())
    (joined,) = with_side_files([host, table("t", checked_by=("rate", "step_time"))])
    assert joined.run.checked_by == ("total", "clock", "step_time")
    assert [check[:3] for check in joined.run.trace.checks] == [
        ("clock", "t shows the same steps, at 100 samples/s.", True)
    ]


def test_steps_take_the_place_of_a_summary_that_includes_evaluation():
    notes = (note("summary", ""), note("restart", ""))
    host = candidate(16, samples_of_step=8, basis="summary", notes=notes, trace=Trace(label_sources={"a": "b"}))
    steps = table("t", 12, step_ms=250, records=History(*[floats([12])] * 3), trace=Trace())
    (joined,) = (one.run for one in with_side_files([host, steps]))
    assert (joined.figure("mean"), *joined.records.throughput, joined.basis) == approx((32, 32, "step"))
    assert ([one.code for one in joined.notes], joined.trace.label_sources) == (["restart"], {"a": "b"})


def epochs(seconds, template="{n},0.5,{seconds}\n"):
    """Beside steps that take 75 s an epoch."""
    return "".join(template.format(n=n, seconds=seconds) for n in range(1, 4))


@pytest.mark.parametrize(
    ("name", "seconds", "files"),
    [
        ("out/results.csv", 107, [2]),
        ("out/results.csv", 108, [1, 1]),
        ("out/results.csv", 68, [1, 1]),
        ("console.csv", 200, [2]),
    ],
)
def test_a_table_of_epochs_belongs_to_the_steps_that_fill_them(name, seconds, files):
    write("logs/a/console.log", log(STEPS["seconds a step"]))
    write(f"logs/a/{name}", "epoch,loss,epoch_time\n" + epochs(seconds))
    runs = benchlog.parse().runs
    assert [len(run.files) for run in runs] == files
    assert "steps/s" in {run.unit for run in runs}


def test_the_steps_of_events_win_over_the_epochs_of_their_log():
    write("logs/a/console.log", epochs(80, "Epoch {n} loss 0.5 took {seconds}s\n"))
    events("logs/a/tb", lines())
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], len(run.files)) == (approx(4, rel=0.01), 2)
