"""How often `outliers` fails a healthy fleet, and how often it finds the slow nodes: alone, and in tests of pairs."""

import sys
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from benchlog.analyze.verdicts.outliers.failures import failing_members
from benchlog.analyze.verdicts.outliers.members import all_judged
from benchlog.analyze.verdicts.terms import Terms
from benchlog.model.fleet import Trial, Workload
from benchlog.model.metrics import THROUGHPUT
from benchlog.model.results import Run

SIZES = (8, 16, 32, 64, 128, 256)
NOISES = np.geomspace(0.001, 0.1, 16)
QUIET, LOSS, THRESHOLD, CRASHES, FLEETS, SEED = 0.01, 0.1, 0.05, 0.01, 1000, 0
RUN = Run(path="", files=(), format=None, phase=None, status="ok", repeat=None, labels={})
MANY = 0.4
"""The share of a fleet that may be slow."""
SIZES_OF_PAIRS, LOSS_OF_PAIRS = (6, 10, 17, 32), 0.3
# From 238 public tests of pairs among 16 nodes, none of them slow: the peak and the bandwidth at the largest message
# over their medians, at these quantiles. One test in eight has a slow link, and one in twenty crashes.
QUANTILES = (0, 0.02, 0.05, 0.12, 0.121, 0.5, 0.75, 0.9, 1)
PEAKS = (0.51, 0.65, 0.70, 0.80, 0.99, 1, 1.005, 1.025, 1.05)
LARGEST = (0.06, 0.07, 0.11, 0.19, 0.99, 1, 1.005, 1.025, 1.05)
CRASHES_OF_PAIRS = 0.05

Row = TypeVar("Row", bound=tuple[float, ...])


class Shares(NamedTuple):
    healthy_failing: float
    found: float
    found_by_one: float
    """Where the node is slow in only one quiet workload, which is drawn at random."""
    many_found: float
    """The fleets in which just the slow nodes are blamed, where `MANY` are."""
    failing_by_three: float
    """The healthy fleets that fail on three metrics, each with its own noise."""
    failing_by_deviations: float
    """The healthy fleets that would fail by the threshold and three deviations alone."""


class SharesOfPairs(NamedTuple):
    healthy_failing: float
    found: float
    found_by_largest: float
    """Where the node keeps its peak, and loses 70% at the largest message."""
    many_found: float


def blamed(all_trials: list[list[Trial]], metrics: int = 1, *, with_curves: bool = False) -> set[str]:
    """`all_trials` has those of each workload."""
    workloads = [Workload(labels={}, unit=None, trials=trials) for trials in all_trials]
    terms = Terms({str(number): THROUGHPUT for number in range(metrics)}, seeks_hidden_losses=with_curves)
    judged = all_judged(workloads, THROUGHPUT, terms)
    slow = {name for workload in judged for name, standing in workload.standings.items() if standing.is_slow}
    return slow | failing_members([trial for trials in all_trials for trial in trials], slow)


def healthy(rng: np.random.Generator, nodes: int) -> np.ndarray:
    return 1000 * (1 + NOISES[:, None] * rng.standard_normal((len(NOISES), nodes)))


def fails_by_deviations(figures: np.ndarray) -> bool:
    medians = np.median(figures, axis=1, keepdims=True)
    deviations = 1.4826 * np.median(np.abs(figures - medians), axis=1, keepdims=True)
    return bool(np.any(medians - figures > np.maximum(THRESHOLD * medians, 3 * deviations)))


def fleet(rng: np.random.Generator, nodes: int, slow_in: np.ndarray, slow: int = 1, metrics: int = 1) -> set[str]:
    """The first nodes are slow in these workloads. Any run may crash."""
    crashed = rng.random((len(NOISES), nodes)) < CRASHES
    found = set()
    for _ in range(metrics):
        figures = healthy(rng, nodes)
        figures[slow_in, :slow] *= 1 - LOSS
        rows = np.where(crashed, None, figures).tolist()
        found |= blamed(
            [[Trial((str(node),), one, RUN, THRESHOLD) for node, one in enumerate(row)] for row in rows], metrics
        )
    return found


def fleet_of_pairs(rng: np.random.Generator, nodes: int, slow: int, *, keeps_peak: bool = False) -> set[str]:
    """Every pair runs two collectives once. A test is as slow as its slower node, and the first nodes are slow."""

    def trial(pair: tuple[int, int]) -> Trial:
        luck = rng.random()
        peak, largest = (100 * float(np.interp(luck, QUANTILES, values)) for values in (PEAKS, LARGEST))
        if min(pair) < slow:
            peak, largest = (
                (peak, 0.3 * largest) if keeps_peak else (one * (1 - LOSS_OF_PAIRS) for one in (peak, largest))
            )
        figure = None if rng.random() < CRASHES_OF_PAIRS else peak
        return Trial(tuple(map(str, pair)), figure, replace(RUN, curve=((1 << 30, largest),)), THRESHOLD)

    return blamed([list(map(trial, combinations(range(nodes), 2))) for _ in range(2)], with_curves=True)


def first(count: int) -> set[str]:
    return set(map(str, range(count)))


def shares(nodes: int, fleets: int = FLEETS) -> Shares:
    rng = np.random.default_rng([SEED, nodes])
    quiet, many = np.flatnonzero(NOISES <= QUIET), int(MANY * nodes)
    outcomes = (
        lambda: bool(fleet(rng, nodes, quiet[:0])),
        lambda: "0" in fleet(rng, nodes, quiet),
        lambda: "0" in fleet(rng, nodes, rng.choice(quiet, 1)),
        lambda: fleet(rng, nodes, quiet, many) == first(many),
        lambda: bool(fleet(rng, nodes, quiet[:0], metrics=3)),
        lambda: fails_by_deviations(healthy(rng, nodes)),
    )
    return Shares(*(float(np.mean([outcome() for _ in range(fleets)])) for outcome in outcomes))


def shares_of_pairs(nodes: int, fleets: int = FLEETS) -> SharesOfPairs:
    rng = np.random.default_rng([SEED, nodes])
    many = int(MANY * nodes)
    outcomes = (
        lambda: bool(fleet_of_pairs(rng, nodes, 0)),
        lambda: "0" in fleet_of_pairs(rng, nodes, 1),
        lambda: "0" in fleet_of_pairs(rng, nodes, 1, keeps_peak=True),
        lambda: fleet_of_pairs(rng, nodes, many) == first(many),
    )
    return SharesOfPairs(*(float(np.mean([outcome() for _ in range(fleets)])) for outcome in outcomes))


def table(titles: list[str], sizes: tuple[int, ...], shares_of: Callable[[int], Row]) -> list[Row]:
    print(f"| nodes | {' | '.join(titles)} |\n|---|{'---|' * len(titles)}")
    rows = []
    for size in sizes:
        rows.append(shares_of(size))
        print(f"| {size} | {' | '.join(f'{share:.1%}' for share in rows[-1])} |", flush=True)
    print()
    return rows


if __name__ == "__main__":
    usual = ["healthy fleets that fail", "slow node found"]
    titles = [
        *usual,
        "if slow in one workload",
        "40% found",
        "healthy, on three metrics",
        "false alarms without step 3",
    ]
    alone = table(titles, SIZES, shares)
    in_pairs = table([*usual, "if slow only at the largest message", "40% found"], SIZES_OF_PAIRS, shares_of_pairs)
    large = [*alone, *in_pairs[2:]]  # a small fleet has too few tests to tell its slow links from a slow node
    sys.exit(any(one.healthy_failing > 0.05 for one in large) or any(one.found < 0.95 for one in (*alone, *in_pairs)))
