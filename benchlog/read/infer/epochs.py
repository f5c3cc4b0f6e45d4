"""Timing epochs, in a log whose steps cannot be timed."""

import math
import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import agreement, stats, units
from benchlog.model.records import Records
from benchlog.read.infer import times
from benchlog.read.infer.counting import Counting, Field, epoch_fields
from benchlog.read.infer.deduction import CannotInfer, Deduction, Rows, Use, measured_rows, take_clock
from benchlog.read.infer.names import activity_in
from benchlog.read.infer.parts import in_seconds
from benchlog.read.infer.proof import Undecided, are_alike, judge
from benchlog.read.infer.scales import to_scale, unrounded_epochs
from benchlog.read.infer.times import Clock, StepTime

_SIGNS_OF_TRAINING = ("loss", "training", "reward", "evaluation", "epoch_time")
_MOST_UNNAMED_RANKS = 8  # the GPUs of a node. A time that comes more often in an epoch is a step's
_LEAST_SHARE_OF_CLOCK = 0.5  # a judgement: validation seldom takes longer than training
_LEAST_SHARE_IF_NAMED = 0.1  # a judgement: its name vouches for it, so the clock only rules out another unit
_LEAST_RISES_A_FALL = 2  # a restart makes it fall. At 1, a public table whose epochs keep going back gets a figure


def epoch_counter(fields: Sequence[Field]) -> Field:
    """Finds the field that says which epoch is under way.

    In a table of whole runs, `epochs` is a setting and no counter.
    """
    for field in epoch_fields(fields):
        moves = np.diff(field.values[~np.isnan(field.values)])
        rises = moves[moves > 0]
        falls_often = len(rises) < _LEAST_RISES_A_FALL * np.count_nonzero(moves < 0)
        if not len(rises) or falls_often or np.nanmin(field.values) < 0:
            continue
        is_a_setting = field.name.lower().endswith("epochs") and not field.total and stats.median(rises) > 1
        is_one_jump = len(rises) == 1 and rises[0] > 1  # from epoch 0 to 8 may be a resume, days later
        if not is_a_setting and not is_one_jump:
            return field
    raise CannotInfer("has no step or epoch that rises")


def _has_fractions(epoch: Field) -> bool:
    return bool(np.any(epoch.values % 1 > 0))


def with_exact_fractions(rows: Rows) -> tuple[Rows, list[str]]:
    """Scales the fields, and undoes the rounding of an epoch such as 0.29. Also returns the doubt that is left."""
    rows = rows._replace(fields=list(map(to_scale, rows.fields)))
    counter = epoch_counter(rows.fields)
    if not _has_fractions(counter):
        return rows, []
    values, error = unrounded_epochs(counter.values)
    fields = [field._replace(values=values) if field is counter else field for field in rows.fields]
    doubt = f"{counter.title} is rounded, and rises unevenly or too little."
    return rows._replace(fields=fields), [doubt] if error > agreement.MOST_ROUNDING_SHARE else []


def _epoch_starts(counter: Field) -> stats.Indices:
    return np.flatnonzero(stats.changes(stats.filled_forward(counter.values), np.nan) != 0)


def _first_values(field: Field, starts: stats.Indices) -> Field:
    """Reduces a field to its first known value in each epoch."""
    rows = np.arange(len(field.values))
    firsts = np.minimum.reduceat(np.where(np.isnan(field.values), len(rows), rows), starts)
    return field._replace(values=np.append(field.values, np.nan)[firsts])


def _repeats(field: Field, epochs: int) -> float:
    """Counts the different values that a time has in an epoch. Several are those of steps, or of ranks.

    A clock counts as one, and as endless where it starts again with each epoch.
    """
    moves = np.diff(field.values[~np.isnan(field.values)])
    falls, repeats = np.count_nonzero(moves < 0), round((np.count_nonzero(moves) + 1) / epochs)
    if field.quantity.role not in ("time", "epoch_time") or field.is_stamp or falls < epochs / 2:
        return 1
    return math.inf if falls < epochs and repeats > 2 else repeats


def _a_row_an_epoch(rows: Rows) -> tuple[Rows, set[str]]:
    """Reduces the rows to one for each epoch.

    Also names the times that came several times an epoch, and may be of steps.
    """
    starts = _epoch_starts(epoch_counter(rows.fields))
    repeats = [(field, 1 if rows.has_ranks else _repeats(field, len(starts))) for field in rows.fields]
    fields = [_first_values(field, starts) for field, count in repeats if count <= _MOST_UNNAMED_RANKS]
    after_pause = stats.changes(np.cumsum(rows.after_pause)[starts], 0) > 0
    repeated = {field.name for field, count in repeats if count > 1}
    return rows._replace(positions=rows.positions[starts], fields=fields, after_pause=after_pause), repeated


def _is_of_training(field: Field) -> bool:
    return bool(re.fullmatch(r"(?:(?:t|epochs?) )?(?:train\w*|trn?)(?: epochs?)?", activity_in(field.name)))


def _is_named(field: Field) -> bool:
    return field.quantity.role == "epoch_time" or _is_of_training(field)


def _unlikeliness(field: Field) -> tuple[bool, ...]:
    return field.quantity.is_mean, not _is_of_training(field), not _is_named(field), field.names_other_work


def _rivals(durations: Sequence[Field]) -> list[Field]:
    """Finds the other times that are named as much like an epoch's as the first, and differ from it."""
    first, *others = durations
    peers = (one for one in others if _unlikeliness(one) == _unlikeliness(first))
    return [one for one in peers if not are_alike(in_seconds(one), in_seconds(first))]


