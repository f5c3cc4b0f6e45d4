from types import SimpleNamespace

import pytest
from builders import run
from helpers import cli, repeats

import benchlog
from benchlog.analyze.runs.study import with_saved


def test_a_saved_documents_labels_stay_its_own_and_a_run_counts_once():
    cli("parse", repeats("logs"), "--set", "team=a", "-o", "saved.json")
    repeats("other", "bert", (500,))
    assert [config.labels.get("team") for config in benchlog.parse(["saved.json", "other"]).configs] == [None, "a"]
    assert len(benchlog.parse(["saved.json", "logs"]).runs) == 3


SCATTERED = run().throughput | {"stdev": 1.5}


@pytest.mark.parametrize(
    ("saved", "other", "count"),
    [
        (run(), run(path="./a.log"), 1),
        (run(), run(101), 2),
        (run(), run(path="x/a.log"), 2),
        (run(throughput=SCATTERED), run(path="x/a.log", throughput=SCATTERED), 1),
        (run(None, metrics={"time_to_train_s": 60}), run(None, metrics={"time_to_train_s": 61}), 2),
    ],
)
def test_a_run_given_twice_counts_once(saved, other, count):
    documents = [SimpleNamespace(path="a.json", runs=[one], options={}) for one in (saved, other)]
    assert len(with_saved([other], documents[:1], {})) == len(with_saved([], documents, {})) == count
