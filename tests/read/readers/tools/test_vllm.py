import json

import pytest
from helpers import cli, codes, document, error_of, flowing, megatron, one_run, write

import benchlog

RESULT = {
    "model_id": "org/tiny",
    "num_prompts": 100,
    "request_rate": "inf",
    "max_concurrency": 8,
    "duration": 20.0,
    "completed": 100,
    "total_input_tokens": 50000,
    "total_output_tokens": 10000,
    "output_throughput": 500.0,
    "median_ttft_ms": 40.0,
    "p99_ttft_ms": 90.0,
    "p99.9_ttft_ms": 95.0,
    "median_e2el_ms": 1600.0,
}


BLOCK = """============ Serving Benchmark Result ============
Successful requests:                     100
Benchmark duration (s):                  20.00
Total input tokens:                      50000
Total generated tokens:                  10000
Output token throughput (tok/s):         500.00
Peak output token throughput (tok/s):    900.00
Concurrency:                             7.50
Median TTFT (ms):                        40.00
P99 TTFT (ms):                           90.00
Median E2EL (ms):                        1600.00
==================================================
"""


LEAD = "Namespace(model='org/tiny', num_prompts=100, api_key='secret')\nMaximum request concurrency: 8\n"


def result(**changes):
    return json.dumps(RESULT | changes) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        result(),
        json.dumps([RESULT], indent=2),
        json.dumps({"results": {"first": RESULT}}),
        result(generated_texts=["x" * 5_000_000]),
        LEAD + BLOCK,
        "".join(
            f"[bench] {line}\n"
            for line in (
                LEAD + BLOCK.upper().replace("SERVING BENCHMARK RESULT", "Serving Benchmark Result")
            ).splitlines()
        ),
    ],
    ids=["json", "list", "nested", "detailed", "text", "prefix and capitals"],
)
def test_a_serving_result(text):
    run = one_run(text, "a.json")
    assert (run.phase, run.unit, run.throughput["sustained"], run.latency_ms["p50"]) == ("eval", "tokens/s", 500, 1600)
    assert (run.labels["model"], run.labels["concurrency"], run.notes) == ("tiny", "8", ())
    wanted = {"ttft_p50_ms": 40, "ttft_p99_ms": 90, "requests_per_s": 5, "total_tokens_per_s": 3000, "failed": 0}
    assert wanted.items() <= run.metrics.items()


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a_c10_in1024_out128_20250101_120000", {"concurrency": "10", "input_len": "1024", "output_len": "128"}),
        ("a-16.0qps-isl1024_osl128_3fa9c01d", {"request_rate": "16", "input_len": "1024", "output_len": "128"}),
        ("a_conc16_TP4_DP2", {"concurrency": "16", "tp": "4", "dp": "2", "gpus": 8, "topology": "8g"}),
        ("a_TP8_DP8", {"tp": "8", "dp": "8"}),
    ],
)
def test_names(name, labels):
    assert one_run(BLOCK, f"{name}.log").labels == {"model": "a"} | labels


def test_those_tokens_mean_nothing_in_training():
    assert one_run(megatron(), "net_c10.log").labels["model"] == "net_c10"


def test_results_in_one_file_are_never_repeats():
    results = [
        result(),
        result(),
        result(max_concurrency=16),
        result(max_concurrency=16, dataset_name="x", num_prompts=9),
    ]
    labels = [config.labels for config in benchlog.parse(write("c8.jsonl", "".join(results))).configs]
    assert sorted((one["concurrency"], one.get("result", ""), one.get("num_prompts", "")) for one in labels) == [
        *[("16", "", "100"), ("16", "", "9"), ("8", "1", ""), ("8", "2", "")]
    ]


def test_marked_files_are_repeats_unless_their_requests_differ():
    for number, tokens in enumerate((50000, 50500, 400000), 1):
        write(f"logs/a_run{number}.json", result(total_input_tokens=tokens))
    assert sorted(config.runs for config in benchlog.parse().configs) == [1, 2]


def test_the_text_and_the_json_of_one_result_are_one_run():
    write("logs/a.log", LEAD + BLOCK)
    write("logs/a.json", result())
    assert len(benchlog.parse().runs) == 1


@pytest.mark.parametrize(
    ("text", "status", "warnings"),
    [
        (result(completed=60), "ok", {"failed-requests"}),
        ("100%|███| 120/120 [00:20<00:00,  6.00it/s]\n" + BLOCK, "ok", {"failed-requests"}),
        (result(completed=0, total_output_tokens=0, output_throughput=0.0), "failed", {"failed", "failed-requests"}),
        (result(total_output_tokens_retokenized=4000), "ok", {"lost-tokens"}),
        (result()[:-40], "ok", {"cut-off"}),
        (BLOCK[: BLOCK.index("Median")], "ok", {"cut-off"}),
    ],
)
def test_what_misleads(text, status, warnings):
    run = one_run(text, "a.json")
    assert (run.status, codes(run)) == (status, warnings)
    assert run.throughput["sustained"] == (500 if status == "ok" else None)


def test_a_result_cut_off_before_any_figure():
    assert "cut off before any figure" in error_of("table", write("a.log", BLOCK[:60]))


