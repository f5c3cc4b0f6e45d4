"""What a logged rate stands for: one device or the job."""

import numpy as np
from msgspec import Struct

from benchlog import stats, units
from benchlog.agreement import is_near
from benchlog.analyze.measure.work import RateContext, device_batch, work_to_check_by
from benchlog.model.facts import numeric_fact
from benchlog.model.labels import count, size
from benchlog.model.notes import Note, note
from benchlog.model.readings import Scope
from benchlog.model.traits import of_unit
from benchlog.stats import Floats

_EMPTIEST_BATCH = 0.6  # a judgement. It is over 0.5, so that one GPU's batch and the batch of two cannot both fit
_FULLEST_BATCH = 1.2  # a rate may leave out the loading that the step time includes. It is at most twice the emptiest
_MORE_THAN_ONE_DEVICE = 1.5  # midway between one device's batch and that of two
_TOTAL_MAY_BE_OFF = 0.2  # a judgement: a closing total includes warm-up, which the median rate does not


class ScopeChoice(Struct, frozen=True):
    scope: Scope
    reason: str
    is_guess: bool = False
    is_confirmed: bool = False
    """Whether a batch that the log states shows whose rate it is."""


class Scale(Struct):
    """How a logged rate becomes the run's throughput."""

    unit: str
    scope: Scope
    workers: float = 1
    conversion: float = 1
    reasons: dict[str, str] = {}
    notes: list[Note] = []
    is_confirmed: bool = False

    @property
    def factor(self) -> float:
        return self.workers * self.conversion


def micro_batches(rate: Floats, step_time_s: Floats, context: RateContext) -> float:
    """The factor by which a rate is too low because it counts one micro-batch of a step. It is 1 for a sound rate."""
    passes = numeric_fact(context.facts, "stated_accumulation")
    if not passes or not (work := work_to_check_by(context)):
        return 1
    return passes if is_near(float(np.nanmedian(rate * step_time_s)) * passes / work.amount) else 1


def is_about_one_batch(ratio: float) -> bool:
    """Whether rate × step time is one batch. Batches of tokens are not full."""
    return _EMPTIEST_BATCH <= ratio <= _FULLEST_BATCH


def _scope_by_step_time(rate: Floats, step_time_s: Floats, context: RateContext) -> ScopeChoice | None:
    """Decides the scope by rate × step time ÷ batch: near 1 for a device, near the GPU count for the job."""
    batch, gpus = device_batch(context), context.gpus
    if not batch:
        return None
    ratio = stats.median(rate * step_time_s) / batch
    seen = f"rate × step time ÷ batch {batch:g} is {ratio:.2f}"
    is_logged = "samples_per_step" in context.facts
    if gpus and is_about_one_batch(ratio):
        return ScopeChoice("device", f"{seen}, near 1", is_confirmed=is_logged)
    if gpus and is_about_one_batch(ratio / gpus):
        return ScopeChoice("global", f"{seen}, near the GPU count", is_confirmed=is_logged)
    counts_samples = is_logged and units.kind(context.meaning.unit) != units.TOKENS
    if not gpus and ratio > _MORE_THAN_ONE_DEVICE and counts_samples:
        return ScopeChoice("global", f"{seen}, more than one device's")
    return None


def _workers(context: RateContext) -> float | None:
    """How many processes print a rate of their own."""
    return context.gpus and context.gpus / (numeric_fact(context.facts, "gpus_per_worker") or 1)


def _scope_by_total(rate: Floats, total: float, context: RateContext) -> ScopeChoice | None:
    """Decides the scope by the log's closing total: about the same for the job's rate, and higher for one worker's."""
    ratio, workers = total / stats.median(rate), _workers(context)
    if abs(ratio - 1) < _TOTAL_MAY_BE_OFF:
        return ScopeChoice("global", "the log's total is about the same")
    if workers and abs(ratio / workers - 1) < _TOTAL_MAY_BE_OFF:
        return ScopeChoice("device", f"the log's total is {ratio:.2f} times as high")
    return None


def stated_scope(context: RateContext) -> ScopeChoice:
    if context.given_scope:
        return ScopeChoice(context.given_scope, "--scope says so")
    if context.meaning.scope_is_guess:
        is_guess = not context.meaning.is_chosen or context.meaning.is_per_node  # the count of nodes may be unknown
        return ScopeChoice(context.meaning.scope, "the log does not say otherwise", is_guess=is_guess)
    return ScopeChoice(context.meaning.scope, "that is how this format logs it")


