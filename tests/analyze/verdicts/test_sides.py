import pytest
from builders import side
from helpers import cli, codes, error_of, repeats

import benchlog
from benchlog.analyze.verdicts.sides import in_order_of_time


@pytest.mark.parametrize("flags", [["--as-logged"], ["--scope", "device"], ["--warmup", "3"]])
def test_sides_that_were_read_differently(flags):
    cli("parse", repeats("logs"), "-o", "old.json")
    cli("parse", "logs", *flags, "-o", "new.json")
    assert "Parse both" in error_of("compare", "old.json", "new.json")


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ("b1 b10 b2", "b1 b2 b10"),
        ("b10.json b1.json b2.json", "b1.json b2.json b10.json"),
        ("v1.10 v1.9 v2.0", "v1.9 v1.10 v2.0"),
        ("b1 b2 b10", None),
        ("b3 b2 b1", None),
        ("a10 b2", None),
        ("lr0.05 lr0.1", None),
    ],
)
def test_points_in_the_shells_order(given, taken):
    points, note = in_order_of_time([side(name=name) for name in given.split()])
    assert (" ".join(point.name for point in points), bool(note)) == (taken or given, bool(taken))


def test_a_trend_says_that_it_reordered():
    result = benchlog.trend([repeats("b10", times=(1100, 1102)), repeats("b9")])
    assert (result.points, result.passed, codes(result.trends[0])) == (("b9", "b10"), False, {"reordered"})


def test_the_note_names_the_first_points_that_changed_places():
    _, note = in_order_of_time([side(name=name) for name in ("b1", "b10", "b2")])
    assert note.seen.endswith("b2 before b10.")
