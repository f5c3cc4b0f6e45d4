"""Whether a column's decimal mark is a point or a comma, which all its values decide together."""

import re
from collections.abc import Sequence
from typing import Literal

Mark = Literal[".", ","]

OTHER_GROUPING = "'\u2019\u202f\u2009"
"""What stands between thousands, besides a space, a point and a comma."""
_GROUPING = rf"(?<=\d)[{{mark}} {OTHER_GROUPING}](?=\d{{{{3}}}}(?!\d))"


def _proof(mark: Mark) -> str:
    """A pattern for numbers that only this decimal mark explains. `1,234` is none; `0,5`, `1234,567`, `1.234,5` are."""
    own, other = (r"\.", ",") if mark == "." else (",", r"\.")
    return (
        rf"{own}(?:(?!\d{{3}}(?!\d))\d|(?<=(?<!\d)0{own})\d|(?<=\d{{4}}{own})\d|(?<=[{other} ]\d{{3}}{own})\d)"
        rf"|{other}\d{{3}}{other}\d{{3}}"
    )


def proven_mark(texts: Sequence[str]) -> Mark | None:
    """The decimal mark that most of these numbers prove, or None where every one can be read with either."""
    marks: list[Mark] = [".", ","]
    proven = [mark for mark in marks if any(re.search(_proof(mark), text) for text in texts)]
    if len(proven) < 2:
        return next(iter(proven), None)
    return max(proven, key=lambda mark: sum(len(re.findall(_proof(mark), text)) for text in texts))


def with_points(text: str, mark: Mark) -> str:
    """Respells the numbers of a column that has this decimal mark: `1.159,5` and `1 159.5` become `1159.5`."""
    if mark == ",":
        return re.sub(_GROUPING.format(mark="."), "", text).replace(",", ".")
    return re.sub(_GROUPING.format(mark=""), "", text) if re.search(f"[ {OTHER_GROUPING}]", text) else text
