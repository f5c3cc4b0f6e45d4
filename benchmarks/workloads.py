"""Synthetic trees of logs, and timing a command on them."""

import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

BENCHLOG = (sys.executable, "-m", "benchlog")
CHATTER = "host7:2210:2291 [3] NCCL INFO Channel 01/0 : 3[b000] -> 4[c000] via P2P/IPC/read comm 0x55d1 nRanks 08 ok\n"


class Line(NamedTuple):
    field: str
    """The text before the number that the one-field script takes."""
    template: str


LINES = {
    "arcface": Line(
        " ips: ",
        "Training: {now} - loss 40.0000, lr: 0.100000, epoch: 0, step: {step}, eta: 0.10 hours, avg_reader_cost: "
        "0.00010 sec, avg_batch_cost: {cost:.5f} sec, avg_samples: 128.00000, ips: {rate:.5f} images/sec",
    ),
    "megatron": Line(
        "(ms): ",
        " [{now}] iteration {step:8}/  900000 | consumed samples: {samples:12} | elapsed time per iteration (ms): "
        "{cost_ms:.1f} | throughput per GPU (TFLOP/s/GPU): 410.0 | learning rate: 1.000000E-04 | global batch size: "
        "{batch:5} | lm loss: 6.500000E+00 | loss scale: 1.0 | grad norm: 1.250 | number of skipped iterations:   0 |",
    ),
    "torchtitan": Line(
        "tps: ",
        "[rank0]:[titan] {now} - root - INFO - \x1b[31mstep: {step:2}  \x1b[32mloss:  3.25000  \x1b[36mmemory: "
        "60.00GiB(75.00%)  \x1b[34mtps: {device_rate:,.0f}  \x1b[36mtflops: 410.00  \x1b[35mmfu: 41.00%\x1b[39m",
    ),
    "paddle": Line(
        " ips: ",
        "{now} [INFO]\t[TRAIN] epoch: 1, iter: {step}/900000, loss: 1.2500, lr: 0.010000, batch_cost: {cost:.4f}, "
        "reader_cost: 0.00010, ips: {device_rate:.4f} samples/sec | ETA 02:00:00",
    ),
    "dllogger": Line(
        '"train.total_ips": ',
        'DLLL {{"timestamp": "{elapsed:.6f}", "datetime": "{now}", "elapsedtime": "{elapsed:.6f}", "type": "LOG", '
        '"step": [0, {step}], "data": {{"train.loss": 6.5, "train.total_ips": {rate:.6f}, "train.data_time": 0.001}}}}',
    ),
    "inferred": Line("Loss: ", "{now} - INFO - Epoch [1/9], Step [{step}/900000], Loss: {cost:.4f}"),
    "bar": Line(
        "loss=",
        "Epoch 1:  50%|█████     | {step}/900000 [{clock}<10:00:00,  {pace:.2f}it/s, loss={cost:.3f}]",
    ),
}


def write_log(path: Path, rng: random.Random, line: str, steps: int, gpus: int, chatter: int = 0) -> None:
    elapsed, batch = 0.0, 128 * gpus
    with open(path, "w", encoding="utf-8") as file:
        for step in range(1, steps + 1):
            cost = rng.gauss(0.12, 0.001)
            elapsed += cost
            now = (datetime(2021, 10, 21) + timedelta(seconds=elapsed)).isoformat(" ", "milliseconds")
            clock = f"{elapsed // 3600:.0f}:{elapsed // 60 % 60:02.0f}:{int(elapsed % 60):02}"
            times = {"now": now, "elapsed": elapsed, "clock": clock}
            rates = {"rate": batch / cost, "device_rate": 128 / cost, "pace": 1 / cost}
            counts = {"step": step, "batch": batch, "samples": batch * step}
            text = LINES[line].template.format(cost=cost, cost_ms=1000 * cost, **times, **rates, **counts)
            file.write(f"{text}\n{CHATTER * chatter}")


def write_tree(root: Path, runs: int, steps: int, ranks: int = 1, chatter: int = 0, line: str = "arcface") -> None:
    rng = random.Random(1)
    for run in range(runs):
        gpus = ranks * 2 ** (run // 5 % 4)
        folder = root / f"arcface_paddle_m{run // 20}_static_fp16_r0.1_bz128_1n{gpus}g_id{run % 5}"
        folder.mkdir(parents=True)
        for rank in range(ranks):
            write_log(folder / f"workerlog.{rank}", rng, line, steps, gpus, chatter)


def seconds_and_mb(*command: object, cache: Path | None = None) -> tuple[float, float]:
    """Wall time, and the peak memory of the largest process. Without a `cache`, it starts with an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        return _timed([str(word) for word in command], os.environ | {"BENCHLOG_CACHE": str(cache or empty)})


def _timed(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    start = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
