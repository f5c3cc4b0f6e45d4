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
    from benchlog.cli import session
    from benchlog.cli.output import Output, warn
    from benchlog.render import footnotes

    file_format = os.path.splitext(output)[1].removeprefix(".").lower()
    if file_format not in ("png", "svg", "pdf"):
        raise BenchlogError(f"cannot tell the kind of picture from {output}. End it in .png, .svg or .pdf.")
    target = Output(output)
    asked = session.options_of(flags, target) | {"records": kind != "scaling"}
    results = session.read(paths, asked, target, speedups=kind == "scaling")
    from benchlog.render import plots

    target.write(plots.draw(kind, results.configs, file_format))
    warn(footnotes.notes_of(results.configs))
    session.finish(results)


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
    from benchlog.cli import session
    from benchlog.cli.output import Output

    target = Output(output)
    target.refuse_other_formats("End the name in .html; a browser can print that as a PDF.", ".html", ".htm")
    results = session.read(paths, session.options_of(flags, target) | {"records": True}, target, speedups=True)
    from benchlog.render.report import report as page

    command = shlex.join(["benchlog", *sys.argv[1:]])
    target.write(page(results.runs, results.configs, results.skipped, results.settings, command, __version__))
    session.finish(results)
