"""Synthetic results of inference benchmarks. Each tool reports the same load, so that all must give `LOAD`."""

import json

LOAD = {
    "throughput_sustained": 500,
    "requests_per_s": 5,
    "total_tokens_per_s": 3000,
    "completed": 100,
    "latency_mean_ms": 1500,
    "latency_p50_ms": 1600,
    "latency_p99_ms": 3200,
    "ttft_p50_ms": 40,
    "ttft_p99_ms": 80,
    "tpot_mean_ms": 15,
    "tpot_p50_ms": 16,
    "tpot_p99_ms": 32,
}
KEY = "hunter2secret"
AIPERF_CONFIG = {
    "endpoint": {"model_names": ["org/tiny"], "type": "chat", "api_key": KEY},
    "input": {"prompt": {"input_tokens": {"mean": 500}, "output_tokens": {"mean": 100}}},
    "loadgen": {"concurrency": 8},
}
PHASES_CONFIG = {
    "models": {"items": [{"name": "tiny"}]},
    "datasets": [{"prompts": {"isl": {"mean": 500.0, "stddev": 9.0}, "osl": {"value": 100.0}}}],
    "phases": [
        {"name": "fill", "exclude_from_results": True, "concurrency": 2},
        {"name": "profiling", "concurrency": 8},
    ],
}
GENAI_CONFIG = {
    "model_names": ["tiny"],
    "subcommand": "profile",
    "perf_analyzer": {"stimulus": {"concurrency": 8}},
    "input": {"prompt_source": "synthetic", "synthetic_tokens": {"mean": 500}, "output_tokens": {"mean": 100}},
}
OLD_GENAI_CONFIG = {
    "model": ["tiny"],
    "concurrency": 8,
    "request_rate": None,
    "prompt_source": "synthetic",
    "synthetic_input_tokens_mean": 500,
    "output_tokens_mean": 100,
}


def aiperf(config=AIPERF_CONFIG, rate=500.0, unit="ms", **changes):
    def times(median):
        median *= 1e6 if unit == "ns" else 1
        return {"unit": unit, "avg": median * 15 / 16, "p50": median, "p99": 2 * median, "min": 1.0, "std": 3.0}

    averages = {"request_throughput": 5.0, "request_count": 100.0, "output_token_throughput": rate}
    averages |= {"output_token_throughput_per_user": 62.5, "benchmark_duration": 20.0}
    averages |= {"total_isl": 50000.0, "total_osl": 10000.0, "input_sequence_length": 500.0}
    result = {name: {"avg": value} for name, value in averages.items()}
    result |= {"request_latency": times(1600), "time_to_first_token": times(40), "inter_token_latency": times(16)}
    result |= {"inter_chunk_latency": times(20), "error_request_count": None, "error_summary": []}
    result |= {"warmup_metrics": {"request_throughput": {"avg": 1.0}, "output_token_throughput": {"avg": 9.0}}}
    return json.dumps(result | {"was_cancelled": False, "input_config": config} | changes, indent=2)


def guidellm_load(strategy=None, rate=500.0, completed=100, errored=0, is_old=False, **backend):
    def figure(mean, median=1.0):
        own = {"mean": mean, "median": median, "percentiles": {"p001": 0.1, "p99": 2 * median, "p999": 9 * median}}
        return {"successful": own, "total": {"mean": 7 * mean}}

    metrics = {
        "requests_per_second": figure(completed / 20),
        "output_tokens_per_second": figure(rate),
        "tokens_per_second": figure(6 * rate),
        "request_latency": figure(1.5, 1.6),
        "time_to_first_token_ms": figure(37.5, 40.0),
        "inter_token_latency_ms": figure(15.0, 16.0),
        "time_per_output_token_ms": figure(15.2, 16.2),
        "prompt_token_count": figure(508.0),
    }
    strategy = strategy or {"type_": "concurrent", "streams": 8, "max_concurrency": 8}
    totals = {"request_totals": {"successful": completed, "errored": errored, "incomplete": 7}}
    requests = {"successful": [{"prompt_tokens": 511, "output_tokens": 99}]}
    if is_old:
        data = {"data": "prompt_tokens=500,output_tokens=100"}
        settings = {"args": {"strategy": strategy}, "worker": {"backend_model": "org/tiny"}, "request_loader": data}
        return {"type_": "generative_benchmark", **settings, "metrics": metrics, **totals, "requests": requests}
    data = {"data": str(['{"prompt_tokens":500,"output_tokens":100}'])}
    config = {"strategy": strategy, "requests": data, "backend": {"model": "org/tiny", "api_key": KEY} | backend}
    return {"type_": "generative_benchmark", "config": config, "metrics": totals | metrics, "requests": requests}


def guidellm(*loads, indent=None):
    return json.dumps({"benchmarks": list(loads or [guidellm_load()])}, indent=indent)


def _trtllm_times(median):
    return {"p50": median, "p99": 2 * median, "minimum": 1.0, "maximum": 3 * median, "average": median * 15 / 16}


