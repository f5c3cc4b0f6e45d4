import pytest
from builders import config, pooled, run, said
from helpers import (
    OOM,
    SHORT_LOG,
    arcface_run,
    cli,
    codes,
    error_of,
    note_of,
    results_of,
    runs_at,
    speedups,
    steady,
    write,
)
from pytest import approx

import benchlog
from benchlog.analyze.configs.pooling import configs_of
from benchlog.model.notes import note
from benchlog.settings import Settings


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


def test_a_crash_before_the_header_joins_its_config():
    write("logs/net_run1/workerlog.0", "x - world_size: 1\nx - batch_size: 100\n" + SHORT_LOG)
    write("logs/net_run2/workerlog.0", OOM)
    (config,) = benchlog.parse("logs").configs
    assert (config.runs, codes(config)) == (1, {"left-out"})


@pytest.mark.parametrize(
    ("rates", "figures"),
    [((), [None] * 5), ((4,), [4, 4, None, 4, 4]), ((1, 3), [2, 2, 2**0.5, 1, 3]), ((1, 2, 9), [4, 2, 19**0.5, 1, 9])],
)
def test_the_spread_of_repeats(rates, figures):
    throughput = config(*rates or [None]).throughput
    assert [throughput[name] for name in ("mean", "median", "stdev", "min", "max")] == approx(figures)


@pytest.mark.parametrize(
    ("rates", "warned"),
    [
        pytest.param((100,), set(), id="a single run"),
        pytest.param((100, 104.9), set(), id="4.9% apart"),
        pytest.param((100, 105.1), {"noisy-repeats"}, id="5.1% apart"),
    ],
)
def test_noisy_repeats(rates, warned):
    assert codes(config(*rates)) == warned


def test_the_rate_of_one_gpu():
    assert config(800, gpus=8).throughput_per_gpu == 100
    assert config(800, fields={"scope": "device"}, gpus=8).throughput_per_gpu == 800


def test_runs_that_are_left_out_are_named():
    crashed = run(50, status="failed", repeat="2", notes=(note("failed", "It crashed.", "b.log", 7),))
    found = pooled(run(), crashed, run(None, path="logs/c.log"))
    assert (found.runs, found.throughput["median"]) == (1, 100)
    seen = "2 of 3 runs left out: repeat 2 (it crashed) and c.log (it has no figure)."
    assert said(note_of(found, "left-out")) == (seen, 7)
    assert note_of(pooled(run(), run(None, path="c.log"), crashed), "left-out").file == "c.log"


def test_a_config_without_a_sound_run():
    assert note_of(pooled(run(status="short")), "short").seen.endswith("come from runs that are not.")
    assert [one.seen for one in pooled(run(None)).notes] == ["No run is ok, so there is no figure."]


@pytest.mark.parametrize(
    ("fields", "runs"),
    [
        ({"metrics": {"x": 2}}, 1),
        ({"step_ms": 2}, 1),
        ({}, 0),
        ({"step_ms": 2, "status": "failed"}, 0),
        ({"step_ms": 2, "basis": "step"}, 0),
    ],
)
def test_a_result_without_a_throughput(fields, runs):
    assert pooled(run(None, **{"status": "ok", "basis": "summary"} | fields)).runs == runs


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, [1, 1, 1, 1]),
        ({"ignore": ("tag",)}, [2, 1, 1]),
        ({"by": ("model",)}, [2, 1, 1]),
        ({"ignore": ("nodes",)}, [1, 1, 2]),
        ({"ignore": ("gpus",)}, [3, 1]),
    ],
)
def test_what_pools(options, sizes):
    names = [("1n1g", "a"), ("1n1g", "b"), ("1n8g", "a"), ("2n4g", "a")]
    configs = configs_of([run(1, {"topology": topology, "tag": tag}) for topology, tag in names], Settings(**options))
    assert sorted(one.runs for one in configs) == sorted(sizes)
    assert all(("merged" in codes(one) | codes(one, "info")) == (one.runs > 1) for one in configs)


@pytest.mark.parametrize(("gpus", "sizes"), [((1,), [2]), ((1, 2), [1, 1, 1])])
def test_a_run_without_steps_joins_the_one_config_it_could_be_of(gpus, sizes):
    runs = [run(None, {"model": "a"}), *(run(1, {"model": "a", "gpus": count}) for count in gpus)]
    assert [len(one.members) for one in configs_of(runs, Settings())] == sizes


def test_evaluation_comes_last():
    configs = configs_of([run(1, {"model": "a"}, phase="eval"), run(1, {"model": "b"})], Settings())
    assert [one.phase for one in configs] == ["train", "eval"]


def test_a_metric_named_as_a_servers_does_not_make_one():
    assert not pooled(run(metrics={"requests_per_s": 4})).traits.has_load
    assert pooled(run(kind="serving")).traits.has_load


def test_noisy_times_are_named_as_times():
    (config,) = results_of("gpus,seed,epoch_time_s / 1,1,40.0 / 1,2,50.0").configs
    assert note_of(config, "noisy-repeats").seen == "The runs are 25.0% apart, from 40 to 50 s."
