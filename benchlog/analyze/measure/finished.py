"""What the rate or the step time of a home-made result stands for."""

import numpy as np
from msgspec.structs import replace

from benchlog import units
from benchlog.analyze.measure.scale import Scale, ScopeChoice, scale_of, scope_by_work, stated_scope
from benchlog.analyze.measure.work import RateContext, work_of_step
from benchlog.model.notes import note
from benchlog.model.readings import Summary
from benchlog.model.traits import of_unit

_OF_A_TIME = ScopeChoice("global", "a time is the whole job's")


def _of_step_time(context: RateContext) -> Scale:
    """Turns steps into samples where their batch is certain. On several GPUs, a bare `batch_size` may be the job's."""
    work = work_of_step(context, units.SAMPLES)
    if work and (work.is_stated or context.gpus == 1):
        scale = scale_of(context, units.SAMPLES, _OF_A_TIME)
        scale.conversion *= work.amount
        scale.reasons["throughput"] = f"{work.reason} ÷ the step time"
        return scale
    scale = scale_of(context, units.STEPS, _OF_A_TIME)
    advice = "Name the whole job's batch with --field global_batch=NAME, or one GPU's with --field batch_size=NAME."
    scale.notes.append(
        note("unknown-batch", "The work of a step is unknown, so throughput is in steps/s.", advice=advice)
    )
    return scale


def _scope(summary: Summary, context: RateContext) -> ScopeChoice:
    """Holds rate × step time against the batch. A rate without a unit may count samples or tokens.

    People state the job's rate in a result, so only a batch that does not confirm this makes it doubtful.
    """
    meaning = context.meaning
    if context.given_scope:
        return stated_scope(context)
    if not meaning.scope_is_guess:
        return ScopeChoice(meaning.scope, "its name or its unit says so")
    tried = [units.SAMPLES, units.TOKENS] if meaning.unit == units.ITEMS else [meaning.unit]
    witnesses = [unit for unit in tried if summary.step_time_s and context.gpus != 1 and work_of_step(context, unit)]
    for unit in witnesses:
        rate, step_time_s = np.array([summary.throughput["sustained"]]), np.array([summary.step_time_s])
        if choice := scope_by_work(rate, step_time_s, replace(context, meaning=replace(meaning, unit=unit))):
            return choice
    is_doubtful = meaning.unit in witnesses and not meaning.is_chosen
    return ScopeChoice("global", "the result does not say otherwise", is_guess=is_doubtful)


def scale_of_result(summary: Summary, context: RateContext) -> Scale:
    unit = context.meaning.unit
    if not summary.throughput:
        return Scale("", "global")
    if unit == units.STEPS:
        return _of_step_time(context)
    return scale_of(context, unit, _scope(summary, context) if of_unit(unit).counts_work else _OF_A_TIME)
