"""What `builtin/wordings.toml` holds."""

import re
from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct

from benchlog.formats.registry import builtin_table

_PLACEHOLDERS = {
    "{is}": r"""["']?(?:[ \t]*[:=]| \.{2,}| is| of)?[ \t]*["'\[]?""",
    # A whole number that is no part of a word, a list or a calculation.
    "{count}": r"(?P<count>(?>\d{1,3}(?:,\d{3})+(?!\d)|\d{1,9}))(?:\.0)?"
    r"(?![.,]?\d|(?!gpu)[a-z_%]| ?(?:[*×]|//|[x/] ?\d))",
    "{device}": "(?:gpu|device|rank|replica|process|worker)",
}


class Wording(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One way in which logs state a fact."""

    fact: str
    marker: tuple[str, ...]
    """Plain texts, of which the line holds one. They are far quicker to find than the pattern."""
    pattern: str
    """It has `{count}`, or a group named `text`."""
    unless: str = ""
    """It does not count in a line that matches this."""
    is_guess: Literal["never", "if 1", "always"] = "never"
    """When its count of GPUs is only likely. A script's argument of 1 is often a default that nothing uses."""
    below: int | None = None
    """From here on, the number counts something else, as a batch of 524,288 counts tokens."""
    samples: dict[str, int | str]
    """Lines, and the value that each gives."""


class Wordings(Struct, frozen=True, forbid_unknown_fields=True):
    unless_after: tuple[str, ...]
    harmless: tuple[str, ...]
    wordings: tuple[Wording, ...]


@cache
def known_wordings() -> Wordings:
    return msgspec.convert(builtin_table("wordings.toml"), Wordings)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    for placeholder, source in _PLACEHOLDERS.items():
        pattern = pattern.replace(placeholder, source)
    return re.compile(pattern, re.ASCII | re.MULTILINE)
