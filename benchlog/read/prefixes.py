"""What launchers and loggers put in front of a step line: its rank and its time."""

import math
import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

_CLOCK = re.compile(
    r"(?:(?P<year>20\d\d)[-/]?|\b[IWE]|\[)(?P<month>[01]\d)[-/]?(?P<day>[0-3]\d)[ T]"
    r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
)
_GLOBAL_RANK = r"\[[Rr]ank[ _-]?(\d+)(?:/\d+)?\]|\[\d+,(\d+)\]<std"
# srun's task, pdsh's host and torchrun's local rank, which only together name a rank.
_TASK = r"(?: *(\d+): |\[(\d+)\] |(?!(?:step|iter|epoch|time)\d)([a-z][\w.-]*\d[\w.-]*): )?"
_LOCAL_RANK = r"\[default(\d+)\]"
_PREFIX_CHARS = 400


class Stamp(NamedTuple):
    seconds: float
    resolution_s: float


@lru_cache(maxsize=64)
def _midnight(year: str, month: str, day: str) -> float:
    try:
        return date(int(year or 2000), int(month), int(day)).toordinal() * 86400
    except ValueError:
        return math.nan


def stamp_of(line: str) -> Stamp:
    """NaN if the line has no date and time. Only differences mean anything."""
    if not (match := _CLOCK.search(line, 0, _PREFIX_CHARS)):
        return Stamp(math.nan, math.nan)
    year, month, day, hour, minute, second, fraction = match.groups("")
    seconds = _midnight(year, month, day) + int(hour) * 3600 + int(minute) * 60 + float(f"{second}.{fraction}")
    return Stamp(seconds, 10.0 ** -len(fraction))


def rank_of(line: str, column: int) -> str:
    """The rank that printed the record at this column, or '' if the line does not say."""
    before = line[max(0, column - 4 * _PREFIX_CHARS) : column]
    task = re.match(_TASK, line[:_PREFIX_CHARS])
    parts = ["".join(task.groups("")) if task else ""]
    if ranks := re.findall(_GLOBAL_RANK, before):  # behind a host or task, torchtitan's [rankN] is a local one
        parts.append("".join(ranks[-1]))
    else:
        parts += re.findall(_LOCAL_RANK, before)[-1:]
    return "/".join(dict.fromkeys(filter(None, parts)))
