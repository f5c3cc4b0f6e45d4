"""`compare`: the regression gate."""

import sys
from typing import Any

import click

from benchlog.cli import options
from benchlog.settings import METRICS


@click.command()
@click.argument("old", type=click.Path(allow_dash=True))
@click.argument("new", type=click.Path(allow_dash=True))
@click.option("--metric", type=click.Choice(METRICS), default=METRICS[0], help="What to compare. Default: throughput.")
@click.option("--threshold", type=float, metavar="PERCENT", help="Default: 2, or 5 where a side has a single run.")
@options.output(*options.TABLE_FORMATS)
@options.shared
def compare(
    old: str, new: str, metric: str, threshold: float | None, form: str | None, output: str | None, **flags: Any
) -> None:
    """Exit with 1 if a config regressed, failed or is missing.

    \b
    Example:
      benchlog compare baseline.json logs/ --format markdown
    """
    from benchlog import api
    from benchlog.cli import console
    from benchlog.pipeline.sides import read_sides
    from benchlog.render import document, views

    with console.progress_bar() as progress:
        sides = read_sides(old, new, options.given(flags), progress)
    console.protect(output, *sides)
    comparison = api.compare(*sides, metric=metric, threshold=threshold)
    view = views.changes_view(comparison.comparisons, metric, comparison.passed)
    form = console.format_for(form, output)
    if form == "json":
        console.emit(document.dumps(comparison.to_dict()), output)
        console.warn(view.notes)
    else:
        console.emit_view(view, form, output)
    if form in ("json", "csv") or output:
        console.tell([view.table.caption])
    console.finish(*sides, doubtful=any(row.verdict == "inconclusive" for row in comparison.comparisons))
    sys.exit(0 if comparison.passed else 1)
