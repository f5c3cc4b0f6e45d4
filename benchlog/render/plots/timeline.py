"""Throughput step by step, with a panel for each config."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from benchlog.analyze.measure.diagnose import stalled
from benchlog.errors import BenchlogError
from benchlog.model.results import Config, Run
from benchlog.model.traits import of_unit
from benchlog.render.plots import style
from benchlog.render.plots.layout import KeyEntry, Panel, Plot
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
_KEY = (
    KeyEntry("a run, each in its own colour", _LINES[0], "━"),
    KeyEntry("warm-up", _SHADE, "▒"),
    KeyEntry("after the window", style.GREY, "▒"),
    KeyEntry("stall", _STALL, "▼"),
)


def _draw(panel: Axes, run: Run, colour: str, shade: float) -> float:
    """Draws one run's throughput, and returns its highest rate inside the window."""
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


def _draw_config(config: Config, runs: Sequence[Run], panel: Axes) -> None:
    top = max(_draw(panel, run, colour, 0.3 / len(runs)) for run, colour in zip(runs, _LINES, strict=False))
    panel.set(xlabel=of_unit(config.unit).noun, ylabel=printable(str(config.unit)), ylim=(0, 1.15 * top))
    style.plain_numbers(panel.xaxis)
    style.plain_numbers(panel.yaxis)


def timeline(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    everything = [(config, runs) for config in configs if (runs := with_records(config.members))]
    if not everything:
        raise BenchlogError("these logs print only summaries, so they have no timeline. Leave out --kind.")
    shown = style.chosen(everything, _MOST_PANELS, lambda pair: _trouble(pair[0]))
    shared, names = names_of([config.shown_labels for config, _ in shown])
    per_row = style.per_row(len(shown))
    panels = []
    for (config, runs), name in zip(shown, names, strict=True):
        drawn = runs[:_MOST_RUNS]
        title = f"{name} ({len(drawn)} of {len(runs)} runs)" if len(drawn) < len(runs) else name
        panels.append(Panel(title, partial(_draw_config, config, drawn), 3.0 if per_row == 1 else 1.5, per_row))
    return Plot("Timeline", panels, shared, style.extent(len(shown), len(everything), "least steady"), _KEY)
