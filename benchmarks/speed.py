"""`benchlog parse` against a one-field script, for a first and a second reading.

Usage: speed.py [FOLDER...]. With folders of real logs it measures those. Without, it measures synthetic logs, ten times
the input, and the start.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from workloads import BENCHLOG, LINES, seconds_and_mb, write_tree

ROUNDS = 5
LEAST_SECONDS = 20  # a short workload is the noisiest, so it gets more rounds
ROUNDS_OF_A_START = 41
FIELD_OF_AN_ARCHIVE = "total_ips : "  # any will do, since the script's time goes to reading lines
FIXTURES = Path(__file__).parent.parent / "fixtures" / "logs"
PARSE = (*BENCHLOG, "parse")
SCRIPT = (sys.executable, Path(__file__).with_name("one_field.py"))
SETTLING_S = 2.5  # a file that has only just changed is not cached


class Workload(NamedTuple):
    write: Callable[[Path], None]
    field: str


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
}
USUAL = {"runs": 120, "ranks": 1, "steps": 200}


class Round(NamedTuple):
    script_s: float
    uncached_s: float
    first_s: float
    first_mb: float
    first_cpu_s: float
    second_s: float
    second_mb: float
    cache_mb: float


def _cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _round(logs: Path, field: str) -> Round:
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch)
        script_s = seconds_and_mb(*SCRIPT, logs, field)[0]
        uncached_s = seconds_and_mb(*PARSE, logs, "--no-cache")[0]
        cpu_before_s = _cpu_s()
        first = seconds_and_mb(*PARSE, logs, cache=cache)
        first_cpu_s = _cpu_s() - cpu_before_s
        second = seconds_and_mb(*PARSE, logs, cache=cache)
        cache_mb = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file()) / 1e6
        return Round(script_s, uncached_s, *first, first_cpu_s, *second, cache_mb)


def _rounds(logs: Path, field: str) -> list[Round]:
    time.sleep(SETTLING_S)
    seconds_and_mb(*SCRIPT, logs, field)  # so that no round waits for the disk
    rounds: list[Round] = []
    deadline = time.monotonic() + LEAST_SECONDS
    while len(rounds) < ROUNDS or time.monotonic() < deadline:
        rounds.append(_round(logs, field))
    return rounds


def _synthetic_rounds(workload: Workload) -> list[Round]:
    with tempfile.TemporaryDirectory() as scratch:
        workload.write(logs := Path(scratch, "logs"))
        return _rounds(logs, workload.field)


def _first_reading(rounds: list[Round]) -> list[str]:
    return [
        f"{median(one.script_s / one.first_s for one in rounds):.2f}×",
        f"{median(one.first_s for one in rounds):.2f} s",
        f"{median(one.first_cpu_s for one in rounds):.2f} s",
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


def against_the_script(measured: dict[str, list[Round]]) -> None:
    print("| first reading | speed against the script | time | CPU time | memory |\n|---|---|---|---|---|")
    for name, rounds in measured.items():
        print("|", " | ".join([name, *_first_reading(rounds)]), "|")
    print("\n| second reading | speed against the script | time | memory | cache | cost to the first |")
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


def start() -> None:
    """Times small commands in turns, each against the one that it should be close to."""
    with tempfile.TemporaryDirectory() as scratch:
        write_tree(logs := Path(scratch, "logs"), **USUAL)
        old, new = Path(scratch, "old"), Path(scratch, "new")
        for side in (old, new):
            write_tree(side, **USUAL | {"runs": USUAL["runs"] // 2})
        numpy, parse = (sys.executable, "-c", "import numpy"), (*PARSE, logs, "--format", "json")
        pairs = {
            "`table fixtures/logs` | `python -c 'import numpy'`": ((*BENCHLOG, "table", FIXTURES), numpy),
            "`speedup` of 120 runs | `parse` of them": ((*BENCHLOG, "speedup", logs, "--format", "json"), parse),
            "`compare` of 60 runs with 60 | `parse` of 120": (
                (*BENCHLOG, "compare", old, new, "--format", "json"),
                parse,
            ),
        }
        print("\n| command | against | time | ratio |\n|---|---|---|---|")
        for name, pair in pairs.items():
            rounds = [[seconds_and_mb(*command)[0] for command in pair] for _ in range(ROUNDS_OF_A_START)]
            ratio = median(own_s / other_s for own_s, other_s in rounds)
            print(f"| {name} | {median(own_s for own_s, _ in rounds):.2f} s | {ratio:.2f}× |", flush=True)


if __name__ == "__main__":
    if folders := sys.argv[1:]:
        against_the_script({folder: _rounds(Path(folder), FIELD_OF_AN_ARCHIVE) for folder in folders})
    else:
        against_the_script({name: _synthetic_rounds(workload) for name, workload in WORKLOADS.items()})
        growth()
        start()
