"""The one grammar of timestamps, for known formats, inferred lines, tables and prefixes. It also reads durations."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count, islice

import numpy as np

from benchlog import unix_time
from benchlog.model.readings import DAY_S, Stamp
from benchlog.read.text.dates import DATE, MONTHS, WEEKDAYS, WrittenDate, midnights_s
from benchlog.read.text.numbers import number, numbers
from benchlog.stats import Floats

DATE_WORD = rf"\b(?:{'|'.join(map(str.capitalize, MONTHS + WEEKDAYS))}|AM|PM)\b"
"""The letters of a timestamp that change as time passes."""
_WEEKDAY = f"(?i:{'|'.join(WEEKDAYS)})"
_TIME_OF_DAY = r"\d\d?:\d\d:\d\d(?:[.,]\d++)?+"
_TO_THE_MINUTE = r"\d\d?:\d\d(?![\d:])"
_HALF_OF_DAY = r"[ \u202f]?(?i:[ap]\.?m)\b\.?"
_ZONE = r"Z| ?[-+][01]\d:?(?:00|30|45)(?![\d:])| UTC"
_STAMP = re.compile(
    rf"(?:(?<![^\W_])(?:{_WEEKDAY},? )?(?P<date>{DATE})(?:, | at |[ T_:-] ?)"
    r"|(?<![\d.<])(?<!\d:)(?=\d\d|\d:[\d:]+" + _HALF_OF_DAY + "))"
    rf"(?P<time>{_TIME_OF_DAY}|{_TO_THE_MINUTE}(?(date)|(?={_HALF_OF_DAY})))(?![\d<])"
    rf"(?P<half>{_HALF_OF_DAY})?(?P<zone>{_ZONE})?(?: (?P<year>20\d\d)\b(?![-/.]\d))?"
    rf"|(?<![\w.])(?P<unix>{unix_time.PATTERN})(?![\w.])"
)
_PLAIN_STAMP = rf"(?m)^(?:\[?({DATE})[ T])?({_TIME_OF_DAY})(?(1)({_ZONE})?)$"  # a zone needs a date
_FIELD_NAME = r"(?i:(?<![a-z])(?:loss|steps?|iter(?:s|ation)?|epochs?|lr|ips|throughput|speed)(?![a-z]))"
END_OF_PREFIX = re.compile(rf"{_FIELD_NAME}|(?<!\d)\d++%|[━─╸]")
"""Where a step's own fields or its progress bar begin."""
_NAME_BEFORE = re.compile(r"(?<![^\W_])(?!(?:INFO|DEBUG|WARN(?:ING)?)\b)[A-Za-z_]+[\"']?[ :=\[(\"'-]*$")
_FORECAST_BEFORE = re.compile(r"(?i)\b(?:eta|etc|estimated?|expected|finish)\b[^\d|,]{0,20}$")
_SIGN_OF_STAMP = re.compile(rf"\d:\d\d|{unix_time.SECONDS_PATTERN}")  # twenty times as quick as the grammar
# These bound the work on a long line. A timestamp with its date, nanoseconds and offset fits.
_SEARCHED_CHARS, _LONGEST_STAMP = 4000, 40
_SECONDS_BY_UNIT = {"d": DAY_S, "h": 3600, "m": 60, "s": 1, "ms": 0.001}

NO_STAMP = Stamp(math.nan, math.nan)


def lacks_seconds(stamp: re.Match[str]) -> bool:
    return (stamp["time"] or "").count(":") == 1


def _may_be_a_count(date: str | None) -> bool:
    return len(date or "") <= len("10/20")


def _is_time_of_logging(match: re.Match[str]) -> bool:
    """Whether a time says when its line was logged: it has a date, or stands unnamed before the step's fields."""
    before = match.string[: match.start()]
    if _FORECAST_BEFORE.search(before):
        return False
    if match["date"] and not (lacks_seconds(match) and _may_be_a_count(match["date"])):
        return True
    return not (END_OF_PREFIX.search(before) or _NAME_BEFORE.search(before))


