"""The regular expressions of formats."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Protocol

from benchlog import limits
from benchlog.errors import BenchlogError

NUMBER = r"(?:-?[0-9]++(?:,[0-9]{3}(?![0-9]))*+(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+|-?(?i:nan|inf))"
_CLASS = r"\[\^?\]?(?:\\.|[^\]\\])*\]"
_PIECE = rf"(?s)(\{{number\}}|{_CLASS}|\\x..|\\u....|\\\d+|\\?.)((?:[?*+]|\{{[\d,]+\}})*)"
_PLAIN_CHARACTER = r"\\\W|[^\\.^$()|]"


class Pattern(Protocol):
    @property
    def groupindex(self) -> Mapping[str, int]: ...
    def search(self, string: str, pos: int = ..., endpos: int = ...) -> re.Match[str] | None: ...
    def finditer(self, string: str, pos: int = ..., endpos: int = ...) -> Iterable[re.Match[str]]: ...


@lru_cache(maxsize=1024)
def builtin_pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("{number}", NUMBER), re.MULTILINE | re.ASCII)


def _needed_text(pieces: Iterable[tuple[str, str]]) -> str:
    """Finds the longest plain text that every match of a pattern must hold."""
    runs = [""]
    for piece, repeat in pieces:
        if not repeat and re.fullmatch(_PLAIN_CHARACTER, piece):
            runs[-1] += piece[-1]
        else:
            runs.append("")
    return max(runs, key=len)


@lru_cache(maxsize=1024)
def alternatives(source: str) -> dict[str, str]:
    """Each alternative of a pattern, with a text that all its matches hold."""
    if re.match(r"\(\?[a-z]+\)", source):  # a flag may make it ignore case
        return {source: ""}
    needed = {}
    outside_groups: list[tuple[str, str]] = []
    start = depth = 0
    for match in re.finditer(_PIECE, source + "|"):
        if match[1] == "|" and not depth:
            needed[source[start : match.start()]] = _needed_text(outside_groups)
            start, outside_groups = match.end(), []
        elif not depth:
            outside_groups.append((match[1], match[2]))
        depth += (match[1] == "(") - (match[1] == ")")
    return needed


def possible_alternatives(source: str, text: str) -> list[str]:
    """The alternatives of a built-in pattern whose plain text is there, which is ten times as quick to find."""
    return [alternative for alternative, needed in alternatives(source).items() if needed in text]


@lru_cache(maxsize=1024)
def _stays_in_a_line(source: str) -> bool:
    """Whether no piece of a built-in pattern can match a newline."""
    pieces = (match[1] for match in re.finditer(_PIECE, source))
    return "(?s" not in source and not any(re.fullmatch(one, "\n") for one in pieces if re.match(r"\\\D|\[", one))


def span_to_search(source: str, text: str) -> tuple[int, int]:
    """Narrows the search for a built-in pattern: from the first line that holds its plain text to the last.

    Where no line does, it stops before it starts.
    """
    firsts = {own: first for own in alternatives(source).values() if (first := text.find(own)) >= 0}
    if not firsts:
        return 0, -1
    if not _stays_in_a_line(source):
        return 0, len(text)
    last_end = text.find("\n", max(map(text.rfind, firsts)))
    return text.rfind("\n", 0, min(firsts.values())) + 1, len(text) if last_end < 0 else last_end


def builtin_matches(source: str, text: str) -> list[re.Match[str]]:
    start, stop = span_to_search(source, text)
    return list(builtin_pattern(source).finditer(text, start, stop)) if start <= stop else []


class UserPattern:
    """A user's pattern, with a time limit. It runs on `regex`, which can stop one in any thread."""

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
