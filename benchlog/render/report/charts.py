"""The small charts that a row opens. They are plain SVG, since a plotting library takes too long for 500 of them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from benchlog.model.collectives import Curve, size_in_words
from benchlog.model.results import Run
from benchlog.model.traits import of_unit
from benchlog.render.plots.layout import KeyEntry
from benchlog.render.plots.style import COLOURS
from benchlog.stats import Floats, thinned

_WIDTH, _HEIGHT = 600, 100
_HEADROOM = 1.1
_LINES = (COLOURS[0], COLOURS[2], COLOURS[4])
_WARM_UP = KeyEntry("warm-up", COLOURS[1], "▒")
MOST_RUNS = len(_LINES)


class Chart(NamedTuple):
    svg: Markup
    caption: str
    key: Sequence[KeyEntry] = ()


class Bar(NamedTuple):
    name: str
    anchor: str
    """That of its row, if the page has one."""
    text: str
    length: float
    """As a share of the longest."""
    ideal_length: float | None
    is_own: bool
    """Whether it is the bar of the row that was opened."""


class Bars(NamedTuple):
    bars: Sequence[Bar]
    caption: str


def _line(across: Floats, up: Floats, colour: str) -> str:
    """Draws points whose coordinates go from 0 to 1. A lone one is doubled, so that it shows."""
    xs, ys = np.round(across * _WIDTH), np.round((1 - np.clip(up, 0, 1)) * _HEIGHT)
    points = [f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True)]
    return f'<polyline stroke="{colour}" points="{" ".join(points if len(points) > 1 else points * 2)}"/>'


def _svg(shapes: Sequence[str]) -> Markup:
    frame = f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none" aria-hidden="true">'
    return Markup(f"{frame}{''.join(shapes)}</svg>")


def _name(run: Run) -> str:
    name = f"repeat {run.repeat}" if run.repeat else os.path.basename(run.path)
    return name if run.status == "ok" else f"{name} ({run.status})"


def timeline(runs: Sequence[Run], buckets: int) -> Chart | None:
    """Draws the runs' throughput. The shading is the first run's."""
    drawn = [(run, run.records) for run in runs if run.records][:MOST_RUNS]
    if not drawn:
        return None
    first = min(records.step[0] for _, records in drawn)
    last = max(records.step[-1] for _, records in drawn)
    top = _HEADROOM * max(run.throughput["max"] or records.throughput.max() for run, records in drawn)
    span = max(last - first, 1)
    window, steps = drawn[0][0].window, drawn[0][1].step
    opens = (steps[min(window.start, len(steps) - 1)] - first) / span * _WIDTH
    shapes = [f'<rect fill="{_WARM_UP.colour}" width="{opens:.0f}" height="{_HEIGHT}"/>']
    key = []
    for (run, records), colour in zip(drawn, _LINES, strict=False):
        key.append(KeyEntry(_name(run), colour, "━"))
        kept = thinned(records.throughput, buckets)
        shapes.append(_line((records.step[kept] - first) / span, records.throughput[kept] / top, colour))
    which = f" of the first {len(drawn)} runs" if len(drawn) < len(runs) else ""
    extent = f"from {of_unit(runs[0].unit).noun} {first:,.0f} to {last:,.0f}"
    caption = f"Throughput{which} {extent}, on a scale from 0 to {top:,.5g} {runs[0].unit}."
    return Chart(_svg(shapes), caption, [*key, _WARM_UP] if window.start else key)


def bandwidths(curve: Curve) -> Chart | None:
    if len(curve) < 2:
        return None
    sizes, busbws = np.array(curve, dtype=np.float64).T
    top = _HEADROOM * busbws.max() or 1
    line = _line(np.log(sizes / sizes[0]) / np.log(sizes[-1] / sizes[0]), busbws / top, _LINES[0])
    extent = f"from {size_in_words(curve[0][0])} to {size_in_words(curve[-1][0])}"
    return Chart(_svg([line]), f"Bus bandwidth of messages {extent}, on a scale from 0 to {top:,.4g} GB/s.")


def history(values: Sequence[float | None]) -> Chart | None:
    series = np.array(values, dtype=np.float64)
    known = np.flatnonzero(~np.isnan(series))
    if not len(known):
        return None
    margin = 0.05 * np.abs(series[known]).max() or 1
    low, high = series[known].min() - margin, series[known].max() + margin
    line = _line(known / (len(series) - 1), (series[known] - low) / (high - low), _LINES[0])
    return Chart(_svg([line]), f"From the first point to the last, on a scale from {low:,.5g} to {high:,.5g}.")
