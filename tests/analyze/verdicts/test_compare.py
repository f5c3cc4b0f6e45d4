import json
from pathlib import Path

import pytest
from builders import config, pooled, run, side, terms
from helpers import (
    OOM,
    arcface,
    arcface_run,
    cli,
    document,
    error_of,
    flowing,
    megatron,
    repeats,
    steady,
    strict_json,
    write,
)
from pytest import approx

import benchlog
from benchlog import BenchlogError
from benchlog.analyze.verdicts.compare import changes, warnings_on
from benchlog.analyze.verdicts.pairing import Pair
from benchlog.model.metrics import MFU, THROUGHPUT
from benchlog.model.notes import note
from benchlog.model.results import Window
from benchlog.model.skipping import Skipped, SkipReason


def verdicts_by_model(*args, status):
    rows = strict_json(cli("compare", *args, "--format", "json", status=status).stdout)["comparisons"]
    return {row["labels"].get("model"): row["verdict"] for row in rows}


def test_compare_pairs_configs():
    for model in ("same", "gone", "crashes"):
        write(f"old/{model}/workerlog.0", " - world_size: 1\n" + arcface(steady()))
    for model in ("same", "fresh"):
        write(f"new/{model}/workerlog.0", " - world_size: 1\n" + arcface(steady()))
    write("new/crashes/workerlog.0", OOM)
    expected = {"same": "unchanged", "gone": "missing", "fresh": "added", "crashes": "failed"}
    assert verdicts_by_model("old", "new", status=1) == expected
    assert "FAILED" in cli("compare", "old", "new", "--format", "markdown", status=1).stdout


def test_two_logs_pair_whatever_their_names():
    write("before.log", arcface(steady(1000)))
    write("after.log", arcface(steady(1200)))
    assert verdicts_by_model("before.log", "after.log", status=0) == {None: "improved"}
    assert verdicts_by_model("after.log", "before.log", "--metric", "latency_p99", status=1) == {None: "regressed"}


def test_logs_are_read_with_the_saved_sides_window():
    arcface_run([1000] * 20 + [500] * 80)
    cli("parse", "--warmup", 0, "--until", 20, "-o", "first.json")
    cli("parse", "-o", "auto.json")
    assert (
        verdicts_by_model("first.json", "logs", status=0)
        == verdicts_by_model("logs", "first.json", status=0)
        == {"r50": "unchanged"}
    )
    assert "one window" in error_of("compare", "first.json", "auto.json")
    with pytest.raises(benchlog.BenchlogError, match="window"):
        benchlog.compare(benchlog.load("first.json"), benchlog.load("auto.json"))


def verdicts(*args, status=0):
    return [row["verdict"] for row in document("compare", *args, status=status)["comparisons"]]


@pytest.mark.parametrize(
    "broken", [OOM, "", "loading\n", b"\x1f\x8b damaged"], ids=["crash", "empty", "silent", "damaged"]
)
def test_a_newly_broken_repeat_fails(broken):
    repeats("old")
    repeats("new", times=(1000, 1002))
    write("new/gpt_run3.log" + ".gz" * isinstance(broken, bytes), broken)
    assert verdicts("old", "new", status=1) == ["failed"]
    assert "repeat 3" in flowing(cli("compare", "old", "new", "--format", "md", status=1).stdout)


def test_a_file_that_the_saved_side_skipped_is_no_new_failure():
    cli("parse", repeats("logs", times=(1000, 1002)), "-o", "old.json")
    saved = json.loads(Path("old.json").read_text())
    saved["skipped"] = [{"path": "logs/gpt_run3.log", "reason": "no known step lines"}]
    write("old.json", json.dumps(saved))
    write("logs/gpt_run3.log", OOM)
    assert verdicts("old.json", "logs") == ["unchanged"]


def test_a_run_of_half_the_steps_and_another_witness_are_warnings():
    repeats("old", steps=100)
    repeats("new", steps=20)
    assert "ends after 20 steps" in flowing(cli("compare", "old", "new", "--strict", status=1).stdout)
    write("a.log", "{'train_samples_per_second': 64.0}\n")
    assert "a summary" in flowing(cli("compare", "a.log", "new/gpt_run1.log").stdout)


def test_a_large_drop_is_noise_where_the_old_runs_scatter():
    repeats("old", times=(700, 1000, 1300))
    repeats("new", times=(850, 1150, 1450))
    assert verdicts("old", "new") == ["inconclusive"]


def test_the_geomean_of_the_changes():
    for name, step_ms in (("a", 2000), ("b", 125)):
        write(f"old/{name}.log", megatron())
        write(f"new/{name}.log", megatron(step_ms))
    assert document("compare", "old", "new", status=1)["geomean"] == approx(1, abs=0.01)
    assert "geomean +100" in flowing(cli("compare", "old", "new", status=1).stdout)
    assert benchlog.compare(benchlog.parse("old"), benchlog.parse("new")).geomean == approx(1, abs=0.01)


