"""Sorted bars with the spread of repeats, and a panel for each workload."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes

from benchlog.analyze.configs.workloads import Ranking, rankings
from benchlog.errors import BenchlogError
from benchlog.model.metrics import OF_CONFIGS, Metric
from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.plots.annotations import NamedRows, in_parts
from benchlog.render.plots.layout import KeyEntry, Panel, Plot
from benchlog.render.plots.tags import standing_for
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.names import names_of_workloads
from benchlog.render.tables.shown import doubt_of, shown_metric, title_with_unit
from benchlog.settings import Settings
from benchlog.wording import joined, printable

_MOST_PANELS = 24
_MOST_BARS = 30
_MOST_BARS_IN_ALL = 150
_BAR_INCHES = 0.13
_SOUND, _DOUBTFUL = style.COLOURS[5], style.COLOURS[1]


def _repeats(config: Config, metric: Metric) -> list[float]:
    return [] if metric.name in OF_CONFIGS else config.values_of_runs(metric.name)


def _draw_bar(panel: Axes, place: float, config: Config, metric: Metric, text: str) -> None:
    value, runs = config.value(metric.name) or 0, _repeats(config, metric)
    panel.barh(place, value, height=_BAR_INCHES, color=_DOUBTFUL if doubt_of(config, metric) else _SOUND)
    if len(runs) > 1:
        panel.plot([min(runs), max(runs)], [place, place], marker="|", color=style.COLOURS[6], linewidth=1)
    panel.annotate(text, (max([value, *runs]), place), (5, 0), textcoords="offset points", va="center", fontsize=8)


def _draw(configs: Sequence[Config], metric: Metric, rows: NamedRows, longest: float, panel: Axes) -> None:
    """Draws a panel. `longest` is the highest figure of the whole workload, whose panels have one axis."""
    values = [config.value(metric.name) or 0 for config in configs]
    texts = figure_column(metric.name, {metric.name: metric}).cells(values)
    for config, text, top in zip(configs, texts, rows.tops, strict=True):
        with standing_for(panel, [config]):
            _draw_bar(panel, top + _BAR_INCHES / 2, config, metric, text)
    rows.write(panel, configs)
    panel.set_xlabel(printable(f"{title_with_unit(metric, configs)} ({metric.better} is better)"), wrap=True)
    panel.update_datalim([(longest, 0)])
    panel.margins(x=0.2)
    panel.grid(visible=False)
    style.plain_numbers(panel.xaxis)


def _panels(ranking: Ranking, title: str, names: Sequence[str], width_inches: float) -> Iterator[Panel]:
    metric = shown_metric(ranking.metric, ranking.configs)
    doubts = [doubt_of(config, metric) for config in ranking.configs]
    names = [joined(" ", name, doubt and f"({doubt})") for name, doubt in zip(names, doubts, strict=True)]
    longest = max(value for one in ranking.configs for value in (one.value(metric.name) or 0, *_repeats(one, metric)))
    for part, rows in in_parts(names, _BAR_INCHES, width_inches):
        draw = partial(_draw, ranking.configs[part], metric, rows, longest)
        yield Panel(joined(", ", title, "continued" if part.start else ""), draw, rows.height_inches)


def _key(shown: Sequence[Ranking]) -> list[KeyEntry]:
    bars = [(config, one.metric) for one in shown for config in one.configs]
    key = []
    if any(doubt_of(*bar) for bar in bars):
        key.append(KeyEntry("has a warning", _DOUBTFUL, "■"))
    if any(len(_repeats(*bar)) > 1 for bar in bars):
        key.append(KeyEntry("slowest to fastest repeat", style.COLOURS[6], "━"))
    return key


def ranking(configs: Sequence[Config], settings: Settings, width_inches: float) -> Plot:
    everything = rankings(configs, settings)
    if not everything:
        raise BenchlogError(f"no config has a {settings.ranks_by or settings.metric}. Choose another with --metric.")
    contested, remark = style.with_rivals(everything, lambda one: len(one.configs))
    most_bars = settings.top or min(_MOST_BARS, _MOST_BARS_IN_ALL // min(_MOST_PANELS, len(contested)))
    shown = [one._replace(configs=one.configs[:most_bars]) for one in contested[:_MOST_PANELS]]
    names = names_of_workloads([[config.shown_labels for config in one.configs] for one in shown])
    named = zip(shown, names.workloads, strict=True)
    panels = [panel for one, (title, own) in named for panel in _panels(one, title, own, width_inches)]
    drawn, ranked = (sum(len(one.configs) for one in own) for own in (shown, contested))
    return Plot("Ranking", panels, names.shared, style.extent(drawn, ranked, "best"), _key(shown), remark)
