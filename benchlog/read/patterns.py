"""The regular expressions of formats, and the numbers that they capture."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from benchlog import limits
from benchlog.errors import BenchlogError
from benchlog.stats import Floats

NUMBER = r"(?:-?[0-9]++(?:,[0-9]{3}(?![0-9]))*+(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+|-?(?i:nan|inf))"
_THOUSANDS = r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]*)?"


class Pattern(Protocol):
    @property
    def groupindex(self) -> Mapping[str, int]: ...
    def search(self, string: str, pos: int = ..., endpos: int = ...) -> re.Match[str] | None: ...
    def finditer(self, string: str, pos: int = ..., endpos: int = ...) -> Any: ...


@lru_cache(maxsize=512)
def builtin_pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("{number}", NUMBER), re.MULTILINE | re.ASCII)


class UserPattern:
    """A user's pattern may backtrack for ever, so it runs on `regex`, which can stop one in any thread."""

    def __init__(self, source: str, origin: str) -> None:
        import regex

        self._origin = origin
        try:
            self._pattern = regex.compile(source.replace("{number}", NUMBER), regex.MULTILINE)
        except (regex.error, ValueError, RecursionError) as error:
            raise BenchlogError(f"{origin} is not a valid regular expression: {error}. Correct {source!r}.") from None
        self.groupindex: Mapping[str, int] = self._pattern.groupindex

    def _timed(self, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except (TimeoutError, MemoryError):
            raise BenchlogError(
                f"{self._origin} ran for over {limits.PATTERN_SECONDS:g} s on one block of a log. "
                "Start it with literal text, and avoid nested or adjacent repeats such as (\\w+ ?)+ and .*.*"
            ) from None

    def search(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        return self._timed(lambda: self._pattern.search(string, pos, endpos, timeout=limits.PATTERN_SECONDS))

    def finditer(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        return self._timed(lambda: list(self._pattern.finditer(string, pos, endpos, timeout=limits.PATTERN_SECONDS)))


def number(text: object) -> float:
    """NaN for anything else. A comma counts only between thousands, so `12,5` is never read as 125."""
    if isinstance(text, str):
        text = text.strip().rstrip(",.")
        text = text.replace(",", "") if "," in text and re.fullmatch(_THOUSANDS, text) else text
    if isinstance(text, bool) or not isinstance(text, str | int | float):
        return math.nan
    try:
        return float(text)
    except (ValueError, OverflowError):
        return math.nan


def numbers(texts: Sequence[str | None]) -> Floats:
    if texts[0] == texts[-1] and texts.count(texts[0]) == len(texts):  # an epoch, say
        return np.full(len(texts), number(texts[0]))
    try:
        return np.fromiter(texts, np.float64, len(texts))
    except (ValueError, TypeError):
        return np.array([number(text) for text in texts])


def usable(value: float) -> bool:
    return limits.LEAST_VALUE < value < limits.MOST_VALUE


def finite_numbers(table: Mapping[str, object]) -> dict[str, float]:
    """The entries that are numbers, and small enough to add up."""
    return {key: value for key, one in table.items() if abs(value := number(one)) < 1e100}
