"""Which configs form a series, and which of them is the baseline."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal

from msgspec.structs import replace

from benchlog import units
from benchlog.model import labels
from benchlog.model.labels import TOPOLOGY, count
from benchlog.model.metric_lookup import or_stand_in
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.results import Config, figure_kind
from benchlog.model.traits import of_unit
from benchlog.settings import Settings
from benchlog.settings.effective import baseline_terms

_FOLLOW_TOPOLOGY = (*TOPOLOGY, "dp", "global_batch")


class Baseline:
    """What `--baseline` asks for: the fewest GPUs, a topology, or the values of any labels."""

    def __init__(self, settings: Settings, metric: Metric = THROUGHPUT) -> None:
        self.metric = metric
        self.text = None if settings.baseline == "auto" else settings.baseline
        self.wanted = {name: labels.as_given(name, value) for name, value in baseline_terms(self.text)}
        """The labels that the baseline must have."""
        self.names = tuple(self.wanted) or ("topology",)
        self.scales = not set(self.names).isdisjoint(TOPOLOGY)
        self.free = (*self.names, *(_FOLLOW_TOPOLOGY if self.scales else ()), *settings.descriptive_labels)
        """The labels that may differ within a series."""
        if "batch_size" in self.names:
            self.free += ("global_batch",)

    def figure(self, config: Config) -> float | None:
        value = config.value(or_stand_in(self.metric, [config]).name)
        return value if value and value > 0 else None

    def free_in(self, config: Config) -> tuple[str, ...]:
        """The labels that may differ within this config's series. A server's parallelism follows its GPUs."""
        size_labels = config.traits.size_labels
        return (*self.free, *size_labels) if set(self.names) & set(size_labels) else self.free

    def can_place(self, config: Config) -> bool:
        """Whether a config's size is known well enough for a speedup.

        One device's rate says nothing of a count of nodes.
        """
        if not self.scales or "gpus" in config.labels:
            return True
        return "nodes" in config.labels and config.scope != "device"

    def admits(self, config: Config) -> bool:
        return self.can_place(config) and all(labels.has(config.labels, *pair) for pair in self.wanted.items())

    def series_of(self, config: Config) -> Hashable:
        axis = labels.axis(config.labels) if self.scales else None
        own = labels.without(config.series_labels, self.free_in(config))
        if own.get("request_rate") == "inf":  # which vLLM states, and other tools leave unsaid
            del own["request_rate"]
        return *own.items(), figure_kind(config), axis


def size_of(config: Config) -> int:
    return labels.size(config.labels) or 1


def scaling_of(config: Config, base: Config) -> Literal["strong", "weak", "unknown"] | None:
    """Names the scaling: `strong` at an equal global batch, `weak` at a proportional one, `unknown` without one."""
    batch, base_batch = count(config.labels, "global_batch"), count(base.labels, "global_batch")
    if not batch or not base_batch:
        return "unknown"
    if batch == base_batch:
        return "strong"
    return "weak" if batch * size_of(base) == base_batch * size_of(config) else None


def _smallness(config: Config) -> tuple[float, float]:
    return count(config.labels, "gpus") or math.inf, count(config.labels, "nodes") or math.inf


class _Bases:
    """Finds each config's baseline: the smallest of its series whose global batch is equal, proportional or unknown."""

    def __init__(self, configs: Sequence[Config], baseline: Baseline) -> None:
        self._baseline = baseline
        self._smallest: dict[Hashable, Config] = {}
        self._keys = {id(config): self._shared(config) for config in configs}
        for config in sorted(configs, key=_smallness):
            if baseline.figure(config) and baseline.admits(config):
                for relation in ("any", *(self._batches(config) or ["no batch"])):
                    self._smallest.setdefault((self._keys[id(config)], relation), config)

    def _shared(self, config: Config) -> Hashable:
        """The key that a config shares with its baseline.

        In steps/s it includes the GPUs, since the work of a step is unknown.
        """
        if config.traits.is_scored and self._baseline.metric != THROUGHPUT:
            return self._baseline.series_of(config)
        is_tied_to_gpus = self._baseline.scales and of_unit(config.unit).may_differ_in_work
        unit = units.kind(config.unit), config.scope  # those of MLPerf results may differ within a series
        return self._baseline.series_of(config), unit, size_of(config) if is_tied_to_gpus else None

    def _batches(self, config: Config) -> list[Hashable]:
        batch = count(config.labels, "global_batch")
        if not batch or not self._baseline.scales:
            return []
        return [("strong", batch), ("weak", batch / size_of(config))]

    def of(self, config: Config) -> Config | None:
        if not self._baseline.figure(config) or not self._baseline.can_place(config):
            return None
        batches, shared = self._batches(config), self._keys[id(config)]
        relations = [*batches, "no batch"] if batches else ["any"]
        candidates = [base for relation in relations if (base := self._smallest.get((shared, relation)))]
        if config.shares:
            lender = self._shared(replace(config, joined=config.shares, following={}))
            theirs = (self._smallest.get((lender, relation)) for relation in relations)
            candidates += [base for base in theirs if base and size_of(base) == 1]
        if self._baseline.admits(config):
            candidates.insert(0, config)
        return min(candidates, key=_smallness, default=None)


def bases_of(configs: Sequence[Config], baseline: Baseline) -> list[Config | None]:
    """Finds each config's baseline. One that is no other's baseline gets none, since 1.00× alone says nothing."""
    bases = list(map(_Bases(configs, baseline).of, configs))
    in_use = {id(base) for config, base in zip(configs, bases, strict=True) if base is not config}
    return [base if id(base) in in_use else None for base in bases]
