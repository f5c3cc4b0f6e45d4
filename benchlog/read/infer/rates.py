"""Which of a log's rates is the training's: by their words, or else by a count of the work."""

import re
from collections.abc import Sequence

import numpy as np

from benchlog import agreement, stats, units
from benchlog.read.infer import times
from benchlog.read.infer.counting import Counting, Field, with_role
from benchlog.read.infer.proof import are_alike
from benchlog.read.infer.work import work_of_steps

_OF_TRAINING = "(?i)train"


def _usual_step_s(fields: Sequence[Field], counting: Counting) -> float | None:
    """The time of a step by the clock, or else by a time that is named for a step."""
    clocks, durations = times.clocks_and_durations(fields, counting)
    if (clock := times.best_clock(clocks, counting)) and clock.field.has_unit_of_time:
        return times.pace_s(clock, counting)
    named = (field for field in durations if field.quantity.covers == "step" and field.quantity.seconds)
    return next((float(np.nanmedian(next(times.step_times(field, counting)).seconds)) for field in named), None)


def _counts_against(rate: Field, fields: Sequence[Field], counting: Counting) -> list[tuple[Field, float]]:
    """Finds the running counts of the same work, each with how fast it grows as a multiple of the rate."""
    kind, usual = units.kind(rate.quantity.unit), stats.median(rate.values[rate.values > 0])
    counts = (one for one in with_role(fields, "work") if units.kind(one.quantity.unit) == kind)
    works = [(one, stats.median(work)) for one in counts if (work := work_of_steps(one, counting)) is not None]
    step_s = _usual_step_s(fields, counting) if works else None
    return [(count, work / step_s / usual) for count, work in works] if step_s else []


def is_counted(rate: Field, fields: Sequence[Field], counting: Counting) -> bool:
    """Whether a running count of the same work grows at this rate."""
    return any(agreement.is_near(ratio) for _, ratio in _counts_against(rate, fields, counting))


def may_be_of_validation(rate: Field) -> bool:
    """Whether a rate that comes once an epoch may be the model's speed in validation, as a detector's FPS is."""
    if rate.quantity.chosen_as or re.search(_OF_TRAINING, rate.name) or rate.quantity.unit == units.TIMESTEPS:
        return False
    return rate.follows_evaluation or bool(re.search("(?i)fps", rate.name))


def rate_and_rivals(rates: Sequence[Field], fields: Sequence[Field], counting: Counting) -> tuple[Field, list[Field]]:
    """Chooses among rates, of which the likeliest comes first. Also gives the fields that could as well give it.

    Those are rates that are named alike, and a count that grows far more slowly. Samples and tokens count the same
    work, so their rates are no rivals.
    """
    peers = [one for one in rates if one.quantity.priority == rates[0].quantity.priority]
    peers = [one for one in peers if re.search(_OF_TRAINING, one.name)] or peers
    peers = [one for one in peers if units.kind(one.quantity.unit) == units.kind(peers[0].quantity.unit)]
    if not all(are_alike(one.values, peers[0].values) for one in peers):
        peers = [one for one in peers if is_counted(one, fields, counting)] or peers
    rate, counts = peers[0], _counts_against(peers[0], fields, counting)
    far_slower = [count for count, ratio in counts if ratio <= 1 / agreement.FAR_APART]
    rivals = [one for one in peers if not are_alike(one.values, rate.values)]
    return rate, rivals + (far_slower if len(far_slower) == len(counts) else [])
