import json

from helpers import FIXTURES, cli

import benchlog


def test_github_benchmark():
    entries = json.loads(cli("table", FIXTURES, "--format", "github-benchmark").stdout)
    assert [entry["value"] for entry in entries] == [c.throughput["median"] for c in benchlog.parse(FIXTURES).configs]
    assert entries[0]["name"] == "r50 · static · fp16 · sample_ratio 0.1 · batch 128 · 1n1g"
