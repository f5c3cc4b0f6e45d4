"""`plot` and `report`."""

import os
from typing import Any

import click

from benchlog.cli import options
from benchlog.cli.help import GroupedCommand
from benchlog.errors import BenchlogError

_KINDS = ("scaling", "timeline", "latency", "ranking", "tradeoff", "bandwidth")


@click.command(cls=GroupedCommand)
@options.paths
@click.option("-o", "--output", type=click.Path(), metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@click.option("--kind", type=click.Choice(_KINDS), help="Default: one that the data can fill.")
@options.baseline
@click.option("--metric", metavar="NAME", help="The bars of a ranking, or the latency of a tradeoff.")
@options.ranking
@options.shared
def plot(paths: tuple[str, ...], output: str, kind: str | None, **flags: Any) -> None:
    """Draw scaling, a ranking, a timeline or another plot.

    \b
    Example:
      benchlog plot logs/ --kind timeline -o timeline.png
    """
    from benchlog.cli import session
    from benchlog.cli.output import PICTURE_SUFFIXES, Output
    from benchlog.render.tables import footnotes

    if os.path.splitext(output)[1].lower() not in PICTURE_SUFFIXES:
        raise BenchlogError(f"cannot tell the kind of picture from {output}. End it in .png, .svg or .pdf.")
    target = Output(output)
    asked = session.options_of(flags, target) | {"records": kind in (None, "timeline", "latency")}
    results = session.read(paths, asked, target, speedups=kind in (None, "scaling"))
    from benchlog.render.plots.kinds import plot_of
    from benchlog.results import for_plot

    kind, results = for_plot(results, kind)
    target.write_plot(plot_of(kind, results.configs, results.settings), footnotes.notes_of(results.configs))
    session.finish(results)


@click.command(cls=GroupedCommand)
@options.paths
@click.option("-o", "--output", type=click.Path(), metavar="FILE", required=True, help="The HTML file to write.")
@options.title
@options.baseline
@options.metric
@options.ranking
@options.shared
def report(paths: tuple[str, ...], output: str, title: str | None, **flags: Any) -> None:
    """Write one self-contained page that opens with the answer.

    \b
    Example:
      benchlog report logs/ -o report.html
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output
    from benchlog.files import PAGE_SUFFIXES
    from benchlog.results import page_of

    target = Output(output)
    target.refuse_other_formats("End the name in .html; a browser can print that as a PDF.", *PAGE_SUFFIXES)
    results = session.read(paths, session.options_of(flags, target) | {"records": True}, target, speedups=True)
    target.write(page_of(results, session.recipe(flags, title, results)))
    session.finish(results)
