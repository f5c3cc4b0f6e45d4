"""The fast path: lines that differ only in their digits are read once.

A reader that does not tell one digit from another finds the same things at the same columns in all lines of one
outline. So it reads the outline, and the values are then cut out of the lines.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import itemgetter

import numpy as np
from msgspec import Struct

from benchlog.read.text.log import Block
from benchlog.stats import Floats, Indices, grouped

Span = tuple[int, int]
"""The columns at which a value starts and stops."""
FindLines = Callable[[str], Iterable[Span]]
"""Gives the start and the stop of each line of a text that is worth reading."""
is_decimal = re.compile(r"(?!.{16})0+(?:\.0+)?").fullmatch
"""Whether an outline is that of a plain number, with so few digits that a float holds them exactly."""


@lru_cache(maxsize=256)
def _place_values(outline: str, spans: tuple[Span, ...]) -> tuple[Indices, Floats, Floats]:
    """The columns of these numbers' digits, what each digit is worth in each number, and each number's divisor."""
    digits = [(row, column) for row, span in enumerate(spans) for column in range(*span) if outline[column] == "0"]
    worths = np.zeros((len(spans), len(digits)))
    for index, (row, column) in enumerate(digits):
        worths[row, index] = 10 ** outline.count("0", column + 1, spans[row][1])
    divisors = [[10 ** len(outline[slice(*span)].partition(".")[2])] for span in spans]
    return np.array([column for _, column in digits]), worths, np.array(divisors, np.float64)


class AlikeLines(Struct, frozen=True):
    """The lines of a block that have one outline."""

    outline: str
    lines: list[str]
    starts: Indices
    """The position at which each line starts."""

    def texts(self, span: Span) -> list[str]:
        """What each line holds between these columns."""
        return list(map(itemgetter(slice(*span)), self.lines))

    def decimals(self, spans: tuple[Span, ...]) -> Floats:
        """Reads the plain numbers at these spans, a row for each span, by adding up digits.

        That is twice as quick as parsing.
        """
        columns, worths, divisors = _place_values(self.outline, spans)
        characters = np.frombuffer("".join(self.lines).encode("ascii", "replace"), np.uint8)
        digits = characters.reshape(len(self.lines), -1).T[columns] - ord("0")
        return np.asarray(worths.dot(digits) / divisors)


def alike(block: Block, outline: str, offsets: Indices) -> AlikeLines:
    text, length = block.text, len(outline)
    return AlikeLines(outline, [text[offset : offset + length] for offset in offsets.tolist()], block.start + offsets)


def by_outline(block: Block, find: FindLines) -> list[AlikeLines]:
    """Groups the wanted lines by outline, and searches only the outlines."""
    outlines = block.outlines
    wanted = (outlines.text[start:stop] for start, stop in find(outlines.text))
    return [alike(block, outline, outlines.offsets(outline)) for outline in wanted]


def by_text(block: Block, find: FindLines) -> list[AlikeLines]:
    """Groups only equal lines, for a reader that tells one digit from another."""
    offsets = grouped((block.text[start:stop], start) for start, stop in find(block.text))
    return [alike(block, line, np.array(own)) for line, own in offsets.items()]
