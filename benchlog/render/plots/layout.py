"""What a plot is made of, and its two layouts: all panels in one file, or each alone for a page."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from benchlog.model.results import Config
from benchlog.render.plots import annotations, style
from benchlog.render.plots.style import FILE_INCHES, PAGE_INCHES
from benchlog.render.plots.tags import remove_tags, tags_of
from benchlog.wording import joined

_AXIS_INCHES = 0.6
_LINE_INCHES = 0.18
_MOST_KEY_COLUMNS = 4
_SYMBOLS: dict[str, dict[str, Any]] = {
    **{symbol: {"marker": marker, "markersize": 5} for symbol, marker in style.MARKERS.items()},
    "━": {},
    "┅": style.DASHED,
    "┃": {"marker": "|", "markersize": 9, "markeredgewidth": 2.5, "linestyle": ""},
    "▒": {"linewidth": 7, "alpha": 0.35, "solid_capstyle": "butt"},
    "□": {"marker": "s", "markersize": 9, "fillstyle": "none", "linestyle": ""},
    "×": {"marker": "x", "linestyle": ""},
}
"""A page writes its key with these characters, and a file draws them."""


class KeyEntry(NamedTuple):
    name: str
    colour: str
    symbol: str
    tags: str = ""
    """Those of the rows that it names."""


class Panel(NamedTuple):
    title: str
    draw: Callable[[Axes], None]
    height_inches: float
    """Without its title and its lower axis."""
    per_row: int = 1
    """How many such panels stand side by side in a file."""
    key: Sequence[KeyEntry] = ()


class Plot(NamedTuple):
    title: str
    panels: Sequence[Panel]
    shared: str = ""
    extent: str = ""
    """Says what is left out."""
    key: Sequence[KeyEntry] = ()
    remark: str = ""


def series_entry(name: str, index: int, configs: Iterable[Config]) -> KeyEntry:
    """The key to the series that is drawn with `style.look(index)`."""
    symbols = list(style.MARKERS)
    return KeyEntry(name, style.look(index)["color"], symbols[index % len(symbols)], tags_of(configs))


def _legend(key: Sequence[KeyEntry], width_inches: float) -> tuple[dict[str, Any], float]:
    """Gives matplotlib's arguments for a legend, and its height in inches."""
    room = style.characters(width_inches)
    names = [style.folded(entry.name, room - 8, 2) for entry in key]
    columns = max(1, min(_MOST_KEY_COLUMNS, room // (max(map(len, names), default=0) + 8)))
    handles = [Line2D([], [], color=entry.colour, **_SYMBOLS[entry.symbol]) for entry in key]
    lines = math.ceil(sum(map(style.lines_of, names)) / columns)
    return {"handles": handles, "labels": names, "ncols": columns, "fontsize": 8}, _LINE_INCHES * lines


def _title(panel: Panel) -> str:
    return style.folded(panel.title, style.characters(0.8 * FILE_INCHES / panel.per_row))


def _height_in_a_file(panel: Panel) -> float:
    _, key_inches = _legend(panel.key, FILE_INCHES / panel.per_row)
    return panel.height_inches + _AXIS_INCHES + _LINE_INCHES * style.lines_of(_title(panel)) + key_inches


def _rows(panels: Sequence[Panel]) -> list[Sequence[Panel]]:
    per_row = panels[0].per_row
    return [panels[start : start + per_row] for start in range(0, len(panels), per_row)]


def _draw_grid(part: SubFigure, panels: Sequence[Panel]) -> None:
    """Draws panels of one width."""
    heights = [max(panel.height_inches for panel in row) for row in _rows(panels)]
    grid = part.add_gridspec(len(heights), panels[0].per_row, height_ratios=heights)
    for index, panel in enumerate(panels):
        axes = part.add_subplot(grid[index])
        axes.set_title(_title(panel), fontsize=8, fontweight="bold")
        panel.draw(axes)
        remove_tags(axes)
        if panel.key:
            legend, _ = _legend(panel.key, FILE_INCHES / panel.per_row)
            axes.legend(**legend, loc="upper left", bbox_to_anchor=(0, -0.2))


def in_one_figure(plot: Plot, figure_class: type[Figure] = Figure) -> Figure:
    grids = [list(panels) for _, panels in groupby(plot.panels, lambda panel: panel.per_row)]
    heights = [sum(max(map(_height_in_a_file, row)) for row in _rows(panels)) for panels in grids]
    title = style.folded(joined(" ", joined(": ", plot.title, plot.shared), plot.extent and f"({plot.extent})"), 100)
    legend, key_inches = _legend(plot.key, FILE_INCHES)
    remark = style.folded(plot.remark, style.characters(FILE_INCHES))
    text_inches = _LINE_INCHES * (style.lines_of(title) + style.lines_of(remark) + 1)
    figure = figure_class(figsize=(FILE_INCHES, sum(heights) + text_inches + key_inches), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold")
    parts = figure.subfigures(len(grids), squeeze=False, height_ratios=heights)[:, 0]
    for part, panels in zip(parts, grids, strict=True):
        _draw_grid(part, panels)
    if plot.key:
        figure.legend(**legend, loc="outside lower left", title=remark, title_fontsize=8, alignment="left")
    elif remark:
        figure.supxlabel(remark, x=0.01, ha="left", fontsize=8)
    annotations.place_captions(figure)
    return figure


def alone(panel: Panel) -> Figure:
    """Draws a panel for a page, which writes the title and the key itself."""
    figure = Figure(figsize=(PAGE_INCHES, panel.height_inches + _AXIS_INCHES), layout="constrained")
    panel.draw(figure.add_subplot())
    annotations.place_captions(figure)
    return figure
