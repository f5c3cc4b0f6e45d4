import pytest
from helpers import labels_of, megatron, write

import benchlog


@pytest.mark.parametrize(
    "paths",
    [
        ("x/train.log", "x/run.log"),
        ("x/1", "x/2"),
        ("x_1.log", "x_2.log"),
        ("fp16/x_fp32.log", "bf16/x_fp32.log"),
        ("x_lora_rank8.log", "x_lora_rank16.log"),
        ("2024-01-01/x.log", "2024-02-01/x.log"),
    ],
)
def test_runs_without_a_mark_are_no_repeats(paths):
    assert labels_of(*paths)[1] == [1, 1]


@pytest.mark.parametrize("marks", [("run1", "run2"), ("seed_1", "seed_2"), ("20240101_120000", "01-02-2024_10-00-00")])
def test_a_mark_makes_repeats(marks):
    assert labels_of(*(f"x_{mark}.log" for mark in marks)) == ([{"model": "x"}] * 2, [2])


def test_setting_a_label_does_not_pool_different_experiments():
    labels, runs = labels_of("vgg_run1.log", "resnet_run2.log", set={"model": "cnn"})
    assert (runs, [own["variant"] for own in labels]) == ([1, 1], ["resnet", "vgg"])


def test_repeats_that_differ_in_a_fact_get_it_as_a_label():
    for repeat, size in enumerate((1, 1, 4), 1):
        write(f"logs/gpt_run{repeat}.log", megatron(header=f"tensor-model-parallel size: {size}\n"))
    assert [(config.labels["tp"], config.runs) for config in benchlog.parse().configs] == [("1", 2), ("4", 1)]
