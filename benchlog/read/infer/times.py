"""What a time means, by how it moves: a clock, a step's time, an interval's, or a running mean."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchlog import agreement, running_means, stats, units, unix_time
from benchlog.read.infer.counting import Counting, Field, Spans, with_role
from benchlog.read.infer.names import activity_in, words_of
from benchlog.stats import Floats

_MOST_CHUNKS = 9  # at 4, the pauses in a public log outvote its step times, which are right
_TICKS_A_CHUNK = 30  # rounding then moves a stretch by about 3%
_HEAD_START = 0.25  # a judgement: a clock may include the set-up, while a step time that rises starts far higher
_LEAST_FALLS = 8  # a judgement: four in each half. A shorter run may still be warming up
_LATE_VALUES = 10  # a judgement: enough that not all end in 0 by chance
_LONGEST_STEP_S = 3600  # a judgement: a larger time is no step's
_LONGEST_S = 1e6  # a larger time is a date
_MOST_SHARE_OF_FALLS = 0.1  # a judgement: a clock falls only at a restart, and a step time on every second line
_LEAST_SHARE_RISEN = 0.4  # `time 5`, `time 10`, `time 15` rises by two thirds, and by less after a slow start
_LEAST_RISES = 4  # noise rises three times in a row in one of 24 tries, and four times in one of 120
_STEADY_PACE = 1.5  # a judgement: a clock keeps its pace, and a running mean rises less and less
_LEAST_SHARE_COUNTING_DOWN = 0.8  # a judgement: a forecast rises now and then, when the pace drops
_FINE_ENOUGH_S = 0.01  # a judgement: finer clocks are all equally good
_MOST_FOR_ONE_INTERVAL = 1.5  # midway between the time of one interval, and of two
_LEAST_ROWS_OF_A_MEAN = 3  # two rows fit by chance
# A judgement: for a rate that is no mean, the product varies as much as the rate does.
_TIMES_STEADIER_THAN_THE_RATE = 3
_SAME_CLOCK = 2  # a judgement: two clocks differ by their pauses, and units by a factor of 60 or more
_MOST_SHARE_STANDING_STILL = 0.1  # a judgement: a clock that often stands still is coarser than its digits
_DOUBTFUL_HEAD_START = 0.5  # a judgement: twice as much as a time that is named for a step may have
# At 0.25, a public MMClassification step time is taken for a forecast. A forecast falls evenly, near 1.
_LEAST_LATE_FALL = 0.5
_LONGEST_GAP_IN_A_BURST_S = 0.01  # a judgement: a shipper stamps a line in about 1 ms. Quick steps take longer
_GAP_OF_COPIED_LINES_S = 0.002  # likewise, for a mean


class Clock(NamedTuple):
    """A time that adds up over the run, and the pairs of rows between which it can time steps."""

    field: Field
    seconds: Floats
    resolution_s: float
    spans: Spans


class StepTime(NamedTuple):
    """One way to read a field as the time of a step."""

    field: Field
    seconds: Floats
    factor: float
    """What the logged number is multiplied by to give seconds."""
    why: str


def _head_start(values: Floats, spans: Spans, counting: Counting) -> float:
    """Estimates what a rising time showed before the first step, as a share of all its rise. A clock shows about 0."""
    rise, first = stats.total(spans.change(values)), spans.earlier[0]
    pace = rise / stats.total(spans.change(counting.step))
    head_start = values[first] - pace * counting.step[first]
    if head_start < -_HEAD_START * values[first]:  # it cannot have counted from step 0, as after a resume
        head_start = values[first] - pace * counting.usual_gap()
    return float(head_start) / rise


def is_cumulative(field: Field, counting: Counting) -> bool:
    """Whether a time adds up over the run, as a clock does.

    A running mean may rise too, but neither far nor steadily.
    """
    spans = counting.spans(field.values)
    rises = spans.change(field.values)
    if field.quantity.chosen_as and (field.quantity.covers != "run" or np.any(rises > 0)):
        return field.quantity.covers == "run"
    if not len(rises):  # a line an epoch
        return field.is_stamp or field.quantity.covers == "run"
    if np.count_nonzero(rises < 0) > _MOST_SHARE_OF_FALLS * len(rises) or not np.any(rises > 0):
        return False
    if field.is_stamp or np.nanmin(field.values) > unix_time.EARLIEST_S:
        has_unit = field.is_stamp or field.quantity.seconds
        return bool(has_unit or unix_time.ticks_a_second(float(np.nanmin(field.values))))
    if field.quantity.is_mean or len(rises) < 2:
        return False
    is_named_duration = field.quantity.covers == "step" or field.quantity.may_be_part or field.quantity.role != "time"
    if is_named_duration and (stats.total(rises) <= 0 or _head_start(field.values, spans, counting) > _HEAD_START):
        return False
    is_far = stats.total(rises[rises > 0]) >= _LEAST_SHARE_RISEN * np.nanmax(field.values)
    if is_far and (len(rises) >= _LEAST_RISES or field.quantity.covers != "step"):
        return True
    paces = np.sort(rises / spans.change(counting.step))
    return len(paces) >= _LEAST_RISES and stats.percentile(paces, 75) < _STEADY_PACE * stats.percentile(paces, 25)


def _counts_down(field: Field, counting: Counting) -> bool:
    """Whether a time falls all through the run, as a forecast does. A running mean falls less and less."""
    falls = -counting.spans(field.values).change(field.values)
    if field.quantity.covers == "step" or len(falls) < _LEAST_FALLS or np.mean(falls > 0) < _LEAST_SHARE_COUNTING_DOWN:
        return False
    half = len(falls) // 2
    return stats.total(falls[half:]) > _LEAST_LATE_FALL * stats.total(falls[:half]) > 0


def _is_of_a_part(field: Field) -> bool:
    """Whether a time is named for other work, as `idle time` is. Dates are a clock under any name."""
    is_named_so = field.quantity.may_be_part or field.names_other_work
    return is_named_so and not field.holds_dates


def _adds_up_threads(field: Field) -> bool:
    """Whether it is a process's CPU time, which runs as many times faster than a clock as there are busy threads."""
    return "cpu" in words_of(field.name).split() and not field.quantity.chosen_as and not field.holds_dates


