"""Which configs did the same work, so that one of them can be called the best."""

from collections.abc import Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.configs.ranking import best_first, figure_named
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.metric_lookup import known_metrics, metric_named
from benchlog.model.metrics import OF_CONFIGS, THROUGHPUT, Metric
from benchlog.model.results import Config, figure_kind
from benchlog.settings import Settings

OF_THE_WORK = ("model", "collective", "dataset_name", "test", "scenario", "input_len", "output_len", "seq_len")
"""The labels that say what was done. The others say how."""


class Ranking(NamedTuple):
    """The configs of one workload that have a figure, the best first."""

    metric: Metric
    configs: list[Config]


def _grouped(configs: Sequence[Config], *, by_model: bool) -> list[list[Config]]:
    def work(config: Config) -> Labels:
        own = labels.only(config.labels, OF_THE_WORK)
        if config.traits.is_scored or config.traits.has_scenarios or (by_model and config.traits.runs_a_model):
            return own
        return labels.without(own, ["model"])

    return list(stats.grouped(((figure_kind(one), *work(one).items()), one) for one in configs).values())


def workloads(configs: Sequence[Config]) -> list[list[Config]]:
    """Groups configs by their work and their kind of figure, the largest group first.

    Where that leaves each config alone, the model does not count: in `flash.log` and `sdpa.log`, the word that was
    taken for a model names what was tried. An MLPerf benchmark always counts.
    """
    groups = _grouped(configs, by_model=True)
    if len(groups) == len(configs):
        groups = _grouped(configs, by_model=False)
    return sorted(groups, key=len, reverse=True)


def _asked_metric(configs: Sequence[Config], settings: Settings) -> Metric:
    """The figure to rank by: that of `--sort`, unless it names a label, or else that of `--metric`."""
    if settings.ranks_by:
        metric = figure_named(settings.ranks_by, configs, "--sort")
        if metric.name in known_metrics(configs) | OF_CONFIGS:
            return metric
    return figure_named(settings.metric, configs, "--metric")


def rankings(configs: Sequence[Config], settings: Settings) -> list[Ranking]:
    """Ranks each workload. Unless a figure is asked for, MLPerf results go by their score, or else their time."""
    asked = _asked_metric(configs, settings)
    is_default = (settings.ranks_by or settings.metric) == THROUGHPUT.name
    result = []
    for group in workloads([config for config in configs if config.runs]):
        metric = metric_named(THROUGHPUT.name, group, "--metric") if is_default else asked
        if measured := [config for config in group if config.value(metric.name) is not None]:
            result.append(Ranking(metric, best_first(measured, metric)))
    return result
