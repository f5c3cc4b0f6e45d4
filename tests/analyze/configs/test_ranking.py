from pathlib import Path

import pytest
from builders import config
from helpers import OOM, cli, document, error_of, flowing, megatron, rows_of, write
from pytest import approx

import benchlog
from benchlog.analyze.configs.ranking import ranked, within
from benchlog.settings import Settings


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
        (["--where", "latency_p50_ms<0.85s", "--where", "latency_p50_ms > 750,000 us"], "c"),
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
        (["--where", "throughput>1s"], "throughput>1s cannot be read: throughput is in samples/s"),
        (["--where", "spread<5"], "spread is a share, such as 80%"),
        (["--where", "throughput>1,5"], "NAME<NUMBER"),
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


@pytest.mark.parametrize(
    ("options", "models"),
    [
        ({}, "abcd"),
        ({"sort": "throughput"}, "bacd"),
        ({"top": 1}, "bc"),
        ({"sort": "price"}, "abcd"),
        ({"where": {"throughput": [">2"]}}, "bc"),
        ({"where": {"throughput": [">=2"]}}, "abc"),
        ({"where": {"price": ["<7"]}}, "a"),
        ({"where": {"price": ["<=7"]}}, "ab"),
    ],
)
def test_bounds_and_order(options, models):
    configs = [
        config(2, model="a", price=5),
        config(3, model="b", price=7),
        config(9, fields={"unit": "tokens/s"}, model="c"),
        config(None, model="d"),
    ]
    settings = Settings(**options)
    assert "".join(one.labels["model"] for one in ranked(within(configs, settings.bounds()), settings)) == models


def test_a_config_with_no_ok_run_is_never_the_best():
    write("logs/crashed.log", megatron(100, planned=99) + OOM)
    write("logs/fast.log", megatron(500))
    write("logs/slow.log", megatron(1000))
    assert [row["model"] for row in rows_of("table", "--sort", "throughput")] == ["fast", "slow", "crashed"]
    assert [row["model"] for row in rows_of("table", "--top", 1)] == ["fast"]
    cli("report", "-o", "a.html")
    assert "by fast" in Path("a.html").read_text()
    assert "by crashed" not in Path("a.html").read_text()


@pytest.mark.parametrize("crashed", ["b_fp32", "b_fp16"])
def test_a_speedup_of_or_over_a_crash_is_no_part_of_a_geomean(crashed):
    for name, step_ms in {"a_fp32": 1000, "a_fp16": 500, "b_fp32": 8000, "b_fp16": 500}.items():
        write(f"logs/{name}.log", megatron(step_ms, planned=99) + OOM * (name == crashed))
    rows = rows_of("speedup", "--baseline", "precision=fp32", "--pivot", "model", "--columns", "speedup")
    assert float(next(row for row in rows if row["precision"] == "fp16")["geomean"]) == approx(2, rel=0.01)


@pytest.mark.parametrize(("tail", "is_named"), [("", True), (OOM, False)])
def test_a_report_names_no_efficiency_over_a_crash(tail, is_named):
    write("logs/gpt_1n8g.log", megatron(1000, planned=99) + tail)
    write("logs/gpt_2n8g.log", megatron(520).replace("size: 8", "size: 16"))
    cli("report", "-o", "a.html")
    assert ("Efficiency is 96%" in Path("a.html").read_text()) == is_named
