"""`explain`: how each figure came about."""

from typing import Any

import click

from benchlog.cli import options
from benchlog.cli.help import GroupedCommand
from benchlog.errors import RefusalError


@click.command(cls=GroupedCommand)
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
    from benchlog.render.explain import files_without_a_run

    target = Output()
    asked = session.options_of(flags, target) | {"records": True, "clues": True, "lists_fields": True}
    try:
        results = session.read(paths, asked, target)
    except RefusalError as refusal:
        target.write(files_without_a_run(refusal.fields, terminal_width()))
        raise
    skipped = {entry.path for entry in results.skipped}
    target.write(explanation(results.runs, results.fields, skipped, terminal_width()))
    session.finish(results)
