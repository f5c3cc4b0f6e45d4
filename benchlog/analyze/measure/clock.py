"""The clock: how long stretches of steps really took."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlog import agreement, stats
from benchlog.model.metrics import MFU, TFLOPS
from benchlog.model.readings import DAY_S, Reading, Stamp, gaps_s
from benchlog.model.records import Records
from benchlog.stats import Floats, Indices

_MOST_SPANS = 500  # bounds the work, since each needs two timestamps read
_TICKS_A_RECORD = 20  # rounding then moves a span by at most 5%
_ENOUGH_SPANS = 10  # drift needs ten records. Long spans left a bar of 45 draws with four
_LOGGING_JITTER_S = 0.25  # a judgement: a line may be stamped so much later than its step ended
_LONGEST_SPAN_WITHOUT_DATES_S = DAY_S / 2  # times of day cannot show a span of a day, and the logged speed may be off
_LEAST_SHARE_TIMED = 0.5  # a judgement: what leaves out most of a run does not speak for it


class ClockedSpans(Struct, frozen=True):
    """How long some stretches of a window took: `claimed_s` by the logged speed, and `elapsed_s` by the clock."""

    claimed_s: float
    elapsed_s: float
    error_s: float
    first: int
    includes_pauses: bool = False
    """Whether the log evaluates or saves between all its lines, so that the clock includes that."""


def stamps_at(records: Records, indices: Sequence[int], lead: Reading) -> list[Stamp]:
    """Looks up when these records were logged.

    Only those of the first file count, since another host has another clock.
    """
    if records.clock_s is not None:
        return [Stamp(records.clock_s.item(index), lead.meaning.clock_resolution_s) for index in indices]
    own = [index for index in indices if records.file is None or not records.file[index]]
    stamps = dict(zip(own, lead.source.stamps([int(records.position[index]) for index in own]), strict=True))
    return [stamps.get(index, Stamp(math.nan, math.nan)) for index in indices]


def _stretch_starts(records: Records) -> Indices:
    """Finds the records not to be timed from the one before: after an epoch's end, a pause, or a clock's reset."""
    starts = records.epoch_starts()
    if records.clock_s is not None:
        starts = np.union1d(starts, np.flatnonzero(np.diff(records.clock_s) < 0) + 1)
    if records.after_pause is not None:
        starts = np.union1d(starts, np.flatnonzero(records.after_pause > 0))
    return starts


def clocked(records: Records, duration_s: Floats, lead: Reading) -> ClockedSpans | None:
    """Times a window by its clock. Where that disagrees, evaluation and saving are looked for and left out."""
    whole = _clocked(records, duration_s, lead)
    if not whole or agreement.is_near(whole.elapsed_s / whole.claimed_s):
        return whole
    pauses = lead.source.pauses()
    after_pause = stats.follows_any(pauses, records.position)
    if records.after_pause is not None:
        after_pause |= records.after_pause > 0
    parts = _clocked(replace(records, after_pause=after_pause.astype(np.float64)), duration_s, lead)
    if parts and parts.claimed_s >= _LEAST_SHARE_TIMED * whole.claimed_s:
        return parts
    return replace(whole, includes_pauses=not parts and _have_lines_of_their_own(pauses, records, lead))


def _have_lines_of_their_own(pauses: Sequence[int], records: Records, lead: Reading) -> bool:
    """Whether a pause is announced between the last two step lines. A `val_loss` in a step line may be an old one."""
    earlier, later = map(int, records.position[-2:])
    step_lines = {lead.source.line_number(earlier), lead.source.line_number(later)}
    return any(lead.source.line_number(pause) not in step_lines for pause in pauses if earlier < pause < later)


def _clocked(records: Records, duration_s: Floats, lead: Reading) -> ClockedSpans | None:
    """Adds up the spans between the first and the last record of each stretch."""
    edges = [*_stretch_starts(records).tolist(), len(records)]
    spans = [(first, stop - 1) for first, stop in pairwise(edges) if stop - 1 > first][:_MOST_SPANS]
    stamps = stamps_at(records, [end for span in spans for end in span], lead)
    claimed_s = elapsed_s = resolution_s = 0.0
    firsts = []
    for (first, last), start, end in zip(spans, stamps[::2], stamps[1::2], strict=True):
        span_s = stats.total(duration_s[first + 1 : last + 1])
        may_hide_a_day = span_s > _LONGEST_SPAN_WITHOUT_DATES_S and not end.is_day_known
        if not math.isnan(end.since(start)) and not may_hide_a_day:
            claimed_s += span_s
            elapsed_s += end.since(start)
            resolution_s = start.resolution_s
            firsts.append(first)
    if elapsed_s <= 0:
        return None
    error_s = max(_LOGGING_JITTER_S, agreement.clock_error_s(resolution_s, len(firsts)))
    return ClockedSpans(claimed_s, elapsed_s, error_s, firsts[0])


class _Spans(NamedTuple):
    """Pairs of records to time steps between, as indices. The pace of each may be taken over a wider pair around it."""

    starts: Indices
    stops: Indices
    pace_starts: Indices
    pace_stops: Indices


def _ticks(clock_s: Floats) -> Indices:
    """Finds the records at which a coarse clock has just ticked. Only for those is the time nearly exact."""
    return np.flatnonzero(stats.changes(clock_s, -np.inf) > 0)


def _span_ends(clock_s: Floats, resolution_s: float) -> Indices:
    """Picks records so far apart that the clock's resolution matters little between them."""
    ticks = _ticks(clock_s)
    span_s = _TICKS_A_RECORD * resolution_s
    if len(ticks) < 2 or clock_s[-1] - clock_s[0] < agreement.LEAST_TICKS * resolution_s:
        return ticks[:1]
    if np.diff(clock_s[ticks]).min() >= span_s:
        return ticks
    ends, times_s = [0], clock_s.tolist()
    while (following := bisect_left(times_s, times_s[ends[-1]] + span_s * (1 - 1e-6))) < len(clock_s):
        ends.append(following)
    if len(ends) > 1 and clock_s[-1] - clock_s[ends[-1]] < span_s / 2:
        ends.pop()
    return np.array([*ends, ticks[-1]])


