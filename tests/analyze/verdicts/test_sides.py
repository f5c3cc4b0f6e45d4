import pytest
from helpers import cli, error_of, repeats


@pytest.mark.parametrize("flags", [["--as-logged"], ["--scope", "device"], ["--warmup", "3"]])
def test_sides_that_were_read_differently(flags):
    cli("parse", repeats("logs"), "-o", "old.json")
    cli("parse", "logs", *flags, "-o", "new.json")
    assert "Parse both" in error_of("compare", "old.json", "new.json")
