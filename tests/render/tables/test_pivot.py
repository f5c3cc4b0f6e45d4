import pytest
from helpers import cli, rows_of, write


def test_a_pivot_joins_spellings_of_a_topology_and_of_a_unit():
    write("logs/a_8gpu_fp16.log", "ips: 5 images/s\n")
    write("logs/a_1n8g_fp32.log", "ips: 5 samples/s\n")
    assert len(cli("table", "--pivot", "precision", "--format", "csv").stdout.splitlines()) == 2


def test_pivot_on_topology_drops_what_follows_from_it():
    for gpus, batch in [(8, 64), (16, 128), (8, 256), (16, 512)]:
        write(f"logs/x_{gpus}gpus_dp{gpus}_gbs{batch}.log", f"ips: {batch}.0\n" * 3)
    rows = rows_of("speedup", "--pivot", "topology")
    assert [(row["global_batch"], row["8g"], row["16g"], row["16g speedup"]) for row in rows] == [
        ("8 per GPU", "64.0", "128.0", "2.0"),
        ("32 per GPU", "256.0", "512.0", "2.0"),
    ]
    assert "dp" not in rows[0]


def test_nodes_with_no_gpu_count():
    for batch in (8, 16):
        write(f"logs/net_bs{batch}.log", f"ips: {batch}.0 images/sec\n" * 3)
    (row,) = rows_of("table", "--set", "nodes=1", "--pivot", "batch_size")
    assert (row["topology"], float(row["8"]), float(row["16"])) == ("1n", 8, 16)


def test_a_batch_that_follows_from_the_row_and_the_column_splits_no_row():
    for name in ("gpt_A100_bs8", "gpt_H100_bs16", "bert_A100_bs64", "bert_H100_bs64", "vit_A100_bs1", "vit_A100_bs2"):
        write(f"logs/{name}.log", "ips: 5 images/s\n")
    rows = rows_of("table", "--pivot", "device")
    found = [(row["model"], row["batch_size"], bool(row["H100"])) for row in rows]
    assert found == [("bert", "64", True), ("gpt", "8 / 16", True), ("vit", "1", False), ("vit", "2", False)]


def test_each_models_batch_splits_no_row():
    for name in ("gpt_A100_bs8", "gpt_H100_bs8", "bert_A100_bs64", "bert_H100_bs64"):
        write(f"logs/{name}.log", "ips: 5 images/s\n")
    assert [(row["device"], row["batch_size"]) for row in rows_of("table", "--pivot", "model")] == [
        ("A100", "64 / 8"),
        ("H100", "64 / 8"),
    ]


@pytest.mark.parametrize(("label", "has_geomean"), [("model", True), ("precision", False)])
def test_a_pivot_on_the_baselines_own_label_has_no_geomean(label, has_geomean):
    for name, rate in {"bert_fp32": 10, "bert_fp16": 20, "gpt_fp32": 10, "gpt_fp16": 80}.items():
        write(f"logs/{name}.log", f"ips: {rate}.0 images/sec\n")
    flags = ["speedup", "--baseline", "precision=fp32", "--pivot", label, "--columns", "speedup"]
    assert ("geomean" in cli(*flags).stdout, "geomean" in rows_of(*flags)[0]) == (has_geomean, has_geomean)
