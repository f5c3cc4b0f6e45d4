"""The distribution of step times, with a row for each config."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from benchlog.errors import BenchlogError
from benchlog.model.results import Config
from benchlog.render.names import names_of
from benchlog.render.plots import style
from benchlog.stats import Floats

_MOST_ROWS = 30
_MARKS = {"p50": ("o", style.COLOURS[6]), "p90": ("s", style.COLOURS[2]), "p99": ("D", style.COLOURS[3])}
_FILL = style.COLOURS[5]


def _step_times_ms(config: Config) -> Floats:
    windows = [run.records.latency_ms[run.window.start : run.window.stop] for run in config.used if run.records]
    times: Floats = np.concatenate([np.empty(0), *windows])
    return times[~np.isnan(times)]


def _histogram(panel: Axes, row: int, times: Floats, edges: Floats) -> None:
    """Heights are square roots of counts, so that a thin tail can be seen."""
    heights = np.sqrt(np.histogram(times, edges)[0])
    panel.stairs(row - 0.7 * heights / heights.max(), edges, baseline=row, fill=True, color=_FILL, linewidth=0)
    panel.hlines(row, times.min(), times.max(), color=style.GREY, linewidth=0.8)


def latency(configs: Sequence[Config]) -> Figure:
    everything = [config for config in configs if any(config.latency_ms[name] for name in _MARKS)]
    if not everything:
        raise BenchlogError(
            "no config has step times. Give its batch with --set global_batch=N, or try another --kind."
        )
    shown = everything[:_MOST_ROWS]
    shared, names = names_of([config.labels_with_phase for config in shown])
    height = 1.6 + max(1.6, 0.42 * len(shown))
    figure = style.new_figure(height, "Step time", shared, len(shown), len(everything))
    panel = figure.subplots()
    samples = [_step_times_ms(config) for config in shown]
    marked = [value for config in shown for name in _MARKS if (value := config.latency_ms[name])]
    span = np.concatenate([marked, *samples])
    edges = np.geomspace(span.min() / 1.02, span.max() * 1.02, 121)
    for row, (config, times) in enumerate(zip(shown, samples, strict=True)):
        if len(times):
            _histogram(panel, row, times, edges)
        for name, (marker, colour) in reversed(_MARKS.items()):
            if value := config.latency_ms[name]:
                panel.plot(value, row, marker, color=colour, markersize=4 if name == "p50" else 5)
    averaged = [any(run.averaged for run in config.used) for config in shown]
    ticks = [style.folded(name, 60, 2) + " *" * star for name, star in zip(names, averaged, strict=True)]
    panel.set_yticks(range(len(shown)), ticks, fontsize=8)
    caveat = "\n* records are averages over several steps, which hide the tail" * any(averaged)
    panel.set(xscale="log", xlabel=f"step time (ms){caveat}", ylim=(len(shown) - 0.6, -0.9))
    style.plain_numbers(panel.xaxis)
    handles = [Line2D([], [], marker=marker, color=colour, linestyle="") for marker, colour in _MARKS.values()]
    legend = [*_MARKS, "records in the window (square root of the count)"]
    figure.legend([*handles, Patch(color=_FILL)], legend, loc="outside lower left", ncols=4)
    return figure
