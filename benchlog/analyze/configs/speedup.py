"""Each config against the baseline of its series."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline, bases_of, scaling_of, size_of
from benchlog.analyze.configs.following import with_following
from benchlog.analyze.configs.hints import Hints
from benchlog.analyze.configs.joining import SchemeOf, notes_on_relatives, with_relatives
from benchlog.analyze.configs.likeness import assumed_work, unlike_work
from benchlog.distributions import t_95
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import count
from benchlog.model.load import follows_the_load, is_load_bound, telling_latency
from benchlog.model.metric_lookup import metric_named, or_stand_in
from benchlog.model.metrics import MLPERF_LATENCY, THROUGHPUT, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config
from benchlog.settings import Settings
from benchlog.wording import listing

# A judgement. More memory can put efficiency over 100%, while a rate that is multiplied twice gives 200% or more.
_MOST_EFFICIENCY = 1.5
_NO_GAIN = (0.8, 1.2)  # a judgement: one GPU's rate that is taken for the job's gives a speedup near 1


def _interval(config: Config, base: Config, metric: Metric) -> tuple[float, float] | None:
    """Welch's interval of the ratio of geometric means."""
    faster, slower = (config, base) if metric.better == "higher" else (base, config)
    sides = [[math.log(value) for value in side.values_of_runs(metric.name) if value > 0] for side in (faster, slower)]
    if config is base or min(map(len, sides)) < 2:
        return None
    centre = stats.mean(sides[0]) - stats.mean(sides[1])
    variances = [float(np.var(side, ddof=1)) / len(side) for side in sides]
    half_width = 0.0
    if total := sum(variances):
        freedom = 1 / sum((part / total) ** 2 / (len(side) - 1) for part, side in zip(variances, sides, strict=True))
        half_width = min(100.0, t_95(freedom) * math.sqrt(total))
    return math.exp(centre - half_width), math.exp(centre + half_width)


def _implausible(speedup: float, config: Config, base: Config) -> list[Note]:
    """Warns of a speedup that is probably misread. One whose rate is confirmed is only poor, or good."""
    if all("scope_confirmed" in run.facts for run in config.used):
        return []
    ratio = size_of(config) / size_of(base)
    gain, growth = (speedup, ratio) if ratio >= 1 else (1 / speedup, 1 / ratio)
    gives = f"give {speedup:.2f}× the throughput."
    if growth >= 2 and (_NO_GAIN[0] <= gain <= _NO_GAIN[1] or gain > _MOST_EFFICIENCY * growth):
        noun = "GPUs" if "gpus" in config.labels else "nodes"
        return [note("implausible-speedup", f"{ratio:g}× the {noun} {gives}")]
    is_spread_out = (count(config.labels, "nodes") or 0) > (count(base.labels, "nodes") or math.inf)
    if ratio == 1 and is_spread_out and gain > _MOST_EFFICIENCY:
        advice = "If the names count the GPUs of one node, read them with {gpus_per_node} in --layout."
        return [note("implausible-speedup", f"The same GPUs on more nodes {gives}", advice=advice)]
    return []


def _doubts_of_base(config: Config, base: Config) -> list[Note]:
    """Passes on the baseline's doubts, but for those that mark this config already."""
    own = {one.code for one in config.doubts()}
    titles = dict.fromkeys(one.title.lower() for one in base.doubts() if one.code not in own)
    if config is base or (base.has_ok_run and not titles):
        return []
    fault = f"is warned of: {listing(titles)}" if base.has_ok_run else "has no ok run"
    return [note("doubtful-baseline", f"The baseline {fault}.", base.used[0].path)]


def _of_the_load(config: Config, base: Config, metric: Metric) -> list[Note]:
    """Warns of a speedup of throughputs that the rate of requests has set, and not the server."""
    if config is base or not follows_the_load(metric) or not (is_load_bound(config) or is_load_bound(base)):
        return []
    latency = telling_latency([config, base])
    advice = f"Compare a latency, with --metric {latency.name if latency else 'ttft_p50_ms'}, or send requests faster."
    seen = "A server kept up with its requests, so its throughput only shows how fast they were sent."
    return [replace(note("load-bound", seen, advice=advice), level="warning")]


