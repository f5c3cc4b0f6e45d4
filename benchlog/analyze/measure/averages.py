"""Running averages: telling them from a step's own values, and undoing them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlog import running_means, stats
from benchlog.model.readings import Stamp, gaps_s
from benchlog.model.records import Records
from benchlog.running_means import Moves
from benchlog.stats import Flags, Floats

_MOST_ROUNDING_ERROR = 0.02  # a judgement, equal to the narrowest band, so that rounding alone makes no stall
SAMPLE_MAY_BE_OFF = 0.05  # a judgement. timm prints one step in many, and those miss the loader's stalls
_LEAST_MOVES_FOR_THE_CLOCK = 3  # a judgement: one or two intervals fit either reading by chance
_RESUMED_AFTER_GAPS = 12  # a judgement: a log may lack its first few lines, but one that starts later has resumed
RECORDS_TO_DECIDE = 300  # bounds the work, since each needs its timestamp read


class _Averages(NamedTuple):
    """A log's running averages, each with the number of steps that it covers."""

    time: Floats
    """The mean time of a step so far, or a number in proportion to it."""
    steps: Floats
    """How many steps each average covers."""
    fresh: Flags
    """Where the log's meter had just been reset, as it is at the start of an epoch."""
    work: float
    """The work of a step, as rate × time, or 1 where the log prints only one of them."""

    def select(self, keep: Flags) -> "_Averages":
        return _Averages(self.time[keep], self.steps[keep], self.fresh[keep], self.work)


def _averages(records: Records, skipped_steps: int) -> _Averages:
    count = records.order() + 1 if records.step is None else records.step - skipped_steps
    if records.step is not None and records.epoch is None and len(records) > 1:
        gap = records.step[1] - records.step[0]
        if records.step[0] > _RESUMED_AFTER_GAPS * gap:  # the meter began with the resume, and not at step 0
            count = count - (records.step[0] - gap)
    work = 1.0
    if records.rate is None:
        assert records.step_time_s is not None
        time = records.step_time_s
    else:  # a rate has more digits than a time, and differencing magnifies rounding
        if records.step_time_s is not None:
            work = float(np.nanmedian(records.rate * records.step_time_s))
        time = work / records.rate
    fresh = stats.changes(count, np.inf) <= 0
    fresh[1:] |= count[:-1] <= 0
    fresh[records.epoch_starts()] = True
    return _Averages(time, np.maximum(count, 1), fresh, work)


def _far_enough_apart(averages: _Averages, rounding: float) -> Flags:
    """Chooses the records to keep, so that rounding stays small beside the difference of two averages.

    At step 10,000, the last digit of an average hides more than the 10 steps since the line before.
    """
    least_steps = averages.steps * rounding / _MOST_ROUNDING_ERROR
    keep = averages.fresh | (stats.changes(averages.steps, 0) >= least_steps)
    if keep.all():
        return keep
    ends_epoch = np.append(averages.fresh[1:], True)
    last_kept = 0
    for index, count in enumerate(averages.steps.tolist()):
        keep[index] = averages.fresh[index] or count - averages.steps[last_kept] >= least_steps[index]
        if ends_epoch[index] and not keep[index]:  # there is no next, so the one before joins this
            keep[last_kept] = averages.fresh[last_kept]
            keep[index] = True
        if keep[index]:
            last_kept = index
    return keep


def _advancing(averages: _Averages) -> Flags:
    """Tells which records add to the total time. Rounding can make that total go back."""
    edges, all_totals = [0, *np.flatnonzero(averages.fresh)[1:].tolist(), None], averages.steps * averages.time
    totals = [all_totals[start:stop] for start, stop in pairwise(edges)]
    return np.concatenate([stats.changes(np.maximum.accumulate(total), 0) > 0 for total in totals])


def undo_running(records: Records, skipped_steps: int) -> Records:
    """Turns running averages into each interval's own values.

    Averages of 1.0 s at step 10 and 0.75 s at step 20 give 0.5 s for steps 11 to 20. `skipped_steps` is how many steps
    at the start of an epoch the log leaves out of its average.
    """
    averages = _averages(records, skipped_steps)
    logged = averages.time if records.rate is None else records.rate
    rounding = stats.resolution_of(logged) / stats.median(logged) if np.ptp(logged) else 0
    keep = _far_enough_apart(averages, rounding)
    keep[keep] = _advancing(averages.select(keep))
    events = {name: values for name, values in records.columns() if name in ("skipped", "after_pause")}
    since_last_kept = {name: stats.changes(np.nancumsum(values)[keep], 0) for name, values in events.items()}
    records = replace(records.select(keep), **since_last_kept)
    time, count, fresh, work = averages.select(keep)
    steps = np.where(fresh, count, stats.changes(count, 0))

    def undone(average: Floats) -> Floats:
        return np.where(fresh, average, stats.changes(average * count, 0) / steps)

    return replace(
        records,
        steps=steps,
        rate=None if records.rate is None else work / undone(time),
        step_time_s=None if records.step_time_s is None else undone(time),
        data_time_s=None if records.data_time_s is None else undone(records.data_time_s),
    )


def is_running(records: Records, stamps: Sequence[Stamp], skipped_steps: int) -> bool:
    """Whether the values are running averages, in a format that has printed both; true if that cannot be decided."""
    time, count, fresh, _ = _averages(records, skipped_steps)
    later = np.flatnonzero(~fresh)
    moves = Moves(time[later - 1], time[later], count[later - 1], count[later])
    if records.step_time_s is not None and len(later) >= _LEAST_MOVES_FOR_THE_CLOCK:
        verdict = running_means.by_clock(moves, gaps_s(stamps)[later - 1], stamps[-1].resolution_s)
        if verdict is not None:
            return verdict
    return running_means.is_running_mean(moves, expected=True)


def from_means(records: Records) -> Records | None:
    """Makes records of the running means that stand beside each sampled step, as in timm's `Time: 0.50s (0.61s)`."""
    measure = records.mean_step_time_s if records.mean_rate is None else records.mean_rate
    if measure is None or records.step is None or np.isnan(measure).any():
        return None
    if records.rate is not None and records.mean_rate is None:
        return None
    means = replace(
        records, rate=records.mean_rate, step_time_s=records.mean_step_time_s, data_time_s=records.mean_data_time_s
    )
    counts_from_zero = records.step.min() == 0
    return undo_running(means, -1 if counts_from_zero else 0)


def _mean_pace(records: Records) -> float | None:
    """The mean time of a step, without each epoch's first line, which waits for the loader to start."""
    assert records.step is not None
    pace = records.step_time_s if records.rate is None else 1 / records.rate
    steps = stats.changes(records.step, np.inf)
    steps[records.epoch_starts()] = 0
    inner = steps > 0
    return stats.weighted_mean(pace[inner], steps[inner]) if pace is not None and inner.any() else None


def sample_misleads(sampled: Records, means: Records) -> bool:
    """Whether the logged steps differ from the mean of all steps, as when they miss the loader's stalls."""
    if sampled.rate is None and means.rate is not None:
        return True
    sampled_pace, true_pace = _mean_pace(sampled), _mean_pace(means)
    if not sampled_pace or not true_pace:
        return False
    return abs(sampled_pace / true_pace - 1) > SAMPLE_MAY_BE_OFF
