import csv

from helpers import cli, codes, megatron, write
from pytest import approx

import benchlog


def test_tflops_and_mfu_from_labels():
    write("logs/gpt_seq1000.log", megatron())
    (config,) = benchlog.parse(set={"params": "10B", "peak_tflops": 960}).configs
    assert (config.tflops_per_gpu, config.mfu) == approx((480, 0.5), rel=0.002)
    cli("parse", "--set", "params=1e10", "-o", "saved.json")
    assert benchlog.parse("saved.json", set={"params": "5e9"}).configs[0].tflops_per_gpu == approx(240, rel=0.002)
    assert codes(benchlog.parse(set={"params": "10B", "peak_tflops": 100}).runs[0]) == {"impossible-mfu"}
    assert "no-flops" in codes(benchlog.parse(write("a.log", megatron()), set={"params": "10B"}).runs[0], "info")


def test_a_price_follows_its_device_and_the_geomean_ends_the_row():
    for model, device, step_ms in [("a", "V100", 1000), ("b", "V100", 1000), ("a", "H100", 500), ("b", "H100", 125)]:
        write(f"logs/{model}_{device}.log", megatron(step_ms))
    rules = [{"match": f"*{device}*", "labels": {"price": price}} for device, price in (("V100", 0.5), ("H100", 2))]
    results = benchlog.parse(runs=rules, per="price", baseline="device=V100", where={"model": "b"}, sort="speedup")
    assert [(one.speedup, one.metrics["throughput_per_price"]) for one in results.configs] == [
        approx((8, 256), rel=0.01),
        approx((1, 128), rel=0.01),
    ]
    flags = ["--baseline", "device=V100", "--pivot", "model", "--columns", "speedup", "--format", "csv"]
    rows = csv.DictReader(cli("speedup", *flags).stdout.splitlines())
    assert [float(row["geomean"]) for row in rows] == approx([4, 1], rel=0.01)
