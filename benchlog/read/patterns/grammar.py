"""Finding a format's step lines in text, and the values in them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from benchlog import units
from benchlog.formats import groups
from benchlog.formats.patterns import Pattern
from benchlog.formats.schema import Format
from benchlog.model.readings import Phase
from benchlog.read.patterns.columns import Table, converted
from benchlog.read.patterns.shape import Shape, Span, learn

# What follows a whole number. After anything else, other output may have cut into it.
_END_OF_NUMBER = re.compile(r"""[\s;|)\]}'"%/]|[,.](?!\d)|$""")
_UNIT_BESIDE_RATE = r" ?([A-Za-z]{1,20}(?:/s(?:ec(?:ond)?)?| per sec(?:ond)?))(?![\w/])"
_MILLISECONDS = r" ?ms\b"
_WORD = r"[A-Za-z]+|.?"


class Kind(Struct, frozen=True):
    """Lines of different kinds are never averaged."""

    phase: Phase
    unit: str | None


class StepLine(Struct, frozen=True):
    match: re.Match[str]
    start: int
    stop: int


class Found(Struct, frozen=True):
    tables: dict[Kind, Table]
    damaged: list[int]
    sample: str
    """One of the step lines, or empty where there is none."""


class LearnedShape(Struct, frozen=True):
    shape: Shape
    kind: Kind
    follower: str
    """What touches the measure in such a line, if anything does."""


def _step_lines(text: str, matches: Sequence[re.Match[str]]) -> Iterator[StepLine]:
    """Where two prints landed on one line, each ends where the other's match is."""
    ends = [0, *(match.end() for match in matches)]
    starts = [*(match.start() for match in matches), len(text)]
    for match, previous_end, (_, next_start) in zip(matches, ends, pairwise(starts), strict=False):
        start = text.rfind("\n", previous_end, match.start()) + 1 or previous_end
        stop = text.find("\n", match.end(), next_start)
        yield StepLine(match, start, next_start if stop < 0 else stop)


def _names_a_digit(source: str) -> bool:
    """Such a pattern may tell lines apart by a number, which a shape does not look at."""
    return bool(re.search(r"\d", re.sub(r"\{\d*,?\d*\}|0-9|\(\?P<\w+>", "", source)))


