"""The plot that a row opens: its config among those of its series, or else of its workload."""

from collections.abc import Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline, size_of
from benchlog.analyze.configs.workloads import rankings
from benchlog.model.metric_lookup import metric_named, or_stand_in
from benchlog.model.metrics import Metric
from benchlog.model.results import Config
from benchlog.render.plots.tags import tag_of
from benchlog.render.report.charts import Bar, Bars
from benchlog.render.report.sections import row_anchor
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.names import names_of
from benchlog.render.tables.shown import as_shown, shown_metric, title_with_unit
from benchlog.settings import Settings
from benchlog.wording import joined

_MOST_BARS = 12  # every row holds its own bars, so a long ranking would grow the page by its square


class _Group(NamedTuple):
    configs: Sequence[Config]
    metric: Metric
    is_series: bool


def _series(configs: Sequence[Config], settings: Settings) -> list[_Group]:
    """Groups configs by their baseline, which comes first.

    Strong and weak scaling from one baseline are two series, and so are `ddp` and `fsdp` where they share one.
    """
    baseline, metric = Baseline(settings), metric_named(settings.metric, configs, "--metric")
    keyed = (
        ((tag_of(one.base), one.scaling, baseline.series_of(one) if one.shares else None), one)
        for one in configs
        if one.base and one.has_other_base
    )
    groups = []
    for own in stats.grouped(keyed).values():
        base = as_shown([own[0].base or own[0]], settings)
        groups.append(_Group([*base, *sorted(own, key=size_of)], or_stand_in(metric, own), is_series=True))
    return groups


def _ideal(config: Config, metric: Metric) -> float | None:
    """The figure that a config would have at an efficiency of 100%."""
    value = config.value(metric.name)
    if not value or not config.efficiency:
        return None
    return value / config.efficiency if metric.better == "higher" else value * config.efficiency


def _bars(group: _Group, place: int, anchors: dict[str, str]) -> Bars:
    """Plots the config at this place of a group, with its neighbours."""
    start = max(0, min(place - _MOST_BARS // 2, len(group.configs) - _MOST_BARS))
    configs = group.configs[start : start + _MOST_BARS]
    metric = shown_metric(group.metric, configs)
    values = [config.value(metric.name) or 0 for config in configs]
    ideals = [_ideal(config, metric) if group.is_series else None for config in configs]
    longest = max([*values, *filter(None, ideals)]) or 1
    texts = figure_column(metric.name, {metric.name: metric}).cells(values)
    _, names = names_of([config.shown_labels for config in configs])
    bars = [
        Bar(
            name=name,
            anchor=anchors.get(tag_of(config), ""),
            text=joined(" · ", text, f"{config.speedup or 1:,.2f}×" if group.is_series else ""),
            length=max(0, value / longest),
            ideal_length=ideal and ideal / longest,
            is_own=config is group.configs[place],
        )
        for config, name, text, value, ideal in zip(configs, names, texts, values, ideals, strict=True)
    ]
    subject = "Its series" if group.is_series else "Its workload, the best first"
    extent = f"{start + 1} to {start + len(bars)} of {len(group.configs):,}" if len(bars) < len(group.configs) else ""
    caption = f"{joined(', ', subject, extent)}: {title_with_unit(metric, configs)}."
    return Bars(bars, joined(" ", caption, "An outline is ideal scaling." if any(ideals) else ""))


def series_plots(configs: Sequence[Config], settings: Settings) -> list[Bars | None]:
    """Makes a plot for each of a page's rows. A row with no figure has none."""
    anchors = {tag_of(config): row_anchor(index) for index, config in enumerate(configs)}
    workloads = [_Group(one.configs, one.metric, is_series=False) for one in rankings(configs, settings)]
    places: dict[str, tuple[_Group, int]] = {}
    for group in (*_series(configs, settings), *workloads):
        for place, config in enumerate(group.configs):
            places.setdefault(tag_of(config), (group, place))
    return [_bars(*places[tag], anchors) if tag in places else None for tag in map(tag_of, configs)]
