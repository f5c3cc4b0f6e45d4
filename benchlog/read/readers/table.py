"""Metrics as CSV, TSV or JSON lines. The names in the first rows decide whether the rest is read at all."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchlog import limits
from benchlog.files import library_read, uncompressed
from benchlog.model.readings import Reading
from benchlog.read.clocks import clock_column
from benchlog.read.columns import check_count
from benchlog.read.datasets import DELIMITERS, is_delimited, is_json
from benchlog.read.infer.counting import Field
from benchlog.read.infer.interpret import LackingError, Rows, interpret, shows_training
from benchlog.read.infer.names import EVALUATION, quantity_of
from benchlog.read.numbers import number, numbers
from benchlog.read.reader import Reader, Request
from benchlog.stats import Flags, Floats
from benchlog.wording import listing

_SAMPLE_CHARS = 1 << 16
_PHASE_NAMES = ("type", "mode", "split", "phase", "stage", "subset", "event")
_SPEED_ROLES = ("time", "rate")

Cells = dict[str, Sequence[str | None]]


class _Table(NamedTuple):
    positions: Floats
    cells: Cells


def _flattened(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict) and not prefix:
            yield from _flattened(value, f"{name}/")
        elif value is not None and not isinstance(value, dict | list):
            yield prefix + name, value


def _json_row(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return dict(_flattened(row)) if isinstance(row, dict) else {}


def _field(name: str, cells: Sequence[str | None]) -> Field:
    """A cell may be a number, `5/100`, a duration or a date."""
    quantity = quantity_of(name)
    example = next((cell for cell in reversed(cells) if cell), "")
    if quantity.role == "time" and re.search(r"\d:\d\d|\d ?[dhms]", example):
        return Field(name, quantity._replace(seconds=1.0), clock_column(cells))
    if "/" in example:
        counts = [cell and cell.partition("/")[0] for cell in cells]
        total = number(example.partition("/")[2])
        return Field(name, quantity, numbers(counts), total if total > 0 else None)
    return Field(name, quantity, numbers(cells))


def _is_wanted(name: str) -> bool:
    return quantity_of(name).role != "none" or name.lower() in _PHASE_NAMES


def _evaluation_rows(table: _Table, fields: Sequence[Field]) -> Flags:
    """Those that say so, or that have an evaluation's figures and no training loss."""

    def with_any(*roles: str) -> Flags:
        known = [~np.isnan(field.values) for field in fields if field.quantity.role in roles]
        found: Flags = np.logical_or.reduce([np.zeros(len(table.positions), dtype=np.bool_), *known])
        return found

    evaluates = with_any("evaluation") & ~with_any("loss")
    for name, cells in table.cells.items():
        if name.lower() in _PHASE_NAMES:
            words = {cell for cell in set(cells) if cell and re.search(EVALUATION, cell.lower())}
            evaluates |= np.array([cell in words for cell in cells])
    return evaluates


def _rows(table: _Table) -> Rows:
    fields = [_field(name, cells) for name, cells in table.cells.items() if name.lower() not in _PHASE_NAMES]
    evaluates = _evaluation_rows(table, fields)
    trains = ~evaluates
    after_pause = np.diff(np.cumsum(evaluates)[trains], prepend=0) > 0
    return Rows(table.positions[trains], [one._replace(values=one.values[trains]) for one in fields], after_pause)


class FileReader(Reader):
    def _lines(self) -> Iterator[tuple[int, str]]:
        """With their positions."""
        count = 0
        for block in self.log.each_block():
            position = block.start
            for line in block.text.split("\n")[:-1]:
                if line:
                    count += 1
                    yield position, line
                position += len(line) + 1
            check_count(count)

    def _may_show_speed(self, names: Iterable[str]) -> bool:
        fields = [Field(name, quantity_of(name), np.empty(0)) for name in names]
        roles = {field.quantity.role for field in fields}
        if not shows_training(fields):
            return False
        if not roles & {"step", "work", "epoch"} or not roles.intersection(_SPEED_ROLES):
            self._note_lack([field.name for field in fields], "has no step counter with a time or a rate")
            return False
        return True

    def _note_lack(self, names: Iterable[str], lack: object) -> None:
        self.lack = f"its table, with the columns {listing(name[:40] for name in names)}, {lack}"

    def _json_table(self, sample: str) -> _Table | None:
        names = dict.fromkeys(name for line in sample.split("\n") for name in _json_row(line))
        if not self._may_show_speed(names):
            return None
        positions, rows = [], []
        for position, line in self._lines():
            positions.append(position)
            rows.append({name: str(value) for name, value in _json_row(line).items() if _is_wanted(name)})
        names = dict.fromkeys(name for row in rows for name in row)
        return _Table(np.array(positions, np.float64), {name: [row.get(name) for row in rows] for name in names})

    def _delimited_table(self, sample: str) -> _Table | None:
        header = sample.lstrip("\n").partition("\n")[0]
        delimiter = max(DELIMITERS, key=header.count)
        with library_read():
            names = [name.strip() for name in next(csv.reader([header], delimiter=delimiter))]
        if not self._may_show_speed(names):
            return None
        import pandas as pd

        # Each row's position goes in front of it, so that a note can name its line.
        text = "".join(f"{position}{delimiter}{line}\n" for position, line in self._lines() if line != header)
        wanted = {index: name for index, name in enumerate(names, 1) if _is_wanted(name)}
        with library_read():
            frame = pd.read_csv(
                io.StringIO(f"position{delimiter}{header}\n{text}"),
                sep=delimiter,
                usecols=[0, *wanted],
                index_col=False,
                dtype=str,
                na_filter=False,
                skipinitialspace=True,
            )
        positions, *columns = (frame.iloc[:, index].tolist() for index in range(frame.shape[1]))
        if delimiter == ";":  # as spreadsheets save it where the comma is the decimal sign
            columns = [[cell.replace(",", ".") for cell in column] for column in columns]
        return _Table(np.array(positions, np.float64), dict(zip(wanted.values(), columns, strict=True)))

    def _table(self) -> _Table | None:
        head = self.log.head(limits.DATA_SET_CHARS)
        if is_json(head):
            return self._json_table(head[:_SAMPLE_CHARS])
        if head.strip() and is_delimited(head, uncompressed(self.log.path)):
            return self._delimited_table(head[:_SAMPLE_CHARS])
        return None

    def readings(self, request: Request) -> list[Reading]:
        table = self._table() if request.phase == "train" else None
        if not table or not len(table.positions):
            return []
        try:
            records, inference = interpret(_rows(table))
        except LackingError as error:
            self._note_lack(table.cells, error)
            return []
        reading = self.reading_of_records(request, records)
        reading.ending = reading.fault = None
        inference.describe(reading)
        return [reading]
