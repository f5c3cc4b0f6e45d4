"""What the plots share: colours, names and axes."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from benchlog.wording import counted

Item = TypeVar("Item")
Tick = TypeVar("Tick", int, float)

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart, without its pale yellow.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = {"●": "o", "■": "s", "▲": "^", "◆": "D", "▼": "v", "✚": "P"}
GREY = "#767676"
DASHED: dict[str, Any] = {"linestyle": (0, (4, 3)), "linewidth": 0.9}
FILE_INCHES = 10.0
PAGE_INCHES = 4.0
"""A phone's width, so that a panel's text keeps its size there."""
_CHARACTERS_AN_INCH = 14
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


def characters(width_inches: float) -> int:
    """Counts the characters of small text that fit on a line of this width."""
    return int(width_inches * _CHARACTERS_AN_INCH)


def lines_of(text: str) -> int:
    return len(text.splitlines())


def chosen(items: Sequence[Item], most: int, interest: Callable[[Item], Any]) -> list[Item]:
    """Keeps the most interesting items, in the order that they came in."""
    ranked = sorted(range(len(items)), key=lambda index: interest(items[index]), reverse=True)
    return [items[index] for index in sorted(ranked[:most])]


def spaced(wanted: Iterable[Tick], least_gap: float) -> list[Tick]:
    """The ticks that have room, in ascending order. Of two that are no further apart than the gap, the first stays."""
    ticks: list[Tick] = []
    for tick in wanted:
        if all(abs(tick - other) > least_gap for other in ticks):
            ticks.append(tick)
    return sorted(ticks)


def extent(shown: int, total: int, which: str) -> str:
    """Words how much a title covers: `the 20 fastest of 66`, or nothing where all are shown."""
    return f"the {shown} {which} of {total}; choose with --where" if shown < total else ""


def with_rivals(workloads: Sequence[Item], size: Callable[[Item], int]) -> tuple[list[Item], str]:
    """Keeps the workloads with several configs, and words a remark on the others.

    Where none has several, all are kept.
    """
    kept = [workload for workload in workloads if size(workload) > 1] or list(workloads)
    alone = len(workloads) - len(kept)
    return kept, f"Left out: {counted(alone, 'config')} with no other in the same workload." if alone else ""


def per_row(panels: int) -> int:
    """How many of so many small panels stand side by side in a file."""
    return min(panels, 2 if panels <= 8 else 3)


def look(index: int) -> dict[str, Any]:
    """Gives the colour and the marker of a series. The pairs repeat only after 42 series."""
    markers = list(MARKERS.values())
    return {"color": COLOURS[index % len(COLOURS)], "marker": markers[index % len(markers)], "markersize": 5}


def plain_numbers(axis: Axis) -> None:
    """Words ticks as 2,000, and spaces them for a narrow panel. Call it once the data is drawn."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"))
    is_horizontal = axis.axes.xaxis is axis
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log":
        decades = math.log10(high / low)
        steps = (1, 2, 5) if decades < (2 if is_horizontal else 3) else (1,)
        axis.set_major_locator(MaxNLocator(5) if decades < 0.8 else LogLocator(subs=steps))
        axis.set_minor_formatter(NullFormatter())
    elif is_horizontal:
        axis.set_major_locator(MaxNLocator(7 if high < 1000 else 5, steps=(1, 2, 5, 10), integer=high - low > 3))
