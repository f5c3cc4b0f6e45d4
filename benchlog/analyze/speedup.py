"""Each config against the baseline of its series."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchlog import labels, stats, units
from benchlog.errors import BenchlogError, listing
from benchlog.labels import TOPOLOGY, Value, count
from benchlog.model import Config, Note
from benchlog.notes import note

_FOLLOW_TOPOLOGY = (*TOPOLOGY, "dp", "global_batch")
_MOST_NEIGHBOURS = 200


class Baseline:
    """What `--baseline` asks for: the fewest GPUs, a topology, or the value of any label."""

    def __init__(self, text: str | None) -> None:
        self.text = None if text == "auto" else text
        name, _, value = (self.text or "").partition("=") if "=" in (self.text or "") else ("topology", "", self.text)
        self.name = name
        self.value: Value | None = labels.typed(name, value) if value else None
        self.scales = name in TOPOLOGY
        followers = ("global_batch",) if name == "batch_size" else ()
        self.free = _FOLLOW_TOPOLOGY if self.scales else (name, *followers)

    def admits(self, config: Config) -> bool:
        if self.scales and "gpus" not in config.labels:
            return False
        return self.value is None or labels.has(config.labels, self.name, self.value)

    def series_of(self, config: Config) -> tuple[object, ...]:
        return *labels.without(config.labels, self.free).items(), config.phase, units.kind(config.unit), config.scope


def _gpu_ratio(config: Config, base: Config) -> float:
    return (count(config.labels, "gpus") or 1) / (count(base.labels, "gpus") or 1)


def scaling_between(config: Config, base: Config) -> str | None:
    """`strong` at an equal global batch, `weak` at a proportional one, `unknown` without one, and else None."""
    batch, base_batch = count(config.labels, "global_batch"), count(base.labels, "global_batch")
    if not batch or not base_batch:
        return "unknown"
    if batch == base_batch:
        return "strong"
    return "weak" if math.isclose(batch / base_batch, _gpu_ratio(config, base)) else None


def _base_of(config: Config, series: Sequence[Config], baseline: Baseline) -> Config | None:
    if not config.runs or (baseline.scales and "gpus" not in config.labels):
        return None
    candidates = [other for other in series if other.runs and baseline.admits(other)]
    if baseline.scales:
        candidates = [other for other in candidates if scaling_between(config, other)]
        if config.unit == units.STEPS:  # a step on more GPUs may be more work
            candidates = [other for other in candidates if _gpu_ratio(config, other) == 1]

    def size(other: Config) -> tuple[object, ...]:
        gpus, nodes = (count(other.labels, name) or math.inf for name in ("gpus", "nodes"))
        return gpus, nodes, other is not config, scaling_between(config, other) != "strong"

    return min(candidates, key=size, default=None)


def _interval(config: Config, base: Config) -> tuple[float, float] | None:
    """Welch's interval of the ratio of geometric means."""
    sides = [[math.log(value) for value in side.figures()] for side in (config, base)]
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


def _implausible(speedup: float, ratio: float) -> list[Note]:
    gain, more = (speedup, ratio) if ratio >= 1 else (1 / speedup, 1 / ratio)
    if more >= 2 and (0.8 <= gain <= 1.2 or gain > 1.5 * more):
        return [note("implausible-speedup", f"{ratio:g}× the GPUs give {speedup:.2f}× the throughput.")]
    return []


def _against(config: Config, base: Config, baseline: Baseline, with_interval: bool) -> Config:
    speedup = (config.throughput["median"] or 0) / (base.throughput["median"] or 1)
    interval = _interval(config, base) if with_interval else None
    if not baseline.scales:
        return replace(config, base=base, baseline=baseline.text, speedup=speedup, speedup_ci95=interval)
    ratio, scaling = _gpu_ratio(config, base), scaling_between(config, base)
    return replace(
        config,
        base=base,
        baseline=str(base.labels["topology"]),
        scaling=scaling if ratio != 1 and scaling != "unknown" else None,
        speedup=speedup,
        speedup_ci95=interval,
        efficiency=speedup / ratio,
        notes=(*config.notes, *_implausible(speedup, ratio)),
    )


def _why_none(config: Config, neighbours: Sequence[Config], baseline: Baseline) -> str:
    if baseline.scales and "gpus" not in config.labels:
        return "Its GPU count is unknown; add --set gpus=N, or name a label, as in --baseline precision=fp32."
    if baseline.scales and config.unit == units.STEPS:
        return "Steps per second cannot be compared across GPU counts; add --set global_batch=N."

    def obstacles(other: Config) -> list[str]:
        names = [name for name in labels.differing([config.labels, other.labels]) if name not in baseline.free]
        if baseline.scales and not scaling_between(config, other):
            names.append("global_batch")
        return names + ["unit"] * ((units.kind(config.unit), config.scope) != (units.kind(other.unit), other.scope))

    free = "topology" if baseline.scales else baseline.name
    others = [
        other
        for other in neighbours
        if other.runs and other.phase == config.phase and other.labels.get(free) != config.labels.get(free)
        if baseline.admits(other) or (baseline.value is not None and baseline.admits(config))
    ]
    if not others:
        return f"No config with figures has another {labels.spoken(free)}."
    names = min(map(obstacles, others), key=len)
    if not names:
        return f"Its series has no {baseline.text or 'baseline'} with figures."
    shared = [name for name in config.labels if name not in (*names, *TOPOLOGY, "dp")]
    hint = f"; try --by {','.join(shared) or 'topology'}" if "unit" not in names else ""
    return f"The nearest series differs in {listing(names)}{hint}."


def _check_exists(configs: Sequence[Config], baseline: Baseline) -> None:
    if baseline.value is None or any(map(baseline.admits, configs)):
        return
    ordered = sorted(configs, key=lambda config: labels.sort_key(config.labels, [baseline.name]))
    found = list(dict.fromkeys(config.labels[baseline.name] for config in ordered if baseline.name in config.labels))
    if found:
        example = found[0] if baseline.name == "topology" else f"{baseline.name}={found[0]}"
        way_out = f"Found {listing(found)}; try --baseline {example}."
    else:
        way_out = f"No run has the label {baseline.name}; give it with --set or --layout."
    raise BenchlogError(f"no run has the baseline {baseline.text}. {way_out}")


def with_speedups(configs: Sequence[Config], text: str | None, in_full: bool) -> list[Config]:
    """`in_full` is for those who asked for speedups: it adds intervals, and says why a baseline is missing."""
    baseline = Baseline(text)
    if in_full:
        _check_exists(configs, baseline)
    series = defaultdict(list)
    for config in configs:
        series[baseline.series_of(config)].append(config)
    bases = [_base_of(config, series[baseline.series_of(config)], baseline) for config in configs]
    in_use = {id(base) for config, base in zip(configs, bases, strict=True) if base is not config}
    result = []
    for index, (config, base) in enumerate(zip(configs, bases, strict=True)):
        if base and id(base) in in_use:
            config = _against(config, base, baseline, in_full)
        elif in_full and config.runs:
            neighbours = configs[max(0, index - _MOST_NEIGHBOURS) : index + _MOST_NEIGHBOURS]
            why = _why_none(config, neighbours, baseline)
            config = replace(config, notes=(*config.notes, note("no-baseline", why)))
        result.append(config)
    return result
