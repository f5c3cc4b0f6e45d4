"""How often the regression gate fails an unchanged suite, and how often it catches a 5% drop in one quiet config."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchlog.analyze.verdicts.gate import Samples, judge

RUNS, DROP, TABLES, SEED = 3, 0.05, 5000, 0
# The spread between repeats over 1,257 configs of Lambda's public benchmark logs, at five quantiles.
LAMBDA_NOISE = {0.25: 0.0005, 0.5: 0.0013, 0.75: 0.012, 0.9: 0.034, 0.95: 0.05}


class Suite(NamedTuple):
    noise: Callable[[np.random.Generator], list[float]]
    """Of each config. The first is the one that drops."""
    most_false_alarms: float
    least_caught: float


def like_lambda(rng: np.random.Generator) -> list[float]:
    drawn = np.interp(rng.random(29), list(LAMBDA_NOISE), np.log(list(LAMBDA_NOISE.values())))
    return [0.01, *np.exp(drawn)]


SUITES = {
    "30 configs with 1% noise": Suite(lambda _: [0.01] * 30, 0.03, 0.95),
    "1%, and 29 with Lambda's noise": Suite(like_lambda, 0.04, 0.77),
    "29 with 1%, and one with 20%": Suite(lambda _: [0.01] * 29 + [0.2], 0.04, 0.90),
    "five with 0.1%, and five with 15%": Suite(lambda _: [0.001] * 5 + [0.15] * 5, 0.07, 0.95),
}


def verdicts(rng: np.random.Generator, suite: Suite, drop: float) -> list[str]:
    noise = np.array(suite.noise(rng))
    figures = 1000 * np.exp(noise[:, None, None] * rng.standard_normal((len(noise), 2, RUNS)))
    figures[0, 1] *= 1 - drop
    return [row.verdict for row in judge([Samples(old, new) for old, new in figures.tolist()], None, "higher")]


def shares(suite: Suite, tables: int = TABLES) -> tuple[float, float]:
    """Of false alarms, and of drops caught."""
    rng = np.random.default_rng(SEED)
    false_alarms = np.mean(["regressed" in verdicts(rng, suite, 0) for _ in range(tables)])
    caught = np.mean([verdicts(rng, suite, DROP)[0] == "regressed" for _ in range(tables)])
    return float(false_alarms), float(caught)


if __name__ == "__main__":
    print("| suite | unchanged suites that fail | drops caught |\n|---|---|---|")
    missed = False
    for name, suite in SUITES.items():
        false_alarms, caught = shares(suite)
        print(f"| {name} | {false_alarms:.1%} | {caught:.1%} |")
        missed |= false_alarms > suite.most_false_alarms or caught < suite.least_caught
    sys.exit(missed)
