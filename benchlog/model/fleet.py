"""Members, such as the nodes of a cluster, and the workloads in which they are held against each other."""

from collections import Counter
from typing import Literal, NamedTuple

from msgspec import Struct, field

from benchlog.model.labels import Labels
from benchlog.model.metrics import Metric
from benchlog.model.notes import Note
from benchlog.model.results import Run

HOST = "host"
LEAST_MEMBERS = 4
"""Of a workload."""
MemberVerdict = Literal["slow", "failing", "inconclusive", "ok"]
"""In the order of the output."""
BLAMED: tuple[MemberVerdict, ...] = ("slow", "failing")


class Member(Struct, frozen=True, kw_only=True):
    """One value of the label, and the verdict on it. Its figures are those of the workload `worst`."""

    name: str
    verdict: MemberVerdict
    relative: float | None = None
    worst: Labels | None = None
    runs: int
    failed: int
    value: float | None = None
    median: float | None = None
    unit: str | None = None
    notes: tuple[Note, ...] = ()


class Trial(NamedTuple):
    """A run, which counts for each of its members. Without a figure, it failed."""

    members: tuple[str, ...]
    figure: float | None
    run: Run


class Standing(NamedTuple):
    """One member in one workload. `value` is the median of its figures, and `relative` that over the median of all."""

    value: float
    relative: float
    is_beyond_threshold: bool
    is_slow: bool


class Workload(Struct, frozen=True, kw_only=True):
    """Peers: the runs that differ only in their members."""

    labels: Labels
    unit: str | None
    trials: list[Trial]
    median: float
    failures: Counter[str] = field(default_factory=Counter)
    """Each member's failed runs."""
    standings: dict[str, Standing] = {}


class Fleet(Struct, frozen=True, kw_only=True):
    across: str
    metric: Metric
    threshold: float
    """As a fraction."""
    members: tuple[Member, ...]
    workloads: tuple[Workload, ...]
    notes: tuple[Note, ...]
    """Those that are of no one member."""
