"""What is wrong with a run's window, or hidden by it. Each check gives a note, or None for a clean run."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from benchlog import stats
from benchlog.analyze.measure.timeline import Timeline
from benchlog.analyze.measure.window import MOST_CUT_FROM_END, USUAL_SHARE_OF_WARMUP, Band, WindowChoice
from benchlog.model.notes import Note, note
from benchlog.model.traits import of_unit
from benchlog.stats import Flags, Floats
from benchlog.wording import counted

_LEAST_RECORDS_FOR_DRIFT = 10  # a judgement: five in each half, for a median and a spread
_LEAST_DRIFT = 0.04  # a judgement: nobody acts on less. At 2%, twelve more public inputs warn
_FEW_RECORDS = 5  # a judgement: with fewer, one odd record moves the figure, and no spread shows it
_CLEARLY_OFF = 0.1  # as far as two witnesses may differ. At 5%, ten more public inputs warn
_LONGEST_ACCUMULATION = 64  # a judgement: gradients are seldom accumulated over more steps
_AFTER_PAUSES = "They follow evaluation or saving, which the log's times include; --stat median leaves them out."
_AT_EPOCH_STARTS = "They come as epochs begin, when the loader starts again; --stat median leaves them out."
_OFTEN = "At so short a period that is probably real work, such as a gradient sync, which the figure includes."
_PERIODIC = "Something runs at that period, such as evaluation, saving or logging; --stat median leaves it out."
_LEAST_GAPS_OF_A_PERIOD = 3  # a judgement: two gaps are often equal by chance
_LEAST_SHARE_AT_THE_PERIOD = 0.8  # a judgement: other stalls come in between
_MOST_LOST_TO_STALLS = 0.02  # the gate's default threshold. At 1%, 22 more public inputs warn
_STANDARD_ERRORS_OF_DRIFT = 3  # chance reaches it in 3 of 1,000 runs. At 1, eight more public inputs warn
_ERROR_OF_A_MEDIAN = 1.2533  # √(π/2): how much a median of normal noise varies, against a mean
# Real drift moves them as far as the median, but demanding that loses ten public inputs' warnings.
_LEAST_MOVE_OF_QUARTILES = 0.5
_LEAST_RECORDS_OF_A_LEVEL = 3  # with 1, a public run of five epochs changes its level
_LEAST_SHARE_ON_A_LEVEL = 0.9  # a judgement: a level has a few stalls too
_MOST_SHARE_OF_LOADING = 0.1  # a judgement: a faster loader would gain less than witnesses may differ by
_MOST_STEPS_OF_WARMUP = 20  # a judgement: compiling and filling caches take the first 10 or 20 steps of a healthy run
_MOST_LOST_AT_THE_END = 0.1  # as far as two witnesses may differ
_MOST_LOST_TO_ONE_STEP = 0.5  # a last save is no news, until it takes longer than all the steps
_MOST_SHARE_SKIPPED = 0.5  # a judgement: loss scaling skips some updates in any healthy run
# Batches of tokens vary: at 0.875, seven more public inputs warn. A ramp-up mostly doubles the batch.
_SAME_BATCH = 0.75
_WIDTH_OF_A_LEVEL = 0.25  # as a share of the change. At 0.5, a public run that drifts is said to have two levels
_LONG_SHARE_OF_WARMUP = 0.25  # a judgement: half of the most that warm-up can cut
_SHARE_AT_EACH_END = 0.1  # a judgement: enough records for a median, and few enough to lie outside a ramp-up


class FileLine(NamedTuple):
    file: str
    line: int | None


class WindowedRun(Struct, frozen=True):
    """A run's records with the window that was chosen, as the checks need them."""

    timeline: Timeline
    window: Timeline
    choice: WindowChoice
    is_automatic: bool
    unit: str
    locate: Callable[[int], FileLine]
    """Gives the file and the line of a record, by its index in the timeline."""
    pauses: Callable[[], list[int]] = list
    """Finds where the log speaks of evaluating or saving, which takes another pass over it."""

    @property
    def noun(self) -> str:
        return of_unit(self.unit).noun

    def place(self, index_in_window: int) -> FileLine:
        return self.locate(self.choice.start + index_in_window)


