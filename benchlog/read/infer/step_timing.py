"""Which of a log's clocks and durations times its steps."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import agreement
from benchlog.model.readings import Claim
from benchlog.read.infer import times
from benchlog.read.infer.counting import Counting, Field, epoch_fields, with_role
from benchlog.read.infer.deduction import Deduction, Use, take_clock
from benchlog.read.infer.names import activity_in
from benchlog.read.infer.parts import WholeStep, is_longer, whole_step
from benchlog.read.infer.proof import are_alike
from benchlog.read.infer.rates import is_counted
from benchlog.read.infer.times import Clock, StepTime
from benchlog.read.infer.work import replace_rate, take_counted_work
from benchlog.stats import Flags

_MANY_PAUSES = 0.2  # at 0.4, a public MMClassification log keeps its evaluations, and is 42% too slow


def _take_step_time(deduction: Deduction, step_time: StepTime, fields: Sequence[Field], why: str) -> None:
    deduction.use(step_time.field, Use.STEP_TIME, why)
    deduction.columns["step_time_s"] = step_time.seconds
    if step_time.field.quantity.role == "time" and (data_times := with_role(fields, "data_time")):
        scale = step_time.seconds / np.where(step_time.field.values > 0, step_time.field.values, np.nan)
        factor = (data_times[0].quantity.seconds or step_time.factor) / step_time.factor
        deduction.columns["data_time_s"] = data_times[0].values * factor * scale


def _is_running(step_time: StepTime, counting: Counting) -> bool:
    return times.is_running_mean(step_time.seconds, counting, is_named_mean=step_time.field.quantity.is_mean)


def _weigh_contradiction(deduction: Deduction, ratio: float, step_time: Field, fields: Sequence[Field]) -> None:
    """Uses a clock that gives `ratio` times the logged step time. Where they are far apart, one was misread."""
    rate = deduction.used.get(Use.RATE)
    if 1 / agreement.FAR_APART < ratio < agreement.FAR_APART:
        deduction.doubts.append(f"Its clock gives {ratio:.2f}× the step time in {step_time.title}, and is used.")
    elif not rate or not is_counted(rate, fields, deduction.counting):
        deduction.rivals[Use.CLOCK].append(step_time)


def _time_beside_clock(deduction: Deduction, durations: Sequence[Field], clock: Clock, fields: Sequence[Field]) -> None:
    """Takes a logged time that the clock confirms, since it has more digits. Else the clock times the steps."""
    counting = deduction.counting
    contradicted = []
    for field in durations:
        for step_time in times.step_times(field, counting):
            ratio = times.ratio_to_clock(step_time.seconds, clock, counting)
            if not times.agrees(ratio, clock):
                if ratio and field.quantity.covers == "step" and not field.quantity.is_mean:
                    contradicted.append((ratio, field))
            elif field.quantity.is_mean or _is_running(step_time, counting):
                deduction.claims.append(Claim("total", field.title, float(step_time.seconds[clock.spans.later[-1]])))
                return
            else:
                _take_step_time(deduction, step_time, fields, f"which the clock shows to be {step_time.why}")
                return
    if contradicted:
        _weigh_contradiction(deduction, *contradicted[0], fields)


def _is_of_one_step(duration: Field, fields: Sequence[Field]) -> bool:
    """Whether a duration is that of one step, by its name.

    By custom, a time that stands beside the loader's is a step's too.
    """
    return (
        duration.quantity.role == "rate" or duration.quantity.covers == "step" or bool(with_role(fields, "data_time"))
    )


def _without_paused_steps(step_time: StepTime, after_pause: Flags) -> StepTime:
    """Leaves out the times that include an evaluation, where they are too many to stand out as stalls."""
    paused, others = step_time.seconds[after_pause], step_time.seconds[~after_pause]
    if np.count_nonzero(paused > 0) < _MANY_PAUSES * len(after_pause) or not np.any(others > 0):
        return step_time
    if agreement.is_near(np.nanmedian(paused) / np.nanmedian(others)):
        return step_time
    return step_time._replace(seconds=np.where(after_pause, np.nan, step_time.seconds))


def _time_without_clock(deduction: Deduction, field: Field, fields: Sequence[Field]) -> None:
    counting = deduction.counting
    step_time = next(times.step_times(field, counting))
    is_running = _is_running(step_time, counting)
    if is_running and "rate" in deduction.columns and deduction.meaning.basis != "running":
        return
    why = f"taken for {step_time.why}"
    if is_running:
        deduction.meaning = replace(deduction.meaning, basis="running")
        why += ", a running mean"
    else:
        step_time = _without_paused_steps(step_time, counting.after_pause)
    _take_step_time(deduction, step_time, fields, why)
    if not _is_of_one_step(field, fields) and counting.usual_gap() > 1:
        deduction.doubts.append(f"It has no clock, and {field.title} was taken for {step_time.why}.")


def _rivals_of_step_time(durations: Sequence[Field], counting: Counting) -> list[Field]:
    """Finds the other times that could be the step's, and cannot be read to agree with the first.

    They are named as much like it, or else name nothing and are longer.
    """
    first, *others = durations
    seconds = next(times.step_times(first, counting)).seconds

    def may_hold_the_first(other: Field) -> bool:
        is_plain = not other.quantity.is_mean and not activity_in(other.name)
        return is_plain and bool(np.nanmedian(next(times.step_times(other, counting)).seconds) > np.nanmedian(seconds))

    peers = (one for one in others if times.unlikeliness(one) == times.unlikeliness(first) or may_hold_the_first(one))
    return [one for one in peers if not any(are_alike(way.seconds, seconds) for way in times.step_times(one, counting))]


def _best_time_without_clock(
    deduction: Deduction, durations: Sequence[Field], whole: WholeStep | None, fields: Sequence[Field]
) -> None:
    """Takes the first of the durations. Beside a rate, one that is in doubt is left out."""
    rivals = [] if whole else _rivals_of_step_time(durations, deduction.counting)
    is_of_other_work = not whole and durations[0].quantity.role == "time" and durations[0].names_other_work
    if (rivals or is_of_other_work) and "rate" in deduction.columns:  # which needs no step time
        return
    if is_of_other_work:
        deduction.doubts.append(f"It has no clock, and {durations[0].title} may time something other than a step.")
    deduction.rivals[Use.STEP_TIME] = rivals
    _time_without_clock(deduction, durations[0], fields)
    if whole and whole.doubt and "rate" not in deduction.columns:
        deduction.doubts.append(whole.doubt)


def has_a_row_an_epoch(counting: Counting, fields: Sequence[Field]) -> bool:
    """Whether the epoch goes up by one wherever the step changes."""
    if not (epochs := epoch_fields(fields)):
        return False
    known = ~np.isnan(epochs[0].values) & ~np.isnan(counting.step)
    rises, moves = np.diff(epochs[0].values[known]), np.diff(counting.step[known])
    return bool(np.any(rises == 1) and not np.any((rises == 0) & (moves != 0)))


def take_step_time_of_epochs(deduction: Deduction, fields: Sequence[Field]) -> None:
    """Takes the time of a step from a line that is printed once an epoch, if it is named as a step's."""
    _, durations = times.clocks_and_durations(fields, deduction.counting)
    named = [field for field in durations if field.quantity.role == "time" and field.quantity.covers == "step"]
    if named and not any(is_longer(part, named[0]) for part in with_role(fields, "part_time")):
        _take_step_time(deduction, next(times.step_times(named[0], deduction.counting)), fields, "by its name")


