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
    """One of the things that `outliers` compares, such as a host, with its verdict.

    The figures are of its `worst` workload.
    """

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
    """One run's figure, which counts for each host that took part in it. A trial without a figure is a failure."""

    members: tuple[str, ...]
    figure: float | None
    run: Run


class Standing(NamedTuple):
    """How one member did in one workload.

    `value` is the median of its figures, and `relative` that over the median of all.
    """

    value: float
    relative: float
    is_beyond_threshold: bool
    is_slow: bool


class Workload(Struct, frozen=True, kw_only=True):
    """Runs that differ only in who ran them, such as all the all_reduce tests on two nodes.

    They are each other's peers.
    """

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
    """How far below its peers a slow member is, as a fraction."""
    members: tuple[Member, ...]
    workloads: tuple[Workload, ...]
    notes: tuple[Note, ...]
    """The notes that concern no single member."""
