import pytest
from helpers import named, note_of


def topologies(names):
    return " ".join(run.labels.get("topology", "-") for run in named(*(f"{name}.log" for name in names.split())))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("net_g1 net_g4", "1n1g 4g"),
        ("net_w_8 net_w_16", "8g 16g"),
        ("net_ws12 net_ws4", "12g 4g"),
        ("net_np2 net_np4", "2g 4g"),
        ("net_2procs net_4procs", "2g 4g"),
        ("net_1device net_2devices", "1n1g 2g"),
        ("Net50Gpu2 Net50Gpu4", "2g 4g"),
        ("2gpuNet 4gpuNet", "2g 4g"),
        ("net_n64 net_n128", "64n 128n"),
        ("net_n2 net_n5 net_n10", "2n 5n 10n"),
        ("epochs_8_gpus_1 epochs_8_gpus_2", "1n1g 2g"),
        ("net_1p net_8p", "1n1g 8g"),
        ("ddp2gpu ddp4gpu", "2g 4g"),
        ("net_1_gpu net_2_gpus", "1n1g 2g"),
        ("net_1rank net_4ranks", "1n1g 4g"),
        ("net_2gpus_per_node net_4gpus_per_node", "2g 4g"),
        ("net_n2 net_n4", "2n 4n"),
        ("net_2N net_8N", "2n 8n"),
        ("net_node2 net_node4", "2n 4n"),
        ("net_n01 net_n02 net_n04", "1n 2n 4n"),
        ("node02/net_8gpus node04/net_8gpus node12/net_8gpus", "8g 8g 8g"),
        ("net_1nodes_8gpus net_2nodes_8gpus", "1n8g 2n8g"),
        ("net_1nodes_8gpus net_2nodes_16gpus", "1n8g 2n8g"),
        ("net_2nodes_16gpus net_4nodes_16gpus", "2n8g 4n4g"),
        ("net_N1C8 net_N2C8", "1n8g 2n4g"),
        ("gpu_n2 gpu_n4", "2g 4g"),
        ("g16/net g32/net", "16g 32g"),
        ("net_g1 net_g4 other_g2 other_w2", "1n1g 4g 2g -"),
        ("net_g1 net_g4 other_g8", "1n1g 4g -"),
        ("resnet_50_gpus_2 resnet_50_gpus_4", "2g 4g"),
        ("net_4_gpus_1 net_4_gpus_2", "4g 4g"),
        ("8xH100/g2 8xH100/g4", "2g 4g"),
        ("8xH100/w2 8xH100/w4", "8g 8g"),
        ("8gpus/g2 8gpus/g4", "8g 8g"),
    ],
)
def test_a_short_key_in_a_ladder(names, expected):
    assert topologies(names) == expected


@pytest.mark.parametrize(
    "names",
    [
        "net_g4",
        "net_g4 other_g8",
        "net_g0 net_g1 net_g2",
        "net_n0_g4 net_n1_g4",
        "net_b8 net_b16",
        "net_g20 net_g32",
        "net_n68 net_n128",
        "net_16g net_32g",
        "net_n10 net_n20 net_n50",
        "net_w7 net_w12",
        "net_w4a16 net_w8a16",
        "net_node1 net_node2",
        "net_n001 net_n002",
        "net_gpu0 net_gpu1 net_gpu2",
        "net_0_gpu net_3_gpu",
        "net_8gpus_per_node",
        "net_256x1024 net_512x1024",
        "net_8x7B net_8x22B",
        "net_3x3 net_4x4",
        "net_2x8",
        "p3.2xlarge p3.8xlarge",
        "fpn_1x fpn_2x",
        "net_tp2",
        "net_tp2_ep8 net_tp4_ep8",
        "net_tp2_fsdp4 net_tp4_fsdp4",
    ],
)
def test_what_is_no_count(names):
    assert set(topologies(names).split()) == {"-"}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("n1_g4 n2_g8", "1n4g 2n4g"),
        ("n1_g1 n1_g4 n2_g8 n4_g16", "1n1g 1n4g 2n4g 4n4g"),
        ("n1_g4 n2_g4", "1n4g 2n4g"),
        ("N1.G1 N1.G4 N2.G4", "1n1g 1n4g 2n4g"),
        ("N4.G2", "4n2g"),
        ("N1_G8", "1n8g"),
        ("N2_G4", "-"),
        ("n1_g4 n2_g2", "1n 2n"),
        ("n1_g12 n2_g12", "1n12g 2n12g"),
        ("n1_g13 n2_g13", "1n 2n"),
        ("bs8n1g4it5 bs8n2g8it5", "1n4g 2n4g"),
        ("job-n-008-N-002", "2n4g"),
        ("2nodes_n8", "2n4g"),
        ("1N_2GPUs", "1n2g"),
        ("n100_8gpus", "8g"),
        ("1nodes_4gpus 2nodes_4gpus", "1n4g 2n4g"),
        ("2nodes_4gpus 8nodes_4gpus", "2n4g 8n4g"),
        ("3nodes_16gpus", "16g"),
        ("8xH200_n128", "128n8g"),
        ("8xH200_n257", "8g"),
        ("8xH200_n2", "8g"),
        ("2nodes_8xH100", "2n4g"),
        ("1nodes_8xH100 2nodes_8xH100", "1n8g 2n8g"),
        ("1nodes_8xH100 2nodes_16xH100", "1n8g 2n8g"),
        ("n1_8gpus_per_node n2_8gpus_per_node", "1n8g 2n8g"),
        ("net_2x4 net_2x8", "2n4g 2n8g"),
        ("a_n1_g4 a_n2_g8 b_n2_g8", "1n4g 2n4g 2n4g"),
        ("n1_w8 n2_w8", "1n 2n"),
        ("N2/net_G1 N2/net_G2", "2n1g 2n2g"),
        ("1nodes_net_g4 2nodes_net_g4", "1n4g 2n4g"),
        ("1_node_4_gpu 2_node_4_gpu", "1n4g 2n4g"),
        ("2n16g 2nodes_24gpus_per_node", "2n16g 2n24g"),
        ("node2_net_2gpus_per_node node2_net_4gpus_per_node", "- -"),
    ],
)
def test_nodes_beside_gpus(names, expected):
    assert topologies(names) == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("net_dp2 net_dp4", "2g 4g"),
        ("net_tp_2 net_tp_4", "2g 4g"),
        ("net_tp2_pp2_dp1 net_tp2_pp2_dp4", "4g 16g"),
        ("net_tp2_8gpus net_tp4_8gpus", "8g 8g"),
        ("3090/net 2x3090/net", "1n1g 2g"),
        ("3090/net 1x3090/net 2x3090/net", "- 1n1g 2g"),
        ("A100_SXM4/net 2xA100_SXM4/net A100_PCIe/net", "1n1g 2g -"),
        ("net_H100_123456 net_4xH100_123457", "1n1g 4g"),
    ],
)
def test_a_size_with_no_count(names, expected):
    assert topologies(names) == expected


