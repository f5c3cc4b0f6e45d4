import csv

import pytest
from builders import run
from helpers import cli, codes, megatron, note_of, one_run, write
from msgspec.structs import replace
from pytest import approx

import benchlog
from benchlog import BenchlogError
from benchlog.analyze.configs.derived import check_per, with_derived_metrics
from benchlog.settings import Settings


def test_tflops_and_mfu_from_labels():
    write("logs/gpt_seq1000.log", megatron())
    (config,) = benchlog.parse(set={"params": "10B", "peak_tflops": 960}).configs
    assert (config.tflops_per_gpu, config.mfu) == approx((480, 0.5), rel=0.002)
    cli("parse", "--set", "params=1e10", "-o", "saved.json")
    assert benchlog.parse("saved.json", set={"params": "5e9"}).configs[0].tflops_per_gpu == approx(240, rel=0.002)
    assert codes(benchlog.parse(set={"params": "10B", "peak_tflops": 100}).runs[0]) == {"impossible-mfu"}
    assert "no-flops" in codes(benchlog.parse(write("a.log", megatron()), set={"params": "10B"}).runs[0], "info")


def test_a_price_follows_its_device_and_the_geomean_ends_the_row():
    for model, device, step_ms in [("a", "V100", 1000), ("b", "V100", 1000), ("a", "H100", 500), ("b", "H100", 125)]:
        write(f"logs/{model}_{device}.log", megatron(step_ms))
    rules = [{"match": f"*{device}*", "labels": {"price": price}} for device, price in (("V100", 0.5), ("H100", 2))]
    results = benchlog.parse(runs=rules, per="price", baseline="device=V100", where={"model": "b"}, sort="speedup")
    assert [(one.speedup, one.metrics["throughput_per_price"]) for one in results.configs] == [
        approx((8, 256), rel=0.01),
        approx((1, 128), rel=0.01),
    ]
    flags = ["--baseline", "device=V100", "--pivot", "model", "--columns", "speedup", "--format", "csv"]
    rows = csv.DictReader(cli("speedup", *flags).stdout.splitlines())
    assert [float(row["geomean"]) for row in rows] == approx([4, 1], rel=0.01)


TOKENS = {"unit": "tokens/s"}


@pytest.mark.parametrize(
    ("labels", "fields", "tflops"),
    [
        ({"gpus": 4}, TOKENS, 6),
        ({"gpus": 4}, TOKENS | {"scope": "device"}, 24),
        ({"gpus": 4, "seq_len": 10}, {}, 60),
        ({"gpus": 4, "seq_len": 10}, {"facts": {"tokens_per_sample": 5}}, 30),
        ({"gpus": 4, "seq_len": 10}, {"unit": "steps/s"}, None),
        ({"gpus": 4}, {}, None),
        ({}, TOKENS, None),
        ({"gpus": 4}, TOKENS | {"tflops_per_gpu": 9}, 9),
        ({"gpus": 4}, TOKENS | {"tflops_per_gpu": 9, "facts": {"tflops_from_params": 1}}, 6),
    ],
)
def test_six_flops_a_parameter_and_token(labels, fields, tflops):
    derived = with_derived_metrics(run(4000, {"params": "1e9"} | labels, **fields), Settings())
    assert derived.tflops_per_gpu == approx(tflops)
    assert [one.code for one in derived.notes] == ([] if tflops else ["no-flops"])


@pytest.mark.parametrize(
    ("tflops", "warned"),
    [
        pytest.param(50, set(), id="a quarter of the peak"),
        pytest.param(200, set(), id="the peak"),
        pytest.param(202, {"impossible-mfu"}, id="over the peak"),
    ],
)
def test_mfu_by_the_peak(tflops, warned):
    derived = with_derived_metrics(run(1, {"peak_tflops": 200}, tflops_per_gpu=tflops), Settings())
    assert (derived.mfu, codes(derived)) == (tflops / 200, warned)
    at_a_higher_peak = replace(derived, labels={"peak_tflops": 400})
    assert not with_derived_metrics(at_a_higher_peak, Settings()).notes


@pytest.mark.parametrize(
    ("rate", "labels", "metrics"),
    [(100, {"watts": 4}, {"throughput_per_watts": 25}), (100, {}, {}), (None, {"watts": 4}, {})],
)
def test_a_rate_per_amount(rate, labels, metrics):
    assert with_derived_metrics(run(rate, labels), Settings(per=("watts",))).metrics == metrics


@pytest.mark.parametrize(("labels", "words"), [({}, "Give it with --set"), ({"watts": "many"}, "Make it a number")])
def test_an_amount_must_be_a_number(labels, words):
    with pytest.raises(BenchlogError, match=words):
        check_per([run(1, labels)], ["watts"])


def test_cost_counts_the_gpus():
    write("logs/net_4x4090.log", "ips: 1000.0 images/sec\n" * 12)
    write("logs/net_1x5090.log", "ips: 500.0 images/sec\n" * 12)
    prices = [
        {"match": f"*{device}.log", "labels": {"gpu_hour_price": price}}
        for device, price in ((4090, 0.36), (5090, 0.54))
    ]
    configs = benchlog.parse("logs", runs=prices, sort="cost_per_million").configs
    assert [(one.labels["device"], one.metrics["cost_per_million"]) for one in configs] == [
        ("5090", approx(0.3)),
        ("4090", approx(0.4)),
    ]
    assert "cost per million" in cli("table", "--set", "gpu_hour_price=1").stdout


def test_a_price_keeps_no_series_apart():
    for gpus in (1, 8):
        write(f"logs/net_{gpus}gpus.log", f"ips: {gpus}.0 images/sec\n" * 12)
    prices = [{"match": f"*{gpus}gpus.log", "labels": {"gpu_hour_price": 9 - gpus}} for gpus in (1, 8)]
    assert sorted(config.speedup for config in benchlog.parse("logs", runs=prices).configs) == [1, 8]


@pytest.mark.parametrize("labels", [{"gpu_hour_price": "2"}, {"gpus": 1, "gpu_hour_price": "$2"}])
def test_a_cost_that_cannot_be_derived(labels):
    derived = with_derived_metrics(run(1, labels), Settings())
    assert (codes(derived, "info"), derived.metrics) == ({"no-cost"}, {})


@pytest.mark.parametrize(
    ("price", "lack"), [("2", "The GPU count or the work"), ("dear", "gpu_hour_price is no number")]
)
def test_a_missing_cost_says_what_it_lacks(price, lack):
    (note,) = with_derived_metrics(run(labels={"gpu_hour_price": price}), Settings()).notes
    assert lack in note.seen


@pytest.mark.parametrize(("params", "lack"), [("7B", "tokens a second are unknown"), ("many", "is no number")])
def test_a_run_without_flops_says_what_it_lacks(params, lack):
    found = one_run(megatron(), set={"params": params})
    assert lack in note_of(found, "no-flops").seen


def test_the_time_of_an_epoch_is_one_over_its_rate():
    derived = with_derived_metrics(run(0.025, unit="epochs/s"), Settings())
    assert derived.metrics["epoch_time_s"] == approx(40)
