import json

import pytest
from helpers import CRASH, cli, codes, error_of, note_of, one_run, write
from pytest import approx
from samples import tools
from samples.tools import KEY, aiperf, guidellm, guidellm_load, trtllm_json, trtllm_text, vllm_latency

import benchlog
from benchlog.model.skipping import BYPRODUCT

LENGTHS = {"model": "tiny", "input_len": "500", "output_len": "100"}
AT_8 = LENGTHS | {"concurrency": "8"}
ON_4_GPUS = LENGTHS | {"tp": "2", "pp": "2", "gpus": 4, "topology": "4g"}
RESULTS = {
    "aiperf": (aiperf(), AT_8),
    "aiperf with phases": (aiperf(tools.PHASES_CONFIG), AT_8),
    "genai-perf": (aiperf(tools.GENAI_CONFIG), AT_8),
    "old genai-perf, in ns": (aiperf(tools.OLD_GENAI_CONFIG, unit="ns"), AT_8),
    "guidellm": (guidellm(), AT_8),
    "guidellm 0.3": (guidellm(guidellm_load(is_old=True)), AT_8),
    "guidellm with every request": (guidellm(guidellm_load() | {"requests": ["x" * 5_000_000]}), AT_8),
    "trtllm-bench's JSON": (trtllm_json(), ON_4_GPUS),
    "trtllm-bench's text": (trtllm_text(), ON_4_GPUS),
    "trtllm-bench behind a prefix": ("".join(f"0: {line}\n" for line in trtllm_text().splitlines()), ON_4_GPUS),
}


def labels_of(text, name="a.json"):
    return one_run(text, name).labels


@pytest.mark.parametrize("tool", RESULTS)
def test_one_load_means_the_same_in_every_tool(tool):
    text, labels = RESULTS[tool]
    results = benchlog.parse(write("a.json", text))
    (run,), row = results.runs, results.to_frame("runs").iloc[0]
    assert {name: row[name] for name in tools.LOAD} == approx(tools.LOAD)
    assert (run.kind, run.status, run.unit, run.labels, run.notes) == ("serving", "ok", "tokens/s", labels, ())


def test_only_aiperf_times_the_gaps_between_chunks():
    assert one_run(aiperf(), "a.json").metrics["itl_p99_ms"] == 40
    names = [name for name in one_run(guidellm(), "a.json").metrics if name.startswith(("itl", "ttft"))]
    assert names == ["ttft_mean_ms", "ttft_p50_ms", "ttft_p99_ms"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"was_cancelled": True}, "it was cancelled"),
        ({"is_complete": False}, "it did not complete"),
        ({"metadata": {"submission_valid": False}}, "it is invalid for its scenario"),
        ({"is_complete": True, "metadata": {"submission_valid": True}}, None),
    ],
)
def test_a_result_that_aiperf_disowns(changes, cause):
    run = one_run(aiperf(**changes), "a.json")
    assert (run.status, run.cause) == ("failed" if cause else "ok", cause)


@pytest.mark.parametrize(
    ("text", "status", "failed"),
    [
        (aiperf(), "ok", 0),
        (aiperf(error_request_count={"avg": 25.0}, error_summary=[{"count": 25}]), "ok", 25),
        (json.dumps({"error_request_count": {"avg": 9.0}, "input_config": {}}), "failed", 9),
        (aiperf(error_request_count={"avg": 1.0}, error_summary=[{"count": 1}]), "ok", 1),
        (guidellm(), "ok", 0),
        (guidellm(guidellm_load(errored=25)), "ok", 25),
        (guidellm(guidellm_load(rate=0.0, completed=0, errored=9)), "failed", 9),
    ],
    ids=["aiperf", "some fail", "all fail", "one fails", "guidellm's incomplete ones", "some error", "all error"],
)
def test_failed_requests(text, status, failed):
    run = one_run(text, "a.json")
    assert (run.status, run.metrics["failed"], "failed-requests" in codes(run)) == (status, failed, failed > 0)
    assert "nan" not in str(run.notes)


