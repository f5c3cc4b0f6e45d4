"""Standard output and error, which may be closed, full or a broken pipe."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

import click

from benchlog.errors import BenchlogError
from benchlog.files import reason


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def silence(*streams: TextIO | None) -> None:
    """Discards further output. After a failed write, Python's last flush would change the exit status."""
    for stream in filter(None, streams):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(data: bytes | str) -> None:
    if not sys.stdout:
        raise BenchlogError("cannot write to standard output: it is closed. Try -o FILE.")
    try:
        click.echo(data, nl=False)
    except OSError as error:
        silence(sys.stdout)
        if not isinstance(error, BrokenPipeError):  # `| head` has seen enough
            raise BenchlogError(f"cannot write to standard output: {reason(error)}. Try -o FILE.") from None


def tell(lines: Iterable[str]) -> None:
    """Prints to stderr. A message that cannot be shown changes nothing else."""
    try:
        for line in lines:
            click.echo(line, err=True)
    except OSError:
        silence(sys.stderr)
