"""What launchers and loggers put in front of a step line: its rank and its time."""

import math
import re
from datetime import date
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


def stamp_of(line: str) -> Stamp:
    """NaN if the line has no date and time. Only differences mean anything."""
    match = _CLOCK.search(line, 0, _PREFIX_CHARS)
    try:
        if match:
            day = date(int(match["year"] or 2000), int(match["month"]), int(match["day"])).toordinal()
            minutes = (day * 24 + int(match["hour"])) * 60 + int(match["minute"])
            fraction = match["fraction"] or ""
            return Stamp(minutes * 60 + float(f"{match['second']}.{fraction}"), 10.0 ** -len(fraction))
    except ValueError:
        pass
    return Stamp(math.nan, math.nan)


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
