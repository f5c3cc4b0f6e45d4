from helpers import cli, repeats

import benchlog


def test_a_saved_documents_labels_stay_its_own_and_a_run_counts_once():
    cli("parse", repeats("logs"), "--set", "team=a", "-o", "saved.json")
    repeats("other", "bert", (500,))
    assert [config.labels.get("team") for config in benchlog.parse(["saved.json", "other"]).configs] == [None, "a"]
    assert len(benchlog.parse(["saved.json", "logs"]).runs) == 3
