import json
from pathlib import Path

import pytest
from helpers import CRASH, cli, codes, document, flowing, one_run, write
from pytest import approx
from samples.tools import loadgen, vllm_latency

import benchlog
from benchlog.analyze.configs.workloads import workloads

SUMMARY = "performance/run_1/mlperf_log_summary.txt"


def submit(gpus, scenario, text, system="boxx{}", model="net", root="logs", file=SUMMARY):
    system = system.format(gpus)
    described = {
        "number_of_nodes": 1,
        "accelerators_per_node": gpus,
        "accelerator_model_name": "H100" if gpus else "N/A",
    }
    write(f"{root}/org/systems/{system}.json", json.dumps(described))
    return write(f"{root}/org/results/{system}/{model}/{scenario}/{file}", text)


def two_sizes(root="logs", stream_ms=4.0):
    for gpus, rate, ms in ((1, 500.0, 5.0), (4, 1800.0, stream_ms)):
        submit(gpus, "Offline", loadgen("Offline", rate), root=root)
        submit(gpus, "server", loadgen("Server", rate - 100), root=root)
        submit(gpus, "SingleStream", loadgen("SingleStream", ms), root=root)


@pytest.mark.parametrize(
    ("scenario", "tokens", "rate", "unit", "latency_ms"),
    [
        ("Offline", "", 500, "samples/s", None),
        ("Offline", "Tokens per second: 9000.5", 9000.5, "tokens/s", None),
        ("Offline", "Tokens per second (inferred): 9000.5", 9000.5, "tokens/s", None),
        ("Server", "", 500, "samples/s", None),
        ("Server", "Completed tokens per second: 9000.5", 9000.5, "tokens/s", None),
        ("SingleStream", "", None, None, 500),
        ("MultiStream", "", None, None, 500),
        ("SingleStream", "90.0th first token percentile latency (ns) : 7", None, None, 495),
    ],
)
def test_the_figure_that_mlperf_publishes(scenario, tokens, rate, unit, latency_ms):
    run = one_run(loadgen(scenario, tokens=tokens), "net.txt")
    assert (run.throughput["sustained"], run.unit, run.metrics.get("mlperf_latency_ms")) == (rate, unit, latency_ms)
    assert (run.labels, run.status, run.notes) == ({"model": "net", "scenario": scenario}, "ok", ())


@pytest.mark.parametrize("line", ["{}  \n", "[0] {}\r\n", "2025-03-04T10:00:00Z {}\n"])
def test_a_summary_as_people_save_it(line):
    run = one_run(map(line.format, loadgen("SingleStream").splitlines()), "a.txt")
    assert (run.labels["scenario"], run.metrics["mlperf_latency_ms"]) == ("SingleStream", 500)


def test_the_times_of_a_server_have_vllms_names_and_its_targets_are_facts():
    run = one_run(loadgen("Server", tokens="Completed tokens per second: 9000.5"), "a.txt")
    times = {name: run.metrics[name] for name in ("ttft_p50_ms", "tpot_mean_ms", "latency_p99_9_ms", "requests_per_s")}
    assert times == approx({"ttft_p50_ms": 40, "tpot_mean_ms": 15, "latency_p99_9_ms": 8000, "requests_per_s": 500})
    assert (run.latency_ms["p50"], run.facts["scheduled_per_s"], run.facts["target_qps"]) == approx((1600, 501, 502))


@pytest.mark.parametrize(("samples", "mean_ms"), [(10**9, 1500), (2 * 10**9, None)])
def test_a_mean_whose_sum_may_have_overflowed_is_left_out(samples, mean_ms):
    assert one_run(loadgen(samples_per_query=samples), "a.txt").latency_ms["mean"] == approx(mean_ms)


def test_an_invalid_run_fails_and_a_cut_one_is_warned_of():
    assert one_run(loadgen(validity="INVALID"), "a.txt").status == "failed"
    assert codes(one_run(loadgen().partition("Result is")[0], "a.txt")) == {"cut-off"}


def test_a_speedup_and_a_table_for_each_model_and_scenario():
    two_sizes()
    submit(4, "Interactive", loadgen("Server", 900.0))
    submit(4, "Offline", loadgen("Offline", 70.0), model="llm")
    configs = [one for one in document("speedup")["configs"] if one["labels"]["gpus"] == 4]
    speedups = {(one["labels"]["model"], one["labels"]["scenario"]): one["speedup"] for one in configs}
    scaled = {("net", "Offline"): 3.6, ("net", "Server"): 4.25, ("net", "SingleStream"): 1.25}
    assert speedups == scaled | {("net", "Interactive"): None, ("llm", "Offline"): None}
    shown = flowing(cli("speedup").stdout)
    assert shown.count("submitter org") == 5
    assert "MLPerf latency ms speedup 1n1g 5.000 1.00× 1n4g 4.000 1.25×" in shown
    cli("report", "-o", "a.html")
    assert ">net · scenario Server<" in Path("a.html").read_text(encoding="utf-8")


