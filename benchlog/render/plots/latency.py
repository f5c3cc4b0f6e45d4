"""The distribution of step times, with a row for each config."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from benchlog.errors import BenchlogError
from benchlog.model.results import Config
from benchlog.model.traits import of_unit
from benchlog.render.plots import style
from benchlog.render.plots.annotations import NamedRows
from benchlog.render.plots.layout import KeyEntry, Panel, Plot
from benchlog.render.tables.names import names_of
from benchlog.render.tables.table import quantities
from benchlog.settings import Settings
from benchlog.stats import Floats

_MOST_ROWS = 30
_FAR_APART = 1.5
_MARKS = {"p50": ("●", style.COLOURS[6]), "p90": ("■", style.COLOURS[2]), "p99": ("◆", style.COLOURS[3])}
_FILL = style.COLOURS[5]
_ROW_INCHES = 0.2
_KEY = (
    *(KeyEntry(name, colour, symbol) for name, (symbol, colour) in _MARKS.items()),
    KeyEntry("records in the window (square root of the count)", _FILL, "■"),
)


def _step_times_ms(config: Config) -> Floats:
    windows = [run.records.latency_ms[run.window.start : run.window.stop] for run in config.used if run.records]
    times: Floats = np.concatenate([np.empty(0), *windows])
    return times[~np.isnan(times)]


def _histogram(panel: Axes, bottom: float, times: Floats, edges: Floats) -> None:
    """Draws one row. Heights are square roots of counts, so that a thin tail can be seen."""
    heights = np.sqrt(np.histogram(times, edges)[0])
    panel.stairs(
        bottom - _ROW_INCHES * heights / heights.max(), edges, baseline=bottom, fill=True, color=_FILL, linewidth=0
    )
    panel.hlines(bottom, times.min(), times.max(), color=style.GREY, linewidth=0.8)


def _middle_ms(config: Config) -> float:
    return next(value for name in _MARKS if (value := config.latency_ms[name]))


def _tail(config: Config) -> float:
    return (config.latency_ms["p99"] or 0) / _middle_ms(config)


def _draw(configs: Sequence[Config], scales_ms: Sequence[float], rows: NamedRows, title: str, panel: Axes) -> None:
    samples = [_step_times_ms(config) / scale for config, scale in zip(configs, scales_ms, strict=True)]
    marks = [
        {name: value / scale for name in reversed(_MARKS) if (value := config.latency_ms[name])}
        for config, scale in zip(configs, scales_ms, strict=True)
    ]
    span = np.concatenate([[value for own in marks for value in own.values()], *samples])
    edges = np.geomspace(span.min() / 1.02, span.max() * 1.02, 121)
    for bottom, times, own in zip(rows.bottoms, samples, marks, strict=True):
        if len(times):
            _histogram(panel, bottom, times, edges)
        for name, value in own.items():
            symbol, colour = _MARKS[name]
            panel.plot(value, bottom, style.MARKERS[symbol], color=colour, markersize=4 if name == "p50" else 5)
    rows.write(panel)
    panel.set(xscale="log", xlabel=title)
    style.plain_numbers(panel.xaxis)


def latency(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    """Plots each config's step times.

    Rows that are far apart are each drawn against their own p50, or each would be a sliver.
    """
    everything = [config for config in configs if any(config.latency_ms[name] for name in _MARKS)]
    if not everything:
        raise BenchlogError(
            "no config has step times. Give its batch with --set global_batch=N, or try another --kind."
        )
    shown = style.chosen(everything, _MOST_ROWS, _tail)
    shared, names = names_of([config.labels_with_phase for config in shown])
    noun = " or ".join(dict.fromkeys(of_unit(config.unit).noun for config in shown))
    unit, unit_ms = ("s", 1000.0) if noun == "epoch" else ("ms", 1.0)
    averaged = [any(run.averaged for run in config.used) for config in shown]
    names = [f"{name} *" if is_averaged else name for name, is_averaged in zip(names, averaged, strict=True)]
    middles_ms = list(map(_middle_ms, shown))
    if max(middles_ms) > _FAR_APART * min(middles_ms):
        scales_ms, title = middles_ms, f"{noun} time, as a multiple of the row's p50"
        middles = [quantities([middle_ms / unit_ms])[0] for middle_ms in middles_ms]
        names = [f"{name} (p50 {middle} {unit})" for name, middle in zip(names, middles, strict=True)]
    else:
        scales_ms, title = [unit_ms] * len(shown), f"{noun} time ({unit})"
    rows = NamedRows(names, _ROW_INCHES, width_inches)
    panel = Panel("", partial(_draw, shown, scales_ms, rows, title), rows.height_inches)
    extent = style.extent(len(shown), len(everything), "longest tails")
    remark = f"* Its records are averages over several {noun}s, which hide the tail." * any(averaged)
    return Plot(f"{noun.capitalize()} times", [panel], shared, extent, _KEY, remark)
