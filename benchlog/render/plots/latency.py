"""The distribution of step times, with a row for each config."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from benchlog import units
from benchlog.errors import BenchlogError
from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.tables.names import names_of
from benchlog.render.tables.table import quantities
from benchlog.settings import Settings
from benchlog.stats import Floats

_MOST_ROWS = 30
_FAR_APART = 1.5
_MARKS = {"p50": ("o", style.COLOURS[6]), "p90": ("s", style.COLOURS[2]), "p99": ("D", style.COLOURS[3])}
_FILL = style.COLOURS[5]


def _step_times_ms(config: Config) -> Floats:
    windows = [run.records.latency_ms[run.window.start : run.window.stop] for run in config.used if run.records]
    times: Floats = np.concatenate([np.empty(0), *windows])
    return times[~np.isnan(times)]


def _histogram(panel: Axes, row: int, times: Floats, edges: Floats) -> None:
    """Draws one row. Heights are square roots of counts, so that a thin tail can be seen."""
    heights = np.sqrt(np.histogram(times, edges)[0])
    panel.stairs(row - 0.7 * heights / heights.max(), edges, baseline=row, fill=True, color=_FILL, linewidth=0)
    panel.hlines(row, times.min(), times.max(), color=style.GREY, linewidth=0.8)


def _middle_ms(config: Config) -> float:
    return next(value for name in _MARKS if (value := config.latency_ms[name]))


def _tail(config: Config) -> float:
    return (config.latency_ms["p99"] or 0) / _middle_ms(config)


def _draw_rows(panel: Axes, configs: Sequence[Config], scales_ms: Sequence[float]) -> None:
    samples = [_step_times_ms(config) / scale for config, scale in zip(configs, scales_ms, strict=True)]
    marks = [
        {name: value / scale for name in reversed(_MARKS) if (value := config.latency_ms[name])}
        for config, scale in zip(configs, scales_ms, strict=True)
    ]
    span = np.concatenate([[value for own in marks for value in own.values()], *samples])
    edges = np.geomspace(span.min() / 1.02, span.max() * 1.02, 121)
    for row, (times, own) in enumerate(zip(samples, marks, strict=True)):
        if len(times):
            _histogram(panel, row, times, edges)
        for name, value in own.items():
            marker, colour = _MARKS[name]
            panel.plot(value, row, marker, color=colour, markersize=4 if name == "p50" else 5)


def latency(configs: Sequence[Config], settings: Settings) -> Figure:
    """Rows that are far apart are each drawn against their own p50, or each would be a sliver."""
    everything = [config for config in configs if any(config.latency_ms[name] for name in _MARKS)]
    if not everything:
        raise BenchlogError(
            "no config has step times. Give its batch with --set global_batch=N, or try another --kind."
        )
    shown = style.chosen(everything, _MOST_ROWS, _tail)
    shared, names = names_of([config.labels_with_phase for config in shown])
    extent = style.extent(len(shown), len(everything), "longest tails")
    noun = " or ".join(dict.fromkeys(units.step_noun(config.unit) for config in shown))
    unit, unit_ms = ("s", 1000.0) if noun == "epoch" else ("ms", 1.0)
    figure = style.new_figure(1.6 + max(1.6, 0.42 * len(shown)), f"{noun.capitalize()} time", shared, extent)
    panel = figure.subplots()
    middles_ms = list(map(_middle_ms, shown))
    is_relative = max(middles_ms) > _FAR_APART * min(middles_ms)
    _draw_rows(panel, shown, middles_ms if is_relative else [unit_ms] * len(shown))

    averaged = [any(run.averaged for run in config.used) for config in shown]
    ticks = [style.folded(name, 60, 2) + " *" * star for name, star in zip(names, averaged, strict=True)]
    panel.set_yticks(range(len(shown)), ticks, fontsize=8)
    title = f"{noun} time, as a multiple of the row's p50" if is_relative else f"{noun} time ({unit})"
    caveat = f"\n* records are averages over several {noun}s, which hide the tail" * any(averaged)
    panel.set(xscale="log", xlabel=title + caveat, ylim=(len(shown) - 0.6, -0.9))
    style.plain_numbers(panel.xaxis)
    if is_relative:
        right = panel.secondary_yaxis("right")
        middles = quantities([middle_ms / unit_ms for middle_ms in middles_ms])
        right.set_yticks(range(len(shown)), [f"p50 {text} {unit}" for text in middles], fontsize=8)
    handles = [Line2D([], [], marker=marker, color=colour, linestyle="") for marker, colour in _MARKS.values()]
    legend = [*_MARKS, "records in the window (square root of the count)"]
    figure.legend([*handles, Patch(color=_FILL)], legend, loc="outside lower left", ncols=4)
    return figure
