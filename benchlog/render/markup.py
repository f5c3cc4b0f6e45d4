"""Tables as Markdown, LaTeX and CSV. Each writer escapes the text that came from logs and paths."""

import csv
import io
import re

from benchlog.render.flat import Flat
from benchlog.render.footnotes import listed_cases, superscript
from benchlog.render.table import Table, grid

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}"}
    | {"×": r"$\times$", "±": r"$\pm$", "·": r"$\cdot$", "–": "--"}
)


def _markdown(text: str) -> str:
    """An underscore inside a word has no meaning, and stays as it is."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?= )", r"\\\g<0>", text)


def markdown(table: Table) -> str:
    found = grid(table.columns, table.lines)
    columns = [
        [_markdown(cell) for cell in (column.title, *cells)]
        for column, cells in zip(found.columns, found.cells, strict=True)
    ]
    numeric = [column.numeric for column in found.columns]
    if any(line.marks for line in table.lines):
        columns.append(["notes", *(superscript(line.marks) for line in table.lines)])
        numeric.append(False)
    padded = []
    for (title, *cells), right in zip(columns, numeric, strict=True):
        width = max(3, *map(len, (title, *cells)))
        rule = "-" * (width - 1) + (":" if right else "-")
        padded.append([cell.rjust(width) if right else cell.ljust(width) for cell in (title, rule, *cells)])
    blocks = [
        f"**{_markdown(found.heading.strip())}**" if found.heading else "",
        "\n".join(f"| {' | '.join(row)} |" for row in zip(*padded, strict=True)),
        _markdown(table.caption),
    ]
    for footnote in table.footnotes:
        mark = superscript([footnote.number] if footnote.number else [])
        parts = [mark, f"**{_markdown(footnote.title)}.**", _markdown(footnote.seen), footnote.advice]
        blocks.append(" ".join(filter(None, parts)))
        blocks.append("\n".join(f"- {_markdown(case)}" for case in listed_cases(footnote)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex(text: str) -> str:
    return text.replace("--", "-\0-").translate(_LATEX).replace("\0", "{}")


def latex(table: Table) -> str:
    """It needs no package."""
    found = grid(table.columns, table.lines)
    marked = any(line.marks for line in table.lines)

    def row(cells: list[str], marks: tuple[int, ...] = ()) -> str:
        last = [f"$^{{{','.join(map(str, marks))}}}$" if marks else ""] * marked
        return " & ".join([*map(_latex, cells), *last]) + r" \\"

    alignment = "".join("r" if column.numeric else "l" for column in found.columns) + "l" * marked
    lines = [
        *[rf"\noindent\textbf{{{_latex(found.heading)}}}\par\smallskip"] * bool(found.heading),
        rf"\noindent\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        row([column.title for column in found.columns]),
        r"\hline",
        *(row([cells[index] for cells in found.cells], line.marks) for index, line in enumerate(table.lines)),
        r"\hline",
        r"\end{tabular}\par\smallskip",
    ]
    remarks = [_latex(table.caption)]
    for footnote in table.footnotes:
        text = " ".join(filter(None, [f"{footnote.title}.", footnote.seen, *listed_cases(footnote)]))
        remarks.append((f"$^{{{footnote.number}}}$ " if footnote.number else "") + _latex(text))
    return "\n".join([*lines, *(rf"{{\footnotesize\noindent {text}\par}}" for text in remarks if text)]) + "\n"


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts with one of these as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def as_csv(flat: Flat) -> str:
    output = io.StringIO()
    names = flat.names
    writer = csv.writer(output)
    writer.writerow(map(_inert, names))
    writer.writerows([_inert(row[name]) for name in names] for row in flat.rows)
    return output.getvalue()