def unlikeliness(duration: Field) -> tuple[int, bool]:
    """A sort key that puts the likeliest time of a step first. A plain `time` holds a `train time`."""
    names_an_activity = duration.quantity.role != "rate" and bool(activity_in(duration.name))
    return duration.quantity.priority, names_an_activity


def clocks_and_durations(
    fields: Sequence[Field], counting: Counting, roles: Sequence[str] = ("time",)
) -> tuple[list[Field], list[Field]]:
    """Sorts a log's times into those that add up over the run, and durations with the likeliest step time first."""
    logged = [field for role in roles for field in with_role(fields, role)]
    logged = [field for field in logged if field.quantity.covers != "date" or field.has_unit_of_time]
    logged = [field for field in logged if field.quantity.chosen_as or not _counts_down(field, counting)]
    cumulative = [is_cumulative(field, counting) for field in logged]
    durations = [field for field, adds_up in zip(logged, cumulative, strict=True) if not adds_up and not field.is_stamp]
    durations = [field for field in durations if np.nanmax(field.values) * (field.quantity.seconds or 1) < _LONGEST_S]
    clocks = [field for field, adds_up in zip(logged, cumulative, strict=True) if adds_up]
    clocks = [field for field in clocks if not _adds_up_threads(field)]
    if not all(map(_is_of_a_part, (*durations, *clocks))) or with_role(fields, "rate"):
        clocks = [field for field in clocks if not _is_of_a_part(field)]
    durations += [field for field in with_role(fields, "rate") if field.quantity.unit == units.STEPS]
    return clocks, sorted(durations, key=unlikeliness)


def _at_ends_of_bursts(stamps: Field, counting: Counting) -> Field:
    """Keeps the last timestamp of each burst, where a buffer held lines back. Only that line had just been written."""
    gaps_s = counting.spans(stamps.values).change(stamps.values)
    if not len(gaps_s) or not np.any(gaps_s % 1):  # whole seconds are timed from tick to tick anyway
        return stamps
    within_s = min(_LONGEST_GAP_IN_A_BURST_S, agreement.BURST_SHARE * stats.mean(gaps_s))
    if stats.median(gaps_s) >= within_s:
        return stamps
    known = np.flatnonzero(~np.isnan(stamps.values))
    values = stamps.values.copy()
    values[known[:-1][np.abs(np.diff(values[known])) < within_s]] = np.nan
    return stamps._replace(values=values)


