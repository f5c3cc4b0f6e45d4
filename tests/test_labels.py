import os

import pytest
from helpers import OOM, arcface, arcface_run, codes, one_run, steady, write
from hypothesis import given
from hypothesis import strategies as st

import benchlog
from benchlog.discover.tokens import read_name

LOG = arcface(steady(count=12))
TOKENS = {
    "4n8g": {"nodes": 4, "gpus": 32},
    "bs256": {"batch_size": 256},
    "gbs512": {"global_batch": 512},
    "pure_fp16": {"precision": "pure_fp16"},
    "tp4pp1dp2": {"tp": "4", "pp": "1", "dp": "2"},
    "seq2048": {"seq_len": 2048},
    "v100": {"device": "V100"},
    "pytorch": {"framework": "pytorch"},
    "static": {"mode": "static"},
}


def labels_of(*paths, given=("logs",), **options):
    for path in paths:
        write(f"logs/{path}", LOG)
    results = benchlog.parse(given, **options)
    return [run.labels for run in results.runs], [config.runs for config in results.configs]


@given(st.permutations([*TOKENS, "resnet"]), st.integers(0, 10), st.sampled_from("_-."), st.booleans())
def test_tokens_in_any_order_and_case(order, count, separator, upper):
    parts = [part.upper() if upper and part in TOKENS else part for part in order[:count]]
    name = read_name(separator.join(parts) + ".log")
    assert name.labels == {key: value for part in order[:count] for key, value in TOKENS.get(part, {}).items()}
    assert name.words == ("resnet" if "resnet" in parts else "")


@given(st.text(max_size=40))
def test_any_name_can_be_read(text):
    name = read_name(text)
    assert len(name.words) <= len(text)
    assert all(value > 0 for value in name.labels.values() if isinstance(value, int))


@pytest.mark.parametrize(
    ("name", "labels", "words"),
    [
        ("x_N4C32", {"nodes": 4, "gpus": 32}, "x"),
        ("8xH100_x", {"gpus": 8, "device": "H100"}, "x"),
        ("8xH100_gpu1", {"gpus": 1, "device": "H100"}, ""),
        ("r50_8xb32_in1k", {"gpus": 8, "batch_size": 32}, "r50_in1k"),
        ("x_amp_fp16", {"precision": "amp_fp16"}, "x"),
        ("x_bs512_mbs1", {"batch_size": 1}, "x_bs512"),
        ("efficientnet_b4_bs0.5_gpu0_fp16x", {}, "efficientnet_b4_bs0.5_gpu0_fp16x"),
    ],
)
def test_tokens(name, labels, words):
    assert (read_name(name).labels, read_name(name).words) == (labels, words)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "arcface_paddle_mobile_net_dynamic_pure_fp16_r1.0_bz64_16n8g_id2/workerlog.0",
            {"model": "mobile_net", "mode": "dynamic", "precision": "pure_fp16", "sample_ratio": "1.0", "gpus": 128},
        ),
        ("mxnet/2n8g/r50_b128_fp32_3.log", {"model": "r50", "framework": "mxnet", "batch_size": 128, "nodes": 2}),
        ("Seg_hr_bs8_fp16_DP_N4C32_log", {"model": "Seg_hr", "mode": "dp", "topology": "4n8g"}),
        ("nightly/bert_gpu8/train.log.gz.txt", {"model": "bert", "topology": "8g"}),
        ("vit/slurm-4711.out", {"model": "vit", "variant": "slurm-4711"}),
    ],
)
def test_paths(path, expected):
    (labels,), _ = labels_of(path)
    assert expected.items() <= labels.items()


def test_the_parent_gives_tokens_but_no_words():
    (labels,), _ = labels_of("study_fp16/train.log", given=["logs/study_fp16"])
    assert labels == {"precision": "fp16"}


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


def test_layout():
    (labels,), _ = labels_of("a/net-junk-K4.out", layout="{team}/{model}-*-K{gpus}.out")
    assert labels == {"model": "net", "team": "a", "topology": "4g", "gpus": 4}


def test_the_header_fills_in_and_conflicts_are_noted():
    log = "x - world_size: 8\nx - batch_size: 100\n" + arcface(steady(), gpus=8)
    assert one_run(log, "net.log").labels == {"model": "net", "batch_size": 100, "topology": "8g", "gpus": 8}
    assert codes(one_run(log, "net_bs64.log")) == {"label-conflict"}
    assert codes(one_run(log, "net_bs64.log", set={"batch_size": 64})) == set()


def test_a_crash_before_the_header_joins_its_config():
    write("logs/net_run1/workerlog.0", "x - world_size: 1\nx - batch_size: 100\n" + LOG)
    write("logs/net_run2/workerlog.0", OOM)
    (config,) = benchlog.parse("logs").configs
    assert (config.runs, codes(config)) == (1, {"left-out"})


def test_links_and_overlapping_paths_count_a_run_once():
    log = arcface_run(steady())
    os.symlink(log.parent.name, "logs/a_latest")
    os.symlink(".", "logs/loop")
    results = benchlog.parse(["logs", log.parent])
    assert [run.path for run in results.runs] == [str(log.parent)]
    assert {entry.path for entry in results.skipped} == {"logs/a_latest", "logs/loop"}
