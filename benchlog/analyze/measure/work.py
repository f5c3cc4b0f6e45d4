"""How much work a step does, by the labels and by what the log states."""

import math
from typing import NamedTuple

from msgspec import Struct

from benchlog import units
from benchlog.model.facts import HeaderFacts, numeric_fact
from benchlog.model.labels import Labels, count
from benchlog.model.readings import Meaning, Scope


class RateContext(Struct, frozen=True):
    """What the format, the labels, the header and the flags say about a run's numbers."""

    meaning: Meaning
    labels: Labels
    facts: HeaderFacts
    closing_rate: float | None
    given_scope: Scope | None
    wanted_unit: str | None

    @property
    def gpus(self) -> int | None:
        return count(self.labels, "gpus")


class Work(NamedTuple):
    """The samples or tokens of one step of the whole job, and how that is known."""

    amount: float
    reason: str
    is_stated: bool = True


def _samples_of_step(context: RateContext) -> Work | None:
    labels = context.labels
    if total := count(labels, "global_batch"):
        return Work(total, f"global batch {total:,}")
    if samples := numeric_fact(context.facts, "samples_per_update"):
        return Work(samples, f"{samples:,g} samples a step")
    batch = count(labels, "batch_size")
    if not batch or not context.gpus or context.meaning.accumulates:
        return None
    ranks = count(labels, "dp") or context.gpus / math.prod(count(labels, name) or 1 for name in ("tp", "pp", "cp"))
    passes = numeric_fact(context.facts, "accumulation") or 1
    accumulated = f" × {passes:g} accumulated" if passes != 1 else ""
    return Work(
        batch * ranks * passes,
        f"batch {batch:,} × {ranks:g} data-parallel ranks{accumulated}",
        context.meaning.batch_is_per_device,
    )


def _tokens_of_step(context: RateContext) -> Work | None:
    if tokens := numeric_fact(context.facts, "tokens_per_step"):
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
    """The work of a step to hold a rate against: that from the labels, unless only the header states it outright."""
    kind = units.kind(context.meaning.unit)
    noun = {units.SAMPLES: "samples", units.TOKENS: "tokens"}.get(kind or "")
    work, stated = work_of_step(context, context.meaning.unit), numeric_fact(context.facts, f"stated_{noun}")
    return Work(stated, f"the stated {stated:,.0f} {noun} a step") if stated and not (work and work.is_stated) else work


def device_batch(context: RateContext) -> float | None:
    return numeric_fact(context.facts, "samples_per_step") or count(context.labels, "batch_size")
