"""A text's lines by their outline, which is the line with every digit made a 0.

A log has far fewer outlines than lines, so a search that does not tell one digit from another looks only at those.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, compress, count

import numpy as np

from benchlog.read.text.remembering import remembered
from benchlog.stats import Indices, grouped

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_ONLY_LETTERS = re.sub(rb"[^A-Za-z]", b" ", bytes(range(256)))
_MOST_WORDS = 200  # for speed alone: a longer line is data, such as a picture in base64, whose words are all new


def _zeroed(text: str) -> memoryview:
    """Encodes a text with each digit made a 0. `translate` takes four times as long, which was a quarter of reading."""
    characters = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    digits = characters - ord("0")
    digits *= (digits < 10).view(np.uint8)
    return np.subtract(characters, digits, out=digits).data


def with_zeros(text: str) -> str:
    """Makes each digit a 0."""
    return text.encode(errors="surrogatepass").translate(_ZEROS).decode(errors="surrogatepass")


def _words_in(text: str) -> list[str]:
    return text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()


def finder_of(texts: Iterable[str]) -> Callable[[str], list[str]]:
    """Makes a function that tells which of these texts a line may hold, by its outline. Each text must have a letter.

    A text is looked for only in a line with its longest word. Even a line that is new has few words that are.
    """
    by_word = grouped((max(_words_in(text), key=len), (text, with_zeros(text))) for text in texts)
    likely = remembered(lambda words: [one for word in filter(words.__contains__, by_word) for one in by_word[word]])

    def find(outline: str) -> list[str]:
        words = _words_in(outline)
        pieces = words if len(words) < _MOST_WORDS else [" ".join(set(words))]
        return [text for text, own in set(chain.from_iterable(map(likely, pieces))) if own in outline]

    return find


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
    def _edges(self) -> Indices:
        """Where each line starts, and where the text ends."""
        lengths = (np.fromiter(map(len, self._indices), np.intp) + 1)[self._index_of_line]
        return np.concatenate(([0], lengths.cumsum()))

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def recurring(self, least: int) -> Iterator[str]:
        """The outlines that have at least so many lines."""
        return compress(self, (np.bincount(self._index_of_line) >= least).tolist())

    def spans_where(self, is_wanted: Callable[[str], object]) -> Iterable[tuple[int, int]]:
        """Finds where each line starts and stops whose outline is wanted."""
        if not any(answers := list(map(is_wanted, self))):
            return ()
        lines = np.fromiter(map(bool, answers), np.bool_)[self._index_of_line].nonzero()[0]
        return zip(self._edges[lines].tolist(), (self._edges[lines + 1] - 1).tolist(), strict=True)

    def offsets(self, outline: str) -> Indices:
        """Finds where the lines of an outline start in the text."""
        return self._edges.compress(self._index_of_line == self._indices[outline])
