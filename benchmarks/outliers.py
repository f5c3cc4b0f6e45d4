"""How often `outliers` fails a healthy fleet, and how often it finds a node that is 10% slow in the quiet workloads."""

import sys
from typing import NamedTuple

import numpy as np

from benchlog.analyze.verdicts.outliers.failures import failing_members
from benchlog.analyze.verdicts.outliers.slowness import all_judged
from benchlog.model.fleet import Trial, Workload
from benchlog.model.results import Run

SIZES = (8, 16, 32, 64, 128, 256)
NOISES = np.geomspace(0.001, 0.1, 16)
QUIET, LOSS, THRESHOLD, CRASHES, FLEETS, SEED = 0.01, 0.1, 0.05, 0.01, 1000, 0
RUN = Run(path="", files=(), format=None, phase=None, status="ok", repeat=None, labels={})


class Shares(NamedTuple):
    healthy_failing: float
    found: float
    found_by_one: float
    """Where the node is slow in only one quiet workload, which is drawn at random."""
    failing_by_deviations: float
    """The healthy fleets that would fail by the threshold and three deviations alone."""


def blamed(figures: np.ndarray, crashed: np.ndarray) -> set[str]:
    """Both have a row for each workload, and a column for each node."""
    workloads = []
    for row, lost in zip(figures, crashed, strict=True):
        trials = [Trial((str(node),), None if lost[node] else figure, RUN) for node, figure in enumerate(row.tolist())]
        workloads.append(Workload(labels={}, unit=None, trials=trials, median=float(np.median(row[~lost]))))
    judged = all_judged(workloads, "higher", THRESHOLD)
    slow = {name for workload in judged for name, standing in workload.standings.items() if standing.is_slow}
    return slow | failing_members([trial for workload in workloads for trial in workload.trials], slow)


def healthy(rng: np.random.Generator, nodes: int) -> np.ndarray:
    return 1000 * (1 + NOISES[:, None] * rng.standard_normal((len(NOISES), nodes)))


def fails_by_deviations(figures: np.ndarray) -> bool:
    medians = np.median(figures, axis=1, keepdims=True)
    deviations = 1.4826 * np.median(np.abs(figures - medians), axis=1, keepdims=True)
    return bool(np.any(medians - figures > np.maximum(THRESHOLD * medians, 3 * deviations)))


def fleet(rng: np.random.Generator, nodes: int, slow_in: np.ndarray) -> set[str]:
    """Node 0 is slow in these workloads. Any run may crash."""
    figures = healthy(rng, nodes)
    figures[slow_in, 0] *= 1 - LOSS
    return blamed(figures, rng.random(figures.shape) < CRASHES)


def shares(nodes: int, fleets: int = FLEETS) -> Shares:
    rng = np.random.default_rng([SEED, nodes])
    quiet = np.flatnonzero(NOISES <= QUIET)
    return Shares(
        float(np.mean([bool(fleet(rng, nodes, quiet[:0])) for _ in range(fleets)])),
        float(np.mean(["0" in fleet(rng, nodes, quiet) for _ in range(fleets)])),
        float(np.mean(["0" in fleet(rng, nodes, rng.choice(quiet, 1)) for _ in range(fleets)])),
        float(np.mean([fails_by_deviations(healthy(rng, nodes)) for _ in range(fleets)])),
    )


if __name__ == "__main__":
    titles = ["healthy fleets that fail", "slow nodes found", "if slow in one workload", "false alarms without step 3"]
    print(f"| nodes | {' | '.join(titles)} |\n|---|---|---|---|---|")
    results = []
    for size in SIZES:
        results.append(shares(size))
        print(f"| {size} | {' | '.join(f'{share:.1%}' for share in results[-1])} |", flush=True)
    sys.exit(any(result.healthy_failing > 0.05 or result.found < 0.95 for result in results))
