"""A short cut for a format whose pattern alone reads a line: it needs no match objects.

It takes a block only if every marker in it is part of a match, so the markers' offsets can stand for the records'.
"""

import numpy as np

from benchlog.read.patterns import builtin_pattern
from benchlog.read.schema import Format
from benchlog.stats import Floats

_AROUND_CHARS = 256


def is_exact(form: Format) -> bool:
    if form.origin or form.fields or form.require or form.eval or form.pause or len(form.marker) != 1:
        return False
    return form.marker[0] in form.pattern and builtin_pattern(form.pattern).groups > 1


class ExactRows:
    def __init__(self, form: Format) -> None:
        self._pattern, (self._marker,) = builtin_pattern(form.pattern), form.marker
        self.rows: list[tuple[str, ...]] = []
        self._distances: list[int] = []
        self._position = 0

    def take(self, start: int, text: str) -> bool:
        gaps = text.split(self._marker)
        lengths, end = list(map(len, gaps)), start + len(text)
        if len(text) > 8 * _AROUND_CHARS * len(gaps):  # mostly other lines, which the pattern need not search
            text = self._marker.join([f"{gap[:_AROUND_CHARS]}\n{gap[-_AROUND_CHARS:]}" for gap in gaps])
        rows = self._pattern.findall(text)
        if not rows or len(rows) != len(gaps) - 1:
            return False
        self.rows += rows
        lengths[0] += start - self._position
        self._position = end - lengths.pop()
        self._distances += lengths
        return True

    def drain(self) -> tuple[list[tuple[str, ...]], Floats]:
        """The groups and the offset of each record taken since the last call."""
        ends = (np.fromiter(self._distances, np.int64, len(self._distances)) + len(self._marker)).cumsum()
        rows, self.rows, self._distances, self._position = self.rows, [], [], 0
        return rows, ends.astype(np.float64) - len(self._marker)