@pytest.mark.parametrize(
    ("names", "devices"),
    [
        ("pro6000_x_1_net l40s_x_2_other", ["PRO6000", "L40S"]),
        ("4xA5500_net 2xA100_other", ["A5500", "A100"]),
        ("2xTitanRTX_net 4xTitanRTX_net TitanRTX_net", ["TITANRTX"] * 3),
        ("2x_A100_net 4x_A100_net", ["A100"] * 2),
        ("4xA5500_net", [None]),
    ],
)
def test_a_part_number_beside_a_count(names, devices):
    runs = named(*(f"{name}.log" for name in names.split()))
    assert [run.labels.get("device") for run in runs] == devices
    assert all(("gpus" in run.labels) == ("device" in run.labels) for run in runs)


def test_a_count_leaves_the_words_wherever_it_is_repeated():
    runs = named("ws2/net_2gpus.log", "ws4/net_4gpus.log", "g2/gpt_g2.log", "g4/gpt_g4.log")
    assert [(run.labels["model"], run.labels.get("variant")) for run in runs] == [("net", None)] * 2 + [
        ("gpt", None)
    ] * 2


def test_devices_that_are_numbered_stay_apart():
    runs = named("8gpus/net_gpu0.log", "8gpus/net_gpu2.log")
    assert [(run.labels["gpus"], run.labels["gpu_id"]) for run in runs] == [(8, "0"), (8, "2")]


@pytest.mark.parametrize(
    ("names", "label", "batches"),
    [
        ("net.N1.G2.B64 net.N2.G2.B64", "batch_size", [64, 64]),
        ("ws1_net_b256 ws2_net_b128", "batch_size", [256, 128]),
        ("1gpu_net_b32 4gpu_net_b128", "global_batch", [32, 128]),
        ("vit_b16_g1 vit_b16_g2", "batch_size", [None, None]),
        ("1gpu_b16 2gpu_b16", "batch_size", [None, None]),
    ],
)
def test_b_is_the_batch_only_by_its_count(names, label, batches):
    assert [run.labels.get(label) for run in named(*(f"{name}.log" for name in names.split()))] == batches


@pytest.mark.parametrize(
    ("names", "batches"),
    [("ws1_bs8_b256 ws2_bs8_b128", [8, 8]), ("ws1_seed7_x5_b256 ws2_seed7_x5_b128", [256, 128])],
)
def test_b_yields_to_a_stated_batch_and_may_follow_other_numbers(names, batches):
    assert [run.labels["batch_size"] for run in named(*(f"{name}.log" for name in names.split()))] == batches


@pytest.mark.parametrize("names", ["ws1_c64 ws2_c64", "ws1_b_64 ws2_b_64", "ws1__b64 ws2__b64"])
def test_only_a_b_that_is_glued_to_its_number_and_next_to_the_count_is_the_batch(names):
    assert [run.labels.get("batch_size") for run in named(*(f"{name}.log" for name in names.split()))] == [None, None]


def test_the_degrees_of_a_product_keep_their_names():
    runs = named("net_dp2_tp2.log", "net_dp4_tp2.log", "net_dp4_tp4.log")
    assert [(run.labels["tp"], run.labels["gpus"]) for run in runs] == [("2", 4), ("2", 8), ("4", 16)]
    assert "with the parallelisms' product as the GPUs" in note_of(runs[0], "guessed").seen
    assert "_dp{dp}_tp{tp}" in note_of(runs[0], "guessed").seen
