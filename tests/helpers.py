"""Synthetic logs, and ways to run benchlog on them. Every test runs in an empty folder of its own."""

import csv
import io
import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import benchlog
from benchlog import api
from benchlog.analyze.configs.phases import phases_of, timed_step
from benchlog.cli import cli as commands
from benchlog.pipeline.pool import Workers
from benchlog.settings import gather_options

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures" / "logs"
EXAMPLES = int(os.environ.get("BENCHLOG_EXAMPLES", "60"))
"""Raise it for a longer search by the seeded properties."""
CRASH = 'Traceback (most recent call last):\n  File "t.py", line 3, in <module>\n    go()\nValueError: bad shape\n'
OOM = CRASH.replace("ValueError: bad shape", "torch.OutOfMemoryError: CUDA out of memory")


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def steady(rate=1000, count=100, seed=0):
    return np.round(np.random.default_rng(seed).normal(rate, rate / 250, count), 2)


def arcface(rates, gpus=1, waiting=0.0, clock=1.0, first=1):
    now, text = datetime(2022, 3, 4, 5), ""
    for step, rate in enumerate(rates, first):
        cost = 100 * gpus / rate
        now += timedelta(seconds=cost * clock)
        text += (
            f"Training: {now.isoformat(' ', 'milliseconds')} - loss 9.5, lr: 0.1, epoch: 0, step: {step}, "
            f"eta: 1.00 hours, avg_reader_cost: {cost * waiting:.5f} sec, avg_batch_cost: {cost:.8f} sec, "
            f"avg_samples: 100.00000, ips: {rate:.5f} images/sec\n"
        )
    return text


def seg(rates, prefix="", total=999):
    """PaddleSeg's per-device lines, at batch 4."""
    return [
        f"{prefix}[TRAIN] epoch: 1, iter: {step}/{total}, loss: 0.5, batch_cost: {4 / rate:.6f}, "
        f"reader_cost: 0.0, ips: {rate:.4f} samples/sec | ETA 00:01:00\n"
        for step, rate in enumerate(rates, 1)
    ]


def arcface_run(rates, topology="1n1g", repeat=1, root="logs", model="r50", precision="fp16", tail="", ratio="0.1"):
    nodes, each = map(int, topology[:-1].split("n"))
    name = f"arcface_paddle_{model}_static_{precision}_r{ratio}_bz100_{topology}_id{repeat}"
    return write(f"{root}/{name}/workerlog.0", arcface(rates, nodes * each) + tail)


def one_run(content, name="net_1n1g.log", **options):
    (run,) = benchlog.parse(write(name, content if isinstance(content, bytes) else "".join(content)), **options).runs
    return run


def inspected(path, **options):
    """The one run at a path, with its evidence."""
    asked = gather_options(options) | {"clues": True, "dumps": True}
    (run,) = api.read([path], asked, Workers(), speedups=False).runs
    return run


def phases_in(content, name="net_1n1g.log", **options):
    return phases_of([timed_step([inspected(write(name, "".join(content)), **options)])])[0]


def drawn(kind, path, **options):
    """The figure that `benchlog plot` would save."""
    return benchlog.parse(path, records=True, **options).plot(kind)


def codes(item, level="warning"):
    return {note.code for note in item.notes if note.level == level}


def note_of(item, code):
    (note,) = [note for note in item.notes if note.code == code]
    return note


def cli(*args, status=0, stdin=None):
    result = CliRunner().invoke(commands, list(map(str, args)), input=stdin, catch_exceptions=False)
    assert result.exit_code in ((0, 1) if status is None else (status,)), result.output
    return result


def error_of(*args):
    """The message of a command that fails. Only a refusal has more than one line."""
    first, *rest = cli(*args, status=2).stderr.splitlines()
    assert not rest or "no log recognised" in first
    return "\n".join([first, *rest])


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def python(*args, **options):
    return subprocess.run([sys.executable, *map(str, args)], capture_output=True, text=True, timeout=120, **options)


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("BENCHLOG_REQUIRE_EXTRAS") else pytest.skip)(f"{what} is not installed")


