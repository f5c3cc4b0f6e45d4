"""Bus bandwidth against the message size, with a panel for each collective."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from benchlog import stats
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.collectives import Curve
from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.tables.names import names_of
from benchlog.settings import Settings
from benchlog.wording import joined, printable

_MOST_PANELS = 12
_MOST_NAMED = 10
_NAMED_OF_MANY = 5
_MOST_IN_GREY = 300
_MOST_TICKS = 6


def _curve(config: Config) -> Curve:
    """The median of its runs at each size."""
    by_size = stats.grouped(point for run in config.used for point in run.curve)
    return tuple(sorted((size, stats.median_of_known(busbws) or 0) for size, busbws in by_size.items()))


def _size_in_words(size: int) -> str:
    power = min(4, (size.bit_length() - 1) // 10)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def _set_axes(panel: Axes, curves: Sequence[Curve]) -> None:
    first = round(math.log2(min(curve[0][0] for curve in curves)))
    last = round(math.log2(max(curve[-1][0] for curve in curves)))
    ticks = [2**power for power in range(last, first - 1, -math.ceil((last - first + 1) / _MOST_TICKS))]
    panel.set_xscale("log", base=2)
    panel.set_xticks(ticks, list(map(_size_in_words, ticks)))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set(xlabel="message size", ylabel="bus bandwidth (GB/s)", ylim=(0, 1.05 * panel.get_ylim()[1]))
    style.plain_numbers(panel.yaxis)


def _draw(panel: Axes, configs: Sequence[Config], names: Sequence[str], looks: dict[str, int]) -> None:
    """Of many curves, the lowest are named and the rest are grey. `looks` keeps a name's look from panel to panel."""
    curves = list(map(_curve, configs))
    order = sorted(range(len(configs)), key=lambda index: configs[index].throughput["median"] or 0)
    named = order if len(order) <= _MOST_NAMED else order[:_NAMED_OF_MANY]
    others = order[len(named) :]
    for place, index in enumerate(others[:: 1 + len(others) // _MOST_IN_GREY]):
        label = None if place else f" {len(others):,} with a higher peak"
        panel.plot(*zip(*curves[index], strict=True), color=style.GREY, alpha=0.25, linewidth=0.8, label=label)
    for index in sorted(named):  # each label starts with a space, since a legend leaves out one that starts with _
        config, look = configs[index], style.look(looks.setdefault(names[index], len(looks)))
        name = joined(" ", names[index], "" if config.has_ok_run else "(not ok)")
        label = style.folded(name or "measured", 48, 2)
        look |= {"markersize": 3.5, "linewidth": 1.3, "linestyle": "-" if config.has_ok_run else ":"}
        panel.plot(*zip(*curves[index], strict=True), label=f" {label}", **look)
    _set_axes(panel, curves)
    if any(names) or not all(config.has_ok_run for config in configs):
        panel.legend(loc="upper left", bbox_to_anchor=(0, -0.2), fontsize=8, ncols=1 + (max(map(len, names)) < 28))


def bandwidth(configs: Sequence[Config], settings: Settings) -> Figure:
    measured = [config for config in configs if any(run.curve for run in config.used)]
    if not measured:
        raise BenchlogError("no config has a bus bandwidth, which nccl-tests logs give. Try --kind scaling.")
    shared, names = names_of([labels.without(config.labels, ["collective"]) for config in measured])
    by_collective = stats.grouped((config.labels.get("collective", ""), index) for index, config in enumerate(measured))
    shown = list(by_collective.items())[:_MOST_PANELS]
    columns = min(2, len(shown))
    lines = math.ceil(len(shown) / columns)
    extent = style.extent(len(shown), len(by_collective), "first collectives")
    figure = style.new_figure(0.6 + 3.8 * lines, "Bus bandwidth", shared, extent)
    looks: dict[str, int] = {}
    for number, (collective, indices) in enumerate(shown, 1):
        panel = figure.add_subplot(lines, columns, number)
        panel.set_title(printable(str(collective)), fontweight="bold")
        _draw(panel, [measured[index] for index in indices], [names[index] for index in indices], looks)
    return figure