def test_the_defaults_that_genai_perf_did_not_use_are_no_labels():
    from_file = tools.GENAI_CONFIG | {"input": {"prompt_source": "file", "synthetic_tokens": {"mean": 550}}}
    assert labels_of(aiperf(from_file)) == {"model": "tiny", "concurrency": "8"}
    swept = aiperf(tools.GENAI_CONFIG | {"subcommand": "analyze"})
    assert labels_of(swept, "a-concurrency32.json")["concurrency"] == "32"


def test_phases_with_two_loads_have_no_one_load():
    assert labels_of(aiperf({"phases": [{"concurrency": 4}, {"concurrency": 8}]})) == {"model": "a"}


@pytest.mark.parametrize("is_old", [False, True])
def test_each_load_of_a_guidellm_sweep(is_old):
    strategies = [{"type_": "synchronous"}, {"type_": "throughput"}]
    strategies += [{"type_": "constant", "rate": rate, "max_concurrency": 512} for rate in (5.0, 9.5)]
    runs = benchlog.parse(write("a.json", guidellm(*(guidellm_load(one, is_old=is_old) for one in strategies)))).runs
    loads = {(run.labels.get("concurrency"), run.labels.get("request_rate"), *codes(run, "info")) for run in runs}
    assert loads == {("1", None), (None, "inf"), (None, "5", "load-bound"), (None, "9.5")}


def test_repeats_of_a_fixed_time_pool_though_they_complete_other_counts():
    for number, completed in enumerate((100, 103), 1):
        write(f"logs/run{number}/benchmarks.json", guidellm(guidellm_load(completed=completed)))
    assert [config.runs for config in benchlog.parse().configs] == [2]


def test_guidellms_embeddings_count_requests():
    run = one_run(guidellm(guidellm_load(rate=0.0, request_format="/v1/embeddings")), "a.json")
    assert (run.status, run.throughput["sustained"], run.unit) == ("ok", 5, "requests/s")


def test_a_load_that_is_cut_off_is_not_lost_unsaid():
    text = guidellm(guidellm_load(), guidellm_load(rate=900.0), indent=2)
    run = one_run(text[:-500], "a.json")
    assert (run.throughput["sustained"], codes(run)) == (500, {"bad-lines"})


@pytest.mark.parametrize("text", [guidellm()[:-50], aiperf()[:-50]], ids=["guidellm", "aiperf"])
def test_a_file_that_is_cut_off_says_so(text):
    assert "cut off" in error_of("table", write("a.json", text))


def test_trtllm_bench_in_a_loop():
    runs = benchlog.parse(write("a.log", trtllm_text() + trtllm_text(900.0, tp=4, input_len=500.25))).runs
    found = [(run.throughput["sustained"], run.labels["gpus"], run.labels["input_len"]) for run in runs]
    assert found == [(500, 4, "500"), (900, 8, "~512")]


def test_the_bare_token_throughput_of_an_old_trtllm_bench_is_the_output():
    rates = "Token Throughput (tokens/sec):\t500.0\nTotal Latency (ms):\t\t20000.0\n"
    run = one_run(f"= PERFORMANCE OVERVIEW \n{'=' * 59}\n{rates}{'=' * 59}\n", "a.log")
    assert (run.throughput["sustained"], run.metrics, run.latency_ms["mean"], run.notes) == (500, {}, None, ())


@pytest.mark.parametrize("text", [vllm_latency(), tools.vllm_latency_json()], ids=["text", "json"])
def test_vllms_latency_has_no_throughput(text):
    run = one_run(text, "a.log")
    assert (run.status, run.unit, run.throughput["sustained"], run.notes) == ("ok", None, None, ())
    assert [run.latency_ms[name] for name in ("mean", "p50", "p90", "p99")] == approx([500, 450, 750, 1500])


