"""The results that a gate holds against each other, and what they must have in common."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from benchlog.errors import BenchlogError
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.results import Config, Skipped, metric_named
from benchlog.settings import Settings
from benchlog.store.method import flag_of

_MUST_AGREE = ("stat", "as_logged", "scope", "unit", "pattern")


class Side(NamedTuple):
    name: str
    configs: Sequence[Config]
    skipped: Sequence[Skipped]
    settings: Settings
    root: str | None
    """The folder that its runs' paths start with, where that is known."""
    is_one_log: bool
    """Whether it was given as a single file."""


def check_read_alike(old: Side, new: Side) -> None:
    methods = {"window": (old.settings.cut_for(), new.settings.cut_for())}
    methods |= {flag_of(key): (getattr(old.settings, key), getattr(new.settings, key)) for key in _MUST_AGREE}
    for what, (before, after) in methods.items():
        if before != after:
            raise BenchlogError(
                f"the sides differ in their {what}: {before or 'none'} in {old.name} and {after or 'none'} in "
                f"{new.name}. Parse both the same way."
            )


def as_fraction(threshold: float | None) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
        raise BenchlogError(f"--threshold must be a percentage of 0 or more, such as 2, not {threshold!r}.")
    return threshold / 100


def metric_of(name: str, sides: Sequence[Side]) -> tuple[str, Metric]:
    """The name to report, and the metric. The name is the one given, unless another stands in for the throughput."""
    metric = metric_named(name, [config for side in sides for config in side.configs], "--metric")
    return metric.name if name == THROUGHPUT.name else name, metric