def _stretches(records: Records, step: Floats) -> Iterator[slice]:
    """Splits records at each end of an epoch, pause and change of file. Only within a stretch can steps be timed."""
    starts = np.union1d(_stretch_starts(records), np.flatnonzero(np.diff(step) <= 0) + 1)
    if records.file is not None:
        starts = np.union1d(starts, np.flatnonzero(np.diff(records.file)) + 1)
    for start, stop in pairwise([*starts.tolist(), len(records)]):
        yield slice(start, stop)


def _spans(clock_s: Floats, stretches: Sequence[slice], resolution_s: float) -> tuple[Indices, Indices]:
    """The indices of the records that start and that stop each span."""
    bounds = [part.start + _span_ends(clock_s[part], resolution_s) for part in stretches]
    return np.concatenate([ends[:-1] for ends in bounds]), np.concatenate([ends[1:] for ends in bounds])


def _without_gaps(values: Floats, stretches: Sequence[slice]) -> Floats:
    """Shifts each stretch of values so that it begins where the one before it ended."""
    changes = stats.changes(values, values[0])
    changes[[part.start for part in stretches]] = 0
    return np.cumsum(changes)


def _turns(clock_s: Floats, step: Floats, resolution_s: float) -> list[int]:
    """Splits a stretch into parts of even pace, and gives the indices of their ends.

    A part is split at the record that lies furthest from its straight line, until rounding explains all that is left.
    """
    off_s = np.abs(clock_s - np.interp(step, step[[0, -1]], clock_s[[0, -1]]))
    turn = int(off_s.argmax())
    if off_s[turn] <= resolution_s * (1 + 1e-6):
        return [0, len(step) - 1]
    before = _turns(clock_s[: turn + 1], step[: turn + 1], resolution_s)
    return before + [turn + index for index in _turns(clock_s[turn:], step[turn:], resolution_s)[1:]]


