"""An old run's figures in the unit of the new config that it pairs with, where less was known of one of them."""

import math

from msgspec.structs import replace

from benchlog import units
from benchlog.model import labels
from benchlog.model.facts import numeric_fact
from benchlog.model.results import Config, Run, figure_kind
from benchlog.model.traits import of_unit

_MOST_CHANGE_OF_EPOCHS = 4  # a judgement: wider than a likely regression, and narrower than the steps of an epoch
_SAME_WORK = 0.2  # a judgement: well under the factor of 2 by which one GPU's work differs from that of two


def are_of_one_kind(one: Config | Run, other: Config) -> bool:
    """Whether figures can be held against each other. Without a throughput, a unit says nothing."""
    if one.is_stepless or other.is_stepless or figure_kind(one) == figure_kind(other):
        return True
    if not any(one.throughput.values()) or not any(other.throughput.values()):
        return one.phase == other.phase
    return (one.phase, units.kind(one.unit), one.scope) == (other.phase, units.kind(other.unit), other.scope)


def _factor_to_epochs(old: Run, new: Run) -> float | None:
    """The factor from an old rate to epochs/s, where the old run's steps were really the new one's epochs."""
    old_ms, new_ms, work = old.latency_ms["mean"], new.latency_ms["mean"], old.work_of_step
    if not old_ms or not new_ms or not work:
        return None
    return 1 / work if 1 / _MOST_CHANGE_OF_EPOCHS < old_ms / new_ms < _MOST_CHANGE_OF_EPOCHS else None


def _factor_to_the_job(old: Run, new: Run) -> float | None:
    """The factor from one device's rate to the job's, where only the new run knows its GPUs."""
    gpus, work, old_work = labels.count(new.labels, "gpus"), new.work_of_step, old.work_of_step
    is_better_known = any(name in new.labels and name not in old.labels for name in labels.FROM_HEADER)
    if not is_better_known or units.kind(old.unit) != units.kind(new.unit) or not gpus:
        return None
    was_the_jobs_rate = work and old_work and math.isclose(work, old_work, rel_tol=_SAME_WORK)
    return 1 if was_the_jobs_rate else gpus / (numeric_fact(new.facts, "gpus_per_worker") or 1)


def _factor_by_steps(old: Run, new: Run) -> float | None:
    """The factor that gives an old step the work of a new one, where one of them is only timed."""
    if not of_unit(old.unit).times_steps:
        return None
    if "work_of_count" in new.facts and old.unit == units.STEPS:  # the old run's steps were the new one's samples
        return numeric_fact(new.facts, "work_of_count")
    is_only_timed = units.STEPS in (old.unit, new.unit) or {old.measured_by, new.measured_by} <= {"step_time", "clock"}
    old_work, work = (1 if run.unit == units.STEPS else run.work_of_step for run in (old, new))
    return work / old_work if is_only_timed and work and old_work else None


def in_terms_of(new: Config, old: Run) -> Run | None:
    """An old run with figures of the new config's kind, if it can have them.

    The same path may now give GPUs, which turn one device's rate into the job's, or epochs, which were taken for steps.
    Or one side knows the work of a step, and the other does not.
    """
    if are_of_one_kind(old, new):
        return old
    if not new.used or old.phase != new.phase or new.scope != "global":
        return None
    if not of_unit(new.unit).times_steps:
        factor = _factor_to_epochs(old, new.used[0])
    elif old.scope == "device":
        factor = _factor_to_the_job(old, new.used[0])
    else:
        factor, old = _factor_by_steps(old, new.used[0]), replace(old, has_borrowed_work=True)
    if not factor:
        return None
    throughput = {name: value and value * factor for name, value in old.throughput.items()}
    return replace(old, throughput=throughput, unit=new.unit, scope=new.scope)
