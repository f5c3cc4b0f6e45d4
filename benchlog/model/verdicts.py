"""The rows of `compare` and `trend`: a verdict on each config."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from benchlog.model import metrics as catalogue
from benchlog.model.labels import Labels
from benchlog.model.notes import Note
from benchlog.model.readings import Phase
from benchlog.model.traits import ResultKind
from benchlog.stats import geometric_mean

Verdict = Literal["regressed", "improved", "inconclusive", "unchanged", "added", "missing", "failed"]
FAILING_VERDICTS = ("regressed", "missing", "failed")


class Change(Struct, frozen=True, kw_only=True):
    """The gate's verdict on one config, from the old results to the new."""

    labels: Labels
    phase: Phase | None
    unit: str | None
    old: float | None
    new: float | None
    old_runs: int
    new_runs: int
    verdict: Verdict
    change: float | None = None
    ci95: tuple[float, float] | None = None
    p_value: float | None = None
    notes: tuple[Note, ...] = ()
    old_labels: Labels | None = None
    """The old side's labels, where they differ from `labels`."""
    comparable: bool = True
    """Whether both sides have an ok run, and steps of the same work. Only then is it a part of the geomean."""
    metric: str = catalogue.THROUGHPUT.name
    threshold: float | None = None
    """In percent, where one was given for this config and metric."""
    kind: ResultKind | None = None


def geomean_of(rows: Sequence[Change]) -> float | None:
    """The geometric mean of the changes, of the comparable configs with a figure above 0 on both sides."""
    ratios = [row.new / row.old for row in rows if row.comparable and row.old and row.new and min(row.old, row.new) > 0]
    return geometric_mean(ratios) - 1 if ratios else None


class Shift(Struct, frozen=True):
    """A change of level. `point` is the first at the new one."""

    point: str
    change: float


class ConfigTrend(Struct, frozen=True, kw_only=True):
    """The history of one config over all the points of a trend, and the verdict on it."""

    labels: Labels
    phase: Phase | None
    unit: str | None
    values: tuple[float | None, ...]
    shifts: tuple[Shift, ...]
    change: float | None
    verdict: Verdict
    notes: tuple[Note, ...] = ()
    loss: Shift | None = None
    """For a regression, the largest shift for the worse since the best level."""
    metric: str = catalogue.THROUGHPUT.name
    threshold: float | None = None
    """In percent, where one was given for this config and metric."""
    kind: ResultKind | None = None
