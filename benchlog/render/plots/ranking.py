"""Sorted bars with the spread of repeats, and a panel for each unit."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchlog import stats, units
from benchlog.analyze.configs.ranking import figure_named, ranked
from benchlog.errors import BenchlogError
from benchlog.model.metrics import OF_CONFIGS, THROUGHPUT, Metric
from benchlog.model.results import Config, unit_kind
from benchlog.render.plots import style
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.names import names_of
from benchlog.render.tables.shown import shown_metric
from benchlog.settings import Settings
from benchlog.wording import joined, printable

_MOST_BARS = 30


def _draw(panel: Axes, configs: Sequence[Config], names: Sequence[str], metric: Metric) -> None:
    values = [config.value(metric.name) or 0 for config in configs]
    texts = figure_column(metric.name, {metric.name: metric}).cells(values)
    panel.barh(range(len(configs)), values, height=0.65, color=style.COLOURS[5])
    for row, (config, value, text) in enumerate(zip(configs, values, texts, strict=True)):
        runs = [] if metric.name in OF_CONFIGS else config.values_of_runs(metric.name)
        if len(runs) > 1:
            panel.plot([min(runs), max(runs)], [row, row], marker="|", color=style.COLOURS[6], linewidth=1)
        panel.annotate(text, (max([value, *runs]), row), (5, 0), textcoords="offset points", va="center", fontsize=8)
    panel.set_yticks(range(len(configs)), [style.folded(name, 64, 2) for name in names], fontsize=8)
    unit = configs[0].unit if len({config.unit for config in configs}) == 1 else units.kind(configs[0].unit)
    title = joined(" ", metric.title, unit) if metric.name.startswith(THROUGHPUT.name) else metric.heading
    spread = "; lines span the repeats" * any(config.runs > 1 for config in configs)
    panel.set(xlabel=printable(f"{title} ({metric.better} is better{spread})"), ylim=(len(configs) - 0.4, -0.6))
    panel.margins(x=0.12)
    panel.grid(axis="y", visible=False)
    style.plain_numbers(panel.xaxis)


def ranking(configs: Sequence[Config], settings: Settings) -> Figure:
    metric = figure_named(settings.ranks_by or settings.metric, configs, "--metric")
    everything = [config for config in configs if config.value(metric.name) is not None]
    if not everything:
        raise BenchlogError(f"no config has a {metric.name}. Choose another with --metric.")
    shown = ranked(everything, Settings(sort=settings.ranks_by or settings.metric, top=settings.top or _MOST_BARS))
    shared, names = names_of([config.labels_with_phase for config in shown])
    groups = stats.grouped((unit_kind(config), index) for index, config in enumerate(shown))
    row_inches = 0.36 if max(map(len, names)) > 64 else 0.26
    heights = [0.7 + row_inches * len(group) for group in groups.values()]
    figure = style.new_figure(0.7 + sum(heights), "Ranking", shared, style.extent(len(shown), len(everything), "best"))
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=list(map(len, groups.values())))[:, 0]
    for panel, group in zip(panels, groups.values(), strict=True):
        own = [shown[index] for index in group]
        _draw(panel, own, [names[index] for index in group], shown_metric(metric, own))
    return figure
