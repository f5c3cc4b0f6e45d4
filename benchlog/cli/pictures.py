"""`plot` and `report`."""

import os
import shlex
import sys
from typing import Any

import click

from benchlog import __version__
from benchlog.cli import options
from benchlog.errors import BenchlogError


@click.command()
@options.paths
@click.option("-o", "--output", type=click.Path(), metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@click.option(
    "--kind", type=click.Choice(["scaling", "timeline", "latency"]), default="scaling", help="Default: scaling."
)
@options.baseline
@options.shared
def plot(paths: tuple[str, ...], output: str, kind: str, **flags: Any) -> None:
    """Draw scaling, a timeline or the distribution of step times.

    \b
    Example:
      benchlog plot logs/ --kind timeline -o timeline.png
    """
    from benchlog.cli import console
    from benchlog.render import footnotes

    file_format = os.path.splitext(output)[1][1:].lower()
    if file_format not in ("png", "svg", "pdf"):
        raise BenchlogError(f"cannot tell the kind of picture from {output}. End it in .png, .svg or .pdf.")
    results = console.read(paths, options.given(flags) | {"records": kind != "scaling"}, output, kind == "scaling")
    from benchlog.render import plots

    console.emit(plots.draw(kind, results.configs, file_format), output)
    console.warn(footnotes.notes_of(results.configs))
    console.finish(results)


@click.command()
@options.paths
@click.option("-o", "--output", type=click.Path(), metavar="FILE", required=True, help="The HTML file to write.")
@options.baseline
@options.shared
def report(paths: tuple[str, ...], output: str, **flags: Any) -> None:
    """Write one self-contained page with warnings, tables and plots.

    \b
    Example:
      benchlog report logs/ -o report.html
    """
    from benchlog.cli import console

    results = console.read(paths, options.given(flags) | {"records": True}, output, speedups=True)
    from benchlog.render.report import report as page

    command = shlex.join(["benchlog", *sys.argv[1:]])
    console.emit(page(results.runs, results.configs, results.skipped, results.settings, command, __version__), output)
    console.finish(results)
