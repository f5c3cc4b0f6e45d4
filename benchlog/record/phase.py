"""The steps of training or of evaluation, and their figures."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from benchlog import stats
from benchlog.record.meters import AverageMeter

Figures = dict[str, float | None]
_SUMMARY_RATES = {"avg": "sustained", "med": "median", "min": "min", "max": "max"}
_SUMMARY_LATENCIES = {"mean": "mean", "90": "p90", "95": "p95", "99": "p99"}


class PhaseSteps:
    def __init__(self, name: str, mode: str, warmup: int) -> None:
        self.name = name
        self.prefix = f"{name}."
        self._mode = mode
        self._warmup = warmup
        self.rates = array("d")
        self.seconds = array("d")
        self.epoch = 0
        self._epoch_start = 0
        self._means: dict[str, AverageMeter] = defaultdict(lambda: AverageMeter(skip_nonfinite=True))
        self._epoch_began: float | None = None

    @property
    def epoch_is_open(self) -> bool:
        return len(self.rates) > self._epoch_start

    def add(self, rate: float, seconds: float, values: Mapping[str, float], began: float) -> None:
        """Adds a step. `began` is by `perf_counter`."""
        if self._epoch_began is None:
            self._epoch_began = began
        self.rates.append(rate)
        self.seconds.append(seconds)
        for name, value in values.items():
            self._means[name].update(value)

    def _figures(self, start: int) -> tuple[Figures, Figures]:
        first = max(start, self._warmup)
        rates, seconds = np.array(self.rates[first:]), np.array(self.seconds[first:])
        if not len(rates):
            return {}, {}
        return stats.throughput_figures(rates, seconds), stats.latency_figures(seconds, np.ones(len(seconds)))

    def summary(self) -> Figures:
        throughput, latency_ms = self._figures(0)
        return {
            **{f"{name}_img/sec": throughput.get(figure) for name, figure in _SUMMARY_RATES.items()},
            f"throughput_{self._mode}": throughput.get("mean"),
            **{f"latency_{self._mode}_{name}": latency_ms.get(figure) for name, figure in _SUMMARY_LATENCIES.items()},
        }

    def end_epoch(self, now: float, values: Mapping[str, float]) -> Figures:
        """The epoch's entries for the report, in seconds."""
        throughput, latency_ms = self._figures(self._epoch_start)
        mean_ms = latency_ms.get("mean")
        entries = {
            "total_ips": throughput.get("sustained"),
            "time": mean_ms / 1000 if mean_ms else None,
            "epoch_time": None if self._epoch_began is None else now - self._epoch_began,
            **{name: mean.avg if mean.count else None for name, mean in self._means.items()},
            **{name: value if math.isfinite(value) else None for name, value in values.items()},
        }
        self.epoch += 1
        self._epoch_start = len(self.rates)
        self._means.clear()
        self._epoch_began = None
        return {self.prefix + name: value for name, value in entries.items()}
