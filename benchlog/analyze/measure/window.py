"""Which records count."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlog import agreement, stats
from benchlog.analyze.measure.timeline import Timeline
from benchlog.settings import Cut
from benchlog.stats import Flags, Floats
from benchlog.wording import counted

MOST_CUT_FROM_END = 2  # a partial batch, and a save. At 4, a public NeMo run loses slow steps and the warning of them
_FLAT = 0.1  # as far as two witnesses may differ
_FIRST_RECORDS = 5  # a judgement: even a short run may warm up for so long
_DEVIATIONS_IN_THE_BAND = 3  # it holds 99.7% of normal noise. At 1, 50 public inputs change, and at 6, 16 do
_NARROWEST_BAND = 0.02  # rounded times have no spread at all. At 4%, two short public runs keep a slow first record
_RECORDS_IN_A_ROW = 5  # at 2, a public Paddle run's slow start stays in. At 10, a noisy verl run never settles
USUAL_SHARE_OF_WARMUP = 0.1  # a judgement: cutting so little of a run needs no warning
_MOST_SHARE_IN_A_ROW = 0.25  # so that a short run can settle. At a half, a public run of ten epochs does not
_LEAST_TURNS = 8  # noise takes so many in a row once in 256 tries
_LEAST_SHARE_OF_TURNS = 0.9  # a judgement: a lost line breaks the rhythm
_STRETCHES_OF_A_LEVEL = 3  # a judgement: two halves may agree across a dip in the middle
_SAME_LEVEL = 0.05  # half of what two witnesses may differ by, to either side


def _swing(pace_s: Floats, centre: float) -> float:
    """How far quick and slow records lie from the centre, if they take turns. Else 0."""
    is_slow = pace_s >= stats.mean(pace_s)
    if np.count_nonzero(is_slow[1:] != is_slow[:-1]) < max(_LEAST_TURNS, _LEAST_SHARE_OF_TURNS * (len(pace_s) - 1)):
        return 0.0
    kinds = map(stats.centre_and_spread, (pace_s[is_slow], pace_s[~is_slow]))
    return max(
        abs(level - centre) + max(_DEVIATIONS_IN_THE_BAND * spread, _NARROWEST_BAND * level) for level, spread in kinds
    )


class Band(Struct, frozen=True):
    """The range of step times that count as steady."""

    centre: float
    half_width: float

    @classmethod
    def of(cls, pace_s: Floats, error_s: Floats | None = None) -> "Band":
        """Finds the band around these step times, from their median and their spread. A coarse clock widens it.

        Where quick and slow records take turns, it holds both.
        """
        centre, spread = stats.centre_and_spread(pace_s)
        error = 0.0 if error_s is None else agreement.TICKS_OF_ERROR * stats.median(error_s)
        swing = _swing(pace_s, centre)
        return cls(centre, max(_DEVIATIONS_IN_THE_BAND * spread, _NARROWEST_BAND * centre, error, swing))

    def holds(self, pace_s: Floats) -> Flags:
        return np.abs(pace_s - self.centre) <= self.half_width


class WindowChoice(Struct, frozen=True):
    start: int
    stop: int
    reason: str
    is_short: bool = False
    is_steady: bool = True


def _usual_warmup(count: int) -> int:
    return min(count // 2, max(_FIRST_RECORDS, int(USUAL_SHARE_OF_WARMUP * count)))


def _is_flat(pace_s: Floats) -> bool:
    """Whether all but a run's first records lie near its median, so that it is steady, though not in the band."""
    later_s = pace_s[_usual_warmup(len(pace_s)) :]
    return bool(np.all(np.abs(later_s / stats.median(later_s) - 1) <= _FLAT))


def _keeps_its_level(timeline: Timeline, count: int) -> bool:
    """Whether a run is as quick in each stretch, however its single records scatter. The first ones do not count."""
    later = np.arange(_usual_warmup(count), count)
    if len(later) < _STRETCHES_OF_A_LEVEL * _RECORDS_IN_A_ROW:
        return False
    parts = [later, *np.array_split(later, _STRETCHES_OF_A_LEVEL)]
    whole, *levels = (stats.weighted_mean(timeline.pace_s[part], timeline.steps[part]) for part in parts)
    return all(abs(level / whole - 1) <= _SAME_LEVEL for level in levels)


def _automatic(timeline: Timeline, count: int, *, trim_end: bool) -> WindowChoice:
    """Finds the end of warm-up among the first `count` records."""
    pace_s = timeline.pace_s[:count]
    half = count // 2
    streak = min(_RECORDS_IN_A_ROW, max(1, int(_MOST_SHARE_IN_A_ROW * count)))
    band = Band.of(pace_s[half:], timeline.error_s)
    inside = band.holds(pace_s).tobytes()
    first = inside.find(b"\1" * streak, 0, half + streak)
    settles = first >= 0
    if not settles and not _is_flat(pace_s) and _keeps_its_level(timeline, count):
        start = _usual_warmup(count)
        return WindowChoice(start, count, f"automatic warm-up. After {start} records they scatter, but keep one level")
    start = first if settles else half
    stop = count
    while trim_end and stop > max(count - MOST_CUT_FROM_END, start + 1) and not inside[stop - 1]:
        if not settles and pace_s[stop - 1] <= pace_s[start : stop - 1].max():
            break  # the band does not describe this run, and other records are as slow
        stop -= 1

    centre = "" if timeline.step_time_s is None else f" of {band.centre * 1000:,.5g} ms"
    reason = f"automatic warm-up. The band is the second half's median step time{centre} "
    reason += f"± {band.half_width / band.centre:.1%}; "
    if settles:
        reason += f"the window opens with the first {counted(streak, 'consecutive record')} in it"
    else:
        reason += f"no {streak} consecutive records in it begin in the first half, so the second half is kept"
    if stop < count:
        reason += f", and leaves out the last {counted(count - stop, 'record')}, outside it"
    return WindowChoice(start, stop, reason, is_steady=settles or _is_flat(pace_s[:stop]))


def choose(timeline: Timeline, cut: Cut) -> WindowChoice:
    """Chooses the window. A run is short if it ends before the window does."""
    _, stop, _ = slice(cut.until).indices(len(timeline))
    is_short = cut.until is not None and cut.until > len(timeline)
    start = 0
    if cut.steps:
        first, last = cut.step_range()
        if first is not None:
            start = int(np.searchsorted(timeline.step, first))
        if last is not None:
            stop = min(stop, int(np.searchsorted(timeline.step, last, side="right")))
            is_short = is_short or timeline.step[-1] + timeline.steps[-1] <= last
    elif isinstance(cut.warmup, int):
        start = cut.warmup
    elif stop:
        return replace(_automatic(timeline, stop, trim_end=cut.until is None), is_short=is_short)
    return WindowChoice(min(start, stop), stop, f"as asked by {cut}", is_short=is_short or start >= stop)
