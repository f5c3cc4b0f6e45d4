"""`parse`, `table` and `speedup`: the same results, in three views."""

from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from benchlog.cli import options
from benchlog.cli.help import GroupedCommand

if TYPE_CHECKING:
    from benchlog.render.tables.views import View
    from benchlog.results import Results

_output = options.output(*options.TABLE_FORMATS, "github-benchmark")


def _view(command: str, results: "Results", output_format: str, columns: list[str], pivot: str | None) -> "View":
    from benchlog.render.tables import views
    from benchlog.results import view_of

    if command != "parse":
        return view_of(results, columns, pivot)
    if results.settings.records:
        return views.records_view(results.runs, columns, with_table=output_format != "csv")
    return views.runs_view(results.runs, results.settings, columns)


def _run(
    command: str,
    paths: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    columns: str,
    notes: str,
    pivot: str | None = None,
    **flags: Any,
) -> None:
    from benchlog.cli import session
    from benchlog.cli.output import Output, warn
    from benchlog.render.tables import flat, footnotes
    from benchlog.render.tables.table import with_way_to_overview
    from benchlog.results import document, side_of
    from benchlog.store.document import dumps
    from benchlog.store.github import github_benchmark

    target = Output(output)
    is_for_a_program = command == "parse" and not target.is_terminal
    output_format = target.table_format(output_format, "json" if is_for_a_program else "text")
    column_names = [name.strip() for name in columns.split(",") if name.strip()]
    asked = session.options_of(flags, target) | {"shown": (*column_names, *filter(None, [pivot]))}
    results = session.read(paths, asked, target, speedups=command == "speedup")
    if command != "parse":
        session.require_figures(results)
    if flags.get("records"):
        flat.with_records(results.runs)
    if output_format in ("json", "github-benchmark"):
        target.write(dumps(document(results) if output_format == "json" else github_benchmark(results.configs)))
        warn(footnotes.notes_of(results.configs), notes)
    else:
        view = _view(command, results, output_format, column_names, pivot)
        if output_format != "latex" and not results.settings.records:
            view = view._replace(table=with_way_to_overview(view.table))
        if command != "parse":
            from benchlog.render.tables.diff_commands import DiffCommands, with_commands

            leads = DiffCommands([side_of(results)], flags)
            commands = chain(leads.for_poor_speedups() if command == "speedup" else (), leads.for_noisy_repeats())
            view = with_commands(view, commands, notes)
        target.write_view(view, output_format, notes)
    session.finish(results)


@click.command(cls=GroupedCommand)
@options.paths
@_output
@options.notes
@click.option("--records", is_flag=True, help="Add every record; in a table, a row each.")
@options.columns
@options.ranking
@options.shared
def parse(**arguments: Any) -> None:
    """List each run, or save them all as JSON.

    The output is JSON when it is piped or written with -o, and a table on a terminal.

    \b
    Example:
      benchlog parse logs/ -o results.json
    """
    _run("parse", **arguments)


@click.command(cls=GroupedCommand)
@options.paths
@_output
@options.notes
@options.metric
@options.pivot
@options.columns
@options.ranking
@options.shared
def table(**arguments: Any) -> None:
    """List each config's throughput, spread and step times.

    \b
    Example:
      benchlog table logs/ --pivot topology --format markdown
    """
    _run("table", **arguments)


@click.command(cls=GroupedCommand)
@options.paths
@options.baseline
@_output
@options.notes
@options.metric
@options.pivot
@options.columns
@options.ranking
@options.shared
def speedup(**arguments: Any) -> None:
    """List speedup and efficiency against a baseline.

    \b
    Example:
      benchlog speedup logs/ --baseline 1n1g
    """
    _run("speedup", **arguments)
