"""Throughput step by step, with a panel for each config."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from benchlog import units
from benchlog.analyze.measure.diagnose import stalled
from benchlog.errors import BenchlogError
from benchlog.model.results import Config, Run
from benchlog.render.plots import style
from benchlog.render.tables.flat import with_records
from benchlog.render.tables.names import names_of
from benchlog.settings import Settings
from benchlog.stats import thinned
from benchlog.wording import printable

_MOST_PANELS = 24
_MOST_RUNS = 5
_BUCKETS = 400
_LINES = (style.COLOURS[0], style.COLOURS[2], style.COLOURS[4], style.COLOURS[5], style.COLOURS[6])
_STALL, _SHADE = style.COLOURS[3], style.COLOURS[1]


def _draw(panel: Axes, run: Run, colour: str, shade: float) -> float:
    """Returns the highest rate inside the window."""
    assert run.records
    step, rates, _ = run.records
    start, stop = run.window.start, run.window.stop
    drawn = thinned(rates, _BUCKETS)
    panel.plot(step[drawn], rates[drawn], color=colour, linewidth=0.9, marker="." if len(drawn) < 40 else "")
    if start:
        panel.axvspan(step[0], step[min(start, len(step) - 1)], color=_SHADE, alpha=shade, linewidth=0)
    if 0 < stop < len(step):
        panel.axvspan(step[stop - 1], step[-1], color=style.GREY, alpha=shade, linewidth=0)
    if any(note.code == "stalls" for note in run.notes) and start < stop:
        slow = np.intersect1d(np.flatnonzero(stalled(1 / rates[start:stop])) + start, drawn)
        slow = slow[np.argsort(rates[slow])[:100]]
        panel.plot(step[slow], rates[slow], "v", color=_STALL, markersize=4)
    return float(rates[start:stop].max() if start < stop else rates.max())


def _trouble(config: Config) -> tuple[bool, float]:
    rates = (run.throughput for run in config.members)
    unevenness = max((rate["stdev"] or 0) / (rate["mean"] or 1) for rate in rates)
    return any(note.is_warning for note in config.all_notes()), unevenness


def timeline(configs: Sequence[Config], settings: Settings) -> Figure:
    everything = [(config, runs) for config in configs if (runs := with_records(config.members))]
    if not everything:
        raise BenchlogError("these logs print only summaries, so they have no timeline. Try --kind scaling.")
    shown = style.chosen(everything, _MOST_PANELS, lambda pair: _trouble(pair[0]))
    shared, names = names_of([config.labels_with_phase for config, _ in shown])
    columns = 1 if len(shown) == 1 else 2 if len(shown) <= 8 else 3
    rows = -(-len(shown) // columns)
    extent = style.extent(len(shown), len(everything), "least steady")
    figure = style.new_figure(0.7 + (3.5 if columns == 1 else 2.2) * rows, "Timeline", shared, extent)
    for index, ((config, runs), name) in enumerate(zip(shown, names, strict=True), 1):
        panel = figure.add_subplot(rows, columns, index)
        drawn = runs[:_MOST_RUNS]
        top = max(_draw(panel, run, colour, 0.3 / len(drawn)) for run, colour in zip(drawn, _LINES, strict=False))
        name += f" ({len(drawn)} of {len(runs)} runs)" if len(drawn) < len(runs) else ""
        panel.set_title(style.folded(name, 126 // columns), fontsize=8)
        panel.set(xlabel=units.step_noun(config.unit), ylabel=printable(str(config.unit)), ylim=(0, 1.15 * top))
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        style.plain_numbers(panel.xaxis)
        style.plain_numbers(panel.yaxis)
    handles = [
        Line2D([], [], color=_LINES[0]),
        Patch(color=_SHADE, alpha=0.3),
        Patch(color=style.GREY, alpha=0.3),
        Line2D([], [], color=_STALL, marker="v", linestyle=""),
    ]
    figure.legend(handles, ["a run", "warm-up", "after the window", "stall"], loc="outside lower left", ncols=4)
    return figure
