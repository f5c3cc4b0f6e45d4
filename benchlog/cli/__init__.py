"""The commands. Only this package prints or exits, and each command imports what it needs when it runs."""

from typing import Any

import click

from benchlog import __version__
from benchlog.cli.compare import compare
from benchlog.cli.explain import explain
from benchlog.cli.extract import extract
from benchlog.cli.formats import formats
from benchlog.cli.pictures import plot, report
from benchlog.cli.tables import parse, speedup, table
from benchlog.errors import BenchlogError, printable


class _Failure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BenchlogError as error:
            raise _Failure(printable(str(error))) from None
        except MemoryError:
            raise _Failure("out of memory. Read fewer logs at a time, or leave out --records.") from None
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[parse, table, speedup, compare, explain, plot, report, formats, extract],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="benchlog")
def cli() -> None:
    """Throughput, latency and speedup from ML benchmark logs.

    \b
    Example:
      benchlog speedup logs/ --baseline 1n1g
    """
