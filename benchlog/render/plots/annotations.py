"""Text inside a panel: the names of rows, and captions that keep clear of each other."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from benchlog.model.results import Config
from benchlog.render.plots import style
from benchlog.render.plots.tags import standing_for

_LINE_INCHES = 0.135
_GAP_INCHES = 0.12
_MOST_PANEL_INCHES = 7.0  # with its title and key, it must fit a sheet unshrunk, or its labels become too small to read
_CAPTION = "caption"
_AROUND_A_POINT = ((5, -5), (5, 5), (-5, 5), (-5, -5), (7, 0), (-7, 0), (0, 7), (0, -7))
_ALIGNMENTS = {1: ("left", "bottom"), 0: ("center", "center"), -1: ("right", "top")}
_MARKER_POINTS = 6


class NamedRows:
    """Rows that each stand under their name, so that a long name takes no width from them.

    The vertical axis counts inches from the top.
    """

    def __init__(self, names: Sequence[str], row_inches: float, width_inches: float) -> None:
        self._names = [style.folded(name, style.characters(width_inches - 0.4)) for name in names]
        heights = [_LINE_INCHES * style.lines_of(name) + row_inches + _GAP_INCHES for name in self._names]
        self.bottoms = [end - _GAP_INCHES for end in accumulate(heights)]
        self.tops = [bottom - row_inches for bottom in self.bottoms]
        self.height_inches = sum(heights)

    def write(self, panel: Axes, configs: Sequence[Config]) -> None:
        from_the_left = panel.get_yaxis_transform()
        for name, top, config in zip(self._names, self.tops, configs, strict=True):
            with standing_for(panel, [config]):
                panel.text(0.01, top - 0.015, name, transform=from_the_left, va="bottom", fontsize=8, in_layout=False)
        panel.set(yticks=[], ylim=(self.height_inches, 0))
        panel.spines["left"].set_visible(False)


def in_parts(names: Sequence[str], row_inches: float, width_inches: float) -> list[tuple[slice, NamedRows]]:
    """Shares rows out among as few panels as will each fit a sheet of paper. A file has them all in one."""
    whole = NamedRows(names, row_inches, width_inches)
    count = 1 if width_inches == style.FILE_INCHES else math.ceil(whole.height_inches / _MOST_PANEL_INCHES)
    panel_of_row = [int(count * bottom / whole.height_inches) for bottom in whole.bottoms]
    starts = [panel_of_row.index(panel) for panel in dict.fromkeys(panel_of_row)]
    parts = [slice(start, stop) for start, stop in pairwise([*starts, len(names)])]
    return [(part, NamedRows(names[part], row_inches, width_inches)) for part in parts]


def add_caption(panel: Axes, text: str, point: tuple[float, float]) -> None:
    """Adds a caption to a point. `place_captions` finds its place."""
    panel.annotate(text, point, (0, 0), textcoords="offset points", fontsize=8, gid=_CAPTION, in_layout=False)


def _box_at(caption: Annotation, offset: tuple[int, int]) -> Bbox:
    across, up = (_ALIGNMENTS[(distance > 0) - (distance < 0)] for distance in offset)
    caption.xyann = offset
    caption.set(horizontalalignment=across[0], verticalalignment=up[1])
    return caption.get_window_extent()


def _place(panel: Axes, captions: Sequence[Annotation], dpi: float) -> None:
    size = _MARKER_POINTS * dpi / 72
    points = panel.transData.transform([caption.xy for caption in captions])
    taken = [Bbox.from_bounds(x - size / 2, y - size / 2, size, size) for x, y in points]
    for caption in captions:
        boxes = (_box_at(caption, offset) for offset in _AROUND_A_POINT)
        inside = (box for box in boxes if all(panel.bbox.contains(*corner) for corner in box.corners()))
        if free := next((box for box in inside if not box.count_overlaps(taken)), None):
            taken.append(free.padded(size / 3))
        else:
            caption.remove()


def place_captions(figure: Figure) -> None:
    """Moves each caption to a free side of its point, and removes one that has none."""
    for panel in figure.axes:
        captions = [text for text in panel.texts if isinstance(text, Annotation) and text.get_gid() == _CAPTION]
        if not captions:
            continue
        if figure.get_layout_engine():
            figure.draw_without_rendering()
            figure.set_layout_engine(None)
        _place(panel, captions, figure.dpi)
