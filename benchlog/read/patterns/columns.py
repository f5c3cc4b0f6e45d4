"""Values gathered block by block, and made into records."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchlog import limits, unix_time
from benchlog.formats import groups
from benchlog.model.metrics import WITH_A_FIELD, Metric
from benchlog.model.records import Records
from benchlog.read.text.numbers import numbers
from benchlog.read.text.timestamps import Calendar, clock_column
from benchlog.stats import Floats

Columns = dict[str, Floats]
"""A column of numbers for each named group of a format's patterns."""

_MAY_BE_ZERO = ("step", "epoch", "clock_s", "data_time_s", "mean_data_time_s", "data_share", "skipped", "after_pause")
_DATE_NUMBERS = "date numbers"  # with a space, which no group's name has
_MEASURES = ("rate", "step_time_s", "mean_rate", "clock_s")


class RawRecords(NamedTuple):
    """Step lines as they were found, before their values are checked."""

    positions: Floats
    columns: Columns


class CheckedRecords(NamedTuple):
    records: Records
    bad_lines: list[int]


def fill(columns: Columns, name: str, values: Floats) -> None:
    """Adds a column, or fills its gaps where it is there already."""
    if name in columns:
        values = np.where(np.isnan(columns[name]), values, columns[name])
    columns[name] = values


def converted(found: Mapping[str, Sequence[str | None] | Floats], calendar: Calendar | None = None) -> Columns:
    """Turns each group's texts into numbers, in the unit of the group that it stands for.

    With a `calendar`, the dates in the group `clock` go to a column of their own, until `with_dates` adds them.
    """
    columns: Columns = {}
    for name, column in found.items():
        if isinstance(column, np.ndarray):
            values = column
        elif name == "clock" and calendar:
            columns[_DATE_NUMBERS], values = calendar.split(column)
        else:
            values = clock_column([column]) if name.startswith("clock") else numbers(column)
        if name == "clock" and len(values):
            values = values / (unix_time.ticks_a_second(float(np.fmax.reduce(values))) or 1)
        if scaled := groups.SCALED.get(name):
            name, values = scaled.group, values / scaled.divisor
        fill(columns, name, values)
    return columns


def with_dates(columns: Columns, calendar: Calendar) -> Columns:
    """Adds the dates to the clock, once the whole file has been read."""
    if _DATE_NUMBERS in columns:
        date_numbers = np.nan_to_num(columns.pop(_DATE_NUMBERS))
        columns["clock"] = calendar.seconds(date_numbers, columns["clock"])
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


def _least(column: str | Metric) -> float:
    """The value that those of a column must lie above."""
    if isinstance(column, Metric):
        return limits.LEAST_VALUE if column in WITH_A_FIELD else -limits.MOST_VALUE
    return -limits.LEAST_VALUE if column in _MAY_BE_ZERO else limits.LEAST_VALUE


def _sensible(values: Floats, least: float) -> Floats | None:
    """Puts NaN for each value that makes no sense. None where no value does."""
    good = (least < values) & (values < limits.MOST_VALUE)
    if not (count := np.count_nonzero(good)):
        return None
    return values if count == len(values) else np.where(good, values, np.nan)


def usable_records(
    positions: Floats, columns: Mapping[str, Floats], metrics: Mapping[Metric, Floats]
) -> CheckedRecords:
    """Makes records of the lines whose measure is usable, and lists the positions of the others.

    The measure is the rate, or else the step time, or else the clock. `columns` are named as in `Records`.
    """
    measures = (_sensible(columns[name], _least(name)) for name in _MEASURES if name in columns)
    measure = next((values for values in measures if values is not None), np.full(len(positions), np.nan))
    bad = np.isnan(measure)
    good = ~bad if np.count_nonzero(bad) else slice(None)
    kept: dict[str, Any] = {name: _sensible(values[good], _least(name)) for name, values in columns.items()}
    kept_metrics = {
        metric: sensible
        for metric, values in metrics.items()
        if (sensible := _sensible(values[good], _least(metric))) is not None
    }
    records = Records(position=positions[good], metrics=kept_metrics, **kept)
    return CheckedRecords(records, positions[bad].astype(int).tolist())
