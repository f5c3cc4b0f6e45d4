"""Which records count."""

from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.errors import counted
from benchlog.settings import Cut
from benchlog.stats import Floats


class Band(NamedTuple):
    """The step times that count as steady."""

    centre: float
    half_width: float

    @classmethod
    def of(cls, seconds: Floats) -> "Band":
        centre, spread = stats.centre_and_spread(seconds)
        return cls(centre, max(3 * spread, 0.02 * centre))


class Choice(NamedTuple):
    start: int
    stop: int
    reason: str
    short: bool = False
    steady: bool = True


def _automatic(seconds: Floats, trim_end: bool, timed: bool) -> Choice:
    count = len(seconds)
    half, streak = count // 2, min(5, max(1, count // 4))
    band = Band.of(seconds[half:])
    inside = (np.abs(seconds - band.centre) <= band.half_width).tobytes()
    first = inside.find(b"\1" * streak, 0, half + streak)
    start, stop = half if first < 0 else first, count
    while trim_end and stop > max(count - 2, start + 1) and not inside[stop - 1]:
        stop -= 1
    centre = f" of {band.centre * 1000:,.5g} ms" if timed else ""
    reason = f"automatic warm-up. The band is the second half's median step time{centre} "
    reason += f"± {band.half_width / band.centre:.1%}; "
    if first < 0:
        reason += f"no {streak} consecutive records in it begin in the first half, so the second half is kept"
    else:
        reason += f"the window opens with the first {counted(streak, 'consecutive record')} in it"
    if stop < count:
        reason += f", and leaves out the last {counted(count - stop, 'record')}, outside it"
    return Choice(start, stop, reason, steady=first >= 0)


def choose(seconds: Floats, step: Floats, last_gap: float, cut: Cut, timed: bool) -> Choice:
    """A run is short if it ends before the window does."""
    count = len(seconds)
    stop = slice(cut.until).indices(count)[1]
    short = cut.until is not None and cut.until > count
    if cut.steps:
        first, last = cut.step_range()
        start = 0 if first is None else int(np.searchsorted(step, first))
        if last is not None:
            stop = min(stop, int(np.searchsorted(step, last, side="right")))
            short = short or step[-1] + last_gap <= last
    elif isinstance(cut.warmup, int):
        start = cut.warmup
    elif stop:
        return _automatic(seconds[:stop], cut.until is None, timed)._replace(short=short)
    else:
        start = 0
    return Choice(min(start, stop), stop, f"as asked by {cut}", short or start >= stop)
