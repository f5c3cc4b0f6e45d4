"""A text's lines by their outline, which is the line with every digit made a 0.

A log has far fewer outlines than lines, so a search that does not tell one digit from another looks only at those.
"""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count

import numpy as np

from benchlog.read.text.remembering import remembered
from benchlog.stats import Indices, grouped

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_NO_HEX = bytes.maketrans(b"abcdef", b"000000")


def _zeroed(text: str) -> memoryview:
    """Encodes a text with each digit made a 0. `translate` takes four times as long, which was a quarter of reading."""
    characters = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    digits = characters - ord("0")
    digits *= (digits < 10).view(np.uint8)
    return np.subtract(characters, digits, out=digits).data


def with_zeros(text: str) -> str:
    """Makes each digit a 0."""
    return text.encode(errors="surrogatepass").translate(_ZEROS).decode(errors="surrogatepass")


def _blurred(outline: str) -> str:
    return outline.encode(errors="surrogatepass").translate(_NO_HEX).decode(errors="surrogatepass")


def finder_of(texts: Iterable[str]) -> Callable[[str], list[str]]:
    """Makes a function that tells which of these texts a line may hold, by its outline.

    Lines that differ only in an address or a hash, as an allocator dumps thousands of them, are searched once.
    """
    by_blurred = grouped((_blurred(with_zeros(text)), text) for text in texts)
    likely = remembered(lambda blurred: [text for own in by_blurred if own in blurred for text in by_blurred[own]])
    return remembered(lambda outline: [text for text in likely(_blurred(outline)) if with_zeros(text) in outline])


class Outlines:
    def __init__(self, text: str) -> None:
        """`text` is whole lines, each with its newline."""
        indices: dict[bytes, int] = defaultdict(count().__next__)
        lines = io.BytesIO(_zeroed(text))
        self._index_of_line = np.fromiter(map(indices.__getitem__, lines), np.intp)
        self.text = b"".join(indices).decode(errors="surrogatepass")
        """Each outline once, in the order of their first lines."""
        self._indices = dict(zip(self.text.split("\n")[:-1], count()))

    @cached_property
    def _offsets(self) -> tuple[Indices, list[int]]:
        """The offsets of all lines, one outline after another, and where each outline's begin among them."""
        lengths = np.array([len(outline) + 1 for outline in self._indices])[self._index_of_line]
        offsets = lengths.cumsum() - lengths
        edges = np.bincount(self._index_of_line).cumsum()
        return offsets[self._index_of_line.argsort(kind="stable")], [0, *edges.tolist()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def offsets(self, outline: str) -> Indices:
        """Finds where the lines of an outline start in the text."""
        offsets, edges = self._offsets
        index = self._indices[outline]
        return offsets[edges[index] : edges[index + 1]]
