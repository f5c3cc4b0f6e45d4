"""From what a log prints to the whole job's throughput and step time."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from benchlog import stats, units
from benchlog.labels import Labels, count
from benchlog.model import Columns, Note
from benchlog.notes import note
from benchlog.stats import Floats


class Context(NamedTuple):
    """What the format, the labels, the header and the flags say about a run's numbers."""

    unit: str
    scope: str
    scope_reason: str
    check_scope: bool
    accumulates: bool
    labels: Labels
    facts: Mapping[str, float]
    wanted_unit: str | None


class Scale(NamedTuple):
    """How a rate becomes the run's throughput."""

    factor: float
    unit: str
    scope: str
    reasons: dict[str, str]
    notes: list[Note]


def _batch(context: Context) -> tuple[float | None, str]:
    """The samples of one step of the whole job, and how that is known."""
    labels = context.labels
    if total := count(labels, "global_batch"):
        return total, f"global batch {total:,}"
    each, gpus = count(labels, "batch_size"), count(labels, "gpus")
    if not each or not gpus or context.accumulates:
        return None, ""
    ranks = count(labels, "dp") or gpus / math.prod(count(labels, name) or 1 for name in ("tp", "pp", "cp"))
    passes = context.facts.get("accumulation", 1)
    accumulated = f" × {passes:g} accumulated" if passes != 1 else ""
    return each * ranks * passes, f"batch {each:,} × {ranks:g} data-parallel ranks{accumulated}"


def _tokens(context: Context) -> tuple[float | None, str]:
    if tokens := context.facts.get("tokens_per_step"):
        return tokens, f"{tokens:,.0f} tokens a step"
    (batch, how), length = _batch(context), count(context.labels, "seq_len")
    return (batch * length, f"{how} × sequence length {length:,}") if batch and length else (None, "")


def _scope(columns: Columns, context: Context) -> tuple[str, str]:
    """Rate × step time ÷ batch is near 1 for a device and near the GPU count for the job."""
    each = context.facts.get("samples_per_step") or count(context.labels, "batch_size")
    gpus = count(context.labels, "gpus")
    if context.check_scope and each and gpus != 1 and "step_time" in columns:
        ratio = stats.median(columns["throughput"] * columns["step_time"]) / each
        seen = f"rate × step time ÷ batch {each:g} is {ratio:.2f}"
        if gpus and 0.6 <= ratio <= 1.2:  # batches of tokens are not full
            return "device", f"{seen}, near 1"
        if gpus and 0.6 <= ratio / gpus <= 1.2:
            return "global", f"{seen}, near the GPU count"
        if (
            not gpus
            and ratio > 1.5
            and "samples_per_step" in context.facts
            and units.kind(context.unit) != units.TOKENS
        ):
            return "global", f"{seen}, more than one device's"
    return context.scope, context.scope_reason


def scale_of(context: Context, scope: str, why: str) -> Scale:
    """Multiplies a per-device rate by the GPU count, and converts the unit."""
    factor, unit, notes = 1.0, context.unit, []
    gpus = count(context.labels, "gpus")
    if scope == "global":
        reasons = {"scope": f"global: {why}. It is not multiplied."}
    elif gpus:
        factor, scope, reasons = gpus, "global", {"scope": f"per device: {why}. It is multiplied by {gpus} GPUs."}
    else:
        reasons = {"scope": f"per device: {why}. The GPU count is unknown, so it stays per device."}
        notes.append(note("unknown-gpus", "The rate is one device's, not the job's."))
    wanted = f"{context.wanted_unit}/s"
    if context.wanted_unit and units.kind(unit) != wanted:
        if (length := count(context.labels, "seq_len")) and units.kind(unit) in (units.SAMPLES, units.TOKENS):
            factor = factor * length if wanted == units.TOKENS else factor / length
            reasons["unit"] = f"{unit} {'×' if wanted == units.TOKENS else '÷'} sequence length {length:,} = {wanted}"
            unit = wanted
        else:
            notes.append(note("unknown-seq-len", f"The figures stay in {unit}."))
    return Scale(factor, unit, scope, reasons, notes)


def _filled(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nanmedian(values), values) if np.isnan(values).any() else values


def _from_times(columns: Columns, context: Context) -> tuple[Columns, Scale]:
    time = columns["step_time"]
    unit = context.unit if units.kind(context.unit) == units.SAMPLES else units.SAMPLES
    work: Floats | float | None
    work, how = _batch(context)
    if "global_batch" in columns:
        work, how = _filled(columns["global_batch"]), "the line's global batch"
    elif "tokens_per_step" in context.facts:
        (work, how), unit = _tokens(context), units.TOKENS
    if work is None:
        work, how, unit = 1.0, "1", units.STEPS
    scale = scale_of(context._replace(unit=unit), "global", "a step time is the whole job's")
    scale.reasons["throughput"] = f"{how} ÷ the logged step time"
    if unit == units.STEPS:
        scale.notes.append(note("unknown-batch", "The log gives only step times, so throughput is in steps/s."))
    return columns | {"throughput": work / time * scale.factor, "seconds": time}, scale


def _from_rates(columns: Columns, context: Context) -> tuple[Columns, Scale]:
    rate = columns["throughput"]
    if "step_time" in columns and np.count_nonzero(missing := np.isnan(columns["step_time"])):
        time = np.where(missing, np.nanmedian(rate * columns["step_time"]) / rate, columns["step_time"])
        columns = columns | {"step_time": time}
    scope, why = _scope(columns, context)
    scale = scale_of(context, scope, why)
    found = {"throughput": rate * scale.factor}
    if "step_time" in columns:
        scale.reasons["step time"] = "as logged"
        found["seconds"] = columns["step_time"]
        if "samples" in columns:  # BERT's step time leaves out the loading that its rate includes
            samples = _filled(columns["samples"])
            found["seconds"] = samples * max(1, round(stats.median(rate * columns["step_time"] / samples))) / rate
        return columns | found, scale
    kind = units.kind(context.unit)
    work, how = _batch(context) if kind == units.SAMPLES else _tokens(context) if kind == units.TOKENS else (None, "")
    devices = 1 if scope == "global" else count(context.labels, "gpus")
    if work and devices:
        scale.reasons["step time"] = f"{how} ÷ the job's rate"
        found["seconds"] = found["step_time"] = work / devices / rate
    else:
        scale.reasons["step time"] = "unknown, since the log gives neither it nor the work of a step"
        found["seconds"] = 1 / rate
    return columns | found, scale


def derive(columns: Columns, context: Context) -> tuple[Columns, Scale]:
    """Makes `throughput` the job's, and adds `step_time` where it can be known.

    `seconds` is the time of a step according to the rate, and `duration` that of all the steps of a record.
    Without `step_time` they are only in proportion to those times.
    """
    if "throughput" in columns and context.unit == units.STEPS:
        columns = dict(columns)
        columns["step_time"] = 1 / columns.pop("throughput")
    columns, scale = _from_rates(columns, context) if "throughput" in columns else _from_times(columns, context)
    return columns | {"duration": columns["seconds"] * columns["steps"]}, scale
