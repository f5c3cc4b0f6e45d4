"""Plots, as the bytes of a PNG, SVG or PDF file."""

import io
import warnings
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.figure import Figure

from benchlog.errors import BenchlogError
from benchlog.model.fleet import Fleet
from benchlog.model.results import Config, ConfigTrend
from benchlog.render.plots.bandwidth import bandwidth
from benchlog.render.plots.fleet import fleet_picture
from benchlog.render.plots.histories import histories
from benchlog.render.plots.latency import latency
from benchlog.render.plots.ranking import ranking
from benchlog.render.plots.scaling import scaling
from benchlog.render.plots.style import STYLE
from benchlog.render.plots.timeline import timeline
from benchlog.render.plots.tradeoff import tradeoff
from benchlog.settings import Settings

KINDS = {
    "scaling": scaling,
    "timeline": timeline,
    "latency": latency,
    "ranking": ranking,
    "tradeoff": tradeoff,
    "bandwidth": bandwidth,
}
_WITHOUT_DATE = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, "pdf": {"CreationDate": None}}


def _saved(name: str, make: Callable[[], Figure], file_format: str) -> bytes:
    output = io.BytesIO()
    # The salt keeps the ids inside an SVG the same from run to run, and apart between plots on one page.
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        make().savefig(output, format=file_format, dpi=150, metadata=_WITHOUT_DATE.get(file_format))
    return output.getvalue()


def draw(kind: str, configs: Sequence[Config], settings: Settings, file_format: str) -> bytes:
    return _saved(kind, lambda: KINDS[kind](configs, settings), file_format)


def draw_fleet(fleet: Fleet, file_format: str) -> bytes:
    if not fleet.workloads:
        raise BenchlogError("too few members have figures to draw them. Leave out -o to see which are failing.")
    return _saved("fleet", lambda: fleet_picture(fleet), file_format)


def draw_trends(rows: Sequence[ConfigTrend], points: Sequence[str], metric: str, file_format: str) -> bytes:
    return _saved("trend", lambda: histories(rows, points, metric), file_format)
