"""The timers that a format file declares."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from benchlog import limits
from benchlog.formats.schema import Format, TimerKeys
from benchlog.masking import masked
from benchlog.model.evidence import DATA, LoggedTimers, Nesting, TimerValues
from benchlog.read.text.finding import lines_found, match_start
from benchlog.read.text.log import LogText
from benchlog.read.text.numbers import number


def _lines(keys: TimerKeys, owner: Format, text: str) -> Iterable[tuple[int, int]]:
    """The spans of the lines that `require` finds, or else of the whole text."""
    if not keys.require:
        return [(0, len(text))]
    return lines_found(text, partial(match_start, owner.compiled(keys.require), text))


def _ms(match: re.Match[str]) -> float:
    groups = match.groupdict()
    return number(groups["ms"]) if groups.get("ms") else 1000 * number(groups.get("seconds"))


def _printed(keys: TimerKeys, owner: Format, log: LogText) -> dict[str, list[tuple[int, float]]]:
    """Finds each timer's values with their positions, by the timer's name in the log."""
    patterns = list(map(owner.compiled, keys.pattern))
    printed = defaultdict(list)
    for block in log.each_block():
        spans = _lines(keys, owner, block.text)
        for match in (match for span in spans for one in patterns for match in one.finditer(block.text, *span)):
            if match["name"] and 0 <= (ms := _ms(match)) < limits.MOST_VALUE:
                printed[match["name"]].append((block.start + match.start(), ms))
    return printed


def logged_timers(keys: TimerKeys, owner: Format, log: LogText) -> LoggedTimers:
    """Reads the timers that `keys` describe. `owner` is the format that declares them."""

    def is_named(source: str, name: str) -> bool:
        return bool(source and owner.compiled(source).search(name))

    series = {
        DATA if is_named(keys.data, name) else masked(name): TimerValues(*np.array(pairs, np.float64).T)
        for name, pairs in _printed(keys, owner, log).items()
        if not is_named(keys.ignore, name)
    }
    return LoggedTimers(series, Nesting(keys.holds, keys.may_hold), keys.precede, keys.may_add_up)
