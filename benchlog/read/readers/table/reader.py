"""Metrics as CSV, TSV, JSON lines or printed columns. The first names decide whether the rest is read at all."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

import numpy as np

from benchlog import limits
from benchlog.files import library_read, uncompressed
from benchlog.limits import check_count
from benchlog.masking import masked
from benchlog.model.readings import Reading
from benchlog.read.context.ending import is_source_or_prose
from benchlog.read.infer.counting import Field
from benchlog.read.infer.interpret import LackingError, Rows, interpret, shows_training
from benchlog.read.infer.names import quantity_of
from benchlog.read.readers.base import Reader, Request
from benchlog.read.text.datasets import DELIMITERS, is_delimited, is_json
from benchlog.read.text.numbers import number, numbers
from benchlog.read.text.objects import objects_with
from benchlog.read.text.timestamps import clock_column, find_stamp
from benchlog.read.text.words import EVALUATION, PAUSE
from benchlog.stats import Flags, Floats
from benchlog.wording import listing

_SAMPLE_CHARS = 1 << 16
_MOST_LINES_ABOVE_HEADER = 12
_LONGEST_INTERVAL_S = 3600
_PHASE_NAMES = ("type", "mode", "split", "phase", "stage", "subset", "event")
_SPEED_ROLES = ("time", "rate")
_PRINTED_ROW = r"[ \t|]*+\d[-+\d.e:,%/| \t]*+"
_PRINTED_HEADER = re.compile(rf"^[ #|]*+([A-Za-z].*+)\n(?:[-+=|: ]++\n)?({_PRINTED_ROW})\n", re.MULTILINE)

Cells = dict[str, Sequence[str | None]]


class _CellTable(NamedTuple):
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


def _with_decimal_points(cells: list[str]) -> list[str]:
    """Respells a column with decimal commas: `1.159,5` becomes `1159.5`."""
    if not any("," in cell for cell in cells):
        return cells
    return [re.sub(r"(?<=\d)[. '\u202f](?=\d{3}\b)", "", cell).replace(",", ".") for cell in cells]


def _printed_cells(row: str) -> list[str]:
    return row.replace("|", " ").split()


def _printed_names(header: str, count: int) -> list[str]:
    """Splits a header into so many names. They may hold spaces, where bars or wider gaps part them."""
    for separator in (r"\s*\|\s*", r"\s{2,}|\t", r"\s+"):
        names = re.split(separator, header.strip(" |"))
        if len(names) == count and not any(name[:1].isdigit() for name in names):
            return names
    return []


def _is_readable(field: Field, cells: Sequence[str | None]) -> bool:
    """Whether most of a column's cells are numbers. If not, the few that are would mislead."""
    filled = sum(cell.lower() not in ("", "nan", "none", "null", "na", "n/a", "-") for cell in cells if cell)
    return bool(np.count_nonzero(~np.isnan(field.values)) >= filled / 2)


def _field(name: str, cells: Sequence[str | None]) -> Field:
    """Reads a column, whose cells may be numbers, `5/100`, durations or dates."""
    quantity = quantity_of(name)
    example = next((cell for cell in reversed(cells) if cell), "")
    if quantity.role == "time" and re.search(r"\d:\d\d|\d ?[dhms]", example):
        seconds = clock_column(cells)
        is_stamp = bool(find_stamp(example)) and bool(np.any(seconds > _LONGEST_INTERVAL_S))
        return Field(name, quantity._replace(seconds=1.0), seconds, is_stamp=is_stamp)
    if "/" in example:
        counts = [cell and cell.partition("/")[0] for cell in cells]
        total = number(example.partition("/")[2])
        return Field(name, quantity, numbers(counts), total if total > 0 else None)
    return Field(name, quantity, numbers(cells))


def _is_wanted(name: str) -> bool:
    return quantity_of(name).role != "none" or name.lower() in _PHASE_NAMES


def _evaluation_rows(table: _CellTable, fields: Sequence[Field]) -> Flags:
    """Which rows evaluate: they say so, or have an evaluation's figures and no training loss."""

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


def _rows(table: _CellTable) -> Rows:
    fields = [_field(name, cells) for name, cells in table.cells.items() if name.lower() not in _PHASE_NAMES]
    fields = [
        one for one in fields if one.quantity.role not in _SPEED_ROLES or _is_readable(one, table.cells[one.name])
    ]
    evaluates = _evaluation_rows(table, fields)
    trains = ~evaluates
    after_pause = np.diff(np.cumsum(evaluates)[trains], prepend=0) > 0
    return Rows(table.positions[trains], [one._replace(values=one.values[trains]) for one in fields], after_pause)


