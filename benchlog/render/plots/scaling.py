"""Throughput and efficiency against the GPU count, or against the nodes where no config has one."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.analyze.configs.baselines import Baseline
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.metric_lookup import metric_named
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.plots.layout import KeyEntry, Panel, Plot, series_entry
from benchlog.render.plots.tags import standing_for
from benchlog.render.tables.names import names_of
from benchlog.render.tables.shown import shown_metric, unit_of
from benchlog.settings import Settings
from benchlog.stats import Floats
from benchlog.wording import printable

_MOST_SERIES = 20
_HEIGHT_INCHES = 3.0
_MOST_TICKS = 7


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
    """Names a series by the labels that its configs share. A baseline from another series does not count."""
    series = [config for config in series if config.shares] or series
    varying = labels.differing(config.series_labels for config in series)
    first = replace(series[0], labels=series[0].series_labels)
    return labels.without(first.shown_labels, [*varying, *labels.TOPOLOGY, "dp"])


def _figures(series: Sequence[Config], metric: Metric) -> Floats:
    """Gives three rows of values along a series: its lowest runs, its figures and its highest runs."""
    middle = [config.value(metric.name) or 0 for config in series]
    low, high = ([end(config.values_of_runs(metric.name)) for config in series] for end in (min, max))
    return np.array([low, middle, high])


def _power(metric: Metric) -> int:
    return 1 if metric.better == "higher" else -1


def _ideal(series: Sequence[Config], metric: Metric) -> list[float]:
    """The figures at an efficiency of 100%, or none where the series has no efficiency."""
    base = next((config.base for config in series if config.efficiency), None)
    if not base:
        return []
    return [(base.value(metric.name) or 0) * (_size(one) / _size(base)) ** _power(metric) for one in series]


def _draw_line(panel: Axes, series: Sequence[Config], figures: Floats, index: int) -> None:
    sizes, look = list(map(_size, series)), style.look(index)
    low, middle, high = figures
    panel.plot(sizes, middle, linewidth=1.4, **look)
    panel.vlines(sizes, low, high, color=look["color"], linewidth=2.5)


def _set_size_axis(panel: Axes, shown: Mapping[int, Sequence[Config]]) -> None:
    configs = [config for series in shown.values() for config in series]
    counts = sorted(set(map(_size, configs)), key=lambda count: (count.bit_count() > 1, count))
    places = style.spaced(map(math.log2, counts), math.log2(max(counts) / min(counts)) / (_MOST_TICKS + 1))
    ticks = [round(2**place) for place in places]
    panel.set_xscale("log", base=2)
    panel.set_xticks(ticks, [f"{count:,}" for count in ticks])
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set_xlabel("GPUs" if "gpus" in configs[0].labels else "nodes")


def _draw_figures(shown: Mapping[int, Sequence[Config]], metric: Metric, panel: Axes) -> None:
    for index, series in shown.items():
        with standing_for(panel, series):
            _draw_line(panel, series, _figures(series, metric), index)
            if ideal := _ideal(series, metric):
                panel.plot(list(map(_size, series)), ideal, color=style.look(index)["color"], alpha=0.4, **style.DASHED)
    _set_size_axis(panel, shown)
    title = f"throughput ({unit_of([series[0] for series in shown.values()])})"
    panel.set(yscale="log", ylabel=printable(title if metric == THROUGHPUT else metric.heading))
    style.plain_numbers(panel.yaxis)


def _draw_efficiency(shown: Mapping[int, Sequence[Config]], metric: Metric, panel: Axes) -> None:
    for index, series in shown.items():
        with standing_for(panel, series):
            _draw_line(panel, series, (_figures(series, metric) / _ideal(series, metric)) ** _power(metric), index)
    _set_size_axis(panel, shown)
    panel.axhline(1, color=style.GREY, **style.DASHED)
    panel.set(ylabel="efficiency (% of ideal)", ylim=(0, max(1.08, panel.get_ylim()[1])))
    panel.yaxis.set_major_formatter(PercentFormatter(1))


def _reach(series: Sequence[Config]) -> tuple[int, int, float]:
    return len(series), _size(series[-1]), series[-1].throughput["median"] or 0


def scaling(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    metric = shown_metric(metric_named(settings.metric, configs, "--metric"), configs)
    everything = _series([config for config in configs if config.value(metric.name)], settings)
    if not everything:
        raise BenchlogError("no config has both a figure and a GPU count. Add --set gpus=N, or leave out --kind.")
    shown = style.chosen(everything, _MOST_SERIES, _reach)
    shared, names = names_of([_name(series) for series in shown])
    key = [series_entry(name or "measured", index, shown[index]) for index, name in enumerate(names)]
    by_unit = stats.grouped((units.kind(series[0].unit), (index, series)) for index, series in enumerate(shown))
    draws = [partial(_draw_figures, dict(own), metric) for own in by_unit.values()]
    scaled = {index: series for index, series in enumerate(shown) if len(series) > 1 and _ideal(series, metric)}
    if scaled:
        draws.append(partial(_draw_efficiency, scaled, metric))
        key.append(KeyEntry("ideal scaling", style.GREY, "┅"))
    if any(config.runs > 1 for series in shown for config in series):
        key.append(KeyEntry("slowest to fastest repeat, where wider than the marker", style.GREY, "┃"))
    panels = [Panel("", draw, _HEIGHT_INCHES, min(3, len(draws))) for draw in draws]
    return Plot("Scaling", panels, shared, style.extent(len(shown), len(everything), "longest and fastest series"), key)
