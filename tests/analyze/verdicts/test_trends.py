import runpy
from pathlib import Path

import numpy as np
import pytest
from builders import config, pooled, run, side, terms
from helpers import OOM, ROOT, cli, codes, document, error_of, flowing, note_of, repeats, write
from pytest import approx

import benchlog
from benchlog import BenchlogError
from benchlog.analyze.verdicts import trends as trend_rules
from benchlog.analyze.verdicts.trends import judge_history
from benchlog.model.notes import note
from benchlog.render.plots.histories import histories
from benchlog.render.plots.layout import in_one_figure
from benchlog.settings import Settings


def points(levels, runs=3, noise=0.005):
    return (np.array(levels)[:, None] * np.random.default_rng(0).normal(1, noise, (len(levels), runs))).tolist()


@pytest.mark.parametrize(
    ("levels", "verdict", "shifts"),
    [
        pytest.param([1] * 14, "unchanged", [], id="flat"),
        pytest.param([1] * 7 + [0.95] * 7, "regressed", [7], id="a loss in the middle"),
        pytest.param([1] * 9 + [0.95], "regressed", [9], id="a loss on the last night"),
        pytest.param([1] * 5 + [1.1] * 5, "improved", [5], id="a gain"),
        pytest.param([1] * 3 + [1.3] * 4 + [1.05] * 3, "regressed", [3, 7], id="a gain that is mostly lost again"),
        pytest.param([1] * 6 + [1.9] + [1] * 3, "unchanged", [6, 7], id="one lucky night"),
        pytest.param([1] * 4 + [0.8] * 3 + [1] * 4, "unchanged", [4, 7], id="a loss that was mended"),
        pytest.param([1, 0.9], "regressed", [1], id="two points"),
    ],
)
def test_levels_and_verdicts(levels, verdict, shifts):
    judged = judge_history(points(levels), None, "higher")
    assert (judged.verdict, [index for index, _ in judged.shifts]) == (verdict, shifts)


def test_a_slow_slide_a_threshold_and_a_metric_that_should_fall():
    slide = points(0.99 ** np.arange(10))
    assert [judge_history(slide, *rest).verdict for rest in ((None, "higher"), (0.2, "higher"), (None, "lower"))] == [
        *("regressed", "unchanged", "improved")
    ]


def test_single_runs_and_zeros():
    assert judge_history(points([1] * 8 + [0.9] * 8, runs=1, noise=0.01), None, "higher").shifts[0][0] == 8
    assert judge_history([[1], [0.97]], None, "higher").verdict == "unchanged"
    assert judge_history([[0, 0]] * 3 + [[4, 4]], None, "lower").verdict == "regressed"


def test_the_simulations_error_rates():
    false_alarms, placed = runpy.run_path(str(ROOT / "benchmarks/trend.py"))["shares"](60)
    assert (false_alarms <= 0.02, placed >= 0.95) == (True, True)


def nights(times):
    for night, step_ms in enumerate(times, 1):
        repeats(f"nights/{night}", times=(step_ms, step_ms + 2), steps=8)
        repeats(f"nights/{night}", "steady", steps=8)
    return [f"nights/{night}" for night in range(1, len(times) + 1)]


def test_the_command_the_api_and_every_output():
    paths = nights([1000, 1000, 1000, 1100, 1100])
    cli("parse", paths[0], "-o", "first.json")
    paths[0] = "first.json"
    result = document("trend", *paths, status=1)
    assert (result["points"], result["passed"]) == (paths, False)
    assert result["trends"][0]["shifts"] == [{"point": "nights/4", "change": approx(-0.091, abs=0.003)}]
    assert benchlog.trend(paths).to_dict() == benchlog.trend(map(benchlog.parse, paths)).to_dict() == result
    assert benchlog.trend(paths, threshold=20).passed
    assert list(benchlog.trend(paths).to_frame().columns[-2:]) == paths[-2:]
    assert "███▁▁" in flowing(cli("trend", *paths, status=1).stdout).replace("▇", "█").replace("▂", "▁")
    for name, start in (("a.png", b"\x89PNG"), ("a.html", b"<!DOCTYPE"), ("a.csv", b"model")):
        assert "FAILED" in cli("trend", *paths, "-o", name, status=1).stderr
        assert Path(name).read_bytes().lstrip().startswith(start)


def test_the_picture_names_the_point_of_a_shift():
    history = benchlog.trend(nights([1000] * 5 + [1100] * 7))
    panel = in_one_figure(histories(history.trends, history.points)).axes[0]
    assert [label.get_text() for label in panel.get_xticklabels()] == ["1", "6", "12"]


def test_configs_that_come_go_and_break():
    paths = nights([1000] * 3)
    repeats(paths[0], "gone", steps=8)
    repeats(paths[2], "new", steps=8)
    repeats(paths[0], "patchy", steps=8)
    repeats(paths[2], "patchy", steps=8)
    write(f"{paths[2]}/gpt_run2.log", OOM)
    rows = {row.labels["model"]: row for row in benchlog.trend(paths).trends}
    assert {name: row.verdict for name, row in rows.items()} == {
        "gone": "missing",
        "gpt": "failed",
        "new": "added",
        "patchy": "unchanged",
        "steady": "unchanged",
    }
    assert rows["patchy"].values[1] is None


def test_one_point_is_no_trend():
    assert "at least two points" in error_of("trend", repeats("logs"))


