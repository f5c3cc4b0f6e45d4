"""A metrics table to its readings. The first names decide whether the rest is read at all."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from benchlog import limits
from benchlog.files import uncompressed
from benchlog.masking import masked
from benchlog.model.facts import Source
from benchlog.model.fields import ROLES, Choice, chosen_among
from benchlog.model.readings import Reading
from benchlog.model.skipping import SkipReason
from benchlog.read.context.ending import is_source_or_prose
from benchlog.read.infer.counting import Field
from benchlog.read.infer.deduction import CannotInfer
from benchlog.read.infer.interpret import interpret, shows_training
from benchlog.read.infer.names import quantity_of, says_training
from benchlog.read.infer.proof import Undecided
from benchlog.read.readers.base import Reader, Request
from benchlog.read.readers.table import rows
from benchlog.read.readers.table.cells import CellTable, Row, gathered
from benchlog.read.readers.table.fields import SPEED_ROLES, fields_of, unreadable
from benchlog.read.readers.table.runs import RunRows, runs_in
from benchlog.read.text.datasets import DELIMITERS, is_delimited, is_json
from benchlog.read.text.marks import Mark
from benchlog.read.text.objects import objects_with
from benchlog.wording import counted, listing

_SAMPLE_CHARS = 1 << 16  # a judgement: enough rows to show the columns that only some have
_PRINTED_HEADER = re.compile(rf"^[ #|]*+([A-Za-z].*+)\n(?:[-+=|: ]++\n)?({rows.PRINTED_ROW})\n", re.MULTILINE)


def _printed_names(header: str, count: int) -> list[str]:
    """Splits a header into so many names. They may hold spaces, where bars or wider gaps part them."""
    for separator in (r"\s*\|\s*", r"\s{2,}|\t", r"\s+"):
        names = re.split(separator, header.strip(" |"))
        if len(names) == count and not any(name[:1].isdigit() for name in names):
            return names
    return []


def _doubt_of_columns(fields: Sequence[Field]) -> str | None:
    """Doubts a table with a column for each run, as Weights & Biases exports them: `run - metric`."""
    named = [field.name.rpartition(" - ") for field in fields if field.quantity.role in SPEED_ROLES]
    runs = {run for run, _, metric in named if run and metric == named[-1][2]}
    return f"Its columns are of {len(runs)} runs, of which one was read." if len(runs) > 1 else None


class FileReader(Reader):
    _usual_mark: Mark | None = None
    _says_training = False
    _is_undecided = False
    _chosen: Mapping[str, Choice] = {}

    def owns_the_file(self) -> bool:
        """Steps whose speed is undecided are no finished results either."""
        return self._is_undecided

    def _may_show_speed(self, names: Collection[str]) -> bool:
        self._chosen = chosen_among([*self.settings.wanted_labels, *self.settings.choices], names)
        self.chosen_roles |= {choice.role for choice in self._chosen.values()}
        if self.settings.choices:
            return any(choice.role in ROLES for choice in self._chosen.values())
        fields = [Field(name, quantity_of(name), np.empty(0)) for name in names]
        roles = {field.quantity.role for field in fields}
        self._says_training = "step" in roles and says_training(os.path.basename(self.log.path), *names)
        is_timed_in_epochs = "epoch" in roles and bool(roles & {"epoch_time", "evaluation"})
        if len(fields) < 2 or not (shows_training(fields) or self._says_training or is_timed_in_epochs):
            return False
        if not roles & {"step", "work", "epoch"} or not roles & {*SPEED_ROLES, "part_time"}:
            self._refuse(
                [field.name for field in fields], "has no counter with a time or a rate; --field names a figure"
            )
            return False
        return True

    def _refuse(self, names: Iterable[str], problem: str) -> None:
        columns = listing(masked(name)[:40] for name in names)
        self.skip_reason = SkipReason(f"its table, with the columns {columns}, {problem}")

    def _json_rows(self, sample: str) -> Iterable[Row]:
        """Reads JSON objects, one to a line or in a list."""
        names = dict.fromkeys(name for one in objects_with(None, sample) for name, _ in rows.flattened(one.values))
        if not self._may_show_speed(names):
            return []
        return rows.of_json_list(self.log) if sample.lstrip().startswith("[") else rows.of_json_lines(self.log)

    def _delimited_rows(self, sample: str) -> Iterable[Row]:
        """Reads CSV or TSV. A title or comments may stand above the header."""
        for line in islice(re.finditer(r".+", sample), rows.MOST_LINES_ABOVE_HEADER):
            delimiter = max(DELIMITERS, key=line[0].count)
            _, names = next(rows.delimited_cells([(0, line[0])], delimiter))
            if not all(map(rows.starts_with_number, filter(None, names))) and self._may_show_speed(names):
                self._usual_mark = "," if delimiter == ";" else None  # as spreadsheets save it
                self._refuse(names, "has no row that fits them")
                return rows.of_delimited(self.log, line.start(), delimiter)
        return []

    def _printed_rows(self, sample: str) -> Iterable[Row]:
        """Reads columns of numbers under a header, with any other lines around and between them."""
        if not re.search(rf"\n{rows.PRINTED_ROW}\n", sample):  # which is far quicker to find than a header
            return []
        for match in _PRINTED_HEADER.finditer(sample):
            names = _printed_names(match[1], len(rows.printed_cells(match[2])))
            if self._may_show_speed(names) and not is_source_or_prose(self.log):
                return rows.of_printed(self.log, match.start(2), names)
        return []

    def _rows(self) -> Iterable[Row]:
        head = self.log.head(limits.DATA_SET_CHARS)
        if is_json(head):
            return self._json_rows(head[:_SAMPLE_CHARS])
        if head.strip() and is_delimited(head, uncompressed(self.log.path)):
            return self._delimited_rows(head[:_SAMPLE_CHARS])
        return self._printed_rows(head[:_SAMPLE_CHARS])

    def _fields(self, table: CellTable) -> tuple[list[Field], list[int]]:
        """The columns as numbers, and the positions of the rows with a time or a rate that cannot be read.

        A time or a rate that is mostly unreadable is left out, since its few numbers would mislead.
        One that the user chose stays.
        """
        columns = [column for column in table.columns if column.holds_numbers]
        fields, damaged = [], np.zeros(len(table.positions), np.bool_)
        for field, column in zip(fields_of(columns, self._usual_mark), columns, strict=True):
            bad = unreadable(field, column) if field.quantity.role in SPEED_ROLES else np.zeros_like(damaged)
            if column.choice or np.count_nonzero(bad) <= np.count_nonzero(~np.isnan(field.values)):
                fields.append(field)
                damaged |= bad
            column.texts.clear()  # they take more memory than the numbers
        return fields, table.positions[damaged].astype(int).tolist()

    def _reading(self, request: Request, run: RunRows, misfits: Sequence[int], damaged: Sequence[int]) -> Reading:
        asked = run.rows._replace(says_training=self._says_training).as_asked(self.settings)
        records, deduction = interpret(asked)
        lost = np.setdiff1d(run.rows.positions[np.isin(run.rows.positions, damaged)], records.position)
        reading = self.reading_of_records(request, records, [*misfits, *map(int, lost)])
        reading.ending = reading.fault = None  # a cell may quote an error
        reading.may_be_quoted = False
        reading.facts.add(Source.RESULT, run.labels)
        deduction.doubts += filter(None, [_doubt_of_columns(run.rows.fields)])
        deduction.describe(reading)
        return reading

    def _readings(self, request: Request, table: CellTable) -> list[Reading]:
        """Makes a reading for each run of a table.

        The rows of a run that shows no speed count as bad lines of the others.
        """
        fields, damaged = self._fields(table)
        readings, errors, lost = [], [], []
        for run in runs_in(table, fields):
            try:
                readings.append(self._reading(request, run, table.misfits, damaged))
            except CannotInfer as error:
                errors.append(error)
                lost += run.rows.positions.astype(int).tolist()
        if not readings:
            raise errors[0]
        for reading in readings:
            reading.bad_lines += lost
        return readings

    def readings(self, request: Request) -> list[Reading]:
        table_rows = self._rows() if request.phase == "train" else []  # which finds the chosen names
        table = gathered(table_rows, self._chosen)
        if not len(table.positions):
            return []
        try:
            return self._readings(request, table)
        except CannotInfer as error:
            problem, self._is_undecided = str(error), isinstance(error, Undecided)
            if len(table.misfits) > 1:  # one may be a last row that is cut off
                problem += f", and {counted(len(table.misfits), 'row')} that do not fit them"
            self._refuse([column.name for column in table.columns], problem)
            return []
