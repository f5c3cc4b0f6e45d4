"""The one table model that the text, Markdown, LaTeX and HTML writers share."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from benchlog.errors import printable
from benchlog.labels import describe
from benchlog.render.flat import Row
from benchlog.render.footnotes import Footnote, superscript

Cells = Callable[[Sequence[Any]], list[str]]
"""Words a column's values. It sees them all, so that they can share their decimals."""

NO_VALUE = "–"
GAP = 2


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


class Table(NamedTuple):
    columns: list[Column]
    lines: list[Line]
    caption: str = ""
    footnotes: Sequence[Footnote] = ()


class Grid(NamedTuple):
    """Some lines of a table as text."""

    heading: str
    columns: list[Column]
    cells: list[list[str]]
    """By column."""


def each(word: Callable[[Any], str], missing: str = NO_VALUE) -> Cells:
    return lambda values: [missing if value is None else word(value) for value in values]


words = each(lambda value: printable(str(value)), "")


def _magnitude(value: float) -> int:
    return math.floor(math.log10(value)) if value > 0 else 0


def quantities(values: Sequence[float | None]) -> list[str]:
    """At least four digits, and the same decimals down the column as far as seven digits allow."""
    smallest = _magnitude(min((value for value in values if value), default=1))
    decimals = 0 if smallest >= 4 else max(1, 3 - smallest)
    return each(lambda value: f"{value:,.{max(0, min(decimals, 6 - _magnitude(value)))}f}")(values)


def grid(columns: Sequence[Column], lines: Sequence[Line]) -> Grid:
    constant, kept = {}, []
    for column in columns:
        values = {line.values[column.key] for line in lines}
        if column.is_label and len(values) == 1:
            constant[column.key] = values.pop()
        elif not column.optional or values != {None}:
            kept.append(column)
    heading = printable(describe({name: value for name, value in constant.items() if value is not None}))
    return Grid(heading, kept, [column.cells([line.values[column.key] for line in lines]) for column in kept])


def widths_of(found: Grid) -> list[int]:
    return [
        max(map(cell_len, [column.title, *cells])) for column, cells in zip(found.columns, found.cells, strict=True)
    ]


def marks_width(lines: Sequence[Line]) -> int:
    return max(len(superscript(line.marks)) + GAP if line.marks else 0 for line in lines)


def sections(table: Table, lines: Sequence[Line], width: int) -> Iterator[tuple[Grid, Sequence[Line]]]:
    """A table that is too wide is split by its labels, which so move to headings, where they can wrap."""
    found = grid(table.columns, lines)
    widths = widths_of(found)
    movable = [column.key for column in found.columns if column.is_label]
    if not movable or sum(widths) + GAP * (len(widths) - 1) + marks_width(lines) <= width:
        yield found, lines
        return
    groups: dict[object, list[Line]] = {}
    for line in lines:
        groups.setdefault(line.values[movable[0]], []).append(line)
    for group in groups.values():
        yield from sections(table, group, width)
