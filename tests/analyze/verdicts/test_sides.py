import math

import pytest
from helpers import cli, error_of, repeats

from benchlog import BenchlogError
from benchlog.analyze.verdicts.sides import as_fraction


@pytest.mark.parametrize("flags", [["--as-logged"], ["--scope", "device"], ["--warmup", "3"]])
def test_sides_that_were_read_differently(flags):
    cli("parse", repeats("logs"), "-o", "old.json")
    cli("parse", "logs", *flags, "-o", "new.json")
    assert "Parse both" in error_of("compare", "old.json", "new.json")


def test_a_threshold_is_a_percentage():
    assert [as_fraction(value) for value in (None, 0, 50)] == [None, 0, 0.5]


@pytest.mark.parametrize("threshold", [-0.1, math.inf, math.nan, "2"])
def test_a_threshold_that_is_none(threshold):
    with pytest.raises(BenchlogError, match="--threshold must be"):
        as_fraction(threshold)