class Grammar:
    """A format's patterns for step lines. `fields` are those to search in every line."""

    def __init__(self, log_format: Format, fields: Sequence[str]) -> None:
        self._format = log_format
        self._pattern = log_format.compiled(log_format.pattern)
        self._fields = [log_format.compiled(source) for source in fields]
        self._measures = [name for name in groups.MEASURES if name in self._pattern.groupindex]
        self._takes_unit_from_text = log_format.origin == "--pattern" and "unit" not in self._pattern.groupindex
        self.sources = (log_format.pattern, *fields, log_format.require, log_format.ignore, log_format.eval)
        """All that decides how a line is read."""

    def _matches(self, text: str) -> list[re.Match[str]]:
        matches = list(self._pattern.finditer(text))
        if self._format.origin and any("\n" in match[0] for match in matches):  # a user's \s ran past the line's end
            lines = re.finditer(r"[^\n]+", text)
            return [match for line in lines for match in self._pattern.finditer(text, *line.span())]
        return matches

    def _test(self, source: str, text: str, lines: Sequence[StepLine]) -> list[bool]:
        search = self._format.compiled(source).search
        return [bool(search(text, line.start, line.stop)) for line in lines]

    def _wanted_lines(self, text: str) -> list[StepLine]:
        lines = list(_step_lines(text, self._matches(text)))
        if self._format.require:
            has_it = self._test(self._format.require, text, lines)
            lines = [line for line, required in zip(lines, has_it, strict=True) if required]
        if self._format.ignore:
            has_it = self._test(self._format.ignore, text, lines)
            lines = [line for line, ignored in zip(lines, has_it, strict=True) if not ignored]
        return lines

    def _follower(self, text: str, line: StepLine) -> str:
        end = line.match.end()
        if _END_OF_NUMBER.match(text, end) or not any(line.match.end(name) == end for name in self._measures):
            return ""
        return str(re.findall(_WORD, text[end : end + 20])[0])

    def _cut_by_other_output(self, text: str, lines: Sequence[StepLine], elsewhere: Counter[str]) -> set[int]:
        """The indices of lines whose measure runs into something that follows it in few other lines."""
        followers = [self._follower(text, line) for line in lines]
        usual = Counter(followers) + elsewhere
        return {index for index, word in enumerate(followers) if word and usual[word] < usual.total() / 2}

    def _damaged(self, text: str, lines: Sequence[StepLine]) -> Iterator[int]:
        log_format = self._format
        if not log_format.damaged:
            return
        seen = {text.rfind("\n", 0, line.match.start()) for line in lines}
        for match in log_format.compiled(log_format.damaged).finditer(text):
            newline = text.rfind("\n", 0, match.start())
            if newline not in seen:
                seen.add(newline)
                stop = text.find("\n", match.start())
                if not (log_format.ignore and log_format.compiled(log_format.ignore).search(text, newline + 1, stop)):
                    yield match.start()

    def _texts(self, text: str, lines: Sequence[StepLine]) -> dict[str, list[str | None]]:
        """Of several patterns for one group, the first that fits wins."""
        texts = {name: [line.match[name] for line in lines] for name in self._pattern.groupindex}
        for field in self._fields:
            matches = [field.search(text, line.start, line.stop) for line in lines]
            for name in field.groupindex:
                earlier = texts.get(name, [None] * len(lines))
                texts[name] = [value or (match and match[name]) for value, match in zip(earlier, matches, strict=True)]
        return {self._renamed(name, text, lines[0]): column for name, column in texts.items()}

    def _renamed(self, name: str, text: str, line: StepLine) -> str:
        is_in_ms = name == "step_time" and self._takes_unit_from_text and self._beside(_MILLISECONDS, name, text, line)
        return "step_time_ms" if is_in_ms else name

    def _beside(self, source: str, name: str, text: str, line: StepLine) -> re.Match[str] | None:
        if name not in self._pattern.groupindex or not line.match[name]:
            return None
        return re.compile(source).match(text, line.match.end(name))

    def _kinds(self, text: str, lines: Sequence[StepLine], unit_texts: Sequence[str | None] | None) -> list[Kind]:
        if self._takes_unit_from_text:
            matches = (self._beside(_UNIT_BESIDE_RATE, "throughput", text, line) for line in lines)
            unit_texts = [match[1] if match else None for match in matches]
        is_eval = self._test(self._format.eval, text, lines) if self._format.eval else [False] * len(lines)
        return [
            Kind("eval" if evaluates else "train", units.spell(unit) if unit else None)
            for evaluates, unit in zip(is_eval, unit_texts or [None] * len(lines), strict=True)
        ]

    def find(self, text: str, followers_elsewhere: Counter[str]) -> Found:
        """Positions are offsets into `text`. The counter has the `follower` of lines that a shape took."""
        lines = self._wanted_lines(text)
        damaged = list(self._damaged(text, lines))
        if cut := self._cut_by_other_output(text, lines, followers_elsewhere):
            damaged += [lines[index].match.start() for index in cut]
            lines = [line for index, line in enumerate(lines) if index not in cut]
        if not lines:
            return Found({}, damaged, "")
        texts = self._texts(text, lines)
        kinds = self._kinds(text, lines, texts.pop("unit", None))
        positions = np.array([line.match.start() for line in lines], dtype=np.float64)
        columns = converted(texts)
        tables = {}
        for kind in dict.fromkeys(kinds):
            chosen = np.array([other == kind for other in kinds])
            tables[kind] = Table(positions[chosen], {name: values[chosen] for name, values in columns.items()})
        middle = lines[len(lines) // 2].match.start()
        return Found(tables, damaged, text[text.rfind("\n", 0, middle) + 1 : text.find("\n", middle)])

    def _spans(self, text: str, line: StepLine) -> dict[str, Span]:
        spans: dict[str, Span] = {}
        searches: list[tuple[Pattern, re.Match[str] | None]] = [(self._pattern, line.match)]
        searches += [(field, field.search(text, line.start, line.stop)) for field in self._fields]
        for pattern, match in searches:
            for name in pattern.groupindex:
                if match and match[name]:
                    spans.setdefault(self._renamed(name, text, line), match.span(name))
        return spans

    def learn(self, sample: str) -> LearnedShape | None:
        """The shape of a step line."""
        text = sample + "\n"
        lines = self._wanted_lines(text)
        if len(lines) != 1 or any(map(_names_a_digit, self.sources)):
            return None
        spans = self._spans(text, lines[0])
        unit = spans.pop("unit", None)
        (kind,) = self._kinds(text, lines, [text[slice(*unit)]] if unit else None)
        shape = learn(sample, spans)
        return LearnedShape(shape, kind, self._follower(text, lines[0])) if shape else None
