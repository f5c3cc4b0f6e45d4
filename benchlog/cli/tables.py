"""`parse`, `table` and `speedup`: the same results, in three views."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from benchlog.cli import options

if TYPE_CHECKING:
    from benchlog.render.views import View
    from benchlog.results import Results

_output = options.output(*options.TABLE_FORMATS, "github-benchmark")


def _names(columns: str) -> list[str]:
    return [name.strip() for name in columns.split(",") if name.strip()]


def _show(results: "Results", form: str, output: str | None, view: Callable[[], "View"]) -> None:
    from benchlog.cli import console
    from benchlog.render import document, views

    if form in options.TABLE_FORMATS and form != "json":
        console.emit_view(view(), form, output)
    else:
        content = results.to_dict() if form == "json" else document.github_benchmark(results.configs)
        console.emit(document.dumps(content), output)
        console.warn(views.notes_of(results.configs))
    console.finish(results)


@click.command()
@options.paths
@_output
@click.option("--records", is_flag=True, help="Add every record; in a table, a row each.")
@options.columns
@options.shared
def parse(paths: tuple[str, ...], form: str | None, output: str | None, columns: str, **flags: Any) -> None:
    """One row per run; the results document (JSON) when piped or with -o.

    \b
    Example:
      benchlog parse logs/ -o results.json
    """
    from benchlog.cli import console
    from benchlog.render import flat, views

    form = console.format_for(form, output, "text" if sys.stdout.isatty() and not output else "json")
    results = console.read(paths, options.given(flags), output)
    if results.settings.records:
        flat.with_records(results.runs)
        _show(results, form, output, lambda: views.records_view(results.runs, _names(columns), form != "csv"))
    else:
        _show(results, form, output, lambda: views.runs_view(results.runs, results.settings, _names(columns)))


def _configs(
    speedups: bool,
    paths: tuple[str, ...],
    form: str | None,
    output: str | None,
    pivot: str | None,
    columns: str,
    **flags: Any,
) -> None:
    from benchlog.cli import console
    from benchlog.render.views import configs_view

    results = console.read(paths, options.given(flags), output, speedups)
    form = console.format_for(form, output)
    _show(
        results, form, output, lambda: configs_view(results.configs, results.settings, speedups, _names(columns), pivot)
    )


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
    _configs(False, **arguments)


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
    _configs(True, **arguments)
