import pytest
from builders import records

from benchlog.analyze.measure.merging import merge
from benchlog.analyze.measure.ranks import ranks_in, straggler
from benchlog.model.results import Rank


def ranks_of(*times_s, window=slice(None), column="step_time_s"):
    ranks = [
        records(str(rank or ""), step=range(len(own)), file=rank, **{column: own}) for rank, own in enumerate(times_s)
    ]
    merged = merge(ranks)
    return ranks_in(merged.records.select(window), merged, ["a.log", "b.log", "c.log"])


def test_each_ranks_figures_inside_the_window():
    assert ranks_of([9, 2, 2, 2, 9], [9, 3, 3, 3, 9], [9], window=slice(1, 4)) == [
        Rank("0", "a.log", 3, None, 2000, 2 / 3, False),
        Rank("1", "b.log", 3, None, 3000, 1.5, True),
        Rank("2", "c.log", 0, None, None),
    ]
    assert ranks_of([4, 4], [8, 8], column="rate")[0] == Rank("0", "a.log", 2, 4, None, 2, True)
    assert ranks_of([9], [9, 3, 5], window=slice(1, 3))[1] == Rank("1", "b.log", 2, None, 4000)


@pytest.mark.parametrize(
    ("times_s", "is_slow"),
    [
        pytest.param([22] * 4, False, id="10% slower"),
        pytest.param([22.2] * 4, True, id="11% slower"),
        pytest.param([30, 30, 21.1, 20], True, id="slow in three steps of four"),
        pytest.param([30, 30, 21, 20], False, id="slow in half the steps"),
        pytest.param([30, 30, 30, 20, 20], False, id="slow in three steps of five"),
    ],
)
def test_a_straggler_is_a_tenth_slower_in_most_steps(times_s, is_slow):
    assert bool(straggler(ranks_of([20] * len(times_s), times_s))) == is_slow


def test_the_slowest_stragglers_are_named_first():
    note = straggler([Rank(str(n), f"{n}.log", 1, None, None, 1 + n / 10, True) for n in range(2, 7)])
    delays = ", ".join(f"{n}0% longer on rank {n}" for n in (6, 5, 4, 3))
    assert (note.seen, note.file) == (f"Steps take {delays} and 1 more than on the rest.", "6.log")
