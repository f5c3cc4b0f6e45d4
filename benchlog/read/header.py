"""Facts that a log states outside its step lines."""

import math
import re
from collections.abc import Mapping

from benchlog.read.patterns import number, usable
from benchlog.read.schema import Format

_NUMBERS = r"[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"


def _value(match: re.Match[str]) -> float:
    """The product of the numbers in the groups. A group in square brackets gives the length of its list."""
    if match.lastindex == 1 and match[1].replace(".", "", 1).isdecimal():
        return float(match[1])
    factors: list[float] = []
    for group in filter(None, match.groups() or (match[0],)):
        factors += [group.count(",") + 1] if group.startswith("[") else map(number, re.findall(_NUMBERS, group))
    return math.prod(factors) if factors else math.nan


def _found(form: Format, sources: tuple[str, ...], text: str, last_wins: bool) -> float | None:
    """By the first pattern that gives one value. Several values, as of a training and a test loader, give none."""
    for source in sources:
        values = [value for match in form.compiled(source).finditer(text) if usable(value := _value(match))]
        if values and (last_wins or len(set(values)) == 1):
            return int(values[-1]) if values[-1] % 1 == 0 else values[-1]
    return None


def _facts(form: Format, table: Mapping[str, tuple[str, ...]], text: str, last_wins: bool) -> dict[str, float]:
    return {name: value for name, sources in table.items() if (value := _found(form, sources, text, last_wins))}


def header_facts(form: Format, text: str) -> dict[str, float]:
    """What follows a traceback is a new attempt, and wins."""
    facts = _facts(form, form.header, text, last_wins=False)
    _, crashed, after = text.rpartition("Traceback (most recent call last)")
    return facts | _facts(form, form.header, after, last_wins=False) if crashed else facts


def reported_figures(form: Format, text: str) -> dict[str, float]:
    return _facts(form, form.reported, text, last_wins=True)
