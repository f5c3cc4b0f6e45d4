"""From a log's recurring numbers to records, by holding its counter, clock, times and rates against each other."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import agreement, stats, units
from benchlog.model.records import Records
from benchlog.read.infer import times
from benchlog.read.infer.counting import (
    UNNAMED_PRIORITY,
    Counting,
    Field,
    counting_of,
    epoch_fields,
    steps_an_epoch,
    with_role,
)
from benchlog.read.infer.deduction import CannotInfer, Deduction, Rows, Use, measured_rows
from benchlog.read.infer.epochs import of_epochs
from benchlog.read.infer.proof import Undecided, judge
from benchlog.read.infer.rates import may_be_of_validation, rate_and_rivals
from benchlog.read.infer.scales import to_scale
from benchlog.read.infer.step_timing import has_a_row_an_epoch, take_step_time_of_epochs, take_times
from benchlog.read.infer.timers import inferred_timers
from benchlog.read.infer.work import take_work, with_timesteps

_LARGEST_USUAL_BATCH = 4096  # a judgement: more samples a count are an epoch's. Darknet's bare counter needs this test
_LEAST_ROWS_BESIDE_A_SUMMARY = 4  # three step rows, and the closing one


def shows_training(fields: Sequence[Field]) -> bool:
    """Whether the names show training: a loss, a learning rate, a reward, epochs with steps, or steps with a speed."""
    quantities = [field.quantity for field in fields]
    roles = {quantity.role for quantity in quantities}
    has_speed = any((one.role == "rate" and one.unit) or one.covers == "step" for one in quantities)
    return bool(roles & {"loss", "training", "reward"}) or {"epoch", "step"} <= roles or (has_speed and "step" in roles)


def _counts_batches(fields: Sequence[Field], counting: Counting) -> bool:
    """Whether a count of samples grows by about a batch with each step."""
    rises = (counting.spans(field.values).change(field.values) for field in with_role(fields, "work"))
    return any(len(own) and 0 < stats.median(own) <= _LARGEST_USUAL_BATCH for own in rises)


def _counts_updates(counting: Counting) -> bool | None:
    """Whether the counter counts updates, as one that runs through all epochs does. The loader's starts over."""
    may_start_over = counting.starts_over or (counting.epoch is not None and not np.ptp(counting.epoch))
    is_named_for_updates = counting.field.quantity.priority == 0
    may_count_batches = may_start_over or "batch" in counting.field.name.lower()
    return True if is_named_for_updates or not may_count_batches else None


def _take_counter(deduction: Deduction, fields: Sequence[Field]) -> None:
    counting = deduction.counting
    counter = counting.field
    deduction.use(counter, Use.COUNTER, "which rises" + (" within each epoch" if counting.starts_over else ""))
    deduction.columns["step"] = counting.step
    if counting.epoch is not None:
        deduction.columns["epoch"] = counting.epoch
    if counter.resolution > agreement.MOST_ROUNDING_SHARE * counting.usual_gap():
        deduction.doubts.append(
            f"{counter.title} is rounded to {counter.resolution:,.0f}, and rises unevenly or too little."
        )
    if counter.quantity.role != "step":
        return
    has_no_name = counter.quantity.priority == UNNAMED_PRIORITY
    deduction.meaning = replace(
        deduction.meaning, counts_updates=_counts_updates(counting), counter_has_no_name=has_no_name
    )
    if has_no_name and counter.total and counting.usual_gap() > 1:
        deduction.facts["counter_total"] = int(counter.total)
    if counter.total and counting.epoch is None:
        deduction.facts["total_steps"] = int(counter.total)
    elif counting.starts_over:
        deduction.facts["epoch_steps"] = int(counter.total or np.nanmax(counting.step))
    is_bare = has_no_name and counting.epoch is None and counting.usual_gap() == 1
    if is_bare and not _counts_batches(fields, counting):
        deduction.meaning = replace(deduction.meaning, may_count_epochs=True)
        deduction.doubts.append("Its counter has no name, and may count epochs.")


def _take_epochs_length(deduction: Deduction, fields: Sequence[Field]) -> None:
    counting = deduction.counting
    fractions = [field for field in with_role(fields, "epoch") if np.any(field.values % 1 > 0)]
    if not fractions or counting.starts_over or counting.field.quantity.role != "step":
        return
    rows = np.flatnonzero(~np.isnan(fractions[0].values) & ~np.isnan(counting.step))
    if len(rows) and (steps := steps_an_epoch(counting.step[rows[-1]], fractions[0].values[rows[-1]])):
        deduction.facts["epoch_steps"] = steps