def test_no_key_is_stored_and_the_servers_size_is():
    write("logs/a.json", result(server_info={"api_key": "secret", "tp_size": 4, "dp_size": 2}))
    write("logs/b.log", LEAD + BLOCK)
    assert "secret" not in cli("parse").stdout
    assert benchlog.parse("logs/a.json").runs[0].labels["gpus"] == 8


@pytest.mark.parametrize(
    ("server", "gpus"),
    [
        ({"enable_dp_attention": True}, 4),
        ({"disaggregation_mode": "null"}, 8),
        ({"disaggregation_mode": "decode"}, None),
    ],
)
def test_the_gpus_of_sglangs_server(server, gpus):
    assert one_run(result(server_info={"tp_size": 4, "dp_size": 2} | server), "a.json").labels.get("gpus") == gpus


def test_a_servers_log_and_a_guide_are_no_benchmark():
    write("logs/server.log", "INFO Avg prompt throughput: 0.0 tokens/s, Avg generation throughput: 9.0 tokens/s\n" * 9)
    write("logs/README.md", BLOCK)
    assert "no log recognised" in error_of("table")


def test_rows_whose_requests_differ_in_length():
    write("old/a_in512.json", result())
    write("new/a_in512.json", result(total_input_tokens=25000))
    assert "averaged 250 input tokens" in flowing(cli("compare", "old", "new", "--strict", status=1).stdout)


def test_every_metric_knows_which_way_is_better():
    for size, rate, ttft_ms in ((1, 500, 90), (2, 900, 45)):
        write(f"logs/a_tp{size}.json", result(output_throughput=rate, p99_ttft_ms=ttft_ms))
    assert document("speedup")["configs"][1]["speedup"] == 1.8
    assert document("speedup", "--metric", "ttft_p99_ms")["configs"][1]["speedup"] == 2
    assert document("table", "--sort", "ttft_p99_ms")["configs"][0]["labels"]["tp"] == "2"
    assert "90.00 45.00" in flowing(cli("table", "--pivot", "topology", "--metric", "ttft_p99_ms").stdout)
    cli("trend", "logs/a_tp2.json", "logs/a_tp1.json", "--metric", "ttft_p99_ms", status=1)


def test_the_offline_benchmarks_bare_rate_is_the_total():
    run = one_run("Throughput: 2.00 requests/s, 900.00 tokens/s\n", "a.log")
    assert (run.throughput["sustained"], run.metrics["total_tokens_per_s"]) == (2, 900)
    assert document("table", "a.log", "--sort", "total_tokens_per_s")["configs"][0]["runs"] == 1


def without(*names, **changes):
    return json.dumps({name: value for name, value in (RESULT | changes).items() if name not in names}) + "\n"


@pytest.mark.parametrize(
    ("text", "name", "failed"),
    [
        (result(completed=80, failed=0), "a.json", 0),
        (result(completed=80, failed=3), "a.json", 3),
        (result(completed=80), "a.json", 20),
        (without("num_prompts", errors=[""] * 100 + ["Bad Gateway"] * 7), "a.jsonl", 7),
        (without("num_prompts", backend="sglang"), "sglang_0304_130_512_64.jsonl", 30),
        (without("num_prompts", backend="sglang-oai"), "sglang-oai_0304_130_sharegpt.jsonl", 30),
        (without("num_prompts", backend="sglang"), "sglang_4096_130_512.jsonl", None),
        ("args=TrafficArgs(backend='sglang', num_prompts=140)\n" + BLOCK, "a.log", 40),
    ],
)
def test_the_count_of_failed_requests(text, name, failed):
    run = one_run(text, name)
    assert (run.metrics.get("failed"), codes(run)) == (failed, {"failed-requests"} if failed else set())


@pytest.mark.parametrize(
    "text",
    [
        without("output_throughput", "total_output_tokens", num_prompts=800),
        result(backend="sglang-embedding", output_throughput=0.0, total_output_tokens=0),
        json.dumps({"elapsed_time": 20.0, "num_requests": 100, "total_num_tokens": 9000, "requests_per_second": 5.0}),
        "".join(line for line in BLOCK.splitlines(keepends=True) if "utput" not in line and "generated" not in line),
    ],
    ids=["vLLM's embeddings", "SGLang's embeddings", "offline", "text"],
)
def test_requests_lead_where_no_token_is_generated(text):
    run = one_run(text, "a.json")
    assert (run.status, run.throughput["sustained"], run.unit, codes(run)) == ("ok", 5, "requests/s", set())
    assert "Throughput is requests a second" in cli("table", "a.json").stdout


@pytest.mark.parametrize("strategy", ["linear", "exponential"])
def test_a_ramp_of_rates_is_a_load_of_its_own(strategy):
    progress = [index / 9999 for index in range(10_000)]
    rates = [2 + 18 * share if strategy == "linear" else 2 * 10**share for share in progress]
    mean_rate = len(rates) / sum(1 / rate for rate in rates)
    as_json = result(ramp_up_strategy=strategy, ramp_up_start_rps=2, ramp_up_end_rps=20)
    as_text = f"Traffic ramp-up strategy: {strategy}.\nWill increase RPS from 2 to 20 RPS over the run.\n{BLOCK}"
    for run in (one_run(as_json, "a.json"), one_run(as_text, "a.log")):
        assert run.labels["request_rate"] == f"2-20-{strategy}"
        assert run.facts["mean_request_rate"] == pytest.approx(mean_rate, rel=0.001)
