import pytest
from helpers import labels_of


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


def test_layout():
    (labels,), _ = labels_of("a/net-junk-K4.out", layout="{team}/{model}-*-K{gpus}.out")
    assert labels == {"model": "net", "team": "a", "topology": "4g", "gpus": 4}


@pytest.mark.parametrize(
    ("path", "layout"),
    [
        ("net_4nodes_8gpus_per_node.log", None),
        ("4nodes/net_8gpuspn.log", None),
        ("net-4-8.log", "{model}-{nodes}-{gpus_per_node}.log"),
    ],
)
def test_gpus_per_node(path, layout):
    (labels,), _ = labels_of(path, layout=layout)
    assert labels == {"model": "net", "topology": "4n8g", "nodes": 4, "gpus": 32}