def take_times(deduction: Deduction, fields: Sequence[Field]) -> None:
    counting = deduction.counting
    clocks, durations = times.clocks_and_durations(fields, counting)
    if not has_a_row_an_epoch(counting, fields):  # the time of the epoch so far
        clocks += [field for field in with_role(fields, "epoch_time") if times.is_cumulative(field, counting)]
    clock = take_clock(deduction, clocks, is_alone=not durations and "rate" not in deduction.columns)
    if counting.field.quantity.role != "step":
        return
    if clock and (rate := deduction.used.get(Use.RATE)):
        if work := times.work_behind_mean(rate, clock, counting):
            replace_rate(deduction, rate, work)
        elif deduction.meaning.basis == "running" and times.is_of_each_interval(rate, clock, counting):
            deduction.use(rate, Use.RATE, "which settles, but follows the clock")
            deduction.meaning = replace(deduction.meaning, basis="interval")
        take_counted_work(deduction, rate, clock, fields)
    if not clock and has_a_row_an_epoch(counting, fields):  # any other time is the epoch's
        durations = [field for field in durations if _is_of_one_step(field, fields)]
    if whole := whole_step(durations, fields, counting):
        durations.insert(0, whole.field)
    if clock:
        _time_beside_clock(deduction, durations, clock, fields)
    elif durations:
        _best_time_without_clock(deduction, durations, whole, fields)
