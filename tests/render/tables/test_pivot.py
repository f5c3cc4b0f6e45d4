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
