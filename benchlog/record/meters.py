"""Weighted running means."""

import math
from collections.abc import Mapping
from typing import SupportsFloat

from benchlog.errors import BenchlogError
from benchlog.record.distributed import as_float, summed_over_ranks
from benchlog.wording import unknown


class AverageMeter:
    """The last value `val`, the weighted `sum`, the total weight `count`, and their mean `avg`."""

    def __init__(self, skip_nonfinite: bool = False) -> None:
        self._skip_nonfinite = skip_nonfinite
        self.reset()

    def reset(self) -> None:
        self.val = self.sum = 0.0
        self.count: float = 0
        self._gathered: tuple[float, float] = (0.0, 0)

    @property
    def avg(self) -> float:
        """The mean. It is 0 before the first update, so that it can always be printed."""
        return self.sum / self.count if self.count else 0.0

    def update(self, val: SupportsFloat, n: SupportsFloat = 1) -> None:
        """Add a value that stands for `n` items."""
        self.val = as_float(val)
        weight = n if type(n) is int else as_float(n)
        if weight and (not self._skip_nonfinite or math.isfinite(self.val)):
            self.sum += self.val * weight
            self.count += weight

    def save(self) -> dict[str, float]:
        """Plain numbers, for a checkpoint."""
        shared_sum, shared_count = self._gathered
        return {
            "val": self.val,
            "sum": self.sum,
            "count": self.count,
            "gathered_sum": shared_sum,
            "gathered_count": shared_count,
        }

    def load(self, state: Mapping[str, float] | None) -> None:
        """Restore what `save` returned, with zeros for what is missing. None resets the meter."""
        state = {} if state is None else state
        if not isinstance(state, Mapping):
            raise BenchlogError("this is no meter's state. Give what save() returned, or None.")
        self.val = state.get("val", 0.0)
        self.sum = state.get("sum", 0.0)
        self.count = state.get("count", 0)
        self._gathered = state.get("gathered_sum", 0.0), state.get("gathered_count", 0)

    def gather(self, device: object = None) -> None:
        """Make `sum`, `count` and `avg` those of all ranks, each of which must call this.

        What an earlier call brought in is not counted again. Outside a process group it does nothing.
        """
        shared_sum, shared_count = self._gathered
        own_sum = self.sum - shared_sum if math.isfinite(shared_sum) else 0.0
        if totals := summed_over_ranks([own_sum, self.count - shared_count], device):
            new_sum, new_count = totals
            self.sum = shared_sum + new_sum
            self.count = shared_count + new_count
            self._gathered = self.sum, self.count


class LogMetric:
    """A meter for each name, in the mapping `metrics`."""

    def __init__(self, *names: str) -> None:
        self.metrics = {name: AverageMeter() for name in names}

    def _meter(self, name: str) -> AverageMeter:
        if name not in self.metrics:
            raise BenchlogError(unknown("metric", name, self.metrics))
        return self.metrics[name]

    def update(self, name: str, val: SupportsFloat, n: SupportsFloat = 1) -> None:
        self._meter(name).update(val, n)

    def reset(self, name: str | None = None) -> None:
        """Reset one meter, or all."""
        for meter in self.metrics.values() if name is None else [self._meter(name)]:
            meter.reset()

    def gather(self, device: object = None) -> None:
        for name in sorted(self.metrics):
            self.metrics[name].gather(device)

    def get_log(self) -> dict[str, float]:
        """Each meter's mean."""
        return {name: meter.avg for name, meter in self.metrics.items()}

    def save(self) -> dict[str, dict[str, float]]:
        return {name: meter.save() for name, meter in self.metrics.items()}

    def load(self, state: Mapping[str, Mapping[str, float]] | None) -> None:
        """Restore what `save` returned. A meter that it lacks is reset."""
        for name, meter in self.metrics.items():
            meter.load((state or {}).get(name))
