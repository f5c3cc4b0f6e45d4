"""From a log's recurring numbers to records, by holding its counter, clock, times and rates against each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.formats.registry import shared_metrics
from benchlog.model.facts import HeaderFacts, Source
from benchlog.model.metrics import Metric
from benchlog.model.notes import note
from benchlog.model.readings import Claim, Meaning, Reading
from benchlog.model.records import Records
from benchlog.read.infer import times
from benchlog.read.infer.counting import UNNAMED_RANK, Counting, Field, counting_of, steps_an_epoch, with_role
from benchlog.read.infer.parts import whole_step
from benchlog.read.infer.scales import to_scale
from benchlog.read.infer.times import Clock, StepTime
from benchlog.read.patterns.columns import usable_records
from benchlog.stats import Flags, Floats, follows_any
from benchlog.wording import listing

_SAY_IT = "Say what its numbers are with --pattern, or with a format in benchlog.toml."
_MOST_ROUNDING_SHARE = 0.05
_WORK_FACTS = {units.TOKENS: "tokens_per_step", units.SAMPLES: "samples_per_update"}


class LackingError(Exception):
    """The numbers do not show a speed. The message says what they lack."""


class Rows(NamedTuple):
    positions: Floats
    fields: Sequence[Field]
    after_pause: Flags


class Inference(Struct, kw_only=True):
    """What has been understood of a log's fields so far."""

    counting: Counting
    clock: Clock | None = None
    meaning: Meaning = Meaning()
    columns: dict[str, Floats] = {}
    facts: HeaderFacts = {}
    claims: list[Claim] = []
    used: list[str] = []
    reasons: list[str] = []
    doubts: list[str] = []

    def use(self, field: Field, what: str, why: str = "") -> None:
        self.used.append(f"{field.title} as {what}")
        self.reasons.append(f"{what}: {field.title}{why and ', ' + why}")

    def describe(self, reading: Reading) -> None:
        """Adds all but the records to a reading."""
        path = reading.source.path
        reading.meaning = self.meaning
        reading.facts.fill(Source.HEADER, self.facts)
        reading.claims += self.claims
        reading.reasons = self.reasons
        reading.notes = [note("inferred", f"It was read with {listing(self.used)}.", path)]
        reading.notes += [note("unconfirmed", doubt, path, advice=_SAY_IT) for doubt in self.doubts]


def shows_training(fields: Sequence[Field]) -> bool:
    quantities = [field.quantity for field in fields]
    roles = {quantity.role for quantity in quantities}
    has_speed = any((one.role == "rate" and one.unit) or one.covers == "step" for one in quantities)
    return bool(roles & {"loss", "training"}) or {"epoch", "step"} <= roles or (has_speed and "step" in roles)


def _take_counter(inference: Inference) -> None:
    counting = inference.counting
    counter = counting.field
    inference.use(counter, "the counter", "which rises" + (" within each epoch" if counting.starts_over else ""))
    inference.columns["step"] = counting.step
    if counting.epoch is not None:
        inference.columns["epoch"] = counting.epoch
    if counter.resolution > _MOST_ROUNDING_SHARE * counting.usual_gap():
        inference.doubts.append(
            f"{counter.title} is rounded to {counter.resolution:,.0f}, and rises unevenly or too little."
        )
    if counter.quantity.role != "step":
        return
    if counter.total and counting.epoch is None:
        inference.facts["total_steps"] = int(counter.total)
    elif counting.starts_over:
        inference.facts["epoch_steps"] = int(counter.total or np.nanmax(counting.step))
    if counter.quantity.rank == UNNAMED_RANK and counting.epoch is None and counting.usual_gap() == 1:
        inference.doubts.append("Its counter has no name, and may count epochs.")


def _take_epochs_length(inference: Inference, fields: Sequence[Field]) -> None:
    counting = inference.counting
    fractions = [field for field in with_role(fields, "epoch") if np.any(field.values % 1 > 0)]
    if not fractions or counting.starts_over or counting.field.quantity.role != "step":
        return
    rows = np.flatnonzero(~np.isnan(fractions[0].values) & ~np.isnan(counting.step))
    if len(rows) and (steps := steps_an_epoch(counting.step[rows[-1]], fractions[0].values[rows[-1]])):
        inference.facts["epoch_steps"] = steps


def _take_clock(inference: Inference, fields: Sequence[Field]) -> Clock | None:
    """Takes the best clock among the fields that grow."""
    counting = inference.counting
    clock = times.best_clock(fields, counting)
    if not clock:
        return None
    inference.clock = clock
    inference.use(clock.field, "the clock", "which grows with the counter")
    inference.columns["clock_s"] = clock.seconds
    inference.meaning = replace(inference.meaning, clock_resolution_s=clock.resolution_s)
    if counting.after_pause.any():
        inference.columns["after_pause"] = counting.after_pause.astype(np.float64)
    return clock


