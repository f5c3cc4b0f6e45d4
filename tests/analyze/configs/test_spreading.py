"""Series that share a baseline."""

import re

import pytest
from helpers import cli, codes, drawn, flowing, results_of, write

import benchlog


def baselines(*names, headers=()):
    """The file of each name's baseline. A rate is 100 a GPU."""
    for index, name in enumerate(names):
        gpus = int(re.search(r"(\d+)gpu", name)[1])
        write(f"logs/{name}.log", dict(headers).get(index, "") + f"\nips: {100 * gpus}.0 images/sec\n" * 12)
    configs = {config.members[0].path: config for config in benchlog.parse("logs", baseline="auto").configs}
    bases = (configs[f"logs/{name}.log"].base for name in names)
    return [base and base.members[0].path.removeprefix("logs/").removesuffix(".log") for base in bases]


@pytest.mark.parametrize(
    ("single", "spread"),
    [
        *((f"gpt_{word}_1gpu", "gpt_ddp_2gpu") for word in ("single", "serial", "baseline", "base", "none", "no_ddp")),
        *(
            ("gpt_1gpu", f"gpt_{word}_2gpu")
            for word in ("fsdp", "zero2", "zero_stage_3", "horovod", "DataParallel", "tp2")
        ),
        ("gpt_single_1gpu", "gpt_2gpu"),
        ("gpt_base_1gpu", "gpt_dp2_2gpu"),
        ("single/gpt_1gpu", "fsdp_full_shard/gpt_2gpu"),
        ("bert_base_1gpu", "bert_base_ddp_2gpu"),
        ("gpt_deepspeed_1gpu", "gpt_deepspeed_zero3_2gpu"),
        ("baseline_1gpu_bs8_fp16", "ddp_2gpu_bs8_fp16"),
        ("gpt_single_1gpu_bs8_gbs8", "gpt_ddp_2gpu_bs4_gbs8"),
    ],
)
def test_the_names_differ_only_in_how_the_work_is_spread(single, spread):
    assert baselines(single, spread) == [single, single]


@pytest.mark.parametrize(
    ("single", "spread"),
    [
        ("bert_single_1gpu", "gpt_ddp_2gpu"),
        ("gpt_fsdp_1gpu", "gpt_ddp_2gpu"),
        ("gpt_ddp_1gpu", "gpt_2gpu"),
        ("gpt_single_1gpu", "gpt_ddp_flash_2gpu"),
        ("gpt_1gpu", "gpt_zero_shot_2gpu"),
        ("bert_base_1gpu", "bert_2gpu"),
        ("bert_1gpu", "bert_base_ddp_2gpu"),
        ("gpt_single_1gpu_fp32", "gpt_ddp_2gpu_fp16"),
        ("gpt_single_1gpu", "gpt_ddp_2gpu_fp16"),
        ("gpt_single_1gpu", "gpt_ddp_2gpu_bs8"),
        ("gpt_single_1gpu_bs8", "gpt_ddp_2gpu"),
        ("gpt_single_1gpu_bs8", "gpt_ddp_2gpu_bs16"),
        ("gpt_single_1gpu_gbs8", "gpt_ddp_2gpu_gbs24"),
        ("gpt_single_2gpu", "gpt_ddp_4gpu"),
    ],
)
def test_what_shares_no_baseline(single, spread):
    assert baselines(single, spread) == [None, None]


@pytest.mark.parametrize(
    ("names", "base"),
    [
        pytest.param(["gpt_ddp_1gpu", "gpt_single_1gpu"], "gpt_ddp_1gpu", id="its own wins"),
        pytest.param(["gpt_1gpu", "gpt_single_1gpu"], None, id="two fit"),
    ],
)
def test_among_several_configs_on_one_gpu(names, base):
    assert baselines("gpt_ddp_4gpu", *names)[0] == base


def test_the_closest_config_on_one_gpu_wins():
    assert baselines("deepspeed_zero3_4gpu", "single_1gpu", "deepspeed_1gpu")[0] == "deepspeed_1gpu"


def test_a_batch_that_follows_the_size_is_met_at_one_gpu():
    names = "ddp_2gpu_bs128", "ddp_4gpu_bs64", "single_1gpu_bs256", "single_1gpu_bs128"
    assert baselines(*names) == ["single_1gpu_bs256"] * 3 + [None]


def test_a_batch_that_only_one_script_prints_parts_no_series():
    assert baselines("gpt_1gpu", "gpt_2gpu", headers={1: "Batch size per GPU: 8"}) == ["gpt_1gpu"] * 2


def test_a_field_may_say_how_the_work_is_spread():
    rows = "Local No DDP,1,0,100 / Bucketed DDP,2,0,190 / megatron_tp,2,0,150 / fsdp,2,0,180 / fsdp,2,1,120"
    results = results_of(f"strategy,gpus,checkpointing,tokens_per_s / {rows}", baseline="auto")
    assert sorted(config.speedup or 0 for config in results.configs) == pytest.approx([0, 1, 1.5, 1.8, 1.9])


def test_the_table_names_the_baseline_and_each_series_keeps_its_name():
    baselines("gpt_single_1gpu", "gpt_ddp_2gpu", "gpt_ddp_4gpu", "gpt_fsdp_2gpu")
    assert flowing(cli("speedup", "--strict").stdout).count("Speedup is over gpt_single · 1n1g.") == 1
    configs = benchlog.parse("logs").configs
    assert [(config.speedup, config.baseline, codes(config)) for config in configs] == [
        (speedup, "1n1g", set()) for speedup in (2, 4, 2, 1)
    ]
    (legend,) = drawn("scaling", "logs", baseline="auto").legends
    assert [text.get_text() for text in legend.get_texts()][:2] == ["gpt_ddp", "gpt_fsdp"]