def test_the_settings_of_vllms_latency():
    lead = "Namespace(model='org/tiny', speculative_model='b', input_len=500, output_len=100, batch_size=8)\n"
    labels = labels_of(f"{lead}engine: tensor_parallel_size=2, pipeline_parallel_size=2\n{vllm_latency()}", "a.log")
    assert labels == ON_4_GPUS | {"batch_size": 8}


def test_the_bar_of_vllms_latency_is_no_training():
    bar = vllm_latency().partition("Avg")[0]
    assert "no log recognised" in error_of("table", write("a.log", bar))
    run = one_run(bar + CRASH, "a.log")
    assert (run.status, run.throughput["sustained"]) == ("failed", None)


def test_a_home_made_file_with_such_names_is_not_a_tools():
    values = {"gpus": 2, "images_per_sec": 800.0, "avg_latency": 12.5, "percentiles": {"p99": 20.0}, "type_": "x"}
    run = one_run(json.dumps(values | {"input_config": {}, "world_info": {}}), "a.json")
    assert (run.format, run.throughput["sustained"]) == ("result", 800)


BYPRODUCTS = {
    "copy.csv": "Metric,avg,min\nRequest Latency (ms),1500,1\n\nMetric,Value\nOutput Token Throughput (tokens/sec),500\n",
    "profile_export.jsonl": '{"metadata": {"request_start_ns": 1}, "metrics": {"tokens_per_sec": 60.5}}\n' * 3,
    "phases/warmup/profile_export_aiperf.json": aiperf(rate=9.0),
    "profile_export_aiperf_aggregate.json": '{"metrics": {"output_token_throughput_avg": {"mean": 499.5}}}',
    "profile_export_aiperf_timeslices.csv": "Timeslice,tokens_per_sec\n0,480.5\n1,520.5\n",
    "benchmarks.csv": "Type,Run Id,Id,Successful Tokens Per Second mean\ngenerative_benchmark,a,b,3000.5\n",
}


@pytest.mark.parametrize("name", BYPRODUCTS)
def test_what_lies_beside_a_result_is_no_run(name):
    write("logs/profile_export_aiperf.json", aiperf())
    path = write(f"logs/{name}", BYPRODUCTS[name])
    results = benchlog.parse()
    assert [run.throughput["sustained"] for run in results.runs] == [500]
    assert [entry[:] for entry in results.skipped] == [(str(path), BYPRODUCT)]


@pytest.mark.parametrize(
    "result",
    [
        lambda key: aiperf({"endpoint": {"api_key": key, "url": f"https://me:{key}@host"}}),
        lambda key: aiperf({"cli_command": f'aiperf profile --api-key "{key}" -m tiny'}),
        lambda key: aiperf({"cli_command": f"aiperf profile -H 'x-api-key:{key}' --api-key '{key}'"}),
        lambda key: aiperf({"endpoint": {"headers": {"Authorization": f"Bearer {key}", "X-Api-Key": key}}}),
        lambda key: aiperf({"input": {"headers": [["Authorization", key], ["x-api-key", key]]}}),
        lambda key: aiperf({"input": {"header": [f"Authorization: Bearer {key}", f"api-key:{key}"]}}),
        lambda key: aiperf({"input": {"extra": [["api_key", key]], "extra_inputs": {"token": key}}}),
        lambda key: guidellm(guidellm_load(api_key=key, headers={"Authorization": key})),
        lambda key: json.dumps({"args": {"backend_kwargs": {"api_key": key}}, "benchmarks": [guidellm_load()]}),
    ],
)
@pytest.mark.parametrize("is_one_line", [False, True])
def test_no_key_reaches_an_output(result, is_one_line):
    for side in ("old", "new"):
        write(f"{side}/a.json", json.dumps(json.loads(result(KEY + side)), indent=None if is_one_line else 2))
    labels = [word for name in ("api_key", "headers", "header", "cli_command", "url") for word in ("--label", name)]
    commands = [("parse", "old"), ("parse", "old", *labels), ("explain", "old"), ("diff", "old", "new", "--all")]
    commands += [("diff", "old", "new", "--format", "json"), ("report", "old", "-o", "a.html")]
    shown = [cli(*command).output for command in commands]
    with open("a.html") as page:
        assert [text for text in (*shown, page.read()) if KEY in text] == []


