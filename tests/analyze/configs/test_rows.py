import pytest
from helpers import OOM, codes, document, megatron, write

import benchlog


def study(**rates):
    for name, rate in rates.items():
        write(f"logs/{name}.log", f"ips: {rate}.0 images/sec\n" * 12)


def speedups(**options):
    configs = benchlog.parse("logs", **{"baseline": "auto"} | options).configs
    return {config.labels["gpus"]: round(config.speedup, 9) for config in configs}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["model=lab_bert_base"], {1: 1, 8: 7, 32: 24}),
        (["model=lab_*", "gpus=32"], {32: 24}),
        (["model=base"], {32: 24}),
        (["model=gpt"], {1: 1, 2: 2}),
    ],
    ids=["the name in the table", "with a size", "the name in JSON", "another series"],
)
def test_a_joined_row_is_kept_under_either_name(where, expected):
    study(lab_bert_base_N1C1=10, lab_bert_base_N1C8=70, base_gpu32=240, gpt_N1C1=5, gpt_N1C2=10)
    assert speedups(where=where) == expected


def test_every_command_keeps_the_same_runs():
    study(lab_bert_base_N1C1=10, lab_bert_base_N1C8=70, base_gpu32=240)
    flags = ["logs", "--where", "model=lab_bert_base"]
    assert [len(document(command, *flags)["runs"]) for command in ("parse", "table", "speedup")] == [3, 3, 3]


@pytest.mark.parametrize(
    ("where", "expected"),
    [(["gpus=4"], {4: 3}), (["gpus=2", "gpus=4"], {2: 1.8, 4: 3}), (["model=gpt_ddp"], {2: 1.8, 4: 3})],
    ids=["one size", "two sizes", "a series with a shared baseline"],
)
def test_a_row_keeps_its_speedup_where_its_baseline_is_cut(where, expected):
    study(gpt_single_1gpu=100, gpt_ddp_2gpus=180, gpt_ddp_4gpus=300)
    assert speedups(where=where) == expected


def test_where_settles_which_of_two_runs_lends_its_baseline():
    study(gpt_single_1gpu=100, gpt_baseline_1gpu=90, gpt_ddp_2gpus=180)
    assert speedups(where=["model=gpt_ddp", "model=gpt_single"]) == {1: 1, 2: 1.8}


def test_a_table_measures_among_the_rows_that_it_keeps():
    study(gpt_1gpu=100, gpt_2gpus=200, gpt_4gpus=300)
    assert speedups(where=["gpus=2", "gpus=4"], baseline=None) == {2: 1, 4: 1.5}


@pytest.mark.parametrize("options", [{"top": 1}, {"where": "throughput>250"}], ids=str)
def test_the_runs_of_a_row_that_is_cut_go_with_it(options):
    study(gpt_1gpu=100, gpt_2gpus=200, gpt_4gpus=300)
    assert [run.labels["gpus"] for run in benchlog.parse("logs", **options).runs] == [4]


def test_baseline_measures_from_another_size():
    study(gpt_1gpu=100, gpt_2gpus=200, gpt_4gpus=300)
    assert speedups(where=["gpus=2", "gpus=4"], baseline="2g") == {2: 1, 4: 1.5}


def test_a_test_of_runs_also_leaves_them_out_of_the_baseline():
    study(gpt_1gpu_run1=100, gpt_1gpu_run2=50, gpt_2gpus_run1=200, gpt_2gpus_run2=150)
    assert speedups(where=["repeat=2", "gpus=2"]) == {2: 3}


def test_a_label_that_is_pooled_away_chooses_runs():
    study(gpt_fp16_1gpu=100, gpt_fp32_1gpu=50, gpt_fp16_2gpus=200, gpt_fp32_2gpus=75)
    assert speedups(where=["precision=fp32"], ignore="precision") == {1: 1, 2: 1.5}


def test_a_row_keeps_the_run_that_crashed_before_it_printed_its_size():
    write("logs/gpt_run1.log", megatron())
    write("logs/gpt_run2.log", OOM)
    (config,) = benchlog.parse("logs", where="gpus=8").configs
    assert (len(config.members), codes(config)) == (2, {"left-out"})