def _take_step_time(inference: Inference, step_time: StepTime, fields: Sequence[Field], why: str) -> None:
    inference.use(step_time.field, "the step time", why)
    inference.columns["step_time_s"] = step_time.seconds
    if step_time.field.quantity.role == "time" and (data_times := with_role(fields, "data_time")):
        scale = step_time.seconds / np.where(step_time.field.values > 0, step_time.field.values, np.nan)
        factor = (data_times[0].quantity.seconds or step_time.factor) / step_time.factor
        inference.columns["data_time_s"] = data_times[0].values * factor * scale


def _is_running(step_time: StepTime, counting: Counting) -> bool:
    return times.is_running_mean(step_time.seconds, counting, is_named_mean=step_time.field.quantity.is_mean)


def _time_beside_clock(inference: Inference, durations: Sequence[Field], clock: Clock, fields: Sequence[Field]) -> None:
    """Takes a logged time that the clock confirms, since it has more digits. Else the clock times the steps."""
    counting = inference.counting
    stated = None
    for field in durations:
        for step_time in times.step_times(field, counting):
            ratio = times.ratio_to_clock(step_time.seconds, clock, counting)
            if not times.agrees(ratio, clock):
                if not stated and field.quantity.covers == "step" and not field.quantity.is_mean:
                    stated = f"Its clock gives {ratio:.2f}× the step time in {field.title}, and is used."
            elif field.quantity.is_mean or _is_running(step_time, counting):
                inference.claims.append(Claim("total", field.title, float(step_time.seconds[clock.spans.later[-1]])))
                return
            else:
                _take_step_time(inference, step_time, fields, f"which the clock shows to be {step_time.why}")
                return
    inference.doubts += filter(None, [stated])


def _time_without_clock(inference: Inference, field: Field, fields: Sequence[Field]) -> None:
    counting, quantity = inference.counting, field.quantity
    step_time = next(times.step_times(field, counting))
    is_running = _is_running(step_time, counting)
    if is_running and "rate" in inference.columns and inference.meaning.basis != "running":
        return
    if is_running:
        inference.meaning = replace(inference.meaning, basis="running")
    _take_step_time(inference, step_time, fields, f"taken for {step_time.why}" + ", a running mean" * is_running)
    # By custom, a time that stands beside the loader's is a step's.
    is_per_step = quantity.role == "rate" or quantity.covers == "step" or with_role(fields, "data_time")
    if not is_per_step and counting.usual_gap() > 1:
        inference.doubts.append(f"It has no clock, and {field.title} was taken for {step_time.why}.")
    elif quantity.role == "time" and not quantity.seconds and np.nanmedian(field.values) > 20:
        inference.doubts.append(f"It has no clock, and {field.title} has no unit and was taken for seconds.")


def _take_rate(inference: Inference, field: Field) -> None:
    quantity = field.quantity
    time = 1 / np.where(field.values > 0, field.values, np.nan)
    is_running = times.is_running_mean(time, inference.counting, is_named_mean=quantity.is_mean)
    inference.use(field, "the rate", "a running mean, since it settles" if is_running else "")
    inference.columns["rate"] = field.values
    inference.meaning = replace(
        inference.meaning,
        unit=quantity.unit or units.SAMPLES,
        scope="device" if quantity.is_per_device else "global",
        scope_is_guess=not quantity.is_per_device,
        basis="running" if is_running else "interval",
    )
    if not quantity.unit:
        inference.doubts.append(f"{field.title} has no unit, and was taken for samples a second.")


def _replace_rate(inference: Inference, rate: Field, work: float) -> None:
    """Replaces a mean since the start, which includes every pause, by the clock and the work of a step."""
    kind = units.kind(rate.quantity.unit)
    if not kind or kind not in _WORK_FACTS or rate.quantity.is_per_device:
        return
    del inference.columns["rate"]
    inference.facts[_WORK_FACTS[kind]] = work
    inference.meaning = replace(inference.meaning, basis="interval")
    inference.reasons.append(f"the work of a step: {work:,g}, since {rate.title} × the clock ÷ the counter is constant")


def _counts_gpus(ratio: float) -> bool:
    """Whether a ratio is a likely GPU count. A clock that is a little off would make 63 of 64."""
    count = round(ratio)
    return count > 1 and abs(ratio - count) < 0.1 and (count <= 8 or count % 4 == 0)


def _take_counted_work(inference: Inference, rate: Field, clock: Clock, fields: Sequence[Field]) -> None:
    """Makes a witness of a count of all the job's samples or tokens. Beside one device's rate, it gives the GPUs."""
    kind = units.kind(rate.quantity.unit)
    counts = [field for field in with_role(fields, "work") if units.kind(field.quantity.unit) == kind]
    if not counts or inference.meaning.basis == "running" or "rate" not in inference.columns:
        return
    work, seconds = clock.spans.change(counts[0].values), clock.spans.change(clock.seconds)
    logged = rate.values[clock.spans.later]
    known = (work > 0) & (logged > 0)
    if np.count_nonzero(known) < max(2, 0.9 * len(known)) or stats.total(seconds[known]) < 20 * clock.resolution_s:
        return
    counted = stats.total(work[known]) / stats.total(seconds[known])
    inference.claims.append(Claim("clock", counts[0].title, rate=counted, is_closing=True, includes_pauses=True))
    timed = known & (seconds > 0)
    devices = stats.median(work[timed] / seconds[timed] / logged[timed])
    if rate.quantity.is_per_device and _counts_gpus(devices):
        inference.facts["gpus"] = round(devices)
        inference.reasons.append(f"the GPUs: {devices:.0f}, since {counts[0].title} grows that much faster")


