"""`parse`, `table` and `speedup`: the same results, in three views."""

import sys
from typing import TYPE_CHECKING, Any

import click

from benchlog.cli import options

if TYPE_CHECKING:
    from benchlog.render.views import View
    from benchlog.results import Results

_output = options.output(*options.TABLE_FORMATS, "github-benchmark")


def _view(command: str, results: "Results", form: str, columns: str, pivot: str | None) -> "View":
    from benchlog.render import views

    names = [name.strip() for name in columns.split(",") if name.strip()]
    if command != "parse":
        return views.configs_view(results.configs, results.settings, command == "speedup", names, pivot)
    if results.settings.records:
        return views.records_view(results.runs, names, with_table=form != "csv")
    return views.runs_view(results.runs, results.settings, names)


def _run(
    command: str,
    paths: tuple[str, ...],
    form: str | None,
    output: str | None,
    columns: str,
    pivot: str | None = None,
    **flags: Any,
) -> None:
    from benchlog.cli import console
    from benchlog.render import document, flat, footnotes

    for_a_program = command == "parse" and (output or not sys.stdout.isatty())
    form = console.format_for(form, output, "json" if for_a_program else "text")
    results = console.read(paths, options.given(flags), output, speedups=command == "speedup")
    if command != "parse":
        console.require_figures(results)
    if flags.get("records"):
        flat.with_records(results.runs)
    if form in ("json", "github-benchmark"):
        content = results.to_dict() if form == "json" else document.github_benchmark(results.configs)
        console.emit(document.dumps(content), output)
        console.warn(footnotes.notes_of(results.configs))
    else:
        console.emit_view(_view(command, results, form, columns, pivot), form, output)
    console.finish(results)


@click.command()
@options.paths
@_output
@click.option("--records", is_flag=True, help="Add every record; in a table, a row each.")
@options.columns
@options.shared
def parse(**arguments: Any) -> None:
    """One row per run; the results document (JSON) when piped or with -o.

    \b
    Example:
      benchlog parse logs/ -o results.json
    """
    _run("parse", **arguments)


@click.command()
@options.paths
@_output
@options.pivot
@options.columns
@options.shared
def table(**arguments: Any) -> None:
    """One row per config: throughput, spread and latency percentiles.

    \b
    Example:
      benchlog table logs/ --pivot topology --format markdown
    """
    _run("table", **arguments)


@click.command()
@options.paths
@options.baseline
@_output
@options.pivot
@options.columns
@options.shared
def speedup(**arguments: Any) -> None:
    """Throughput, speedup and efficiency against a baseline.

    \b
    Example:
      benchlog speedup logs/ --baseline 1n1g
    """
    _run("speedup", **arguments)
