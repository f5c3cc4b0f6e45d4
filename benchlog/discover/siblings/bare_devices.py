"""A device without a count beside the same name with one: `3090` beside `2x3090` is one GPU."""

import re
from collections.abc import Hashable, Sequence

from benchlog.discover.siblings.paths import IN_PARENT, SplitPath
from benchlog.discover.tokens import read_name
from benchlog.model.labels import typed


def _likeness(path: SplitPath, depth: int, name: str) -> Hashable:
    """A key that two names share if they differ only in a job's id or a repeat's mark."""
    read = read_name(name)
    return path.names[:depth], re.sub(r"[0-9]{5,}", "", read.words), *sorted(read.labels.items())


def _counted_devices(paths: Sequence[SplitPath]) -> dict[Hashable, str]:
    """Indexes the devices that stand beside a count, by the key that the name would have without the count.

    Where a sibling says `1x3090`, a bare `3090` is something else, and is left out.
    """
    devices, single = {}, set()
    for path in paths:
        for depth, count in path.counts:
            if count.device and depth != IN_PARENT and (count.is_explicit or "device" in path.labels):
                name = path.names[depth]
                device = name[slice(*count.device)]
                likeness = _likeness(path, depth, name[: count.span[0]] + device + name[count.span[1] :])
                devices[likeness] = device
                if count.value == 1:
                    single.add(likeness)
    return {likeness: device for likeness, device in devices.items() if likeness not in single}


def _take_bare_device(path: SplitPath, devices: dict[Hashable, str]) -> None:
    """Labels a path as one GPU, if one of its names is a counted device's name without the count."""
    for depth, name in enumerate(path.names):
        device = devices.get(_likeness(path, depth, name))
        if device and (match := re.search(re.escape(device), name, re.IGNORECASE)):
            path.labels |= {"gpus": 1, "device": typed("device", device)}
            path.take(depth, match.span(), {"device": match.span()})


def guess_bare_devices(paths: Sequence[SplitPath]) -> None:
    if devices := _counted_devices(paths):
        for path in paths:
            if not path.labels and not any(count.is_explicit for _, count in path.counts):
                _take_bare_device(path, devices)
