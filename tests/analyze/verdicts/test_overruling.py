import re
from pathlib import Path

import pytest
from builders import config, pooled, run, side, terms
from helpers import cli, codes, document, error_of, flowing, note_of, repeats
from pytest import approx

import benchlog
from benchlog.analyze.verdicts.compare import changes
from benchlog.analyze.verdicts.gate import Samples
from benchlog.analyze.verdicts.overruling import Rules
from benchlog.analyze.verdicts.pairing import Pair
from benchlog.model.metrics import MFU, THROUGHPUT
from benchlog.model.skipping import Skipped, SkipReason
from benchlog.results import Comparison


def row_of(old, new, metric=THROUGHPUT):
    (row,) = changes(side(old), side(new), terms(metric))
    return row


@pytest.mark.parametrize(
    ("old", "new", "rate", "verdict"),
    [
        ("failed", "ok", 700, "inconclusive"),
        ("failed", "ok", 50, "regressed"),
        ("failed", "failed", 100, "inconclusive"),
        ("failed", "failed", 50, "regressed"),
        ("ok", "short", 700, "inconclusive"),
        ("ok", "failed", 700, "failed"),
    ],
)
def test_a_side_with_no_ok_run_never_passes_as_good_news(old, new, rate, verdict):
    row = row_of(config(100, fields={"status": old}), config(rate, fields={"status": new}))
    assert (row.verdict, row.comparable) == (verdict, False)
    assert Comparison(("throughput",), None, (row, row_of(config(100), config(110)))).geomean == approx(0.1)


def served(*counts):
    return pooled(*(run(metrics={name: one for name, one in own.items() if one is not None}) for own in counts))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        pytest.param((1000, 0), [(990, 10)], "unchanged", id="ten new failures in 1000"),
        pytest.param((1000, 0), [(989, 11)], "failed", id="eleven new failures in 1000"),
        pytest.param((600, 400), [(595, 405)], "unchanged", id="a few more where many failed before"),
        pytest.param((1000, 0), [(1000, 0), (1000, 0), (600, 400)], "failed", id="one bad repeat of three"),
        pytest.param((600, None), [(600, 400)], "unchanged", id="as many completed as before"),
        pytest.param((1000, None), [(600, 400)], "failed", id="fewer completed than before"),
    ],
)
def test_a_share_of_failed_requests_that_rises_by_over_a_point(old, new, verdict):
    sides = (served(*({"completed": done, "failed": failed} for done, failed in own)) for own in ([old], new))
    assert row_of(*sides).verdict == verdict


@pytest.mark.parametrize(
    ("steps", "metric", "verdict"),
    [(30, THROUGHPUT, "inconclusive"), (115, THROUGHPUT, "regressed"), (30, MFU, "unchanged")],
)
def test_steps_of_another_size_get_no_verdict(steps, metric, verdict):
    old, new = (
        config(rate, fields={"unit": "steps/s", "mfu": 0.4, "facts": {"epoch_steps": length}})
        for rate, length in ((2, 120), (1, steps))
    )
    assert row_of(old, new, metric).verdict == verdict


@pytest.mark.parametrize(
    ("new_ms", "test", "verdicts"),
    [
        (1000, "throughput<100", {"b": "regressed"}),
        (1000, "throughput>100", {"a": "unchanged", "b": "regressed"}),
        (507, "latency_p50_ms<504", {"a": "unchanged", "b": "missing"}),
        (400, "throughput>150", {"b": "improved"}),
    ],
)
def test_a_threshold_chooses_pairs(new_ms, test, verdicts):
    for folder, step_ms in (("old", 500), ("new", new_ms)):
        repeats(folder, "a", times=(500,) * 3)
        repeats(folder, "b", times=(step_ms,) * 3)
    status = int(verdicts["b"] != "improved")
    for command, key in (("compare", "comparisons"), ("trend", "trends")):
        rows = document(command, "old", "new", "--where", test, status=status)[key]
        assert {row["labels"]["model"]: row["verdict"] for row in rows} == verdicts


def test_a_threshold_in_the_api_and_one_that_no_side_meets():
    for folder, step_ms in (("old", 500), ("new", 507)):
        repeats(folder, "a", times=(400,) * 3)
        repeats(folder, "b", times=(step_ms,) * 3)
    _, row = benchlog.compare(
        *(benchlog.parse(one, where=["latency_p50_ms<504"]) for one in ("old", "new"))
    ).comparisons
    assert (row.new_runs, codes(row)) == (3, {"beyond-limit"})
    assert note_of(row, "beyond-limit").seen == "It had latency_p50_ms<504, and no longer has."
    assert "no config has throughput<1." in error_of("compare", "old", "new", "--where", "throughput<1")


@pytest.mark.parametrize("command", ["compare", "trend"])
@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--strict",), 1)])
def test_every_output_agrees_with_the_exit_status(command, flags, status):
    for folder in ("old", "new"):
        repeats(folder, times=[[1000] * 25 + [9000] + [1000] * 14] * 3)
    arguments = (command, "old", "new", *flags)
    assert document(*arguments, status=status)["passed"] == (not status)
    assert ("FAILED for its warnings" in flowing(cli(*arguments, status=status).stdout)) == bool(status)
    cli(*arguments, "-o", "a.html", status=status)
    assert re.search(r": (\w+)</title>", Path("a.html").read_text())[1] == ("failed" if status else "passed")


@pytest.mark.parametrize(("skipped", "verdict"), [(("b.log",), "unchanged"), (("c.log",), "failed")])
def test_a_run_without_steps_that_the_old_side_skipped_is_no_new_crash(skipped, verdict):
    old = side(config(100), skipped=[Skipped(path, SkipReason("empty")) for path in skipped])
    new = side(pooled(run(100), run(None, path="b.log", status="empty")))
    pair = Pair(*old.configs, *new.configs)
    assert Rules(old, new, THROUGHPUT).ruling(pair, Samples([100], [100]), "unchanged").verdict == verdict


@pytest.mark.parametrize(
    ("old", "verdict"),
    [
        ({"completed": 50}, "failed"),
        ({"completed": 60}, "failed"),
        ({"completed": 49}, "unchanged"),
        ({}, "unchanged"),
    ],
)
def test_an_old_side_that_counts_no_failures_sent_as_many_requests(old, verdict):
    assert row_of(served(old), served({"completed": 49, "failed": 1})).verdict == verdict


@pytest.mark.parametrize(
    ("failed", "verdict"),
    [pytest.param(11, "unchanged", id="from 10% to 11%"), pytest.param(12, "failed", id="from 10% to 12%")],
)
def test_a_share_of_failures_is_held_against_the_old_share(failed, verdict):
    old, new = served({"completed": 90, "failed": 10}), served({"completed": 100 - failed, "failed": failed})
    assert row_of(old, new).verdict == verdict
