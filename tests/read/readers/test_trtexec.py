import pytest
from helpers import error_of, one_run, write

SUMMARY = "[I] Throughput: 100 qps\n[I] Latency: min = 9 ms, max = 12 ms, mean = 10 ms, median = 9.5 ms\n"


@pytest.mark.parametrize(
    ("text", "unit", "rate"),
    [
        ("&&&& RUNNING TensorRT.trtexec # trtexec --optShapes=x:4x3 --shapes=x:2x3\n" + SUMMARY, "samples/s", 200),
        ("[I] Batch: 8\n" + SUMMARY, "samples/s", 100),
        (SUMMARY, "queries/s", 100),
        ("[I] Host Latency\n[I] median: 9.5 ms (end to end 19 ms)\n[I] throughput: 0 qps\n", "queries/s", None),
    ],
)
def test_trtexec(text, unit, rate):
    run = one_run(text, "a.log")
    assert (run.unit, run.throughput["sustained"], run.latency_ms["p50"]) == (unit, rate, 9.5)


def test_a_trtexec_log_that_only_builds():
    assert "only builds" in error_of("table", write("a.log", "&&&& PASSED TensorRT.trtexec # trtexec --onnx=a\n"))
