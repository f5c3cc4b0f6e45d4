import json

import pytest
from helpers import cli, codes, note_of, rates_of, results_of, write, write_json
from pytest import approx

import benchlog


def own_labels(results):
    return [{name: value for name, value in one.labels.items() if name != "topology"} for one in results.configs]


@pytest.mark.parametrize(
    ("values", "gpus"),
    [
        pytest.param({"gpu_count": 8, "world_size": 2}, 2, id="the world size first"),
        pytest.param({"environment": {"gpu_count": 8, "WORLD_SIZE": "2"}}, 2, id="as text, among the variables"),
        pytest.param({"environment": {"gpu_count": 8}}, None, id="the machine's"),
        pytest.param({"config": {"num_gpus": 2}}, 2, id="among the settings"),
        pytest.param({"gpus": "0,1"}, None, id="a list as text"),
        pytest.param({"gpus": [1]}, None, id="a list"),
        pytest.param({"gpus_per_node": 8}, None, id="a node's, with no nodes"),
        pytest.param({"nodes": 2, "gpus_per_node": 4}, 8, id="each node's"),
        pytest.param({"nodes": 1, "gpus_per_node": 8, "world_size": 2}, 2, id="a part of a node"),
        pytest.param({"nodes": 2, "gpus": 8}, 8, id="beside nodes"),
        pytest.param({"nodes": 4, "gpus": 2}, 8, id="fewer than the nodes"),
    ],
)
def test_the_size(values, gpus):
    write_json("logs/a.json", tokens_per_s=10.5, **values)
    assert benchlog.parse().runs[0].labels.get("gpus") == gpus


@pytest.mark.parametrize(
    ("rows", "topologies"),
    [("1,8 / 2,8", ["1n8g", "2n8g"]), ("1,8 / 2,16", ["1n8g", "2n8g"]), ("1,4 / 1,8", ["1n4g", "1n8g"])],
)
def test_gpus_that_stay_as_the_nodes_grow_are_each_nodes(rows, topologies):
    results = results_of("nodes,gpus,tok/s / " + rows.replace(" /", ",1.5 /") + ",2.5")
    assert [run.labels["topology"] for run in results.runs] == topologies


def test_a_count_of_devices_yields_to_the_path():
    write_json("logs/net_2gpu.json", gpu_count=8, tokens_per_s=10.5)
    (run,) = benchlog.parse().runs
    assert (run.labels["gpus"], codes(run)) == (2, {"label-conflict"})


def test_known_labels():
    values = {"model": "gpt", "dtype": "BF16", "device": "cuda:0", "env": {"gpu": "a100"}, "precision": 0.91}
    write_json("logs/a/gpt_weak.json", **values, mbs=4, batch_size=9, config={"seq_length": 128}, tokens_per_s=10.5)
    assert own_labels(benchlog.parse()) == [
        {"model": "gpt", "variant": "a/weak", "device": "A100", "precision": "bf16", "seq_len": 128, "batch_size": 4}
    ]


def test_only_what_is_needed_is_a_label():
    results = results_of(
        """
        id,kernel,ddp,gpus,CUDA_VISIBLE_DEVICES,samples_per_epoch,memory_gb,bleu,tok/s
        0,flash,off,1,0,400,5,27.5,100.0
        1,flash,on,2,0;1,800,6,27.1,190.0
        2,plain,off,1,1,400,7,26.5,80.0
        3,plain,on,2,2;3,800,8,26.2,120.0
        4,slow,on,4,0;1;2;3,1600,9,25.5,10.0
    """,
        baseline="auto",
    )
    assert [(one.labels["kernel"], one.labels["gpus"], one.speedup) for one in results.configs] == [
        ("flash", 1, 1),
        ("flash", 2, approx(1.9)),
        ("plain", 1, 1),
        ("plain", 2, approx(1.5)),
        ("slow", 4, None),
    ]
    assert {name for one in results.configs for name in one.labels} == {"kernel", "topology", "nodes", "gpus"}


def test_the_field_with_the_fewest_values_is_tried_first():
    results = results_of("note,gpus,fused,tok/s / a,1,yes,1.5 / b,1,no,2.5 / c,2,yes,3.5 / d,2,no,4.5")
    assert [(one.labels["fused"], "note" in one.labels) for one in results.configs[::2]] == [
        ("no", False),
        ("yes", False),
    ]


