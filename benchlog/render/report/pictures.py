"""A plot as a page shows it: a picture for each panel, with the titles and the key as text that can wrap."""

import re
from typing import NamedTuple

from markupsafe import Markup

from benchlog.render import plots
from benchlog.render.plots.layout import Panel, Plot
from benchlog.render.plots.tags import as_attributes

_PAGE_COLOURS = {"#000000": "currentColor", "#ffffff": "none", "#e6e6e6": "var(--line)"}


class Pictures(NamedTuple):
    plot: Plot
    panels: list[tuple[Panel, Markup]]


def themed(colours: str) -> str:
    """Puts the page's own colours for black, white and the grid's grey, so that a picture serves both themes."""
    return re.sub("|".join(_PAGE_COLOURS), lambda colour: _PAGE_COLOURS[colour[0]], colours)


def _inline(svg: bytes) -> Markup:
    text = as_attributes(svg.decode())
    return Markup(re.sub(r"<[^<>]*>", lambda tag: themed(tag[0]), text[text.index("<svg") :]))


def pictures_of(plot: Plot) -> Pictures:
    return Pictures(plot, list(zip(plot.panels, map(_inline, plots.as_pictures(plot)), strict=True)))
