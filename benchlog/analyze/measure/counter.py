"""Whether a counter without a name counts samples, as `[ 6464/60000]` does in PyTorch's tutorial."""

import numpy as np
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.analyze.measure.work import RateContext
from benchlog.model.facts import numeric_fact
from benchlog.model.labels import count
from benchlog.model.readings import Meaning, Scope
from benchlog.model.records import Records

_LEAST_BATCHES_A_LINE = 10  # a judgement: PyTorch's examples print a line for every 10 or 100 batches
_MOST_STEPS_A_SECOND = 100  # a judgement: few jobs take more steps than this, and most get through more samples


def _is_round(number: float) -> bool:
    """Whether people would choose to log after so many steps: 300, 250 or 128, but not 640."""
    digits = int(str(int(number)).rstrip("0"))
    return digits < 10 or digits % 5 == 0 or int(number).bit_count() == 1


def _is_round_only_in_batches(stride: float, batch: float | None, total: float) -> bool:
    """Whether a stride is as 640 is, which is 10 batches of 64. One that divides the total may be an epoch's steps."""
    if not batch or stride % batch or not total % stride:
        return False
    return _is_round(stride / batch) and not _is_round(stride)


def _whose_samples(counter: stats.Floats, stride: float, batch: float | None, context: RateContext) -> Scope | None:
    """Tells whose samples a counter counts, or None if it counts steps.

    Steps may rise by multiples of the batch too, so a second sign is needed.
    """
    first = counter.min()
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


def _may_be_samples(stride: float, line_s: float, batch: float | None) -> bool:
    """Whether a counter rises by many whole batches a line, and more quickly than steps are likely to."""
    if not batch or stride % batch:
        return False
    return stride >= _LEAST_BATCHES_A_LINE * batch and stride > _MOST_STEPS_A_SECOND * line_s


def meaning_of_counter(records: Records, context: RateContext, *, batch_is_given: bool) -> Meaning:
    """Gives the meaning of records that only a clock times, once the batch is known."""
    meaning = context.meaning
    if records.step is None or records.clock_s is None:
        return meaning
    if records.rate is not None or records.step_time_s is not None or records.work is not None:
        return meaning
    rises = np.diff(records.step)
    if not np.any(rises > 0):
        return meaning
    stride, line_s = stats.median(rises[rises > 0]), stats.median(np.diff(records.clock_s)[rises > 0])
    batch = count(context.labels, "batch_size") or numeric_fact(context.facts, "bare_batch")
    if scope := _whose_samples(records.step, stride, batch, context):
        return replace(meaning, unit=units.SAMPLES, counts_work=True, scope=scope)
    may_be_samples = _may_be_samples(stride, line_s, batch or count(context.labels, "global_batch"))
    return replace(meaning, may_count_samples=may_be_samples and not batch_is_given)
