"""The arguments that a command was given, for the commands that it suggests."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from benchlog.masking import masked_arguments
from benchlog.wording import flag_of, printable

NO_CACHE = "--no-cache"
"""No output repeats this flag, since the bytes must be the same with and without it."""


def _typed(flags: Mapping[str, Any]) -> Iterator[str]:
    """Spells the flags again, as they would be typed."""
    for name, given in flags.items():
        flag = flag_of(name)
        if flag == NO_CACHE:
            continue
        if given is True:
            yield flag
        elif given:
            yield from (word for value in (given if isinstance(given, tuple) else [given]) for word in (flag, value))


class Invocation(NamedTuple):
    paths: Sequence[str]
    flags: Mapping[str, Any]

    def command(self, name: str, *more: str) -> str:
        paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in self.paths]
        return printable(shlex.join(["benchlog", name, *masked_arguments([*paths, *_typed(self.flags), *more])]))
