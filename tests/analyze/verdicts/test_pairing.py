import json
from pathlib import Path

from helpers import cli, document, repeats, write


def test_saved_results_pair_by_path_after_their_labels_change():
    cli("parse", repeats("logs"), "-o", "old.json")
    saved = json.loads(Path("old.json").read_text())
    for run in saved["runs"]:
        run["labels"]["model"], run["repeat"] = f"gpt_run{run['repeat']}", None
    write("old.json", json.dumps(saved))
    (row,) = document("compare", "old.json", repeats("elsewhere", times=(1100, 1102, 1098)), status=1)["comparisons"]
    assert (row["old_runs"], row["verdict"]) == (3, "regressed")
