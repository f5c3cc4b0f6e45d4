"""The distribution of step times, with a row for each config."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from benchlog.errors import BenchlogError
from benchlog.model.results import Config
from benchlog.model.traits import of_unit
from benchlog.render.plots import style
from benchlog.render.plots.annotations import NamedRows, in_parts
from benchlog.render.plots.layout import KeyEntry, Panel, Plot
from benchlog.render.plots.tags import standing_for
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


class _Row(NamedTuple):
    """A config's step times and its percentiles, on the plot's scale."""

    config: Config
    times: Floats
    marks: dict[str, float]


def _row(config: Config, scale_ms: float) -> _Row:
    marks = {name: value / scale_ms for name in reversed(_MARKS) if (value := config.latency_ms[name])}
    return _Row(config, _step_times_ms(config) / scale_ms, marks)


def _edges(rows: Sequence[_Row]) -> Floats:
    span = np.concatenate([values for row in rows for values in (row.times, list(row.marks.values()))])
    return np.geomspace(span.min() / 1.02, span.max() * 1.02, 121)


def _draw(rows: Sequence[_Row], named: NamedRows, edges: Floats, title: str, panel: Axes) -> None:
    for bottom, row in zip(named.bottoms, rows, strict=True):
        with standing_for(panel, [row.config]):
            if len(row.times):
                _histogram(panel, bottom, row.times, edges)
            for name, value in row.marks.items():
                symbol, colour = _MARKS[name]
                panel.plot(value, bottom, style.MARKERS[symbol], color=colour, markersize=4 if name == "p50" else 5)
    named.write(panel, [row.config for row in rows])
    panel.set(xscale="log", xlabel=title)
    panel.update_datalim([(edges[0], 0), (edges[-1], 0)])  # all panels of a plot have one axis
    panel.autoscale_view(scaley=False)
    style.plain_numbers(panel.xaxis)


def latency(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    """Plots each config's step times.

    Rows that are far apart are each drawn against their own p50, or each would be a sliver.
    """
    everything = [config for config in configs if any(config.latency_ms[name] for name in _MARKS)]
    if not everything:
        raise BenchlogError("no config has step times. Give its batch with --set global_batch=N, or leave out --kind.")
    shown = style.chosen(everything, _MOST_ROWS, _tail)
    shared, names = names_of([config.shown_labels for config in shown])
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
    rows = list(map(_row, shown, scales_ms))
    panels = [
        Panel("", partial(_draw, rows[part], named, _edges(rows), title), named.height_inches)
        for part, named in in_parts(names, _ROW_INCHES, width_inches)
    ]
    extent = style.extent(len(shown), len(everything), "longest tails")
    remark = f"* Its records are averages over several {noun}s, which hide the tail." if any(averaged) else ""
    return Plot(f"{noun.capitalize()} times", panels, shared, extent, _KEY, remark)
