import importlib.util
import json
import math
import os
import socket
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, cli, codes, error_of, need, note_of, python, strict_json, write
from pytest import approx

import benchlog
from benchlog.record import AverageMeter, LogMetric, Recorder


def recorder(folder="logs/a", **options):
    return Recorder(folder, **{"model": "mlp", "batch_size": 10} | options)


def test_meters():
    meter = AverageMeter(skip_nonfinite=True)
    for value, weight in ((np.float32(1), np.int64(3)), (math.nan, 1), (np.array([5.0]), 1)):
        meter.update(value, weight)
    copy = AverageMeter()
    copy.load(json.loads(json.dumps(meter.save())))
    assert (copy.val, copy.sum, copy.count, copy.avg) == (5, 8, 4, 2)
    metrics = LogMetric("a", "b")
    metrics.update("a", 2)
    metrics.update("b", 4)
    state = metrics.save()
    metrics.reset("a")
    assert metrics.get_log() == {"a": 0, "b": 4}
    metrics.load(state)
    assert metrics.get_log() == {"a": 2, "b": 4}
    with pytest.raises(benchlog.BenchlogError, match="unknown metric"):
        metrics.update("c", 1)


def test_what_is_written_reads_back(capsys):
    with recorder(warmup=1, log_interval=2, precision="BF16") as own:
        own.log_params({"batch_size": 999, "world_size": 7, "path": Path("x"), "clip": math.inf})
        for samples, seconds, loss in ((10, 9.0, 1), (10, 0.1, math.nan), (5, 0.1, 3)):
            own.update(samples, seconds, loss=loss)
        own.end_epoch(top1=0.5)
        own.update(10, 0.1, loss=1)
        for _ in range(2):
            own.update(40, 0.2, phase="eval")
    metrics = strict_json(Path("logs/a/report.json").read_text())["metrics"]
    assert (metrics["train.total_ips"], metrics["train.loss"]) == (approx([75, 100]), [2, 1])
    assert (metrics["train.top1"], metrics["val.total_ips"]) == ([0.5, None], [200])
    assert all(strict_json(line.removeprefix("DLLL ")) for line in Path("logs/a/rank0.jsonl").read_text().splitlines())
    printed = write("logs/a/console.log", capsys.readouterr().out).read_text()
    assert [line.split()[:2] for line in printed.splitlines()][-2:] == [["train", "summary"], ["eval", "summary"]]
    (run,) = benchlog.parse("logs", warmup=1).runs
    assert run.labels == {
        "model": "mlp",
        "precision": "bf16",
        "batch_size": 10,
        "topology": "1n1g",
        "nodes": 1,
        "gpus": 1,
    }
    assert run.throughput["sustained"] == approx(own.summary()["avg_img/sec"]) == 25 / 0.3
    assert run.latency_ms["p99"] == approx(own.summary()["latency_train_99"])
    assert benchlog.parse("logs", phase="eval").runs[0].throughput["mean"] == 200