def _clock(field: Field, counting: Counting) -> Clock:
    field = _at_ends_of_bursts(field, counting) if field.holds_dates else field
    factor = field.quantity.seconds or 1
    spans = counting.spans(field.values)
    rises = spans.change(field.values)
    late = field.values[~np.isnan(field.values)][-_LATE_VALUES:]  # which may have lost decimals, as 159 after 58.3
    resolution = field.resolution or stats.resolution_of(late)
    if np.count_nonzero(rises == 0) > _MOST_SHARE_STANDING_STILL * len(rises):  # such as minutes with two decimals
        resolution = max(resolution, rises[rises > 0].min())
    forward = rises >= 0
    return Clock(field, field.values * factor, resolution * factor, Spans(spans.earlier[forward], spans.later[forward]))


def _elapsed_s(clock: Clock) -> float:
    return stats.total(clock.spans.change(clock.seconds))


def pace_s(clock: Clock, counting: Counting) -> float:
    """The mean time of a step by this clock."""
    return _elapsed_s(clock) / stats.total(clock.spans.change(counting.step))


def is_one_burst(clock: Clock) -> bool:
    """Whether timestamps are so close that they show when the lines were copied, as at the end of a job."""
    return clock.field.holds_dates and _elapsed_s(clock) < _GAP_OF_COPIED_LINES_S * len(clock.spans.later)


def _agree(clock: Clock, other: Clock) -> bool:
    return 1 / _SAME_CLOCK < _elapsed_s(clock) / _elapsed_s(other) < _SAME_CLOCK


def _usable_clocks(fields: Sequence[Field], counting: Counting) -> list[Clock]:
    """Of two that hold dates, one that passes much more slowly is a log shipper's, which got the lines in a burst."""
    clocks = [_clock(field, counting) for field in fields]
    clocks = [clock for clock in clocks if _elapsed_s(clock) > agreement.LEAST_TICKS * clock.resolution_s]
    longest_s = max((_elapsed_s(clock) for clock in clocks if clock.field.holds_dates), default=0)
    return [clock for clock in clocks if not clock.field.holds_dates or _elapsed_s(clock) > longest_s / _SAME_CLOCK]


def best_clock(fields: Sequence[Field], counting: Counting) -> Clock | None:
    """Chooses the finest clock whose unit is known or confirmed. Timestamps come second, since a buffer delays them."""
    clocks = _usable_clocks(fields, counting)
    sure = [clock for clock in clocks if clock.field.has_unit_of_time]

    def preference(clock: Clock) -> tuple[bool, float, bool]:
        is_confirmed = any(_agree(clock, other) for other in sure)
        return not is_confirmed, max(clock.resolution_s, _FINE_ENOUGH_S), clock.field.is_stamp

    return min(clocks, key=preference, default=None)


def rivals_of(clock: Clock, fields: Sequence[Field], counting: Counting) -> list[Field]:
    """Finds the other clocks that contradict the chosen one, unless timestamps confirm it or its unit is surer."""
    clocks = _usable_clocks(fields, counting) if len(fields) > 1 else []
    if any(other.field.holds_dates and _agree(clock, other) for other in clocks):
        return []
    as_sure = (other for other in clocks if other.field.has_unit_of_time == clock.field.has_unit_of_time)
    return [other.field for other in as_sure if not _agree(clock, other) and not is_one_burst(other)]


def doubts_of(clock: Clock, counting: Counting) -> Iterator[str]:
    """Words what speaks against timing the steps by this clock alone."""
    elapsed_s = _elapsed_s(clock)
    if is_one_burst(clock):
        yield "Its lines are stamped under 2 ms apart, perhaps as they were copied."
    if clock.field.names_other_work and not clock.field.holds_dates:
        yield f"{clock.field.title} was taken for the clock, but may time other work."
    stretches = 1 + np.count_nonzero(clock.spans.earlier[1:] != clock.spans.later[:-1])
    if clock.resolution_s > 1 and clock.resolution_s * np.sqrt(stretches) > agreement.MOST_ROUNDING_SHARE * elapsed_s:
        yield f"Its clock ticks every {clock.resolution_s:g} s, and shows only {elapsed_s:,.0f} s."
    may_be_duration = clock.field.quantity.covers == "unknown" and not clock.field.is_stamp
    may_be_duration &= bool(np.nanmax(clock.seconds) < _LONGEST_STEP_S)
    if may_be_duration and _head_start(clock.seconds, clock.spans, counting) > _DOUBTFUL_HEAD_START:
        yield f"{clock.field.title} was taken for a clock, but starts far from 0, as a step time that rises would."


