"""What the plots share: colours, names and axes."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

Item = TypeVar("Item")

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart, without its pale yellow.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P")
GREY = "#767676"
WIDTH_INCHES = 10.0
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


def folded(text: str, width: int, most_lines: int = 3) -> str:
    """Wraps a name. A very long one loses its middle, since the model leads it and the topology ends it."""
    room = width * most_lines - 12
    if len(text) > room:
        text = f"{text[: room // 2]}…{text[-room // 2 :]}"
    return "\n".join(textwrap.wrap(text, width))


def chosen(items: Sequence[Item], most: int, interest: Callable[[Item], Any]) -> list[Item]:
    """The most interesting, in the order that they came in."""
    ranked = sorted(range(len(items)), key=lambda index: interest(items[index]), reverse=True)
    return [items[index] for index in sorted(ranked[:most])]


def spaced(wanted: Iterable[int], least_gap: float) -> list[int]:
    """The ticks that have room, in ascending order. Of two that are no further apart than the gap, the first stays."""
    ticks: list[int] = []
    for tick in wanted:
        if all(abs(tick - other) > least_gap for other in ticks):
            ticks.append(tick)
    return sorted(ticks)


def extent(shown: int, total: int, which: str) -> str:
    """For a title: `the 20 fastest of 66`, or nothing where all are shown."""
    return f"the {shown} {which} of {total}; choose with --where" if shown < total else ""


def look(index: int) -> dict[str, Any]:
    """A colour and a marker, whose pairs repeat only after 42 series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "markersize": 5}


def new_figure(height_inches: float, what: str, shared: str, extent: str = "") -> Figure:
    title = f"{what}: {shared}" if shared else what
    title += f" ({extent})" if extent else ""
    figure = Figure(figsize=(WIDTH_INCHES, height_inches + 0.2 * folded(title, 100).count("\n")), layout="constrained")
    figure.suptitle(folded(title, 100), x=0.01, ha="left", fontsize=11, fontweight="bold")
    return figure


def plain_numbers(axis: Axis) -> None:
    """Words ticks as 2,000, on a logarithmic axis too. Call it once the data is drawn."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"))
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        decades = math.log10(high / low)
        steps = (1, 2, 5) if decades < 3 else (1,)
        axis.set_major_locator(MaxNLocator(5) if decades < 0.8 else LogLocator(subs=steps))
        axis.set_minor_formatter(NullFormatter())
