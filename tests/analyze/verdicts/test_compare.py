import json
from pathlib import Path

import pytest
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
