"""Keeping configs by a limit, and putting the best first."""

import operator
from collections.abc import Sequence

from benchlog import stats
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.limit_units import LimitUnits, limit_units
from benchlog.model.metric_lookup import known_metrics, metric_named
from benchlog.model.metrics import OF_CONFIGS, THROUGHPUT, Metric
from benchlog.model.results import Config, unit_kind
from benchlog.settings import Bound, Settings
from benchlog.wording import joined

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def figure_named(name: str, configs: Sequence[Config], flag: str) -> Metric:
    """Looks up a metric, a figure that only configs have, or a label that is a number."""
    known = known_metrics(configs) | OF_CONFIGS
    if name not in known and any(labels.amount(config.labels, name) for config in configs):
        return Metric(name, labels.spoken(name), "", "lower")
    return metric_named(name, configs, flag, also=OF_CONFIGS)


def _value(config: Config, metric: Metric) -> float | None:
    value = config.value(metric.name)
    return labels.amount(config.labels, metric.name) if value is None else value


def _units(config: Config, metric: Metric) -> LimitUnits:
    is_a_rate = metric.name.startswith(THROUGHPUT.name)
    return limit_units(metric.name, (config.unit or "") if is_a_rate else metric.unit)


def _within(configs: Sequence[Config], bound: Bound) -> list[Config]:
    """Keeps the configs that meet a limit. One on `10k tokens/s` keeps none whose throughput counts something else."""
    metric = figure_named(bound.name, configs, "--where")
    limits = [_units(config, metric).amount(bound.number, bound.suffix) for config in configs]
    if all(limit is None for limit in limits):
        raise BenchlogError(f"--where: {bound} cannot be read: {metric.name} {_units(configs[0], metric).advice}.")
    values = [_value(config, metric) for config in configs]
    return [
        config
        for config, value, limit in zip(configs, values, limits, strict=True)
        if value is not None and limit is not None and _TESTS[bound.relation](value, limit)
    ]


def within(configs: Sequence[Config], bounds: Sequence[Bound]) -> list[Config]:
    for bound in bounds:
        configs = _within(configs, bound) if configs else []
    return list(configs)


def none_within(configs: Sequence[Config], bounds: Sequence[Bound]) -> BenchlogError:
    """The error for limits that no config meets. It names the one that leaves none."""
    for bound in bounds:
        if not (kept := _within(configs, bound)):
            break
        configs = kept
    metric = figure_named(bound.name, configs, "--where")
    known = [value for config in configs if (value := _value(config, metric)) is not None]
    if not known:
        return BenchlogError(f"no config has {bound}. No config has that figure; change --where.")
    extent = joined(" ", f"{min(known):,.6g} to {max(known):,.6g}", metric.unit)
    return BenchlogError(f"no config has {bound}. It ranges from {extent}; change --where.")


def best_first(configs: Sequence[Config], metric: Metric) -> list[Config]:
    """Sorts configs that have the figure. Those with no ok run follow the others."""
    sign = -1 if metric.better == "higher" else 1

    def place(config: Config) -> tuple[bool, float]:
        return not config.rests_on_ok_runs(metric.name), sign * (_value(config, metric) or 0)

    return sorted(configs, key=place)


def _best_of_each_unit(configs: Sequence[Config], metric: Metric, top: int | None) -> list[Config]:
    """Sorts configs within each kind of unit. Those without the figure come last."""
    unranked = [config for config in configs if _value(config, metric) is None]
    ranked = stats.grouped((unit_kind(one), one) for one in configs if _value(one, metric) is not None)
    if not ranked:
        raise BenchlogError(f"--sort: no config has a {metric.name}. Choose a column that has figures.")
    best = [config for group in ranked.values() for config in best_first(group, metric)[:top]]
    return best if top else best + unranked


def ranked(configs: Sequence[Config], settings: Settings) -> list[Config]:
    if settings.ranks_by and configs:
        return _best_of_each_unit(configs, figure_named(settings.ranks_by, configs, "--sort"), settings.top)
    return list(configs)
