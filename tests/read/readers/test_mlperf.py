import json
import os

import pytest
from helpers import cli, codes, document, error_of, flowing, megatron, note_of, submission
from pytest import approx

import benchlog


@pytest.mark.parametrize(
    ("minutes", "options", "score"),
    [
        ([9, 10, 12, 50], {}, 11),
        ([9, 10, 12, None], {"factor": 1.5}, 16.5),
        ([9, 10, None, None], {}, None),
        ([9, 10], {}, None),
        ([1, 2, 3, 4, 5, 6, None, None, None], {"benchmark": "unet3d"}, 5),
    ],
)
def test_the_mlperf_score(minutes, options, score):
    submission("sys", 1, minutes, **options)
    cli("parse", "-o", "saved.json")
    for path in ("logs", "saved.json"):
        (config,) = benchlog.parse(path).configs
        assert (config.metrics.get("mlperf_score_min"), "no-score" in codes(config)) == (score, score is None)


def test_one_submitters_systems_are_a_series():
    submission("8xH100_n2", 2, [20, 20, 20], "bert")
    submission("8xH100_n8", 8, [6, 6.25, 7], "bert")
    large = document("speedup")["configs"][1]
    assert (large["labels"]["topology"], large["speedup"], large["efficiency"]) == ("8n8g", approx(3.2), approx(0.8))
    assert document("compare", "logs", "logs")["metric"] == "mlperf_score_min"
    cli("report", "-o", "a.html")


@pytest.mark.parametrize("name", ["result_250304100000123_0{}.txt", "result_job{}.txt", "result_{}.log"])
def test_results_under_any_name_and_two_systems_of_one_size(name):
    submission("air_8xH100_n2", 2, [9, 10, 50], name=name, factor=1.5)
    submission("water_8xH100_n2", 2, [7, 8, 9], name=name)
    results = benchlog.parse()
    scores = [(config.labels["system"], config.runs, config.metrics["mlperf_score_min"]) for config in results.configs]
    assert scores == [("air_8xH100_n2", 3, 15), ("water_8xH100_n2", 3, 8)]
    assert results.skipped == ()


@pytest.mark.parametrize("steps", [40, 6000])
def test_a_result_keeps_the_figures_of_its_steps(steps):
    """A long log is left to its leading format, which must not hide `run_stop`."""
    submission("sys", 1, [2], steps=megatron([500] * (steps - 9) + [90_000] + [500] * 8, steps))
    (run,) = benchlog.parse().runs
    assert (run.kind, run.format, run.status, codes(run)) == ("mlperf", "mlperf", "ok", set())
    assert (run.latency_ms["p50"], run.throughput["median"]) == approx((500, 128), rel=0.01)
    assert (run.metrics["time_to_train_min"], "stalls" in codes(run, "info")) == (2, True)


def test_the_score_leads_and_results_pool_and_pair_in_any_unit():
    submission("small", 1, [20, 20, 20])
    submission("large", 4, [6, 6.25, 7])
    before = [cli(command).stdout for command in ("table", "speedup")]
    cli("parse", "-o", "old.json")
    submission("small", 1, [20, 20], steps="".join(megatron(500).splitlines(keepends=True)[::2]))
    submission("large", 4, [6], steps="step:  2  loss:  2.75  tps: 900\n")
    assert [cli(command).stdout for command in ("table", "speedup")] == before
    assert [(config["runs"], config["unit"]) for config in document("table")["configs"]] == [
        (3, "samples/s"),
        (3, "tokens/s"),
    ]
    compared = document("compare", "old.json", "logs", "--strict")
    assert (compared["metric"], [row["verdict"] for row in compared["comparisons"]]) == (
        "mlperf_score_min",
        ["unchanged"] * 2,
    )
    assert "28,800" in cli("table", "--metric", "throughput_median").stdout
    assert [config["speedup"] for config in document("speedup", "--metric", "throughput_median")["configs"]] == [
        None
    ] * 2
    cli("report", "-o", "a.html")


def test_github_benchmark_gets_a_figure_that_is_better_when_bigger():
    submission("a", 1, [None])
    assert "no config has a throughput" in error_of("parse", "--format", "github-benchmark")
    submission("b", 2, [9, 10, 50])
    submission("c", 4, [5])
    entries = json.loads(cli("table", "--format", "github-benchmark").stdout)
    assert [(entry["unit"], entry["value"]) for entry in entries] == [("trainings/day", 144), ("trainings/day", 288)]


def test_outliers_go_by_the_time_to_train():
    for system, minutes in {"a": 10, "b": 10.01, "c": 10.02, "d": 13}.items():
        submission(system, 1, [minutes] * 5)
    found = benchlog.outliers("logs", across="system")
    assert (found.metric, found.members[0].name, found.members[0].verdict) == ("time_to_train_min", "d", "slow")


def test_a_system_file_that_may_not_be_looked_at_is_warned_of(monkeypatch):
    submission("sys", 1, [9])
    stat = os.stat

    def guarded(path, **options):
        if str(path).endswith("sys.json"):
            raise PermissionError(13, "Permission denied")
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", guarded)
    (run,) = benchlog.parse("logs/org/results").runs
    assert note_of(run, "unreadable-file").finding == "sys.json cannot be read: Permission denied."


def test_a_table_shows_the_factor_between_a_score_and_its_times():
    submission("air", 1, [9, 10, 50], factor=1.5)
    assert "score min time to train min scaling factor 1n8g 3 15.00 10.00 1.5000" in flowing(cli("table").stdout)
    assert document("parse")["runs"][0]["facts"]["system"] == "air"


def test_hpc_results_have_strong_or_weak_above_the_benchmark():
    submission("small", 2, [20, 20, 20], "strong/deepcam")
    submission("large", 8, [8, 8, 8], "strong/deepcam")
    submission("large", 8, [50, 50, 50], "weak/deepcam")
    rows = [(one["labels"]["variant"], one["labels"]["gpus"], one["speedup"]) for one in document("speedup")["configs"]]
    assert rows == [("strong", 16, 1), ("strong", 64, approx(2.5)), ("weak", 64, None)]
