"""Members against workloads, and each workload of pair tests as a matrix. A colour is a gap to the median."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import FuncFormatter

from benchlog import stats
from benchlog.analyze.verdicts.outliers.slowness import shortfall
from benchlog.model.fleet import BLAMED, Fleet, Member, Workload
from benchlog.model.labels import natural
from benchlog.render.plots import style
from benchlog.render.tables.fleet import headline, workload_names
from benchlog.stats import Floats
from benchlog.wording import joined, printable

_MOST_ROWS = 40
_MOST_COLUMNS = 20
_MOST_MATRICES = 4
_MOST_TICKS = 24
_ROW_INCHES = 0.21
_LEAST_RANGE, _MOST_RANGE = 0.1, 0.5
# A page turns black and white into its own colours, which marks on a cell must not follow.
_INK, _NEUTRAL, _UNTESTED = "#1a1a1a", "#f4f4f4", "#bdbdbd"
_WORSE_TO_BETTER = ("#E8702A", _NEUTRAL, style.COLOURS[5])


def _badness(workload: Workload, fleet: Fleet) -> tuple[bool, float]:
    standings = workload.standings.values()
    return any(one.is_slow for one in standings), max(shortfall(one.relative, fleet.metric.better) for one in standings)


def _paint(panel: Axes, gaps: Floats, fleet: Fleet, reach: float) -> AxesImage:
    colours = _WORSE_TO_BETTER if fleet.metric.better == "higher" else _WORSE_TO_BETTER[::-1]
    scale = LinearSegmentedColormap.from_list("gap", colours).with_extremes(bad=_UNTESTED)
    panel.grid(visible=False)
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    return panel.imshow(gaps, cmap=scale, norm=Normalize(-reach, reach), aspect="auto", interpolation="nearest")


def _embolden(panel: Axes, texts: set[str]) -> None:
    for tick in (*panel.get_xticklabels(), *panel.get_yticklabels()):
        if tick.get_text() in texts:
            tick.set(fontweight="bold", color=style.COLOURS[3])


def _short(name: str) -> str:
    return style.folded(printable(name), 44, 1)


def _title_of(member: Member) -> str:
    return joined(" · ", _short(member.name), "" if member.verdict == "ok" else member.verdict)


def _draw_members(
    panel: Axes, members: Sequence[Member], columns: Sequence[tuple[Workload, str]], fleet: Fleet, reach: float
) -> AxesImage:
    gaps = np.full((len(members), len(columns)), np.nan)
    has_room = len(columns) <= _MOST_COLUMNS // 2
    for x, (workload, _) in enumerate(columns):
        for y, member in enumerate(members):
            figure, failed = "", workload.failures[member.name]
            if standing := workload.standings.get(member.name):
                gaps[y, x] = standing.relative - 1
                figure = format(gaps[y, x], "+z.1%" if has_room else "z.0%")
            failures = f"×{failed}" if has_room and failed > 1 else "×" * bool(failed)
            panel.text(x, y, joined(" ", figure, failures), ha="center", va="center", fontsize=7, color=_INK)
            if standing and standing.is_slow:
                panel.add_patch(Rectangle((x - 0.49, y - 0.48), 0.98, 0.96, fill=False, color=_INK, linewidth=1.4))
    image = _paint(panel, gaps, fleet, reach)
    names = [style.folded(name or "all runs", 36, 2) for _, name in columns]
    is_crowded = len(columns) * max(len(line) for name in names for line in name.split("\n")) > 100
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    panel.set_xticks(range(len(columns)), names, fontsize=8, **slant)
    panel.set_yticks(range(len(members)), list(map(_title_of, members)), fontsize=8)
    _embolden(panel, {_title_of(member) for member in members if member.verdict in BLAMED})
    return image


def _is_of_pairs(workload: Workload) -> bool:
    return all(len(trial.members) == 2 for trial in workload.trials if trial.figure)


def _ticks(hosts: Sequence[str], blamed: set[str]) -> list[int]:
    """The blamed hosts, and then evenly spaced ones, as far as their names have room."""
    step = math.ceil(len(hosts) / _MOST_TICKS)
    of_blamed = [index for index, host in enumerate(hosts) if host in blamed]
    return style.spaced([*of_blamed, *range(0, len(hosts), step)], step - 1)


def _draw_pairs(panel: Axes, workload: Workload, fleet: Fleet, reach: float) -> None:
    pairs = stats.grouped((trial.members, trial.figure) for trial in workload.trials if len(trial.members) == 2)
    hosts = sorted({host for pair in pairs for host in pair}, key=natural)
    places = {host: index for index, host in enumerate(hosts)}
    gaps = np.full((len(hosts), len(hosts)), np.nan)
    failures = []
    for (one, other), figures in pairs.items():
        x, y = places[one], places[other]
        if figure := stats.median_of_known(figures):
            gaps[x, y] = gaps[y, x] = figure / workload.median - 1
        if None in figures:
            failures += [(x, y), (y, x)]
    _paint(panel, gaps, fleet, reach)
    if failures:
        panel.plot(*zip(*failures, strict=True), "x", markersize=min(6, 150 / len(hosts)), color=_INK)
    blamed = {member.name for member in fleet.members if member.verdict in BLAMED}
    ticks = _ticks(hosts, blamed)
    panel.set_aspect("equal")
    panel.set_xticks(ticks, [_short(hosts[tick]) for tick in ticks], fontsize=7, rotation=90)
    panel.set_yticks(ticks, [_short(hosts[tick]) for tick in ticks], fontsize=7)
    _embolden(panel, set(map(_short, blamed)))


def _add_key(figure: Figure, image: AxesImage, panel: Axes, fleet: Fleet) -> None:
    label = printable(f"{fleet.metric.title} against the median")
    ticks = FuncFormatter(lambda gap, _: f"{100 * gap:+.3g}%" if gap else "0")
    figure.colorbar(image, ax=panel, format=ticks, label=label, extend="both", fraction=0.04, pad=0.02)
    handles = [
        Patch(fill=False, edgecolor=style.COLOURS[6], linewidth=1.4, label="slow"),
        Line2D([], [], linestyle="", marker="x", color=style.COLOURS[6], label="failed runs"),
        Patch(color=_UNTESTED, label="no figure"),
    ]
    figure.legend(handles=handles, loc="outside lower left", ncols=len(handles))


def fleet_picture(fleet: Fleet) -> Figure:
    shared, names = workload_names(fleet)
    everything = list(zip(fleet.workloads, names, strict=True))
    columns = style.chosen(everything, _MOST_COLUMNS, lambda one: _badness(one[0], fleet))
    of_pairs = [one for one in everything if _is_of_pairs(one[0])]
    matrices = style.chosen(of_pairs, _MOST_MATRICES, lambda one: _badness(one[0], fleet))
    members = fleet.members[:_MOST_ROWS]
    widest = max(abs(one.relative - 1) for workload, _ in columns for one in workload.standings.values())
    reach = min(_MOST_RANGE, max(_LEAST_RANGE, 2 * fleet.threshold, widest))

    heights = [1.6 + _ROW_INCHES * len(members), *[4.4] * math.ceil(len(matrices) / 2)]
    figure = style.new_figure(0.8 + sum(heights), "; ".join(headline(fleet)), "")
    top, *below = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    panel = top.add_subplot()
    image = _draw_members(panel, members, columns, fleet, reach)
    extents = [
        style.extent(len(members), len(fleet.members), "worst members"),
        style.extent(len(columns), len(everything), "worst workloads"),
        style.extent(len(matrices), len(of_pairs), "worst matrices"),
    ]
    panel.set_title(style.folded(joined(" · ", shared, *extents), 110))
    panels = [one for row in below for one in row.subplots(1, min(2, len(matrices)), squeeze=False)[0]]
    for own, (workload, name) in zip(panels, matrices, strict=False):
        _draw_pairs(own, workload, fleet, reach)
        own.set_title(style.folded(joined(": ", "Each pair", name), 55, 2))
    for unused in panels[len(matrices) :]:
        unused.remove()
    _add_key(figure, image, panel, fleet)
    return figure
