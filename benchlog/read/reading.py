"""What every reader gives back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from benchlog import limits
from benchlog.errors import UnreadableError
from benchlog.labels import Value
from benchlog.model import Columns
from benchlog.read.text import LogText
from benchlog.stats import Floats


class Summary(NamedTuple):
    """The figures of a log that prints no steps, averaged over the ranks that print them."""

    throughput: dict[str, float]
    latency_ms: dict[str, float]
    offset: int
    earlier: Sequence[int] = ()
    """Where each earlier attempt ended."""


class Reading(NamedTuple):
    """One phase of one file."""

    columns: Columns
    """`offset`, with `throughput` or `step_time` (s) or both, and whichever other fields the lines have."""
    summary: Summary | None = None
    unit: str | None = None
    basis: str | None = None
    """Where it is not the format's."""
    bad: Sequence[int] = ()
    """The offsets of step lines that could not be read."""
    facts: Mapping[str, float] = {}
    labels: Mapping[str, Value] = {}
    reported: Mapping[str, float] = {}
    finished_at: int | None = None
    failure: tuple[int, str] | None = None


class Scanner(Protocol):
    counts: dict[str, int]
    """Records and summaries so far, by phase. It stays 0 until one is usable."""

    def feed(self, start: int, text: str) -> None: ...
    def reading(self, phase: str, log: LogText) -> Reading: ...


def check_count(records: int) -> None:
    if records > limits.RUN_RECORDS:
        raise UnreadableError(f"over the limit of {limits.RUN_RECORDS:,} records in a run; split the log")


def mean_by_key(tables: Sequence[Mapping[str, float]]) -> dict[str, float]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return {key: float(np.mean([table[key] for table in tables if key in table])) for key in keys}


def _within(values: Floats, least: float) -> bool:
    """False where there is a NaN. On short arrays, `argmin` takes a third of the time of `min`."""
    return bool(least < values[values.argmin()] and values[values.argmax()] < limits.MOST_VALUE)


def sift(columns: Columns) -> tuple[Columns, list[int]]:
    """The records whose measure is usable, and the offsets of the rest. The measure is the rate, or else the time.

    Fields that no line has are dropped, and a value of another field that makes no sense becomes NaN.
    """
    kept: Columns = {}
    for name, values in columns.items():
        least = -1 if name in ("step", "epoch", "data_time", "data_share") else limits.LEAST_VALUE
        if name != "offset" and len(values) and not _within(values, least):
            good = (least < values) & (values < limits.MOST_VALUE)
            if not good.any():
                continue
            values = np.where(good, values, np.nan)
        kept[name] = values
    measure = "throughput" if "throughput" in kept else "step_time"
    if measure in kept and kept[measure] is columns[measure]:
        return kept, []
    bad = np.isnan(kept.get(measure, columns["offset"] * np.nan))
    return {name: values[~bad] for name, values in kept.items()}, kept["offset"][bad].astype(int).tolist()
