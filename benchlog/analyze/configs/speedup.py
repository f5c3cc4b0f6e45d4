"""Each config against the baseline of its series."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.analyze.configs.likeness import unlike_work
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import TOPOLOGY, Value, count
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, figure_kind, metric_named
from benchlog.settings import Settings
from benchlog.wording import listing

_FOLLOW_TOPOLOGY = (*TOPOLOGY, "dp", "global_batch")
_NEIGHBOURS_TO_SEARCH = 30


class Baseline:
    """What `--baseline` asks for: the fewest GPUs, a topology, or the value of any label."""

    def __init__(self, settings: Settings, metric: Metric = THROUGHPUT) -> None:
        self.metric = metric
        self.text = None if settings.baseline == "auto" else settings.baseline
        self.name, value = "topology", self.text
        if self.text and "=" in self.text:
            self.name, _, value = self.text.partition("=")
        self.value: Value | None = labels.as_given(self.name, value) if value else None
        self.scales = self.name in TOPOLOGY
        self.free: tuple[str, ...] = (self.name,)
        """The labels that may differ within a series."""
        if self.scales:
            self.free = _FOLLOW_TOPOLOGY
        elif self.name == "batch_size":
            self.free = ("batch_size", "global_batch")
        self.free += settings.descriptive_labels

    def figure(self, config: Config) -> float | None:
        value = config.value(self.metric.name)
        return value if value and value > 0 else None

    def free_in(self, config: Config) -> tuple[str, ...]:
        """The labels that may differ within this config's series. A server's parallelism follows its GPUs."""
        sizes_a_server = config.is_serving and self.name in labels.SERVERS_SIZE
        return (*self.free, *labels.SERVERS_SIZE) if sizes_a_server else self.free

    def can_place(self, config: Config) -> bool:
        """Whether its size is known, where that is needed. One device's rate says nothing of a count of nodes."""
        if not self.scales or "gpus" in config.labels:
            return True
        return "nodes" in config.labels and config.scope != "device"

    def admits(self, config: Config) -> bool:
        return self.can_place(config) and (self.value is None or labels.has(config.labels, self.name, self.value))

    def series_of(self, config: Config) -> Hashable:
        axis = labels.axis(config.labels) if self.scales else None
        return *labels.without(config.labels, self.free_in(config)).items(), figure_kind(config), axis


def _size(config: Config) -> int:
    return labels.size(config.labels) or 1


def _scaling(config: Config, base: Config) -> Literal["strong", "weak", "unknown"] | None:
    """`strong` at an equal global batch, `weak` at a proportional one, `unknown` without one, and else None."""
    batch, base_batch = count(config.labels, "global_batch"), count(base.labels, "global_batch")
    if not batch or not base_batch:
        return "unknown"
    if batch == base_batch:
        return "strong"
    return "weak" if batch * _size(base) == base_batch * _size(config) else None


def _smallness(config: Config) -> tuple[float, float]:
    return count(config.labels, "gpus") or math.inf, count(config.labels, "nodes") or math.inf


class _Bases:
    """The smallest config that may be a baseline, for each way in which another can relate to it."""

    def __init__(self, configs: Sequence[Config], baseline: Baseline) -> None:
        self._baseline = baseline
        self._smallest: dict[Hashable, Config] = {}
        for config in sorted(configs, key=_smallness):
            if baseline.figure(config) and baseline.admits(config):
                for relation in ("any", *(self._batches(config) or ["no batch"])):
                    self._smallest.setdefault((self._family(config), relation), config)

    def _family(self, config: Config) -> Hashable:
        """What a config shares with its baseline. In steps/s that includes the GPUs, as the work is unknown."""
        is_tied_to_gpus = self._baseline.scales and config.unit == units.STEPS
        return self._baseline.series_of(config), _size(config) if is_tied_to_gpus else None

    def _batches(self, config: Config) -> list[Hashable]:
        batch = count(config.labels, "global_batch")
        if not batch or not self._baseline.scales:
            return []
        return [("strong", batch), ("weak", batch / _size(config))]

    def of(self, config: Config) -> Config | None:
        if not self._baseline.figure(config) or not self._baseline.can_place(config):
            return None
        batches, family = self._batches(config), self._family(config)
        relations = [*batches, "no batch"] if batches else ["any"]
        candidates = [base for relation in relations if (base := self._smallest.get((family, relation)))]
        if self._baseline.admits(config):
            candidates.insert(0, config)
        return min(candidates, key=_smallness, default=None)


def _interval(config: Config, base: Config, metric: Metric) -> tuple[float, float] | None:
    """Welch's interval of the ratio of geometric means."""
    faster, slower = (config, base) if metric.better == "higher" else (base, config)
    sides = [[math.log(value) for value in side.values_of_runs(metric.name) if value > 0] for side in (faster, slower)]
    if config is base or min(map(len, sides)) < 2:
        return None
    from scipy.special import stdtrit

    centre = stats.mean(sides[0]) - stats.mean(sides[1])
    variances = [float(np.var(side, ddof=1)) / len(side) for side in sides]
    half_width = 0.0
    if total := sum(variances):
        freedom = 1 / sum((part / total) ** 2 / (len(side) - 1) for part, side in zip(variances, sides, strict=True))
        half_width = min(100.0, float(stdtrit(freedom, 0.975)) * math.sqrt(total))
    return math.exp(centre - half_width), math.exp(centre + half_width)


