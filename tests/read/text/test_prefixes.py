import pytest
from helpers import codes, one_run, seg
from pytest import approx


def test_a_header_of_lines_that_are_nearly_alike():
    """Their shared start is taken for a prefix, whose pattern must not backtrack over each of its numbers."""
    line = "INFO: " + "123456789, " * 30 + "{end}: [Train][Epoch 1/9][Iter: 10/99] ips: {rate} images/sec\n"
    lines = [line.format(end="x", rate=0)] * 20 + ["INFO: " + "123456789, " * 29 + "!\n", line.format(end="x", rate=5)]
    assert one_run(lines).throughput["sustained"] == 5


@pytest.mark.parametrize("prefix", ["worker-{rank}-1  | ", "(TrainWorker pid=4{rank}) ", "[{rank}]<stdout>:"])
def test_any_prefix_tells_ranks_apart_and_costs_no_fact(prefix):
    ranks = [seg([rate] * 30, prefix.format(rank=rank)) for rank, rate in enumerate((10, 10.4))]
    run = one_run(
        [prefix.format(rank=0) + "world_size: 2\n", *(line for step in zip(*ranks, strict=True) for line in step)],
        "a.log",
    )
    assert (run.throughput["sustained"], codes(run)) == (approx(20.4), set())
