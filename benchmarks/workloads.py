"""Synthetic ArcFace trees, and timing a command on them."""

import os
import random
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

CHATTER = "host7:2210:2291 [3] NCCL INFO Channel 01/0 : 3[b000] -> 4[c000] via P2P/IPC/read comm 0x55d1 nRanks 08 ok\n"


def write_tree(root: Path, runs: int, steps: int, ranks: int = 1, chatter: int = 0) -> None:
    rng = random.Random(1)
    for run in range(runs):
        gpus = ranks * 2 ** (run // 5 % 4)
        folder = root / f"arcface_paddle_m{run // 20}_static_fp16_r0.1_bz128_1n{gpus}g_id{run % 5}"
        folder.mkdir(parents=True)
        for rank in range(ranks):
            now = datetime(2021, 10, 21)
            with open(folder / f"workerlog.{rank}", "w") as file:
                for step in range(1, steps + 1):
                    cost = rng.gauss(0.12, 0.001)
                    now += timedelta(seconds=cost)
                    file.write(
                        f"Training: {now.isoformat(' ', 'milliseconds')} - loss 40.0000, lr: 0.100000, epoch: 0, "
                        f"step: {step}, eta: 0.10 hours, avg_reader_cost: 0.00010 sec, avg_batch_cost: {cost:.5f} sec, "
                        f"avg_samples: 128.00000, ips: {128 * gpus / cost:.5f} images/sec\n{CHATTER * chatter}"
                    )


def seconds_and_mb(*command: object) -> tuple[float, float]:
    """Wall time, and the peak memory of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
