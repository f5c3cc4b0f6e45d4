"""`compare`, `trend` and `outliers`: the commands that pass or fail."""

import sys
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn

import click

from benchlog.cli import options, streams
from benchlog.cli.help import GroupedCommand

if TYPE_CHECKING:
    from benchlog.cli.output import Output
    from benchlog.render.tables.views import View
    from benchlog.results import Comparison, Outliers, Results, Trend

_THRESHOLD_HELP = "The change that counts. Default: 2, or 5 where a side has a single run."


def _read(paths: Sequence[str], flags: dict[str, Any], target: "Output") -> tuple[list["Results"], str | None]:
    """Returns the sides, and the metric of the settings file."""
    from benchlog.cli import session
    from benchlog.pipeline.sides import read_sides

    asked = session.options_of(flags, target)
    with session.workers() as workers:
        sides = read_sides(paths, asked, workers)
    session.protect_inputs(target, paths, *sides)
    return sides, asked.get("metric")


def _write(
    result: "Comparison | Trend | Outliers", view: "View", target: "Output", output_format: str, notes: str
) -> None:
    from benchlog.cli.output import warn
    from benchlog.store.document import dumps

    if output_format == "json":
        target.write(dumps(result.to_dict()))
        warn(view.notes, notes)
    else:
        target.write_view(view, output_format, notes)


def _end(
    result: "Comparison | Trend | Outliers",
    view: "View",
    sides: Sequence["Results"],
    target: "Output",
    output_format: str,
) -> NoReturn:
    from benchlog.cli import session
    from benchlog.render.tables.table import BEFORE_COMMANDS

    if target.path or output_format in ("json", "csv"):  # the verdict is not on the screen yet
        commands = (f"{BEFORE_COMMANDS} {command}" for command in view.table.commands)
        streams.tell([*view.table.headline, *commands, view.table.caption])
    session.name_skipped([entry for results in sides for entry in results.skipped])
    if result.fails_strict:
        streams.tell([session.FAILS_STRICT])
    sys.exit(0 if result.passed else 1)


@click.command(cls=GroupedCommand)
@click.argument("old", type=click.Path(allow_dash=True))
@click.argument("new", type=click.Path(allow_dash=True))
@options.gate(_THRESHOLD_HELP)
@options.verdicts
def compare(
    old: str,
    new: str,
    metrics: tuple[str, ...],
    threshold: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    notes: str,
    title: str | None,
    **flags: Any,
) -> None:
    """Hold new results against old ones, as a gate for CI.

    It exits with 1 if a config regressed, failed or is missing. -o also takes a .html file.

    \b
    Example:
      benchlog compare baseline.json logs/ --format markdown
    """
    from benchlog import api
    from benchlog.cli import session
    from benchlog.cli.output import Output
    from benchlog.files import PAGE_SUFFIXES
    from benchlog.render.tables import verdicts
    from benchlog.render.tables.diff_commands import DiffCommands, with_commands
    from benchlog.results import side_of

    target = Output(output)
    output_format = target.table_format(output_format, also=PAGE_SUFFIXES)
    sides, metric = _read([old, new], flags, target)
    result = api.compare(*sides, metric=metrics or metric, threshold=threshold)
    view = verdicts.changes_view(result.comparisons, passed=result.passed)
    leads = DiffCommands(list(map(side_of, sides)), flags)
    view = with_commands(view, chain(leads.for_changes(result.comparisons), leads.for_noisy_repeats()), notes)
    if target.suffix in PAGE_SUFFIXES:
        from benchlog.render.report import verdict_page

        gate = verdict_page.Gate([old, new], result.passed)
        target.write(verdict_page.of_changes(view, result.comparisons, gate, session.recipe(flags, title, sides[-1])))
    else:
        _write(result, view, target, output_format, notes)
    _end(result, view, sides, target, output_format)


