"""One HTML page that works offline."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from benchlog.errors import BenchlogError, counted, printable
from benchlog.model import Config, Run, Skipped
from benchlog.render import plots, views
from benchlog.render.footnotes import gathered
from benchlog.render.table import Table, grid
from benchlog.settings import Settings

_MOST_CASES = 1000
_MOST_SKIPPED = 200
_PLOTS = {
    "scaling": "Throughput and efficiency against the GPU count",
    "timeline": "Throughput step by step",
    "latency": "Distribution of step times",
}


def _sort_value(value: object) -> object:
    return value[0] if isinstance(value, tuple) else value


def _tabulated(table: Table, numbers: dict[str, int]) -> dict[str, Any]:
    """Its marks point into the page's one list of notes."""
    found = grid(table.columns, table.lines)
    own = {footnote.number: numbers.get(footnote.title) for footnote in table.footnotes}
    rows = []
    for index, line in enumerate(table.lines):
        keys = [
            _sort_value(line.values.get("gpus" if column.key == "topology" else column.key))
            if column.numeric or column.key == "topology"
            else None
            for column in found.columns
        ]
        cells = zip(found.columns, (cells[index] for cells in found.cells), keys, strict=True)
        rows.append({"cells": list(cells), "marks": sorted(filter(None, map(own.get, line.marks)))})
    remarks = [footnote for footnote in table.footnotes if footnote.number is None]
    return {
        "heading": found.heading,
        "columns": found.columns,
        "rows": rows,
        "caption": table.caption,
        "remarks": remarks,
    }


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
    notes, _ = gathered([*figures.notes, *each_run.notes, ("", ())], _MOST_CASES)
    numbers = {note.title: note.number for note in notes if note.number}
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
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
