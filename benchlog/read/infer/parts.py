"""Which of a line's times is the step: the one that holds the others, or else their sum."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchlog import agreement, stats
from benchlog.read.infer.counting import Counting, Field, with_role
from benchlog.read.infer.names import Quantity, activity_in, words_of
from benchlog.read.infer.times import is_cumulative
from benchlog.wording import listing

_COMPUTING = r"(?i)comput|updt"


class WholeStep(NamedTuple):
    """The time of a whole step, where that is not simply the line's likeliest time: a sum of parts, or a multiple."""

    field: Field
    doubt: str = ""
    """What speaks against it. It becomes a warning unless a clock or a rate confirms the time."""


def in_seconds(field: Field) -> stats.Floats:
    return field.values * (field.quantity.seconds or 1)


def _size(field: Field) -> float:
    return float(np.nanmedian(in_seconds(field)))


def is_longer(field: Field, other: Field) -> bool:
    return _size(field) > _size(other)


def _with_zeros_if_rare(part: Field) -> Field:
    """Takes a part that most rows lack for 0 in those rows, as the optimizer's time is under gradient accumulation."""
    is_rare = np.mean(np.isnan(part.values)) > 1 / 2
    return part._replace(values=np.nan_to_num(part.values)) if is_rare else part


def _sum(parts: Sequence[Field]) -> Field:
    values = np.nansum(list(map(in_seconds, parts)), axis=0)
    values[np.isnan(max(parts, key=_size).values)] = np.nan
    has_units = all(part.quantity.seconds for part in parts)
    return Field(" + ".join(part.name for part in parts), Quantity("time", seconds=1.0 if has_units else None), values)


def _beside_wholes(wholes: Sequence[Field], parts: Sequence[Field], counting: Counting) -> WholeStep | None:
    """Handles a time named for the step that is shorter than a part, as `step_time` is when it times the optimizer."""
    have_like_units = len({bool(field.quantity.seconds) for field in (*wholes, *parts)}) == 1
    may_cover_more = counting.usual_gap() > 1 and len(parts) == 1  # the part may be that of all steps between lines
    if not have_like_units or may_cover_more or max(map(_size, wholes)) >= max(map(_size, parts)):
        return None
    longest = max(parts, key=_size)
    if longest.quantity.may_be_part:
        return WholeStep(wholes[0], f"It has no clock, and {longest.title} is longer than {wholes[0].title}.")
    return WholeStep(_sum([wholes[0], *parts]))


def _of_parts_alone(parts: Sequence[Field]) -> WholeStep | None:
    """Finds the step where only parts are timed: their sum, or the largest if it is about the sum of the others."""
    *others, largest = sorted(parts, key=_size)
    of_others = sum(map(_size, others))
    if not largest.quantity.may_be_part or _size(largest) < (1 - agreement.TOLERANCE) * of_others:
        return WholeStep(_sum(parts))
    if len(others) > 1 and of_others and agreement.is_near(_size(largest) / of_others):
        return WholeStep(largest)
    follows_loading = re.search(_COMPUTING, largest.name) and all(one.quantity.role == "data_time" for one in others)
    if follows_loading or of_others < agreement.TOLERANCE * _size(largest):
        return WholeStep(_sum(parts))
    titles = listing(other.title for other in others)
    return WholeStep(_sum(parts), f"It has no clock, and {largest.title} may hold {titles}, which were added to it.")


def as_peers(durations: Sequence[Field]) -> Sequence[Field]:
    """Marks times as parts where each names an activity, as `rollout time` and `train time` do, and none the step."""
    plain = [field for field in durations if not field.quantity.is_mean]
    activities = {activity_in(field.name) for field in plain}
    if len(activities) < 2 or "" in activities:
        return durations
    return [field._replace(quantity=field.quantity._replace(may_be_part=True)) for field in plain]


def _of_parts(durations: Sequence[Field], known_parts: Sequence[Field], counting: Counting) -> WholeStep | None:
    """Finds the step's time from the times of its parts. None where the likeliest of the `durations` holds them all."""
    durations = as_peers(durations)
    wholes = [field for field in durations if not field.quantity.may_be_part]
    parts = [*(field for field in durations if field.quantity.may_be_part), *known_parts]
    parts = [_with_zeros_if_rare(part) for part in parts if not part.quantity.is_mean]
    if not parts or any(field.quantity.role == "rate" for field in durations):
        return None
    if wholes:
        return _beside_wholes(wholes, parts, counting)
    computing = [part for part in parts if part.quantity.role != "data_time"]
    is_enough = len(computing) > 1 or (len(parts) > 1 and any(part.quantity.may_be_part for part in parts))
    return _of_parts_alone(parts) if is_enough else None


def _of_micro_steps(duration: Field, fields: Sequence[Field], counting: Counting) -> WholeStep | None:
    """Multiplies a time that is named for a faster counter, as `iter time` is beside `iter 8 step 2`."""
    spans = counting.spans(duration.values)
    for counter in with_role(fields, "step"):
        noun = words_of(counter.name).rpartition(" ")[2]
        if counter is counting.field or not noun or not re.search(rf"\b{noun}", words_of(duration.name)):
            continue
        ratios = spans.change(counter.values) / spans.change(counting.step)
        passes = stats.median(ratios) if len(ratios) and noun not in words_of(counting.field.name) else 0
        if passes > 1:
            quantity = duration.quantity._replace(covers="step")
            field = Field(f"{passes:g} × {duration.name}", quantity, duration.values * passes)
            return WholeStep(field, f"It has no clock, and {duration.title} is of one micro-step in {passes:g}.")
    return None


def whole_step(durations: Sequence[Field], fields: Sequence[Field], counting: Counting) -> WholeStep | None:
    """Finds the step's time, where it is not simply the first of the `durations`."""
    known_parts = [*with_role(fields, "part_time"), *with_role(fields, "data_time")[:1]]
    whole = _of_parts(durations, [part for part in known_parts if not is_cumulative(part, counting)], counting)
    if whole or not durations or durations[0].quantity.role != "time":
        return whole
    return _of_micro_steps(durations[0], fields, counting)