def _even_spans(clock_s: Floats, step: Floats, stretches: Sequence[slice], resolution_s: float) -> _Spans:
    """Makes a span from each tick to the next, for a run too short for long spans.

    Each gets the pace of its even part.
    """
    parts = []
    for part in stretches:
        ticks = part.start + _ticks(clock_s[part])
        turns = ticks[_turns(clock_s[ticks], step[ticks], resolution_s)]
        if clock_s[ticks[-1]] - clock_s[ticks[0]] >= agreement.LEAST_TICKS * resolution_s:
            following = np.searchsorted(turns, ticks[1:])
            parts.append((ticks[:-1], ticks[1:], turns[following - 1], turns[following]))
    return _Spans(*map(np.concatenate, zip(*parts, strict=True)))


def timed_by_clock(records: Records, resolution_s: float) -> Records:
    """Gives records their step times as Δclock ÷ Δstep. Each record of the result ends a span."""
    assert records.clock_s is not None
    is_timed = ~np.isnan(records.clock_s)
    if records.retry is not None:  # of a step's lines, only the first says when it was reached
        is_timed &= records.retry == 0
    clock_s = records.clock_s[is_timed]
    records = records.select(is_timed)
    if not len(records):
        return records
    logged_step = step = records.order() if records.step is None else records.step
    stretches = list(_stretches(records, step))
    starts, stops = _spans(clock_s, stretches, resolution_s)
    if stats.total(step[stops] - step[starts]) < _LEAST_SHARE_TIMED * _without_gaps(step, stretches)[-1]:
        # Most stretches are too short for the clock, so they are timed together.
        clock_s, step = _without_gaps(clock_s, stretches), _without_gaps(step, stretches)
        stretches = [slice(0, len(step))]
        starts, stops = _spans(clock_s, stretches, resolution_s)
    pace_starts, pace_stops = starts, stops
    if 0 < len(stops) < _ENOUGH_SPANS and np.any(stops - starts > 1):  # a short run keeps its records
        starts, stops, pace_starts, pace_stops = _even_spans(clock_s, step, stretches, resolution_s)
    steps, elapsed_s = step[stops] - step[starts], clock_s[pace_stops] - clock_s[pace_starts]
    rate = None
    if records.rate is not None:
        total_time = np.cumsum(stats.changes(step, step[0]) / records.rate)
        rate = steps / (total_time[stops] - total_time[starts])
    work = None
    if records.work is not None:
        total_work = np.cumsum(stats.changes(step, step[0]) * records.work)
        work = (total_work[stops] - total_work[starts]) / steps
    return replace(
        records.select(stops),
        rate=rate,
        work=work,
        step=logged_step[stops],
        steps=steps,
        step_time_s=elapsed_s / (step[pace_stops] - step[pace_starts]),
        error_share=resolution_s / elapsed_s,
    )


def retimed(records: Records, lead: Reading) -> Records | None:
    """Times the steps by their timestamps, and corrects all that the log worked out from its own timer.

    None unless most steps are far slower by the timestamps. A job that once stood still for long has a sound timer.
    """
    if records.step_time_s is None:
        return None
    stamps = stamps_at(records, range(len(records)), lead)
    known = np.flatnonzero([not math.isnan(stamp.seconds) for stamp in stamps])
    stamps = [stamps[index] for index in known]
    logged_s = records.step_time_s[known]
    records = records.select(known)
    untimed = replace(records, clock_s=np.cumsum([0, *gaps_s(stamps)]), rate=None, step_time_s=None, data_share=None)
    timed = timed_by_clock(untimed, stamps[0].resolution_s)
    clocked_s = timed.step_time_s
    if clocked_s is None or not len(timed) or stats.median(clocked_s) < agreement.FAR_APART * np.nanmedian(logged_s):
        return None

    def corrected(rates: Floats) -> Floats:
        return float(np.nanmedian(rates * logged_s)) / clocked_s

    of_the_timer = {metric: corrected(records.metrics[metric]) for metric in (TFLOPS, MFU) if metric in records.metrics}
    rate = None if records.rate is None else corrected(records.rate)
    return replace(timed, rate=rate, metrics=timed.metrics | of_the_timer)


def as_rates(records: Records) -> Records:
    """Turns the time of a count into a rate, for a counter of samples or tokens."""
    assert records.step_time_s is not None
    work = records.steps if records.steps is not None else np.ones(len(records))
    rate = 1 / records.step_time_s
    return replace(records, rate=rate, step=None, steps=work / stats.median(work), step_time_s=None)
