"""Short names for the points of a trend."""

import os
import re
from collections.abc import Sequence

_LONGEST = 16
_WORD = r"v?[0-9]+(?:[-_.:T][0-9]+)+(?![^\W_])|[^\W_]+|."
"""A date, a time or a version is one word."""
_SEPARATORS = "-_./ "


def _without_shared_ends(names: Sequence[list[str]]) -> list[list[str]]:
    """Leaves out the parts that all start and end with. Each keeps at least one."""
    start = len(os.path.commonprefix([parts[:-1] for parts in names]))
    rests = [parts[start:] for parts in names]
    end = len(os.path.commonprefix([parts[:0:-1] for parts in rests]))
    return [parts[: len(parts) - end] for parts in rests]


def _are_short(names: Sequence[str]) -> bool:
    return max(map(len, names)) <= _LONGEST


def short_names(points: Sequence[str]) -> dict[str, str]:
    """The part of each name that differs: its folders, or where those are long, their words."""
    paths = [point.rstrip(os.sep).removesuffix(".json").split(os.sep) for point in points]
    names = [os.sep.join(parts) for parts in _without_shared_ends(paths)]
    if not _are_short(names) and len(set(names)) > 1:
        words = _without_shared_ends([re.findall(_WORD, name, re.DOTALL) for name in names])
        names = ["".join(own).strip(_SEPARATORS) or name for own, name in zip(words, names, strict=True)]
    return dict(zip(points, names, strict=True))


def tick_names(points: Sequence[str]) -> dict[str, str]:
    """Shortens the names of points to fit under an axis, keeping the first stretch that tells most of them apart."""
    names = short_names(points)
    if _are_short(list(names.values())):
        return names
    room = _LONGEST - 1
    starts = range(max(map(len, names.values())) - room + 1)
    start = max(starts, key=lambda start: len({name[start : start + room] for name in names.values()}))
    lead = "…" if start else ""
    return {
        point: lead + name[start : start + room] + ("…" if start + room < len(name) else "")
        for point, name in names.items()
    }
