"""Which of a log's rates is the training's: by their words, or else by a count of the work."""

import re
from collections.abc import Sequence

import numpy as np

from benchlog import agreement, stats, units
from benchlog.read.infer import times
from benchlog.read.infer.counting import Counting, Field, with_role
from benchlog.read.infer.proof import are_alike
from benchlog.read.infer.work import work_of_steps


def _step_times_s(fields: Sequence[Field], counting: Counting) -> list[float]:
    """The usual time of a step: by the clock, or else by each logged time."""
    clocks, durations = times.clocks_and_durations(fields, counting)
    if clock := times.best_clock(clocks, counting):
        return [stats.total(clock.spans.change(clock.seconds)) / stats.total(clock.spans.change(counting.step))]
    return [float(np.nanmedian(next(times.step_times(field, counting)).seconds)) for field in durations[:1]]


def is_counted(rate: Field, fields: Sequence[Field], counting: Counting) -> bool:
    """Whether a running count of the same work grows at this rate."""
    kind = units.kind(rate.quantity.unit)
    counts = (one for one in with_role(fields, "work") if units.kind(one.quantity.unit) == kind)
    works = [stats.median(work) for one in counts if (work := work_of_steps(one, counting)) is not None]
    usual = stats.median(rate.values[rate.values > 0])
    return any(agreement.is_near(usual * step_s / work) for work in works for step_s in _step_times_s(fields, counting))


def rate_and_rivals(rates: Sequence[Field], fields: Sequence[Field], counting: Counting) -> tuple[Field, list[Field]]:
    """Chooses among rates, of which the likeliest comes first. Also gives those that could as well be the one.

    Samples and tokens count the same work, so their rates are no rivals.
    """
    first = rates[0].quantity
    peers = [one for one in rates if one.quantity.priority == first.priority]
    peers = [one for one in peers if not one.follows_evaluation] or peers
    peers = [one for one in peers if re.search("(?i)train", one.name)] or peers
    peers = [one for one in peers if units.kind(one.quantity.unit) == units.kind(peers[0].quantity.unit)]
    if not all(are_alike(one.values, peers[0].values) for one in peers):
        peers = [one for one in peers if is_counted(one, fields, counting)] or peers
    return peers[0], [one for one in peers if not are_alike(one.values, peers[0].values)]