def _without_count(stamp: re.Match[str]) -> re.Match[str]:
    """Leaves out the `01/20` of `Epoch 01/20 10:00:05`, which is no date."""
    if stamp["date"] and _may_be_a_count(stamp["date"]) and END_OF_PREFIX.search(stamp.string, 0, stamp.start()):
        return _STAMP.match(stamp.string, stamp.start("time")) or stamp
    return stamp


def stamps_in(line: str) -> list[re.Match[str]]:
    """Finds the timestamps of a line. It has several where a log shipper has put its own in front."""
    signs = [sign.start() for sign in _SIGN_OF_STAMP.finditer(line, 0, _SEARCHED_CHARS)]
    if not signs:
        return []
    matches = _STAMP.finditer(line, max(0, signs[0] - _LONGEST_STAMP), signs[-1] + _LONGEST_STAMP)
    return [_without_count(match) for match in islice(matches, len(signs)) if _is_time_of_logging(match)]


def find_stamp(line: str) -> re.Match[str] | None:
    """Finds the line's own timestamp. A shipper's says only when the line arrived."""
    stamps = stamps_in(line)
    behind_first = [stamp for stamp in stamps[1:] if not END_OF_PREFIX.search(line, 0, stamp.start())]
    with_date = [stamp for stamp in behind_first if stamp["date"]]
    return next(iter(with_date[-1:] or behind_first or stamps), None)


def stamp_span(line: str) -> tuple[int, int]:
    """The columns that hold a line's time of day with its date, or none. A `[` in front makes a date of `0304`."""
    stamp = find_stamp(line)
    if not stamp or stamp["unix"]:
        return 0, 0
    has_bracket = bool(stamp["date"]) and line.endswith("[", 0, stamp.start())
    return stamp.start() - has_bracket, stamp.end()


def without_stamps(text: str) -> str:
    return _STAMP.sub(" ", text) if _SIGN_OF_STAMP.search(text) else text


def with_stamps_blanked(text: str, blank: str) -> str:
    """The text with one character in place of each of its timestamps' characters."""
    return _STAMP.sub(lambda stamp: blank * len(stamp[0]), text) if _SIGN_OF_STAMP.search(text) else text


@lru_cache(maxsize=16)
def _offset_s(zone: str | None) -> int:
    digits = re.sub(r"\D", "", zone or "") or "0000"
    return (-1 if "-" in (zone or "") else 1) * (int(digits[:2]) * 3600 + int(digits[2:]) * 60)


def _date_and_time(match: re.Match[str]) -> tuple[WrittenDate, float]:
    """Splits a timestamp into its date and the seconds since that day began in UTC."""
    if match["unix"]:
        return WrittenDate(), float(match["unix"]) / (unix_time.ticks_a_second(float(match["unix"])) or 1)
    hours, minutes, seconds = f"{match['time']}:0".replace(",", ".").split(":")[:3]
    hour = int(hours)
    if match["half"]:
        hour = hour % 12 + (12 if "p" in match["half"].lower() else 0)
    time_s = hour * 3600 + int(minutes) * 60 + float(seconds) - _offset_s(match["zone"])
    if not match["date"]:
        return WrittenDate(), time_s % DAY_S if match["zone"] else time_s
    return WrittenDate(match["date"], match["year"]), time_s


def _resolution_s(match: re.Match[str]) -> float:
    if lacks_seconds(match):
        return 60
    decimals = (match["unix"] or match["time"]).replace(",", ".").partition(".")[2]
    ticks = unix_time.ticks_a_second(float(match["unix"] or 0)) or 1
    return 10.0 ** -len(decimals) / ticks


