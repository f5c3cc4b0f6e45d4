"""The result of insightface's `extract_perf_logs.py`."""

import glob
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchlog.discover import layouts
from benchlog.errors import BenchlogError, listing
from benchlog.model import Note, Run, Skipped
from benchlog.notes import note
from benchlog.pipeline.gather import Inputs, check_usable, gather
from benchlog.pipeline.pool import Progress
from benchlog.settings import checked

Key = tuple[str, str, str, str, str]


class Extracted(NamedTuple):
    tree: dict[str, Any]
    notes: list[tuple[str, Sequence[Note]]]
    skipped: list[Skipped]


def _logs(log_dir: str) -> tuple[list[str], list[Skipped]]:
    if not os.path.isdir(log_dir):
        raise BenchlogError(f"{log_dir} is no folder. Give --log_dir the folder that holds the arcface_paddle_* runs.")
    found = sorted(glob.glob(os.path.join(glob.escape(log_dir), "*", "workerlog.0")))
    fitting = [path for path in found if layouts.fit(layouts.ARCFACE, "/" + os.path.basename(os.path.dirname(path)))]
    if not fitting:
        raise BenchlogError(
            f"{log_dir} has no {layouts.ARCFACE}/workerlog.0. For other layouts use `benchlog speedup`."
        )
    return fitting, [
        Skipped(path, "its folder does not fit the ArcFace layout") for path in sorted({*found} - {*fitting})
    ]


def _rounded(value: float | np.floating[Any]) -> float:
    """numpy's rounding, as in the script: it differs from Python's at some ties."""
    return float(np.round(value, 2))


def _speeds(runs: Sequence[Run]) -> dict[Key, list[float]]:
    groups: dict[Key, list[Run]] = defaultdict(list)
    for run in runs:
        if run.throughput["mean"]:
            mode, model, topology, precision = (str(run.labels[n]) for n in ("mode", "model", "topology", "precision"))
            groups[mode, model, topology, precision, f"bz{run.labels['batch_size']}"].append(run)
    for key, group in groups.items():
        if len(ratios := dict.fromkeys(run.labels["sample_ratio"] for run in group)) > 1:
            raise BenchlogError(
                f"the sample ratios {listing(ratios)} would share the key {'/'.join(key)}. "
                "Put them in separate folders, or use `benchlog speedup`."
            )
    return {key: [_rounded(run.throughput["mean"] or 0) for run in group] for key, group in groups.items()}


def extract(log_dir: str, warmup: int, until: int, progress: Progress | None) -> Extracted:
    paths, skipped = _logs(log_dir)
    inputs = Inputs([log_dir], paths, [], [])
    results = gather(inputs, checked({"warmup": warmup, "until": until}), progress=progress)
    check_usable(inputs, results)
    speeds = _speeds(results.runs)
    if not speeds:
        raise BenchlogError(f"every run in {log_dir} crashed before its first step. `benchlog parse` shows why.")
    medians = {key: _rounded(np.median(values)) for key, values in speeds.items()}
    notes: list[tuple[str, Sequence[Note]]] = [(run.path, run.notes) for run in results.runs]
    tree: dict[str, Any] = {}
    for key, values in speeds.items():
        mode, model, topology, precision, batch = key
        base = medians.get((mode, model, "1n1g", precision, batch))
        if not base:
            notes.append(("/".join(key), [note("no-baseline", "There is no 1n1g run, so the speedup is null.")]))
        tree.setdefault(mode, {}).setdefault(model, {}).setdefault(topology, {}).setdefault(precision, {})[batch] = {
            "average_speed": _rounded(sum(values) / len(values)),
            "median_speed": medians[key],
            "speedup": _rounded(medians[key] / base) if base else None,
        }
    return Extracted(tree, notes, [*skipped, *results.skipped])
