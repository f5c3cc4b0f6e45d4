"""A device with no count, beside the same name with one."""

import re
from collections.abc import Hashable, Sequence

from benchlog.discover.siblings.paths import IN_PARENT, SplitPath
from benchlog.discover.tokens import read_name
from benchlog.model.labels import typed


def _likeness(path: SplitPath, depth: int, name: str) -> Hashable:
    """What two names share if they differ in no more than a job id or a repeat mark."""
    read = read_name(name)
    return path.names[:depth], re.sub(r"[0-9]{5,}", "", read.words), *sorted(read.labels.items())


def _counted_devices(paths: Sequence[SplitPath]) -> dict[Hashable, str]:
    """Each device that stands beside a count, by the likeness of its name without that count. `1x` rules it out."""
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
    """Beside `2x3090`, `3090` is one GPU."""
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
