"""Doing the work on a line once, since the logs of one folder print the same lines with other numbers."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

_MOST_BYTES = 16 << 20  # a judgement: the lines of a public archive fit, and it is little beside the rest of a process
_BYTES_OF_AN_ENTRY = 200  # about what its answer and its place in a table take

Answer = TypeVar("Answer")


class _Answers(dict[str, Answer]):
    """The answers of one function. All functions share one limit, at which they start afresh."""

    of_all: ClassVar[list["_Answers[Any]"]] = []
    size = 0

    def __init__(self, work: Callable[[str], Answer]) -> None:
        self._work = work
        self.of_all.append(self)

    def __missing__(self, line: str) -> Answer:
        _Answers.size += len(line) + _BYTES_OF_AN_ENTRY
        if _Answers.size > _MOST_BYTES:
            forget()
        answer = self[line] = self._work(line)
        return answer


def forget() -> None:
    _Answers.size = 0
    for answers in _Answers.of_all:
        answers.clear()


def remembered(work: Callable[[str], Answer]) -> Callable[[str], Answer]:
    """Caches a function of a line or an outline. `lru_cache` counts entries, but a line may be megabytes long."""
    return _Answers(work).__getitem__
