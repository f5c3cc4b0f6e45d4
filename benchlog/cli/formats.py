"""`formats`: what benchlog can read."""

from typing import Any

import click

from benchlog.cli import options
from benchlog.cli.help import GroupedCommand


@click.command(cls=GroupedCommand)
@options.output(*options.TABLE_FORMATS)
@options.settings
def formats(output_format: str | None, output: str | None, **flags: Any) -> None:
    """List the log formats, most trusted first.

    \b
    Example:
      benchlog formats --format markdown
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output
    from benchlog.formats.registry import Formats
    from benchlog.render.tables import views
    from benchlog.settings import Settings
    from benchlog.store.document import dumps

    target = Output(output)
    output_format = target.table_format(output_format)
    settings = Settings(formats=session.options_of(flags, target).get("formats", {}))
    rows = [log_format.overview() for log_format in Formats(settings)]
    if output_format == "json":
        target.write(dumps(rows))
    else:
        target.write_view(views.listing_view(rows, "Where two formats match one log, the higher wins."), output_format)
