"""Members against workloads, and each workload of pair tests as a matrix. A colour is a gap to the median."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter

from benchlog import stats
from benchlog.analyze.verdicts.outliers.slowness import shortfall
from benchlog.errors import BenchlogError
from benchlog.model.fleet import BLAMED, Fleet, Member, Workload
from benchlog.model.labels import natural
from benchlog.render.plots import style
from benchlog.render.plots.layout import KeyEntry, Panel, Plot
from benchlog.render.plots.style import FILE_INCHES
from benchlog.render.tables.fleet import headline, workload_names
from benchlog.stats import Floats
from benchlog.wording import joined, listing, printable

_MOST_ROWS = 40
_MOST_COLUMNS = 20
_COLUMNS_ON_A_PAGE = 4
_MOST_MATRICES = 4
_MOST_TICKS = 16
_ROW_INCHES = 0.21
_LEAST_RANGE, _MOST_RANGE = 0.1, 0.5
# A page turns black and white into its own colours, which marks on a cell must not follow.
_INK, _NEUTRAL, _UNTESTED = "#1a1a1a", "#f4f4f4", "#bdbdbd"
_WORSE_TO_BETTER = ("#E8702A", _NEUTRAL, style.COLOURS[5])
_KEY = (
    KeyEntry("slow", style.COLOURS[6], "□"),
    KeyEntry("failed runs", style.COLOURS[6], "×"),
    KeyEntry("no figure", _UNTESTED, "■"),
)


def _badness(workload: Workload, fleet: Fleet) -> tuple[bool, float]:
    standings = workload.standings.values()
    return any(one.is_slow for one in standings), max(shortfall(one.relative, fleet.metric.better) for one in standings)


def _paint(panel: Axes, gaps: Floats, fleet: Fleet, reach: float) -> None:
    colours = _WORSE_TO_BETTER if fleet.metric.better == "higher" else _WORSE_TO_BETTER[::-1]
    scale = LinearSegmentedColormap.from_list("gap", colours).with_extremes(bad=_UNTESTED)
    panel.grid(visible=False)
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    image = panel.imshow(gaps, cmap=scale, norm=Normalize(-reach, reach), aspect="auto", interpolation="nearest")
    ticks = FuncFormatter(lambda gap, _: f"{100 * gap:+.3g}%" if gap else "0")
    bar = panel.inset_axes((1.03, 0, 0.03, 1))
    Colorbar(bar, image, format=ticks, extend="both").ax.tick_params(labelsize=8)


def _embolden(panel: Axes, texts: set[str]) -> None:
    for tick in (*panel.get_xticklabels(), *panel.get_yticklabels()):
        if tick.get_text() in texts:
            tick.set(fontweight="bold", color=style.COLOURS[3])


def _short(name: str) -> str:
    return style.folded(printable(name), 30, 1)


def _title_of(member: Member) -> str:
    return joined(" · ", _short(member.name), "" if member.verdict == "ok" else member.verdict)


def _draw_members(
    columns: Sequence[tuple[Workload, str]], fleet: Fleet, reach: float, width_inches: float, panel: Axes
) -> None:
    members = fleet.members[:_MOST_ROWS]
    gaps = np.full((len(members), len(columns)), np.nan)
    has_room = len(columns) <= _MOST_COLUMNS // 2
    for x, (workload, _) in enumerate(columns):
        for y, member in enumerate(members):
            figure, failed = "", workload.failures[member.name]
            if standing := workload.standings.get(member.name):
                gaps[y, x] = standing.relative - 1
                figure = format(gaps[y, x], "+z.1%" if has_room else "z.0%")
            failures = "×" if failed else ""
            if has_room and failed > 1:
                failures += str(failed)
            panel.text(x, y, joined(" ", figure, failures), ha="center", va="center", fontsize=8, color=_INK)
            if standing and standing.is_slow:
                panel.add_patch(Rectangle((x - 0.49, y - 0.48), 0.98, 0.96, fill=False, color=_INK, linewidth=1.4))
    _paint(panel, gaps, fleet, reach)
    room = style.characters(width_inches - 2)
    names = [style.folded(name or "all runs", 30, 2) for _, name in columns]
    is_crowded = len(columns) * max(len(line) for name in names for line in name.split("\n")) > room
    slant: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    panel.set_xticks(range(len(columns)), names, fontsize=8, **slant)
    panel.set_yticks(range(len(members)), list(map(_title_of, members)), fontsize=8)
    _embolden(panel, {_title_of(member) for member in members if member.verdict in BLAMED})


def _is_of_pairs(workload: Workload) -> bool:
    return all(len(trial.members) == 2 for trial in workload.trials if trial.figure)


def _ticks(hosts: Sequence[str], blamed: set[str]) -> list[int]:
    """Chooses the hosts to name on an axis: the blamed ones, and then evenly spaced ones as far as there is room."""
    step = math.ceil(len(hosts) / _MOST_TICKS)
    of_blamed = [index for index, host in enumerate(hosts) if host in blamed]
    return style.spaced([*of_blamed, *range(0, len(hosts), step)], step - 1)


def _draw_pairs(workload: Workload, fleet: Fleet, reach: float, panel: Axes) -> None:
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
    panel.set_xticks(ticks, [_short(hosts[tick]) for tick in ticks], fontsize=8, rotation=90)
    panel.set_yticks(ticks, [_short(hosts[tick]) for tick in ticks], fontsize=8)
    _embolden(panel, set(map(_short, blamed)))


def _panels(fleet: Fleet, width_inches: float, metric_name: str) -> tuple[list[Panel], list[str]]:
    """Makes the panels of one metric, and says what they leave out."""
    shared, names = workload_names(fleet)
    everything = list(zip(fleet.workloads, names, strict=True))
    columns = style.chosen(everything, _MOST_COLUMNS, lambda one: _badness(one[0], fleet))
    of_pairs = [one for one in everything if _is_of_pairs(one[0])]
    matrices = style.chosen(of_pairs, _MOST_MATRICES, lambda one: _badness(one[0], fleet))
    widest = max(abs(one.relative - 1) for workload, _ in columns for one in workload.standings.values())
    reach = min(_MOST_RANGE, max(_LEAST_RANGE, 2 * fleet.threshold, widest))

    rows = min(_MOST_ROWS, len(fleet.members))
    step = _MOST_COLUMNS if width_inches == FILE_INCHES else _COLUMNS_ON_A_PAGE
    panels = []
    for start in range(0, len(columns), step):
        draw = partial(_draw_members, columns[start : start + step], fleet, reach, width_inches)
        panels.append(
            Panel(joined(": ", metric_name, "Each member in each workload", shared), draw, 1 + _ROW_INCHES * rows)
        )
    for workload, name in matrices:
        draw = partial(_draw_pairs, workload, fleet, reach)
        panels.append(Panel(joined(": ", metric_name, "Each pair", name), draw, 3.2, min(2, len(matrices))))
    extents = [
        style.extent(rows, len(fleet.members), "worst members"),
        style.extent(len(columns), len(everything), "worst workloads"),
        style.extent(len(matrices), len(of_pairs), "worst matrices"),
    ]
    return panels, extents


def fleet_plot(fleets: Sequence[Fleet], width_inches: float) -> Plot:
    """Draws a fleet. `fleets` has one for each metric."""
    drawn = [fleet for fleet in fleets if fleet.workloads]
    if not drawn:
        raise BenchlogError("too few members have figures to draw them. Leave out -o to see which are failing.")
    parts = [_panels(fleet, width_inches, printable(fleet.metric.name) if len(fleets) > 1 else "") for fleet in drawn]
    panels = [panel for own, _ in parts for panel in own]
    extent = joined(" · ", *dict.fromkeys(extent for _, own in parts for extent in own))
    titles = listing((fleet.metric.title for fleet in drawn), conjunction="or")
    remark = printable(f"A colour is the {titles} against the median.")
    return Plot("; ".join(headline(fleets)), panels, extent=extent, key=_KEY, remark=remark)
