"""Values gathered block by block, and made into records."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from benchlog import limits
from benchlog.errors import UnreadableError
from benchlog.formats import groups
from benchlog.model.metrics import WITH_A_FIELD, Metric
from benchlog.model.records import Records
from benchlog.read.text.numbers import numbers
from benchlog.read.text.timestamps import clock_column
from benchlog.stats import Flags, Floats

Columns = dict[str, Floats]
"""By the name of the group."""
Name = TypeVar("Name")

_MAY_BE_ZERO = ("step", "epoch", "clock_s", "data_time_s", "mean_data_time_s", "data_share", "skipped", "after_pause")
_MEASURES = ("rate", "step_time_s", "mean_rate", "clock_s")


class RawRecords(NamedTuple):
    """Step lines as they were found, before their values are checked."""

    positions: Floats
    columns: Columns


class CheckedRecords(NamedTuple):
    records: Records
    bad_lines: list[int]


def check_count(records: int) -> None:
    if records > limits.RUN_RECORDS:
        raise UnreadableError(f"over the limit of {limits.RUN_RECORDS:,} records in a run; split the log")


def fill(columns: Columns, name: str, values: Floats) -> None:
    """Adds a column, or fills its gaps where it is there already."""
    if name in columns:
        values = np.where(np.isnan(columns[name]), values, columns[name])
    columns[name] = values


def converted(texts: Mapping[str, Sequence[str | None]]) -> Columns:
    """Each group's texts as numbers, in the unit of the group that it stands for."""
    columns: Columns = {}
    for name, column in texts.items():
        values = clock_column(column) if name.startswith("clock") else numbers(column)
        if scaled := groups.SCALED.get(name):
            name, values = scaled.group, values / scaled.divisor
        fill(columns, name, values)
    return columns


def concatenated(parts: Sequence[RawRecords]) -> RawRecords:
    """Joins records, in the order of the file. A column that one part lacks is NaN there."""
    positions = np.concatenate([np.empty(0), *(part.positions for part in parts)])
    order = np.argsort(positions, kind="stable")
    columns = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        values = [
            part.columns[name] if name in part.columns else np.full(len(part.positions), math.nan) for part in parts
        ]
        columns[name] = np.concatenate(values)[order]
    return RawRecords(positions[order], columns)


def _sensible(values: Floats, least: float) -> Floats | None:
    """With NaN for each value that makes no sense, or None if none does."""
    if not len(values):
        return None
    # This is false where there is a NaN. On short arrays, `argmin` takes a third of the time of `min`.
    if least < values[values.argmin()] and values[values.argmax()] < limits.MOST_VALUE:
        return values
    good = (least < values) & (values < limits.MOST_VALUE)
    return np.where(good, values, np.nan) if good.any() else None


def _selected(columns: Mapping[Name, Floats], which: Flags) -> dict[Name, Floats]:
    return {name: values[which] for name, values in columns.items()}


def usable_records(
    positions: Floats, columns: Mapping[str, Floats], metrics: Mapping[Metric, Floats]
) -> CheckedRecords:
    """The records whose measure is usable, and the positions of the rest. `columns` are named as in `Records`.

    The measure is the rate, or else the step time, or else the clock.
    """
    kept: dict[str, Any] = {}
    for name, values in columns.items():
        sensible = _sensible(values, -limits.LEAST_VALUE if name in _MAY_BE_ZERO else limits.LEAST_VALUE)
        if sensible is not None:
            kept[name] = sensible
    kept_metrics = {}
    for metric, values in metrics.items():
        sensible = _sensible(values, limits.LEAST_VALUE if metric in WITH_A_FIELD else -limits.MOST_VALUE)
        if sensible is not None:
            kept_metrics[metric] = sensible
    records = Records(position=positions, metrics=kept_metrics, **kept)
    measure = next((name for name in _MEASURES if name in kept), None)
    if measure and kept[measure] is columns[measure]:
        return CheckedRecords(records, [])
    bad = np.isnan(kept[measure]) if measure else np.ones(len(positions), dtype=np.bool_)
    if bad.all():
        return CheckedRecords(records.select(~bad), positions.astype(int).tolist())
    # A column may have had its only values in the bad lines.
    good = ~bad
    rest = usable_records(positions[good], _selected(kept, good), _selected(kept_metrics, good))
    return CheckedRecords(rest.records, positions[bad].astype(int).tolist())
