"""The steps of training or of evaluation, and their figures."""

import math
from array import array
from collections.abc import Mapping

import numpy as np

from benchlog import stats


class Phase:
    def __init__(self, prefix: str, mode: str, warmup: int) -> None:
        self.prefix, self._mode, self._warmup = prefix, mode, warmup
        self.rates, self.seconds = array("d"), array("d")
        self.epoch = 0
        self._epoch_start = 0
        self._totals: dict[str, list[float]] = {}
        self.began: float | None = None
        """When the first step of this epoch began, by `perf_counter`."""

    @property
    def epoch_is_open(self) -> bool:
        return len(self.rates) > self._epoch_start

    def add(self, rate: float, seconds: float, values: Mapping[str, float]) -> None:
        self.rates.append(rate)
        self.seconds.append(seconds)
        for name, value in values.items():
            total = self._totals.get(name) or self._totals.setdefault(name, [0.0, 0])
            if math.isfinite(value):
                total[0] += value
                total[1] += 1

    def _figures(self, start: int) -> tuple[dict[str, float | None], dict[str, float | None]]:
        rates, seconds = (np.array(values[max(start, self._warmup) :]) for values in (self.rates, self.seconds))
        if not len(rates):
            return {}, {}
        return stats.throughput_figures(rates, seconds), stats.latency_figures(seconds, np.ones(len(seconds)))

    def summary(self) -> dict[str, float | None]:
        throughput, latency_ms = self._figures(0)
        rates = {"avg": "sustained", "med": "median", "min": "min", "max": "max"}
        latencies = {"mean": "mean", "90": "p90", "95": "p95", "99": "p99"}
        return {
            **{f"{name}_img/sec": throughput.get(figure) for name, figure in rates.items()},
            f"throughput_{self._mode}": throughput.get("mean"),
            **{f"latency_{self._mode}_{name}": latency_ms.get(figure) for name, figure in latencies.items()},
        }

    def end_epoch(self, now: float, values: Mapping[str, float]) -> dict[str, float | None]:
        """The epoch's entries for the report, in seconds."""
        throughput, latency_ms = self._figures(self._epoch_start)
        entries = {
            "total_ips": throughput.get("sustained"),
            "time": mean_ms / 1000 if (mean_ms := latency_ms.get("mean")) else None,
            "epoch_time": None if self.began is None else now - self.began,
            **{name: total / count if count else None for name, (total, count) in self._totals.items()},
            **{name: value if math.isfinite(value) else None for name, value in values.items()},
        }
        self.epoch, self._epoch_start, self._totals, self.began = self.epoch + 1, len(self.rates), {}, None
        return {self.prefix + name: value for name, value in entries.items()}