def stalled(pace_s: Floats) -> Flags:
    """Tells which records of a window are slower than its steady step times allow."""
    band = Band.of(pace_s)
    return pace_s > band.centre + band.half_width


def _period(window: Timeline, slow: Flags) -> float | None:
    """Finds the number of steps after which a stall comes again, if nearly all stalls keep to one."""
    gaps = np.diff(window.step[slow])
    if len(gaps) < _LEAST_GAPS_OF_A_PERIOD:
        return None
    usual = stats.median(gaps)
    is_regular = np.count_nonzero(gaps == usual) >= _LEAST_SHARE_AT_THE_PERIOD * len(gaps)
    return usual if is_regular and usual > stats.median(window.steps) else None


def _cause_of_stalls(run: WindowedRun, lost_s: Floats, period: float | None) -> str:
    """Gives the advice that fits what most of the lost time follows, such as an evaluation.

    Empty if nothing shows it.
    """
    records, inside = run.timeline.records, slice(run.choice.start, run.choice.stop)

    def explains(flags: Flags) -> bool:
        return bool(flags[inside].mean() <= 0.5 < stats.total(lost_s[flags[inside]]) / stats.total(lost_s))

    if explains(np.isin(np.arange(len(records)), records.epoch_starts()[1:])):
        return _AT_EPOCH_STARTS
    if not period:
        return ""
    if explains(stats.follows_any(run.pauses(), np.maximum.accumulate(records.position))):
        return _AFTER_PAUSES
    return _OFTEN if period <= _LONGEST_ACCUMULATION and of_unit(run.unit).times_steps else _PERIODIC


def _stalls(run: WindowedRun) -> Note | None:
    """Warns where unusually slow records cost a share of the time that matters.

    Unusually fast ones are set against them.
    """
    window = run.window
    band = Band.of(window.pace_s, window.error_s)
    excess_s = window.pace_s - band.centre
    lost = stats.total((excess_s * window.steps)[np.abs(excess_s) > band.half_width]) / stats.total(window.duration_s)
    if lost <= _MOST_LOST_TO_STALLS:
        return None
    worst = int(window.pace_s.argmax())
    slow = excess_s > band.half_width
    period = _period(window, slow) or _period(window, excess_s > excess_s[worst] / 2)
    rhythm = f", one every {period:g} {run.noun}s" if period else ""
    seen = (
        f"{np.count_nonzero(slow):,} of {len(window):,} records cost {lost:.1%} of the time{rhythm}; the worst, "
        f"at {run.noun} {window.step[worst]:.0f}, took {window.pace_s[worst] / band.centre:.3g}× the median."
    )
    return note("stalls", seen, *run.place(worst), advice=_cause_of_stalls(run, excess_s * window.steps * slow, period))


def _midhinge(values: Floats) -> float:
    ordered = np.sort(values)
    return (stats.percentile(ordered, 25) + stats.percentile(ordered, 75)) / 2


def _drift(run: WindowedRun) -> Note | None:
    """Warns where the halves' medians differ by three standard errors, and the quartiles move too.

    Where fast and slow steps alternate, a median can jump from the one kind to the other with no drift at all.
    """
    rates = run.window.throughput
    half = len(rates) // 2
    if len(rates) < _LEAST_RECORDS_FOR_DRIFT:
        return None
    change = stats.median(rates[half:]) / stats.median(rates[:half]) - 1
    if abs(change) < _LEAST_DRIFT:
        return None
    early, early_spread = stats.centre_and_spread(rates[:half])
    late, late_spread = stats.centre_and_spread(rates[half:])
    standard_error = _ERROR_OF_A_MEDIAN * math.hypot(early_spread, late_spread) / math.sqrt(half)
    if abs(late - early) <= _STANDARD_ERRORS_OF_DRIFT * standard_error:
        return None
    if (_midhinge(rates[half:]) / _midhinge(rates[:half]) - 1) / change < _LEAST_MOVE_OF_QUARTILES:
        return None
    seen = f"The window's second half is {abs(change):.1%} {'faster' if change > 0 else 'slower'} than its first."
    return note("drift", seen, *run.place(half))


