"""Doing the work on a line once, since the logs of one folder print the same lines with other numbers."""

from collections.abc import Callable
from typing import TypeVar

_MOST_CHARS = 1 << 22  # a judgement: some twenty thousand lines. It bounds the memory, also where lines are dumps
_CHARS_OF_AN_ENTRY = 100  # about the bytes that an entry takes beside its line

Answer = TypeVar("Answer")


class _Answers(dict[str, Answer]):
    def __init__(self, work: Callable[[str], Answer]) -> None:
        self._work = work
        self._chars = 0

    def __missing__(self, line: str) -> Answer:
        self._chars += len(line) + _CHARS_OF_AN_ENTRY
        if self._chars > _MOST_CHARS:
            self.clear()
            self._chars = len(line)
        answer = self[line] = self._work(line)
        return answer


def remembered(work: Callable[[str], Answer]) -> Callable[[str], Answer]:
    """Caches a function of a line or an outline. Unlike `lru_cache`, its limit is on the characters that it holds."""
    return _Answers(work).__getitem__
