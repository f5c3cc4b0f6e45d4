"""The fast path of every line format.

Step lines of one log differ only in their numbers. Once a reader has understood one line, its shape is that line as a
pattern: the words literal, the numbers free, and the wanted ones captured. One call then takes all such lines out of a
block. Whatever is left over goes back to the reader.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from msgspec import Struct

from benchlog.read.text.log import Block
from benchlog.stats import Floats

Span = tuple[int, int]

_LONGEST_LINE = 2000
_NUMERIC = " -:"  # the digits, the space, and the punctuation from ! to /. One range is the quickest to match.
# Numbers with the punctuation and padding around them, such as a whole timestamp.
_NUMERIC_STRETCH = re.compile(rf"([ -/:]*+[0-9](?:[{_NUMERIC}]|[eE](?=[-+]?[0-9]))*+)")
_DIGITS_OR_PADDING = re.compile(r"([0-9]+| +)")


class Taken(Struct, frozen=True):
    """The lines of a block that have the shape, and the text between them."""

    positions: Floats
    """Of each line's end."""
    texts: dict[str, list[str]]
    gaps: list[str]
    gap_starts: Floats
    is_unbroken: bool
    """Whether these lines are the whole block, as they mostly are."""

    def leftovers(self, markers: tuple[str, ...]) -> list[Block]:
        """The gaps that may hold something for the reader."""
        if self.is_unbroken:
            return []
        rest = "".join(self.gaps)
        if markers and not any(marker in rest for marker in markers):
            return []
        blocks = []
        for gap, start in zip(self.gaps, self.gap_starts.tolist(), strict=True):
            if len(gap) > 1 and (not markers or any(marker in gap for marker in markers)):
                blocks.append(Block(int(start), gap[1:] + "\n"))
        return blocks


class Shape(Struct, frozen=True):
    pattern: re.Pattern[str]
    names: tuple[str, ...]

    def take(self, block: Block) -> Taken:
        # The newline in front of each line is a literal, which lets the search skip over other lines.
        parts = self.pattern.split("\n" + block.text)
        stride = len(self.names) + 2
        gaps, lines = parts[::stride], parts[1::stride]
        lengths = np.zeros(2 * len(gaps))
        lengths[0] = block.start
        lengths[2::2] = np.fromiter(map(len, lines), np.int64, len(lines))
        is_unbroken = gaps[-1] == "\n" and gaps.count("") == len(lines)
        if not is_unbroken:
            lengths[1::2] = np.fromiter(map(len, gaps), np.int64, len(gaps))
        gap_starts = lengths.cumsum()[::2]
        texts = {name: parts[index::stride] for index, name in enumerate(self.names, 2)}
        return Taken(gap_starts[1:] - 1, texts, gaps, gap_starts, is_unbroken)


def _exactly(text: str) -> str:
    """For the text just before a captured number, where a loose pattern would swallow that number."""
    pieces = _DIGITS_OR_PADDING.split(text)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = re.escape(piece)
        else:
            pieces[index] = " ++" if piece.isspace() else "[0-9]++"
    return "".join(pieces)


def _loosely(text: str, *, before_number: bool) -> str:
    """The pattern of the text between two captured numbers."""
    pieces = _NUMERIC_STRETCH.split(text)
    pattern = ""
    for index, piece in enumerate(pieces):
        following = "".join(pieces[index + 1 : index + 2])
        if index % 2 == 0:
            pattern += re.escape(piece.rstrip(" ") if index == len(pieces) - 1 and before_number else piece)
        elif before_number and index == len(pieces) - 2 and not following:
            pattern += _exactly(piece)
        else:
            exponent = "" if following[:1] in ("e", "E") else "eE"
            # The first marks are kept, since they may be what ends a captured number.
            lead = re.split("[0-9]", piece)[0][:2] if index == 1 and not pieces[0] else ""
            pattern += f"{re.escape(lead)}[{_NUMERIC}{exponent}]++"
    if before_number and (pieces[-1] or len(pieces) == 1):
        pattern += " ++" if text.endswith(" ") else " *+"
    return pattern


def _captured(value: str) -> str:
    """A line whose value is written another way than this one, such as `nan`, is left to the reader."""
    if re.search("[:dhms]", value):  # a clock or a duration
        return f"({_exactly(value)})"
    if value.isdigit():
        return "([0-9]++)"
    if "," in value:
        return r"([0-9]++(?:,[0-9]{3})*+(?:\.[0-9]++)?+)"
    return "([0-9][-+0-9.eE]*+)" if "e" in value.lower() else "([0-9.]++)"


@lru_cache(maxsize=64)
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(source)


def learn(line: str, spans: Mapping[str, Span]) -> Shape | None:
    """The shape of a line, from where the reader found each value in it. None if the line does not suit."""
    if len(line) > _LONGEST_LINE:
        return None
    names = sorted(spans, key=spans.__getitem__)
    source, done = "", 0
    for name in names:
        start, stop = spans[name]
        source += _loosely(line[done:start], before_number=True) + _captured(line[start:stop])
        done = stop
    source += _loosely(line[done:], before_number=False)
    shape = Shape(_compiled(rf"(\n{source})(?=\n)"), tuple(names))
    expected = {name: [line[start:stop]] for name, (start, stop) in spans.items()}
    return shape if shape.take(Block(0, line + "\n")).texts == expected else None
