"""A log as blocks of whole lines, in bounded memory.

A position is an offset into this text. The line at a position, and its number, are looked up only where needed: from
the start and the end of the file, which stay in memory, or else by reading it again.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import IO

from msgspec import Struct

from benchlog import limits
from benchlog.errors import UnreadableError
from benchlog.files import open_file, open_text
from benchlog.masking import masked_around
from benchlog.model.readings import Stamp
from benchlog.read.text.access import Access
from benchlog.read.text.outlines import Outlines, with_zeros
from benchlog.read.text.timestamps import NO_STAMP, stamps_of
from benchlog.read.text.words import PAUSE, message_of, speaks_of

BLOCK_CHARS = 1 << 18  # where step lines are rare, the fixed cost of smaller blocks shows
KEPT_CHARS = 1 << 20  # a judgement: a log's two ends are looked at again and again, and its middle seldom
_EXCERPT_CHARS = 600  # six lines of a terminal, which hold a long step line
_CONTROL_CODE = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]?")
_LAST_NUMBER = r"[0-9][0-9,]*(?:\.[0-9]*)?(?:[eE][-+]?[0-9]*)?$"


class Block(Struct, frozen=True, dict=True):
    """A piece of a file's text, of whole lines, and the position at which it starts."""

    start: int
    text: str

    @cached_property
    def outlines(self) -> Outlines:
        """The block's lines by outline. They are worked out once, for the search for markers and for every reader."""
        return Outlines(self.text)

    @cached_property
    def has_words(self) -> bool:
        return bool(re.search(r"[^\W\d]", self.outlines.text))

    def lines_where(self, is_wanted: Callable[[str], object]) -> list[tuple[int, str]]:
        """Finds the lines whose outline is wanted, with their positions."""
        return [(self.start + start, self.text[start:stop]) for start, stop in self.outlines.spans_where(is_wanted)]


class LineAtPosition(Struct, frozen=True):
    text: str
    column: int
    """The column of the position that was asked for."""


def ends_of(start: int, stop: int, chars: int = 0) -> list[tuple[int, int]]:
    """Cuts the middle out of a long span, and leaves so many characters at each end: by default, a header's."""
    chars = chars or limits.HEADER_CHARS
    if stop - start > 2 * chars:
        return [(start, start + chars), (stop - chars, stop)]
    return [(start, stop)] if start < stop else []


def _next_chunk(file: IO[str], chars: int, access: Access) -> tuple[str, bool]:
    """Reads whole lines. An over-long one at the end is replaced by an empty one, which the flag tells."""
    with access.reading():
        text = file.read(chars)
        if not text or text.endswith("\n"):
            return text, False
        line_start = text.rfind("\n") + 1
        text += file.readline(limits.LINE_CHARS + 1 - (len(text) - line_start))
        if text.endswith("\n") or len(text) - line_start <= limits.LINE_CHARS:
            return text, False
        while (rest := file.readline(BLOCK_CHARS)) and not rest.endswith("\n"):
            pass
        return text[:line_start] + "\n", True


def _check_size(chars: int, most_chars: int) -> None:
    if chars > most_chars:
        raise UnreadableError(f"over the limit of {most_chars >> 20} MB for a file that is read whole")


def _plain(text: str) -> str:
    """Removes colour codes, even one that was cut off before its letter, and a byte order mark."""
    if "\x1b" in text:
        text = _CONTROL_CODE.sub("", text)
    return text.removeprefix("\ufeff").replace("\xa0", " ")


