"""Tables for a terminal.

Digits are never cut. The columns are aligned here because rich's own tables take seconds for a thousand rows.
"""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from benchlog.render.footnotes import as_lines, superscript, wrapped
from benchlog.render.table import GAP, Grid, Table, marks_width, sections, widths_of


def _panels(found: Grid, width: int) -> Iterator[list[int]]:
    """The columns that fit side by side. On a narrow terminal the rest follow below, behind the first again."""
    widths = widths_of(found)
    panel = [0]
    for index in range(1, len(widths)):
        if len(panel) > 1 and sum(widths[own] + GAP for own in panel) + widths[index] > width:
            yield panel
            panel = [0]
        panel.append(index)
    yield panel


def _aligned(found: Grid, panel: Sequence[int]) -> list[str]:
    widths = widths_of(found)
    padded = []
    for index in panel:
        column, width = found.columns[index], widths[index]
        cells = [(cell, " " * (width - cell_len(cell))) for cell in (column.title, *found.cells[index])]
        padded.append([pad + cell if column.numeric else cell + pad for cell, pad in cells])
    return [(" " * GAP).join(row) for row in zip(*padded, strict=True)]


def write(table: Table, width: int) -> Text:
    text = Text()
    for found, lines in sections(table, table.lines, width):
        for part in wrapped(found.heading, width):
            text.append(part + "\n", "bold")
        text.append("\n" * bool(found.heading))
        for panel in _panels(found, width - marks_width(lines)) if found.columns else ():
            titles, *rows = _aligned(found, panel)
            text.append(titles.rstrip() + "\n", "dim")
            for row, line in zip(rows, lines, strict=True):
                text.append(row if line.marks else row.rstrip())
                text.append(" " * GAP + superscript(line.marks) if line.marks else "", "yellow")
                text.append("\n")
            text.append("\n")
    for part in wrapped(table.caption, width):
        text.append(part + "\n", "dim")
    for footnote in table.footnotes:
        lead = f"{superscript([footnote.number])} " if footnote.number else ""
        text.append("\n" + "\n".join(as_lines(footnote, width, lead)) + "\n", "" if footnote.is_warning else "dim")
    text.rstrip()
    return text.append("\n")