def stamps_of(lines: Iterable[str]) -> list[Stamp]:
    """Reads when each of these lines of one file was logged. A line without a timestamp gives `NO_STAMP`."""
    matches = list(map(find_stamp, lines))
    values = [_date_and_time(match) if match else (WrittenDate(), math.nan) for match in matches]
    dates = list(dict.fromkeys(date for date, _ in values))
    midnight_of = dict(zip(dates, midnights_s(dates).tolist(), strict=True))

    def stamp(match: re.Match[str], date: WrittenDate, time_s: float) -> Stamp:
        if math.isnan(midnight_of[date]):
            return Stamp(time_s, _resolution_s(match), is_day_known=bool(match["unix"]))
        return Stamp(midnight_of[date] + time_s, _resolution_s(match))

    return [stamp(match, *value) if match else NO_STAMP for match, value in zip(matches, values, strict=True)]


def _clock_value(text: str | None) -> tuple[WrittenDate, float]:
    """Reads a number, `1:02:03`, `1 day, 2:03:04`, `23m 30s` or a timestamp. Anything else gives NaN."""
    text = (text or "").strip()
    if ":" not in text:
        parts = re.findall(r"([\d.]+) ?(ms|[dhms])", text)
        seconds = sum(number(amount) * _SECONDS_BY_UNIT[unit] for amount, unit in parts) if parts else number(text)
        return WrittenDate(), seconds
    if clock := re.fullmatch(r"(?:(\d{1,6}) days?, )?(?:(\d{1,4}):)?(\d{1,6}):([\d.,]+)", text):
        days, hours, minutes, rest = clock.groups("0")
        return WrittenDate(), int(days) * DAY_S + int(hours) * 3600 + int(minutes) * 60 + number(rest.replace(",", "."))
    match = _STAMP.search(text)
    return _date_and_time(match) if match else (WrittenDate(), math.nan)


def _dates_and_times(texts: Sequence[str | None]) -> tuple[list[WrittenDate], Floats]:
    """Reads many clock values. Plain stamps are read all at once, since one by one they take half the time of a log."""
    lines = "\n".join([text or "nan" for text in texts])
    plain = re.findall(_PLAIN_STAMP, lines)
    if len(plain) == len(texts) > lines.count("\n"):
        hours, minutes, seconds = np.array([time.replace(",", ".").split(":") for _, time, _ in plain], float).T
        offsets_s = np.array([_offset_s(zone) for _, _, zone in plain])
        dates = {text: WrittenDate(text) for text in {text for text, _, _ in plain}}
        return [dates[text] for text, _, _ in plain], hours * 3600 + minutes * 60 + seconds - offsets_s
    values = list(map(_clock_value, texts))
    return [date for date, _ in values], np.array([time_s for _, time_s in values])


class Calendar:
    """Reads a file's clock block by block. Its dates are only numbered until all of them have been seen."""

    def __init__(self) -> None:
        self._numbers: dict[WrittenDate, int] = defaultdict(count(1).__next__, {WrittenDate(): 0})

    def split(self, texts: Sequence[str | None]) -> tuple[Floats, Floats]:
        """Gives the number of each text's date, or 0 where it has none, and its other seconds."""
        if not re.search("[:dhms]", "".join(filter(None, texts))):
            return np.zeros(len(texts)), numbers(texts)
        dates, times_s = _dates_and_times(texts)
        return np.fromiter(map(self._numbers.__getitem__, dates), np.float64, len(dates)), times_s

    def seconds(self, date_numbers: Floats, times_s: Floats) -> Floats:
        """Joins what `split` gave for the whole file. Where some times lack a date, no date counts."""
        days_s = midnights_s(list(self._numbers))
        if np.isnan(days_s).all() or np.any((date_numbers == 0) & ~np.isnan(times_s)):
            return times_s
        return np.asarray(days_s[date_numbers.astype(np.intp)] + times_s)


def clock_column(blocks: Iterable[Sequence[str | None]]) -> Floats:
    """Reads a whole column of clock values, which comes in blocks, as seconds."""
    calendar = Calendar()
    return calendar.seconds(*map(np.concatenate, zip(*map(calendar.split, blocks), strict=True)))
