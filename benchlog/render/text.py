"""Tables for a terminal.

A table that is too wide is split into sections, so that its long labels move to headings, where they can wrap.
Digits are never cut. The columns are aligned here because rich's own tables take seconds for a thousand rows.
"""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from benchlog.render.footnotes import as_lines, superscript, wrapped
from benchlog.render.table import Grid, Line, Table, grid

_GAP = 2


def _widths(found: Grid) -> list[int]:
    return [
        max(map(cell_len, [column.title, *cells])) for column, cells in zip(found.columns, found.cells, strict=True)
    ]


def _marks_width(lines: Sequence[Line]) -> int:
    return max(len(superscript(line.marks)) + _GAP if line.marks else 0 for line in lines)


def _sections(table: Table, lines: Sequence[Line], width: int) -> Iterator[tuple[Grid, Sequence[Line]]]:
    found = grid(table.columns, lines)
    widths = _widths(found)
    movable = [column.key for column in found.columns if column.is_label]
    if not movable or sum(widths) + _GAP * (len(widths) - 1) + _marks_width(lines) <= width:
        yield found, lines
        return
    groups: dict[object, list[Line]] = {}
    for line in lines:
        groups.setdefault(line.values[movable[0]], []).append(line)
    for group in groups.values():
        yield from _sections(table, group, width)


def _panels(found: Grid, width: int) -> Iterator[list[int]]:
    """The columns that fit side by side. On a narrow terminal the rest follow below, behind the first again."""
    widths = _widths(found)
    panel = [0]
    for index in range(1, len(widths)):
        if len(panel) > 1 and sum(widths[own] + _GAP for own in panel) + widths[index] > width:
            yield panel
            panel = [0]
        panel.append(index)
    yield panel


def _aligned(found: Grid, panel: Sequence[int]) -> list[str]:
    widths = _widths(found)
    padded = []
    for index in panel:
        column, width = found.columns[index], widths[index]
        cells = [(cell, " " * (width - cell_len(cell))) for cell in (column.title, *found.cells[index])]
        padded.append([pad + cell if column.numeric else cell + pad for cell, pad in cells])
    return [(" " * _GAP).join(row) for row in zip(*padded, strict=True)]


def write(table: Table, width: int) -> Text:
    text = Text()
    for found, lines in _sections(table, table.lines, width):
        for part in wrapped(found.heading, width):
            text.append(part + "\n", "bold")
        text.append("\n" * bool(found.heading))
        for panel in _panels(found, width - _marks_width(lines)) if found.columns else ():
            titles, *rows = _aligned(found, panel)
            text.append(titles.rstrip() + "\n", "dim")
            for row, line in zip(rows, lines, strict=True):
                text.append(row if line.marks else row.rstrip())
                text.append(" " * _GAP + superscript(line.marks) if line.marks else "", "yellow")
                text.append("\n")
            text.append("\n")
    for part in wrapped(table.caption, width):
        text.append(part + "\n", "dim")
    for footnote in table.footnotes:
        lead = f"{superscript([footnote.number])} " if footnote.number else ""
        text.append("\n" + "\n".join(as_lines(footnote, width, lead)) + "\n", "" if footnote.is_warning else "dim")
    text.rstrip()
    return text.append("\n")
