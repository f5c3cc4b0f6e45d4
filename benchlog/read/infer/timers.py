"""The parts of a step that an inferred log times."""

from collections.abc import Sequence

import numpy as np

from benchlog import agreement, stats
from benchlog.masking import masked
from benchlog.model.evidence import DATA, LoggedTimers, TimerValues
from benchlog.read.infer.counting import Counting, Field, with_role
from benchlog.read.infer.parts import as_peers, in_seconds
from benchlog.read.infer.times import clocks_and_durations, is_cumulative


def _size(field: Field) -> float:
    return float(np.nanmean(in_seconds(field)))


def _parts(fields: Sequence[Field], counting: Counting) -> list[Field]:
    times = with_role(fields, "time")
    durations = clocks_and_durations(fields, counting)[1] if len(times) > 1 else []
    named = [field for field in as_peers(durations) if field.quantity.may_be_part]
    known = [*with_role(fields, "data_time")[:1], *with_role(fields, "part_time")]
    parts = [*(field for field in known if not is_cumulative(field, counting)), *named]
    return [field for field in parts if not field.quantity.is_mean]


def _without_holder(parts: Sequence[Field]) -> Sequence[Field]:
    """Leaves out a part that is the sum of several others, as `model_time` is of the forward and backward passes."""
    work = sorted((field for field in parts if field.quantity.role != "data_time"), key=_size)
    if len(work) < 3 or not agreement.is_near(sum(map(_size, work[:-1])) / _size(work[-1])):
        return parts
    return [field for field in parts if field is not work[-1]]


def inferred_timers(
    fields: Sequence[Field], counting: Counting, positions: stats.Floats, step_time: Field | None
) -> LoggedTimers:
    """Makes timers of the fields that time a part of the step. The one that gives the `step_time` is no part."""
    parts = _without_holder(
        [field for field in _parts(fields, counting) if not step_time or field.name != step_time.name]
    )
    series = {}
    for field in parts:
        known = field.values >= 0
        name = DATA if field.quantity.role == "data_time" else masked(field.name)
        series[name] = TimerValues(positions[known], 1000 * in_seconds(field)[known])
    return LoggedTimers(series, may_add_up=True, have_unit=all(field.quantity.seconds for field in parts))
