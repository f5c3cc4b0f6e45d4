"""`overview`: what a folder holds, on one screen."""

from typing import Any

import click

from benchlog.cli import options
from benchlog.cli.help import GroupedCommand

_MOST_PATHS = 4


@click.command(cls=GroupedCommand)
@options.paths
@options.shared
def overview(paths: tuple[str, ...], **flags: Any) -> None:
    """Sum up any number of runs on one screen.

    It ends with the commands to try next.

    \b
    Example:
      benchlog overview archive/
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output, terminal_width
    from benchlog.render.overview import overview as summary
    from benchlog.render.tables.invocation import Invocation

    target = Output()
    results = session.read(paths, session.options_of(flags, target), target)
    invocation = Invocation(paths if len(paths) <= _MOST_PATHS else ["PATH..."], flags)
    target.write(summary(results.runs, results.configs, results.skipped, invocation, terminal_width()))
    session.apply_strict(results)
