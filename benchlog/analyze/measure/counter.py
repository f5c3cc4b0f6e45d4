"""Whether a counter without a name counts samples, as `[ 6464/60000]` does in PyTorch's tutorial."""

import numpy as np
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.analyze.measure.work import RateContext
from benchlog.model.facts import numeric_fact
from benchlog.model.labels import count
from benchlog.model.readings import Meaning, Scope
from benchlog.model.records import Records


def _is_round(number: float) -> bool:
    """Whether people would choose to log after so many steps: 300, 250 or 128, but not 640."""
    digits = int(str(int(number)).rstrip("0"))
    return digits < 10 or digits % 5 == 0 or int(number).bit_count() == 1


def _is_round_only_in_batches(stride: float, batch: float | None, total: float) -> bool:
    """Whether a stride is as 640 is, which is 10 batches of 64. One that divides the total may be an epoch's steps."""
    if not batch or stride % batch or not total % stride:
        return False
    return _is_round(stride / batch) and not _is_round(stride)


def _whose_samples(counter: stats.Floats, context: RateContext) -> Scope | None:
    """Tells whose samples a counter counts, or None if it counts steps.

    Steps may rise by multiples of the batch too, so a second sign is needed.
    """
    rises = np.diff(counter)
    if not np.any(rises > 0):
        return None
    stride, first = stats.median(rises[rises > 0]), counter.min()
    batch = count(context.labels, "batch_size") or numeric_fact(context.facts, "bare_batch")
    of_the_job = count(context.labels, "global_batch") or (batch and batch * (context.gpus or 1))
    total, data_size = numeric_fact(context.facts, "counter_total"), numeric_fact(context.facts, "data_size")
    starts_at_a_batch = 1 < first < stride and first in (batch, of_the_job) and not stride % first
    covers_the_data = total and total == data_size and stride > 1 and not stride % (batch or stride)
    may_be_of_the_data = total and not data_size and _is_round_only_in_batches(stride, batch, total)
    if not (starts_at_a_batch or covers_the_data or may_be_of_the_data):
        return None
    # One of several ranks gets through half of the data at most.
    is_of_all = (context.gpus or 1) == 1 or (total and counter.max() > total / 2 + stride)
    return "global" if is_of_all or (starts_at_a_batch and first != batch) else "device"


def meaning_of_counter(records: Records, context: RateContext) -> Meaning:
    """Gives the meaning of records that only a clock times, once the batch is known."""
    meaning = context.meaning
    if records.step is None or records.clock_s is None:
        return meaning
    if records.rate is not None or records.step_time_s is not None or records.work is not None:
        return meaning
    scope = _whose_samples(records.step, context)
    return replace(meaning, unit=units.SAMPLES, counts_work=True, scope=scope) if scope else meaning
