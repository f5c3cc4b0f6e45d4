import pytest
from builders import run

from benchlog import BenchlogError
from benchlog.analyze.configs.selection import check_grouping, in_order, keep_wanted
from benchlog.settings import Settings, checked

RUNS = [run(1, {"tag": "b"}, repeat="10"), run(2, {"tag": "b"}, repeat="9", facts={"zero": 2}), run(3, {"tag": "a"})]


@pytest.mark.parametrize(
    ("where", "rates"), [({"tag": ["a"]}, [3]), ({"repeat": ["9", "10"]}, [1, 2]), ({"tag": ["b"], "zero": ["2"]}, [2])]
)
def test_runs_by_label_field_or_fact(where, rates):
    assert [one.figure("mean") for one in keep_wanted(RUNS, Settings(where=where))] == rates


def test_a_value_that_no_run_has():
    with pytest.raises(BenchlogError, match=r"no run has tag=c\. Found a and b; try --where tag=a\."):
        keep_wanted(RUNS, Settings(where={"tag": ["c", "d"]}))


def test_grouping_by_an_unknown_label():
    with pytest.raises(BenchlogError, match="'tug'"):
        check_grouping(RUNS, {"by": ["tag", "zero", "gpus"], "ignore": ["tug"]})


def test_runs_stand_by_labels_and_then_by_repeat():
    assert [one.figure("mean") for one in in_order(RUNS)] == [3, 2, 1]


@pytest.mark.parametrize(
    ("test", "kept"),
    [
        ("model=NET*", ["net1", "net12", "net?"]),
        ("model=net1?", ["net12"]),
        ("model=net?", ["net?"]),
        ("model=[a]*", ["[a]b"]),
        ("gpus=1?", ["net12"]),
        ("topology=*n*", ["net1"]),
    ],
)
def test_where_takes_a_glob_and_an_exact_match_wins(test, kept):
    sizes = {"net1": 1, "net12": 12, "net?": 2, "[a]b": 4, "ab": 8}
    runs = [run(1, {"model": model, "gpus": gpus}) for model, gpus in sizes.items()]
    assert [one.labels["model"] for one in keep_wanted(runs, Settings(**checked({"where": test})))] == kept
