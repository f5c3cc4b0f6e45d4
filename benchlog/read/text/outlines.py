"""A text's lines by their outline, which is the line with every digit made a 0.

A log has far fewer outlines than lines, so a search that does not tell one digit from another looks only at those.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from benchlog.stats import Indices


def with_zeros(text: str) -> str:
    """Makes each digit a 0. `translate` takes four times as long, which was a quarter of the time of reading."""
    characters = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    digits = characters - ord("0")
    digits *= (digits < 10).view(np.uint8)
    return str(np.subtract(characters, digits, out=digits).data, errors="surrogatepass")


class Outlines:
    def __init__(self, text: str) -> None:
        of_lines = with_zeros(text).split("\n")
        if not of_lines[-1]:
            of_lines.pop()
        self._indices: dict[str, int] = defaultdict(count().__next__)
        self._index_of_line = np.fromiter(map(self._indices.__getitem__, of_lines), np.intp, len(of_lines))
        lengths = np.array([len(outline) + 1 for outline in self._indices])[self._index_of_line]
        self._offsets: Indices = np.cumsum(lengths) - lengths
        self.text = "\n".join(self._indices) + "\n"
        """Each outline once, in the order of their first lines."""

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def line_indices(self, outline: str) -> Indices:
        return np.nonzero(self._index_of_line == self._indices[outline])[0]

    def offsets(self, outline: str) -> Indices:
        """Where its lines start in the text."""
        return self._offsets[self.line_indices(outline)]

    def match_offsets(self, source: str) -> list[int]:
        """Where a pattern matches in the text. It may neither span lines nor tell digits apart."""
        pattern = re.compile(source)
        return sorted(
            offset
            for outline in self
            for match in pattern.finditer(outline)
            for offset in (self.offsets(outline) + match.start()).tolist()
        )