def _best_split(values: Floats) -> int:
    """Finds the index at which one constant level and then another fit the values best, by least squares."""
    sizes = np.arange(1, len(values))
    sums = np.cumsum(values - stats.mean(values))[:-1]
    return int(np.argmax(sums**2 / (sizes * (len(values) - sizes)))) + 1


def _level_change(run: WindowedRun) -> Note | None:
    """Warns where a run goes from one steady speed to another, and stays there."""
    window = run.window
    if len(window) < 2 * _LEAST_RECORDS_OF_A_LEVEL:
        return None
    split = _best_split(np.log(window.throughput))
    sides = window.throughput[:split], window.throughput[split:]
    before, after = map(stats.median, sides)
    if min(map(len, sides)) < _LEAST_RECORDS_OF_A_LEVEL or abs(after / before - 1) <= _CLEARLY_OFF:
        return None
    for rates, level in zip(sides, (before, after), strict=True):
        is_on_level = np.abs(rates - level) < _WIDTH_OF_A_LEVEL * abs(after - before)
        if np.count_nonzero(is_on_level) < _LEAST_SHARE_ON_A_LEVEL * len(rates):
            return None
    seen = f"At {run.noun} {window.step[split]:.0f} it goes from {before:,.5g} to {after:,.5g} {run.unit}."
    return note("level-change", seen, *run.place(split))


def _unsteadiness(run: WindowedRun) -> list[Note | None]:
    """Finds stalls and drift, or else a change of level, which looks like both and explains them better."""
    notes = [_stalls(run), _drift(run)]
    if (any(notes) or len(run.window) < _LEAST_RECORDS_FOR_DRIFT) and (change := _level_change(run)):
        return [change]
    return notes


def _input_bound(run: WindowedRun) -> Note | None:
    window = run.window
    if window.data_time_s is None:
        return None
    waiting_s = np.fmax(window.data_time_s, 0) * window.steps
    share = stats.total(waiting_s) / stats.total(window.duration_s)
    if share <= _MOST_SHARE_OF_LOADING:
        return None
    return note("input-bound", f"Data loading takes {share:.0%} of the step.", *run.place(int(waiting_s.argmax())))


def _long_warmup(run: WindowedRun) -> Note | None:
    """Warns where warm-up cut a long slow start, or a fast one, which means that the run slowed down."""
    timeline, start = run.timeline, run.choice.start
    if not run.is_automatic or not run.choice.is_steady or start <= USUAL_SHARE_OF_WARMUP * len(timeline):
        return None
    level = stats.median(run.window.throughput)
    offsets = timeline.throughput[:start] / level - 1
    is_long = start > _LONG_SHARE_OF_WARMUP * len(timeline)
    off = (np.abs(offsets) if is_long else offsets) > _CLEARLY_OFF
    steps = stats.total(timeline.steps[:start][off])
    if steps <= _MOST_STEPS_OF_WARMUP or np.count_nonzero(off) < 2:
        return None
    before = stats.median(timeline.throughput[:start][off])
    seen = (
        f"Before {run.noun} {timeline.step[start]:.0f}, {steps:,.0f} {run.noun}s ran "
        f"at about {before:,.5g} {run.unit}, against {level:,.5g} from there on."
    )
    return note("long-warmup", seen, *run.locate(start))


