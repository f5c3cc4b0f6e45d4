"""What a format's patterns find in one line."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise

from msgspec import Struct

from benchlog import units
from benchlog.formats import groups
from benchlog.formats.patterns import span_to_search
from benchlog.formats.schema import Format
from benchlog.model.readings import Phase
from benchlog.read.patterns.outlines import Span, is_decimal
from benchlog.read.text.finding import lines_found, match_start
from benchlog.read.text.words import message_of

# What follows a whole number. After anything else, other output may have cut into it.
_END_OF_NUMBER = re.compile(r"""[\s;|)\]}'"%/]|[,.](?!\d)|$""")
_WORD = re.compile(r"[A-Za-z]{1,20}|.")
_UNIT_BESIDE_RATE = re.compile(r" ?([A-Za-z]{1,20}(?:/s(?:ec(?:ond)?)?| per sec(?:ond)?))(?![\w/])")
_MILLISECONDS = re.compile(r" ?ms\b")
_COUNT_RANGE_OR_NAME = r"\{\d*,?\d*\}|0-9(?=[^\[]*\])|\(\?P<\w+>"
_DIGIT_OR_BACKREFERENCE = r"\d|\(\?P=|\\[gN]"


class LineKind(Struct, frozen=True):
    """What a step line measures. Lines of different kinds are never averaged."""

    phase: Phase
    unit: str | None
    follower: str = ""
    """The word or sign that touches the end of the measure, if any does."""


class StepMatch(Struct, frozen=True):
    kind: LineKind
    column: int
    spans: dict[str, Span]
    """The columns of each named group."""
    decimals: set[str]
    """The groups that hold a plain number."""


class ParsedLine(Struct, frozen=True):
    steps: list[StepMatch]
    """The step lines in it: more than one where two prints landed on one line."""
    damaged_at: int | None
    is_pause: bool


class Grammar:
    """A format's patterns for single lines. `fields` are those to search in every step line."""

    def __init__(self, log_format: Format, fields: Sequence[str]) -> None:
        self._format = log_format
        self._pattern = log_format.compiled(log_format.pattern)
        self._fields = [log_format.compiled(source) for source in fields]
        self._takes_unit_from_text = log_format.origin == "--pattern" and "unit" not in self._pattern.groupindex
        # Text is found four times as fast as a pattern. Only a built-in format's step lines surely hold a marker.
        self._markers = () if log_format.origin else log_format.marker
        others = ["" if self._markers else log_format.pattern, log_format.damaged, log_format.pause]
        self._finders = [source for source in others if source and source not in self._markers]
        sources = [log_format.pattern, *others, *fields, log_format.require, log_format.ignore, log_format.eval]
        self.tells_digits_apart = any(map(_tells_digits_apart, sources))
        self.parse = lru_cache(maxsize=256)(self._parse)

    def find_lines(self, text: str) -> list[Span]:
        """The lines in which `parse` may find something. `text` ends with a newline."""
        lines = {line for marker in self._markers for line in lines_found(text, partial(text.find, marker))}
        for source in self._finders:
            start, stop = (0, len(text)) if self._format.origin else span_to_search(source, text)
            if start <= stop:
                lines.update(lines_found(text, partial(match_start, self._format.compiled(source), text), start))
        return sorted(lines)

    def _parse(self, line: str) -> ParsedLine:
        steps = [self._step(line, match, part) for match, part in self._prints(line) if self._is_wanted(line, part)]
        whole = (0, len(line))
        is_excused = bool(steps or self._has(self._format.ignore, line, whole))
        damage = None if is_excused else self._search(self._format.damaged, line, whole)
        is_pause = self._has(self._format.pause, line, whole)
        return ParsedLine(steps, damage.start() if damage else None, is_pause)

    def _search(self, source: str, line: str, part: Span) -> re.Match[str] | None:
        return self._format.compiled(source).search(line, *part) if source else None

    def _has(self, source: str, line: str, part: Span) -> bool:
        """Whether `ignore` or `pause` matches. In an inferred format, only the line's message counts."""
        if not self._search(source, line, part):
            return False
        return not self._format.is_inferred or bool(self._search(source, message_of(line), part))

    def _prints(self, line: str) -> Iterator[tuple[re.Match[str], Span]]:
        """Finds each step in a line, with the part of the line that lies between the steps before and after it."""
        matches = list(self._pattern.finditer(line))
        starts = [0, *(match.end() for match in matches)]
        stops = [*(following.start() for _, following in pairwise(matches)), len(line)]
        return zip(matches, zip(starts, stops, strict=False), strict=False)

    def _is_wanted(self, line: str, part: Span) -> bool:
        if self._markers and not any(marker in line for marker in self._markers):
            return False
        if self._format.require and not self._search(self._format.require, line, part):
            return False
        return not self._has(self._format.ignore, line, part)

    def _step(self, line: str, match: re.Match[str], part: Span) -> StepMatch:
        spans = _spans_of([match, *filter(None, (field.search(line, *part) for field in self._fields))])
        unit = line[slice(*spans.pop("unit"))] if "unit" in spans else None
        if self._takes_unit_from_text:
            if "throughput" in spans and (beside := _UNIT_BESIDE_RATE.match(line, spans["throughput"][1])):
                unit = beside[1]
            if "step_time" in spans and _MILLISECONDS.match(line, spans["step_time"][1]):
                spans["step_time_ms"] = spans.pop("step_time")
        phase: Phase = "eval" if self._search(self._format.eval, line, part) else "train"
        kind = LineKind(phase, unit and units.spell(unit), _follower(line, match))
        return StepMatch(kind, match.start(), spans, {name for name in spans if is_decimal(line[slice(*spans[name])])})


grammar_of = lru_cache(maxsize=16)(Grammar)
"""The grammar of a format, kept from file to file.

Parsing the same few outlines anew was a twentieth of short logs' time.
"""


def _tells_digits_apart(source: str) -> bool:
    """Whether a pattern may match one line and not another of the same outline."""
    return bool(re.search(_DIGIT_OR_BACKREFERENCE, re.sub(_COUNT_RANGE_OR_NAME, "", source)))


def _spans_of(matches: Sequence[re.Match[str]]) -> dict[str, Span]:
    """Where each group stands. Of several matches that fill one group, the first wins."""
    spans: dict[str, Span] = {}
    for match in matches:
        for name, text in match.groupdict().items():
            if text:
                spans.setdefault(name, match.span(name))
    return spans


def _follower(line: str, match: re.Match[str]) -> str:
    if _END_OF_NUMBER.match(line, match.end()):
        return ""
    ends_in_measure = any(match.end(name) == match.end() for name in groups.MEASURES if name in match.re.groupindex)
    word = _WORD.match(line, match.end())
    return re.sub(r"[0-9]", "0", word[0]) if word and ends_in_measure else ""
