import pytest
from builders import config
from helpers import OOM, cli, document, error_of, flowing, megatron, write

import benchlog
from benchlog.analyze.configs.ranking import ranked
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
    assert "".join(one.labels["model"] for one in ranked(configs, Settings(**options))) == models
