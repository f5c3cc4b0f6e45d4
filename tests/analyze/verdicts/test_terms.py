"""The results in here are synthetic."""

import math
from pathlib import Path

import pytest
from helpers import cli, document, error_of, flowing, repeats, rows_of, served, write
from pytest import approx

import benchlog

BOTH = ["--metric", "ttft_p99_ms", "--metric", "throughput"]


@pytest.fixture
def sweep():
    """The tail is 20% longer under the larger load, and 10% under the smaller."""
    for side, tails in {"old": (100, 200), "new": (110, 240)}.items():
        for load, tail_ms in zip((8, 32), tails, strict=True):
            served(f"{side}/c{load}.json", rate="inf", p99_ttft_ms=tail_ms)


def verdicts(command, *flags, status=1):
    found = document(command, "old", "new", *flags, status=status)
    return [row["verdict"] for row in found.get("comparisons") or found["trends"]]


@pytest.mark.parametrize(("command", "key"), [("compare", "comparisons"), ("trend", "trends")])
def test_each_config_has_a_row_for_each_metric(sweep, command, key):
    found = document(command, "old", "new", *BOTH, status=1)
    assert (found["metric"], found["metrics"]) == ("ttft_p99_ms", ["ttft_p99_ms", "throughput"])
    assert [(row["metric"], row["unit"], row["change"]) for row in found[key]] == [
        ("ttft_p99_ms", "ms", approx(0.1)),
        ("ttft_p99_ms", "ms", approx(0.2)),
        *[("throughput", "tokens/s", 0)] * 2,
    ]
    text = flowing(cli(command, "old", "new", *BOTH, status=1).stdout)
    assert "Of 2 configs: 2 regressed in ttft_p99_ms; 2 unchanged in throughput." in text
    cli(command, "old", "new", *BOTH, "-o", "a.html", status=1)
    assert all(f'-title">{name}</h2>' in Path("a.html").read_text() for name in found["metrics"])


def test_no_geomean_mixes_metrics(sweep):
    found = benchlog.compare(benchlog.parse("old"), benchlog.parse("new"), metric=["ttft_p99_ms", "throughput"])
    assert (found.geomean, found.passed) == (approx(math.sqrt(1.1 * 1.2) - 1), False)
    lines = cli("compare", "old", "new", *BOTH, status=1).stdout.splitlines()
    assert [flowing(line) for line in lines if "geomean" in line] == ["geomean +14.9%", "geomean +0.0%"]


def test_only_several_metrics_have_a_column(sweep):
    assert [row["metric"] for row in rows_of("compare", "old", "old", *BOTH)][1:3] == ["ttft_p99_ms", "throughput"]
    assert (
        "metric" not in rows_of("compare", "old", "old", "--metric", "throughput", "--metric", "throughput_median")[0]
    )


@pytest.mark.parametrize("command", ["compare", "trend"])
@pytest.mark.parametrize(
    ("flags", "rule", "expected"),
    [
        pytest.param(["15"], None, ["unchanged", "regressed"], id="one for all"),
        pytest.param(["ttft_p99_ms=15", "50"], None, ["unchanged", "regressed"], id="a metric's wins"),
        pytest.param([], "25", ["regressed", "unchanged"], id="a rule's"),
        pytest.param([], "{ ttft_p99_ms = 25 }", ["regressed", "unchanged"], id="a rule's for a metric"),
        pytest.param(["throughput=1"], "25", ["regressed", "unchanged"], id="a rule's beside another metric's"),
        pytest.param(["15"], "25", ["unchanged", "regressed"], id="the flag wins over a rule"),
    ],
)
def test_which_threshold_counts(sweep, command, flags, rule, expected):
    write("benchlog.toml", f'[[runs]]\nmatch = "c32*"\nthreshold = {rule}\n' if rule else "")
    assert verdicts(command, *BOTH, *(f"--threshold={one}" for one in flags))[:2] == expected


def test_the_table_shows_each_threshold_that_was_given(sweep):
    assert "The threshold is 3%." in flowing(cli("compare", "old", "new", "--threshold", 3).stdout)
    write("benchlog.toml", '[[runs]]\nmatch = "c32*"\nthreshold = 25\n')
    text = flowing(cli("compare", "old", "new").stdout)
    assert ("default unchanged" in text, "25% unchanged" in text) == (True, True)


def test_a_baseline_does_not_keep_a_rules_threshold():
    rule = write("benchlog.toml", '[[runs]]\nmatch = "*"\nthreshold = 50\n')
    cli("parse", repeats("old"), "-o", "old.json")
    cli("compare", "old.json", repeats("new", times=(1200, 1202)))
    assert "[[runs]] window" not in cli("table", "old").stdout
    rule.unlink()
    cli("compare", "old.json", "new", status=1)


@pytest.mark.parametrize("threshold", [-0.1, math.inf, math.nan, "much", True, {"throughput": None}, "throughput="])
def test_a_threshold_that_is_no_percentage(sweep, threshold):
    with pytest.raises(benchlog.BenchlogError, match="--threshold must be a percentage"):
        benchlog.trend(["old", "new"], threshold=threshold)


def test_a_wrong_threshold_is_quoted_as_it_was_typed(sweep):
    assert "ttft_p99_ms=10, not '5%'." in error_of("compare", "old", "new", "--threshold", "5%")


def test_a_threshold_for_a_metric_that_is_not_gated_is_an_error(sweep):
    assert "Add --metric ttft_p99_ms." in error_of("compare", "old", "new", "--threshold", "ttft_p99_ms=10")


def test_a_metric_keeps_the_name_that_it_was_asked_by():
    repeats("old")
    repeats("new", times=(1200, 1202))
    found = document("compare", "old", "new", "--metric", "latency_p99", "--threshold", "latency_p99=30")
    assert (found["metric"], found["comparisons"][0]["threshold"]) == ("latency_p99", 30)


def test_a_later_rule_wins_over_an_earlier_one(sweep):
    write("benchlog.toml", '[[runs]]\nmatch = "*"\nthreshold = 1\n[[runs]]\nmatch = "c32*"\nthreshold = 25\n')
    assert verdicts("compare", "--metric", "ttft_p99_ms") == ["regressed", "unchanged"]


def test_a_misspelt_metric_in_a_rule_is_an_error_where_the_rule_fits():
    repeats("old"), repeats("new")
    write("benchlog.toml", '[[runs]]\nmatch = "*gpt*"\nthreshold = { latency_p99ms = 30 }\n')
    assert "unknown metric 'latency_p99ms'. Did you mean 'latency_p99_ms'?" in error_of("compare", "old", "new")
    write("benchlog.toml", '[[runs]]\nmatch = "*serving*"\nthreshold = { ttft_p99_ms = 30 }\n')
    assert document("compare", "old", "new")["passed"]
