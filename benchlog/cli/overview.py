"""`overview`: what a folder holds, on one screen."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

from benchlog.cli import options

_MOST_PATHS = 4


def _typed(flags: Mapping[str, Any]) -> Iterator[str]:
    """The flags again, as they would be typed."""
    for name, given in flags.items():
        flag = "--" + name.replace("_", "-")
        if given is True:
            yield flag
        elif given:
            yield from (word for value in (given if isinstance(given, tuple) else [given]) for word in (flag, value))


@click.command()
@options.paths
@options.shared
def overview(paths: tuple[str, ...], **flags: Any) -> None:
    """Sum up any number of runs on one screen, and suggest what to try next.

    \b
    Example:
      benchlog overview archive/
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output, terminal_width
    from benchlog.render.overview import Invocation
    from benchlog.render.overview import overview as summary

    target = Output()
    results = session.read(paths, session.options_of(flags, target), target)
    invocation = Invocation(paths if len(paths) <= _MOST_PATHS else ["PATH..."], list(_typed(flags)))
    target.write(summary(results.runs, results.configs, results.skipped, invocation, terminal_width()))
    session.apply_strict(results)
