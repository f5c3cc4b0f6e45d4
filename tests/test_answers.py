"""Ranking, thresholds, failure lists, derived metrics, and tables that are fit to paste."""

import csv

import pytest
from helpers import OOM, arcface, cli, codes, document, error_of, flowing, megatron, steady, write
from pytest import approx

import benchlog


@pytest.fixture
def _jobs():
    for job, (attention, step_ms) in enumerate([("a", 900), ("b", 700), ("c", 800), ("d", 1500)], 11):
        write(
            f"logs/{job}.out", megatron(step_ms, header=f"  attention ...... {attention}\n  hub_token ...... secret\n")
        )
    write("logs/15.err", "  attention ...... e\n" + OOM)


def ranking(*flags):
    return "".join(one["labels"]["attention"] for one in document("table", "--label", "attention", *flags)["configs"])


@pytest.mark.usefixtures("_jobs")
@pytest.mark.parametrize(
    ("flags", "order"),
    [
        (["--sort", "throughput"], "bcade"),
        (["--sort", "latency_p50_ms", "--top", 9], "bcad"),
        (["--top", 2], "bc"),
        (["--where", "latency_p50_ms<850", "--where", "latency_p50_ms > 750"], "c"),
        (["--where", "throughput>=79", "--sort", "throughput_per_gpu"], "bc"),
        (["--where", "gpus<9", "--where", "status=ok"], "abcd"),
    ],
)
def test_sort_top_and_thresholds(flags, order):
    assert ranking(*flags) == order


@pytest.mark.usefixtures("_jobs")
def test_the_same_from_the_settings_file_the_api_and_saved_results():
    write("benchlog.toml", 'label = "attention"\nsort = "throughput"\ntop = 2\nwhere = ["latency_p50_ms>750"]\n')
    assert ranking() == "ca"
    assert [config.labels["attention"] for config in benchlog.parse(top=1).configs] == ["c"]
    cli("parse", "-o", "saved.json")
    assert ranking("saved.json") == "ca"


@pytest.mark.usefixtures("_jobs")
def test_only_the_argument_asked_for_is_stored():
    assert "secret" not in cli("parse", "--label", "attention").stdout


@pytest.mark.usefixtures("_jobs")
def test_the_failure_list():
    shown = flowing(cli("parse", "--where", "status=failed", "--format", "text").stdout)
    assert "OutOfMemoryError: CUDA out of memory logs/15.err:2" in shown


@pytest.mark.usefixtures("_jobs")
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--sort", "latncy_p50_ms"], "Did you mean 'latency_p50_ms'"),
        (["--sort", "mfu"], "no config has a mfu"),
        (["--where", "throughput>1e6"], "It ranges from"),
        (["--where", "throughput<fast"], "NAME<NUMBER"),
        (["--per", "price"], "--set price=NUMBER"),
        (["--per", "price", "--set", "price=cheap"], "number above 0"),
    ],
)
def test_wrong_options(flags, words):
    assert words in error_of("table", *flags)


def test_top_is_for_each_unit():
    for name, rate in (("a", 10), ("b", 20)):
        write(f"logs/{name}.log", f"ips: {rate} images/s\n")
        write(f"logs/{name}_text.log", f"ips: {rate} tokens/s\n")
    assert [config.labels["model"] for config in benchlog.parse(top=1).configs] == ["b", "b_text"]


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


def test_what_long_names_share_is_said_once():
    for name in ("alpha", "beta"):
        write(f"logs/{name}-sdpa-prefetch-compile-no-flight-recorder.log", megatron())
    assert cli("table").stdout.count("flight") == 1


def test_a_label_that_tells_rows_apart_is_shown():
    for name in ("a_2nodes", "a_4nodes", "a_8gpu"):
        write(f"logs/{name}.log", "ips: 5 images/s\n")
    assert "nodes" in cli("table").stdout


def test_a_pivot_joins_spellings_of_a_topology_and_of_a_unit():
    write("logs/a_8gpu_fp16.log", "ips: 5 images/s\n")
    write("logs/a_1n8g_fp32.log", "ips: 5 samples/s\n")
    assert len(cli("table", "--pivot", "precision", "--format", "csv").stdout.splitlines()) == 2


def test_the_hint_for_by_keeps_the_model():
    write("logs/one/net_1gpu.log", arcface(steady()))
    write("logs/two/net_2gpu.log", arcface(steady(1900), 2))
    assert "try --by model" in flowing(cli("speedup").stdout)


def test_labels_keep_their_spelling():
    write("logs/net_bf16_bf16.log", megatron())
    labels = benchlog.parse(set={"mode": "Eager"}).configs[0].labels
    assert (labels["mode"], labels["precision"]) == ("Eager", "bf16")


def test_foreign_files_are_counted_and_possible_logs_named():
    write("logs/a.log", megatron())
    for name in ("b.log", "config.yaml", "notes.txt", "run.sh"):
        write(f"logs/{name}", "nothing here\n")
    assert cli("table").stderr.splitlines() == [
        "Skipped logs/b.log: no known step lines.",
        "Skipped 3 other files with no sign of a run, which --format json lists.",
    ]


@pytest.mark.parametrize("kind", ["ranking", "tradeoff", "scaling"])
def test_a_plot_of_too_many_shows_the_best(kind):
    for index in range(40):
        write(f"logs/model{index:02}x.log", megatron(2000 - 10 * index, 10))
    cli("plot", "--kind", kind, "-o", "a.svg")
    with open("a.svg", encoding="utf-8") as file:
        picture = file.read()
    assert ("model39x" in picture, "model00x" in picture, "of 40" in picture) == (True, False, True)
