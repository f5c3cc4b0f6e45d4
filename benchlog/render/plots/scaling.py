"""Throughput and efficiency against the GPU count."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, PercentFormatter
from msgspec.structs import replace

from benchlog import units
from benchlog.analyze.speedup import Baseline, with_speedups
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.results import Config
from benchlog.render.names import names_of
from benchlog.render.plots import style
from benchlog.wording import printable

_MOST_SERIES = 20
_IDEAL: dict[str, Any] = {"linestyle": (0, (4, 3)), "linewidth": 0.9}


def _gpus(config: Config) -> int:
    return labels.count(config.labels, "gpus") or 0


def _series(configs: Sequence[Config]) -> list[list[Config]]:
    """Strong and weak scaling from one baseline are two series."""
    measured = [config for config in configs if config.runs and _gpus(config)]
    if any("=" in (config.baseline or "") and not Baseline(config.baseline).scales for config in measured):
        measured = with_speedups(
            [replace(config, base=None, efficiency=None) for config in measured], None, in_full=False
        )
    groups: dict[object, list[Config]] = {}
    for config in measured:
        base = config.base or config
        key = Baseline(None).series_of(config), base.labels.get("global_batch")
        if config.base is None or config.labels != base.labels:
            groups.setdefault((key, config.scaling), [config.base] if config.base else []).append(config)
    return [sorted(group, key=_gpus) for group in groups.values()]


def _name(series: Sequence[Config]) -> labels.Labels:
    varying = labels.differing(config.labels for config in series)
    return labels.without(series[0].labels_with_phase, [*varying, *labels.TOPOLOGY, "dp"])


def _draw(series: Sequence[Config], rates: Axes, shares: Axes | None, look: dict[str, Any], faint: bool) -> None:
    gpus = [_gpus(config) for config in series]
    middle, low, high = ([config.throughput[name] or 0 for config in series] for name in ("median", "min", "max"))
    rates.plot(gpus, middle, **look)
    rates.vlines(gpus, low, high, color=look["color"], linewidth=2.5)
    base = next((config.base for config in series if config.base), None)
    if base and shares:
        ideal = [(base.throughput["median"] or 0) * count / _gpus(base) for count in gpus]
        rates.plot(gpus, ideal, color=look["color"], alpha=0.3 if faint else 0.7, **_IDEAL)
        low, middle, high = ([one / best for one, best in zip(own, ideal, strict=True)] for own in (low, middle, high))
        shares.plot(gpus, middle, **look)
        shares.vlines(gpus, low, high, color=look["color"], linewidth=2.5)


def scaling(configs: Sequence[Config]) -> Figure:
    everything = _series(configs)
    if not everything:
        raise BenchlogError("no config has both a figure and a GPU count. Add --set gpus=N, or try --kind timeline.")
    shown = sorted(everything, key=lambda series: len(series) == 1)[:_MOST_SERIES]
    shared, names = names_of([_name(series) for series in shown])
    columns = 1 if len(shown) == 1 or max(map(len, names)) > 62 else 2
    names = [style.folded(name or "measured", 130, 2) for name in names]
    legend_lines = (sum(name.count("\n") + 1 for name in names) + 2) / columns
    figure = style.new_figure(4.2 + 0.19 * legend_lines, "Scaling", shared, len(shown), len(everything))
    kinds = list(dict.fromkeys(units.kind(series[0].unit) for series in shown))
    scales = any(len(series) > 1 and series[-1].base for series in shown)
    panels = list(figure.subplots(1, len(kinds) + scales, squeeze=False)[0])
    handles = []
    for index, series in enumerate(shown):
        colour, marker = style.COLOURS[index % len(style.COLOURS)], style.MARKERS[index % len(style.MARKERS)]
        look: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 5, "linewidth": 1.4}
        rates = panels[kinds.index(units.kind(series[0].unit))]
        _draw(series, rates, panels[-1] if scales else None, look, len(shown) > 4)
        handles.append(Line2D([], [], **look))
    counts = sorted({_gpus(config) for series in shown for config in series})
    for panel in panels:
        panel.set_xscale("log", base=2)
        ticks = counts[:: 1 + len(counts) // 10]
        panel.set_xticks(ticks, [f"{count:,}" for count in ticks])
        panel.xaxis.set_minor_locator(NullLocator())
        panel.set_xlabel("GPUs")
    for kind, panel in zip(kinds, panels, strict=False):
        own = dict.fromkeys(str(series[0].unit) for series in shown if units.kind(series[0].unit) == kind)
        panel.set(yscale="log", ylabel=printable(f"throughput ({', '.join(own)})"))
        style.plain_numbers(panel.yaxis)
    if scales:
        panels[-1].axhline(1, color=style.GREY, **_IDEAL)
        panels[-1].set(ylabel="efficiency (% of ideal)", ylim=(0, max(1.08, panels[-1].get_ylim()[1])))
        panels[-1].yaxis.set_major_formatter(PercentFormatter(1))
        handles.append(Line2D([], [], color=style.GREY, **_IDEAL))
        names.append("ideal scaling")
    if any(config.runs > 1 for series in shown for config in series):
        handles.append(Line2D([], [], color=style.GREY, marker="|", markersize=9, markeredgewidth=2.5, linestyle=""))
        names.append("slowest to fastest repeat, where wider than the marker")
    figure.legend(handles, names, loc="outside lower left", ncols=columns, fontsize=8.5)
    return figure