class LogText:
    """A log's text. CR, LF and CRLF all end a line, and an over-long line reads as an empty one."""

    def __init__(
        self,
        path: str,
        location: str,
        encoding: str | None = None,
        block_chars: int = BLOCK_CHARS,
        *,
        is_named: bool = False,
        respell: Callable[[str], str] = str,
    ) -> None:
        self.path = path
        self.is_named = is_named
        """Whether the user gave this very file, and not a folder that holds it."""
        self.location = location
        self.encoding = encoding
        self.access = Access()
        self._block_chars = block_chars
        self._respell = respell
        self._starts: list[int] = []
        self._kept: dict[int, Block] = {}
        self._lines_before: list[int] = [0]
        self._is_whole = False
        self.size = 0
        """Of what `blocks` has yielded."""
        self.overlong: set[int] = set()
        self.cut_off = ""
        """A last line that has no newline and ends in a number. Its block holds it without that number."""

    def respelled(self, respell: Callable[[str], str]) -> "LogText":
        """The same file, unread, with each block passed through `respell`."""
        log = LogText(self.path, self.location, self.encoding, is_named=self.is_named, respell=respell)
        log.access = self.access
        return log

    def _ended(self, text: str) -> str:
        if number := re.compile(_LAST_NUMBER).search(text, max(0, len(text) - 64)):
            self.cut_off = text[text.rfind("\n") + 1 :]
            text = text[: number.start()]
        return text + "\n"

    def read_again(self) -> Iterator[Block]:
        with self.access.reading():
            file = open_text(self.location, self.encoding)
        start = 0
        with file:
            for chunk, ends_overlong in iter(lambda: _next_chunk(file, self._block_chars, self.access), ("", False)):
                text = self._respell(_plain(chunk))
                if not text.endswith("\n"):
                    text = self._ended(text)
                if ends_overlong:
                    self.overlong.add(start + len(text) - 1)
                yield Block(start, text)
                start += len(text)

    def blocks(self) -> Iterator[Block]:
        """Reads the file. Look-ups work on what this has yielded, and a later call starts over."""
        tail: deque[int] = deque()
        for index, block in enumerate(self.read_again()):
            if index == len(self._starts):
                self._starts.append(block.start)
                self.size = block.start + len(block.text)
            self._kept[index] = block
            if block.start > KEPT_CHARS:
                tail.append(index)
                while block.start - self._starts[tail[0]] > KEPT_CHARS:
                    del self._kept[tail.popleft()]
            yield block
        self._is_whole = True

    def each_block(self) -> Iterator[Block]:
        """Goes through the whole file once more, from memory if it is all there."""
        if self._is_whole and len(self._kept) == len(self._starts):
            return iter([self._kept[index] for index in range(len(self._starts))])
        return self.blocks()

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not empty, with their positions. The last has the number that may be `cut_off`."""
        for block in self.each_block():
            position = block.start
            for line in block.text.split("\n")[:-1]:
                following = position + len(line) + 1
                if self.cut_off and following == self.size:
                    yield position, self.cut_off
                elif line:
                    yield position, line
                position = following

    def joined(self, most_chars: int) -> str:
        """All the blocks as one text, in which an offset is a position."""
        texts = []
        for block in self.each_block():
            _check_size(block.start, most_chars)
            texts.append(block.text)
        return "".join(texts)

    def release(self) -> None:
        """Free the text in memory. Look-ups still work."""
        self._kept.clear()

    def restore(self) -> None:
        """Takes a released text into memory again, before many look-ups."""
        if not self._kept:
            deque(self.blocks(), maxlen=0)

    def _index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def _fetch(self, indices: Sequence[int]) -> Iterator[Block]:
        """The blocks with these ascending indices."""
        if all(index in self._kept for index in indices):
            return (self._kept[index] for index in indices)
        return self._fetch_from_file(indices)

    def _fetch_from_file(self, indices: Sequence[int]) -> Iterator[Block]:
        wanted = set(indices)
        for index, block in zip(range(indices[-1] + 1), self.read_again(), strict=False):
            if index in wanted:
                wanted.remove(index)
                yield block
        if wanted:
            raise UnreadableError("cannot be read: it shrank while it was being read")

    def blocks_at_ends(self, chars: int) -> Iterator[Block]:
        """The blocks that hold the first and the last so many characters."""
        last_of_head, first_of_tail = self._index(chars - 1), self._index(self.size - chars)
        return self._fetch([index for index in range(len(self._starts)) if not last_of_head < index < first_of_tail])

    def lines(self, positions: Iterable[int]) -> Iterator[LineAtPosition]:
        """`line_at` for many ascending positions, in one pass."""
        offsets_by_block: dict[int, list[int]] = {}
        for position in positions:
            index = self._index(position)
            offsets_by_block.setdefault(index, []).append(position - self._starts[index])
        for block, offsets in zip(self._fetch(list(offsets_by_block)), offsets_by_block.values(), strict=True):
            text = block.text
            start = stop = -1
            for offset in offsets:
                if offset > stop:
                    start = text.rfind("\n", 0, offset) + 1
                    stop = text.find("\n", offset)
                    line = text[start:stop]
                yield LineAtPosition(line, offset - start)

    def line_at(self, position: int) -> LineAtPosition:
        index = self._index(position)
        text = (self._kept.get(index) or next(self._fetch([index]))).text
        offset = position - self._starts[index]
        start = text.rfind("\n", 0, offset) + 1
        return LineAtPosition(text[start : text.find("\n", offset)], offset - start)

    def line(self, position: int) -> str:
        return self.line_at(position).text

    def line_end(self, position: int) -> int:
        line = self.line_at(position)
        return position - line.column + len(line.text)

    def line_number(self, position: int) -> int | None:
        last = self._index(position)
        indices = range(min(last, len(self._lines_before) - 1), last + 1)
        for index, block in zip(indices, self._fetch(indices), strict=True):
            if index + 1 == len(self._lines_before):
                self._lines_before.append(self._lines_before[index] + block.text.count("\n"))
        return self._lines_before[last] + block.text.count("\n", 0, position - self._starts[last]) + 1

    def excerpt(self, position: int) -> str:
        line = self.line_at(position)
        before = _EXCERPT_CHARS // 2 if len(line.text) > _EXCERPT_CHARS else _EXCERPT_CHARS
        return masked_around(line.text, line.column, before=before, length=_EXCERPT_CHARS).strip()

    def stamps(self, positions: Sequence[int]) -> list[Stamp]:
        ordered = sorted(set(positions))
        stamps = dict(zip(ordered, stamps_of(line.text for line in self.lines(ordered)), strict=True))
        return [stamps[position] for position in positions]

    def pauses(self) -> list[int]:
        """The positions at which the file speaks of evaluating or saving."""
        lines = (line for block in self.each_block() for line in block.lines_where(partial(speaks_of, PAUSE)))
        return [
            position + word.start()
            for position, line in lines
            for word in re.finditer(PAUSE, message_of(with_zeros(line)))
        ]

    def texts_between(self, start: int, stop: int) -> Iterator[str]:
        """Gives all the text between two positions, block by block."""
        indices = range(self._index(start), self._index(stop - 1) + 1)
        return (block.text[max(0, start - block.start) : stop - block.start] for block in self._fetch(indices))

    def lines_where(self, is_wanted: Callable[[str], object], start: int, stop: int) -> Iterator[tuple[int, str]]:
        """Finds the lines whose outline is wanted and that reach between two positions, each with its own position."""
        for block in self._fetch(range(self._index(start), self._index(stop - 1) + 1)) if start < stop else ():
            yield from (one for one in block.lines_where(is_wanted) if start - len(one[1]) < one[0] < stop)

    def stretches(self, start: int, stop: int) -> list[Block]:
        """Gives the text between two positions. Of a long stretch, it gives only the beginning and the end."""
        return [Block(span[0], "".join(self.texts_between(*span))) for span in ends_of(start, stop)]

    def between(self, start: int, stop: int) -> str:
        return "\n".join(stretch.text for stretch in self.stretches(start, stop))

    def head(self, chars: int) -> str:
        return self.between(0, min(chars, self.size))

    def tail(self, chars: int) -> str:
        return self.between(max(0, self.size - chars), self.size)

    def start(self, chars: int) -> str:
        """The start of the file as it stands, with its over-long lines. -1 gives all of it."""
        with self.access.reading(), open_text(self.location, self.encoding) as file:
            text: str = file.read(chars)
        return text

    def whole(self, most_chars: int) -> str:
        """The whole file with its over-long lines, for a parser that needs them."""
        with self.access.reading(), open_file(self.location, "rb") as file:
            file.seek(most_chars)  # this finds a file too large without holding it, even a compressed one
            beyond = file.read(1)
        _check_size(most_chars + len(beyond), most_chars)
        return _plain(self.start(-1))


class Unnumbered:
    """The source of a file whose records have no line of their own."""

    def __init__(self, path: str, description: str = "") -> None:
        self.path = path
        self._description = description

    def line_number(self, position: int) -> int | None:
        return None

    def excerpt(self, position: int) -> str:
        return self._description

    def stamps(self, positions: Sequence[int]) -> list[Stamp]:
        return [NO_STAMP] * len(positions)

    def pauses(self) -> list[int]:
        return []
