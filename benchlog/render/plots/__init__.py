"""Plots, as the bytes of a PNG, SVG or PDF file."""

import io
import warnings
from collections.abc import Callable
from functools import partial

import matplotlib
from matplotlib.figure import Figure

from benchlog.render.plots.bandwidth import bandwidth
from benchlog.render.plots.latency import latency
from benchlog.render.plots.layout import Plot, alone, in_one_figure
from benchlog.render.plots.ranking import ranking
from benchlog.render.plots.scaling import scaling
from benchlog.render.plots.style import STYLE
from benchlog.render.plots.timeline import timeline
from benchlog.render.plots.tradeoff import tradeoff

KINDS = {
    "scaling": scaling,
    "timeline": timeline,
    "latency": latency,
    "ranking": ranking,
    "tradeoff": tradeoff,
    "bandwidth": bandwidth,
}
"""Each makes a `Plot` of configs, their settings and the width that it will have."""
_WITHOUT_DATE = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, "pdf": {"CreationDate": None}}


def _saved(name: str, make: Callable[[], Figure], file_format: str) -> bytes:
    output = io.BytesIO()
    # The salt keeps the ids inside an SVG the same from run to run, and apart between pictures on one page.
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        make().savefig(output, format=file_format, dpi=150, metadata=_WITHOUT_DATE.get(file_format))
    return output.getvalue()


def as_file(plot: Plot, file_format: str) -> bytes:
    return _saved(plot.title, partial(in_one_figure, plot), file_format)


def as_pictures(plot: Plot) -> list[bytes]:
    """Draws each panel of a plot as an SVG of its own, for a page."""
    return [_saved(f"{plot.title} {index}", partial(alone, panel), "svg") for index, panel in enumerate(plot.panels)]
