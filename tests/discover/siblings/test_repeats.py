import pytest
from helpers import named, write

import benchlog


@pytest.mark.parametrize(
    ("paths", "repeats"),
    [
        ("net_10826.out net_10827.out", ["10826", "10827"]),
        ("25510_gpt_1gpu.out 25516_bert_2gpu.out", ["25510", "25516"]),
        ("net-out.851887 net-out.851925", ["851887", "851925"]),
        ("gpt2.108260.out gpt2.108261.out", ["108260", "108261"]),
        ("net_10826.out net_10827.err", ["10826", "10827"]),
        ("net.o851887 net.o851925", ["851887", "851925"]),
        ("8gpus/slurm-108260.out 8gpus/slurm-108261.out", ["108260", "108261"]),
        ("net/108260/train.log net/108261/train.log", ["108260", "108261"]),
        ("net_10001.log net_10002.log net_10500.log", ["10001", "10002", "10500"]),
    ],
)
def test_a_job_id(paths, repeats):
    runs = named(*paths.split())
    assert [run.repeat for run in runs] == repeats
    assert not any(run.repeat in str(run.labels) for run in runs)


@pytest.mark.parametrize(
    "paths",
    [
        "net_1082.out net_1083.out",
        "net_10826.out",
        "net_010826.out net_010827.out",
        "net_lr0.12345.log net_lr0.12346.log",
        "net_12345.5.log net_12346.5.log",
        "net_10001.log net_10500.log",
        "net_16384.log net_32768.log net_50257.log",
        "net_step_12345.log net_step_23456.log",
        "net_12345_steps.log net_23456_steps.log",
        "net_h12345.log net_h23456.log",
        "checkpoint-31250/net.log checkpoint-46875/net.log",
        "slurm-108260.out slurm-108261.out",
        "gpt_20260504.log bert_20260504.log gpt_20260505.log",
        "20260504/net_g1.log 20260504/net_g2.log 20260505/net_g1.log",
    ],
)
def test_what_is_no_job_id(paths):
    assert not any(run.repeat for run in named(*paths.split()))


def test_a_folder_with_its_id_and_its_size_may_hold_several_logs():
    runs = named(*(f"net_8gpus_{job}/{name}.log" for job in (10826, 10827) for name in ("gpt", "bert")))
    assert [run.repeat for run in runs] == ["10826", "10826", "10827", "10827"]


def test_a_job_that_printed_no_step_is_a_broken_repeat():
    named("net_10826.out", "net_10827.out")
    write("logs/net_10828.out", "loading modules\n")
    (config,) = benchlog.parse("logs").configs
    assert (config.runs, [run.status for run in config.members]) == (2, ["ok", "ok", "empty"])


def indexed(template, indices, models=("gpt", "bert")):
    return [run.repeat for run in named(*(template.format(model, index) for model in models for index in indices))]


@pytest.mark.parametrize("template", ["{}_{}.log", "{}_r{}_x.log", "{}/result_{}.txt", "{}/{}/train.log"])
@pytest.mark.parametrize("indices", ["012", "123"])
def test_a_repeat_index(template, indices):
    assert indexed(template, indices) == list(indices) * 2


@pytest.mark.parametrize(
    ("template", "indices"),
    [
        ("{}_{}.log", "12"),
        ("{}_{}.log", "234"),
        ("{}_{}.log", "124"),
        ("{}_{}.log", "12348"),
        ("{}_{}_x.log", "123"),
        ("{}_zero{}.log", "123"),
        ("{}_zero_{}.log", "123"),
        ("{}_fold_{}.log", "012"),
        ("{}_lr_0.{}.log", "123"),
        ("{}_v1.{}.log", "123"),
        ("{}/version_{}/metrics.log", "012"),
    ],
)
def test_what_is_no_repeat_index(template, indices):
    assert not any(indexed(template, indices))


def test_an_index_needs_two_configs_and_no_other_mark():
    assert not any(indexed("{}_{}.log", "123", ["gpt"]))
    assert set(indexed("seed7/{}_{}.log", "123")) == {"7"}


def test_a_config_with_fewer_repeats_follows_its_relatives():
    indexed("{}_{}.log", "123")
    assert [run.repeat for run in named("vit_1.log", "vit_2.log", "llama_2.log")] == ["1", "2", None]


@pytest.mark.parametrize(
    ("jobs", "are_ids"),
    [pytest.param(8, False, id="one in nine shares it"), pytest.param(9, True, id="one in ten shares it")],
)
def test_one_run_in_ten_may_share_its_id(jobs, are_ids):
    runs = named("bert_10821.log", *(f"gpt_{10821 + index}.log" for index in range(jobs)))
    assert all(run.repeat for run in runs) == are_ids


@pytest.mark.parametrize(("file", "repeat"), [("train.log", "1"), ("resnet.log", None), ("fp16.log", None)])
def test_a_bare_number_is_an_index_only_with_nothing_telling_below_it(file, repeat):
    first, *_ = named(*(f"{model}/{index}/{file}" for model in ("bert", "gpt") for index in (1, 2, 3)))
    assert first.repeat == repeat


@pytest.mark.parametrize(
    "numbers", [pytest.param((12500, 13500), id="steps of checkpoints"), pytest.param((12800, 13312), id="sizes")]
)
def test_round_numbers_are_no_job_ids(numbers):
    assert [run.repeat for run in named(*(f"net_{number}.log" for number in numbers))] == [None, None]


def test_a_family_without_indices_hides_no_later_one():
    indexed = [f"z/{model}_{index}.log" for model in ("bert", "gpt") for index in (1, 2, 3)]
    _, first, *_ = named("a/7/train.log", *indexed)
    assert first.repeat == "1"