def trtllm_json(rate=500.0):
    rates = {"request_throughput_req_s": 5.0, "system_output_throughput_tok_s": rate, "total_latency_ms": 20000.0}
    rates |= {"system_total_throughput_tok_s": 3000.0, "request_latency_percentiles_ms": _trtllm_times(1600)}
    lengths = {"avg_input_length": 500.0, "avg_output_length": 100.0}
    result = {
        "engine": {"model": "org/tiny", "backend": "Pytorch"},
        "world_info": {"tp_size": 2, "pp_size": 2, "ep_size": 2},
        "request_info": {"num_requests": 100, "avg_num_concurrent_requests": 7.5} | lengths,
        "performance": rates,
        "streaming_metrics": {"ttft_percentiles": _trtllm_times(40), "tpot_percentiles": _trtllm_times(16)},
    }
    return json.dumps(result, indent=4)


def trtllm_text(rate=500.0, tp=2, input_len=500.0):
    def section(title, *lines):
        return ["=" * 59, f"= {title} ", "=" * 59, *lines]

    parts = {"TPOT": 16, "TTFT": 40, "GTPS": 60, "Latency": 1600}
    times = [
        f"[{part}] {name.upper():7}: {ms:.4f}" for part in parts for name, ms in _trtllm_times(parts[part]).items()
    ]
    lines = [
        "Loading Model: [1/2]",
        *section("PYTORCH BACKEND", "Model:\t\t\torg/tiny", "Model Path:\t\tNone", "Quantization:\t\tNone"),
        *section("REQUEST DETAILS", "Number of requests:  100", "Number of concurrent requests:  7.5000"),
        f"Average Input Length (tokens):  {input_len:.4f}",
        "Average Output Length (tokens): 100.0000",
        *section("WORLD + RUNTIME INFORMATION", f"TP Size:  {tp}", "PP Size:  2", "EP Size:  2"),
        *section("PERFORMANCE OVERVIEW", "Request Throughput (req/sec):  5.0000"),
        f"Total Output Throughput (tokens/sec):  {rate:.4f}",
        "Total Token Throughput (tokens/sec):  3000.0000",
        "Total Latency (ms):  20000.0000",
        *times,
        *section("DATASET DETAILS"),
    ]
    return "\n".join(lines) + "\n"


def vllm_latency(seconds=0.5):
    bar = "".join(f"\rBench iterations: {5 * n:3}%|#| {n}/20 [00:{n:02}<00:09,  1.00it/s]" for n in range(21))
    levels = {10: 0.8, 50: 0.9, 90: 1.5, 99: 3}
    lines = [f"{level}% percentile latency: {seconds * factor} seconds\n" for level, factor in levels.items()]
    return f"{bar}\nAvg latency: {seconds} seconds\nStd latency: 0.01 seconds\n{''.join(lines)}"


def vllm_latency_json(seconds=0.5):
    levels = {10: 0.8, 50: 0.9, 90: 1.5, 99: 3}
    percentiles = {level: seconds * factor for level, factor in levels.items()}
    return json.dumps({"avg_latency": seconds, "latencies": [seconds] * 20, "percentiles": percentiles}, indent=4)


def loadgen(scenario="Offline", figure=500.0, validity="VALID", tokens="", samples_per_query=1):
    """A summary whose `figure` is its rate, or for a stream its published latency in ms."""
    headlines = {
        "Offline": f"Samples per second: {figure}\n",
        "Server": f"Completed samples per second    : {figure}\n",
        "SingleStream": f"90.0th percentile latency (ns) : {0.99e6 * figure:.0f}\n",
        "MultiStream": f"99.0th percentile latency (ns) : {0.99e6 * figure:.0f}\n",
    }
    text = f"MLPerf Results Summary\n====\nScenario : {scenario}\nMode     : PerformanceOnly\n{headlines[scenario]}"
    text += f"{tokens}\nResult is : {validity}\n" if tokens else f"Result is : {validity}\n"
    if scenario.endswith("Stream"):
        text += "TTFT " * bool(tokens) + "Early Stopping Result:\n * Processed at least 64 queries (900).\n"
        text += "".join(
            f" * Early stopping {n}.0th percentile estimate: {ms * 1e6:.0f}\n" for n, ms in ((90, figure), (99, 77))
        )
        text += "QPS w/o loadgen overhead        : 12.5\n"
    text += f"Scheduled samples per second : {figure + 1}\n" * (scenario == "Server")
    for name, ms in {"Min": 1, "Max": 9000, "Mean": 1500, "50.00 percentile": 1600, "99.90 percentile": 8000}.items():
        text += f"{name} latency (ns)   : {ms * 10**6}\n"
        if tokens:
            text += f"{name} first token latency (ns) : {ms * 25000}\n{name} time to output token (ns) : {ms * 10000}\n"
    return text + f"samples_per_query : {samples_per_query}\ntarget_qps : {figure + 2}\nmax_async_queries : 1\n"