def megatron(step_ms=1000.0, steps=40, planned=None, header="", seed=0, fields="lm loss: 2.5 |"):
    """On 8 GPUs at a global batch of 64. `step_ms` is one time, or one for each step."""
    times = np.broadcast_to(step_ms, steps) * np.random.default_rng(seed).normal(1, 0.002, steps)
    return f"using world size: 8\n{header}" + "".join(
        f" iteration {step:8}/{planned or steps:8} | elapsed time per iteration (ms): {time:.1f} | "
        f"global batch size:    64 | {fields}\n"
        for step, time in enumerate(times, 1)
    )


def repeats(folder, name="gpt", times=(1000, 1002, 998), **options):
    for repeat, step_ms in enumerate(times, 1):
        write(f"{folder}/{name}_run{repeat}.log", megatron(step_ms, seed=repeat, **options))
    return folder


def submission(system, nodes, minutes, benchmark="bert", factor=None, name="result_{}.txt", steps=""):
    """MLPerf results. None stands for a run that did not converge."""
    described = {"number_of_nodes": str(nodes), "accelerators_per_node": 8, "accelerator_model_name": "H100"}
    write(f"logs/org/systems/{system}.json", json.dumps(described))
    folder = f"logs/org/results/{system}/{benchmark}"
    if factor:
        write(f"{folder}/scaling.json", json.dumps({"scaling_factor": factor}))
    for number, time in enumerate(minutes):
        events = [("run_start", 0, None), ("run_stop", 60_000 * (time or 1), "success" if time else "aborted")]
        entries = ({"time_ms": ms, "key": key, "metadata": {"status": status}} for key, ms, status in events)
        start, stop = (f"0: :::MLLOG {json.dumps(one)}\n" for one in entries)
        write(f"{folder}/{name.format(number)}", start + steps + stop + CRASH)


def document(*args, status=0):
    return strict_json(cli(*args, "--format", "json", status=status).stdout)


def flowing(text):
    """Without the line breaks of a terminal."""
    return " ".join(text.split())


STEP = np.arange(100)


SIGNAL = CRASH.replace("ValueError: bad shape", "elastic.SignalException: Process 7 got signal: 15")


NCCL = CRASH.replace("ValueError: bad shape", "RuntimeError: NCCL error: remote process exited")


def only_run(**options):
    (run,) = benchlog.parse("logs", **options).runs
    return run


SHORT_LOG = arcface(steady(count=12))


def labels_of(*paths, given=("logs",), **options):
    for path in paths:
        write(f"logs/{path}", SHORT_LOG)
    results = benchlog.parse(given, **options)
    return [run.labels for run in results.runs], [config.runs for config in results.configs]


HOSTILE = ["=cmd()", "a|b", "<img src=x>", "[bold]x", "$\\frac$ 50% &", "_x_", "a\x1b[31m\nb"]
NAMED = ["logs", "--layout", "{model}/train.log", "--set", "gpus=1"]


def rows_of(*args):
    return list(csv.DictReader(io.StringIO(cli(*args, "--format", "csv").stdout)))


MAIN = "from benchlog.__main__ import main\nif __name__ == '__main__':\n    main()"


def runs_at(rates, *args, **options):
    for repeat, rate in enumerate(rates):
        arcface_run([rate] * 12, *args, repeat=repeat, **options)


def speedups(**options):
    return benchlog.parse("logs", **{"baseline": "auto"} | options).configs


def named(*paths, **options):
    """The run of each of these files, which all hold the same steps."""
    for path in paths:
        write(f"logs/{path}", "ips: 100.0 images/sec\n" * 12)
    runs = {run.path: run for run in benchlog.parse("logs", **options).runs}
    return [runs[f"logs/{path}"] for path in paths]


def results_of(text, name="results.csv", **options):
    """Reads one synthetic file of finished results. The lines of `text` may be indented, or parted by ` / `."""
    lines = (line.strip(" ") for line in text.replace(" / ", "\n").strip("\n ").split("\n"))
    return benchlog.parse(write(f"logs/{name}", "\n".join(lines) + "\n").parent, **options)


def rates_of(results):
    return [run.figure("sustained") for run in results.runs]


def write_json(path, *objects, **values):
    return write(path, json.dumps(list(objects) or values, indent=2))


def served(path, tpot_ms=12.0, rate=4, share=0.99, **more):
    """A vLLM result at a fixed rate of requests, of which this share was served."""
    figures = {"request_throughput": share * 4, "output_throughput": share * 800, "median_tpot_ms": tpot_ms}
    return write_json(path, **{"model_id": "tiny", "request_rate": rate, "completed": 600} | figures | more)
