"""Each config's figure from point to point, with its levels."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchlog.model.results import FAILING_VERDICTS, ConfigTrend
from benchlog.render.plots import style
from benchlog.render.tables.names import names_of
from benchlog.render.tables.verdicts import short_names
from benchlog.wording import joined, printable

_MOST_PANELS = 24
_LEAST_RANGE = 0.05
_EVEN_TICKS = 4
_LEAST_TICK_GAP = 0.19  # as a share of the axis


def _ticks(row: ConfigTrend, points: Sequence[str]) -> list[int]:
    """The points of its shifts, largest first, and then evenly spaced ones, as far as their names have room."""
    shifts = sorted(row.shifts, key=lambda shift: abs(shift.change), reverse=True)
    wanted = [points.index(shift.point) for shift in shifts]
    wanted += np.linspace(0, len(points) - 1, _EVEN_TICKS).round().astype(int).tolist()
    return style.spaced(wanted, _LEAST_TICK_GAP * (len(points) - 1))


def _draw(panel: Axes, row: ConfigTrend, points: Sequence[str]) -> None:
    values = np.array(row.values, dtype=np.float64)
    colour = style.COLOURS[3] if row.verdict in FAILING_VERDICTS else style.COLOURS[0]
    panel.plot(values, color=colour, marker=".", markersize=4, linewidth=0.7)
    if np.isnan(values).all():
        return
    starts = [0, *sorted({points.index(shift.point) for shift in row.shifts} - {0})]
    for start, stop in pairwise([*starts, len(values)]):
        panel.hlines(np.nanmean(values[start:stop]), start - 0.4, stop - 0.6, color=style.COLOURS[6], linewidth=1.2)
    middle = float(np.nanmean(values))
    low, high = panel.get_ylim()
    panel.set_ylim(min(low, middle - _LEAST_RANGE * abs(middle)), max(high, middle + _LEAST_RANGE * abs(middle)))


def histories(rows: Sequence[ConfigTrend], points: Sequence[str], metric: str) -> Figure:
    shown = style.chosen(rows, _MOST_PANELS, lambda row: (row.verdict in FAILING_VERDICTS, abs(row.change or 0)))
    shared, names = names_of([row.labels for row in shown])
    columns = min(len(shown), 2 if len(shown) <= 8 else 3)
    lines = -(-len(shown) // columns)
    extent = style.extent(len(shown), len(rows), "that changed most")
    figure = style.new_figure(0.6 + 2.4 * lines, printable(f"Trend of {metric}"), shared, extent)
    short = short_names(points)
    for index, (row, name) in enumerate(zip(shown, names, strict=True), 1):
        panel = figure.add_subplot(lines, columns, index)
        _draw(panel, row, points)
        verdict = row.verdict if row.change is None else f"{row.verdict}, {row.change:+.1%}"
        panel.set_title(style.folded(joined(": ", name, verdict), 126 // columns), fontsize=8)
        ticks = _ticks(row, points)
        panel.set_xticks(ticks, [printable(short[points[tick]][-16:]) for tick in ticks], fontsize=7, rotation=15)
        panel.set(ylabel=printable(row.unit or ""), xlim=(-0.6, len(points) - 0.4))
        style.plain_numbers(panel.yaxis)
    return figure
