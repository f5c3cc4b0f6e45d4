"""The small chart that a row opens. It is plain SVG, since a plotting library takes too long for 500 of them."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from benchlog import units
from benchlog.model.results import Run
from benchlog.stats import Floats, thinned

_WIDTH, _HEIGHT = 600, 100
_HEADROOM = 1.1
MOST_RUNS = 3


def _line(across: Floats, up: Floats, number: int) -> str:
    """Draws points whose coordinates go from 0 to 1. A lone one is doubled, so that it shows."""
    xs, ys = np.round(across * _WIDTH), np.round((1 - np.clip(up, 0, 1)) * _HEIGHT)
    points = [f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True)]
    return f'<polyline class="s{number}" points="{" ".join(points if len(points) > 1 else points * 2)}"/>'


def _svg(shapes: Sequence[str]) -> Markup:
    frame = f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none" aria-hidden="true">'
    return Markup(f"{frame}{''.join(shapes)}</svg>")


def timeline(runs: Sequence[Run], buckets: int) -> tuple[Markup, str]:
    """Draws the runs' throughput, and returns the caption too. The shading is the first run's."""
    drawn = [(run, run.records) for run in runs if run.records][:MOST_RUNS]
    if not drawn:
        return Markup(), ""
    first = min(records.step[0] for _, records in drawn)
    last = max(records.step[-1] for _, records in drawn)
    top = _HEADROOM * max(run.throughput["max"] or records.throughput.max() for run, records in drawn)
    span = max(last - first, 1)
    window, steps = drawn[0][0].window, drawn[0][1].step
    opens = (steps[min(window.start, len(steps) - 1)] - first) / span * _WIDTH
    shapes = [f'<rect width="{opens:.0f}" height="{_HEIGHT}"/>']
    for number, (_, records) in enumerate(drawn):
        kept = thinned(records.throughput, buckets)
        shapes.append(_line((records.step[kept] - first) / span, records.throughput[kept] / top, number))
    which = f" of the first {len(drawn)} runs" if len(drawn) < len(runs) else ""
    extent = f"from {units.step_noun(runs[0].unit)} {first:,.0f} to {last:,.0f}"
    caption = f"Throughput{which} {extent}, on a scale from 0 to {top:,.5g} {runs[0].unit}."
    return _svg(shapes), caption + " The shaded part is warm-up." * bool(window.start)


def history(values: Sequence[float | None]) -> tuple[Markup, str]:
    series = np.array(values, dtype=np.float64)
    known = np.flatnonzero(~np.isnan(series))
    if not len(known):
        return Markup(), ""
    margin = 0.05 * np.abs(series[known]).max() or 1
    low, high = series[known].min() - margin, series[known].max() + margin
    line = _line(known / (len(series) - 1), (series[known] - low) / (high - low), 0)
    return _svg([line]), f"From the first point to the last, on a scale from {low:,.5g} to {high:,.5g}."