class FileReader(Reader):
    def _lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not empty, with their positions."""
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
        if len(fields) < 2 or not shows_training(fields):
            return False
        if not roles & {"step", "work", "epoch"} or not roles.intersection(_SPEED_ROLES):
            self._note_lack([field.name for field in fields], "has no step counter with a time or a rate")
            return False
        return True

    def _note_lack(self, names: Iterable[str], lack: object) -> None:
        self.lack = f"its table, with the columns {listing(masked(name)[:40] for name in names)}, {lack}"

    def _json_rows(self, sample: str) -> Iterator[tuple[int, dict[str, Any]]]:
        if not sample.lstrip().startswith("["):
            return ((position, _json_row(line)) for position, line in self._lines())
        found = objects_with(None, self.log.joined(limits.JSON_FILE_CHARS))
        return ((one.offset, dict(_flattened(one.values))) for one in found)

    def _json_table(self, sample: str) -> _CellTable | None:
        """Objects one to a line, or in a list."""
        names = dict.fromkeys(name for one in objects_with(None, sample) for name, _ in _flattened(one.values))
        if not self._may_show_speed(names):
            return None
        positions, rows = [], []
        for position, row in self._json_rows(sample):
            positions.append(position)
            rows.append({name: str(value) for name, value in row.items() if _is_wanted(name)})
        names = dict.fromkeys(name for row in rows for name in row)
        return _CellTable(np.array(positions, np.float64), {name: [row.get(name) for row in rows] for name in names})

    def _delimited_table(self, sample: str) -> _CellTable | None:
        """Reads CSV or TSV. A title or comments may stand above the header."""
        for header in sample.split("\n")[:_MOST_LINES_ABOVE_HEADER]:
            delimiter = max(DELIMITERS, key=header.count)
            with library_read():
                names = [name.strip() for name in next(csv.reader([header], delimiter=delimiter))]
            if self._may_show_speed(names):
                return self._rows_under(header, delimiter, names)
        return None

    def _rows_under(self, header: str, delimiter: str, names: Sequence[str]) -> _CellTable:
        import pandas as pd

        # Each row's position goes in front of it, so that a note can name its line.
        lines = dropwhile(lambda numbered: numbered[1] != header, self._lines())
        text = "".join(f"{position}{delimiter}{line}\n" for position, line in lines if line != header)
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
            columns = list(map(_with_decimal_points, columns))
        return _CellTable(np.array(positions, np.float64), dict(zip(wanted.values(), columns, strict=True)))

    def _printed_table(self, sample: str) -> _CellTable | None:
        """Columns of numbers under a header, with any other lines around and between them."""
        for match in _PRINTED_HEADER.finditer(sample):
            names = _printed_names(match[1], len(_printed_cells(match[2])))
            if self._may_show_speed(names) and not is_source_or_prose(self.log):
                return self._printed_rows(names, match.start(2))
        return None

    def _printed_rows(self, names: Sequence[str], start: int) -> _CellTable:
        """Reads printed columns. A line about evaluation or saving becomes an empty row of that phase."""
        rows = {}
        for position, line in dropwhile(lambda numbered: numbered[0] < start, self._lines()):
            cells = _printed_cells(line)
            if len(cells) == len(names) and re.fullmatch(_PRINTED_ROW, line):
                rows[position] = [*cells, "train"]
            elif re.search(PAUSE, line):
                rows[position] = [""] * len(names) + ["eval"]
        columns = zip([*names, "phase"], zip(*rows.values(), strict=True), strict=False)
        wanted: dict[str, Sequence[str | None]] = {name: cells for name, cells in columns if _is_wanted(name)}
        return _CellTable(np.array(list(rows), np.float64), wanted)

    def _table(self) -> _CellTable | None:
        head = self.log.head(limits.DATA_SET_CHARS)
        if is_json(head):
            return self._json_table(head[:_SAMPLE_CHARS])
        if head.strip() and is_delimited(head, uncompressed(self.log.path)):
            return self._delimited_table(head[:_SAMPLE_CHARS])
        return self._printed_table(head[:_SAMPLE_CHARS])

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
        reading.ending = reading.fault = None  # a cell may quote an error
        inference.describe(reading)
        return [reading]
