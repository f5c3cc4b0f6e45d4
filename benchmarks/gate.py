"""How often the regression gate fails an unchanged table, and how often it catches one config's drop."""

import sys

import numpy as np

from benchlog.analyze.gate import judge

CONFIGS, NOISE, TABLES, SEED = 30, 0.01, 5000, 0


def first_verdict_and_failure(rng: np.random.Generator, runs: int, drop: float) -> tuple[str, bool]:
    figures = 1000 * (1 + NOISE * rng.standard_normal((CONFIGS, 2, runs)))
    figures[0, 1] *= 1 - drop
    verdicts = [row.verdict for row in judge([(old, new) for old, new in figures.tolist()], None, True)]
    return verdicts[0], "regressed" in verdicts


def rates(runs: int, tables: int = TABLES) -> tuple[float, float, float]:
    """The shares of false alarms, of 3% drops caught and of 5% drops caught."""
    rng = np.random.default_rng(SEED)
    alarms = np.mean([first_verdict_and_failure(rng, runs, 0)[1] for _ in range(tables)])
    small, large = (
        np.mean([first_verdict_and_failure(rng, runs, drop)[0] == "regressed" for _ in range(tables)])
        for drop in (0.03, 0.05)
    )
    return float(alarms), float(small), float(large)


if __name__ == "__main__":
    print(f"{CONFIGS} configs, {NOISE:.0%} noise, {TABLES:,} tables for each figure\n")
    print("| runs a side | unchanged tables that fail | 3% drop caught | 5% drop caught |\n|---|---|---|---|")
    found = {runs: rates(runs) for runs in (1, 2, 3, 5)}
    for runs, shares in found.items():
        print(f"| {runs} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    sys.exit(found[3][0] > 0.02 or found[3][2] < 0.9)
