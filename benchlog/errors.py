"""The errors that benchlog raises."""

import os


class BenchlogError(Exception):
    """Wrong usage or unusable input. The message names the thing and the way out."""


class UnreadableError(BenchlogError):
    """One file cannot be used. Inside a folder, that costs no other result."""


class BugError(Exception):
    """A fault in benchlog itself. It is no `BenchlogError`, so that nothing takes it for bad input."""


def describe_bug(error: BaseException) -> str:
    """`KeyError: 'step' (window.py:40)`"""
    import traceback

    if isinstance(error, BugError):
        return str(error)
    innermost = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({os.path.basename(innermost.filename)}:{innermost.lineno})"
