"""How often `trend` fails a flat history, and how often it puts a 5% step on its exact point."""

import sys

import numpy as np

from benchlog.analyze.verdicts.trends import judge_history

CONFIGS, POINTS, RUNS, NOISE, DROP, HISTORIES, SEED = 30, 30, 3, 0.01, 0.05, 1000, 0


def flat(rng: np.random.Generator) -> np.ndarray:
    return 1000 * np.exp(NOISE * rng.standard_normal((POINTS, RUNS)))


def fails(rng: np.random.Generator) -> bool:
    return any(judge_history(flat(rng).tolist(), None, "higher").verdict == "regressed" for _ in range(CONFIGS))


def places_the_step(rng: np.random.Generator) -> bool:
    """The step may be at any point but the first, and must be the only shift."""
    figures, point = flat(rng), rng.integers(1, POINTS)
    figures[point:] *= 1 - DROP
    judged = judge_history(figures.tolist(), None, "higher")
    return judged.verdict == "regressed" and [index for index, _ in judged.shifts] == [point]


def shares(histories: int = HISTORIES) -> tuple[float, float]:
    """Of false alarms, and of steps placed."""
    rng = np.random.default_rng(SEED)
    false_alarms = np.mean([fails(rng) for _ in range(histories)])
    return float(false_alarms), float(np.mean([places_the_step(rng) for _ in range(histories)]))


if __name__ == "__main__":
    false_alarms, placed = shares()
    print(f"trend: {false_alarms:.1%} of flat histories fail, and {placed:.1%} of steps are placed exactly")
    sys.exit(false_alarms > 0.02 or placed < 0.95)
