"""Temporary folders, which are removed however a command ends."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_in_use: "set[TemporaryDirectory[str]]" = set()


@contextmanager
def scratch_folder() -> Iterator[str]:
    import tempfile

    folder = tempfile.TemporaryDirectory(prefix="benchlog-")
    _in_use.add(folder)
    try:
        yield folder.name
    finally:
        folder.cleanup()
        _in_use.remove(folder)


def clean_up_and_die(number: int, _frame: object) -> None:
    """Handles a signal such as SIGTERM, with which CI cancels a job. Unlike Ctrl-C, it runs no `finally`."""
    try:
        for folder in _in_use:
            folder.cleanup()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