def _slow_end(run: WindowedRun) -> Note | None:
    """Warns where the records that were dropped from the end took long.

    One slow last step has a partial batch, or saves, and so is allowed more.
    """
    timeline, stop = run.timeline, run.choice.stop
    if not run.is_automatic or not 0 < len(timeline) - stop <= MOST_CUT_FROM_END:
        return None
    usual_s = stats.median(run.window.pace_s)
    excess_s = stats.total((timeline.pace_s[stop:] - usual_s) * timeline.steps[stop:])
    lost = excess_s / stats.total(timeline.duration_s[run.choice.start :])
    if lost <= (_MOST_LOST_AT_THE_END if stats.total(timeline.steps[stop:]) > 1 else _MOST_LOST_TO_ONE_STEP):
        return None
    seen = (
        f"From {run.noun} {timeline.step[stop]:.0f} it falls from {stats.median(run.window.throughput):,.5g} to "
        f"{timeline.throughput[stop:].min():,.5g} {run.unit}, which costs {lost:.0%} of the time."
    )
    return note("slow-end", seen, *run.locate(stop))


def _few_records(run: WindowedRun) -> Note | None:
    """Warns where the figure rests on a few records that disagree.

    A single one is held against those that warm-up cut.
    """
    is_alone = len(run.window) == 1 and run.is_automatic
    rates = run.timeline.throughput if is_alone else run.window.throughput
    if len(rates) >= _FEW_RECORDS or rates.max() / rates.min() - 1 <= _CLEARLY_OFF:
        return None
    seen = f"Its {counted(len(rates), 'record')} range from {rates.min():,.5g} to {rates.max():,.5g} {run.unit}."
    if is_alone:
        seen = f"The figure rests on one record of {len(rates)}, and nothing shows that warm-up was over by then."
    return note("few-records", seen, *run.place(0))


def _skipped_updates(run: WindowedRun) -> Note | None:
    skipped = run.window.records.skipped
    if skipped is None:
        return None
    share = min(1.0, float(np.nansum(skipped)) / stats.total(run.window.steps))
    if share <= _MOST_SHARE_SKIPPED:
        return None
    seen = f"{share:.0%} of the window's updates were skipped."
    return note("skipped-updates", seen, *run.place(int(np.nanargmax(skipped))))


def _stated_batch_change(run: WindowedRun, batch: Floats) -> Note | None:
    """Warns where the lines' batch changes. With an automatic window, a change before it counts too."""
    first = 0 if run.is_automatic else run.choice.start
    indices = first + np.flatnonzero(~np.isnan(batch[first : run.choice.stop]))
    if not len(indices) or batch[indices[0]] == batch[indices[-1]]:
        return None
    change = int(indices[np.argmax(batch[indices] != batch[indices[0]])])
    seen = (
        f"The global batch goes from {batch[indices[0]]:,.0f} to {batch[indices[-1]]:,.0f}, "
        f"beginning at step {run.timeline.step[change]:.0f}."
    )
    return note("batch-change", seen, *run.locate(change))


def _batch_change(run: WindowedRun) -> Note | None:
    """Warns where the work of a step changes: as the lines state it, or else as rate × step time shows it."""
    window, records = run.window, run.window.records
    if run.timeline.records.global_batch is not None:
        return _stated_batch_change(run, run.timeline.records.global_batch)
    if records.rate is None or records.step_time_s is None or len(window) < _LEAST_RECORDS_FOR_DRIFT:
        return None
    work = window.throughput * window.pace_s
    edge = max(_FEW_RECORDS, int(_SHARE_AT_EACH_END * len(work)))
    before, after = stats.median(work[:edge]), stats.median(work[-edge:])
    if _SAME_BATCH < after / before < 1 / _SAME_BATCH:
        return None
    split = _best_split(np.log(work))
    seen = (
        f"The batch goes from about {before:,.4g} to {after:,.4g} {run.unit.removesuffix('/s')} "
        f"around step {window.step[split]:.0f}."
    )
    return note("batch-change", seen, *run.place(split))


def findings(run: WindowedRun) -> Iterator[Note]:
    checks = (_input_bound, _long_warmup, _slow_end, _few_records, _skipped_updates, _batch_change)
    return filter(None, [*_unsteadiness(run), *(check(run) for check in checks)])