def ratio_to_clock(step_time_s: Floats, clock: Clock, counting: Counting) -> float:
    """Divides the clock's time by the logged time.

    It takes the median of several stretches, so that one stall decides nothing.
    """
    logged_s = step_time_s[clock.spans.later]
    known = logged_s > 0
    claimed_s = (logged_s * clock.spans.change(counting.step))[known]
    elapsed_s = clock.spans.change(clock.seconds)[known]
    if not len(claimed_s):
        return 0.0
    ticks = stats.total(elapsed_s) / max(clock.resolution_s, 1e-9)
    chunks = int(max(1, min(_MOST_CHUNKS, len(claimed_s), ticks // _TICKS_A_CHUNK)))
    starts = np.arange(chunks) * len(claimed_s) // chunks
    return stats.median(np.add.reduceat(elapsed_s, starts) / np.add.reduceat(claimed_s, starts))


def agrees(ratio: float, clock: Clock) -> bool:
    """Whether the clock allows a logged time, given their `ratio_to_clock`."""
    if not ratio:
        return False
    error_s = agreement.clock_error_s(clock.resolution_s)
    return agreement.agrees_with_clock(_elapsed_s(clock) / ratio, _elapsed_s(clock), error_s) is not False


def _gaps(counting: Counting, values: Floats) -> Floats:
    """Counts the steps that each interval's time covers.

    After a lost line, a time of the usual size covers the usual number.
    """
    usual = counting.usual_gap()
    gaps = np.full(len(values), usual)
    spans = counting.spans(values)
    gaps[spans.later] = spans.change(counting.step)
    follows_lost_line = (gaps >= 2 * usual) & (values < _MOST_FOR_ONE_INTERVAL * np.nanmedian(values))
    return np.where(follows_lost_line, usual, gaps)


def step_times(field: Field, counting: Counting) -> Iterator[StepTime]:
    """Lists the ways to read a field as a step's time, the likeliest first: of one step or an interval, in s or ms."""
    quantity = field.quantity
    if quantity.role == "rate":
        yield StepTime(field, stats.reciprocal(field.values), 1, "steps a second")
        return
    for factor in [quantity.seconds] if quantity.seconds else [1, 1e-3]:
        unit = "" if quantity.seconds else f", in {'seconds' if factor == 1 else 'milliseconds'}"
        of_step = StepTime(field, field.values * factor, factor, f"the time of a step{unit}")
        of_interval = of_step._replace(
            seconds=of_step.seconds / _gaps(counting, field.values), why=f"the time since the line before{unit}"
        )
        yield from (of_interval, of_step) if quantity.covers in ("interval", "run") else (of_step, of_interval)


def _moves(time: Floats, spans: Spans, counting: Counting) -> running_means.Moves:
    step = counting.step
    return running_means.Moves(time[spans.earlier], time[spans.later], step[spans.earlier], step[spans.later])


def is_running_mean(time: Floats, counting: Counting, *, is_named_mean: bool) -> bool:
    """Whether `time`, which may be 1 ÷ a rate, is a mean so far. Its name decides only in a short log."""
    spans = counting.spans(time)
    if counting.epoch is not None and counting.starts_over and len(spans.later):
        in_first_epoch = counting.epoch[spans.later] == counting.epoch[spans.later[0]]
        spans = Spans(spans.earlier[in_first_epoch], spans.later[in_first_epoch])
    moves = _moves(time, spans, counting)
    is_short = 0 < len(spans.later) < running_means.LEAST_MOVES_TO_SETTLE
    return running_means.is_running_mean(moves, expected=is_named_mean and is_short)


def is_of_each_interval(rate: Field, clock: Clock, counting: Counting) -> bool:
    """Whether the clock speeds up and slows down with a rate, which shows that the rate is no running mean."""
    moves = _moves(stats.reciprocal(rate.values), clock.spans, counting)
    elapsed_s = np.where(np.isnan(moves.undone), np.nan, clock.spans.change(clock.seconds))
    return running_means.by_clock(moves, elapsed_s, clock.resolution_s, are_seconds=False) is False


def work_behind_mean(rate: Field, clock: Clock, counting: Counting) -> float | None:
    """Finds the work of a step, if the rate is a mean since the start: then rate × clock ÷ step is constant."""
    rows = clock.spans.later[rate.values[clock.spans.later] > 0]
    if len(rows) < _LEAST_ROWS_OF_A_MEAN or clock.field.is_stamp or counting.starts_over:
        return None
    rates = rate.values[rows]
    for first_step in (0, 1):
        work = rates * clock.seconds[rows] / (counting.step[rows] + first_step)
        if np.ptp(work) < work.max() * np.ptp(rates) / rates.max() / _TIMES_STEADIER_THAN_THE_RATE:
            return float(f"{stats.median(work):.4g}")
    return None
