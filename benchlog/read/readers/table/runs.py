"""The runs in a table, and which of its rows train."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.masking import masked, masked_value
from benchlog.model.labels import INTEGERS, POSITIVE_INTEGER_PATTERN, Labels, as_given
from benchlog.read.infer.counting import Field
from benchlog.read.infer.deduction import CannotInfer, Rows
from benchlog.read.infer.names import words_of
from benchlog.read.readers.table.cells import (
    TRAINING_FLAGS,
    CellTable,
    TextColumn,
    counts_gpus,
    names_the_phase,
    names_the_run,
)
from benchlog.read.readers.table.fields import where
from benchlog.read.text.words import EVALUATION
from benchlog.stats import Flags, Indices

_LEAST_ROWS_OF_A_RUN = 3  # fewer cannot show how a number moves, so the column names no runs


class RunRows(NamedTuple):
    labels: Labels
    """The labels that tell this run from the table's others."""
    rows: Rows


def _evaluation_rows(table: CellTable, fields: Sequence[Field]) -> Flags:
    """Tells which rows evaluate: they say so, or have an evaluation's figures and no training loss."""

    def with_any(*roles: str) -> Flags:
        known = [~np.isnan(field.values) for field in fields if field.quantity.role in roles]
        found: Flags = np.logical_or.reduce([np.zeros(len(table.positions), dtype=np.bool_), *known])
        return found

    evaluates = with_any("evaluation") & ~with_any("loss")
    for column in table.columns:
        if column.name.lower() in TRAINING_FLAGS:
            evaluates |= where(column, lambda cell: cell.lower() in ("false", "0"))
        elif names_the_phase(column.name) and not column.holds_numbers:
            evaluates |= where(column, lambda cell: re.search(EVALUATION, cell.lower()))
    return evaluates


def _fits(label: str, value: str) -> bool:
    return bool(re.fullmatch(POSITIVE_INTEGER_PATTERN, value) if label in INTEGERS else value)


def _changes_only_between_runs(column: TextColumn, starts_again: Flags) -> bool:
    """Whether a column changes, and only in rows where the counters start again."""
    cells = chain.from_iterable(column.blocks())
    changes = np.fromiter((above != below for above, below in pairwise(cells)), np.bool_)
    return bool(changes.any() and starts_again[changes].all())


def _settings_of_runs(table: CellTable, fields: Sequence[Field]) -> list[TextColumn]:
    """Finds the columns such as `kernel`, in a table that holds one run after the other."""
    moves = [np.diff(field.values) for field in fields if field.quantity.role in ("step", "epoch")]
    starts_again = np.any([move < 0 for move in moves], axis=0) & ~np.any([move > 0 for move in moves], axis=0)
    if not np.any(starts_again):
        return []
    texts = (one for one in table.columns if not one.holds_numbers and not names_the_phase(one.name))
    return [one for one in texts if not counts_gpus(one.name) and _changes_only_between_runs(one, starts_again)]


def _naming_columns(table: CellTable, fields: Sequence[Field]) -> dict[str, TextColumn]:
    """Picks the columns that may tell the table's runs apart, by the label that each gives."""
    naming = [*(one for one in table.columns if names_the_run(one.name)), *_settings_of_runs(table, fields)]
    columns = {words_of(one.name).replace(" ", "_"): one for one in naming}
    for column in table.columns:
        if counts_gpus(column.name) and where(column, lambda cell: _fits("gpus", cell)).all():
            columns.setdefault("gpus", column)
    chosen = {one.choice.role: one for one in table.columns if one.choice and not one.holds_numbers}
    return {label: one for label, one in columns.items() if not one.choice} | chosen


def _rows_by_run(table: CellTable, fields: Sequence[Field]) -> list[tuple[Labels, Indices]]:
    """Sorts the rows by the columns that name a run. A row that names none is of the run above it."""
    columns = _naming_columns(table, fields)
    numbers: dict[tuple[str, ...], int] = defaultdict(count().__next__)
    of_rows, number = [], 0
    for blocks in zip(*(column.blocks() for column in columns.values()), strict=True):
        for values in zip(*blocks, strict=True):
            number = numbers[values] if any(values) else number
            of_rows.append(number)
    telling = [name for index, name in enumerate(columns) if len({values[index] for values in numbers}) > 1]
    chosen = [name for name, column in columns.items() if column.choice]

    def labels_of(values: tuple[str, ...], names: Sequence[str]) -> Labels:
        named = ((name, masked_value(columns[name].name, value)) for name, value in zip(columns, values, strict=True))
        return {name: as_given(name, value) for name, value in named if name in names and _fits(name, value)}

    if not 1 < len(numbers) <= len(of_rows) / _LEAST_ROWS_OF_A_RUN:
        if too_short := [name for name in telling if name in ("gpus", *chosen)]:
            raise CannotInfer(f"has too few rows for each value of '{masked(columns[too_short[0]].name)}'")
        return [(labels_of(next(iter(numbers)), chosen) if numbers else {}, np.arange(len(table.positions)))]
    indices = np.split(np.argsort(of_rows, kind="stable"), np.cumsum(np.bincount(of_rows))[:-1])
    return [(labels_of(values, [*telling, *chosen]), own) for values, own in zip(numbers, indices, strict=True)]


def runs_in(table: CellTable, fields: Sequence[Field]) -> Iterator[RunRows]:
    evaluates = _evaluation_rows(table, fields)
    for labels, indices in _rows_by_run(table, fields):
        trains = ~evaluates[indices]
        after_pause = stats.changes(np.cumsum(~trains)[trains], 0) > 0
        kept = slice(None) if np.count_nonzero(trains) == len(evaluates) else indices[trains]  # a slice copies nothing
        own = [field._replace(values=field.values[kept]) for field in fields]
        yield RunRows(labels, Rows(table.positions[kept], own, after_pause))
