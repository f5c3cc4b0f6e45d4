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
    from benchlog.cli import console
    from benchlog.render.explain import explain as explained

    results = console.read(paths, options.given(flags) | {"records": True}, None)
    console.emit(explained(results.runs, console.width()), None)
    console.finish(results)
