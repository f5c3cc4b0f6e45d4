"""`formats`: what benchlog can read."""

from typing import Any

import click

from benchlog.cli import options


@click.command()
@options.output(*options.TABLE_FORMATS)
@options.settings
def formats(form: str | None, output: str | None, **flags: Any) -> None:
    """List the log formats, most trusted first.

    \b
    Example:
      benchlog formats --format markdown
    """
    from benchlog.cli import console
    from benchlog.read.schema import Formats
    from benchlog.render import document, views
    from benchlog.settings import Settings

    rows = [
        {"name": one.name, "reads": one.title, "scope": one.scope + ", checked" * one.check_scope, "basis": one.basis}
        for one in Formats(Settings(formats=options.given(flags).get("formats", {})))
    ]
    form = console.format_for(form, output)
    if form == "json":
        console.emit(document.dumps(rows), output)
    else:
        console.emit_view(views.listing_view(rows, "Where two formats match one log, the higher wins."), form, output)
