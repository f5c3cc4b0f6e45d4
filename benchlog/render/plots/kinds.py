"""The kinds of plot that can be made of configs, and which of them have something to show."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from benchlog.analyze.configs.workloads import rankings
from benchlog.errors import BenchlogError
from benchlog.model.results import Config
from benchlog.render.plots.bandwidth import bandwidth
from benchlog.render.plots.latency import latency
from benchlog.render.plots.layout import Plot
from benchlog.render.plots.ranking import ranking
from benchlog.render.plots.scaling import scaling
from benchlog.render.plots.style import FILE_INCHES, PAGE_INCHES
from benchlog.render.plots.timeline import timeline
from benchlog.render.plots.tradeoff import tradeoff
from benchlog.render.tables.shown import as_shown
from benchlog.settings import Settings
from benchlog.wording import unknown

_KINDS = {
    "scaling": scaling,
    "timeline": timeline,
    "latency": latency,
    "ranking": ranking,
    "tradeoff": tradeoff,
    "bandwidth": bandwidth,
}
"""Each makes a `Plot` of configs, their settings and the width that it will have."""


def plot_of(kind: str, configs: Sequence[Config], settings: Settings, width_inches: float = FILE_INCHES) -> Plot:
    """Makes a plot, in which each config has the name that it has in a table."""
    if kind not in _KINDS:
        raise BenchlogError(unknown("kind", str(kind), _KINDS))
    return _KINDS[kind](as_shown(configs, settings), settings, width_inches)


def _telling(
    configs: Sequence[Config], settings: Settings, of_steps: str, width_inches: float
) -> Iterator[tuple[str, Plot]]:
    """Makes the plots that have something to show, the most telling first. `of_steps` is the kind for records."""
    is_telling = {
        "scaling": any(config.efficiency for config in configs),
        "tradeoff": any(config.traits.has_load for config in configs),
        "bandwidth": any(config.traits.has_curve for config in configs),
        "ranking": any(len(one.configs) > 1 for one in rankings(as_shown(configs, settings), settings)),
        of_steps: any(run.records for config in configs for run in config.used),
    }
    for kind in filter(is_telling.get, is_telling):
        with suppress(BenchlogError):  # these configs lack what it draws
            yield kind, plot_of(kind, configs, settings, width_inches)


def plots_of_a_page(configs: Sequence[Config], settings: Settings) -> list[Plot]:
    """A page has no timeline, since each of its rows opens one."""
    return [plot for _, plot in _telling(configs, settings, "latency", PAGE_INCHES)]


def fitting_kind(configs: Sequence[Config], settings: Settings) -> str:
    """Chooses a kind where none is asked for. Any figure at all can be drawn as a bar of a ranking."""
    return next((kind for kind, _ in _telling(configs, settings, "timeline", FILE_INCHES)), "ranking")
