"""Plots, as the bytes of a PNG, SVG or PDF file, or as a figure for a notebook."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import matplotlib
from matplotlib.figure import Figure

from benchlog.render.plots.layout import Plot, alone, in_one_figure
from benchlog.render.plots.style import STYLE

_WITHOUT_DATE = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, "pdf": {"CreationDate": None}}


@contextmanager
def _styled(name: str) -> Iterator[None]:
    # The salt keeps the ids inside an SVG the same from run to run, and apart between pictures on one page.
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _saved(name: str, make: Callable[[], Figure], file_format: str) -> bytes:
    output = io.BytesIO()
    with _styled(name):
        make().savefig(output, format=file_format, dpi=150, metadata=_WITHOUT_DATE.get(file_format))
    return output.getvalue()


class _NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return _saved("", lambda: self, "png")


def as_file(plot: Plot, file_format: str) -> bytes:
    return _saved(plot.title, partial(in_one_figure, plot), file_format)


def as_figure(plot: Plot) -> Figure:
    """Draws a plot for a program. Drawing it once makes its ticks, which would else take the program's own style."""
    with _styled(plot.title):
        figure = in_one_figure(plot, _NotebookFigure)
        figure.draw_without_rendering()
    return figure


def as_pictures(plot: Plot) -> list[bytes]:
    """Draws each panel of a plot as an SVG of its own, for a page."""
    return [_saved(f"{plot.title} {index}", partial(alone, panel), "svg") for index, panel in enumerate(plot.panels)]
