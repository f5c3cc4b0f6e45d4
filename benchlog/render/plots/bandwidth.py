"""Bus bandwidth against the message size, with a panel for each collective."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from benchlog import stats
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.collectives import Curve, size_in_words
from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.plots.layout import KeyEntry, Panel, Plot, series_entry
from benchlog.render.plots.tags import standing_for
from benchlog.render.tables.names import names_of
from benchlog.settings import Settings
from benchlog.wording import joined, printable

_MOST_PANELS = 12
_MOST_NAMED = 10
_NAMED_OF_MANY = 5
_MOST_IN_GREY = 300
_MOST_TICKS = 5


def _set_axes(panel: Axes, curves: Sequence[Curve]) -> None:
    first = round(math.log2(min(curve[0][0] for curve in curves)))
    last = round(math.log2(max(curve[-1][0] for curve in curves)))
    ticks = [2**power for power in range(last, first - 1, -math.ceil((last - first + 1) / _MOST_TICKS))]
    panel.set_xscale("log", base=2)
    panel.set_xticks(ticks, list(map(size_in_words, ticks)))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set(xlabel="message size", ylabel="bus bandwidth (GB/s)", ylim=(0, 1.05 * panel.get_ylim()[1]))
    style.plain_numbers(panel.yaxis)


def _draw(named: Sequence[tuple[Config, int]], others: Sequence[Config], panel: Axes) -> None:
    """Draws the curves of one panel. Each of the `named` comes with the number of its colour and marker."""
    for config in others[:: 1 + len(others) // _MOST_IN_GREY]:
        with standing_for(panel, [config]):
            panel.plot(*zip(*config.curve, strict=True), color=style.GREY, alpha=0.25, linewidth=0.8)
    for config, number in named:
        look = style.look(number)
        look |= {"markersize": 3.5, "linestyle": "-" if config.has_ok_run else ":"}
        with standing_for(panel, [config]):
            panel.plot(*zip(*config.curve, strict=True), linewidth=1.3, **look)
    _set_axes(panel, [config.curve for config in (*others, *(config for config, _ in named))])


def _panel(title: str, configs: Mapping[str, Config], looks: dict[str, int], per_row: int) -> Panel:
    """Makes a panel.

    Of many curves, the lowest are named and the rest grey. `looks` keeps a name's colour from panel to panel.
    """
    by_peak = sorted(configs, key=lambda name: configs[name].throughput["median"] or 0)
    lowest = by_peak if len(by_peak) <= _MOST_NAMED else by_peak[:_NAMED_OF_MANY]
    others = [configs[name] for name in by_peak[len(lowest) :]]
    key = [KeyEntry(f"{len(others):,} with a higher peak", style.GREY, "━")] if others else []
    named = []
    for name, config in configs.items():
        if name in lowest:
            named.append((config, looks.setdefault(name, len(looks))))
            key.append(series_entry(joined(" ", name, "" if config.has_ok_run else "(not ok)"), looks[name], [config]))
    return Panel(title, partial(_draw, named, others), 2.6, per_row, [entry for entry in key if entry.name])


def bandwidth(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    measured = [config for config in configs if any(run.curve for run in config.used)]
    if not measured:
        raise BenchlogError("no config has a bus bandwidth, which nccl-tests logs give. Leave out --kind.")
    shared, names = names_of([labels.without(config.labels, ["collective"]) for config in measured])
    named = zip(names, measured, strict=True)
    by_collective = stats.grouped((config.labels.get("collective", ""), (name, config)) for name, config in named)
    shown = list(by_collective.items())[:_MOST_PANELS]
    looks: dict[str, int] = {}
    panels = [_panel(printable(str(collective)), dict(own), looks, min(2, len(shown))) for collective, own in shown]
    return Plot("Bus bandwidth", panels, shared, style.extent(len(shown), len(by_collective), "first collectives"))
