"""Plots, as the bytes of a PNG, SVG or PDF file."""

import io
import warnings
from collections.abc import Sequence

import matplotlib

from benchlog.model.results import Config
from benchlog.render.plots.latency import latency
from benchlog.render.plots.scaling import scaling
from benchlog.render.plots.style import STYLE
from benchlog.render.plots.timeline import timeline

KINDS = {"scaling": scaling, "timeline": timeline, "latency": latency}
_WITHOUT_DATE = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, "pdf": {"CreationDate": None}}


def draw(kind: str, configs: Sequence[Config], file_format: str) -> bytes:
    output = io.BytesIO()
    # The salt keeps the ids inside an SVG the same from run to run, and apart between plots on one page.
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": kind}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        KINDS[kind](configs).savefig(output, format=file_format, dpi=150, metadata=_WITHOUT_DATE.get(file_format))
    return output.getvalue()
