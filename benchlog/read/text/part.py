"""A stretch of a log that is read as if it were a file."""

from collections.abc import Callable, Iterator

from benchlog.read.text.log import Block, LogText


class LogPart(LogText):
    """The lines of a log between two positions. Its own positions begin at 0, and its line numbers are the file's."""

    def __init__(self, whole: LogText, start: int, stop: int, respell: Callable[[str], str] = str) -> None:
        super().__init__(whole.path, whole.location, whole.encoding, is_named=whole.is_named, respell=respell)
        self._whole, self._span = whole, (start, stop)
        self.access = whole.access
        self.overlong = {position - start for position in whole.overlong if start <= position < stop}
        self.cut_off = whole.cut_off if stop == whole.size else ""

    def respelled(self, respell: Callable[[str], str]) -> LogText:
        return LogPart(self._whole, *self._span, respell)

    def read_again(self) -> Iterator[Block]:
        start = 0
        for text in map(self._respell, self._whole.texts_between(*self._span)):
            yield Block(start, text)
            start += len(text)

    def line_number(self, position: int) -> int | None:
        first, own = self._whole.line_number(self._span[0]), super().line_number(position)
        return first and own and first + own - 1

    def start(self, chars: int) -> str:
        return self.head(self.size if chars < 0 else chars)

    def whole(self, most_chars: int) -> str:
        return self.joined(most_chars)
