import pytest
from helpers import named

from benchlog.discover.siblings.counting import CountColumn, is_ladder_of_sizes, plan_of


def column(position, label, key, **flags):
    usual = {"is_explicit": False, "is_beside": False, "is_padded": False, "is_device": False}
    return CountColumn(position, label, key, **usual | flags)


def gpus_of(rows, key, nodes_are_clear=False, **flags):
    """The GPUs of each row of nodes and a count."""
    heads = [column(0, "nodes", "N#", is_explicit=nodes_are_clear, is_beside=True), column(1, "gpus", key, **flags)]
    plan = plan_of(heads, set(rows))
    return [plan.gpus(row) for row in rows]


@pytest.mark.parametrize(
    ("values", "is_ladder"),
    [
        pytest.param({8}, False, id="a single size"),
        pytest.param({0, 1}, False, id="numbers of devices"),
        pytest.param({64, 128}, True, id="a study from 64 GPUs up"),
        pytest.param({68, 128}, False, id="values that start higher"),
        pytest.param({2, 5, 7}, True, id="odd sizes from 2 up"),
        pytest.param({3, 5, 7}, False, id="odd values from 3 up"),
        pytest.param({3, 6, 7}, True, id="mostly usual sizes"),
        pytest.param({4, 5}, False, id="half of them usual"),
    ],
)
def test_a_ladder_of_sizes(values, is_ladder):
    assert is_ladder_of_sizes(values) == is_ladder


@pytest.mark.parametrize(
    ("rows", "gpus"),
    [
        pytest.param([(1, 4), (2, 8)], [4, 8], id="GPUs that grow with the nodes"),
        pytest.param([(1, 4), (2, 4)], [4, 8], id="GPUs that stay the same"),
        pytest.param([(1, 2), (4, 6)], [2, 24], id="GPUs that the nodes do not divide"),
        pytest.param([(1, 12), (2, 12)], [12, 24], id="nodes of 12"),
        pytest.param([(1, 14), (2, 14)], [None, None], id="nodes of 14"),
        pytest.param([(1, 4), (1, 8)], [4, 8], id="one node throughout"),
        pytest.param([(2, 4), (2, 8)], [None, None], id="two nodes throughout"),
        pytest.param([(1, 2), (2, 8)], [None, None], id="GPUs that grow faster than the nodes"),
    ],
)
def test_a_short_count_beside_nodes(rows, gpus):
    assert gpus_of(rows, "g#", is_beside=True) == gpus


@pytest.mark.parametrize(
    ("rows", "nodes_are_clear", "gpus"),
    [
        ([(2, 8), (4, 8)], False, [16, 32]),
        ([(2, 8), (4, 16)], False, [8, 16]),
        ([(2, 8)], True, [8]),
        ([(2, 6), (4, 6)], False, [12, 24]),
        ([(3, 8), (4, 8)], False, [8, 8]),
        ([(8, 4)], True, [32]),
        ([(3, 4)], True, [4]),
    ],
)
def test_an_explicit_count_is_the_total_unless_it_cannot_be_or_stays_as_the_nodes_grow(rows, nodes_are_clear, gpus):
    assert gpus_of(rows, "#gpu", nodes_are_clear, is_explicit=True) == gpus


@pytest.mark.parametrize(
    ("labels", "rows", "gpus", "is_doubtful"),
    [
        (("dp", "tp"), [(2, 4), (4, 4)], [8, 16], False),
        (("dp", "tp"), [(2, 2), (2, 4)], [4, 8], True),
        (("dp", "tp"), [(2, 4)], [None], False),
        (("dp", "sharded"), [(2, 4), (4, 4)], [None, None], False),
    ],
)
def test_parallelisms_multiply_where_one_varies(labels, rows, gpus, is_doubtful):
    plan = plan_of(
        [column(index, label, f"{label}#", is_explicit=True) for index, label in enumerate(labels)], set(rows)
    )
    assert ([plan.gpus(row) for row in rows], plan.is_doubtful) == (gpus, is_doubtful)


def test_a_count_beside_a_device_is_the_jobs_where_the_values_cannot_tell():
    runs = named("net_1node_1xH100.log", "net_2nodes_8xH100.log")
    assert [run.labels["gpus"] for run in runs] == [1, 8]
