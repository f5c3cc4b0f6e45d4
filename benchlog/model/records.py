"""The step lines of a log, as columns."""

import math
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from benchlog import stats
from benchlog.model.metrics import Metric
from benchlog.stats import Flags, Floats, Indices


class Records(Struct, frozen=True, kw_only=True):
    """Arrays of equal length. A column that no line has is None, and NaN stands for a value that one line lacks."""

    rank: str = ""
    """The process that printed them, as its launcher names it."""
    position: Floats
    """Where each stands in its file. The reading's source turns that into a line or a timestamp."""
    file: Floats | None = None
    """Which of the run's files it stands in, where there are several."""
    step: Floats | None = None
    epoch: Floats | None = None
    retry: Floats | None = None
    """How often this step's number was printed before, as happens when loss scaling skips an update."""
    clock_s: Floats | None = None
    """A clock that is a field of the line. Timestamps in front of lines are looked up only where needed."""
    after_pause: Floats | None = None
    """1 where an evaluation or a checkpoint came since the record before."""

    rate: Floats | None = None
    step_time_s: Floats | None = None
    data_time_s: Floats | None = None
    data_share: Floats | None = None
    mean_rate: Floats | None = None
    mean_step_time_s: Floats | None = None
    mean_data_time_s: Floats | None = None
    """The three means are over the epoch so far, beside the values of one step."""
    samples: Floats | None = None
    """The samples that one device handles in a step."""
    global_batch: Floats | None = None
    work: Floats | None = None
    """The samples or tokens of the whole job's step, where the log counts them. The reading's unit says which."""
    skipped: Floats | None = None
    """The updates lost since the record before."""
    steps: Floats | None = None
    """How many steps each stands for, where that is not the distance between step numbers."""
    error_share: Floats | None = None
    """The share by which a coarse clock or rounding may have moved each step time."""
    metrics: dict[Metric, Floats] = {}

    def __len__(self) -> int:
        return len(self.position)

    def columns(self) -> list[tuple[str, Floats]]:
        """The columns that are there, apart from the metrics."""
        return [(name, values) for name, values in asdict(self).items() if type(values) is np.ndarray]

    def select(self, which: slice | Flags | Indices) -> Self:
        columns = {name: values[which] for name, values in self.columns()}
        return replace(self, metrics={metric: values[which] for metric, values in self.metrics.items()}, **columns)

    def without_empty_columns(self) -> Self:
        """Drops each column that has only NaN. Call it after ranks are merged, since another may fill it."""
        start_empty = ((name, values) for name, values in self.columns() if len(self) and math.isnan(values[0]))
        return replace(self, **{name: None for name, values in start_empty if np.isnan(values).all()})

    def order(self) -> Floats:
        """Gives each record a number that grows with its epoch and its step."""
        if self.step is None:
            return np.arange(len(self), dtype=np.float64)
        if self.epoch is None or not np.count_nonzero(self.epoch):
            return self.step
        order: Floats = self.epoch * (self.step.max() + 1) + self.step
        return order

    def only_advance(self) -> bool:
        """Whether each record comes after the one before, as in one attempt of one rank."""
        order = self.order()
        return not np.count_nonzero(order[1:] <= order[:-1])

    def epoch_starts(self) -> Indices:
        """The index of the first record of each epoch."""
        if self.epoch is None or self.epoch[0] == self.epoch[-1]:
            return np.zeros(1, dtype=np.intp)
        return np.flatnonzero(stats.changes(self.epoch, np.nan) != 0)