@click.command(cls=GroupedCommand)
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False), metavar="PATH...")
@options.gate(_THRESHOLD_HELP)
@options.verdicts
def trend(
    paths: tuple[str, ...],
    metrics: tuple[str, ...],
    threshold: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    notes: str,
    title: str | None,
    **flags: Any,
) -> None:
    """Find when each config changed, over many points in time.

    Each PATH is one point, the oldest first. It exits with 1 if a config is now slower than it was.
    -o also takes a .png, .svg, .pdf or .html file.

    \b
    Example:
      benchlog trend nightly/*.json
    """
    from benchlog import api
    from benchlog.cli import session
    from benchlog.cli.output import PICTURE_SUFFIXES, Output
    from benchlog.files import PAGE_SUFFIXES
    from benchlog.render.tables import verdicts
    from benchlog.render.tables.diff_commands import DiffCommands, with_commands
    from benchlog.results import side_of

    target = Output(output)
    output_format = target.table_format(output_format, also=(*PAGE_SUFFIXES, *PICTURE_SUFFIXES))
    sides, metric = _read(paths, flags, target)
    result = api.trend(sides, metric=metrics or metric, threshold=threshold)
    view = verdicts.trends_view(result.trends, result.points, passed=result.passed)
    leads = DiffCommands(list(map(side_of, sides)), flags)
    view = with_commands(view, leads.for_trends(result.trends, result.points), notes)
    if target.suffix in PAGE_SUFFIXES:
        from benchlog.render.report import verdict_page

        gate = verdict_page.Gate(result.points, result.passed)
        target.write(verdict_page.of_trends(view, result.trends, gate, session.recipe(flags, title, sides[-1])))
    elif target.suffix in PICTURE_SUFFIXES:
        from benchlog.render.plots.histories import histories

        target.write_plot(histories(result.trends, result.points), view.notes, notes)
    else:
        _write(result, view, target, output_format, notes)
    _end(result, view, sides, target, output_format)


@click.command(cls=GroupedCommand)
@options.paths
@click.option("--across", metavar="LABEL", default="host", help="The label whose values are compared. Default: host.")
@options.gate("How much worse than the median is slow. Default: 5.")
@options.verdicts
def outliers(
    paths: tuple[str, ...],
    across: str,
    metrics: tuple[str, ...],
    threshold: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    notes: str,
    title: str | None,
    **flags: Any,
) -> None:
    """Name the nodes that are slow or keep failing.

    It reads nccl-tests, training and serving logs alike, and exits with 1 if it names a node.
    -o also takes a .png, .svg, .pdf or .html file.

    \b
    Example:
      benchlog outliers pairs/ -o cluster.html
    """
    from benchlog import api
    from benchlog.cli import session
    from benchlog.cli.output import PICTURE_SUFFIXES, Output
    from benchlog.files import PAGE_SUFFIXES
    from benchlog.pipeline.sides import without_ranking
    from benchlog.render.tables.fleet import members_view, outcome

    target = Output(output)
    output_format = target.table_format(output_format, also=(*PAGE_SUFFIXES, *PICTURE_SUFFIXES))
    asked = session.options_of(flags, target)
    results = session.read(paths, without_ranking(asked), target)
    result = api.outliers(results, across=across, metric=metrics or asked.get("metric"), threshold=threshold)
    view = members_view(result.fleets, passed=result.passed, in_full=target.suffix in PAGE_SUFFIXES)
    if target.suffix in PAGE_SUFFIXES:
        from benchlog.render.report import fleet_page

        recipe = session.recipe(flags, title, results)
        target.write(fleet_page.of_fleet(view, result.fleets, recipe, passed=result.passed))
    elif target.suffix in PICTURE_SUFFIXES:
        from benchlog.render.plots.fleet import fleet_plot
        from benchlog.render.plots.style import FILE_INCHES

        target.write_plot(fleet_plot(result.fleets, FILE_INCHES), view.notes, notes)
    else:
        _write(result, view, target, output_format, notes)
    view = view._replace(table=view.table._replace(caption=f"{outcome(result.fleets, passed=result.passed)}."))
    _end(result, view, [results], target, output_format)
