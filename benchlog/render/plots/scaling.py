"""Throughput and efficiency against the GPU count, or against the nodes where no config has one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, PercentFormatter
from msgspec.structs import replace

from benchlog import units
from benchlog.analyze.configs.baselines import Baseline
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.results import Config, metric_named
from benchlog.render.plots import style
from benchlog.render.tables.names import names_of
from benchlog.render.tables.shown import as_shown, shown_metric
from benchlog.settings import Settings
from benchlog.wording import printable

_MOST_SERIES = 20
_IDEAL: dict[str, Any] = {"linestyle": (0, (4, 3)), "linewidth": 0.9}


def _size(config: Config) -> int:
    return labels.size(config.labels) or 0


def _series(configs: Sequence[Config], settings: Settings) -> list[list[Config]]:
    """Groups configs into series. Strong and weak scaling from one baseline are two."""
    sized = [config for config in configs if config.runs and _size(config)]
    measured = [config for config in sized if "gpus" in config.labels] or sized
    if not Baseline(settings).scales:
        settings = settings._replace(baseline=None)
        measured = with_speedups([replace(one, base=None) for one in measured], settings, in_full=False)
    groups: dict[object, list[Config]] = {}
    for config in measured:
        base = config.base or config
        key = Baseline(settings).series_of(config), base.labels.get("global_batch")
        if config.base is None or config.has_other_base:
            groups.setdefault((key, config.scaling), [config.base] if config.base else []).append(config)
    return [sorted(group, key=_size) for group in groups.values()]


def _name(series: Sequence[Config]) -> labels.Labels:
    varying = labels.differing(config.series_labels for config in series)
    first = replace(series[0], labels=series[0].series_labels)
    return labels.without(first.labels_with_phase, [*varying, *labels.TOPOLOGY, "dp"])


def _draw(series: Sequence[Config], metric: Metric, rates: Axes, shares: Axes | None, look: dict[str, Any]) -> None:
    sizes = [_size(config) for config in series]
    middle = [config.value(metric.name) or 0 for config in series]
    low, high = ([end(config.values_of_runs(metric.name)) for config in series] for end in (min, max))
    rates.plot(sizes, middle, **look)
    rates.vlines(sizes, low, high, color=look["color"], linewidth=2.5)
    base = next((config.base for config in series if config.efficiency), None)
    if base and shares:
        power = 1 if metric.better == "higher" else -1
        ideal = [(base.value(metric.name) or 0) * (count / _size(base)) ** power for count in sizes]
        rates.plot(sizes, ideal, color=look["color"], alpha=0.4, **_IDEAL)
        least, share, most = ((np.array(own) / ideal) ** power for own in (low, middle, high))
        shares.plot(sizes, share, **look)
        shares.vlines(sizes, least, most, color=look["color"], linewidth=2.5)


def _reach(series: Sequence[Config]) -> tuple[int, int, float]:
    return len(series), _size(series[-1]), series[-1].throughput["median"] or 0


def _set_size_axis(panel: Axes, configs: Sequence[Config]) -> None:
    counts = sorted(set(map(_size, configs)))
    panel.set_xscale("log", base=2)
    ticks = counts[:: 1 + len(counts) // 10]
    panel.set_xticks(ticks, [f"{count:,}" for count in ticks])
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set_xlabel("GPUs" if "gpus" in configs[0].labels else "nodes")


def _add_legend(
    figure: Figure, shown: Sequence[Sequence[Config]], names: list[str], columns: int, scales: bool
) -> None:
    handles = [Line2D([], [], **style.look(index)) for index in range(len(shown))]
    if scales:
        handles.append(Line2D([], [], color=style.GREY, **_IDEAL))
        names.append("ideal scaling")
    if any(config.runs > 1 for series in shown for config in series):
        handles.append(Line2D([], [], color=style.GREY, marker="|", markersize=9, markeredgewidth=2.5, linestyle=""))
        names.append("slowest to fastest repeat, where wider than the marker")
    figure.legend(handles, names, loc="outside lower left", ncols=columns, fontsize=8.5)


def scaling(configs: Sequence[Config], settings: Settings) -> Figure:
    metric = shown_metric(metric_named(settings.metric, configs, "--metric"), configs)
    everything = _series([config for config in as_shown(configs, settings) if config.value(metric.name)], settings)
    if not everything:
        raise BenchlogError("no config has both a figure and a GPU count. Add --set gpus=N, or try --kind timeline.")
    shown = style.chosen(everything, _MOST_SERIES, _reach)
    shared, names = names_of([_name(series) for series in shown])
    columns = 1 if len(shown) == 1 or max(map(len, names)) > 62 else 2
    names = [style.folded(name or "measured", 130, 2) for name in names]
    legend_lines = (sum(name.count("\n") + 1 for name in names) + 2) / columns
    extent = style.extent(len(shown), len(everything), "longest and fastest series")
    figure = style.new_figure(4.2 + 0.19 * legend_lines, "Scaling", shared, extent)

    kinds = list(dict.fromkeys(units.kind(series[0].unit) for series in shown))
    scales = any(len(series) > 1 and series[-1].efficiency for series in shown)
    panels = list(figure.subplots(1, len(kinds) + scales, squeeze=False)[0])
    for index, series in enumerate(shown):
        rates = panels[kinds.index(units.kind(series[0].unit))]
        _draw(series, metric, rates, panels[-1] if scales else None, style.look(index) | {"linewidth": 1.4})
    for panel in panels:
        _set_size_axis(panel, [config for series in shown for config in series])
    for kind, panel in zip(kinds, panels, strict=False):
        spellings = dict.fromkeys(str(series[0].unit) for series in shown if units.kind(series[0].unit) == kind)
        title = f"throughput ({', '.join(spellings)})" if metric == THROUGHPUT else metric.heading
        panel.set(yscale="log", ylabel=printable(title))
        style.plain_numbers(panel.yaxis)
    if scales:
        panels[-1].axhline(1, color=style.GREY, **_IDEAL)
        panels[-1].set(ylabel="efficiency (% of ideal)", ylim=(0, max(1.08, panels[-1].get_ylim()[1])))
        panels[-1].yaxis.set_major_formatter(PercentFormatter(1))
    _add_legend(figure, shown, names, columns, scales)
    return figure