def _take_rate(deduction: Deduction, rates: Sequence[Field], fields: Sequence[Field]) -> None:
    field, deduction.rivals[Use.RATE] = rate_and_rivals(rates, fields, deduction.counting)
    quantity = field.quantity
    time = stats.reciprocal(field.values)
    is_running = times.is_running_mean(time, deduction.counting, is_named_mean=quantity.is_mean)
    deduction.use(field, Use.RATE, "a running mean, since it settles" if is_running else "")
    deduction.columns["rate"] = field.values
    deduction.meaning = replace(
        deduction.meaning,
        unit=quantity.unit or units.SAMPLES,
        scope="device" if quantity.is_per_device else "global",
        scope_is_guess=not quantity.is_per_device and not quantity.is_of_the_job,
        is_per_node=quantity.is_per_node,
        basis="running" if is_running else "interval",
    )
    if not quantity.unit:
        deduction.doubts.append(f"{field.title} has no unit, and was taken for samples a second.")


def _take_speed(deduction: Deduction, fields: Sequence[Field]) -> None:
    """Chooses what gives the speed: a rate with a unit, a step time or the clock, and last a rate without a unit."""
    counter = deduction.counting.field
    rates = [field for field in with_role(fields, "rate") if field.quantity.unit != units.STEPS]
    if counter.quantity.role == "epoch" or has_a_row_an_epoch(deduction.counting, fields):
        rates = [field for field in rates if not may_be_of_validation(field)]
    with_unit = [field for field in rates if field.quantity.unit]
    if with_unit:
        _take_rate(deduction, with_unit, fields)
    if counter.quantity.role != "epoch":
        take_times(deduction, fields)
    elif not with_unit:
        take_step_time_of_epochs(deduction, fields)
    columns = deduction.columns
    if counter.quantity.role == "work" and "clock_s" in columns:
        deduction.drop_rate()
        deduction.meaning = replace(deduction.meaning, unit=counter.quantity.unit, basis="interval", counts_work=True)
    elif counter.quantity.role != "step":
        del columns["step"]
        columns.pop("epoch", None)
    if rates and not columns.keys() & {"rate", "step_time_s", "clock_s"}:
        _take_rate(deduction, rates, fields)


def _counting(rows: Rows) -> Counting:
    counting = counting_of(rows.fields, rows.after_pause)
    if not counting:
        raise CannotInfer("has no step counter that rises")
    if counting.epoch is not None and not counting.starts_over:
        undivided = counting._replace(epoch=None)
        if counting.has_far_fewer_spans(undivided):  # an epoch is shorter than the gap between lines
            counting = undivided
    return counting.across_constant_pauses()


def _without_summaries(fields: Sequence[Field], counting: Counting) -> list[Field]:
    """Leaves out each time or rate that only a closing row has, where other rows have their own."""
    if np.count_nonzero(~np.isnan(counting.step)) < _LEAST_ROWS_BESIDE_A_SUMMARY:
        return list(fields)
    speeds = [field for field in fields if field.quantity.role in ("rate", "time")]
    closing = {field.name for field in speeds if np.count_nonzero(field.values > 0) == 1}
    return [field for field in fields if field.name not in closing or len(closing) == len(speeds)]


def of_steps(rows: Rows) -> tuple[Records, Deduction]:
    """Times the steps of a log."""
    if not rows.says_training and not shows_training(rows.fields):
        raise CannotInfer("has no loss and no rate with a unit")
    rows = rows._replace(fields=with_timesteps(list(map(to_scale, rows.fields))))
    counting = _counting(rows)
    includes_pauses = rows.after_pause.any() and not counting.after_pause.any()
    rows = rows._replace(fields=_without_summaries(rows.fields, counting))
    deduction = Deduction(counting=counting)
    _take_counter(deduction, rows.fields)
    _take_epochs_length(deduction, rows.fields)
    _take_speed(deduction, rows.fields)
    take_work(deduction, rows.fields, rows.wanted_unit)
    judge(deduction, rows)
    columns = deduction.columns
    if not columns.keys() & {"rate", "step_time_s", "clock_s"}:
        raise CannotInfer("has no timestamp, elapsed time, step time or rate")
    if includes_pauses and deduction.rests_on_the_clock:
        deduction.doubts.append("It evaluates or saves between all its lines, so the clock's times include that.")
    if deduction.clock and deduction.rests_on_the_clock:
        deduction.doubts += times.doubts_of(deduction.clock, counting)
    if deduction.meaning.basis == "running" and not counting.starts_over:
        columns.pop("epoch", None)  # the mean goes on, as the counter does
    if rows.wants_timers:
        step_time = deduction.used.get(Use.STEP_TIME)
        deduction.timers = [inferred_timers(rows.fields, counting, rows.positions, step_time)]
    return measured_rows(rows, columns), deduction


def interpret(rows: Rows) -> tuple[Records, Deduction]:
    """Times the steps, or else the epochs."""
    try:
        return of_steps(rows)
    except CannotInfer as error:
        if isinstance(error, Undecided) or not epoch_fields(rows.fields):
            raise
    return of_epochs(rows)
