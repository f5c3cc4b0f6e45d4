"""Timestamps and durations as seconds."""

import math
import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import cast

import numpy as np

from benchlog.model.readings import Stamp
from benchlog.read.text.numbers import number, numbers
from benchlog.stats import Floats

_STAMP = re.compile(
    r"(?:(?P<year>20\d\d)[-/]?|\b[IWE]|\[)(?P<month>[01]\d)[-/]?(?P<day>[0-3]\d)[ T]"
    r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
)
_ZONE = re.compile(r"(?<=\d)(?:Z| ?[-+]\d\d:\d\d| ?\+\d{4}| ?-[01]\d[03]0| UTC)$", re.MULTILINE)
_SAME_MINUTE = r"(?m)^(?P<minute>.*:)[^:\n]*+\n(?:(?P=minute)[^:\n]*+\n)*"
_PREFIX_CHARS = 400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS_BY_UNIT = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DAY_S = 86400
NO_STAMP = Stamp(math.nan, math.nan)


@lru_cache(maxsize=64)
def _midnight(year: int, month: int, day: int) -> float:
    try:
        return date(year, month, day).toordinal() * _DAY_S
    except (ValueError, OverflowError):
        return math.nan


def stamp_of(line: str) -> Stamp:
    """The date and time that a logger put in front of a line."""
    match = _STAMP.search(line, 0, _PREFIX_CHARS)
    if not match:
        return NO_STAMP
    year, month, day, hour, minute, second, fraction = match.groups("")
    midnight = _midnight(int(year or 2000), int(month), int(day))
    seconds = midnight + int(hour) * 3600 + int(minute) * 60 + float(f"{second}.{fraction}")
    return Stamp(seconds, 10.0 ** -len(fraction))


def _start_of_day(text: str) -> float:
    """Only differences matter, and steps are seconds apart, so a day and a month taken in the wrong order do no harm
    beyond one span at midnight."""
    counts = [int(digits) for digits in re.findall(r"\d{1,8}", text)]
    if not counts:
        return 0
    if "day" in text:  # as in `1 day, 2:03:04`
        return counts[0] * _DAY_S
    for month, name in enumerate(_MONTHS, 1):
        if name in text.lower():
            return _midnight(2000, month, min(counts))
    if len(counts) == 1:  # MMDD, or YYYYMMDD
        return _midnight(counts[0] // 10000 or 2000, counts[0] // 100 % 100, counts[0] % 100)
    if counts[0] > 31:
        counts = counts[1:]
    if len(counts) < 2:
        return math.nan
    month, day = counts[:2]
    return _midnight(2000, day, month) if month > 12 else _midnight(2000, month, day)


@lru_cache(maxsize=4096)
def _start_of_minute(text: str) -> float:
    """Of a clock without its seconds: `2025-03-04 10:00`, `1:02` or `02`."""
    match = re.fullmatch(r"(.*?)(?:(\d{1,4}):)?(\d{1,6})", text.strip())
    if not match:
        return math.nan
    day, hours, minutes = match.groups("")
    return _start_of_day(day) + int(hours or 0) * 3600 + int(minutes) * 60


def seconds_of(text: str | None) -> float:
    """Of a number, `1:02:03`, `23m 30s`, or a date with a time."""
    if not text:
        return math.nan
    minute, colon, second = _ZONE.sub("", text).rpartition(":")
    if colon:
        return _start_of_minute(minute) + number(second.replace(",", "."))
    if parts := re.findall(r"([\d.]+) ?(ms|[dhms])", text):
        return sum(number(amount) * _SECONDS_BY_UNIT[unit] for amount, unit in parts)
    return number(text)


def _by_minute(lines: str) -> Floats:
    """Of the lines that have a colon. Most clocks change only their seconds from line to line."""
    minutes, counts, seconds = [], [], []
    for stretch in re.finditer(_SAME_MINUTE, lines):
        own_seconds = stretch[0].replace(stretch["minute"], "").split("\n")[:-1]
        minutes.append(_start_of_minute(stretch["minute"].removesuffix(":")))
        counts.append(len(own_seconds))
        seconds += own_seconds
    return np.repeat(minutes, counts) + numbers(seconds) if seconds else np.empty(0)


def clock_column(texts: Sequence[str | None]) -> Floats:
    """`seconds_of` each, by the quickest way that gives the same."""
    if all(texts):
        joined = "\n".join(cast("Sequence[str]", texts))
        if not re.search(r"[:dhms]", joined):
            return numbers(texts)
        if _ZONE.search(str(texts[0])):
            joined = _ZONE.sub("", joined)
        seconds = _by_minute(joined.replace(",", ".") + "\n")
        if len(seconds) == len(texts) and not np.isnan(seconds).any():
            return seconds
    return np.array([seconds_of(text) for text in texts])
