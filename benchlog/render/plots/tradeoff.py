"""Throughput against latency, with a panel for each workload and the configs that no other beats in both."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from benchlog import stats
from benchlog.analyze.configs.workloads import workloads
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.metric_lookup import known_metrics, metric_named
from benchlog.model.metrics import LATENCIES, PER_GPU, THROUGHPUT, Metric
from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.plots.annotations import add_caption
from benchlog.render.plots.layout import KeyEntry, Panel, Plot, series_entry
from benchlog.render.plots.tags import standing_for
from benchlog.render.tables.names import names_of_workloads
from benchlog.render.tables.shown import unit_of
from benchlog.settings import Settings
from benchlog.wording import joined, printable

_MOST_PANELS = 12
_MOST_SERIES = 20
_MOST_CAPTIONED = 60
_LOADS = ("concurrency", "request_rate", "batch_size", "global_batch", "num_prompts", "gpus")
_FRONTIER: dict[str, Any] = {"color": style.GREY, "linewidth": 5, "alpha": 0.25, "solid_capstyle": "round", "zorder": 1}


class _Point(NamedTuple):
    latency: float
    rate: float
    config: Config


def _latency_metric(configs: Sequence[Config], settings: Settings) -> Metric:
    """Chooses the latency to plot: the one asked for, or else the first time that most configs have."""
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
    return labels.without(config.shown_labels, following)


def _load(configs: Sequence[Config]) -> str | None:
    """Finds the label of the load, such as `concurrency`: the first along which some configs form a series."""
    for name in _LOADS:
        if len({tuple(_series_labels(config, name).items()) for config in configs}) < len(configs):
            return name
    return None


def _scaled(values: Sequence[float]) -> tuple[str, tuple[float, float]]:
    """Chooses an axis' scale and limits, which are wide enough not to make much of a small difference."""
    return "log" if max(values) > 8 * min(values) else "linear", (0.9 * min(values), 1.1 * max(values))


def _set_axes(panel: Axes, points: Sequence[_Point], latency: Metric, rate: Metric) -> None:
    unit = f"{points[0].config.unit} per GPU" if rate == PER_GPU else unit_of([point.config for point in points])
    title = f"latency, {latency.title}" if latency in LATENCIES.values() else latency.title
    xscale, xlim = _scaled([point.latency for point in points])
    yscale, ylim = _scaled([point.rate for point in points])
    panel.set(xscale=xscale, xlim=xlim, xlabel=printable(f"{title} ({latency.unit})"))
    panel.set(yscale=yscale, ylim=ylim, ylabel=printable(f"throughput ({unit})"))
    style.plain_numbers(panel.xaxis)
    style.plain_numbers(panel.yaxis)


def _draw(lines: Mapping[int, Sequence[_Point]], load: str | None, latency: Metric, rate: Metric, panel: Axes) -> None:
    """Draws one workload. `lines` has each series under the number of its colour and marker."""
    points = [point for series in lines.values() for point in series]
    for index, series in lines.items():
        with standing_for(panel, [one.config for one in series]):
            panel.plot([one.latency for one in series], [one.rate for one in series], linewidth=1, **style.look(index))
    if load and len(points) <= _MOST_CAPTIONED:
        for point in points:
            add_caption(panel, printable(str(point.config.labels.get(load, ""))), (point.latency, point.rate))
    best = frontier(points)
    panel.plot([point.latency for point in best], [point.rate for point in best], **_FRONTIER)
    panel.scatter([one.latency for one in best], [one.rate for one in best], 130, style.GREY, alpha=0.25, lw=0)
    _set_axes(panel, points, latency, rate)


def _series(workload: Sequence[Config], load: str | None, latency: Metric, rate: Metric) -> list[list[_Point]]:
    """The fastest series of a workload, each in the order of its load."""
    ordered = sorted(workload, key=lambda config: labels.amount(config.labels, load or "") or math.inf)
    points = [_Point(config.value(latency.name) or 0, config.value(rate.name) or 0, config) for config in ordered]
    everything = stats.grouped((tuple(_series_labels(point.config, load).items()), point) for point in points)
    return style.chosen(list(everything.values()), _MOST_SERIES, lambda series: max(point.rate for point in series))


def tradeoff(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    latency = _latency_metric(configs, settings)
    timed = [config for config in configs if config.value(latency.name) and config.value(THROUGHPUT.name)]
    if not timed:
        raise BenchlogError(
            "no config has both a throughput and a latency. Name one with --metric, or add --set gpus=N."
        )
    rate = PER_GPU if all(config.throughput_per_gpu for config in timed) else THROUGHPUT
    load = _load(timed)
    contested, left_out = style.with_rivals(workloads(timed), len)
    shown = [_series(workload, load, latency, rate) for workload in contested[:_MOST_PANELS]]
    names = names_of_workloads([[_series_labels(series[0].config, load) for series in own] for own in shown])
    per_row = min(len(shown), 3)
    looks: dict[str, int] = {}  # a name keeps its look from panel to panel
    panels = []
    for own, (title, series_names) in zip(shown, names.workloads, strict=True):
        own_looks = [looks.setdefault(name, len(looks)) for name in series_names]
        draw = partial(_draw, dict(zip(own_looks, own, strict=True)), load, latency, rate)
        named = zip(series_names, own, strict=True)
        key = [series_entry(name, looks[name], [one.config for one in series]) for name, series in named if name]
        panels.append(Panel(title, draw, 3.0, per_row, key))
    drawn = sum(len(series) for own in shown for series in own)
    extent = style.extent(drawn, sum(map(len, contested)), "fastest configs")
    numbers = load and f"A point's number, where it has room, is its {labels.spoken(load)}."
    remark = joined(" ", "Up and to the left is better.", numbers, left_out)
    key = [KeyEntry("frontier: none is better in both", style.GREY, "▒")]
    return Plot("Throughput against latency", panels, names.shared, extent, key, remark)
