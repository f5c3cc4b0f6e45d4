"""Tables as the HTML that a notebook shows in a cell. It has no script, and takes its style from the notebook."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from benchlog.render.tables.footnotes import Footnote, superscript
from benchlog.render.tables.table import LONG_TABLE_ROWS, Grid, Table, grids
from benchlog.wording import joined

# MathJax would else set the text between two dollar signs as a formula. Its versions 2 and 3 have a class each.
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


def _row(tag: str, grid: Grid, texts: Iterable[str], marks: str) -> str:
    sides = ("right" if column.numeric else "left" for column in grid.columns)
    cells = [*zip(texts, sides, strict=True), (marks, "left")]
    return "".join(f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>' for text, side in cells)


def _grid(grid: Grid) -> Iterator[str]:
    if grid.heading:
        yield f"<p><b>{escape(grid.heading)}</b></p>"
    yield f"<table><thead><tr>{_row('th', grid, (column.title for column in grid.columns), '')}</tr></thead><tbody>"
    for line, texts in zip(grid.lines, zip(*grid.cells, strict=True), strict=True):
        yield f"<tr>{_row('td', grid, texts, superscript(line.marks))}</tr>"
    yield "</tbody></table>"


def _footnote(footnote: Footnote) -> Iterator[str]:
    mark = superscript([footnote.number]) if footnote.number else ""
    advice = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(footnote.advice))
    yield f"<p>{joined(' ', mark, f'<b>{escape(footnote.title)}.</b>', escape(footnote.seen), advice)}</p>"
    if cases := footnote.without_way_to_more().cases:
        yield f"<ul>{''.join(f'<li>{escape(case)}</li>' for case in cases)}</ul>"


def as_html(table: Table) -> str:
    """Writes a table. A long one is cut, so that it does not bury the notebook; its notes are those of all rows."""
    caption = table.caption
    if len(table.lines) > LONG_TABLE_ROWS:
        caption += f" These are the first {LONG_TABLE_ROWS} of {len(table.lines):,} rows; to_frame() has all."
    blocks = [
        *(f"<p><b>{escape(answer)}</b></p>" for answer in table.headline),
        *(block for grid in grids(table._replace(lines=table.lines[:LONG_TABLE_ROWS])) for block in _grid(grid)),
        f"<p>{escape(caption)}</p>",
        *(block for footnote in table.footnotes for block in _footnote(footnote)),
    ]
    return "\n".join([f'<div class="{_NO_FORMULAS}">', *blocks, "</div>"])