def _implausible(speedup: float, config: Config, base: Config) -> list[Note]:
    ratio = _size(config) / _size(base)
    gain, growth = (speedup, ratio) if ratio >= 1 else (1 / speedup, 1 / ratio)
    gives = f"give {speedup:.2f}× the throughput."
    if growth >= 2 and (0.8 <= gain <= 1.2 or gain > 1.5 * growth):
        noun = "GPUs" if "gpus" in config.labels else "nodes"
        return [note("implausible-speedup", f"{ratio:g}× the {noun} {gives}")]
    is_spread_out = (count(config.labels, "nodes") or 0) > (count(base.labels, "nodes") or math.inf)
    if ratio == 1 and is_spread_out and gain > 1.5:
        advice = "If the names count the GPUs of one node, read them with {gpus_per_node} in --layout."
        return [note("implausible-speedup", f"The same GPUs on more nodes {gives}", advice=advice)]
    return []


def _against(config: Config, base: Config, baseline: Baseline, *, with_interval: bool) -> Config:
    metric = baseline.metric
    value, base_value = baseline.figure(config) or 1, baseline.figure(base) or 1
    speedup = value / base_value if metric.better == "higher" else base_value / value
    interval = _interval(config, base, metric) if with_interval else None
    config = replace(config, notes=(*config.notes, *unlike_work(base, config, "the baseline's")))
    if not baseline.scales:
        return replace(config, base=base, baseline=baseline.text, speedup=speedup, speedup_ci95=interval)
    is_a_training_rate = metric == THROUGHPUT and not config.is_serving  # a server's follows its load
    size_ratio, scaling = _size(config) / _size(base), _scaling(config, base)
    return replace(
        config,
        base=base,
        baseline=str(base.labels["topology"]),
        scaling=scaling if size_ratio != 1 and scaling != "unknown" else None,
        speedup=speedup,
        speedup_ci95=interval,
        efficiency=speedup / size_ratio,
        notes=(*config.notes, *(_implausible(speedup, config, base) if is_a_training_rate else [])),
    )


def obstacles(config: Config, other: Config, baseline: Baseline) -> list[str]:
    """What keeps two configs from being one series."""
    names = [name for name in labels.differing([config.labels, other.labels]) if name not in baseline.free_in(config)]
    if baseline.scales and not _scaling(config, other):
        names.append("global_batch")
    if figure_kind(config) != figure_kind(other):
        names.append("unit")
    return names


def _could_be_partner(config: Config, other: Config, baseline: Baseline) -> bool:
    name = "topology" if baseline.scales else baseline.name
    if not baseline.figure(other) or other.phase != config.phase or other.labels.get(name) == config.labels.get(name):
        return False
    return baseline.admits(other) or (baseline.value is not None and baseline.admits(config))


def _why_none(config: Config, neighbours: Sequence[Config], baseline: Baseline) -> str:
    if not baseline.can_place(config):
        return "Its GPU count is unknown; add --set gpus=N, or name a label, as in --baseline precision=fp32."
    if baseline.scales and config.unit == units.STEPS:
        return "Steps per second cannot be compared across GPU counts; add --set global_batch=N."
    others = [other for other in neighbours if _could_be_partner(config, other, baseline)]
    relatives = [other for other in others if other.labels.get("model") == config.labels.get("model")]
    if not others:
        return f"No config with figures has another {labels.spoken('topology' if baseline.scales else baseline.name)}."
    names = min((obstacles(config, other, baseline) for other in relatives or others), key=len)
    if not names:
        return f"Its series has no {baseline.text or 'baseline'} with figures."
    if "unit" in names:
        return f"The nearest series differs in {listing(names)}."
    if "model" in names:
        return f"The nearest series differs in {listing(names)}; if it is the same model, say so with --set model=NAME."
    shared = [name for name in config.labels if name not in (*names, *TOPOLOGY, "dp")]
    return f"The nearest series differs in {listing(names)}; try --by {','.join(shared) or 'topology'}."


def _check_exists(configs: Sequence[Config], baseline: Baseline) -> None:
    if baseline.value is None or any(map(baseline.admits, configs)):
        return
    ordered = sorted(configs, key=lambda config: labels.sort_key(config.labels, [baseline.name]))
    values = list(dict.fromkeys(config.labels[baseline.name] for config in ordered if baseline.name in config.labels))
    if values:
        example = values[0] if baseline.name == "topology" else f"{baseline.name}={values[0]}"
        way_out = f"Found {listing(values)}; try --baseline {example}."
    else:
        way_out = f"No run has the label {baseline.name}; give it with --set or --layout."
    raise BenchlogError(f"no run has the baseline {baseline.text}. {way_out}")


def with_speedups(configs: Sequence[Config], settings: Settings, *, in_full: bool) -> list[Config]:
    """Gives each config its speedup. `in_full` adds intervals, and says why a baseline is missing."""
    baseline = Baseline(settings, metric_named(settings.metric, configs, "--metric"))
    if in_full:
        _check_exists(configs, baseline)
    bases = list(map(_Bases(configs, baseline).of, configs))
    in_use = {id(base) for config, base in zip(configs, bases, strict=True) if base is not config}
    result = []
    for index, (config, base) in enumerate(zip(configs, bases, strict=True)):
        if base and id(base) in in_use:
            config = _against(config, base, baseline, with_interval=in_full)
        elif in_full and baseline.figure(config):
            neighbours = configs[max(0, index - _NEIGHBOURS_TO_SEARCH) : index + _NEIGHBOURS_TO_SEARCH]
            why = _why_none(config, neighbours, baseline)
            config = replace(config, notes=(*config.notes, note("no-baseline", why)))
        result.append(config)
    return result