@pytest.mark.parametrize(
    ("points", "threshold", "verdict", "change"),
    [
        pytest.param([[100], [95.1]], None, "unchanged", -0.049, id="single runs, 4.9% slower"),
        pytest.param([[100], [94.9]], None, "regressed", -0.051, id="single runs, 5.1% slower"),
        pytest.param([[100], [104.9]], None, "unchanged", 0.049, id="single runs, 4.9% faster"),
        pytest.param([[100], [105.1]], None, "improved", 0.051, id="single runs, 5.1% faster"),
        pytest.param([[100], [100], [97], [97]], None, "regressed", -0.03, id="3% slower for two nights"),
        pytest.param([[100], [100], [100], [97]], None, "unchanged", -0.03, id="3% slower for one night"),
        pytest.param([[100], [99]], 0.005, "regressed", -0.01, id="a tight threshold"),
        pytest.param([[100], [98.1]], 0.08, "unchanged", 0, id="under a quarter of the threshold"),
        pytest.param([[100], [97.9]], 0.08, "unchanged", -0.021, id="over a quarter of it"),
        pytest.param([[100], *[[200]] * 3, [150], [150]], None, "regressed", -0.25, id="a best level of three points"),
        pytest.param([[100], *[[200]] * 2, [150]], None, "improved", 0.5, id="a best level of two points"),
        pytest.param([[80, 125], [100, 100], [72, 112.5]], None, "inconclusive", -0.1, id="three noisy points"),
        pytest.param([[80, 125], [100, 100], [100, 100], [72, 112.5]], None, "unchanged", 0, id="four noisy points"),
    ],
)
def test_a_history_on_each_side_of_the_thresholds(points, threshold, verdict, change):
    assert trend_rules.judge_history(points, threshold, "higher")[:2] == (verdict, approx(change))


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        pytest.param(106, "regressed", id="6% longer"),
        pytest.param(104, "unchanged", id="4% longer"),
        pytest.param(96, "unchanged", id="4% shorter"),
        pytest.param(94, "improved", id="6% shorter"),
    ],
)
def test_a_history_where_lower_is_better(value, verdict):
    assert trend_rules.judge_history([[100], [value]], None, "lower").verdict == verdict


@pytest.mark.parametrize(
    ("rates", "verdict", "change", "shifts"),
    [
        ((0, 100, 50), "regressed", -0.5, ["2"]),
        ((0, 0, 50), "added", None, []),
        ((100, 100, 0), "missing", 0, []),
        ((100, 0, None), "failed", None, []),
        ((None, None, None), "inconclusive", None, []),
        ((100, 0, 200), "improved", 1, ["2"]),
    ],
)
def test_a_config_that_comes_and_goes(rates, verdict, change, shifts):
    """At 0 it is absent, and at None it crashed."""
    steady_one = pooled(run(1, {"model": "b"}, path="b.log"))
    sides = [
        side(*[config(rate, model="a")] * (rate != 0), steady_one, name=str(index)) for index, rate in enumerate(rates)
    ]
    row, _ = trend_rules.trends(sides, terms())
    assert (row.verdict, row.change, [shift.point for shift in row.shifts]) == (verdict, approx(change), shifts)
    assert row.values == approx(tuple(rate or None for rate in rates))
    assert ("inconclusive" in [one.code for one in row.notes]) == (verdict == "inconclusive")


def test_every_point_is_read_as_the_first():
    with pytest.raises(BenchlogError, match="--stat"):
        trend_rules.trends([side(config(1)), side(config(1))._replace(settings=Settings(stat="mean"))], terms())


def history(*configs):
    (row,) = trend_rules.trends([side(one, name=f"n{index}") for index, one in enumerate(configs)], terms())
    return row


def test_a_crashed_point_is_no_level_and_is_named():
    crashed, patchy = config(8, fields={"status": "failed"}), config(64, 64, None)
    row = history(crashed, config(64, 64), patchy, crashed, config(57, 57), config(57, 57))
    assert (row.verdict, row.change, row.values) == ("regressed", approx(57 / 64 - 1), (None, 64, 64, None, 57, 57))
    assert note_of(row, "broken-points").seen == "It broke at n0 (no ok run), n2 (1 of 3 runs) and n3 (no ok run)."


def test_the_doubts_of_the_points_between_travel():
    doubted = config(64, fields={"notes": (note("clock-mismatch", ""), note("restart", ""))})
    assert codes(history(config(64), doubted, config(64))) == {"clock-mismatch"}


def test_a_regressed_row_names_the_point_of_the_loss():
    paths = nights([1000] * 3 + [750] * 3 + [830] * 2)
    assert document("trend", *paths, status=1)["trends"][0]["loss"]["point"] == "nights/7"
    assert "regressed -9.6% at 7 (of 2)" in flowing(cli("trend", *paths, status=1).stdout)
    assert history(config(50), config(100)).loss is None


def test_the_loss_is_one_since_the_best_level():
    assert judge_history(points([1] * 3 + [0.5] + [1.3] * 3 + [1.1] * 3), None, "higher").loss_at == 7


def test_configs_that_the_last_point_lacks_keep_a_history_each():
    earlier = [side(config(5, model="kept"), config(10, model="a"), config(20, model="b"), name=name) for name in "xy"]
    rows = trend_rules.trends([*earlier, side(config(5, model="kept"), name="z")], terms())
    assert {row.labels["model"]: row.values for row in rows} == {
        "kept": (5, 5, 5),
        "a": (10, 10, None),
        "b": (20, 20, None),
    }


def test_the_loss_is_at_the_largest_fall():
    assert judge_history(points([1] * 3 + [0.9] * 3 + [0.5] * 3), None, "higher").loss_at == 6


def test_a_fall_to_the_best_level_that_lasted_is_not_the_loss():
    assert judge_history(points([1] * 3 + [3] + [1.3] * 3 + [1.1] * 3), None, "higher").loss_at == 7
