"""Configs, speedups and the gate."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import OOM, ROOT, arcface, arcface_run, cli, codes, error_of, note_of, steady, strict_json, write
from pytest import approx
from scipy import stats

import benchlog
from benchlog.analyze.verdicts.gate import Samples, judge


def runs_at(rates, *args, **options):
    for repeat, rate in enumerate(rates):
        arcface_run([rate] * 12, *args, repeat=repeat, **options)


def speedups(**options):
    return benchlog.parse("logs", **{"baseline": "auto"} | options).configs


def test_speedup_efficiency_and_interval():
    runs_at([98, 100, 102])
    runs_at([740, 750, 751], "1n8g")
    base, eight = speedups()
    assert (base.speedup, eight.speedup, eight.efficiency, eight.throughput_per_gpu) == approx((1, 7.5, 0.9375, 93.75))
    welch = stats.ttest_ind(np.log([740, 750, 751]), np.log([98, 100, 102]), equal_var=False)
    assert eight.speedup_ci95 == approx(np.exp(welch.confidence_interval()))


def test_strong_and_weak_scaling_and_neither():
    for name in ("8gpus_gbs64", "16gpus_gbs64", "32gpus_gbs256", "64gpus_gbs100"):
        write(f"logs/x_{name}.log", f"ips: {name.partition('g')[0]}0.0 images/sec\n" * 3)
    found = speedups()
    assert [(config.speedup, config.scaling) for config in found] == [
        (1, None),
        (2, "strong"),
        (4, "weak"),
        (None, None),
    ]
    assert "global_batch" in note_of(found[-1], "no-baseline").message


def test_steps_per_second_give_no_speedup_across_gpus():
    for gpus in (1, 8):
        write(f"logs/x_gpu{gpus}.log", "Step Time : 1.0s\n" * 3)
    assert [(config.speedup, codes(config)) for config in speedups()] == [(None, {"no-baseline"})] * 2


def test_baselines():
    runs_at([100], "1n8g", precision="fp32")
    runs_at([250], "1n8g")
    runs_at([450], "2n8g")
    assert [config.speedup for config in speedups(baseline="8g")] == [1, 1.8, None]
    assert [config.speedup for config in speedups(baseline="precision=FP32")] == approx([2.5, None, 1])
    assert "Found 1n8g and 2n8g; try --baseline 1n8g" in error_of("speedup", "--baseline", "1n1g")
    assert "--by model,mode" in note_of(speedups()[-1], "no-baseline").message
    assert not any(codes(config) for config in benchlog.parse("logs").configs)


@pytest.mark.parametrize(("rate", "doubted"), [(101, True), (500, False), (900, False), (6400, True)])
def test_implausible_speedup(rate, doubted):
    runs_at([100])
    runs_at([rate], "1n8g")
    assert ("implausible-speedup" in codes(speedups()[1])) == doubted


def test_grouping_and_filtering():
    runs_at([100], precision="fp32")
    runs_at([200])
    for options in ({"by": "model"}, {"ignore": ["precision"]}):
        (config,) = benchlog.parse("logs", **options).configs
        assert (config.runs, codes(config)) == (2, {"merged", "noisy-repeats"})
    assert [run.figure("mean") for run in benchlog.parse("logs", where={"precision": "fp32"}).runs] == [100]
    assert len(benchlog.parse("logs", where=["precision=fp32", "precision=fp16"]).runs) == 2
    assert "Found fp16 and fp32" in error_of("table", "--where", "precision=bf16")
    assert "'precision'" in error_of("table", "--by", "precison")


def test_a_config_without_an_ok_run():
    arcface_run(steady(), tail=OOM)
    arcface_run([], "1n8g", tail=OOM)
    assert [(config.runs, codes(config)) for config in speedups()] == [(1, {"failed", "no-baseline"}), (0, {"failed"})]
    assert "out of memory before its first step" in " ".join(cli("table").stdout.split())


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ([100, 100.2, 99.8], [99, 99.2, 98.8], "unchanged"),
        ([100, 100.2, 99.8], [97, 97.2, 96.8], "regressed"),
        ([100, 100.2, 99.8], [103, 103.2, 102.8], "improved"),
        ([100, 105, 95], [96, 101, 91], "inconclusive"),
        ([100, 100, 100], [50, 99, 100], "regressed"),
        ([100, 120, 85], [88, 100, 75], "inconclusive"),
        ([0, 0], [0, 0], "unchanged"),
        ([0], [3], "improved"),
        ([-2, -2], [-3, -3], "regressed"),
        ([100, 100], [97, 97], "regressed"),
        ([100], [96, 96], "unchanged"),
        ([100], [94], "regressed"),
    ],
)
def test_verdicts(old, new, verdict):
    assert judge([Samples(old, new)], None, "higher")[0].verdict == verdict


def test_the_gate_meets_its_error_rates():
    simulation = runpy.run_path(str(ROOT / "benchmarks/gate.py"))
    for suite in simulation["SUITES"].values():
        false_alarms, caught = simulation["shares"](suite, tables=200)
        assert false_alarms <= suite.most_false_alarms + 0.03
        assert caught >= suite.least_caught - 0.06


def verdicts(*args, status):
    rows = strict_json(cli("compare", *args, "--format", "json", status=status).stdout)["comparisons"]
    return {row["labels"].get("model"): row["verdict"] for row in rows}


def test_compare_pairs_configs():
    for model in ("same", "gone", "crashes"):
        write(f"old/{model}/workerlog.0", " - world_size: 1\n" + arcface(steady()))
    for model in ("same", "fresh"):
        write(f"new/{model}/workerlog.0", " - world_size: 1\n" + arcface(steady()))
    write("new/crashes/workerlog.0", OOM)
    expected = {"same": "unchanged", "gone": "missing", "fresh": "added", "crashes": "failed"}
    assert verdicts("old", "new", status=1) == expected
    assert "FAILED" in cli("compare", "old", "new", "--format", "markdown", status=1).stdout


def test_two_logs_pair_whatever_their_names():
    write("before.log", arcface(steady(1000)))
    write("after.log", arcface(steady(1200)))
    assert verdicts("before.log", "after.log", status=0) == {None: "improved"}
    assert verdicts("after.log", "before.log", "--metric", "latency_p99", status=1) == {None: "regressed"}


def test_logs_are_read_with_the_saved_sides_window():
    arcface_run([1000] * 20 + [500] * 80)
    cli("parse", "--warmup", 0, "--until", 20, "-o", "first.json")
    cli("parse", "-o", "auto.json")
    assert verdicts("first.json", "logs", status=0) == verdicts("logs", "first.json", status=0) == {"r50": "unchanged"}
    assert "one window" in error_of("compare", "first.json", "auto.json")
    with pytest.raises(benchlog.BenchlogError, match="window"):
        benchlog.compare(benchlog.load("first.json"), benchlog.load("auto.json"))


def test_extract():
    arcface_run([1.0] * 50 + [100.0, 102.0] * 50 + [1.0])
    arcface_run([1.0] * 50 + [104.0] * 10, repeat=2, tail=OOM)
    arcface_run([1.0] * 40, repeat=3)
    arcface_run([700.0] * 150, "1n8g")
    arcface_run([50.0] * 150, "1n8g", model="r100")
    result = cli("extract", "--log_dir", "logs")
    tree = json.loads(Path("logs/arcface_paddle_result.json").read_text())
    assert json.loads(result.stdout) == tree
    found = {
        (model, size): own["fp16"]["bz100"] for model, sizes in tree["static"].items() for size, own in sizes.items()
    }
    assert found == {
        ("r50", "1n1g"): {"average_speed": 102.5, "median_speed": 102.5, "speedup": 1.0},
        ("r50", "1n8g"): {"average_speed": 700, "median_speed": 700, "speedup": 6.83},
        ("r100", "1n8g"): {"average_speed": 50, "median_speed": 50, "speedup": None},
    }
    assert all(word in result.stderr for word in ("Failed", "Short", "No baseline"))
    arcface_run([1.0] * 150, ratio="1.0")
    assert "sample ratios" in error_of("extract", "--log_dir", "logs")
