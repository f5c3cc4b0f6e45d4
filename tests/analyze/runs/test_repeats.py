"""The sweeps in here are synthetic."""

import pytest
from helpers import CRASH, cli, codes, document, write, write_json

import benchlog


def sweep(root="logs", seqs=64, repeats=3):
    folder = f"{root}/SERVE--max_num_seqs={seqs}-BENCH--max_concurrency=8"
    for number in range(repeats):
        values = {"model_id": "tiny", "max_concurrency": 8, "completed": 10, "output_throughput": 9 * seqs + number}
        write_json(f"{folder}/run={number}.json", **values)
    return folder


def test_a_failed_repeat_of_a_sweep_is_a_failed_run_of_its_own_config():
    sweep(seqs=32)
    write_json(f"{sweep(repeats=1)}/run=1.failure.json", error_type="OSError", error="No space. HF_TOKEN=hunter2")
    whole, broken = benchlog.parse("logs").configs
    assert ([run.status for run in broken.members], codes(broken), codes(whole)) == (
        ["ok", "failed"],
        {"left-out"},
        set(),
    )
    assert broken.members[1].cause.startswith("OSError: No space.")
    assert "hunter2" not in str(broken.members[1])


@pytest.mark.parametrize(("name", "text"), [("run=2.failure.json", "{}"), ("run=2.json", ""), ("run=2.json", CRASH)])
def test_a_repeat_that_left_no_result_fails_the_gate_in_its_own_row(name, text):
    sweep("old")
    write(f"{sweep('new', repeats=2)}/{name}", text)
    assert [row["verdict"] for row in document("compare", "old", "new", status=1)["comparisons"]] == ["failed"]


def test_a_file_of_several_loads_lends_its_labels_to_no_repeat():
    loads = [{"model_id": "tiny", "max_concurrency": count, "completed": 9, "output_throughput": 9} for count in (1, 2)]
    write_json("logs/run=0.json", *loads)
    write("logs/run=1.json", "")
    assert [run.labels.get("concurrency") for run in benchlog.parse("logs").runs if run.status == "empty"] == [None]


def test_a_warm_up_that_a_baseline_took_for_a_config_is_not_missing():
    values = {"model_id": "tiny", "max_concurrency": 8, "completed": 2, "output_throughput": 9}
    first = write_json(f"{sweep('old')}/first.json", **values)
    write("old.json", cli("parse", "old", "--format", "json").stdout.replace(first.name, "warmup.json"))
    write_json(f"{sweep('new')}/warmup.json", **values)
    assert [row["verdict"] for row in document("compare", "old.json", "new")["comparisons"]] == ["unchanged"]