def _take_times(inference: Inference, fields: Sequence[Field]) -> None:
    counting = inference.counting
    clocks, durations = times.clocks_and_durations(fields, counting)
    clock = _take_clock(inference, clocks)
    if counting.field.quantity.role != "step":
        return
    rates = [field for field in with_role(fields, "rate") if field.values is inference.columns.get("rate")]
    if clock and rates and (work := times.work_behind_mean(rates[0], clock, counting)):
        _replace_rate(inference, rates[0], work)
    if clock and rates:
        _take_counted_work(inference, rates[0], clock, fields)
    if whole := whole_step(durations, fields, counting):
        durations.insert(0, whole.field)
    if clock:
        _time_beside_clock(inference, durations, clock, fields)
    elif durations:
        _time_without_clock(inference, durations[0], fields)
        if whole and whole.doubt and "rate" not in inference.columns:
            inference.doubts.append(whole.doubt)


def _take_speed(inference: Inference, fields: Sequence[Field]) -> None:
    counter = inference.counting.field
    rates = [field for field in with_role(fields, "rate") if field.quantity.unit != units.STEPS]
    with_unit = [field for field in rates if field.quantity.unit]
    if with_unit:
        _take_rate(inference, with_unit[0])
    if counter.quantity.role != "epoch":
        _take_times(inference, fields)
    columns = inference.columns
    if counter.quantity.role == "work" and "clock_s" in columns:
        columns.pop("rate", None)
        inference.meaning = replace(inference.meaning, unit=counter.quantity.unit, basis="interval", counts_work=True)
    elif counter.quantity.role != "step":
        del columns["step"]
        columns.pop("epoch", None)
    if rates and not columns.keys() & {"rate", "step_time_s", "clock_s"}:
        _take_rate(inference, rates[0])


def _has_far_fewer_spans(counting: Counting, other: Counting) -> bool:
    return len(counting.spans(counting.step).later) <= len(other.spans(other.step).later) / 10


def _counting(rows: Rows) -> tuple[Counting, bool]:
    """Finds the counter, and whether the pauses had to be left in because one follows nearly every row."""
    counting = counting_of(rows.fields, rows.after_pause)
    if not counting:
        raise LackingError("has no step counter that rises")
    if counting.epoch is not None and not counting.starts_over:
        undivided = counting._replace(epoch=None)
        if _has_far_fewer_spans(counting, undivided):  # an epoch is shorter than the gap between lines
            counting = undivided
    unpaused = counting._replace(after_pause=np.zeros(len(rows.positions), dtype=np.bool_))
    if _has_far_fewer_spans(counting, unpaused):
        return unpaused, bool(rows.after_pause.any())
    return counting, False


def interpret(rows: Rows) -> tuple[Records, Inference]:
    if not shows_training(rows.fields):
        raise LackingError("has no loss and no rate with a unit")
    rows = rows._replace(fields=list(map(to_scale, rows.fields)))
    counting, includes_pauses = _counting(rows)
    inference = Inference(counting=counting)
    _take_counter(inference)
    _take_epochs_length(inference, rows.fields)
    _take_speed(inference, rows.fields)
    columns = inference.columns
    if not columns.keys() & {"rate", "step_time_s", "clock_s"}:
        if counting.field.quantity.role == "epoch":
            raise LackingError("counts epochs and not steps, and has no rate with a unit")
        raise LackingError("has no timestamp, elapsed time, step time or rate")
    if includes_pauses and not columns.keys() & {"rate", "step_time_s"}:
        inference.doubts.append("It evaluates or saves between all its lines, so the clock's times include that.")
    if inference.clock and not columns.keys() & {"rate", "step_time_s"}:
        inference.doubts += times.doubts_of(inference.clock, counting)
    if inference.meaning.basis == "running" and not counting.starts_over:
        columns.pop("epoch", None)  # the mean goes on, as the counter does
    losses = [field for field in rows.fields if field.quantity.role == "loss"]
    metrics = {shared_metrics()["loss"]: min(losses, key=lambda one: one.quantity.rank).values} if losses else {}
    return _measured_rows(rows.positions, columns, metrics), inference


def _measured_rows(positions: Floats, columns: dict[str, Floats], metrics: dict[Metric, Floats]) -> Records:
    """Makes records of the rows that have the measure. A pause before any other row counts for the next."""
    pauses = positions[columns.pop("after_pause", np.zeros(len(positions))) > 0]
    if "step" in columns:
        columns = {name: np.where(np.isnan(columns["step"]), np.nan, values) for name, values in columns.items()}
    records = usable_records(positions, columns, metrics).records
    if not len(records):
        raise LackingError("has no usable number")
    if not len(pauses):
        return records
    return replace(records, after_pause=follows_any(pauses, records.position).astype(np.float64))
