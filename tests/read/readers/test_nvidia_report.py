import json

from helpers import write
from pytest import approx

import benchlog


def test_nvidia_report():
    metrics = {
        "train.total_ips": [5.0, 800.0, 800.0],
        "train.latency_avg": [9, 0.25, 0.25],
        "train.latency_99": [9, 0.4, 0.6],
    }
    report = {"model": "r50", "ngpus": 2, "cmd": ["x.py", "--batch-size", "200"], "metrics": metrics}
    for name in ("report.json", "report.json-1"):
        write(f"logs/exp/{name}", json.dumps(report, sort_keys=True))
    (run,) = benchlog.parse("logs", warmup=1).runs
    assert run.labels == {"model": "r50", "global_batch": 200, "topology": "2g", "gpus": 2}
    assert (run.throughput["sustained"], run.latency_ms["mean"], run.latency_ms["p99"]) == approx((800, 250, 500))
