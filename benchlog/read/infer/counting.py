"""Which of a log's numbers counts its steps, and where its epochs begin."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchlog import limits, restarts, stats, unix_time
from benchlog.masking import masked
from benchlog.read.infer.names import Quantity, names_other_work
from benchlog.stats import Flags, Floats, Indices

UNNAMED_PRIORITY = 9  # after all the counters that names.py knows
# Restarts make a counter fall. At 0.8, a public LLaMA-Factory log with many is no longer read.
_LEAST_RISING_SHARE = 0.6
_LEAST_ROWS_OF_AN_ATTEMPT = 3  # fewer cannot show how a number moves
_LEAST_TICKS_OF_AN_EPOCH = 20  # rounding then moves the epoch by at most 2.5%
_NEAR_THE_END = 0.9  # a judgement: a counter that falls from further down was restarted
_COARSEST_FRACTION = 0.01  # the Hugging Face Trainer rounds to two decimals, and prints 1.00 as 1.0
_LEAST_GROWTH_OF_A_SWEEP = 1.5  # midway between gaps that stay the same, and gaps that double
_FAR_FEWER = 0.1  # a judgement: under a tenth of the spans do not speak for the run
_LEAST_SHARE_OF_MOST_RISES = 0.5  # a judgement: a better name wins, unless that counter seldom moves


class Field(NamedTuple):
    """A number that recurs: a column of a table, or one place in a line."""

    name: str
    quantity: Quantity
    values: Floats
    """Its value in each row, or NaN where the row lacks it."""
    total: float | None = None
    """The M of `N/M`."""
    is_stamp: bool = False
    """Whether it is a timestamp, and not a time that the job measured."""
    resolution: float = 0
    """The worth of its last digit, where that is over 1: 60 for a timestamp without seconds, 1000 for `12K`. Else 0."""
    unit: str = ""
    """What stands behind it in a line, such as `GiB`."""
    follows_evaluation: bool = False
    """Whether its line speaks of evaluating before it, as for the rate of `loss 0.4 | val acc 0.9, 300 img/s`."""

    @property
    def holds_dates(self) -> bool:
        return self.is_stamp or bool(np.nanmin(self.values) > unix_time.EARLIEST_S)

    @property
    def has_unit_of_time(self) -> bool:
        return bool(self.quantity.seconds) or self.quantity.role == "rate" or self.holds_dates

    @property
    def names_other_work(self) -> bool:
        """Whether a time is named for something other than the training, and the user has not vouched for it."""
        return names_other_work(self.name) and not self.quantity.chosen_as and self.quantity.covers != "step"

    @property
    def title(self) -> str:
        if self.name:
            return f"'{masked(self.name)}'"
        if self.is_stamp:
            return "the timestamps"
        return "a time without a name" if self.quantity.seconds else "a number without a name"


class Spans(NamedTuple):
    """Pairs of rows that follow each other in one epoch, with no pause between them."""

    earlier: Indices
    later: Indices

    def change(self, values: Floats) -> Floats:
        change: Floats = values[self.later] - values[self.earlier]
        return change


def _start_of_last_attempt(order: Floats) -> int:
    """The first row of the last attempt that has rows enough. Ranks that write in blocks are all one attempt."""
    starts = restarts.attempt_starts(order)
    if len(starts) > 1 and restarts.goes_back_more_than_reruns(order) and len(restarts.steps_of_all_ranks(order)):
        return 0
    attempts = pairwise([*starts, len(order)])
    return max((start for start, stop in attempts if stop - start >= _LEAST_ROWS_OF_AN_ATTEMPT), default=0)


class Counting(NamedTuple):
    """How a log counts its steps: the counter, the epoch of each row, and which rows follow a pause."""

    field: Field
    epoch: Floats | None
    after_pause: Flags
    starts_over: bool
    """Whether the counter begins again with each epoch."""

    @property
    def step(self) -> Floats:
        return self.field.values

    def spans(self, values: Floats) -> Spans:
        """Pairs each row of the last attempt with the next in which `values` is known and the counter has advanced.

        A row that only repeats a step, as another rank's does, is passed over.
        """
        known = np.flatnonzero(~np.isnan(values) & ~np.isnan(self.step))
        epoch = np.zeros(len(known)) if self.epoch is None else self.epoch[known]
        order = epoch * (np.nanmax(self.step) + 1) + self.step[known]
        order[: _start_of_last_attempt(order)] = -1
        is_new = stats.changes(np.maximum.accumulate(order), -1) > 0
        rows, epoch = known[is_new], epoch[is_new]
        is_whole = (np.diff(epoch) == 0) & (np.diff(np.cumsum(self.after_pause)[rows]) == 0)
        return Spans(rows[:-1][is_whole], rows[1:][is_whole])

    def has_far_fewer_spans(self, other: "Counting") -> bool:
        return len(self.spans(self.step).later) <= _FAR_FEWER * len(other.spans(other.step).later)

    def across_constant_pauses(self) -> "Counting":
        """Forgets the pauses if one follows nearly every row, since no step could be timed between them."""
        unpaused = self._replace(after_pause=np.zeros(len(self.step), dtype=np.bool_))
        return unpaused if self.has_far_fewer_spans(unpaused) else self

    def usual_gap(self) -> float:
        """The median number of steps from one row to the next."""
        moves = np.diff(self.step[~np.isnan(self.step)])
        return stats.median(moves[moves > 0]) if np.any(moves > 0) else float(np.nanmax(self.step))


def with_role(fields: Sequence[Field], role: str) -> list[Field]:
    """Picks the fields that have a role, such as `rate`, and a value above 0. The likeliest comes first."""
    present = (field for field in fields if field.quantity.role == role and np.any(field.values > 0))
    return sorted(present, key=lambda field: field.quantity.priority)


def _is_swept(field: Field, values: Floats) -> bool:
    """Whether a `batch` or a number of `steps` is a setting that was tried at 8, 16 and 32. A counter rises evenly."""
    gaps = np.diff(np.unique(values))
    may_be_a_setting = field.name.lower().endswith(("batch", "s")) and not (field.total or field.quantity.chosen_as)
    return may_be_a_setting and len(gaps) > 1 and stats.median(gaps[1:] / gaps[:-1]) >= _LEAST_GROWTH_OF_A_SWEEP


def _rises(field: Field, epochs: Sequence[Field]) -> int:
    """Counts how often a field goes up, or gives 0 if it does not behave like a counter.

    It may go back as an epoch begins.
    """
    known = ~np.isnan(field.values)
    values = field.values[known]
    moves = np.diff(values)
    if epochs and field.quantity.role != "epoch":
        begins_epoch = np.diff(epochs[0].values[known]) >= 1
        if np.any(moves[~begins_epoch] > 0):
            moves = moves[~begins_epoch | (moves > 0)]
    rises = np.count_nonzero(moves > 0)
    if rises < 2 or values.min() < 0 or np.any(values % 1) or _is_swept(field, values):
        return 0
    return int(rises) if rises >= _LEAST_RISING_SHARE * np.count_nonzero(moves) else 0


def _passes(counter: Field) -> Floats | None:
    """Numbers the epochs of a log that names none, by where its counter returns from its end to its start."""
    step = stats.filled_forward(counter.values)
    before, after = step[:-1], step[1:]
    if not np.any(after > before):
        return None
    gap = stats.median((after - before)[after > before])
    starts_over = restarts.returns_to_start(step) & (before >= _NEAR_THE_END * (counter.total or step.max()) - gap)
    if np.count_nonzero(starts_over) < (1 if counter.total else 2):
        return None
    return np.cumsum(np.append(False, starts_over), dtype=np.float64)


def _counting(counter: Field, epochs: Sequence[Field], after_pause: Flags) -> Counting:
    whole = [field for field in epochs if field is not counter and not np.any(field.values % 1 > 0)]
    epoch = stats.filled_forward(whole[0].values) if whole else _passes(counter)
    if epoch is None:
        return Counting(counter, None, after_pause, starts_over=False)
    goes_back = np.diff(stats.filled_forward(counter.values)) <= 0
    return Counting(counter, epoch, after_pause, starts_over=bool(np.any(goes_back & (np.diff(epoch) > 0))))


def _once_an_epoch(fields: Sequence[Field]) -> Field | None:
    """Finds the counter of a log that prints the same step of each epoch, such as `Epoch 3 step 500/500`."""
    named = (field for field in with_role(fields, "step") if field.quantity.priority != UNNAMED_PRIORITY)
    return next((field for field in named if np.nanmin(field.values) == np.nanmax(field.values)), None)


def steps_an_epoch(step: float, epoch: float) -> int | None:
    """Works out the steps of an epoch from a step and its fraction of epochs, once rounding no longer matters."""
    resolution = min(_COARSEST_FRACTION, stats.resolution_of(np.array([epoch])))
    is_exact_enough = epoch >= _LEAST_TICKS_OF_AN_EPOCH * resolution
    return round(step / epoch) if epoch > 0 and is_exact_enough and step / epoch < limits.MOST_VALUE else None


def epoch_fields(fields: Sequence[Field]) -> list[Field]:
    """Picks the fields that count epochs. Beside `epoch`, a field called `ep` counts episodes."""
    epochs = [field for field in fields if field.quantity.role == "epoch" and not field.resolution]
    return [field for field in epochs if field.quantity.priority == min(one.quantity.priority for one in epochs)]


def counting_of(fields: Sequence[Field], after_pause: Flags) -> Counting | None:
    """Finds the counter: of steps, failing that of samples or tokens, and failing that of epochs."""
    epochs = epoch_fields(fields)
    for role in ("step", "work", "epoch"):
        counters = [(rises, field) for field in with_role(fields, role) if (rises := _rises(field, epochs))]
        if counters:
            most = max(rises for rises, _ in counters)
            counter = next(field for rises, field in counters if rises >= _LEAST_SHARE_OF_MOST_RISES * most)
            is_epoch_again = counter.quantity.priority == UNNAMED_PRIORITY and any(
                np.array_equal(counter.values, epoch.values) for epoch in epochs
            )
            if role == "epoch" and (steps := _once_an_epoch(fields)):
                return _counting(steps, epochs, after_pause)
            if not is_epoch_again:
                return _counting(counter, epochs, after_pause)
    return None
