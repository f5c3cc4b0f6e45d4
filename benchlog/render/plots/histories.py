"""Each config's figure from point to point, with its levels."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from benchlog.model.verdicts import FAILING_VERDICTS, ConfigTrend
from benchlog.render.plots import style
from benchlog.render.plots.layout import KeyEntry, Panel, Plot
from benchlog.render.plots.tags import standing_for
from benchlog.render.tables.names import names_of
from benchlog.render.tables.points import tick_names
from benchlog.wording import joined, listing, printable

_MOST_PANELS = 24
_LEAST_RANGE = 0.05
_EVEN_TICKS = 4
_LEAST_TICK_GAP = 0.19  # as a share of the axis
_PASSING, _FAILING, _LEVEL = style.COLOURS[0], style.COLOURS[3], style.COLOURS[6]
_KEY = (KeyEntry("passes", _PASSING, "●"), KeyEntry("fails the gate", _FAILING, "●"), KeyEntry("a level", _LEVEL, "━"))


def _ticks(row: ConfigTrend, points: Sequence[str]) -> list[int]:
    """Chooses the points to name on an axis: the largest shifts, and then evenly spaced ones that have room."""
    shifts = sorted(row.shifts, key=lambda shift: abs(shift.change), reverse=True)
    wanted = [points.index(shift.point) for shift in shifts]
    wanted += np.linspace(0, len(points) - 1, _EVEN_TICKS).round().astype(int).tolist()
    return style.spaced(wanted, _LEAST_TICK_GAP * (len(points) - 1))


def _draw_values(panel: Axes, row: ConfigTrend, points: Sequence[str]) -> None:
    values = np.array(row.values, dtype=np.float64)
    colour = _FAILING if row.verdict in FAILING_VERDICTS else _PASSING
    panel.plot(values, color=colour, marker=".", markersize=4, linewidth=0.7)
    if np.isnan(values).all():
        return
    starts = [0, *sorted({points.index(shift.point) for shift in row.shifts} - {0})]
    for start, stop in pairwise([*starts, len(values)]):
        panel.hlines(np.nanmean(values[start:stop]), start - 0.4, stop - 0.6, color=_LEVEL, linewidth=1.2)
    middle = float(np.nanmean(values))
    low, high = panel.get_ylim()
    panel.set_ylim(min(low, middle - _LEAST_RANGE * abs(middle)), max(high, middle + _LEAST_RANGE * abs(middle)))


def _draw(row: ConfigTrend, points: Sequence[str], names: Mapping[str, str], panel: Axes) -> None:
    with standing_for(panel, [row]):
        _draw_values(panel, row, points)
    ticks = _ticks(row, points)
    texts = [printable(names[points[tick]]) for tick in ticks]
    panel.set_xticks(ticks, texts, fontsize=8, rotation=20, ha="right", rotation_mode="anchor")
    panel.set(ylabel=printable(row.unit or ""), xlim=(-0.6, len(points) - 0.4))
    style.plain_numbers(panel.yaxis)


def histories(rows: Sequence[ConfigTrend], points: Sequence[str]) -> Plot:
    shown = style.chosen(rows, _MOST_PANELS, lambda row: (row.verdict in FAILING_VERDICTS, abs(row.change or 0)))
    shared, names = names_of([row.labels for row in shown])
    ticks = tick_names(points)
    metrics = dict.fromkeys(row.metric for row in rows)
    panels = []
    for row, name in zip(shown, names, strict=True):
        verdict = row.verdict if row.change is None else f"{row.verdict}, {row.change:+.1%}"
        name = joined(" · ", name, printable(row.metric)) if len(metrics) > 1 else name
        draw = partial(_draw, row, points, ticks)
        panels.append(Panel(joined(": ", name, verdict), draw, 1.7, style.per_row(len(shown))))
    extent = style.extent(len(shown), len(rows), "that changed most")
    return Plot(printable(f"Trend of {listing(metrics)}"), panels, shared, extent, _KEY)
