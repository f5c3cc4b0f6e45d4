"""TensorBoard's event files. Each tag is a column, and the wall time is the clock."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlog import restarts, stats
from benchlog.limits import check_count
from benchlog.model.fields import Choice, chosen_among
from benchlog.model.readings import Attempts, Reading
from benchlog.model.skipping import SkipReason
from benchlog.read.infer.chosen import chosen_quantity
from benchlog.read.infer.counting import Field
from benchlog.read.infer.deduction import CannotInfer, Rows
from benchlog.read.infer.interpret import interpret
from benchlog.read.infer.metrics import metric_field
from benchlog.read.infer.names import TIMESTAMP, Quantity, Role, quantity_of, words_of
from benchlog.read.infer.proof import SLOWEST_USUAL_STEP_S
from benchlog.read.readers.base import Reader, Request
from benchlog.read.readers.event_messages import events_in, scalar_of
from benchlog.read.text.log import LogText, Unnumbered
from benchlog.stats import Floats

_OF_KERAS_VALIDATION = r"evaluation_\w+_vs_iterations"
_LEAST_SHARE_EVALUATED = 0.9  # a judgement: the last epoch may lack its evaluation


class _Series(NamedTuple):
    """The points of one tag. `order` is each one's place in the file."""

    order: Floats
    step: Floats
    clock_s: Floats
    value: Floats


def _all_series(log: LogText, choices: Sequence[Choice]) -> dict[str, _Series]:
    points = defaultdict(list)
    is_wanted = cache(
        lambda tag: quantity_of(tag).role != "none" or metric_field(tag) or any(one.among([tag]) for one in choices)
    )
    for order, event in enumerate(events_in(log)):
        for value in event.summary.value:
            if is_wanted(value.tag) and (scalar := scalar_of(value)) is not None:
                points[value.tag].append((order, event.step, event.wall_time, scalar))
    check_count(max(map(len, points.values()), default=0))
    return {tag: _Series(*np.array(rows, np.float64).T) for tag, rows in points.items()}


def _names_epochs(tag: str) -> bool:
    return bool(re.search(r"\bepochs?\b", words_of(tag)))


def _leading_tag(series: dict[str, _Series]) -> str:
    """Chooses the tag to time the steps by: the training tag with the most points.

    Megatron's copies against samples are left out.
    """
    tags = [tag for tag in series if quantity_of(tag).role in ("loss", "training", "rate")]
    tags = [tag for tag in tags if not re.search(r"\bvs\b", words_of(tag))]
    tags = [tag for tag in tags if not _names_epochs(tag)] or tags
    if not tags:
        raise CannotInfer("has no loss or rate")
    if _names_epochs(tags[0]) and any(re.fullmatch(_OF_KERAS_VALIDATION, tag) for tag in series):
        raise CannotInfer("has no scalars but those of validation")
    return max(tags, key=lambda tag: (len(np.unique(series[tag].step)), quantity_of(tag).role == "loss"))


def _last_attempt(lead: _Series) -> tuple[_Series, int]:
    """Keeps the points of the last attempt, each step once. Also returns the number of attempts."""
    starts = restarts.attempt_starts(lead.step)
    _, firsts = np.unique(lead.step[starts[-1] :], return_index=True)
    return _Series(*(column[starts[-1] + firsts] for column in lead)), len(starts)


def _at_steps(series: _Series, steps: Floats) -> Floats:
    by_step = dict(zip(series.step.tolist(), series.value.tolist(), strict=True))
    return np.array([by_step.get(step, np.nan) for step in steps.tolist()])


def _counts_epochs(series: dict[str, _Series], tag: str, lead: _Series) -> bool:
    """Whether the steps go up by one, and are named for epochs, equal them, or are each evaluated."""
    if np.any(np.diff(lead.step) != 1):
        return False
    roles = [(quantity_of(name).role, one) for name, one in series.items()]
    if epochs := [one for role, one in roles if role == "epoch"]:
        return bool(np.ptp(epochs[0].value - epochs[0].step) == 0) and len(epochs[0].step) > 1
    is_evaluated = any(
        role == "evaluation" and len(one.step) >= _LEAST_SHARE_EVALUATED * len(lead.step) for role, one in roles
    )
    return is_evaluated or _names_epochs(tag)


def _rows(series: dict[str, _Series], tag: str, lead: _Series, chosen: Mapping[str, Choice]) -> Rows:
    evaluations = [one for name, one in series.items() if quantity_of(name).role == "evaluation"]
    counter: Role = "epoch" if _counts_epochs(series, tag, lead) else "step"
    fields = [
        Field(f"the step of {tag}", Quantity(counter), lead.step),
        Field("", TIMESTAMP, lead.clock_s, is_stamp=True),
    ]
    for name, one in series.items():
        field = Field(
            name,
            chosen_quantity(chosen[name], name) if name in chosen else quantity_of(name),
            _at_steps(one, lead.step),
        )
        is_frequent = np.count_nonzero(~np.isnan(field.values)) >= len(lead.step) / 2
        is_of_use = is_frequent or field.quantity.role == "reward"  # which only shows what the rate counts
        if name in chosen or (is_of_use and field.quantity.role not in ("step", counter) and " vs " not in name):
            fields.append(field)
    # An evaluation that is logged with a step's own values took place just before them.
    pauses = np.sort(np.concatenate([np.empty(0), *(one.order for one in evaluations)]))
    return Rows(lead.order, fields, stats.follows_any(pauses, lead.order))


def tags_in(log: LogText, most_events: int) -> dict[str, list[float]]:
    """Gives the values of each scalar in the first events."""
    values = (value for event in islice(events_in(log), most_events) for value in event.summary.value)
    return stats.grouped((value.tag, scalar) for value in values if (scalar := scalar_of(value)) is not None)


def is_event_file(log: LogText) -> bool:
    return "brain.Event:" in log.head(100)


class FileReader(Reader):
    def readings(self, request: Request) -> list[Reading]:
        if request.phase != "train" or not is_event_file(self.log):
            return []
        series = _all_series(self.log, self.settings.choices)
        chosen = chosen_among(self.settings.choices, series)
        self.chosen_roles = {choice.role for choice in chosen.values()}
        if self.settings.choices and not chosen:
            return []
        try:
            tag = next(iter(chosen), None) or _leading_tag(series)
            lead, attempts = _last_attempt(series[tag])
            records, deduction = interpret(_rows(series, tag, lead, chosen).as_asked(self.settings))
        except CannotInfer as error:
            self.skip_reason = SkipReason(f"its event file {error}")
            return []
        goes_by_one = deduction.counting.field.quantity.role == "step" and not np.any(np.diff(lead.step) != 1)
        if goes_by_one and stats.median(np.diff(lead.clock_s)) > SLOWEST_USUAL_STEP_S:
            deduction.doubts.append(f"The steps of '{tag}' are slow and go up by one, so they may be epochs.")
        reading = self.new_reading(request)
        reading.source = Unnumbered(self.log.path, f"the tag {tag}")
        reading.ranks = [records if deduction.counting.starts_over else replace(records, epoch=None)]
        reading.attempts = Attempts(attempts)
        deduction.describe(reading)
        return [reading]
