"""The work of a step, by a count of all the samples or tokens, or by a mean rate since the start."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import agreement, stats, units
from benchlog.model.readings import Claim
from benchlog.read.infer.counting import Counting, Field, with_role
from benchlog.read.infer.deduction import Deduction, Use
from benchlog.read.infer.times import Clock, pace_s
from benchlog.stats import Floats

_FRAMES = "frames/s"
_OF_AN_ENVIRONMENT = r"(?i)(?<![a-z])[fs]ps(?![a-z])"
_LEAST_RISING_SHARE = 0.5  # a judgement: a rounded count stands still on some lines
_MOST_FALLING_SHARE = 0.2  # a judgement: a count of one batch's tokens falls on every second line
_MOST_LEAP = 10  # a count that lost its last digit is a tenth of what it was
_WORK_FACTS = {units.TOKENS: "tokens_per_step", units.SAMPLES: "samples_per_update"}
_MOST_OFF_A_WHOLE_COUNT = 0.1  # a judgement: a fifth of all ratios are so near by chance
_GPUS_OF_A_NODE = 8  # up to here, any count is usual
_GPUS_OF_A_SMALL_NODE = 4  # larger jobs fill whole nodes
_LEAST_SHARE_COUNTED = 0.9  # a judgement: a count that often stands still is too coarse to be a witness
_LEAST_TICKS_OF_A_WITNESS = 20  # rounding then moves it by at most 5%
_LEAST_STEPS_OF_A_ROLLOUT = 8  # a judgement: a rate of updates gives 1, and rsl_rl takes 24 in each environment
_ABOUT_THE_RATE = 2  # a judgement: the rate may be a mean since the start, while a count of updates is far slower


def replace_rate(deduction: Deduction, rate: Field, work: float) -> None:
    """Replaces a mean since the start, which includes every pause, by the clock and the work of a step."""
    kind = units.kind(rate.quantity.unit)
    if not kind or kind not in _WORK_FACTS or rate.quantity.is_per_device or rate.quantity.is_per_node:
        return
    del deduction.columns["rate"]
    deduction.facts[_WORK_FACTS[kind]] = work
    deduction.meaning = replace(deduction.meaning, basis="interval")
    deduction.reasons["the work of a step"] = f"{work:,g}, since {rate.title} × the clock ÷ the counter is constant"


def _counts_gpus(ratio: float) -> bool:
    """Whether a ratio is a likely GPU count. A clock that is a little off would make 63 of 64."""
    count = round(ratio)
    is_usual = count <= _GPUS_OF_A_NODE or count % _GPUS_OF_A_SMALL_NODE == 0
    return count > 1 and is_usual and abs(ratio - count) < _MOST_OFF_A_WHOLE_COUNT


def take_counted_work(deduction: Deduction, rate: Field, clock: Clock, fields: Sequence[Field]) -> None:
    """Makes a witness of a count of all the job's samples or tokens. Beside one device's rate, it gives the GPUs."""
    kind = units.kind(rate.quantity.unit)
    counts = [field for field in with_role(fields, "work") if units.kind(field.quantity.unit) == kind]
    if not counts or deduction.meaning.basis == "running" or "rate" not in deduction.columns:
        return
    work, seconds = clock.spans.change(counts[0].values), clock.spans.change(clock.seconds)
    logged = rate.values[clock.spans.later]
    known = (work > 0) & (logged > 0)
    has_gaps = np.count_nonzero(known) < max(2, _LEAST_SHARE_COUNTED * len(known))
    if has_gaps or stats.total(seconds[known]) < _LEAST_TICKS_OF_A_WITNESS * clock.resolution_s:
        return
    counted = stats.total(work[known]) / stats.total(seconds[known])
    deduction.claims.append(Claim("clock", counts[0].title, rate=counted, is_closing=True, includes_pauses=True))
    timed = known & (seconds > 0)
    devices = stats.median(work[timed] / seconds[timed] / logged[timed])
    deduction.meaning = replace(deduction.meaning, is_counted=agreement.is_near(devices))
    if deduction.meaning.scope_is_guess and _counts_gpus(devices):  # the rate is one rank's, and the count the job's
        deduction.drop_rate()
    elif rate.quantity.is_per_device and _counts_gpus(devices):
        deduction.facts["gpus"] = round(devices)
        deduction.reasons["the GPUs"] = f"{devices:.0f}, since {counts[0].title} grows that much faster"


def _with_steps_of_a_rollout(field: Field, fields: Sequence[Field]) -> Field:
    """Reads rsl_rl's `Steps per second` as an environment's, since each iteration then holds very many steps."""
    if field.quantity.role != "rate" or field.quantity.unit != units.STEPS:
        return field
    times = [one for one in with_role(fields, "time") if one.quantity.covers == "step" and one.quantity.seconds]
    steps = field.values * times[0].values * (times[0].quantity.seconds or 1) if times else np.empty(0)
    if not np.any(steps > 0) or stats.median(steps[steps > 0]) < _LEAST_STEPS_OF_A_ROLLOUT:
        return field
    return field._replace(quantity=field.quantity._replace(unit=units.TIMESTEPS, is_of_the_job=True))


def with_timesteps(fields: Sequence[Field]) -> Sequence[Field]:
    """Gives `fps` and frames the unit of an RL environment's steps, where the log has rewards or counts frames."""
    if any(field.quantity.role == "reward" for field in fields):
        fields = [_with_steps_of_a_rollout(field, fields) for field in fields]
    counts = [field for field in with_role(fields, "work") if field.quantity.unit in (_FRAMES, units.TIMESTEPS)]
    has_fps = any(re.search(_OF_AN_ENVIRONMENT, field.name) for field in with_role(fields, "rate"))
    if not has_fps or not (counts or any(field.quantity.role == "reward" for field in fields)):
        return fields

    def relabelled(field: Field) -> Field:
        is_fps = field.quantity.role == "rate" and re.search(_OF_AN_ENVIRONMENT, field.name)
        if is_fps or field.quantity.unit == _FRAMES:
            return field._replace(quantity=field.quantity._replace(unit=units.TIMESTEPS))
        return field

    return list(map(relabelled, fields))


