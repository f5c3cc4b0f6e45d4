"""What a log says of why its run was slow: settings, timers and clues. None of it is stored."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Shape = Literal["table", "literal", "outline", "command", "environment", "prose"]
"""How settings are printed. An `outline` has a `name: value` to a line, and `prose` is all that stands by itself."""


class Dump(NamedTuple):
    """Settings that a log prints together. The values are not masked yet."""

    title: str
    shape: Shape
    values: Mapping[str, str]