def _clocks_and_durations(fields: Sequence[Field], counting: Counting) -> tuple[list[Field], list[Field]]:
    """Sorts the times into clocks and durations. Of those, the training's own comes first, and then the epoch's."""
    clocks, durations = times.clocks_and_durations(fields, counting, ("time", "epoch_time"))
    unbound = [one for one in durations if one.quantity.role != "rate" and one.quantity.covers != "step"]
    wanted = [one for one in unbound if _is_named(one) or not one.quantity.may_be_part]
    return clocks, sorted(wanted, key=_unlikeliness)


def _time_beside_clock(deduction: Deduction, durations: Sequence[Field], clock: Clock) -> StepTime | None:
    """Chooses a logged duration of the epoch that the clock allows.

    The clock may be longer, since it includes validation.
    """
    for field in durations:
        least_share = _LEAST_SHARE_IF_NAMED if _is_named(field) else _LEAST_SHARE_OF_CLOCK
        for time in times.step_times(field, deduction.counting):
            ratio = times.ratio_to_clock(time.seconds, clock, deduction.counting)
            if not field.quantity.is_mean and (times.agrees(ratio, clock) or 1 < ratio <= 1 / least_share):
                return time
    if named := [field for field in durations if _is_named(field) and not field.quantity.is_mean]:
        deduction.doubts.append(f"Its clock contradicts {named[0].title}, and is used.")
    return None


def _time_without_clock(deduction: Deduction, field: Field) -> StepTime:
    counting = deduction.counting
    time = next(times.step_times(field, counting))
    usual = float(np.nanmedian(field.values))
    if field.quantity.is_mean and times.is_running_mean(time.seconds, counting, is_named_mean=True):
        deduction.meaning = replace(deduction.meaning, basis="running")
    if not usual:  # the others are the slow ones, such as the first
        raise CannotInfer("mostly reads 0, which is no time")
    if not _is_named(field) and (field.names_other_work or "latency" in field.name.lower()):
        raise Undecided(f"has no clock, and {field.title} may time something other than an epoch")
    if counting.usual_gap() > 1 and field.quantity.role != "epoch_time":
        deduction.doubts.append(f"It has no clock, and {field.title} may cover all epochs since the last line.")
    elif stats.resolution_of(field.values) / 2 > agreement.MOST_ROUNDING_SHARE * usual:
        deduction.doubts.append(f"It has no clock, and {field.title} has a single digit.")
        deduction.meaning = replace(deduction.meaning, is_coarse=usual <= 1 <= stats.resolution_of(field.values))
    return time


def _validation(rows: Rows, deduction: Deduction, time: StepTime | None) -> str:
    """Words that the time of an epoch includes validation, or that it may. Empty where nothing suggests that."""
    validates = any(field.quantity.role == "evaluation" for field in rows.fields)
    always_pauses = rows.after_pause.any() and not deduction.counting.after_pause.any()
    if not validates and not always_pauses:
        return ""
    activity = "validates" if validates else "validates or saves"
    if not time:
        return f"Each epoch also {activity}, which its time includes."
    if _is_of_training(time.field):
        return ""
    clock = deduction.clock
    if clock and times.ratio_to_clock(time.seconds, clock, deduction.counting) > 1 + agreement.TOLERANCE:
        return ""
    return f"Each epoch also {activity}, which {time.field.title} may include."


def _shows_training(rows: Rows, durations: Sequence[Field]) -> bool:
    return rows.says_training or bool(durations) or any(one.quantity.role in _SIGNS_OF_TRAINING for one in rows.fields)


def of_epochs(rows: Rows) -> tuple[Records, Deduction]:
    """Times the epochs of a log. Each record's step is then an epoch."""
    rows, doubts = with_exact_fractions(rows)
    rows, repeated = _a_row_an_epoch(rows)
    counter = epoch_counter(rows.fields)
    counting = Counting(counter, None, rows.after_pause, starts_over=False).across_constant_pauses()
    clocks, durations = _clocks_and_durations(rows.fields, counting)
    if not _shows_training(rows, durations):
        raise CannotInfer("has no loss, and nothing else says that it trains")
    deduction = Deduction(counting=counting, columns={"step": counter.values}, doubts=doubts)
    deduction.meaning = replace(deduction.meaning, unit=units.EPOCHS, may_count_epochs=True)
    deduction.use(counter, Use.COUNTER, "since no step can be timed")
    if clock := take_clock(deduction, clocks, is_alone=not durations):
        time = _time_beside_clock(deduction, durations, clock)
    elif durations and not _has_fractions(counter):
        time = _time_without_clock(deduction, durations[0])
        deduction.rivals[Use.EPOCH_TIME] = _rivals(durations)
        if time.field.name in repeated:
            deduction.doubts.append(f"{time.field.title} comes several times an epoch, and was taken for each rank's.")
    else:
        raise CannotInfer("has no timestamp, elapsed time, duration or rate")
    if time:
        deduction.use(time.field, Use.EPOCH_TIME)
        deduction.columns["step_time_s"] = time.seconds
    elif clock:
        deduction.doubts += times.doubts_of(clock, counting)
    judge(deduction, rows)
    if counter.total:
        deduction.facts["total_epochs"] = int(counter.total)
    deduction.validation = _validation(rows, deduction, time)
    return measured_rows(rows, deduction.columns), deduction
