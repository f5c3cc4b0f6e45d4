import pytest
from helpers import error_of, one_run, write

import benchlog

SUMMARY = "[I] Throughput: 100 qps\n[I] Latency: min = 9 ms, max = 12 ms, mean = 10 ms, median = 9.5 ms\n"


@pytest.mark.parametrize(
    ("text", "unit", "rate"),
    [
        ("&&&& RUNNING TensorRT.trtexec # trtexec --optShapes=x:4x3 --shapes=x:2x3\n" + SUMMARY, "samples/s", 200),
        ("[I] Batch: 8\n" + SUMMARY, "samples/s", 100),
        (SUMMARY, "queries/s", 100),
        ("[I] Host Latency\n[I] median: 9.5 ms (end to end 19 ms)\n[I] throughput: 0 qps\n", "queries/s", 1000 / 9.5),
    ],
)
def test_trtexec(text, unit, rate):
    run = one_run(text, "a.log")
    assert (run.unit, run.throughput["sustained"], run.latency_ms["p50"]) == (unit, rate, 9.5)


def test_a_trtexec_log_that_only_builds():
    assert "only builds" in error_of("table", write("a.log", "&&&& PASSED TensorRT.trtexec # trtexec --onnx=a\n"))


def test_the_latency_gives_the_rate_of_each_stream_and_batch():
    text = "trtexec --shapes=x:4x3\n[I] MaxAuxStreams: 7\n[I] Streams: 2\n" + SUMMARY.replace("100 qps", "0 qps")
    assert one_run(text, "a.log").throughput["sustained"] == 800


@pytest.mark.parametrize(
    ("setting", "values", "label", "wanted"),
    [
        ("[I] MaxAuxStreams: 3\n[I] Inference Streams: {}\n", (1, 2), "streams", {"1", "2"}),
        ("[I] Precision: {}\n", ("FP32", "FP32+FP16", "Strongly Typed"), "precision", {"fp32", "fp16", None}),
    ],
)
def test_auxiliary_streams_and_strong_typing_are_no_settings(setting, values, label, wanted):
    write("a.log", "".join(setting.format(value) + SUMMARY for value in values))
    assert {run.labels.get(label) for run in benchlog.parse("a.log").runs} == wanted