def scope_by_work(rate: Floats, step_time_s: Floats, context: RateContext) -> ScopeChoice | None:
    """Decides the scope by rate × step time: a step's work for the job's rate, one GPU's share for a device's."""
    work = work_to_check_by(context)
    if not work or not context.gpus:
        return None
    ratio = stats.median(rate * step_time_s) / work.amount
    seen = f"rate × step time is {ratio:.2f} of a step's work ({work.reason})"
    if is_about_one_batch(ratio):
        return ScopeChoice("global", seen, is_confirmed=work.is_stated)
    # Only a stated global batch tells one device's rate from the job's rate beside the job's batch.
    is_of_a_device = work.is_stated and is_about_one_batch(ratio * context.gpus)
    return ScopeChoice("device", seen, is_confirmed=True) if is_of_a_device else None


def checked_scope(rate: Floats, step_time_s: Floats | None, context: RateContext) -> ScopeChoice:
    """Decides whether a rate is one device's or the job's.

    Where the format leaves that open, the log's other figures tell.
    """
    choice = None
    is_open = not context.given_scope and context.gpus != 1
    if is_open and context.meaning.scope_is_guess and step_time_s is not None:
        choice = scope_by_work(rate, step_time_s, context)
    elif is_open and context.meaning.check_scope:
        if step_time_s is not None:
            choice = _scope_by_step_time(rate, step_time_s, context)
        elif context.closing_rate:
            choice = _scope_by_total(rate, context.closing_rate, context)
    return choice or stated_scope(context)


def _convert(scale: Scale, context: RateContext) -> None:
    wanted = f"{context.wanted_unit}/s"
    if not context.wanted_unit or units.kind(scale.unit) == wanted:
        return
    length = numeric_fact(context.facts, "tokens_per_sample") or count(context.labels, "seq_len")
    if not length or units.kind(scale.unit) not in (units.SAMPLES, units.TOKENS):
        scale.notes.append(note("unknown-seq-len", f"The figures stay in {scale.unit}."))
        return
    to_tokens = wanted == units.TOKENS
    scale.conversion = length if to_tokens else 1 / length
    scale.reasons["unit"] = f"{scale.unit} {'×' if to_tokens else '÷'} sequence length {length:,g} = {wanted}"
    scale.unit = wanted


def _nodes_with_a_rate(context: RateContext, choice: ScopeChoice) -> int | None:
    """Counts the nodes, if the rate is one node's. `--scope` and a stated batch win, since a node may mean a worker."""
    if context.given_scope or choice.is_confirmed:
        return None
    adds_up = of_unit(context.meaning.unit).counts_work  # all nodes take the same steps
    return count(context.labels, "nodes") if context.meaning.is_per_node and adds_up else None


def scale_of(context: RateContext, unit: str, choice: ScopeChoice) -> Scale:
    """Multiplies one device's or one node's rate by their count, and converts the unit."""
    scale = Scale(unit, "global", is_confirmed=choice.is_confirmed)
    if nodes := _nodes_with_a_rate(context, choice):
        scale.workers = nodes
        scale.reasons["scope"] = f"per node: its name says so. It is multiplied by the count of nodes, {nodes}."
    elif choice.scope == "global":
        scale.reasons["scope"] = f"global: {choice.reason}. It is not multiplied."
        if choice.is_guess and (size(context.labels) or 1) > 1:
            whole = context.gpus or f"{context.labels['nodes']} nodes"
            seen = f"Nothing shows whether the rate is one GPU's or that of all {whole}; it was taken for all."
            scale.notes.append(note("unconfirmed", seen, advice="Settle it with --scope."))
        elif choice.is_guess and context.rates_of_a_step > 1:
            seen = f"Each step has {context.rates_of_a_step} rates, perhaps one for each GPU; they were averaged."
            advice = f"Settle it with --scope global, or with --scope device --set gpus={context.rates_of_a_step}."
            scale.notes.append(note("unconfirmed", seen, advice=advice))
    elif workers := _workers(context):
        scale.workers = workers
        noun = "GPUs" if workers == context.gpus else "workers"
        scale.reasons["scope"] = f"per device: {choice.reason}. It is multiplied by {workers:g} {noun}."
    else:
        scale.scope = "device"
        scale.reasons["scope"] = f"per device: {choice.reason}. The GPU count is unknown, so it stays per device."
        scale.notes.append(note("unknown-gpus", "The rate is one device's, not the job's."))
    _convert(scale, context)
    return scale
