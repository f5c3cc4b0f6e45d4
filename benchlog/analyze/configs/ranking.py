"""Keeping configs by a threshold, and putting the best first."""

import operator
from collections.abc import Sequence

from benchlog import stats
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.metric_lookup import known_metrics, metric_named
from benchlog.model.metrics import OF_CONFIGS, Metric
from benchlog.model.results import Config, unit_kind
from benchlog.settings import Bound, Settings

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


def _within(configs: Sequence[Config], bound: Bound) -> list[Config]:
    metric = figure_named(bound.name, configs, "--where")
    values = ((config, _value(config, metric)) for config in configs)
    return [config for config, value in values if value is not None and _TESTS[bound.relation](value, bound.limit)]


def within(configs: Sequence[Config], bounds: Sequence[Bound]) -> list[Config]:
    for bound in bounds:
        configs = _within(configs, bound) if configs else []
    return list(configs)


def none_within(configs: Sequence[Config], bounds: Sequence[Bound]) -> BenchlogError:
    """The error for thresholds that no config meets. It names the one that leaves none."""
    for bound in bounds:
        if not (kept := _within(configs, bound)):
            break
        configs = kept
    metric = figure_named(bound.name, configs, "--where")
    known = [value for config in configs if (value := _value(config, metric)) is not None]
    found = f"It ranges from {min(known):,.6g} to {max(known):,.6g}" if known else "No config has that figure"
    return BenchlogError(f"no config has {bound}. {found}; change --where.")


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
