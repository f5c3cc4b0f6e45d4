"""`benchlog parse` against a one-field script, in turns, and then at ten times the runs, ranks and steps."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from workloads import BENCHLOG, LINES, seconds_and_mb, write_tree

ROUNDS = 5
LEAST_SECONDS = 20  # a short workload is the noisiest, so it gets more rounds
PARSE = (*BENCHLOG, "parse")
SCRIPT = (sys.executable, Path(__file__).with_name("one_field.py"))
AGAINST_THE_SCRIPT = {
    "usual: 120 runs of 200 steps": {"runs": 120, "steps": 200},
    "many: 5,000 runs": {"runs": 5000, "steps": 200},
    "dense: 0.5 GB, all step lines": {"runs": 8, "steps": 280_000},
    "sparse: 0.5 GB, 2% step lines": {"runs": 8, "steps": 10_000, "chatter": 50},
    **{
        f"{line}: 1.2 million steps": {"runs": 8, "steps": 150_000, "line": line}
        for line in ("megatron", "torchtitan", "paddle", "dllogger")
    },
}
USUAL = {"runs": 120, "ranks": 1, "steps": 200}


def against_the_script() -> None:
    print("| workload | speed against the script | benchlog | memory |\n|---|---|---|---|")
    for name, shape in AGAINST_THE_SCRIPT.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_tree(logs := Path(scratch, "logs"), **shape)
            field = LINES[shape.get("line", "arcface")].field
            rounds = []
            deadline = time.monotonic() + LEAST_SECONDS
            while len(rounds) < ROUNDS or time.monotonic() < deadline:
                rounds.append((seconds_and_mb(*SCRIPT, logs, field)[0], *seconds_and_mb(*PARSE, logs)))
        ratio = statistics.median(theirs / ours for theirs, ours, _ in rounds)
        _, seconds, peaks = zip(*rounds, strict=True)
        print(f"| {name} | {ratio:.2f}× | {statistics.median(seconds):.2f} s | {max(peaks):.0f} MB |", flush=True)


def growth() -> None:
    print("\n| input, with --jobs 1 | time | memory |\n|---|---|---|")
    for name, shape in {"usual": USUAL, **{f"10× the {key}": USUAL | {key: 10 * USUAL[key]} for key in USUAL}}.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_tree(logs := Path(scratch, "logs"), **shape)
            seconds, peaks = zip(*(seconds_and_mb(*PARSE, logs, "--jobs", 1) for _ in range(3)), strict=True)
        print(f"| {name} | {statistics.median(seconds):.2f} s | {max(peaks):.0f} MB |", flush=True)


if __name__ == "__main__":
    against_the_script()
    growth()
