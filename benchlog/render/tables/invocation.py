"""The arguments that a command was given, for the commands that it suggests."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from benchlog.masking import masked_arguments
from benchlog.wording import flag_of, shell_words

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
        """Words a command. Only the flags are masked, since a path or a label may look like a key, and must work."""
        paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in self.paths]
        return shell_words(["benchlog", name, *paths, *masked_arguments(list(_typed(self.flags))), *more])
