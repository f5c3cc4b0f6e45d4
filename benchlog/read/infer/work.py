"""The work of a step, by a count of all the samples or tokens, or by a mean rate since the start."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.model.readings import Claim
from benchlog.read.infer.counting import Field, with_role
from benchlog.read.infer.inference import Inference
from benchlog.read.infer.times import Clock

_WORK_FACTS = {units.TOKENS: "tokens_per_step", units.SAMPLES: "samples_per_update"}


def replace_rate(inference: Inference, rate: Field, work: float) -> None:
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


def take_counted_work(inference: Inference, rate: Field, clock: Clock, fields: Sequence[Field]) -> None:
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
