import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchlog.discover.tokens import read_name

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
        ("8xH100SXM5_x", {"gpus": 8, "device": "H100"}, "x"),
        ("x_global_bs256", {"global_batch": 256}, "x"),
        ("x_total_bs256", {"global_batch": 256}, "x"),
        ("x_effective_batch_256", {"global_batch": 256}, "x"),
        ("x_bs8_accum4", {"batch_size": 8, "accumulation": "4"}, "x"),
        ("x_grad_accum_steps_4", {"accumulation": "4"}, "x"),
        ("fsdp+accum4", {"accumulation": "4"}, "fsdp"),
        ("x_accum_4_gpus", {"gpus": 4}, "x_accum"),
        ("x_run_4_gpus", {"gpus": 4}, "x_run"),
        ("x_32_batch_4_gpus", {"gpus": 4}, "x_32_batch"),
        ("x_amp_fp16", {"precision": "amp_fp16"}, "x"),
        ("x_bs512_mbs1", {"batch_size": 1}, "x_bs512"),
        ("efficientnet_b4_bs0.5_gpu0_fp16x", {}, "efficientnet_b4_bs0.5_gpu0_fp16x"),
    ],
)
def test_tokens(name, labels, words):
    assert (read_name(name).labels, read_name(name).words) == (labels, words)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("world4", {"gpus": 4}),
        ("world_size_4", {"gpus": 4}),
        ("nnode64", {"nodes": 64}),
        ("num_nodes=2", {"nodes": 2}),
        ("single_gpu", {"gpus": 1}),
        ("two-nodes", {"nodes": 2}),
        ("8npus", {"gpus": 8}),
        ("8gpus_per_node", {"gpus_per_node": "8"}),
        ("nproc_per_node_4", {"gpus_per_node": "4"}),
        ("1nodes4gpus", {"nodes": 1, "gpus": 4}),
        ("2nodes4rankspn8gpus", {"nodes": 2, "ranks_per_node": "4", "gpus": 8}),
        ("nodes2gpus8", {"nodes": 2, "gpus": 8}),
        ("nodes_2_gpus_8", {"nodes": 2, "gpus": 8}),
        ("2_nodes_8_gpus", {"nodes": 2, "gpus": 8}),
        ("bs_8_gpus_2", {"batch_size": 8, "gpus": 2}),
        ("run_1_gpus_2", {"gpus": 2}),
        ("2x8gpus", {"nodes": 2, "gpus": 16}),
        ("2x4xH100", {"nodes": 2, "gpus": 8, "device": "H100"}),
        ("2x3090", {"gpus": 2, "device": "3090"}),
        ("4Mi300x", {"gpus": 4, "device": "MI300X"}),
        ("rtx4090_x_2", {"gpus": 2, "device": "RTX4090"}),
        ("dgxb200x8", {"gpus": 8, "device": "B200"}),
    ],
)
def test_a_count_with_a_clear_key(name, labels):
    read = read_name(f"net_{name}.log")
    assert (read.labels, read.words) == (labels, "net")


@pytest.mark.parametrize(
    "name", ["g4", "node2", "3090", "8x7B", "2x4096", "world_4", "single_gpu_vs_ddp", "l40s_h100", "8xH100_vs_8xH200"]
)
def test_what_is_no_token(name):
    assert (read_name(name).labels, read_name(name).words) == ({}, name)


@pytest.mark.parametrize(("name", "can_be_model"), [("sft.log", False), ("trainer_log.jsonl", False), ("t5_sft", True)])
def test_a_task_is_no_model(name, can_be_model):
    assert read_name(name).can_be_model == can_be_model
