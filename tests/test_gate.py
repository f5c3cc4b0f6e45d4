"""What the gate passes, how it pairs, and saved results beside other inputs."""

import json
from pathlib import Path

import pytest
from helpers import OOM, cli, document, error_of, flowing, megatron, repeats, write
from pytest import approx

import benchlog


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


@pytest.mark.parametrize("flags", [["--as-logged"], ["--scope", "device"], ["--warmup", "3"]])
def test_sides_that_were_read_differently(flags):
    cli("parse", repeats("logs"), "-o", "old.json")
    cli("parse", "logs", *flags, "-o", "new.json")
    assert "Parse both" in error_of("compare", "old.json", "new.json")


def test_saved_results_pair_by_path_after_their_labels_change():
    cli("parse", repeats("logs"), "-o", "old.json")
    saved = json.loads(Path("old.json").read_text())
    for run in saved["runs"]:
        run["labels"]["model"], run["repeat"] = f"gpt_run{run['repeat']}", None
    write("old.json", json.dumps(saved))
    (row,) = document("compare", "old.json", repeats("elsewhere", times=(1100, 1102, 1098)), status=1)["comparisons"]
    assert (row["old_runs"], row["verdict"]) == (3, "regressed")


def test_a_saved_documents_labels_stay_its_own_and_a_run_counts_once():
    cli("parse", repeats("logs"), "--set", "team=a", "-o", "saved.json")
    repeats("other", "bert", (500,))
    assert [config.labels.get("team") for config in benchlog.parse(["saved.json", "other"]).configs] == [None, "a"]
    assert len(benchlog.parse(["saved.json", "logs"]).runs) == 3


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


def test_no_output_replaces_an_input_or_lies_about_its_kind():
    cli("parse", repeats("logs"), "-o", "base.json")
    before = Path("base.json").read_text()
    assert "one of the inputs" in error_of("compare", "base.json", "logs", "-o", "base.json")
    assert "one of the inputs" in error_of("trend", "base.json", "logs", "-o", "./base.json")
    assert Path("base.json").read_text() == before
    assert "cannot write .xlsx" in error_of("table", "-o", "a.xlsx")
    assert "topology" in cli("table", "-o", "/dev/stdout").stdout
