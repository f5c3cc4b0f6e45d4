"""The data that flows between the stages. Fields of runs, configs and notes are named as in the results document."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from benchlog.labels import Labels
from benchlog.stats import Floats

SCHEMA_VERSION = 1
RECORDER_VERSION = 1
THROUGHPUT_FIGURES = ("sustained", "mean", "median", "trimmed", "min", "max", "stdev")
LATENCY_FIGURES = ("mean", "p50", "p90", "p95", "p99", "max")

Figures = dict[str, float | None]
Columns = dict[str, Floats]
"""Records as equal-length arrays, by the name of the field. NaN stands for a value that a line lacks."""
Status = Literal["ok", "short", "empty", "failed"]
Verdict = Literal["regressed", "improved", "inconclusive", "unchanged", "added", "missing", "failed"]

# Where a summary lacks the figure asked for, the next in its row stands in.
_NEAREST = {
    "sustained": ("sustained", "mean", "median"),
    "mean": ("mean", "sustained", "median"),
    "median": ("median", "mean", "sustained"),
    "trimmed": ("trimmed", "median", "mean", "sustained"),
}


@dataclass(frozen=True)
class Note:
    """Something doubtful or worth knowing. `level` is `warning` or `info`."""

    code: str
    level: str
    message: str
    file: str | None = None
    line: int | None = None


class Skipped(NamedTuple):
    path: str
    reason: str


class Window(NamedTuple):
    """Records `[start:stop]` of `records`, which stand for `steps` steps where the log numbers them."""

    records: int = 0
    start: int = 0
    stop: int = 0
    steps: int | None = None


class Records(NamedTuple):
    step: Floats
    throughput: Floats
    latency_ms: Floats


class Rank(NamedTuple):
    """One rank inside the window. `slowness` is its median step time over that of the other ranks."""

    name: str
    file: str
    records: int
    rate: float | None
    step_time_ms: float | None
    slowness: float | None = None
    steadily_slow: bool = False


class Trace(NamedTuple):
    """How a run's figures came about, for `explain`."""

    label_sources: dict[str, str]
    reasons: dict[str, str]
    line: str = ""
    ranks: tuple[Rank, ...] = ()


@dataclass(frozen=True)
class Run:
    """One execution: a file, or the rank files of a job."""

    path: str
    files: tuple[str, ...]
    format: str | None
    phase: str | None
    status: Status
    repeat: str | None
    labels: Labels
    unit: str | None = None
    scope: str | None = None
    basis: str | None = None
    window: Window = field(default_factory=Window)
    throughput: Figures = field(default_factory=lambda: dict.fromkeys(THROUGHPUT_FIGURES))
    latency_ms: Figures = field(default_factory=lambda: dict.fromkeys(LATENCY_FIGURES))
    tflops_per_gpu: float | None = None
    mfu: float | None = None
    facts: dict[str, float] = field(default_factory=dict)
    reported: dict[str, float] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    records: Records | None = field(default=None, repr=False, compare=False)
    trace: Trace | None = field(default=None, repr=False, compare=False)

    def figure(self, stat: str) -> float | None:
        """The throughput that stands for this run."""
        return next((value for name in _NEAREST[stat] if (value := self.throughput[name])), None)

    @property
    def averaged(self) -> bool:
        """Whether its records are averages over several steps, which hide the tail of the latency."""
        if self.basis == "interval":
            return self.window.steps != self.window.stop - self.window.start
        return self.basis in ("sliding", "running")


@dataclass(frozen=True)
class Config:
    """The runs with equal labels, phase and kind of unit: `members`, of which `used` give the figures."""

    labels: Labels
    phase: str | None
    runs: int
    unit: str | None
    scope: str | None
    stat: str
    throughput: Figures
    latency_ms: Figures
    throughput_per_gpu: float | None
    tflops_per_gpu: float | None
    mfu: float | None
    baseline: str | None = None
    scaling: str | None = None
    speedup: float | None = None
    speedup_ci95: tuple[float, float] | None = None
    efficiency: float | None = None
    notes: tuple[Note, ...] = ()
    used: tuple[Run, ...] = field(default=(), repr=False, compare=False)
    members: tuple[Run, ...] = field(default=(), repr=False, compare=False)
    base: "Config | None" = field(default=None, repr=False, compare=False)

    def figures(self) -> list[float]:
        """The throughput of each run that it uses."""
        return [value for run in self.used if (value := run.figure(self.stat))]

    def all_notes(self) -> Iterator[Note]:
        """Its own notes, and those of the runs behind its figures or of the runs that explain why it has none."""
        yield from self.notes
        for run in self.used or self.members:
            yield from run.notes


@dataclass(frozen=True)
class Change:
    """One config, from the old results to the new."""

    labels: Labels
    phase: str | None
    unit: str | None
    old: float | None
    new: float | None
    old_runs: int
    new_runs: int
    verdict: Verdict
    change: float | None = None
    ci95: tuple[float, float] | None = None
    p_value: float | None = None
    notes: tuple[Note, ...] = ()
