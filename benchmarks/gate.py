"""How often the regression gate fails an unchanged suite, and how often it catches a 5% drop in one quiet config."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchlog.analyze.verdicts.gate import Case, Samples, judge
from benchlog.analyze.verdicts.hidden import BANDWIDTH_PERCENT, LATENCY_PERCENT, loss_of_bandwidth
from benchlog.model.metrics import LATENCIES, THROUGHPUT

RUNS, DROP, RISE, TABLES, SEED = 3, 0.05, 0.2, 5000, 0
# The spread between repeats over 1,257 configs of Lambda's public benchmark logs, at five quantiles.
LAMBDA_NOISE = {0.25: 0.0005, 0.5: 0.0013, 0.75: 0.012, 0.9: 0.034, 0.95: 0.05}
CURVE_NOISE = 0.01  # of one message size. Ten public runs of nccl-tests on single nodes have under half as much


class Suite(NamedTuple):
    noise: Callable[[np.random.Generator], list[float]]
    """Of each config. The first is the one that drops."""
    most_false_alarms: float
    least_caught: float
    metrics: int = 1
    """Each has its own noise, which is the worst case. The first is the one that drops."""
    is_load_bound: bool = False
    """Whether the throughput holds, and the drop is a latency that rises by 20%."""


def like_lambda(rng: np.random.Generator) -> list[float]:
    drawn = np.interp(rng.random(29), list(LAMBDA_NOISE), np.log(list(LAMBDA_NOISE.values())))
    return [0.01, *np.exp(drawn)]


SUITES = {
    "30 configs with 1% noise": Suite(lambda _: [0.01] * 30, 0.03, 0.95),
    "1%, and 29 with Lambda's noise": Suite(like_lambda, 0.04, 0.77),
    "29 with 1%, and one with 20%": Suite(lambda _: [0.01] * 29 + [0.2], 0.04, 0.90),
    "five with 0.1%, and five with 15%": Suite(lambda _: [0.001] * 5 + [0.15] * 5, 0.07, 0.95),
    "30 with 1%, on three metrics": Suite(lambda _: [0.01] * 30, 0.03, 0.88, metrics=3),
    "1%, and 29 with Lambda's noise, on three metrics": Suite(like_lambda, 0.04, 0.55, metrics=3),
    "30 load-bound, with 3% in their latency": Suite(lambda _: [0.03] * 30, 0.01, 0.95, is_load_bound=True),
}


def verdicts(rng: np.random.Generator, suite: Suite, *, drops: bool) -> list[str]:
    metrics = [LATENCIES["p50"]] if suite.is_load_bound else [THROUGHPUT, *LATENCIES.values()][: suite.metrics]
    threshold = LATENCY_PERCENT / 100 if suite.is_load_bound else None
    cases = []
    for metric in metrics:
        noise = np.array(suite.noise(rng))
        figures = 1000 * np.exp(noise[:, None, None] * rng.standard_normal((len(noise), 2, RUNS)))
        if drops and not cases:
            figures[0, 1] *= 1 + RISE if suite.is_load_bound else 1 - DROP
        cases += [Case(Samples(old, new), metric, threshold) for old, new in figures.tolist()]
    return [row.verdict for row in judge(cases)]


def shares(suite: Suite, tables: int = TABLES) -> tuple[float, float]:
    """Of false alarms, and of drops caught."""
    rng = np.random.default_rng(SEED)
    false_alarms = np.mean(["regressed" in verdicts(rng, suite, drops=False) for _ in range(tables)])
    caught = np.mean([verdicts(rng, suite, drops=True)[0] == "regressed" for _ in range(tables)])
    return float(false_alarms), float(caught)


def loses_bandwidth(rng: np.random.Generator, dip: float) -> bool:
    """Holds two single runs of a collective against each other, at 14 sizes. The new one may dip at two in a row.

    The noise has the tails of Student's t with 3 degrees of freedom.
    """
    old, new = np.exp(CURVE_NOISE * rng.standard_t(3, (2, 14)))
    start = rng.integers(13)
    new[start : start + 2] *= 1 - dip
    changes = {1 << (20 + index): change for index, change in enumerate((new / old - 1).tolist())}
    return bool(loss_of_bandwidth(changes, BANDWIDTH_PERCENT / 100))


def shares_of_curves(tables: int = TABLES) -> tuple[float, float]:
    """Of suites of 30 collectives that fail unchanged, and of dips of 60% caught."""
    rng = np.random.default_rng(SEED)
    false_alarms = np.mean([any(loses_bandwidth(rng, 0) for _ in range(30)) for _ in range(tables)])
    return float(false_alarms), float(np.mean([loses_bandwidth(rng, 0.6) for _ in range(tables)]))


if __name__ == "__main__":
    print("| suite | unchanged suites that fail | drops caught |\n|---|---|---|")
    missed = False
    for name, suite in SUITES.items():
        false_alarms, caught = shares(suite)
        print(f"| {name} | {false_alarms:.1%} | {caught:.1%} |")
        missed |= false_alarms > suite.most_false_alarms or caught < suite.least_caught
    false_alarms, caught = shares_of_curves()
    print(f"| 30 collectives, one run a side | {false_alarms:.1%} | {caught:.1%} |")
    sys.exit(missed or false_alarms > 0.04 or caught < 0.95)