@pytest.mark.parametrize(
    ("table", "marks"),
    [
        pytest.param("seed,bleu,host,tok/s / 7,27.5,a,1.5 / 9,27.1,b,1.5", ["7", "9"], id="a seed, on any host"),
        pytest.param("run,date,output_dir,tok/s / 1,May,a,1.5 / 2,June,b,1.5", ["1", "2"], id="a numbered run"),
        pytest.param("id,grad,tok/s / 7,1.23456,1.5 / 9,1.34567,1.5", ["1", "2"], id="no mark"),
    ],
)
def test_rows_that_differ_in_no_setting_are_repeats(table, marks):
    results = results_of(table)
    assert ([run.repeat for run in results.runs], own_labels(results)) == (marks, [{}])


@pytest.mark.parametrize("name", ["host", "dropout", "max_new_tokens", "num_tokens", "lr", "variant", "topology"])
def test_a_setting_that_alone_differs(name):
    values = {"host": "ab", "dropout": (0.1, 0.2), "lr": (3.125e-5, 0.1), "variant": "ab", "topology": ("ring", "tree")}
    first, second = values.get(name, (16, 32))
    assert len(results_of(f"{name},tok/s / {first},1.5 / {second},2.5").configs) == 2


def test_a_setting_of_files_that_are_named_alike_labels_them_all():
    for number, (kernel, gpus) in enumerate([("flash", 1), ("flash", 2), ("plain", 2)]):
        write_json(
            f"logs/result_2025030{number + 1}_101500.json", kernel=kernel, world_size=gpus, tokens_per_s=number + 1.0
        )
    assert [(one.labels["kernel"], one.speedup) for one in benchlog.parse().configs] == [
        ("flash", 1),
        ("flash", 2),
        ("plain", None),
    ]


@pytest.mark.parametrize(
    "table", ["epochs,train_time / 1,5,90.5 / 4,20,95.5", "train_size,epoch_time / 1,100,9.5 / 4,400,9.6"]
)
def test_times_for_other_work_form_no_series(table):
    assert [one.speedup for one in results_of(f"gpus,{table}").configs] == [None, None]


def test_a_speedup_by_time_says_what_it_assumes():
    config = results_of("gpus,train_time / 1,90.0 / 4,30.0", baseline="auto").configs[1]
    assert (config.speedup, codes(config), "equal-work" in codes(config, "info")) == (approx(3), set(), True)


def test_a_name_is_read_as_a_path():
    results = results_of("run_name,tok/s / gpt_fp8_1gpu_run1,1.5 / gpt_fp8_1gpu_run2,1.5 / gpt_fp8_4 GPUs_run1,4.5")
    assert [(one.labels["model"], one.labels["precision"], one.runs, one.speedup) for one in results.configs] == [
        ("gpt", "fp8", 2, 1),
        ("gpt", "fp8", 1, 3),
    ]


def test_a_size_in_brackets_leaves_the_name():
    results = results_of("config,tok/s / DDP (1 GPU),1.5 / DDP (2 GPUs),3.0")
    assert [(one.labels["model"], one.speedup) for one in results.configs] == [("DDP", 1), ("DDP", 2)]


def test_a_name_fits_a_layout():
    results = results_of("experiment,tok/s / gpt-1,1.5 / gpt-4,4.5", layout="{model}-{gpus}")
    assert [one.speedup for one in results.configs] == [1, 3]


def test_a_serving_results_name_is_read_as_a_path():
    lines = (json.dumps({"run_name": f"llama_tp{tp}", "completed": 9, "output_throughput": 10.0 * tp}) for tp in (1, 2))
    assert [(one.labels["gpus"], one.speedup) for one in results_of("\n".join(lines), "a.jsonl").configs] == [
        (1, 1),
        (2, 2),
    ]


def test_other_fields_are_stored_only_where_they_are_used():
    table = "gpus,Comm Backend,user,tok/s / 1,gloo,ann,1.5 / 2,nccl,bob,2.5"
    assert [run.facts for run in results_of(table).runs] == [{}, {}]
    assert [run.facts for run in results_of(table, where="comm_backend=nccl").runs] == [{"comm_backend": "nccl"}]
    assert results_of(table, by="Comm Backend").configs[0].labels["Comm Backend"] == "gloo"


def test_other_figures():
    header = "tok/s,p50_step_sec,p99_step_ms,p99_latency_ms,memory_mb,peak_mem_mb,total_mem_mb,val_loss,loss,tflops,mfu"
    (run,) = results_of(f"{header} / 1.5,0.25,330.0,9.5,512,2048,8192,2.5,1.5,150.5,45.5").runs
    assert (run.latency_ms["p50"], run.latency_ms["p99"], run.tflops_per_gpu, run.mfu) == approx(
        (250, 330, 150.5, 0.455)
    )
    assert run.metrics == {"loss": 1.5, "memory_gib": 2}


