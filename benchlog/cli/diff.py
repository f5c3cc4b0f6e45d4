"""`diff`: why one run is slower than another."""

from typing import Any

import click

from benchlog.cli import options
from benchlog.cli.help import GroupedCommand
from benchlog.errors import BenchlogError

_FORMATS = ("text", "markdown", "md", "json")


@click.command(cls=GroupedCommand)
@click.argument("a", type=click.Path(allow_dash=True))
@click.argument("b", type=click.Path(allow_dash=True))
@click.option("--all", "in_full", is_flag=True, help="List every setting that differs, noise included.")
@options.output(*_FORMATS)
@options.shared
def diff(a: str, b: str, in_full: bool, output_format: str | None, output: str | None, **flags: Any) -> None:
    """Show why B is slower than A: timers, settings and clues.

    Each is a log, or a folder that holds one config after --where.

    \b
    Example:
      benchlog diff fast.log slow.log
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output
    from benchlog.pipeline.diff import diff_of, read_two_sides
    from benchlog.render.diff import screen
    from benchlog.store.document import dumps

    target = Output(output)
    output_format = target.table_format(output_format)
    if output_format not in _FORMATS:
        raise BenchlogError(f"diff cannot write a file such as {output}. End the name in .txt, .md or .json.")
    with session.workers() as workers:
        sides = read_two_sides(a, b, session.options_of(flags, target), workers)
    session.protect_inputs(target, [a, b], *sides)
    result = diff_of(sides, in_full=in_full)
    if output_format == "json":
        target.write(dumps(result.to_dict()))
    elif output_format == "markdown":
        target.write(screen.as_markdown(result, in_full=in_full))
    else:
        target.write(screen.as_text(result, target.width, in_full=in_full))
    session.finish(*sides, has_warnings=bool(result.b.notes))
