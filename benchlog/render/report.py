"""One HTML page that works offline."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from benchlog.errors import BenchlogError
from benchlog.model.results import Config, Run, Skipped
from benchlog.render import plots, views
from benchlog.render.footnotes import RowNotes, gathered
from benchlog.render.table import Column, Grid, Line, Table, grids
from benchlog.settings import Settings
from benchlog.wording import counted, printable

_MOST_CASES = 1000
_MOST_SKIPPED = 200
_PLOTS = {
    "scaling": "Throughput and efficiency against the GPU count",
    "timeline": "Throughput step by step",
    "latency": "Distribution of step times",
}


def _sort_value(column: Column, line: Line) -> object:
    if column.key == "topology":
        return line.values.get("gpus")
    value = line.values[column.key] if column.numeric else None
    return value[0] if isinstance(value, tuple) else value


def _section(found: Grid, lines: Sequence[Line], numbers: dict[int | None, int | None]) -> dict[str, Any]:
    rows = []
    for index, line in enumerate(lines):
        keys = [_sort_value(column, line) for column in found.columns]
        cells = zip(found.columns, (cells[index] for cells in found.cells), keys, strict=True)
        rows.append({"cells": list(cells), "marks": sorted(filter(None, map(numbers.get, line.marks)))})
    return {"heading": found.heading, "columns": found.columns, "rows": rows}


def _tabulated(table: Table, numbers: dict[str, int]) -> dict[str, Any]:
    """Its marks point into the page's one list of notes. A long table stays whole, to be sorted and filtered."""
    own = {footnote.number: numbers.get(footnote.title) for footnote in table.footnotes}
    return {
        "sections": [_section(grid, grid.lines, own) for grid in grids(table)],
        "caption": table.caption,
        "remarks": [footnote for footnote in table.footnotes if footnote.number is None],
    }


def _with_code(advice: str) -> Markup:
    """Flags and commands are set as code, so that a line does not break at their hyphens."""
    return Markup(re.sub(r"`([^`]+)`|(--[a-z-]+)", r"<code>\1\2</code>", str(escape(advice))))


def _pictures(configs: Sequence[Config]) -> list[dict[str, str]]:
    pictures = []
    for kind, title in _PLOTS.items():
        try:
            svg = plots.draw(kind, configs, "svg").decode()
            pictures.append({"title": title, "svg": svg[svg.index("<svg") :]})
        except BenchlogError as error:
            pictures.append({"title": title, "missing": str(error).partition(". ")[0]})
    return pictures


def report(
    runs: Sequence[Run],
    configs: Sequence[Config],
    skipped: Sequence[Skipped],
    settings: Settings,
    command: str,
    version: str,
) -> str:
    figures = views.configs_view(configs, settings, speedups=False)
    each_run = views.runs_view(runs, settings)
    tables = {"Throughput and step time": figures.table, "Runs": each_run.table}
    if any(config.speedup for config in configs):
        tables = {"Speedup": views.configs_view(configs, settings, speedups=True).table, **tables}
    # The empty row keeps a number on the notes that every row has.
    notes, _ = gathered([*figures.notes, *each_run.notes, RowNotes("", ())], _MOST_CASES)
    numbers = {note.title: note.number for note in notes if note.number}
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(printable=printable, with_code=_with_code)
    template = environment.from_string(files("benchlog.render").joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(
        extent=f"{counted(len(runs), 'run')} in {counted(len(configs), 'config')}",
        warnings=[note for note in notes if note.is_warning],
        remarks=[note for note in notes if not note.is_warning],
        tables={title: _tabulated(table, numbers) for title, table in tables.items()},
        pictures=_pictures(configs),
        skipped=skipped[:_MOST_SKIPPED],
        skipped_count=len(skipped),
        stat=settings.stat,
        window=str(settings.cut_for()),
        command=command,
        version=version,
    )
