"""A log as blocks of whole lines, in bounded memory.

Readers note where they found something as an offset into this text. The line at an offset, and its number, are
looked up afterwards and only where needed: from the start and end of the file, which stay in memory, or else by
reading it again.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from benchlog import limits
from benchlog.files import open_file

BLOCK_CHARS = 1 << 16  # larger blocks are slower: the allocator returns each one to the system
_KEPT_CHARS = 1 << 20
_COLOUR = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
_LAST_NUMBER = r"[0-9][0-9,]*(?:\.[0-9]*)?(?:[eE][-+]?[0-9]*)?$"


class LogText:
    """CR, LF and CRLF all end a line. Colour codes are removed, and an over-long line reads as an empty one."""

    def __init__(self, location: str, encoding: str | None = None, block_chars: int = BLOCK_CHARS) -> None:
        self._location, self._encoding, self._block_chars = location, encoding or "utf-8", block_chars
        self._starts: list[int] = []
        self._kept: dict[int, str] = {}
        self._lines_before: list[int] = [0]
        self.size = 0
        self.overlong: set[int] = set()
        self.cut_off = ""
        """A last line that has no newline and ends in a number. Its block holds it without that number."""

    def _read(self) -> Iterator[str]:
        offset, at_end = 0, False
        with open_file(self._location, "rt", encoding=self._encoding, errors="replace") as file:
            while not at_end and (text := file.read(self._block_chars)):
                overlong, at_end = False, len(text) < self._block_chars
                if not text.endswith("\n"):
                    whole = text.rfind("\n") + 1
                    text += file.readline(limits.LINE_CHARS + 1 - (len(text) - whole))
                    if overlong := len(text) - whole > limits.LINE_CHARS and not text.endswith("\n"):
                        text = text[:whole] + "\n"
                        while (rest := file.readline(BLOCK_CHARS)) and not rest.endswith("\n"):
                            pass
                if "\x1b" in text:
                    text = re.sub(_COLOUR, "", text)
                if not text.endswith("\n"):
                    if number := re.compile(_LAST_NUMBER).search(text, max(0, len(text) - 64)):
                        self.cut_off, text = text[text.rfind("\n") + 1 :], text[: number.start()]
                    text += "\n"
                offset += len(text)
                if overlong:
                    self.overlong.add(offset - 1)
                yield text

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Each block with its offset. Look-ups work on what this has yielded."""
        tail: deque[int] = deque()
        for index, text in enumerate(self._read()):
            start, self.size = self.size, self.size + len(text)
            self._starts.append(start)
            self._kept[index] = text
            if start > _KEPT_CHARS:
                tail.append(index)
                while start - self._starts[tail[0]] > _KEPT_CHARS:
                    del self._kept[tail.popleft()]
            yield start, text

    def release(self) -> None:
        """Free the text in memory. Look-ups still work."""
        self._kept.clear()

    def _index(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _fetch(self, indices: Sequence[int]) -> Iterator[str]:
        """The blocks with these ascending indices."""
        if all(map(self._kept.__contains__, indices)):
            return map(self._kept.__getitem__, indices)
        return self._read_again(indices)

    def _read_again(self, indices: Sequence[int]) -> Iterator[str]:
        wanted = set(indices)
        for index, text in zip(range(indices[-1] + 1), self._read(), strict=False):
            if index in wanted:
                wanted.remove(index)
                yield text
        if wanted:
            raise OSError("it shrank while it was being read")

    def lines(self, offsets: Iterable[int]) -> Iterator[tuple[str, int]]:
        """`line_at` for many ascending offsets, in one pass."""
        columns: dict[int, list[int]] = {}
        for offset in offsets:
            index = self._index(offset)
            columns.setdefault(index, []).append(offset - self._starts[index])
        for text, places in zip(self._fetch(list(columns)), columns.values(), strict=True):
            start = stop = -1
            for place in places:
                if place > stop:
                    start, stop = text.rfind("\n", 0, place) + 1, text.find("\n", place)
                    line = text[start:stop]
                yield line, place - start

    def line_at(self, offset: int) -> tuple[str, int]:
        """The line around an offset, and the offset's column in it."""
        index = self._index(offset)
        text, place = next(self._fetch([index])), offset - self._starts[index]
        start = text.rfind("\n", 0, place) + 1
        return text[start : text.find("\n", place)], place - start

    def line(self, offset: int) -> str:
        return self.line_at(offset)[0]

    def line_end(self, offset: int) -> int:
        line, column = self.line_at(offset)
        return offset - column + len(line)

    def line_number(self, offset: int) -> int:
        index = self._index(offset)
        indices = range(min(index, len(self._lines_before) - 1), index + 1)
        for at, text in zip(indices, self._fetch(indices), strict=True):
            if at + 1 == len(self._lines_before):
                self._lines_before.append(self._lines_before[at] + text.count("\n"))
        return self._lines_before[index] + text.count("\n", 0, offset - self._starts[index]) + 1

    def excerpts(self, start: int, stop: int) -> list[tuple[int, str]]:
        """The text between two offsets, with its offset. Of a long stretch, its beginning and its end."""
        if stop - start > 2 * limits.HEADER_CHARS:
            return self.excerpts(start, start + limits.HEADER_CHARS) + self.excerpts(stop - limits.HEADER_CHARS, stop)
        if stop <= start:
            return []
        indices = range(self._index(start), self._index(stop - 1) + 1)
        base = self._starts[indices[0]]
        return [(start, "".join(self._fetch(indices))[start - base : stop - base])]

    def between(self, start: int, stop: int) -> str:
        return "\n".join(text for _, text in self.excerpts(start, stop))
