import gzip

import pytest
from helpers import cli, strict_json
from samples.reading import LOG


@pytest.mark.parametrize("content", [LOG.encode(), gzip.compress(LOG.encode())], ids=["plain", "gzip"])
def test_standard_input(content):
    (run,) = strict_json(cli("parse", "-", stdin=content).stdout)["runs"]
    assert (run["path"], run["labels"], run["window"]["records"]) == ("-", {}, 30)
