"""What `builtin/clues.toml` holds."""

from functools import cache

import msgspec
from msgspec import Struct

from benchlog.formats.registry import builtin_table
from benchlog.model.evidence import Condition


class ClueKeys(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    code: str
    """Several entries may share one, of which the first that is seen counts."""
    text: tuple[str, ...]
    """Plain texts, of which the line holds one."""
    unless: str = ""
    """A line that matches this is harmless."""
    unless_log: str = ""
    """So are all lines, where the log matches this anywhere."""
    running_count: str = ""
    """Finds a count in the line that is printed again at every step. Only a line with a new count is a clue."""
    when: Condition = "always"
    means: str
    remedy: str
    sample: str
    harmless: tuple[str, ...] = ()
    """Samples that are no clue."""


@cache
def known_clues() -> tuple[ClueKeys, ...]:
    return msgspec.convert(builtin_table("clues.toml")["clues"], tuple[ClueKeys, ...])
