"""The one table model that the text, Markdown, LaTeX and HTML writers share."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from benchlog import stats, units
from benchlog.model.labels import MADE_OF_WORDS, Labels, describe
from benchlog.render.tables.flat import Row
from benchlog.render.tables.footnotes import Footnote
from benchlog.render.tables.names import shortened
from benchlog.wording import joined, printable

BARS = "▁▂▃▄▅▆▇█"
"""What a sparkline is drawn with."""
Cells = Callable[[Sequence[Any]], list[str]]
"""Words a column's values. It sees them all, so that they can share their decimals."""

NO_VALUE = "–"
LONG_TABLE_ROWS = 100
BEFORE_COMMANDS = "To see what differs:"


class Column(NamedTuple):
    key: str
    title: str
    cells: Cells
    numeric: bool = True
    is_label: bool = False
    """A label that is the same in every row moves to the heading."""
    optional: bool = False
    """It is left out where no row has a value."""


class Line(NamedTuple):
    values: Row
    marks: tuple[int, ...] = ()
    is_closing: bool = False
    has_figures: bool = True
    group: str = ""
    """Each group has grids of its own, under this name. A gate on several metrics has one for each."""
    contest: str = ""
    """Each has grids of its own too, as a model and a scenario of MLPerf do. Their labels name it."""


class Table(NamedTuple):
    columns: list[Column]
    lines: list[Line]
    caption: str = ""
    footnotes: Sequence[Footnote] = ()
    closings: Mapping[str, Row] = {}
    """For a group of lines, the figures of a last row that sums them up."""
    commands: Sequence[str] = ()
    """Those that show why a row is slow. They are never wrapped, so that they can be pasted."""
    headline: Sequence[str] = ()
    """The answer, which stands above everything."""
    heading: str = ""
    """What all rows share, beyond what their columns say."""


def with_notes(table: Table, amount: str) -> Table:
    """The table with its notes as `--notes` asks: `brief`, `all` or `none`."""
    if amount == "none":
        return table._replace(lines=[line._replace(marks=()) for line in table.lines], footnotes=())
    return table._replace(footnotes=[one.in_full() for one in table.footnotes]) if amount == "all" else table


def with_way_to_overview(table: Table) -> Table:
    """Ends a long table by naming the command that sums it up."""
    if len(table.lines) <= LONG_TABLE_ROWS:
        return table
    advice = "Narrow them with --where; `benchlog overview` shows the labels."
    remark = Footnote(None, False, f"{len(table.lines):,} rows", "", advice, [], 0, [])
    return table._replace(footnotes=[*table.footnotes, remark])


class Grid(NamedTuple):
    """The lines of one unit, as text."""

    heading: str
    columns: list[Column]
    cells: list[list[str]]
    """By column."""
    lines: Sequence[Line]


def each(word: Callable[[Any], str], missing: str = NO_VALUE) -> Cells:
    return lambda values: [missing if value is None else word(value) for value in values]


words = each(lambda value: printable(str(value)), "")


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


def quantities(values: Sequence[float | None]) -> list[str]:
    """Words numbers with four digits or more, and equal decimals unless they are a thousandfold apart."""
    magnitudes = [_magnitude(value) for value in values if value] or [0]
    if max(magnitudes) - min(magnitudes) > 3:
        return each(lambda value: f"{value:,.{max(0, 3 - _magnitude(value))}f}")(values)
    decimals = 0 if min(magnitudes) >= 4 else max(1, 3 - min(magnitudes))
    return each(lambda value: f"{value:,.{max(0, min(decimals, 6 - _magnitude(value)))}f}")(values)


def _grid(columns: Sequence[Column], lines: Sequence[Line]) -> Grid:
    shared: Labels = {}
    kept, cells = [], []
    for column in columns:
        values = [line.values[column.key] for line in lines]
        distinct = set(values)
        if column.key == "unit":  # a row without figures has none
            distinct = distinct - {None} or distinct
        if column.is_label and len(distinct) == 1:
            if (value := distinct.pop()) is not None and (column.key, value) != ("scope", "global"):
                shared[column.key] = value
            continue
        if column.optional and distinct == {None}:
            continue
        if column.key in MADE_OF_WORDS and None not in distinct and (short := shortened(values)):
            shared[column.key] = short.template
            values = [short.names[value] for value in values]
        kept.append(column)
        cells.append(column.cells(values))
    if all(column.is_label for column in kept):  # rows with no figure need a cell, or they would be blank lines
        for column in [column for column in columns if column.numeric][:1]:
            kept.append(column)
            cells.append([NO_VALUE] * len(lines))
    return Grid(printable(describe(shared)), kept, cells, lines)


def _lines_by_unit(lines: Sequence[Line]) -> list[list[Line]]:
    """Groups lines by kind of unit. A line without any figure goes to the end of the group before it."""
    groups: dict[str | None, list[Line]] = {}
    kinds = [units.kind(line.values.get("unit")) for line in lines]
    current = next(filter(None, kinds), None)
    for line, kind in zip(lines, kinds, strict=True):
        current = kind or current
        has_other_figures = not kind and line.values.get("phase")
        groups.setdefault(None if has_other_figures else current, []).append(line)
    return [sorted(group, key=lambda line: not line.has_figures) for group in groups.values()]


def _with_closing(grid: Grid, closing: Row) -> Grid:
    """Adds a last line, whose `name` stands in the first column."""
    cells = [
        [*own, column.cells([closing[column.key]])[0] if column.key in closing else ""]
        for column, own in zip(grid.columns, grid.cells, strict=True)
    ]
    cells[0][-1] = closing["name"]
    return grid._replace(cells=cells, lines=[*grid.lines, Line(closing, is_closing=True)])


def grids(table: Table) -> list[Grid]:
    """Words a table, as a grid for each group, contest and kind of unit."""
    result = []
    for group, own_lines in stats.grouped((line.group, line) for line in table.lines).items():
        contests = stats.grouped((line.contest, line) for line in own_lines).values()
        for grid in (_grid(table.columns, lines) for contest in contests for lines in _lines_by_unit(contest)):
            shared = joined(" · ", table.heading, grid.heading)
            result.append(grid._replace(heading=joined(": ", printable(group), shared)))
        if group in table.closings:
            result[-1] = _with_closing(result[-1], table.closings[group])
    return result


def with_one_name_column(grid: Grid, *, least: int = 2, apart: Sequence[str] = ("unit", "baseline")) -> Grid:
    """Joins the label columns, which are often mostly empty, into one name that can wrap."""
    merged = [index for index, column in enumerate(grid.columns) if column.is_label and column.key not in apart]
    if len(merged) < least:
        return grid
    names = [
        describe({grid.columns[index].key: grid.cells[index][row] for index in merged if grid.cells[index][row]})
        for row in range(len(grid.lines))
    ]
    if grid.lines[-1].is_closing:
        names[-1] = grid.lines[-1].values["name"]
    others = [index for index in range(len(grid.columns)) if index not in merged]
    columns = [Column("config", "config", words, numeric=False, is_label=True), *(grid.columns[i] for i in others)]
    return grid._replace(columns=columns, cells=[names, *(grid.cells[index] for index in others)])
