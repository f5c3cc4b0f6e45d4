"""Throughput against latency, with the configs that no other beats in both."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchlog import stats, units
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.metrics import LATENCIES, PER_GPU, THROUGHPUT, Metric
from benchlog.model.results import Config, known_metrics, metric_named
from benchlog.render.plots import style
from benchlog.render.tables.names import names_of
from benchlog.settings import Settings
from benchlog.wording import printable

_MOST_SERIES = 20
_MOST_CAPTIONED = 60
_LOADS = ("concurrency", "request_rate", "batch_size", "global_batch", "num_prompts", "gpus")
_WORKLOADS = ("model", "input_len", "output_len", "seq_len", "test")
_FRONTIER: dict[str, Any] = {"color": style.GREY, "linewidth": 5, "alpha": 0.25, "solid_capstyle": "round", "zorder": 1}


class _Point(NamedTuple):
    latency: float
    rate: float
    config: Config


def _latency_metric(configs: Sequence[Config], settings: Settings) -> Metric:
    """The one asked for, or else the first time that most configs have."""
    known = known_metrics(configs)
    for name in (settings.metric, *(bound.name for bound in settings.bounds())):
        if name == settings.metric != THROUGHPUT.name or (name in known and known[name].better == "lower"):
            return metric_named(name, configs, "--metric")
    choices = [
        LATENCIES["p50"],
        *(known[name] for name in ("tpot_p50_ms", "itl_p50_ms", "ttft_p50_ms") if name in known),
    ]
    return max([*choices, LATENCIES["mean"]], key=lambda one: sum(bool(config.value(one.name)) for config in configs))


def frontier(points: Sequence[_Point]) -> list[_Point]:
    best: list[_Point] = []
    for point in sorted(points, key=lambda point: (point.latency, -point.rate)):
        if point.config.has_ok_run and (not best or point.rate > best[-1].rate):
            best.append(point)
    return best


def _series_labels(config: Config, load: str | None) -> Labels:
    following = [*labels.TOPOLOGY, "dp", "global_batch"] if load == "gpus" else [load or ""]
    if load == "batch_size":
        following = ["batch_size", "global_batch"]
    return labels.without(config.labels_with_phase, following)


def _load(configs: Sequence[Config]) -> str | None:
    """The first label along which some configs form a series."""
    for name in _LOADS:
        if len({tuple(_series_labels(config, name).items()) for config in configs}) < len(configs):
            return name
    return None


def _scaled(values: Sequence[float]) -> tuple[str, tuple[float, float]]:
    """A scale and its limits, which are wide enough not to make much of a small difference."""
    return "log" if max(values) > 8 * min(values) else "linear", (0.9 * min(values), 1.1 * max(values))


def _set_axes(panel: Axes, points: Sequence[_Point], latency: Metric, rate: Metric) -> None:
    unit = f"{points[0].config.unit}{' per GPU' * (rate == PER_GPU)}"
    title = f"latency, {latency.title}" if latency in LATENCIES.values() else latency.title
    xscale, xlim = _scaled([point.latency for point in points])
    yscale, ylim = _scaled([point.rate for point in points])
    panel.set(xscale=xscale, xlim=xlim, xlabel=printable(f"{title} ({latency.unit})"))
    panel.set(yscale=yscale, ylim=ylim, ylabel=printable(f"throughput ({unit})"))
    style.plain_numbers(panel.xaxis)
    style.plain_numbers(panel.yaxis)


def _draw_frontiers(panel: Axes, points: Sequence[_Point]) -> None:
    """Draws a frontier for each workload, since a short request beats a long one at any setting."""
    workloads = stats.grouped((tuple(labels.only(point.config.labels, _WORKLOADS).items()), point) for point in points)
    for best in map(frontier, workloads.values()):
        panel.plot([point.latency for point in best], [point.rate for point in best], **_FRONTIER)
        panel.scatter([one.latency for one in best], [one.rate for one in best], 130, style.GREY, alpha=0.25, lw=0)


def tradeoff(configs: Sequence[Config], settings: Settings) -> Figure:
    latency = _latency_metric(configs, settings)
    timed = [config for config in configs if config.value(latency.name) and config.value(THROUGHPUT.name)]
    if not timed:
        raise BenchlogError(
            "no config has both a throughput and a latency. Name one with --metric, or add --set gpus=N."
        )
    rate = PER_GPU if all(config.throughput_per_gpu for config in timed) else THROUGHPUT
    load = _load(timed)
    points = [_Point(config.value(latency.name) or 0, config.value(rate.name) or 0, config) for config in timed]
    keys = [(*_series_labels(config, load).items(), units.kind(config.unit)) for config in timed]
    grouped = stats.grouped(zip(keys, points, strict=True))
    shown = style.chosen(list(grouped.values()), _MOST_SERIES, lambda series: max(point.rate for point in series))
    shared, names = names_of([_series_labels(series[0].config, load) for series in shown])
    columns = max(1, min(3, 130 // (max(map(len, names)) + 8)))
    extent = style.extent(len(shown), len(grouped), "fastest series")
    figure = style.new_figure(5 + 0.19 * math.ceil((len(shown) + 1) / columns), "Tradeoff", shared, extent)

    kinds = list(dict.fromkeys(units.kind(series[0].config.unit) for series in shown))
    panels = dict(zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True))
    is_captioned = load and sum(map(len, shown)) <= _MOST_CAPTIONED
    for index, series in enumerate(shown):
        series.sort(key=lambda point: labels.amount(point.config.labels, load or "") or math.inf)
        panel = panels[units.kind(series[0].config.unit)]
        panel.plot([one.latency for one in series], [one.rate for one in series], linewidth=1, **style.look(index))
        if is_captioned:
            for point in series:
                text = printable(str(point.config.labels.get(load or "", "")))
                panel.annotate(text, (point.latency, point.rate), (5, -9), textcoords="offset points", fontsize=7)
    for kind, panel in panels.items():
        points = [point for series in shown for point in series if units.kind(point.config.unit) == kind]
        _draw_frontiers(panel, points)
        _set_axes(panel, points, latency, rate)
        if is_captioned:
            panel.set_title(f"Up and to the left is better. The small numbers are the {printable(str(load))}.")
    handles = [*(Line2D([], [], **style.look(index)) for index in range(len(shown))), Line2D([], [], **_FRONTIER)]
    names = [*(style.folded(name or "measured", 130, 2) for name in names), "frontier: none is better in both"]
    figure.legend(handles, names, loc="outside lower left", ncols=columns, fontsize=8.5)
    return figure
