"""`benchlog parse` against a one-field script, for a first and a second reading, and on ten times the input."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from workloads import BENCHLOG, LINES, seconds_and_mb, write_tree, write_untidy_tree

ROUNDS = 5
LEAST_SECONDS = 20  # a short workload is the noisiest, so it gets more rounds
PARSE = (*BENCHLOG, "parse")
SCRIPT = (sys.executable, Path(__file__).with_name("one_field.py"))
SETTLING_S = 2.5  # a file that has only just changed is not cached


class Workload(NamedTuple):
    write: Callable[[Path], None]
    field: str
    files: str = "*/workerlog.0"


def _tidy(line: str = "arcface", **shape: int) -> Workload:
    return Workload(partial(write_tree, line=line, **shape), LINES[line].field)


WORKLOADS = {
    "usual: 120 runs of 200 steps": _tidy(runs=120, steps=200),
    "many: 5,000 runs": _tidy(runs=5000, steps=200),
    "dense: 0.5 GB, all step lines": _tidy(runs=8, steps=280_000),
    "sparse: 0.5 GB, 2% step lines": _tidy(runs=8, steps=10_000, chatter=50),
    **{
        f"{line}: 1.2 million steps": _tidy(line, runs=8, steps=150_000)
        for line in ("megatron", "torchtitan", "paddle", "dllogger")
    },
    "untidy: 2,000 logs, 0.2 GB": Workload(partial(write_untidy_tree, machines=40), "total_ips : ", "**/*.txt"),
}
USUAL = {"runs": 120, "ranks": 1, "steps": 200}


class Round(NamedTuple):
    script_s: float
    uncached_s: float
    first_s: float
    first_mb: float
    second_s: float
    second_mb: float
    cache_mb: float


def _round(workload: Workload, logs: Path) -> Round:
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch)
        return Round(
            seconds_and_mb(*SCRIPT, logs, workload.field, workload.files)[0],
            seconds_and_mb(*PARSE, logs, "--no-cache")[0],
            *seconds_and_mb(*PARSE, logs, cache=cache),
            *seconds_and_mb(*PARSE, logs, cache=cache),
            sum(file.stat().st_size for file in cache.rglob("*.db")) / 1e6,
        )


def _rounds(workload: Workload) -> list[Round]:
    with tempfile.TemporaryDirectory() as scratch:
        workload.write(logs := Path(scratch, "logs"))
        time.sleep(SETTLING_S)
        rounds: list[Round] = []
        deadline = time.monotonic() + LEAST_SECONDS
        while len(rounds) < ROUNDS or time.monotonic() < deadline:
            rounds.append(_round(workload, logs))
    return rounds


def _first_reading(rounds: list[Round]) -> list[str]:
    return [
        f"{median(one.script_s / one.first_s for one in rounds):.2f}×",
        f"{median(one.first_s for one in rounds):.2f} s",
        f"{max(one.first_mb for one in rounds):.0f} MB",
    ]


def _second_reading(rounds: list[Round]) -> list[str]:
    return [
        f"{median(one.script_s / one.second_s for one in rounds):.1f}×",
        f"{median(one.second_s for one in rounds):.2f} s",
        f"{max(one.second_mb for one in rounds):.0f} MB",
        f"{rounds[0].cache_mb:.2f} MB",
        f"{median(one.first_s / one.uncached_s - 1 for one in rounds):+.0%}",
    ]


def against_the_script() -> None:
    measured = {name: _rounds(workload) for name, workload in WORKLOADS.items()}
    print("| first reading | speed against the script | benchlog | memory |\n|---|---|---|---|")
    for name, rounds in measured.items():
        print("|", " | ".join([name, *_first_reading(rounds)]), "|")
    print("\n| second reading | speed against the script | benchlog | memory | cache | cost to the first |")
    print("|---|---|---|---|---|---|")
    for name, rounds in measured.items():
        if rounds[0].cache_mb:
            print("|", " | ".join([name.partition(":")[0], *_second_reading(rounds)]), "|", flush=True)


def growth() -> None:
    print("\n| input, with --jobs 1 | time | memory |\n|---|---|---|")
    for name, shape in {"usual": USUAL, **{f"10× the {key}": USUAL | {key: 10 * USUAL[key]} for key in USUAL}}.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_tree(logs := Path(scratch, "logs"), **shape)
            seconds, peaks = zip(*(seconds_and_mb(*PARSE, logs, "--jobs", 1) for _ in range(3)), strict=True)
        print(f"| {name} | {median(seconds):.2f} s | {max(peaks):.0f} MB |", flush=True)


if __name__ == "__main__":
    against_the_script()
    growth()
