"""How dates are spelled, and which days they stand for.

`03/04` may be 4 March or 3 April, and has no year. So the dates of one file are read together.
"""

import math
import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from benchlog.model.readings import DAY_S
from benchlog.stats import Floats

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTH = rf"(?i:{'|'.join(MONTHS)})[a-z]{{0,6}}"
_IN_ANY_ORDER = r"\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|[0-3]\d[-/][0-3]\d"
_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    _IN_ANY_ORDER,
    r"(?:20\d\d|[IWE]|(?<=\[))[01]\d[0-3]\d",  # 20250304, glog's I0304 and tensorpack's [0304
    rf"{_MONTH} +\d\d?,?(?: \d{{4}})?",
    rf"\d\d?[-/ ]{_MONTH}[-/ ]\d\d(?:\d\d)?",
)
DATE = "|".join(_SPELLINGS)
# For dates without a year, those of January to June and of July to December: a leap year, another, and New Year.
_POSSIBLE_YEARS = ((2004, 2004), (2005, 2005), (2005, 2004))


class WrittenDate(NamedTuple):
    """A date as a log spells it. `ctime` puts the year behind the time."""

    text: str = ""
    year: str | None = None


@lru_cache(maxsize=256)
def _midnight_s(written: WrittenDate, order: str, years: tuple[int, int]) -> float:
    """The Unix time at which a day began, or NaN. `order`, such as `dmy`, counts only where the spelling has none."""
    parts = re.findall(r"\d+", written.text)
    if month_name := re.search(_MONTH, written.text):
        parts.insert(0, str(MONTHS.index(month_name[0][:3].lower()) + 1))
    elif len(parts) == 1:  # MMDD or YYYYMMDD
        parts = list(filter(None, [parts[0][-4:-2], parts[0][-2:], parts[0][:-4]]))
    if not parts:
        return math.nan
    if not re.fullmatch(_IN_ANY_ORDER, written.text):
        order = "ymd" if len(parts[0]) == 4 else "mdy"
    counts = dict(zip(order, map(int, parts), strict=False))
    try:
        year = counts.get("y") or int(written.year or years[counts["m"] > 6])
        day = date(2000 + year if year < 100 else year, counts["m"], counts["d"])
    except (ValueError, KeyError):
        return math.nan
    return (day - date(1970, 1, 1)).days * DAY_S


def midnights_s(dates: Sequence[WrittenDate]) -> Floats:
    """Reads a file's dates in the one order in which most are valid, and they lie closest together.

    A date without a year takes one that another has. The seconds count from the day before the first, since floats as
    large as a Unix time would blur a millisecond.
    """

    def badness(times_s: list[float]) -> tuple[int, float]:
        known = [time_s for time_s in times_s if not math.isnan(time_s)]
        return -len(known), max(known, default=0) - min(known, default=0)

    orders = ("mdy", "dmy", "ymd") if any(re.fullmatch(_IN_ANY_ORDER, one.text) for one in dates) else ("mdy",)
    years = {int(year) for one in dates for year in re.findall(r"20\d\d", f"{one.text} {one.year}")}
    ways = product(orders, [(year, year) for year in sorted(years)] or _POSSIBLE_YEARS)
    best = np.array(min(([_midnight_s(one, *way) for one in dates] for way in ways), key=badness), np.float64)
    return np.asarray(best - np.fmin.reduce(best, initial=math.inf) + DAY_S)
