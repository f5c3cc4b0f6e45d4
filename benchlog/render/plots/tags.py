"""Ties what a plot draws to the rows that it stands for, so that a page's pictures can follow its filter."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from matplotlib.axes import Axes

from benchlog.analyze.verdicts.sides import identity
from benchlog.model.results import Config
from benchlog.model.verdicts import ConfigTrend

_PREFIX = "of_"


def tag_of(row: Config | ConfigTrend) -> str:
    """Names a row. A config is known by its first run, since its own labels are changed for show."""
    key = identity(row.members[0]) if isinstance(row, Config) else (row.metric, row.phase, row.unit, row.labels)
    return f"{zlib.crc32(ascii(key).encode()):x}"


def tags_of(rows: Iterable[Config | ConfigTrend]) -> str:
    return "_".join(map(tag_of, rows))


@contextmanager
def standing_for(panel: Axes, rows: Iterable[Config | ConfigTrend]) -> Iterator[None]:
    """Tags all that is drawn inside the block. An artist's `gid` is its id in an SVG."""
    earlier = set(panel.get_children())
    yield
    gid = _PREFIX + tags_of(rows)
    for artist in set(panel.get_children()) - earlier:
        artist.set_gid(gid)


def remove_tags(panel: Axes) -> None:
    """Clears the tags for a file, in which no two ids may be the same."""
    for artist in panel.get_children():
        if (artist.get_gid() or "").startswith(_PREFIX):
            artist.set_gid(None)


def as_attributes(svg: str) -> str:
    """Turns the ids that are tags into the attribute that a page's script looks for."""
    return re.sub(f'<g id="{_PREFIX}', '<g data-of="', svg)
