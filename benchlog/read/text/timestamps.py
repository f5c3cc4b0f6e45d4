"""The one grammar of timestamps, for formats, inference, tables and prefixes. It also reads durations."""

import math
import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import islice

import numpy as np

from benchlog.model.readings import DAY_S, Stamp
from benchlog.read.text.numbers import number, numbers
from benchlog.stats import Floats

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?",
    r"[01]\d[-/][0-3]\d",
    r"(?:20\d\d|[IWE]|(?<=\[))[01]\d[0-3]\d",
    rf"{_MONTH} +\d\d?,?(?: \d{{4}})?",
    rf"\d\d?[-/ ]{_MONTH}[-/ ]\d{{4}}",
)
UNIX_TIME = r"1[4-9]\d{8}(?:\.\d++)?+"
TIME_OF_DAY = r"\d\d?:\d\d:\d\d(?:[.,]\d++)?+"
_ZONE = r"Z| ?[-+]\d\d:\d\d| ?\+\d{4}| ?-[01]\d[03]0| UTC"
_STAMP = re.compile(
    rf"(?:(?<![^\W_])(?:{_WEEKDAY},? )?(?P<date>{'|'.join(_DATES)})[ T_:-] ?|(?<![\d.<])(?<!\d:)(?=\d\d))"
    rf"(?P<time>{TIME_OF_DAY})(?![\d<])(?: ?(?P<half>[AP])M\b)?(?:{_ZONE})?(?: (?P<year>20\d\d)\b)?"
    rf"|(?<![\w.])(?P<unix>{UNIX_TIME})(?![\w.])"
)
_PLAIN_STAMP = re.compile(rf"(?m)^(?:({_DATES[0]})[ T])?({TIME_OF_DAY})(?(1)(?:{_ZONE})?)$")  # a zone needs a date
_FIELD_NAME = r"(?i:(?<![a-z])(?:loss|steps?|iter(?:s|ation)?|epochs?|lr|ips|throughput|speed)(?![a-z]))"
END_OF_PREFIX = re.compile(rf"{_FIELD_NAME}|(?<!\d)\d++%|[━─╸]")
"""Where a step's own fields or its progress bar begin."""
_NAME_BEFORE = re.compile(r"(?<![^\W_])(?!(?:INFO|DEBUG|WARN(?:ING)?)\b)[A-Za-z_]+[\"']?[ :=\[(\"'-]*$")
_FORECAST_BEFORE = re.compile(r"(?i)\b(?:eta|etc|estimated?|expected|finish)\b[^\d|,]{0,20}$")
_SIGN_OF_STAMP = re.compile(r":\d\d:|1[4-9]\d{8}")  # the whole grammar takes twenty times as long to search with
_SEARCHED_CHARS, _LONGEST_STAMP = 4000, 40
_SECONDS_BY_UNIT = {"d": DAY_S, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LEAP_YEAR = 2000
NO_STAMP = Stamp(math.nan, math.nan)


def _is_time_of_logging(match: re.Match[str]) -> bool:
    """Whether it has a date, or stands without a name before the step's fields. A forecast is neither."""
    before = match.string[: match.start()]
    if _FORECAST_BEFORE.search(before):
        return False
    return bool(match["date"]) or not (END_OF_PREFIX.search(before) or _NAME_BEFORE.search(before))


def find_stamp(line: str) -> re.Match[str] | None:
    """Finds the time at which a line was logged. Where a launcher adds its own, the finer wins."""
    signs = [sign.start() for sign in _SIGN_OF_STAMP.finditer(line, 0, _SEARCHED_CHARS)] or [-_LONGEST_STAMP]
    matches = _STAMP.finditer(line, max(0, signs[0] - _LONGEST_STAMP), signs[-1] + _LONGEST_STAMP)
    stamps = filter(_is_time_of_logging, islice(matches, len(signs)))
    return max(stamps, key=lambda match: len(match["time"] or ""), default=None)


def without_stamps(text: str) -> str:
    return _STAMP.sub(" ", text)


@lru_cache(maxsize=64)
def _midnight_s(text: str, year: str | None) -> float:
    """When a date's day began. Where either number could be the month, the first is."""
    parts = re.findall(r"\d+", text)
    if len(parts) == 1 and not re.search(_MONTH, text):  # MMDD or YYYYMMDD
        parts = list(filter(None, [parts[0][:-4], parts[0][-4:-2], parts[0][-2:]]))
    year = next((part for part in parts if len(part) == 4), year)
    counts = [int(part) for part in parts if len(part) < 4]
    if name := re.search(_MONTH, text):
        counts.insert(0, _MONTHS.index(name[0][:3].lower()) + 1)
    if not year and len(counts) == 3 and counts[0] > 12:  # YY-MM-DD
        counts = counts[1:]
    month, day = counts[:2] if counts[0] <= 12 else counts[1::-1]
    try:
        return date(int(year or _LEAP_YEAR), month, day).toordinal() * DAY_S
    except ValueError:
        return math.nan


def _stamp(match: re.Match[str]) -> Stamp:
    text = (match["unix"] or match["time"]).replace(",", ".")
    resolution_s = 10.0 ** -len(text.partition(".")[2])
    if match["unix"]:
        return Stamp(float(text), resolution_s)
    hours, minutes, seconds = text.split(":")
    hour = int(hours)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "P" else 0)
    midnight_s = _midnight_s(match["date"], match["year"]) if match["date"] else 0
    is_day_known = bool(match["date"]) and not re.fullmatch(_DATES[1], match["date"])
    return Stamp(midnight_s + hour * 3600 + int(minutes) * 60 + float(seconds), resolution_s, is_day_known)


def stamp_of(line: str) -> Stamp:
    match = find_stamp(line)
    return _stamp(match) if match else NO_STAMP


def seconds_of(text: str | None) -> float:
    """Reads a clock's value: a number, `1:02:03`, `1 day, 2:03:04`, `23m 30s` or a timestamp. NaN for anything else."""
    text = (text or "").strip()
    if ":" not in text:
        parts = re.findall(r"([\d.]+) ?(ms|[dhms])", text)
        return sum(number(amount) * _SECONDS_BY_UNIT[unit] for amount, unit in parts) if parts else number(text)
    if clock := re.fullmatch(r"(?:(\d{1,6}) days?, )?(?:(\d{1,4}):)?(\d{1,6}):([\d.,]+)", text):
        days, hours, minutes, seconds = clock.groups("0")
        return int(days) * DAY_S + int(hours) * 3600 + int(minutes) * 60 + number(seconds.replace(",", "."))
    match = _STAMP.search(text)
    return _stamp(match).seconds if match else math.nan


def clock_column(texts: Sequence[str | None]) -> Floats:
    """`seconds_of` each. Plain stamps are read all at once, since one by one they take half the time of reading."""
    lines = "\n".join([text or "nan" for text in texts])
    if not re.search("[:dhms]", lines):
        return numbers(texts)
    plain = _PLAIN_STAMP.findall(lines)
    if len(plain) == len(texts) > lines.count("\n"):
        midnights_s = np.array([_midnight_s(day, None) if day else 0 for day, _ in plain])
        hours, minutes, seconds = np.array([time.replace(",", ".").split(":") for _, time in plain], float).T
        return np.asarray(midnights_s + hours * 3600 + minutes * 60 + seconds)
    return np.array([seconds_of(text) for text in texts])
