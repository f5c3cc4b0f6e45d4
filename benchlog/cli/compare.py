"""`compare`: the regression gate."""

import sys
from typing import Any

import click

from benchlog.cli import options, streams


@click.command()
@click.argument("old", type=click.Path(allow_dash=True))
@click.argument("new", type=click.Path(allow_dash=True))
@options.gate
@options.output(*options.TABLE_FORMATS)
@options.shared
def compare(
    old: str,
    new: str,
    metric: str,
    threshold: float | None,
    output_format: str | None,
    output: str | None,
    **flags: Any,
) -> None:
    """Exit with 1 if a config regressed, failed or is missing.

    \b
    Example:
      benchlog compare baseline.json logs/ --format markdown
    """
    from benchlog import api
    from benchlog.cli import session
    from benchlog.cli.output import Output, warn
    from benchlog.pipeline.sides import read_sides
    from benchlog.render import views
    from benchlog.store.document import dumps

    target = Output(output)
    output_format = target.table_format(output_format)
    with session.workers() as workers:
        sides = read_sides([old, new], session.options_of(flags, target), workers)
    session.protect_inputs(target, [old, new], *sides)
    comparison = api.compare(*sides, metric=metric, threshold=threshold)
    view = views.changes_view(comparison.comparisons, metric, passed=comparison.passed)
    if output_format == "json":
        target.write(dumps(comparison.to_dict()))
        warn(view.notes)
    else:
        target.write_view(view, output_format)
    if output_format in ("json", "csv") or target.path:
        streams.tell([view.table.caption])
    session.finish(*sides, has_warnings=any(note.is_warning for row in comparison.comparisons for note in row.notes))
    sys.exit(0 if comparison.passed else 1)