def _against(config: Config, base: Config, baseline: Baseline, *, with_interval: bool) -> Config:
    metric = or_stand_in(baseline.metric, [config])
    value, base_value = baseline.figure(config) or 1, baseline.figure(base) or 1
    speedup = value / base_value if metric.better == "higher" else base_value / value
    interval = _interval(config, base, metric) if with_interval else None
    doubts = (
        *_doubts_of_base(config, base),
        *notes_on_relatives(config, base),
        *unlike_work(base, config, "the baseline's"),
        *assumed_work(config),
        *_of_the_load(config, base, metric),
    )
    config = replace(config, notes=(*config.notes, *doubts))
    if not baseline.scales:
        return replace(config, base=base, baseline=baseline.text, speedup=speedup, speedup_ci95=interval)
    name = baseline.text if len(baseline.names) > 1 else str(base.labels["topology"])
    if not config.traits.grows_with_gpus or metric == MLPERF_LATENCY:  # a stream sends one query at a time
        return replace(config, base=base, baseline=name, speedup=speedup, speedup_ci95=interval)
    is_a_training_rate = metric == THROUGHPUT and not config.traits.has_load
    size_ratio, scaling = size_of(config) / size_of(base), scaling_of(config, base)
    return replace(
        config,
        base=base,
        baseline=name,
        scaling=scaling if size_ratio != 1 and scaling != "unknown" else None,
        speedup=speedup,
        speedup_ci95=interval,
        efficiency=speedup / size_ratio,
        notes=(*config.notes, *(_implausible(speedup, config, base) if is_a_training_rate else [])),
    )


def _way_out(configs: Sequence[Config], names: Sequence[str]) -> str:
    ordered = sorted(configs, key=lambda config: labels.sort_key(config.labels, names))
    having = (config.labels for config in ordered if config.labels.keys() >= set(names))
    found = list(dict.fromkeys(tuple(own[name] for name in names) for own in having))
    if not found:
        return f"No run has the label {' with '.join(names)}; give it with --set or --layout."
    example = ",".join(f"{name}={value}" for name, value in zip(names, found[0], strict=True))
    example = example.removeprefix("topology=") if len(names) == 1 else example
    return f"Found {listing(','.join(map(str, values)) for values in found)}; try --baseline {example}."


def _check_exists(configs: Sequence[Config], baseline: Baseline) -> None:
    if baseline.wanted and not any(map(baseline.admits, configs)):
        raise BenchlogError(f"no run has the baseline {baseline.text}. {_way_out(configs, baseline.names)}")


def with_speedups(
    configs: Sequence[Config], settings: Settings, *, in_full: bool, scheme_of: SchemeOf | None = None
) -> list[Config]:
    """Gives each config its speedup. `in_full` adds intervals, and says why a baseline is missing.

    With `scheme_of`, a lone config may join a series that is named in another way.
    """
    baseline = Baseline(settings, metric_named(settings.metric, configs, "--metric"))
    varies_only_size = baseline.scales and len(baseline.names) == 1
    if in_full:
        _check_exists(configs, baseline)
    elif varies_only_size and len({config.labels.get("topology") for config in configs}) == 1:
        return list(configs)
    if baseline.scales:
        configs = with_relatives(with_following(configs, baseline), baseline, scheme_of)
    hints = Hints(configs, baseline, settings) if in_full else None
    result = []
    for index, (config, base) in enumerate(zip(configs, bases_of(configs, baseline), strict=True)):
        if base:
            config = _against(config, base, baseline, with_interval=in_full)
        elif hints and baseline.figure(config):
            config = replace(config, notes=(*config.notes, hints.note_for(index)))
        result.append(config)
    return result
