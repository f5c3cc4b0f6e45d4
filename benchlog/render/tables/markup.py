"""Tables as Markdown, LaTeX and CSV. Each writer escapes the text that came from logs and paths."""

import csv
import io
import re
from collections.abc import Iterable

from benchlog.render.tables.flat import Flat
from benchlog.render.tables.footnotes import superscript
from benchlog.render.tables.table import BARS, BEFORE_COMMANDS, Grid, Table, grids
from benchlog.wording import joined

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}"}
    | {"×": r"$\times$", "±": r"$\pm$", "·": r"$\cdot$", "–": "--", "→": r"$\to$", "÷": r"$\div$"}
    | {bar: rf"\rule{{0.4em}}{{{eighths / 4:g}ex}}" for eighths, bar in enumerate(BARS, 1)}
)


def in_markdown(text: str) -> str:
    """Escapes text. An underscore inside a word has no meaning, and stays as it is."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?= )", r"\\\g<0>", text)


def _markdown_grid(grid: Grid) -> str:
    columns = [[column.title, *cells] for column, cells in zip(grid.columns, grid.cells, strict=True)]
    columns = [[in_markdown(cell) for cell in column] for column in columns]
    numeric = [column.numeric for column in grid.columns]
    if any(line.marks for line in grid.lines):
        columns.append(["notes", *(superscript(line.marks) for line in grid.lines)])
        numeric.append(False)
    padded = []
    for (title, *cells), is_numeric in zip(columns, numeric, strict=True):
        width = max(3, *map(len, (title, *cells)))
        rule = "-" * (width - 1) + (":" if is_numeric else "-")
        padded.append([cell.rjust(width) if is_numeric else cell.ljust(width) for cell in (title, rule, *cells)])
    heading = f"**{in_markdown(grid.heading.strip())}**" if grid.heading else ""
    return joined("\n\n", heading, "\n".join(f"| {' | '.join(row)} |" for row in zip(*padded, strict=True)))


def markdown(table: Table) -> str:
    blocks = [f"**{in_markdown(answer)}**" for answer in table.headline]
    blocks += [*map(_markdown_grid, grids(table)), in_markdown(table.caption)]
    for footnote in table.footnotes:
        mark = superscript([footnote.number]) if footnote.number else ""
        advice = "`".join(
            part if index % 2 else in_markdown(part) for index, part in enumerate(footnote.advice.split("`"))
        )
        blocks.append(joined(" ", mark, f"**{in_markdown(footnote.title)}.**", in_markdown(footnote.seen), advice))
        blocks.append("\n".join(f"- {in_markdown(case)}" for case in footnote.listed_cases()))
    if table.commands:
        blocks += [BEFORE_COMMANDS, "\n".join(f"    {command}" for command in table.commands)]
    return joined("\n\n", *blocks) + "\n"


def _latex(text: str) -> str:
    return text.replace("--", "-\0-").translate(_LATEX).replace("\0", "{}")


def _latex_grid(grid: Grid) -> list[str]:
    has_marks = any(line.marks for line in grid.lines)

    def row(cells: Iterable[str], marks: tuple[int, ...] = ()) -> str:
        escaped = list(map(_latex, cells))
        if has_marks:
            escaped.append(f"$^{{{','.join(map(str, marks))}}}$" if marks else "")
        return " & ".join(escaped) + r" \\"

    alignment = "".join("r" if column.numeric else "l" for column in grid.columns) + ("l" if has_marks else "")
    heading = [rf"\noindent\textbf{{{_latex(grid.heading)}}}\par\smallskip"] if grid.heading else []
    return [
        *heading,
        rf"\noindent\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        row(column.title for column in grid.columns),
        r"\hline",
        *(row([cells[index] for cells in grid.cells], line.marks) for index, line in enumerate(grid.lines)),
        r"\hline",
        r"\end{tabular}\par\smallskip",
    ]


def latex(table: Table) -> str:
    """Writes LaTeX that needs no package."""
    lines = [rf"\noindent\textbf{{{_latex(answer)}}}\par" for answer in table.headline]
    lines += [line for grid in grids(table) for line in _latex_grid(grid)]
    remarks = [_latex(table.caption)]
    for footnote in table.footnotes:
        mark = f"$^{{{footnote.number}}}$" if footnote.number else ""
        remarks.append(
            joined(" ", mark, _latex(joined(" ", f"{footnote.title}.", footnote.seen, *footnote.listed_cases())))
        )
    lines += [rf"{{\footnotesize\noindent {text}\par}}" for text in remarks if text]
    return "\n".join(lines) + "\n"


def _inert(value: object) -> object:
    """Quotes text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def as_csv(flat: Flat) -> str:
    output = io.StringIO()
    names = flat.names
    writer = csv.writer(output)
    writer.writerow(map(_inert, names))
    writer.writerows([_inert(row[name]) for name in names] for row in flat.rows)
    return output.getvalue()
