"""The result of insightface's `extract_perf_logs.py`."""

import glob
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchlog.discover import layouts
from benchlog.errors import BenchlogError
from benchlog.model.notes import Note, note
from benchlog.model.results import Run
from benchlog.model.skipping import Skipped, SkipReason
from benchlog.pipeline.gather import check_usable, gather
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.pool import Workers
from benchlog.settings import checked
from benchlog.wording import listing


class Key(NamedTuple):
    """The levels of the script's JSON, outermost first."""

    mode: str
    model: str
    topology: str
    precision: str
    batch: str


class Extracted(NamedTuple):
    tree: dict[str, Any]
    notes: dict[str, Sequence[Note]]
    """By the name of what they are about."""
    skipped: list[Skipped]


def _logs(log_dir: str) -> tuple[list[str], list[Skipped]]:
    if not os.path.isdir(log_dir):
        raise BenchlogError(f"{log_dir} is no folder. Give --log_dir the folder that holds the arcface_paddle_* runs.")
    logs = sorted(glob.glob(os.path.join(glob.escape(log_dir), "*", "workerlog.0")))
    fitting = [path for path in logs if layouts.fit(layouts.ARCFACE, "/" + os.path.basename(os.path.dirname(path)))]
    if not fitting:
        raise BenchlogError(
            f"{log_dir} has no {layouts.ARCFACE}/workerlog.0. For other layouts use `benchlog speedup`."
        )
    others = sorted(set(logs) - set(fitting))
    return fitting, [Skipped(path, SkipReason("its folder does not fit the ArcFace layout")) for path in others]


def _rounded(value: float | np.floating[Any]) -> float:
    """Rounds with numpy, as the script does. Python differs from it at some ties."""
    return float(np.round(value, 2))


def _speeds(runs: Sequence[Run]) -> dict[Key, list[float]]:
    groups: dict[Key, list[Run]] = defaultdict(list)
    for run in runs:
        if run.throughput["mean"]:
            words = {name: str(run.labels[name]) for name in ("mode", "model", "topology", "precision")}
            groups[Key(**words, batch=f"bz{run.labels['batch_size']}")].append(run)
    for key, group in groups.items():
        if len(ratios := dict.fromkeys(run.labels["sample_ratio"] for run in group)) > 1:
            raise BenchlogError(
                f"the sample ratios {listing(ratios)} would share the key {'/'.join(key)}. "
                "Put them in separate folders, or use `benchlog speedup`."
            )
    return {key: [_rounded(run.throughput["mean"] or 0) for run in group] for key, group in groups.items()}


def extract(log_dir: str, warmup: int, until: int, workers: Workers, *, cache: bool | None) -> Extracted:
    paths, skipped = _logs(log_dir)
    inputs = Inputs([log_dir], paths, [], [])
    results = gather(inputs, checked({"warmup": warmup, "until": until, "cache": cache}), workers)
    check_usable(inputs, results)
    speeds = _speeds(results.runs)
    if not speeds:
        raise BenchlogError(f"every run in {log_dir} crashed before its first step. `benchlog parse` shows why.")
    medians = {key: _rounded(np.median(values)) for key, values in speeds.items()}
    notes: dict[str, Sequence[Note]] = {run.path: run.notes for run in results.runs}
    tree: dict[str, Any] = {}
    for key, values in speeds.items():
        base = medians.get(key._replace(topology="1n1g"))
        if not base:
            notes["/".join(key)] = [note("no-baseline", "There is no 1n1g run, so the speedup is null.")]
        branch = tree
        for level in (key.mode, key.model, key.topology, key.precision):
            branch = branch.setdefault(level, {})
        branch[key.batch] = {
            "average_speed": _rounded(sum(values) / len(values)),
            "median_speed": medians[key],
            "speedup": _rounded(medians[key] / base) if base else None,
        }
    return Extracted(tree, notes, [*skipped, *results.skipped])
