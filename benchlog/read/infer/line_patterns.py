"""Patterns that find one number of a line, or the line itself, all through a log."""

import re
from collections.abc import Iterator, Sequence

from benchlog.formats.patterns import builtin_pattern
from benchlog.read.infer.line_fields import CLOCK, MULTIPLE, RUNS_ON, SPELLED, NumberInLine
from benchlog.read.text.timestamps import DATE_WORD


def _template(text: str) -> str:
    """Makes a pattern for this text with any numbers, padding, month and weekday."""
    pieces = re.split(rf"(\d[\d.,:]*\d|\d|\s+|{DATE_WORD})", text)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = re.escape(piece) + (r"[ \t]*+" if piece.endswith(("[", "(", ":", "=", "/")) else "")
        elif piece.isalpha():
            pieces[index] = "[A-Za-z]++"
        else:
            pieces[index] = r"[ \t]*+" if piece.isspace() else r"\d++(?:[.,:]\d++)*+"
    return "".join(pieces)


def _contexts(line: str, place: NumberInLine, places: Sequence[NumberInLine]) -> Iterator[str]:
    """Makes patterns for what stands before a number, from its own name up to the whole start of the line."""
    if not place.name and place.unit:
        yield r"(?<![\w.,])"
    starts = {other.name_start for other in places if other.name and other.start <= place.start}
    for start in sorted(starts, reverse=True):
        first, rest = line[start], line[start + 1 : place.start]
        # The test of the word's start follows its first letter, which lets the search skip to that letter.
        yield rf"{first}(?<!\w{first}){_template(rest)}[ \t]*+"
    yield rf"^[ \t]*+{_template(line[: place.start])}[ \t]*+"


def pattern_of(line: str, place: NumberInLine, places: Sequence[NumberInLine], group: str) -> str | None:
    """Makes the shortest pattern that finds this very number in its line, as the named group.

    None if no pattern does.
    """
    number = "{number}" + MULTIPLE
    value = {"number": number, "clock": CLOCK, "spelled": SPELLED}[place.kind]
    unit = ""
    if place.unit and place.kind != "spelled":
        unit = _template(place.unit.rstrip(")")) + r"(?![A-Za-z])"
    named = [one for one in places if one.name and place.quantity.role == "step"]  # as `time/step:` beside `step:`
    for context in _contexts(line, place, places):
        source = f"{context}(?P<{group}>{value})(?!\\d|{RUNS_ON}){unit}"
        first, *others = [match.start(group) for match in builtin_pattern(source).finditer(line)] or [-1]
        if first == place.start and not any(one.start in others and one.name != place.name for one in named):
            return source
    return None


def signature_of(line: str, place: NumberInLine, places: Sequence[NumberInLine]) -> str:
    """Makes a pattern for a line's text from its first name up to this number.

    A line with a longer name does not match.
    """
    named = (one for one in places if one.name and one.quantity.role != "none" and not one.is_stamp)
    start = min([place.start, *(one.name_start for one in named)])
    before = "" if re.search(r"[A-Za-z] $", line[:start]) else "(?<![A-Za-z] )"
    return rf"{before}(?<![\w/]){_template(line[start : place.start])}[ \t]*+[-\d][-+\d.,:e]*+{_template(place.unit)}"
