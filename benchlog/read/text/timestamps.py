"""The one grammar of timestamps, for formats, inference, tables and prefixes. It also reads durations."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import count, islice, product
from typing import NamedTuple

import numpy as np

from benchlog import unix_time
from benchlog.model.readings import DAY_S, Stamp
from benchlog.read.text.numbers import number, numbers
from benchlog.stats import Floats

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_WEEKDAY = "(?i:mon|tue|wed|thu|fri|sat|sun)"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_IN_ANY_ORDER = r"\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|[01]\d[-/][0-3]\d"
_DATES = (
    _YEAR_FIRST,
    _IN_ANY_ORDER,
    r"(?:20\d\d|[IWE]|(?<=\[))[01]\d[0-3]\d",
    rf"{_MONTH} +\d\d?,?(?: \d{{4}})?",
    rf"\d\d?[-/ ]{_MONTH}[-/ ]\d\d(?:\d\d)?",
)
TIME_OF_DAY = r"\d\d?:\d\d:\d\d(?:[.,]\d++)?+"
TO_THE_MINUTE = r"\d\d?:\d\d(?![\d:])"
_HALF_OF_DAY = r"[ \u202f]?(?i:[ap]\.?m)\b\.?"
_ZONE = r"Z| ?[-+][01]\d:?(?:00|30|45)(?![\d:])| UTC"
_STAMP = re.compile(
    rf"(?:(?<![^\W_])(?:{_WEEKDAY},? )?(?P<date>{'|'.join(_DATES)})(?:, | at |[ T_:-] ?)"
    r"|(?<![\d.<])(?<!\d:)(?=\d\d|\d:[\d:]+" + _HALF_OF_DAY + "))"
    rf"(?P<time>{TIME_OF_DAY}|{TO_THE_MINUTE}(?(date)|(?={_HALF_OF_DAY})))(?![\d<])"
    rf"(?P<half>{_HALF_OF_DAY})?(?P<zone>{_ZONE})?(?: (?P<year>20\d\d)\b(?![-/.]\d))?"
    rf"|(?<![\w.])(?P<unix>{unix_time.PATTERN})(?![\w.])"
)
_PLAIN_STAMP = re.compile(rf"(?m)^(?:({_YEAR_FIRST})[ T])?({TIME_OF_DAY})(?(1)({_ZONE})?)$")  # a zone needs a date
_FIELD_NAME = r"(?i:(?<![a-z])(?:loss|steps?|iter(?:s|ation)?|epochs?|lr|ips|throughput|speed)(?![a-z]))"
END_OF_PREFIX = re.compile(rf"{_FIELD_NAME}|(?<!\d)\d++%|[━─╸]")
"""Where a step's own fields or its progress bar begin."""
_NAME_BEFORE = re.compile(r"(?<![^\W_])(?!(?:INFO|DEBUG|WARN(?:ING)?)\b)[A-Za-z_]+[\"']?[ :=\[(\"'-]*$")
_FORECAST_BEFORE = re.compile(r"(?i)\b(?:eta|etc|estimated?|expected|finish)\b[^\d|,]{0,20}$")
_SIGN_OF_STAMP = re.compile(rf"\d:\d\d|{unix_time.SECONDS_PATTERN}")  # twenty times as quick as the grammar
_SEARCHED_CHARS, _LONGEST_STAMP = 4000, 40
_SECONDS_BY_UNIT = {"d": DAY_S, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LEAP_YEAR, _COMMON_YEAR = 2000, 2001

NO_STAMP = Stamp(math.nan, math.nan)


class _Day(NamedTuple):
    """A date as it is written. `ctime` puts the year behind the time."""

    text: str = ""
    year: str | None = None


def lacks_seconds(stamp: re.Match[str]) -> bool:
    return (stamp["time"] or "").count(":") == 1


def _is_time_of_logging(match: re.Match[str]) -> bool:
    """Whether it has a date, or stands without a name before the step's fields. A forecast is neither."""
    before = match.string[: match.start()]
    if _FORECAST_BEFORE.search(before):
        return False
    may_be_a_count = lacks_seconds(match) and len(match["date"] or "") <= len("10/20")
    if match["date"] and not may_be_a_count:
        return True
    return not (END_OF_PREFIX.search(before) or _NAME_BEFORE.search(before))


def find_stamp(line: str) -> re.Match[str] | None:
    """Finds the time at which a line was logged. A shipper puts its own in front, which says when the line arrived."""
    signs = [sign.start() for sign in _SIGN_OF_STAMP.finditer(line, 0, _SEARCHED_CHARS)] or [-_LONGEST_STAMP]
    matches = _STAMP.finditer(line, max(0, signs[0] - _LONGEST_STAMP), signs[-1] + _LONGEST_STAMP)
    stamps = list(filter(_is_time_of_logging, islice(matches, len(signs))))
    behind_first = [stamp for stamp in stamps[1:] if not END_OF_PREFIX.search(line, 0, stamp.start())]
    with_date = [stamp for stamp in behind_first if stamp["date"]]
    return next(iter(with_date[-1:] or behind_first or stamps), None)


def without_stamps(text: str) -> str:
    return _STAMP.sub(" ", text)


def with_stamps_blanked(text: str, blank: str) -> str:
    """The text with one character in place of each of its timestamps' characters."""
    return _STAMP.sub(lambda stamp: blank * len(stamp[0]), text) if _SIGN_OF_STAMP.search(text) else text


@lru_cache(maxsize=256)
def _midnight_s(day: _Day, order: str = "mdy", usual_year: int = _LEAP_YEAR) -> float:
    """When a day began, or NaN. `order` is that of a date of two-digit numbers."""
    if not day.text:
        return 0
    parts = re.findall(r"\d+", day.text)
    name = re.search(_MONTH, day.text)
    if name:
        parts.insert(0, str(_MONTHS.index(name[0][:3].lower()) + 1))
    elif len(parts) == 1:  # MMDD or YYYYMMDD
        parts = list(filter(None, [parts[0][-4:-2], parts[0][-2:], parts[0][:-4]]))
    if not re.fullmatch(_IN_ANY_ORDER, day.text):
        order = "ymd" if len(parts[0]) == 4 else "mdy"
    counts = dict(zip(order, map(int, parts), strict=False))
    try:
        year = counts.get("y") or int(day.year or usual_year)
        return date(2000 + year if year < 100 else year, counts["m"], counts["d"]).toordinal() * DAY_S
    except (ValueError, KeyError):
        return math.nan


def _midnights_s(days: Sequence[_Day]) -> Floats:
    """Reads all the dates of a column in one order: that in which most are dates, and they lie closest together."""

    def badness(midnights_s: Floats) -> tuple[int, float]:
        known = midnights_s[~np.isnan(midnights_s)]
        return -len(known), float(np.ptp(known)) if len(known) else 0

    ways = product(("mdy", "dmy", "ymd"), (_LEAP_YEAR, _COMMON_YEAR))
    return min((np.array([_midnight_s(day, *way) for day in days], np.float64) for way in ways), key=badness)


@lru_cache(maxsize=16)
def _offset_s(zone: str | None) -> int:
    digits = re.sub(r"\D", "", zone or "") or "0000"
    return (-1 if "-" in (zone or "") else 1) * (int(digits[:2]) * 3600 + int(digits[2:]) * 60)


def _day_and_time(match: re.Match[str]) -> tuple[_Day, float]:
    """A stamp's day, and the seconds since that day began in UTC."""
    if match["unix"]:
        return _Day(), float(match["unix"]) / (unix_time.ticks_a_second(float(match["unix"])) or 1)
    hours, minutes, seconds = f"{match['time']}:0".replace(",", ".").split(":")[:3]
    hour = int(hours)
    if match["half"]:
        hour = hour % 12 + (12 if "p" in match["half"].lower() else 0)
    time_s = hour * 3600 + int(minutes) * 60 + float(seconds) - _offset_s(match["zone"])
    if not match["date"]:
        return _Day(), time_s % DAY_S if match["zone"] else time_s
    return _Day(match["date"], match["year"]), time_s


def _resolution_s(match: re.Match[str]) -> float:
    if lacks_seconds(match):
        return 60
    decimals = (match["unix"] or match["time"]).replace(",", ".").partition(".")[2]
    ticks = unix_time.ticks_a_second(float(match["unix"] or 0)) or 1
    return 10.0 ** -len(decimals) / ticks


def _alone(day: _Day, time_s: float) -> tuple[float, bool]:
    """The seconds of a stamp without its column, and whether they hold its day. `03/04` is of either order."""
    if not day.text or re.fullmatch(_IN_ANY_ORDER, day.text):
        return time_s % DAY_S if day.text else time_s, False
    return _midnight_s(day) + time_s, True


def stamp_of(line: str) -> Stamp:
    match = find_stamp(line)
    if not match:
        return NO_STAMP
    seconds, has_day = _alone(*_day_and_time(match))
    return Stamp(seconds, _resolution_s(match), has_day or bool(match["unix"]))


def _clock_value(text: str | None) -> tuple[_Day, float]:
    text = (text or "").strip()
    if ":" not in text:
        parts = re.findall(r"([\d.]+) ?(ms|[dhms])", text)
        return _Day(), sum(number(amount) * _SECONDS_BY_UNIT[unit] for amount, unit in parts) if parts else number(text)
    if clock := re.fullmatch(r"(?:(\d{1,6}) days?, )?(?:(\d{1,4}):)?(\d{1,6}):([\d.,]+)", text):
        days, hours, minutes, seconds = clock.groups("0")
        return _Day(), int(days) * DAY_S + int(hours) * 3600 + int(minutes) * 60 + number(seconds.replace(",", "."))
    match = _STAMP.search(text)
    return _day_and_time(match) if match else (_Day(), math.nan)


def seconds_of(text: str | None) -> float:
    """Reads a clock's value: a number, `1:02:03`, `1 day, 2:03:04`, `23m 30s` or a timestamp. NaN for anything else."""
    return _alone(*_clock_value(text))[0]


def _days_and_times(texts: Sequence[str | None]) -> tuple[list[_Day], Floats]:
    """`_clock_value` of each. Plain stamps are read all at once; one by one, they take half the time of reading."""
    lines = "\n".join([text or "nan" for text in texts])
    plain = _PLAIN_STAMP.findall(lines)
    if len(plain) == len(texts) > lines.count("\n"):
        hours, minutes, seconds = np.array([time.replace(",", ".").split(":") for _, time, _ in plain], float).T
        offsets_s = np.array([_offset_s(zone) for _, _, zone in plain])
        days = {text: _Day(text) for text in {text for text, _, _ in plain}}
        return [days[text] for text, _, _ in plain], hours * 3600 + minutes * 60 + seconds - offsets_s
    values = list(map(_clock_value, texts))
    return [day for day, _ in values], np.array([time_s for _, time_s in values])


def clock_column(texts: Sequence[str | None]) -> Floats:
    """`seconds_of` each, for a part of a column."""
    if not re.search("[:dhms]", "".join(filter(None, texts))):
        return numbers(texts)
    days, times_s = _days_and_times(texts)
    if any(re.fullmatch(_IN_ANY_ORDER, day.text) for day in set(days)):
        return np.array([_alone(day, time_s)[0] for day, time_s in zip(days, times_s.tolist(), strict=True)])
    return np.asarray(np.array([_midnight_s(day) for day in days]) + times_s)


def whole_clock_column(parts: Iterable[Sequence[str]]) -> Floats:
    """The seconds of a whole column, whose dates together show their order. Where some lack a date, none counts."""
    numbers_of_days: dict[_Day, int] = defaultdict(count().__next__)
    day_numbers, times = [], []
    for texts in parts:
        days, times_s = _days_and_times(texts)
        day_numbers.append(np.array([numbers_of_days[day] for day in days], np.intp))
        times.append(times_s)
    day_of_row, all_times_s = np.concatenate(day_numbers), np.concatenate(times)
    lacks_date = (day_of_row == numbers_of_days.get(_Day(), -1)) & ~np.isnan(all_times_s)
    if lacks_date.any():
        return all_times_s
    dated = [day for day in numbers_of_days if day.text]
    midnights_s = dict(zip(dated, _midnights_s(dated).tolist(), strict=True))
    return np.asarray(np.array([midnights_s.get(day, 0) for day in numbers_of_days])[day_of_row] + all_times_s)
