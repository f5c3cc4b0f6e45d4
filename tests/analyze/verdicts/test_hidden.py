"""The results in here are synthetic."""

from pathlib import Path

import pytest
from helpers import cli, codes, flowing, note_of, served, write
from pytest import approx
from simulator.collectives import with_curve

import benchlog

CURVE = [10, 20, 40, 60, 80, 100, 100]
"""From 256 KiB to 16 MiB."""


def rows(**options):
    """The row of `compare`, and that of a trend in which the change comes last."""
    old, new = benchlog.parse("old"), benchlog.parse("new")
    return benchlog.compare(old, new, **options).comparisons[0], benchlog.trend([old, old, new], **options).trends[0]


def verdicts(**options):
    found = {(row.verdict, "hidden-loss" in codes(row)) for row in rows(**options)}
    assert len(found) == 1
    return {("regressed", True): "hidden loss"}.get(*found, next(iter(found))[0])


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        pytest.param({}, {"tpot_ms": 13.3}, "hidden loss", id="TPOT 11% worse"),
        pytest.param({}, {"tpot_ms": 13.1}, "unchanged", id="TPOT 9% worse"),
        pytest.param({}, {"tpot_ms": 6}, "unchanged", id="TPOT better"),
        pytest.param({"share": 0.91}, {"share": 0.89, "tpot_ms": 30}, "hidden loss", id="it just stops keeping up"),
        pytest.param(
            {"share": 0.8}, {"share": 0.8, "tpot_ms": 30}, "unchanged", id="the throughput measures the server"
        ),
        pytest.param({"share": 0.91}, {"tpot_ms": 30}, "hidden loss", id="the throughput even rose"),
        pytest.param({}, {"share": 0.5, "tpot_ms": 30}, "regressed", id="the throughput shows it"),
        pytest.param({"tpot_ms": 0, "median_e2el_ms": 90}, {"median_e2el_ms": 120}, "hidden loss", id="no TPOT"),
    ],
)
def test_a_server_that_keeps_up_is_judged_by_its_latency(old, new, verdict):
    served("old/a.json", **old)
    served("new/a.json", **new)
    assert verdicts() == verdict


def test_the_row_keeps_its_figures_and_says_what_was_lost():
    served("old/a.json", 12)
    served("new/a.json", 30)
    compared, followed = rows()
    assert (compared.old, compared.change, compared.metric) == (792, 0, "throughput")
    assert note_of(compared, "hidden-loss").seen == "Its TPOT p50 rose by 150%, from 12 to 30 ms."
    assert note_of(followed, "hidden-loss").seen == "Its TPOT p50 rose by 150% at new, from 12 to 30 ms."
    cli("compare", "old", "new", "-o", "a.html", status=1)
    assert "rose by 150%" in Path("a.html").read_text().partition("</header>")[0]
    assert "benchlog diff old new" in cli("trend", "old", "new", status=1).stdout


def test_noise_between_repeats_is_no_hidden_loss():
    for repeat, (old, new) in enumerate([(10, 12), (14, 17), (12, 13)]):
        served(f"old/a_run{repeat}.json", old)
        served(f"new/a_run{repeat}.json", new)
    assert verdicts() == "unchanged"


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"metric": "throughput"}, "unchanged"),
        ({"threshold": 1}, "hidden loss"),
        ({"threshold": 30}, "unchanged"),
        ({"threshold": {"tpot_p50_ms": 30}}, "unchanged"),
    ],
)
def test_a_named_metric_or_a_wide_threshold_settles_it(options, verdict):
    served("old/a.json", 12)
    served("new/a.json", 15)
    assert verdicts(**options) == verdict
    assert all("load-bound" in codes(row, "info") for row in rows(**options))


def test_a_narrow_threshold_of_throughput_is_none_of_the_latency():
    served("old/a.json", 12)
    served("new/a.json", 12.6)
    assert (verdicts(threshold=1), verdicts(threshold="tpot_p50_ms=1")) == ("unchanged", "hidden loss")


def test_the_warning_of_a_speedup_fails_no_strict_gate():
    for size in (1, 2):
        served(f"logs/tp{size}.json")
    cli("compare", "logs", "logs", "--strict")


def collectives(losses):
    """`losses` are by the index of the size."""
    write("old/a.log", with_curve(CURVE, first_size=1 << 18))
    lower = [busbw * (1 - losses.get(index, 0)) for index, busbw in enumerate(CURVE)]
    write("new/a.log", with_curve(lower, first_size=1 << 18))


@pytest.mark.parametrize(
    ("losses", "verdict"),
    [
        pytest.param({6: 0.41}, "hidden loss", id="41% at the largest"),
        pytest.param({6: 0.39}, "unchanged", id="39% at the largest"),
        pytest.param({2: 0.41, 3: 0.41}, "hidden loss", id="two sizes in a row"),
        pytest.param({2: 0.41, 3: 0.39}, "unchanged", id="one of them under 40%"),
        pytest.param({2: 0.9, 4: 0.9}, "unchanged", id="two sizes apart"),
        pytest.param({0: 0.9, 1: 0.9, 2: 0.9}, "unchanged", id="under 1 MiB"),
    ],
)
def test_a_collective_is_judged_at_its_large_messages(losses, verdict):
    collectives(losses)
    assert (verdicts(), verdicts(threshold=50), verdicts(metric="throughput")) == (verdict, "unchanged", "unchanged")


def test_a_trend_names_the_point_at_which_a_collective_lost():
    collectives({6: 0.5})
    assert note_of(rows()[1], "hidden-loss").seen == "Its bus bandwidth at 16 MiB fell by 50% at new."


def test_saved_results_keep_the_curve_and_diff_shows_the_sizes():
    collectives({2: 0.6, 3: 0.5})
    cli("parse", "old", "-o", "old.json")
    seen = "Its bus bandwidth at 1 MiB fell by 60%. It also lost 40% or more at 2 MiB."
    assert seen in flowing(cli("compare", "old.json", "new", status=1).stdout)
    sizes = benchlog.diff("old", "new").to_dict()["sizes"]
    assert sizes[:2] == [{"bytes": 1 << 20, "a": 40, "b": approx(16)}, {"bytes": 1 << 21, "a": 60, "b": 30}]
    shown = flowing(cli("diff", "old", "new").stdout)
    assert "At 1 MiB, B's bus bandwidth is 60.0% below A's." in shown
    assert "GB/s at 2 MiB 60.00 30.00 -50.0%" in shown


def test_a_collective_that_hangs_after_its_peak_has_failed():
    write("old/a.log", with_curve(CURVE))
    write("new/a.log", "".join(with_curve(CURVE).splitlines(keepends=True)[:-2]))
    assert verdicts() == "failed"


def test_a_config_that_failed_does_not_hide_the_loss_of_another():
    for side, tpot_ms in (("old", 12), ("new", 30)):
        served(f"{side}/m.json", tpot_ms, model_id="m")
        served(f"{side}/a.json", model_id="a", share=0, completed=0)
    found = benchlog.compare(benchlog.parse("old"), benchlog.parse("new")).comparisons
    assert [(row.labels["model"], row.verdict) for row in found if "hidden-loss" in codes(row)] == [("m", "regressed")]


def test_sizes_that_the_old_test_lacks_are_no_loss():
    write("old/a.log", with_curve([100] * 3))
    write("new/a.log", with_curve([100] * 5))
    assert not any("hidden-loss" in codes(row) for row in rows())
