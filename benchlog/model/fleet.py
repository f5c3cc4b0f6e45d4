"""Members, such as the nodes of a cluster, and the workloads in which they are held against each other."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, field

from benchlog.model.labels import Labels
from benchlog.model.metrics import Metric
from benchlog.model.notes import Note
from benchlog.model.results import Run

HOST = "host"
THRESHOLD_PERCENT = 5.0  # as for single runs in the gate, since most members have one run
LEAST_MEMBERS = 4
"""Of a workload."""
MemberVerdict = Literal["slow", "failing", "inconclusive", "ok"]
VERDICTS: tuple[MemberVerdict, ...] = get_args(MemberVerdict)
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
    metric: str


class Trial(NamedTuple):
    """One run's figure, which counts for each host that took part in it. A trial without a figure is a failure."""

    members: tuple[str, ...]
    figure: float | None
    run: Run
    threshold: float
    """How much worse than the median is slow, as a fraction."""


class Standing(NamedTuple):
    """How one member did in one workload.

    `value` is the median of its figures without a slow partner, and `relative` that over the median of the members.
    """

    value: float
    relative: float
    is_beyond_threshold: bool
    is_slow: bool
    lead: float | None = None
    """Its best speed over the median, where that is far above the others'."""
    hidden_loss: Note | None = None
    """Why it is slow, where `value` does not show that."""


class Workload(Struct, frozen=True, kw_only=True):
    """Runs that differ only in who ran them, such as all the all_reduce tests on two nodes.

    They are each other's peers.
    """

    labels: Labels
    unit: str | None
    trials: list[Trial]
    median: float = 0
    """Of the members' figures, so that tests with a slow partner do not drag it down."""
    failures: Counter[str] = field(default_factory=Counter)
    """Each member's failed runs."""
    standings: dict[str, Standing] = {}


class Tally(NamedTuple):
    """How many runs of a fleet gave no verdict on speed, and why."""

    crashed: int
    unfinished: int
    left_out: int


class Fleet(Struct, frozen=True, kw_only=True):
    """The verdicts by one metric."""

    across: str
    metric: Metric
    threshold: float
    """How far below its peers a slow member is, as a fraction, where no rule says otherwise."""
    members: tuple[Member, ...]
    workloads: tuple[Workload, ...]
    notes: tuple[Note, ...]
    """The notes that concern no single member."""
    tally: Tally


def members_by_verdict(fleets: Sequence[Fleet]) -> list[Member]:
    """The members of these fleets, one fleet for each metric, in the order of the output."""
    return sorted((one for fleet in fleets for one in fleet.members), key=lambda one: VERDICTS.index(one.verdict))