def test_systems_that_differ_only_in_size_form_a_series_among_others_of_that_size():
    for gpus, system, rate in ((1, "boxx{}", 100.0), (8, "boxx{}", 750.0), (8, "boxx{}_MaxQ", 600.0)):
        submit(gpus, "Offline", loadgen("Offline", rate), system)
    speedups = {one["labels"].get("system"): one["speedup"] for one in document("speedup")["configs"]}
    assert speedups == {None: 1, "boxx8": 7.5, "boxx8_MaxQ": None}


def test_each_scenario_has_a_best_of_its_own():
    two_sizes()
    groups = workloads(benchlog.parse().configs)
    assert [[config.labels["scenario"] for config in group] for group in groups] == [
        [name] * 2 for name in ("Offline", "Server", "SingleStream")
    ]


def test_a_poor_speedup_is_not_taken_for_a_misreading():
    submit(1, "Offline", loadgen("Offline", 500.0))
    submit(4, "Offline", loadgen("Offline", 510.0))
    cli("speedup", "--strict")


def test_numbered_runs_are_repeats_and_a_system_of_cpus_has_no_device():
    for number in (1, 2):
        submit(0, "Server", loadgen("Server", 500.0 + number), file=SUMMARY.replace("1", str(number)))
    (config,) = benchlog.parse().configs
    assert (config.runs, config.labels) == (2, {"model": "net", "scenario": "Server", "submitter": "org"})


def test_a_run_outside_a_submission_is_named_by_its_folders():
    write("logs/2gpus/net/Offline/mlperf_log_summary.txt", loadgen())
    assert {"model": "net", "gpus": 2}.items() <= benchlog.parse().runs[0].labels.items()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("results/boxx1/net/SingleStream/performance/run_1/mlperf_log_detail.txt", CRASH),
        ("results/boxx1/net/SingleStream/performance/ranging/mlperf_log_summary.txt", loadgen()),
        ("results/boxx1/net/SingleStream/accuracy/mlperf_log_summary.txt", loadgen()),
        ("results/boxx1/net/Server/TEST06/mlperf_log_summary.txt", loadgen("Server")),
        (f"results/boxx1/net/offline/{SUMMARY}", loadgen("SingleStream")),
        (f"compliance/boxx1/net/Offline/TEST04-A/{SUMMARY}", loadgen()),
        ("compliance/boxx1/net/Offline/TEST06/metadata.json", '{"samples_per_second": 480.5}'),
        ("measurements/boxx1/net/offline/performance_console.out", loadgen()),
    ],
    ids=lambda value: value if "/" in value and len(value) < 99 else "",
)
def test_what_is_no_result(path, text):
    submit(1, "SingleStream", loadgen("SingleStream"))
    write(f"logs/org/{path}", text)
    results = benchlog.parse()
    assert (len(results.runs), len(results.skipped)) == (1, 1)


@pytest.mark.parametrize(("stream_ms", "status"), [(4.1, 0), (5.0, 1)])
@pytest.mark.parametrize("command", [("compare", "old", "new"), ("trend", "old", "old.json", "new")])
def test_the_gates_judge_a_stream_by_its_latency(command, stream_ms, status):
    two_sizes("old")
    two_sizes("new", stream_ms)
    cli("parse", "old", "-o", "old.json")
    shown = flowing(cli(*command, status=status).stdout)
    assert "Of 6 configs" in shown
    assert f"{'1 regressed and 1' if status else '2'} unchanged in mlperf_latency_ms" in shown


def test_vllms_latency_is_judged_by_its_mean():
    for side, tp, seconds in (("old", 1, 0.5), ("old", 2, 0.4), ("new", 1, 0.5), ("new", 2, 0.5)):
        write(f"{side}/net_tp{tp}.log", vllm_latency(seconds))
    assert [config["speedup"] for config in document("speedup", "old")["configs"]] == [1, 1.25]
    rows = document("compare", "old", "new", status=1)["comparisons"]
    assert [(row["metric"], row["verdict"]) for row in rows] == [
        ("latency_mean_ms", "unchanged"),
        ("latency_mean_ms", "regressed"),
    ]
    assert "a step takes 25.0% longer" in cli("diff", "old/net_tp2.log", "new/net_tp2.log").stdout
    assert "mean ms" in cli("table", "old").stdout


def test_a_stream_has_its_figure_in_a_pivot_and_for_githubs_action():
    two_sizes()
    assert "5.000 1.00× 4.000 1.25×" in flowing(cli("speedup", "--pivot", "topology").stdout)
    entries = json.loads(cli("table", "--format", "github-benchmark").stdout)
    assert [entry["value"] for entry in entries if "SingleStream" in entry["name"]] == [200, 250]
