import re

import pytest
from helpers import cli, codes, flowing, rows_of, write

import benchlog

SERIES = ["lab_bert_base_fp16_N1C1", "lab_bert_base_fp16_N1C8"]


def study(*names, **options):
    """The config of each name. Its rate is its GPU count."""
    for name in names:
        gpus = re.search(r"(?:C|gpu)([0-9]+)|([0-9]+)gpus", name)
        write(f"logs/{name}.log", f"ips: {gpus[1] or gpus[2]}.0 images/sec\n" * 12)
    results = benchlog.parse("logs", **{"baseline": "auto"} | options)
    configs = {config.members[0].path: config for config in results.configs}
    return [configs[f"logs/{name}.log"] for name in names]


@pytest.mark.parametrize("name", ["base_fp16_gpu32", "bert_gpu32", "gpu32", "base_pytorch_gpu32"])
def test_a_config_joins_the_series_that_is_named_in_another_way(name):
    lone, *series = study(name, *SERIES)
    assert (lone.speedup, lone.efficiency, lone.baseline, codes(lone)) == (32, 1, "1n1g", {"joined"})
    assert lone.labels == lone.members[0].labels
    assert not any(map(codes, series))


@pytest.mark.parametrize(
    "names",
    [
        ["base_fp16_N4C32"],
        ["other/base_fp16_gpu32"],
        ["base_fp16_gpu8"],
        ["large_fp16_gpu32"],
        ["base_fp32_gpu32"],
        ["base_gpu32", "lab_bert_base_fp32_N1C1", "lab_bert_base_fp32_N1C8"],
        ["base_gpu32", "lab_gpu32"],
    ],
)
def test_what_joins_nothing(names):
    assert study(*names, *SERIES)[0].speedup is None


def test_a_joined_baseline_casts_its_doubt_on_the_series():
    configs = study("bert_gpu1", "bert_lab_2gpus", "bert_lab_4gpus")
    assert [(config.speedup, codes(config)) for config in configs] == [(gpus, {"joined"}) for gpus in (1, 2, 4)]


def test_two_lone_configs_that_fit_each_other():
    assert [config.speedup for config in study("bert_gpu1", "bert_fp16_4gpus")] == [1, 4]


def test_the_size_may_stand_in_a_folder():
    assert study("bert_gpu32/train", *(f"{name}/train" for name in SERIES))[0].speedup == 32


def test_only_speedups_over_a_size_are_joined():
    assert study("base_gpu32", *SERIES, baseline=None)[0].speedup is None
    assert study("base_gpu32", *SERIES, baseline="precision=fp16")[0].speedup is None


def test_a_rule_settles_a_join():
    rule = {"match": "base_*", "labels": {"model": "lab_bert_base", "precision": "fp16"}}
    lone = study("base_gpu32", *SERIES, runs=[rule])[0]
    assert (lone.speedup, codes(lone)) == (32, set())


def test_people_see_one_series_and_programs_see_the_labels():
    study("base_fp16_gpu32", *SERIES)
    assert flowing(cli("speedup").stdout).startswith("lab_bert_base · fp16 · images/s topology")
    assert [row["model"] for row in rows_of("speedup")] == ["base", "lab_bert_base", "lab_bert_base"]
    assert len(rows_of("speedup", "--pivot", "topology")) == 1


def test_saved_speedups_keep_their_join():
    study("base_fp16_gpu32", *SERIES)
    cli("speedup", "-o", "saved.json")
    assert benchlog.load("saved.json").configs[0].speedup == 32


def test_a_series_in_another_unit_is_not_joined():
    write("logs/base_gpu32.log", "step: 1, throughput: 32.0 tokens/s\nstep: 2, throughput: 32.0 tokens/s\n")
    study(*SERIES)
    (lone,) = [config for config in benchlog.parse("logs", baseline="auto").configs if config.labels["gpus"] == 32]
    assert (lone.unit, lone.speedup) == ("tokens/s", None)


def test_a_join_that_gives_no_speedup_is_undone():
    study("base_gpu32_gbs100", "bert_base_N1C1_gbs8", "bert_base_N1C8_gbs64")
    assert re.search(r"(?m)^base +100 +32g", cli("speedup").stdout)