def change_of(old, new, **options):
    steady_one = pooled(run(1, {"model": "b"}, path="b.log"))
    sides = side(*filter(None, [old]), steady_one, **options), side(*filter(None, [new]), steady_one)
    return changes(*sides, terms())[0]


@pytest.mark.parametrize(
    ("old", "new", "verdict", "infos"),
    [
        ((1,), (), "missing", []),
        ((), (1,), "added", []),
        ((), (None,), "failed", []),
        ((None,), (1,), "added", []),
        ((1, 1), (1, None), "failed", []),
        ((1, None), (1, None), "unchanged", ["single-run"]),
        ((1, None), (None,), "failed", []),
        ((None,), (None,), "inconclusive", ["inconclusive"]),
        ((1, 1), (2, 2), "improved", []),
        ((99, 101), (96, 98), "inconclusive", ["inconclusive"]),
    ],
)
def test_the_verdict_by_what_each_side_has(old, new, verdict, infos):
    change = change_of(*(config(*rates, model="a") if rates else None for rates in (old, new)))
    assert (change.verdict, change.old_runs, change.new_runs) == (verdict, sum(map(bool, old)), sum(map(bool, new)))
    assert [one.code for one in change.notes if one.code in ("single-run", "inconclusive")] == infos


@pytest.mark.parametrize(("skipped", "verdict"), [("a.log", "added"), ("c.log", "failed")])
@pytest.mark.parametrize("rate", [None, 1])
def test_a_crash_that_the_old_side_skipped_is_not_new(rate, skipped, verdict):
    notes = (note("failed", "", "a.log"), note("restart", "", "c.log"))
    crashed = pooled(run(rate, {"model": "a"}, status="failed", notes=notes))
    assert change_of(None, crashed, skipped=[Skipped(skipped, SkipReason(""))]).verdict == verdict


@pytest.mark.parametrize(
    ("old", "new", "warnings"),
    [
        ({}, {"measured_by": "clock"}, 1),
        ({"measured_by": None}, {"measured_by": "clock"}, 0),
        ({"measured_by": None}, {"measured_by": "total"}, 1),
        ({"measured_by": None, "basis": "summary"}, {"measured_by": "total"}, 0),
        ({}, {"window": Window(10)}, 0),
        ({}, {"window": Window(9)}, 1),
        ({}, {"window": Window(0)}, 0),
        ({}, {"window": Window(1)}, 1),
        ({}, {"window": Window(5, 2, 4, 4)}, 0),
        ({}, {"window": Window(4, 2, 4, 4)}, 1),
        ({}, {"window": Window(10, 4, 4, 1)}, 0),
    ],
)
def test_runs_that_are_unlike(old, new, warnings):
    """The usual run has 20 steps."""
    sides = config(1, fields=old), config(1, fields=new)
    for pair in (Pair(*sides), Pair(*reversed(sides))):
        assert [one.code for one in warnings_on(pair)] == ["unlike-runs"] * warnings


@pytest.mark.parametrize(
    ("are_logs", "labels"),
    [((True, True), ({}, None)), ((True, False), ({"model": "y"}, {"model": "x"}))],
)
def test_the_names_of_two_single_logs_are_no_labels(are_logs, labels):
    sides = (side(config(1, model=model), is_one_log=is_log) for model, is_log in zip("xy", are_logs, strict=True))
    (change,) = changes(*sides, terms())
    assert (change.labels, change.old_labels) == labels
    assert ("labels-differ" in [one.code for one in change.notes]) == bool(change.old_labels)


@pytest.mark.parametrize(("metric", "way_out"), [(THROUGHPUT, "shows why"), (MFU, "Compare throughput instead")])
def test_a_metric_that_no_run_has(metric, way_out):
    with pytest.raises(BenchlogError, match=way_out):
        changes(side(config(None)), side(config(None)), terms(metric))


def test_of_the_remarks_only_a_guess_is_passed_on():
    notes = note("guessed", "Guessed."), note("inferred", "Inferred."), note("stalls", "Stalled.")
    assert [one.code for one in warnings_on(Pair(config(1, fields={"notes": notes}), None))] == ["guessed", "stalls"]


def test_the_averages_and_a_wide_interval_are_named():
    repeats("old")
    repeats("new", times=(1000, 1010, 2000))
    text = flowing(cli("compare", "old", "new", status=1).stdout)
    assert "Old and new are geometric means of the runs." in text
    assert "Wide interval. A loss of over 10% counts without the test" in text
    assert "B: new (the median of 3 runs)" in cli("diff", "old", "new").stdout