def test_diff_shows_the_settings_of_two_loads():
    write("a.json", guidellm(guidellm_load(timeout=60), guidellm_load({"type_": "synchronous"}, timeout=5)))
    write("b.json", guidellm(guidellm_load(timeout=300)))
    shown = cli("diff", "a.json", "b.json", "--where", "concurrency=8", "--format", "json").stdout
    assert [(one["a"], one["b"]) for one in json.loads(shown)["settings"]] == [("60", "300")]


@pytest.mark.parametrize("names", [("a.log", "a.json"), ("console.log", "report.json")])
@pytest.mark.parametrize(
    ("text", "as_json", "kept"),
    [(trtllm_text(500.12341), trtllm_json(500.12341), 1), (vllm_latency(), tools.vllm_latency_json(), 0)],
    ids=["trtllm-bench", "vLLM's latency"],
)
def test_the_text_and_the_json_of_one_result_count_once(names, text, as_json, kept):
    paths = [str(write(f"logs/{name}", content)) for name, content in zip(names, (text, as_json), strict=True)]
    assert [run.path for run in benchlog.parse().runs] == [paths[kept]]


@pytest.mark.parametrize("text", [trtllm_text(500.02), trtllm_text(tp=4), trtllm_text().replace(": 80.0", ": 80.1")])
def test_a_text_that_differs_from_the_json_is_another_result(text):
    write("logs/console.log", text)
    write("logs/report.json", trtllm_json())
    assert len(benchlog.parse().runs) == 2


def test_a_length_of_2048_begins_no_date():
    assert one_run(trtllm_text(), "result_2048_1024_1500.txt").repeat is None


def test_vllms_copy_for_pytorchs_dashboard_counts_once():
    write("logs/a.json", tools.vllm_latency_json())
    write("logs/a.pytorch.json", f'[{{"metric": {{"extra_info": {tools.vllm_latency_json()}}}}}]')
    write("logs/net.pytorch.json", '{"images_per_sec": 800.5}')
    assert {run.path for run in benchlog.parse().runs} == {"logs/a.json", "logs/net.pytorch.json"}


def test_a_lone_copy_names_the_file_to_give_and_offers_no_field():
    error = error_of("table", write("a.csv", BYPRODUCTS["copy.csv"] + "Request Count,100\n"))
    assert "read from its JSON" in error
    assert "--field" not in error


def test_one_tools_server_is_the_baseline_of_anothers():
    result = {"model_id": "tiny", "max_concurrency": 8, "request_rate": "inf", "output_throughput": 400.0}
    write("logs/vllm/in500_out100.json", json.dumps(result))
    write("logs/trtllm/profile_export_aiperf.json", aiperf())
    configs = benchlog.parse(baseline="variant=vllm").configs
    assert {config.labels["variant"]: config.speedup for config in configs} == {"vllm": 1, "trtllm": 1.25}


def test_two_tools_with_equal_figures_are_two_results():
    write("logs/a.json", aiperf())
    write("logs/b.json", guidellm())
    assert len(benchlog.parse().runs) == 2


def test_a_field_that_the_user_names_wins_and_wakes_no_copy():
    write("logs/profile_export_aiperf.json", aiperf())
    write("logs/phases/warmup/profile_export_aiperf.json", aiperf(output_token_throughput_per_user={"avg": 9.0}))
    (run,) = benchlog.parse(field={"throughput": "output_token_throughput_per_user.avg"}).runs
    assert (run.throughput["sustained"], run.labels["concurrency"]) == (62.5, "8")


def test_failed_requests_are_a_share_of_all():
    run = one_run(guidellm(guidellm_load(completed=75, errored=25)), "a.json")
    assert note_of(run, "failed-requests").seen == "25 of 100 requests failed."
