"""The commands. Only this package prints or exits, and each command imports what it needs when it runs."""

import sys
from typing import Any, NoReturn

import click

from benchlog import __version__
from benchlog.cli import streams
from benchlog.cli.diff import diff
from benchlog.cli.explain import explain
from benchlog.cli.extract import extract
from benchlog.cli.formats import formats
from benchlog.cli.gates import compare, outliers, trend
from benchlog.cli.overview import overview
from benchlog.cli.pictures import plot, report
from benchlog.cli.tables import parse, speedup, table
from benchlog.errors import BenchlogError, RefusalError, describe_bug
from benchlog.wording import printable

_INTERRUPTED = 130
_BY_QUESTION: dict[str, list[click.Command]] = {
    "What is in these logs?": [overview, parse, table, explain],
    "How does it scale?": [speedup],
    "Did it regress?": [compare, trend],
    "Why is it slower?": [diff],
    "Which node is slow?": [outliers],
    "To show it to others:": [report, plot],
    "Other commands:": [formats, extract],
}


def _fail(message: str, *more_lines: str) -> NoReturn:
    """Exits with status 2, since 1 is kept for the gate and `--strict`."""
    streams.tell([f"Error: {printable(message)}", *map(printable, more_lines)])
    sys.exit(2)


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for question, commands in _BY_QUESTION.items():
            formatter.write_paragraph()
            formatter.write_text(question)
            with formatter.indentation():
                formatter.write_dl([(f"{one.name:{width}}", one.get_short_help_str(200)) for one in commands])

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError:  # click could not print its help, or its complaint about the usage
            streams.silence(sys.stdout, sys.stderr)
            sys.exit(2)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RefusalError as error:
            _fail(*error.lines)
        except BenchlogError as error:
            _fail(str(error))
        except MemoryError:
            _fail("out of memory. Read fewer logs at a time, or leave out --records.")
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:  # `--help | head` has seen enough
            streams.silence(sys.stdout)
        except Exception as error:
            _fail(
                f"this is a bug in benchlog {__version__}, not in your logs: {describe_bug(error)}. Please report it."
            )


@click.group(
    cls=_Commands,
    commands=[command for commands in _BY_QUESTION.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="benchlog")
def cli() -> None:
    """Throughput, latency and speedup from ML benchmark logs.

    \b
    Example:
      benchlog speedup logs/ --baseline 1n1g
    """
