"""From what a log prints to the whole job's throughput and step time."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from benchlog import stats, units
from benchlog.analyze.measure.merging import count_steps
from benchlog.analyze.measure.scale import Scale, ScopeChoice, checked_scope, scale_of, stated_scope
from benchlog.analyze.measure.work import RateContext, unknown_batch, work_of_step
from benchlog.model.readings import Witness
from benchlog.model.records import Records
from benchlog.model.traits import of_unit
from benchlog.stats import Floats
from benchlog.wording import with_article

_LEAST_FLICKERS = 4  # up and down twice
_LEAST_SHARE_FLICKERING = 0.1  # a judgement: what is rarer moves the figure too little to be warned of, or is a stall


class Timeline(Struct, frozen=True):
    """A run's records, each with the whole job's throughput and the time of a step."""

    records: Records
    measured_by: Witness
    is_timed_by_clock: bool
    step: Floats
    steps: Floats
    """How many steps each record stands for."""
    throughput: Floats
    step_time_s: Floats | None
    pace_s: Floats
    """The time of a step according to the throughput. Without `step_time_s`, it is only in proportion to that."""
    duration_s: Floats
    """The time of all the steps that a record stands for."""

    def __len__(self) -> int:
        return len(self.step)

    @property
    def error_s(self) -> Floats | None:
        """How far a coarse clock or rounding may have moved each `pace_s`."""
        records = self.records
        if records.error_share is not None:
            return records.error_share * self.pace_s
        logged = records.step_time_s if records.rate is None else records.rate
        if logged is None or not (digit := _rounding(logged)):
            return None
        return digit / _filled(logged) * self.pace_s

    @property
    def data_time_s(self) -> Floats | None:
        """How long each step waited for its data, in the scale of `pace_s`."""
        if self.records.data_share is not None:
            return self.records.data_share * self.pace_s
        return None if self.step_time_s is None else self.records.data_time_s

    def between(self, start: int, stop: int) -> "Timeline":
        part = slice(start, stop)
        columns = {name: values[part] for name, values in asdict(self).items() if isinstance(values, np.ndarray)}
        return replace(self, records=self.records.select(part), **columns)


def _filled(values: Floats) -> Floats:
    missing = np.isnan(values)
    return np.where(missing, np.nanmedian(values), values) if missing.any() else values


def _rounding(logged: Floats) -> float:
    """The worth of the last digit, where values flicker between neighbouring ones, as 0.3 and 0.4 do. Else 0.

    Times of 1.0 s with one of 2.0 s may have any digits.
    """
    digit = stats.resolution_of(logged)
    flickers = np.count_nonzero(np.abs(np.abs(np.diff(logged)) - digit) < digit / 2)
    return digit if flickers >= max(_LEAST_FLICKERS, _LEAST_SHARE_FLICKERING * len(logged)) else 0.0


class _Derived(NamedTuple):
    throughput: Floats
    step_time_s: Floats | None
    pace_s: Floats
    scale: Scale


class _Amount(NamedTuple):
    """What each step does, how that is known, and the unit that comes of it."""

    amount: Floats | float
    reason: str
    unit: str


def _amount(records: Records, context: RateContext) -> _Amount:
    meaning = context.meaning
    if not of_unit(meaning.unit).times_steps:
        return _Amount(1.0, "1", meaning.unit)
    samples = work_of_step(context, units.SAMPLES)
    # Stated samples win over a running count, and over tokens that any header may state. Arithmetic on a name does not.
    states_samples = bool(samples and samples.is_stated and context.wanted_unit != "tokens")
    takes_count = not (meaning.has_count_so_far and states_samples)
    of_samples = meaning.unit if units.kind(meaning.unit) == units.SAMPLES else units.SAMPLES
    if records.work is not None and takes_count:
        return _Amount(_filled(records.work), "the work that the log counts", meaning.unit)
    if records.global_batch is not None and not np.isnan(records.global_batch).all():
        return _Amount(_filled(records.global_batch), "the line's global batch", of_samples)
    in_tokens = "tokens_per_step" in context.facts and takes_count
    in_tokens |= "stated_tokens" in context.facts and not states_samples
    if work := work_of_step(context, units.TOKENS) if in_tokens else samples:
        return _Amount(work.amount, work.reason, units.TOKENS if in_tokens else of_samples)
    return _Amount(1.0, "1", units.STEPS)


def _from_times(records: Records, time: Floats, context: RateContext, source: str) -> _Derived:
    amount, reason, unit = _amount(records, context)
    rests_on_a_rate = context.meaning.scope_is_guess and unit != units.STEPS
    choice = stated_scope(context) if rests_on_a_rate else ScopeChoice("global", "a time is the whole job's")
    scale = scale_of(context, unit, choice)
    scale.reasons["throughput"] = f"{reason} ÷ {source}"
    scale.is_confirmed = records.global_batch is not None
    if unit == units.STEPS:
        scale.notes.append(unknown_batch(context))
    return _Derived(amount / time * scale.factor, time, time, scale)


def _from_rates_and_times(
    records: Records, rate: Floats, time: Floats, context: RateContext, *, by_clock: bool
) -> _Derived:
    if np.count_nonzero(missing := np.isnan(time)):
        time = np.where(missing, np.nanmedian(rate * time) / rate, time)
    scale = scale_of(context, context.meaning.unit, checked_scope(rate, time, context))
    scale.reasons["step time"] = "by the clock" if by_clock else "as logged"
    pace_s = time
    if records.samples is not None:  # BERT's step time leaves out the loading that its rate includes
        samples = _filled(records.samples)
        pace_s = samples * max(1, round(stats.median(rate * time / samples))) / rate
    return _Derived(rate * scale.factor, time, pace_s, scale)


def _from_rates(rate: Floats, context: RateContext) -> _Derived:
    scale = scale_of(context, context.meaning.unit, checked_scope(rate, None, context))
    work = work_of_step(context, context.meaning.unit)
    if not work or scale.scope == "device":
        scale.reasons["step time"] = "unknown, since the log gives neither it nor the work of a step"
        return _Derived(rate * scale.factor, None, 1 / rate, scale)
    scale.reasons["step time"] = f"{work.reason} ÷ the job's rate"
    time = work.amount / scale.workers / rate
    return _Derived(rate * scale.factor, time, time, scale)


def derive(records: Records, context: RateContext, *, by_clock: bool) -> tuple[Timeline, Scale]:
    """Works out each record's throughput and step time. `by_clock` says that the clock gave the times."""
    measured_by: Witness = "clock" if by_clock and context.meaning.counts_work else "rate"
    rate = records.rate
    if rate is None:
        assert records.step_time_s is not None
        measured_by = "clock" if by_clock else "step_time"
        noun = of_unit(context.meaning.unit).noun
        source = f"the clock's time for {with_article(noun)}" if by_clock else f"the logged {noun} time"
        derived = _from_times(records, records.step_time_s, context, source)
    elif context.meaning.unit == units.STEPS:
        derived = _from_times(records, 1 / rate, context, "the time of a step at the logged rate")
        records = replace(records, rate=None, step_time_s=derived.step_time_s)
    elif records.step_time_s is None:
        derived = _from_rates(rate, context)
    else:
        derived = _from_rates_and_times(records, rate, records.step_time_s, context, by_clock=by_clock)
    step, steps = count_steps(records)
    throughput, step_time_s, pace_s, scale = derived
    return Timeline(records, measured_by, by_clock, step, steps, throughput, step_time_s, pace_s, pace_s * steps), scale
