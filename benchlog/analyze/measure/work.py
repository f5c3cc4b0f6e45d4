"""How much work a step does, by the labels and by what the log states."""

import math
from typing import NamedTuple

from msgspec import Struct

from benchlog import units
from benchlog.agreement import is_near
from benchlog.model.facts import HeaderFacts, numeric_fact
from benchlog.model.labels import Labels, count
from benchlog.model.notes import Note, note
from benchlog.model.readings import Meaning, Scope


class RateContext(Struct, frozen=True):
    """What the format, the labels, the header and the flags say about a run's numbers."""

    meaning: Meaning
    labels: Labels
    facts: HeaderFacts
    closing_rate: float | None
    given_scope: Scope | None
    wanted_unit: str | None
    rates_of_a_step: int = 1
    """How many different rates are printed for each step, as by several ranks."""

    @property
    def gpus(self) -> int | None:
        return count(self.labels, "gpus")


class Work(NamedTuple):
    """The samples or tokens of one step of the whole job, and how that is known."""

    amount: float
    reason: str
    is_stated: bool = True


def _ranks(context: RateContext) -> float | None:
    """Counts the ranks that each have a batch of their own."""
    degrees = (count(context.labels, name) or numeric_fact(context.facts, name) or 1 for name in ("tp", "pp", "cp"))
    sharing = math.prod(degrees)
    return context.gpus and (count(context.labels, "dp") or max(1, context.gpus / sharing))


def _accumulation(context: RateContext) -> float | None:
    """The micro-batches of an update, as they are stated or as the two batches imply."""
    if passes := numeric_fact(context.facts, "accumulation") or count(context.labels, "accumulation"):
        return passes
    total, batch = count(context.labels, "global_batch"), numeric_fact(context.facts, "batch_size")
    if not total or not batch or "bare_batch" in context.facts or not (ranks := _ranks(context)):
        return None
    return None if total % (batch * ranks) else total / (batch * ranks)


def _by_batch(context: RateContext) -> list[Work]:
    """Lists what an update's samples may be by the batch. A bare `batch_size` may be one device's or the job's."""
    named, bare = count(context.labels, "batch_size"), numeric_fact(context.facts, "bare_batch")
    batch, ranks, passes = named or bare, _ranks(context), _accumulation(context)
    if not batch or not ranks or (context.meaning.accumulates and not passes):
        return []
    accumulated = f" × {passes:g} accumulated" if passes not in (None, 1) else ""
    is_stated = context.meaning.batch_is_per_device or bool(context.facts.keys() & {"device_batch", "micro_batch"})
    reason = f"batch {batch:,} × {ranks:g} data-parallel ranks{accumulated}"
    of_each = Work(batch * ranks * (passes or 1), reason, is_stated)
    of_all = Work(batch * (passes or 1), f"the job's batch {batch:,}{accumulated}", is_stated=False)
    return [of_each] if named or ranks == 1 else [of_each, of_all]


def samples_by_factors(context: RateContext) -> int | None:
    """The samples of an update, where the log states one device's batch and the accumulation, but not their product."""
    if "global_batch" in context.facts or not context.facts.keys() >= {"device_batch", "accumulation"}:
        return None
    return next((round(one.amount) for one in _by_batch(context)), None)


def _possible_samples(context: RateContext) -> list[Work]:
    """Lists what the samples of one step of the log may be, the likeliest first."""
    if context.meaning.may_count_samples:
        return []
    total, counted = count(context.labels, "global_batch"), numeric_fact(context.facts, "samples_per_update")
    if total and total != context.facts.get("stated_samples"):  # the user, the name or the format vouches for it
        return [Work(total, f"global batch {total:,}")]
    if counted:
        return [Work(counted, f"{counted:,g} samples a step")]
    updates = [Work(total, f"global batch {total:,}")] if total else _by_batch(context)
    passes = _accumulation(context) or 1
    if passes == 1 or context.meaning.counts_updates:
        return updates
    parts = [
        Work(one.amount / passes, f"one of {passes:g} micro-batches of {one.reason}", one.is_stated) for one in updates
    ]
    return parts if context.meaning.counts_updates is False else [*updates, *parts]


def _samples_of_step(context: RateContext) -> Work | None:
    """Gives the one possible work of a step. Among several, the size of the data over an epoch's steps decides."""
    possible = _possible_samples(context)
    if len(possible) < 2:
        return next(iter(possible), None)
    size, steps = numeric_fact(context.facts, "data_size"), numeric_fact(context.facts, "epoch_steps")
    fitting = (one for one in possible if size and steps and is_near(one.amount * steps / size))
    return next((Work(one.amount, f"{one.reason}, which fits {size:,} samples an epoch") for one in fitting), None)


def _tokens_of_step(context: RateContext) -> Work | None:
    if tokens := numeric_fact(context.facts, "tokens_per_step") or numeric_fact(context.facts, "stated_tokens"):
        return Work(tokens, f"{tokens:,.0f} tokens a step")
    samples, length = _samples_of_step(context), count(context.labels, "seq_len")
    if not samples or not length:
        return None
    return Work(samples.amount * length, f"{samples.reason} × sequence length {length:,}", samples.is_stated)


def work_of_step(context: RateContext, unit: str) -> Work | None:
    if units.kind(unit) == units.SAMPLES:
        return _samples_of_step(context)
    return _tokens_of_step(context) if units.kind(unit) == units.TOKENS else None


def work_to_check_by(context: RateContext) -> Work | None:
    """The work of a step to hold a rate against. One that is only likely may confirm the rate, but not refute it."""
    work = work_of_step(context, context.meaning.unit)
    if work or units.kind(context.meaning.unit) != units.SAMPLES:
        return work
    return next((one._replace(is_stated=False) for one in _possible_samples(context)), None)


def unknown_batch(context: RateContext) -> Note:
    """Says why the throughput is in steps/s, and which flags give the work of a step."""
    if context.meaning.may_count_samples:
        seen = "Its counter has no name, and may count samples or steps. The figure is how fast it rises."
        advice = "If it counts samples, add --set global_batch=1. Else give the job's batch with --set global_batch=N."
        return note("unknown-batch", seen, advice=advice)
    bare, passes = numeric_fact(context.facts, "bare_batch"), _accumulation(context)
    if _possible_samples(context) and (passes or 1) > 1 and context.meaning.counts_updates is None:
        seen = (
            f"A step of the log may be an update or one of its {passes:g} micro-batches, so throughput is in steps/s."
        )
        return note("unknown-batch", seen, advice="Give the samples of one such step with --set global_batch=N.")
    seen = f"The log's batch of {bare:,} may be one GPU's or the job's" if bare else "The work of a step is unknown"
    lacking = [] if context.gpus else ["gpus"]
    lacking += ["accumulation"] if context.meaning.accumulates and not passes else []
    flags = " ".join(f"--set {name}=N" for name in ("batch_size", *lacking))
    advice = f"Give the whole job's batch with --set global_batch=N, or one GPU's with {flags}."
    return note("unknown-batch", f"{seen}, so throughput is in steps/s.", advice=advice)


def device_batch(context: RateContext) -> float | None:
    return numeric_fact(context.facts, "samples_per_step") or count(context.labels, "batch_size")
