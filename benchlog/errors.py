"""The errors that benchlog raises."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class BenchlogError(Exception):
    """Wrong usage or unusable input. The message names the thing and the way out."""


class UnreadableError(BenchlogError):
    """One file cannot be used. Inside a folder, that costs no other result."""


class BugError(Exception):
    """A fault in benchlog itself. It is no `BenchlogError`, so that nothing takes it for bad input."""


def describe_bug(error: BaseException) -> str:
    """Words an exception for a bug report: `KeyError: 'step' (window.py:40)`."""
    import traceback

    if isinstance(error, BugError):
        return str(error)
    innermost = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({os.path.basename(innermost.filename)}:{innermost.lineno})"


@contextmanager
def working_on(path: str) -> Iterator[None]:
    """Names the file in a bug's report, since a traceback does not survive the way back from a worker."""
    try:
        yield
    except (BenchlogError, MemoryError):
        raise
    except Exception as error:
        raise BugError(f"{describe_bug(error)}, while reading {path}") from error