@pytest.mark.parametrize(
    ("field", "cells", "status", "says"),
    [
        ("oom", "false,true", "failed", "ran out of memory"),
        ("status", "success,timeout", "failed", "status: timeout"),
        ("success", "1,0", "failed", "success: 0"),
        ("error", ",CUDA out of memory", "failed", "ran out of memory"),
        ("returncode", "0,1", "failed", "returncode: 1"),
        ("error", "0.05,0.06", "ok", ""),
    ],
)
def test_a_failure(field, cells, status, says):
    good, bad = cells.split(",")
    first, second = results_of(f"gpus,{field},tok/s / 1,{good},1.5 / 2,{bad},2.5").runs
    assert (first.status, second.status, second.figure("sustained")) == ("ok", status, None if says else 2.5)
    assert not says or says in note_of(second, "failed").message


def test_rows_without_a_figure_are_left_out_of_their_config():
    results = results_of("trial,gpus,tok/s / 1,2,1.5 / 2,2, / 3,2,OOM / 4,2,0")
    assert [run.status for run in results.runs] == ["ok", "empty", "failed", "empty"]
    assert [(config.runs, codes(config)) for config in results.configs] == [(1, {"left-out"})]


def test_a_file_of_a_run_that_failed_before_any_figure():
    write_json("logs/a_1gpu.json", world_size=1, status="ok", tokens_per_s=1.5)
    write_json("logs/a_8gpu.json", world_size=8, status="oom")
    assert [run.status for run in benchlog.parse().runs] == ["ok", "failed"]


@pytest.mark.parametrize(
    "field", ["wandb_api_key", "GITHUB_TOKEN_RO", "db_password_2", "secrets.openai", "launch", "url", "wandb", "error"]
)
def test_no_key_reaches_an_output_or_a_stored_file(field, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHLOG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("benchlog.pipeline.cache._SETTLED_NS", -(10**10))
    key = "a1b2c3d4e5f6g7h8i9j0k" if field in ("wandb", "error") else "hunter"
    shape = {"launch": "train.py --token {}", "url": "https://me:{}@example.org"}.get(field, "{}")
    for side in "ab":
        write_json(
            f"{side}/r.json",
            *({field: shape.format(key + own), "gpus": 1, "tok/s": 1.5} for own in (side, "z")),
            {"gpus": 2, "tok/s": 2.5},
        )
    outputs = [cli(*command.split()).output for command in ("parse a", "explain a", "table a", f"parse a --by {field}")]
    outputs.append(cli("diff", "a", "b", "--where", "gpus=1", "--all").output)
    cli("report", "a", "-o", "a.html")
    benchlog.parse("a", cache=True)
    stored = [path.read_bytes() for path in [*(tmp_path / "cache").rglob("*.*"), tmp_path / "a.html"] if path.is_file()]
    assert key not in "".join(outputs)
    assert not any(key.encode() in content for content in stored)


def test_results_of_another_phase_are_left_out():
    write("logs/a.csv", "gpus,inference time\n1,2.5\n")
    write("logs/b.csv", "gpus,train time\n1,5.0\n")
    assert (rates_of(benchlog.parse(phase="eval")), rates_of(benchlog.parse(phase="train"))) == ([0.4], [0.2])


def test_a_count_with_a_fraction_is_none():
    runs = results_of("gpus,tokens/s / 2,10.5 / 4,20.5 / 2.5,15.5").runs
    assert {run.figure("sustained"): run.labels.get("gpus") for run in runs} == {10.5: 2, 20.5: 4, 15.5: None}


def test_a_whole_number_is_one_label_however_it_is_spelled():
    (config,) = results_of("tp,seed,tokens/s / 2,1,10.5 / 2.0E+00,2,10.6").configs
    assert config.runs == 2
    results = results_of("model,tp,tok/s / a,2,10.5 / a,4.0,30.5 / b,2.00,20.5 / b,04,40.5")
    assert [run.labels["tp"] for run in results.runs] == ["2", "4", "2", "4"]


def test_a_time_is_the_whole_jobs_whatever_the_scope_of_rates():
    (run,) = results_of("gpus,epoch_time_s / 4,50.0", scope="device").runs
    assert (run.scope, run.figure("sustained")) == ("global", approx(1 / 50))


def test_a_label_is_found_deep_among_the_settings():
    write_json("logs/a.json", tokens_per_s=10.5, config={"training": {"precision": "bf16"}})
    assert benchlog.parse().runs[0].labels["precision"] == "bf16"
