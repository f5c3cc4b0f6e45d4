import pytest
from builders import run

from benchlog import BenchlogError
from benchlog.analyze.configs.selection import check_grouping, in_order, keep_wanted
from benchlog.settings import Settings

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
