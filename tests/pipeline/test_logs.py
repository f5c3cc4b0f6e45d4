import pytest
from helpers import cli, document, write


def study(folder, rates):
    for name, rate in rates.items():
        write(f"{folder}/{name}.log", f"ips: {rate}.0 images/sec\n" * 12)


@pytest.mark.parametrize("old", ["old", "old.json"])
def test_the_sides_of_a_gate_are_siblings(old):
    study("old", {"net_g1_10826": 100, "net_g4_10827": 360})
    study("new", {"net_g4_10999": 300})
    cli("parse", "old", "-o", "old.json")
    rows = document("compare", old, "new", status=1)["comparisons"]
    assert {row["labels"]["gpus"]: row["verdict"] for row in rows} == {1: "missing", 4: "regressed"}


def test_an_id_may_recur_on_another_side():
    for folder in ("old", "new"):
        study(folder, {"net_10826": 100, "net_10827": 101})
    (row,) = document("compare", "old", "new")["comparisons"]
    assert (row["old_runs"], row["new_runs"]) == (2, 2)


@pytest.mark.parametrize("command", ["compare", "trend"])
def test_a_gate_says_what_was_guessed(command):
    for folder in ("old", "new"):
        study(folder, {"net_g1": 100, "net_g2": 190})
    assert cli(command, "old", "new", "--strict").stdout.count("{model}_g{gpus}.log") == 1
