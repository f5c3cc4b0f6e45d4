"""What a test of a collective is described by: its name, its hosts and its metrics."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from benchlog.model.labels import natural
from benchlog.model.metrics import Metric

AVERAGE_BANDWIDTH = Metric("avg_busbw_gb_per_s", "average", "GB/s", "higher", column=1)
SMALLEST_TIME = Metric("smallest_message_us", "smallest message", "µs", "lower", column=2)

Curve = tuple[tuple[int, float], ...]
"""Each message size in bytes, the smallest first, with its bus bandwidth in GB/s."""

FAILED_TASK = re.compile(r"srun: error: (?P<host>[\w.-]{1,253}): tasks? \d")

# A name comes before any that it starts with.
_SPELLINGS = {
    "all_reduce": r"all[-_]?reduce",
    "all_gather": r"all[-_]?gather",
    "reduce_scatter": r"reduce[-_]?scatter",
    "alltoallv": r"all[-_]?(?:to|2)[-_]?allv",
    "alltoall": r"all[-_]?(?:to|2)[-_]?all",
    "sendrecv": r"send[-_]?recv",
    **{name: name for name in ("broadcast", "hypercube", "reduce", "gather", "scatter")},
}
_ANY = "|".join(f"(?P<{name}>{spelling})" for name, spelling in _SPELLINGS.items())
_NAMED = rf"(?i)(?<![a-z])(?:{_ANY})(?:[-_]perf(?:_mpi)?)?(?![a-z])"


@lru_cache(maxsize=256)
def collectives_in(text: str) -> Mapping[tuple[int, int], str]:
    """The collectives that a text names, by their places, each in its one spelling: `AllReduce` is `all_reduce`."""
    return {match.span(): str(match.lastgroup) for match in re.finditer(_NAMED, text)}


def listed(hosts: Iterable[str]) -> str:
    """Spells hosts as the value of a fact, sorted, so that a pair is the same whichever of the two led the test."""
    return ",".join(sorted(set(hosts), key=natural))


def hosts_in(value: object) -> list[str]:
    return [host.strip() for host in str(value or "").split(",") if host.strip()]


def size_in_words(size: int) -> str:
    power = min(4, (size.bit_length() - 1) // 10)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"