def work_of_steps(count: Field, counting: Counting) -> Floats | None:
    """Works out the samples or tokens of each row's steps from a running count.

    None unless the count adds up over the run.
    """
    spans = counting.spans(count.values)
    rises = spans.change(count.values)
    if len(rises) < 2 or np.mean(rises > 0) < _LEAST_RISING_SHARE or np.mean(rises < 0) > _MOST_FALLING_SHARE:
        return None
    steps = spans.change(counting.step)
    paces = rises / steps
    # A count that other output has cut short falls, and then leaps.
    is_sound = (rises >= 0) & (np.roll(rises, 1) >= 0) & (paces <= _MOST_LEAP * stats.median(paces[rises > 0]))
    if not np.any(rises[is_sound]):
        return None
    work = np.full(len(count.values), stats.total(rises[is_sound]) / stats.total(steps[is_sound]))
    if not count.resolution and np.all(rises != 0):
        work[spans.later[is_sound]] = paces[is_sound]
    return work


def _counts_timesteps(deduction: Deduction) -> bool:
    """Whether the counter counts an environment's steps, as in event files: it rises at about the logged rate."""
    clock, rate = deduction.clock, deduction.columns.get("rate")
    if not clock or rate is None or deduction.meaning.unit != units.TIMESTEPS:
        return False
    counted = 1 / pace_s(clock, deduction.counting)
    return bool(1 / _ABOUT_THE_RATE < counted / np.nanmedian(rate) < _ABOUT_THE_RATE)


def _in_place_of_the_rate(deduction: Deduction, unit: str) -> None:
    deduction.drop_rate()
    deduction.claims = [claim for claim in deduction.claims if not claim.is_closing]
    deduction.meaning = replace(deduction.meaning, unit=unit, scope="global", scope_is_guess=False, basis="interval")


def counts_in_order(fields: Sequence[Field], wanted_unit: str | None) -> list[Field]:
    """Lists the counts of samples and tokens: those that `--unit` asks for first, and else the samples."""
    first = units.spell(wanted_unit)
    counts = [one for one in with_role(fields, "work") if units.kind(one.quantity.unit) in _WORK_FACTS]
    return sorted(counts, key=lambda one: units.kind(one.quantity.unit) != first)


def take_work(deduction: Deduction, fields: Sequence[Field], wanted_unit: str | None) -> None:
    """Measures by a running count of work, where the log has no rate.

    A count also replaces the rate if `--unit` asks for it, or if it is of timesteps, whose logged rate is mostly a mean
    since the start.
    """
    counting, columns = deduction.counting, deduction.columns
    is_timed = "clock_s" in columns or ("step_time_s" in columns and deduction.meaning.basis != "running")
    if counting.field.quantity.role != "step" or not is_timed:
        return
    wanted = [units.TIMESTEPS, units.spell(wanted_unit)] if wanted_unit else [units.TIMESTEPS]
    counts = [one for one in with_role(fields, "work") if units.kind(one.quantity.unit) in wanted]
    if "rate" not in columns and not deduction.facts.keys() & _WORK_FACTS.values():
        counts += counts_in_order(fields, wanted_unit)
    for count in counts:
        if (work := work_of_steps(count, counting)) is not None:
            _in_place_of_the_rate(deduction, count.quantity.unit)
            deduction.meaning = replace(deduction.meaning, has_count_so_far=count.quantity.unit != units.TIMESTEPS)
            deduction.use(count, Use.WORK, "which adds up")
            columns["work"] = work
            return
    if _counts_timesteps(deduction):
        _in_place_of_the_rate(deduction, units.TIMESTEPS)
        deduction.meaning = replace(deduction.meaning, counts_work=True)
