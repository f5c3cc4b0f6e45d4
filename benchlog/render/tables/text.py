"""Tables for a terminal.

Digits are never cut. The columns are aligned here because rich's own tables take seconds for a thousand rows.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from rich.cells import cell_len, chop_cells

from benchlog.render.tables.footnotes import as_lines, superscript, wrapped
from benchlog.render.tables.table import BEFORE_COMMANDS, Grid, Table, grids, with_one_name_column
from benchlog.wording import joined

_GAP = 2
_NARROWEST_TEXT = 24
_CONTINUED = "  "
_NO_CURSOR_MOVES = str.maketrans("", "", "\a\b\v\f\r")


class Text:
    """Text in pieces that are `bold`, `dim`, `yellow` or plain. Rich's own is slow to import."""

    def __init__(self) -> None:
        self.pieces: list[tuple[str, str]] = []

    def append(self, piece: str, style: str = "") -> None:
        self.pieces.append((piece.translate(_NO_CURSOR_MOVES), style))

    def end_with_one_newline(self) -> None:
        while self.pieces and not self.pieces[-1][0].strip():
            self.pieces.pop()
        self.pieces[-1:] = [*((piece.rstrip(), style) for piece, style in self.pieces[-1:]), ("\n", "")]

    @property
    def plain(self) -> str:
        return "".join(piece for piece, _ in self.pieces)


def _widths(grid: Grid) -> list[int]:
    return [max(map(cell_len, [column.title, *cells])) for column, cells in zip(grid.columns, grid.cells, strict=True)]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _narrowed(grid: Grid, room: int) -> list[int]:
    """Fits the columns into the terminal: the widest columns of text give way, and wrap."""
    widths = _widths(grid)
    texts = [index for index, column in enumerate(grid.columns) if not column.numeric]
    while texts and _span(widths) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= max(1, min(_span(widths) - room, widths[widest] - _NARROWEST_TEXT) // 2)
    return widths


def _panels(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Splits the columns into groups that fit side by side.

    Each later group is printed below, behind the first column again.
    """
    panel = [0]
    for index in range(1, len(widths)):
        if len(panel) > 1 and _span([widths[other] for other in (*panel, index)]) > room:
            yield panel
            panel = [0]
        panel.append(index)
    yield panel


def _folded(cell: str, width: int) -> list[str]:
    """Wraps a cell: between labels where it can, and else between the words of a name."""
    if cell_len(cell) <= width:
        return [cell]
    room = width - len(_CONTINUED)
    pieces = []
    for label in re.split(r"(?<= · )", cell):
        parts = [label] if cell_len(label) <= room else re.split(r"(?<=[-_/ ])", label)
        pieces += [piece for part in parts for piece in chop_cells(part, room)]
    lines = [""]
    for piece in pieces:
        if cell_len(lines[-1] + piece.rstrip()) > width:
            lines.append(_CONTINUED)
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _row(grid: Grid, cells: Sequence[str], widths: Sequence[int], panel: Sequence[int]) -> list[str]:
    """Wraps a row into lines. Its figures stand on the first."""
    lines = []
    for parts in zip_longest(*(_folded(cells[index], widths[index]) for index in panel), fillvalue=""):
        padded = []
        for index, part in zip(panel, parts, strict=True):
            padding = " " * (widths[index] - cell_len(part))
            padded.append(padding + part if grid.columns[index].numeric else part + padding)
        lines.append((" " * _GAP).join(padded))
    return lines


def _write_panel(
    text: Text, grid: Grid, widths: Sequence[int], panel: Sequence[int], names: Sequence[list[str]] = ()
) -> None:
    """Writes the columns of one panel. `names` has the lines that stand above each row."""
    indent = _CONTINUED if names else ""
    for titles in _row(grid, [column.title for column in grid.columns], widths, panel):
        text.append(indent + titles.rstrip() + "\n", "dim")
    for index, (line, cells) in enumerate(zip(grid.lines, zip(*grid.cells, strict=True), strict=True)):
        text.append("".join(f"{name}\n" for name in names[index]) if names else "", "bold")
        first, *rest = (indent + part for part in _row(grid, cells, widths, panel))
        if line.marks:
            text.append(first + " " * _GAP)
            text.append(superscript(line.marks), "yellow")
        else:
            text.append(first.rstrip())
        text.append("".join(f"\n{continued.rstrip()}" for continued in rest) + "\n")
    text.append("\n")


def _names_above(names: Sequence[str], width: int) -> list[list[str]]:
    """The lines of each name that goes above its figures, once for all its rows."""
    return [
        [] if name == before else _folded(name, width) for before, name in pairwise([None, *names]) if name is not None
    ]


def _with_topology_in_heading(grid: Grid) -> Grid:
    """Makes room by moving the topology to the heading, if every row has the same."""
    keys = [column.key for column in grid.columns]
    if "topology" not in keys or grid.lines[-1].is_closing:
        return grid
    index = keys.index("topology")
    topology, *others = set(grid.cells[index])
    if others:
        return grid
    columns, cells = list(grid.columns), list(grid.cells)
    del columns[index], cells[index]
    return grid._replace(heading=joined(" · ", grid.heading, topology), columns=columns, cells=cells)


def _with_names(grid: Grid, room: int) -> Grid:
    """Joins the labels into names. Batches that change along a series stay columns, so that its rows share a name."""
    named = with_one_name_column(grid)
    series = with_one_name_column(grid, apart=("unit", "baseline", "batch_size", "global_batch"))
    fits = _span(_widths(series)[1:]) + len(_CONTINUED) <= room
    is_above = _span(_widths(named)) > room
    return series if is_above and fits and len(set(series.cells[0])) < len(set(named.cells[0])) else named


def _write_grid(text: Text, grid: Grid, width: int) -> None:
    room = width - max(len(superscript(line.marks)) + _GAP if line.marks else 0 for line in grid.lines)
    if _span(_widths(grid)) > room:
        grid = _with_topology_in_heading(grid)
    if grid.heading:
        text.append("\n".join(_folded(grid.heading, max(width, _NARROWEST_TEXT))) + "\n\n", "bold")
    if not grid.columns:
        return
    if _span(_widths(grid)) > room:
        grid = _with_names(grid, room)
    widths = _widths(grid)
    is_named = grid.columns[0].is_label and len(widths) > 1
    if is_named and _span(widths) > room >= _span(widths[1:]) + len(_CONTINUED):
        _write_panel(text, grid, widths, range(1, len(widths)), _names_above(grid.cells[0], width))
        return
    widths = _narrowed(grid, room)
    for panel in _panels(widths, room):
        _write_panel(text, grid, widths, panel)


def write(table: Table, width: int) -> Text:
    text = Text()
    if table.headline:
        text.append("\n".join(line for answer in table.headline for line in wrapped(answer, width, "", "  ")), "bold")
        text.append("\n\n")
    for grid in grids(table):
        _write_grid(text, grid, width)
    for line in wrapped(table.caption, width):
        text.append(line + "\n", "dim")
    for footnote in table.footnotes:
        lead = f"{superscript([footnote.number])} " if footnote.number else ""
        text.append("\n" + "\n".join(as_lines(footnote, width, lead)) + "\n", "" if footnote.is_warning else "dim")
    if table.commands:
        text.append("\n" + "\n  ".join([BEFORE_COMMANDS, *table.commands]))
    text.end_with_one_newline()
    return text
