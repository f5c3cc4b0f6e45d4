"""`explain`: how each figure came about."""

from typing import Any

import click

from benchlog.cli import options


@click.command()
@options.paths
@options.shared
def explain(paths: tuple[str, ...], **flags: Any) -> None:
    """Show how each figure of a run came about.

    \b
    Example:
      benchlog explain logs/ --where topology=1n8g
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output, terminal_width
    from benchlog.render.explain import explain as explanation

    target = Output()
    results = session.read(paths, session.options_of(flags, target) | {"records": True, "clues": True}, target)
    target.write(explanation(results.runs, terminal_width()))
    session.finish(results)