def test_ranks_come_from_the_launcher(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank in (0, 1):
        monkeypatch.setenv("RANK", str(rank))
        with recorder() as own:
            own.update(10 + 10 * rank, 1.0)
    (run,) = benchlog.parse("logs").runs
    assert (run.labels["gpus"], run.throughput["sustained"]) == (2, 30)


def test_folders_keep_equal_labels_apart_unless_marked():
    for folder in ("base_run1", "base_run2", "fused_run1"):
        with recorder(f"logs/{folder}") as own:
            own.update(10, 1.0)
    assert [(c.labels["variant"], c.runs) for c in benchlog.parse("logs").configs] == [("base", 2), ("fused", 1)]


def test_the_wait_is_part_of_the_step():
    with recorder(sync=lambda: time.sleep(0.01)) as own, own.step():
        pass
    assert own.summary()["latency_train_mean"] >= 10


@pytest.mark.parametrize("steps", [0, 3])
@pytest.mark.parametrize("error", [MemoryError(), SystemExit(3), KeyboardInterrupt()])
def test_endings(error, steps):
    def train():
        with recorder() as own:
            for _ in range(steps):
                own.update(10, 0.1)
            with own.step():
                raise error

    with recorder("logs/b", model="other") as good:
        good.update(10, 0.1)
    with pytest.raises(type(error)):
        train()
    run = benchlog.parse("logs").runs[0]
    stopped = "ok" if steps else "empty"
    assert (run.labels["model"], run.window.records) == ("mlp", steps)
    assert run.status == (stopped if isinstance(error, KeyboardInterrupt) else "failed")
    assert run.status != "failed" or type(error).__name__ in note_of(run, "failed").message


def test_a_run_killed_in_a_hanging_step_keeps_its_steps():
    script = """
import os, time
from benchlog.record import Recorder
with Recorder("logs/a", model="mlp", batch_size=1) as recorder:
    for _ in range(7):
        recorder.update(1, 0.1)
    while open("logs/a/rank0.jsonl").read().count('"train.samples"') < 7:
        time.sleep(0.05)
    os.kill(os.getpid(), 9)
"""
    assert python("-c", script).returncode == -9
    (run,) = benchlog.parse("logs").runs
    assert (run.window.records, codes(run)) == (7, set())


@pytest.mark.parametrize("rank", [0, 1])
def test_an_earlier_run_is_never_touched(rank, monkeypatch):
    with recorder() as own:
        own.update(10, 0.1)
    before = {path: path.read_bytes() for path in Path("logs/a").iterdir()}
    monkeypatch.setenv("RANK", str(rank))
    monkeypatch.setenv("WORLD_SIZE", str(rank + 1))
    with pytest.raises(benchlog.BenchlogError, match="already holds a run"):
        recorder()
    assert {path: path.read_bytes() for path in Path("logs/a").iterdir()} == before


def test_a_newer_recorder_file_is_named():
    with recorder() as own:
        own.update(10, 0.1)
    path = Path("logs/a/rank0.jsonl")
    path.write_text(path.read_text().replace('"benchlog_recorder": 1', '"benchlog_recorder": 2'))
    assert "newer recorder" in error_of("parse", path)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda own: own.log(loss=1),
        lambda own: own.update(10, 0),
        lambda own: own.update(10, 1, phase="test"),
        lambda own: own.update(10, 1, time=1),
        lambda own: own.update(10, 1, loss="high"),
    ],
)
def test_misuse(misuse):
    with recorder() as own, pytest.raises(benchlog.BenchlogError):
        misuse(own)


def torchrun(processes, *args):
    need(importlib.util.find_spec("torch"), "torch")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node", processes, "--master-addr", "127.0.0.1"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = python(*launch, "--master-port", port, *args, env=os.environ | loopback)
    assert done.returncode == 0, done.stderr


def test_the_example_with_one_and_two_processes():
    for processes in (1, 2):
        torchrun(processes, ROOT / "examples/train_ddp.py", f"logs/mlp_1n{processes}g", "--steps", 20)
    document = strict_json(cli("speedup", "--warmup", 5, "--format", "json").stdout)
    runs, (one, two) = document["runs"], document["configs"]
    assert [(run["status"], run["window"]["records"], len(run["files"])) for run in runs] == [
        ("ok", 40, 2),
        ("ok", 40, 3),
    ]
    assert two["speedup"] == approx(two["throughput"]["median"] / one["throughput"]["median"])
    assert runs[0]["throughput"]["sustained"] == approx(runs[0]["reported"]["avg_img/sec"])
    assert json.loads(Path("logs/mlp_1n2g/report.json").read_text())["metrics"]["val.validated"] == [300, 300]


def test_the_example_frees_its_process_group_before_python_exits():
    script = """
import runpy, sys, weakref
example = runpy.run_path(sys.argv.pop(1))
dist, groups = example["dist"], []
dist.barrier = lambda: groups.append(weakref.ref(dist.group.WORLD))
example["main"]()
open("alive.txt", "w").write(str([group() is not None for group in groups]))
"""
    torchrun(1, write("watch.py", script), ROOT / "examples/train_ddp.py", "logs/mlp", "--steps", 6)
    assert Path("alive.txt").read_text() == "[False]"


def test_gather_weighs_by_count_in_float64():
    script = """
import torch, torch.distributed as dist
from benchlog.record import AverageMeter
dist.init_process_group("gloo")
rank, meter = dist.get_rank(), AverageMeter()
meter.update(torch.tensor([1.0, 5.0][rank], requires_grad=True), n=[2**25 + 1, 1][rank])
meter.gather()
meter.gather()
meter.update(2)
meter.gather()
open(f"{rank}.txt", "w").write(f"{meter.sum:.0f} {meter.count:.0f}")
dist.barrier()
dist.destroy_process_group()
"""
    torchrun(2, write("gather.py", script))
    assert {Path(f"{rank}.txt").read_text() for rank in (0, 1)} == {f"{2**25 + 10} {2**25 + 4}"}
