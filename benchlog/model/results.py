"""Runs and configs.

The `...Fields` types are the results document: its checks and its JSON Schema come from them. A field that is added
needs a default, so that older files still open.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Protocol, TypeVar

from msgspec import Meta, Struct, field
from msgspec.structs import astuple

from benchlog import units
from benchlog.model import metrics as catalogue
from benchlog.model.collectives import Curve
from benchlog.model.evidence import Evidence
from benchlog.model.facts import numeric_fact
from benchlog.model.labels import Labels, count, names_in, sort_key
from benchlog.model.metrics import LATENCY_FIGURES, SPREAD_FIGURES, THROUGHPUT_FIGURES, Metric
from benchlog.model.notes import OF_THE_FIGURE, Note
from benchlog.model.readings import Basis, Phase, Scope, Witness
from benchlog.model.skipping import SkipReason
from benchlog.model.traits import KindTraits, ResultKind, is_evaluation, of_kind, of_unit
from benchlog.stats import Floats, grouped, median_of_known

Count = Annotated[int, Meta(ge=0, le=1 << 62)]
Number = Annotated[float, Meta(gt=-1e300, lt=1e300)]
Figure = Annotated[float, Meta(ge=0, lt=1e100)] | None
Size = Annotated[int, Meta(gt=0, le=1 << 62)]
Bandwidth = Annotated[float, Meta(ge=0, lt=1e100)]
Figures = dict[str, Figure]
RunThroughput = Annotated[Figures, Meta(extra_json_schema={"required": list(THROUGHPUT_FIGURES)})]
ConfigThroughput = Annotated[Figures, Meta(extra_json_schema={"required": list(SPREAD_FIGURES)})]
Latency = Annotated[Figures, Meta(extra_json_schema={"required": list(LATENCY_FIGURES)})]

Status = Literal["ok", "short", "empty", "failed"]

# Where a summary lacks the figure asked for, the next in its row stands in.
_NEAREST = {
    "sustained": ("sustained", "mean", "median"),
    "mean": ("mean", "sustained", "median"),
    "median": ("median", "mean", "sustained"),
    "trimmed": ("trimmed", "median", "mean", "sustained"),
}
_LATENCY_BY_METRIC = {metric.name: figure for figure, metric in catalogue.LATENCIES.items()}


class Window(Struct, frozen=True):
    """The records that count: `[start:stop]` of all `records`.

    They stand for `steps` steps, where the log numbers those.
    """

    records: Count = 0
    start: Count = 0
    stop: Count = 0
    steps: Count | None = None

    def __getitem__(self, index: int | slice) -> Any:
        """Lets programs unpack it like a tuple."""
        return astuple(self)[index]


class History(NamedTuple):
    """Every record of a run, warm-up included."""

    step: Floats
    throughput: Floats
    latency_ms: Floats


class Rank(NamedTuple):
    """One rank's own figures inside the window. `slowness` is its median step time over that of the other ranks."""

    name: str
    file: str
    records: int
    rate: float | None
    step_time_ms: float | None
    slowness: float | None = None
    steadily_slow: bool = False


class CrossCheck(NamedTuple):
    """What one witness says, against the run's figure. `agrees` is None where it cannot tell."""

    witness: Witness
    says: str
    agrees: bool | None
    warning: Note | None = None


class Trace(Struct, frozen=True, kw_only=True):
    """How a run's figures came about, for `explain`."""

    label_sources: dict[str, str] = {}
    reasons: dict[str, str] = {}
    deductions: tuple[str, ...] = ()
    place: str = ""
    line: str = ""
    ranks: tuple[Rank, ...] = ()
    checks: tuple[CrossCheck, ...] = ()


class RunFields(Struct, frozen=True, kw_only=True):
    """One execution: a file, or the files of a job."""

    path: str
    files: tuple[str, ...]
    format: str | None
    phase: Phase | None
    status: Status
    repeat: str | None
    labels: Labels
    unit: str | None = None
    scope: Scope | None = None
    basis: Basis | None = None
    window: Window = Window()
    throughput: RunThroughput = field(default_factory=lambda: dict.fromkeys(THROUGHPUT_FIGURES))
    latency_ms: Latency = field(default_factory=lambda: dict.fromkeys(LATENCY_FIGURES))
    tflops_per_gpu: Figure = None
    mfu: Figure = None
    facts: dict[str, int | Number | str] = {}
    reported: dict[str, int | Number] = {}
    notes: tuple[Note, ...] = ()
    metrics: dict[str, Number] = {}
    measured_by: Witness | None = None
    checked_by: tuple[Witness, ...] = ()
    cause: str | None = None
    kind: ResultKind | None = None
    curve: tuple[tuple[Size, Bandwidth], ...] = ()


class ConfigFields(Struct, frozen=True, kw_only=True):
    """The runs with equal labels, phase and kind of unit."""

    labels: Labels
    phase: Phase | None
    runs: Count
    unit: str | None
    scope: Scope | None
    stat: str
    throughput: ConfigThroughput
    latency_ms: Latency
    throughput_per_gpu: Figure
    tflops_per_gpu: Figure
    mfu: Figure
    baseline: str | None = None
    scaling: Literal["strong", "weak"] | None = None
    speedup: Figure = None
    speedup_ci95: tuple[float, float] | None = None
    efficiency: Figure = None
    notes: tuple[Note, ...] = ()
    metrics: dict[str, Number] = {}


def per_gpu(throughput: float | None, run: "Run", gpus: int | None) -> float | None:
    if not run.traits.grows_with_gpus or not of_unit(run.unit).counts_work:
        return None
    devices = 1 if run.scope == "device" else gpus
    return throughput / devices if throughput and devices else None


def _value(item: RunFields | ConfigFields, name: str) -> float | None:
    if name in _LATENCY_BY_METRIC:
        return item.latency_ms[_LATENCY_BY_METRIC[name]]
    if name in catalogue.ALWAYS_KNOWN:
        value: float | None = getattr(item, name)
        return value
    return item.metrics.get(name)


class Run(RunFields, frozen=True, kw_only=True):
    records: History | None = None
    trace: Trace | None = None
    evidence: Evidence | None = None
    definitions: tuple[Metric, ...] = ()
    """What each of its `metrics` means."""
    skip_reason: SkipReason | None = None
    """Why its files gave no steps, if they gave none."""
    measured_labels: tuple[str, ...] = ()
    """The labels that were measured and not set, as the `input_len` of `~512` is."""
    has_borrowed_work: bool = False
    """Whether a gate has put its figures in the other side's unit, as if their steps were the same work."""

    @property
    def traits(self) -> KindTraits:
        return of_kind(self.kind)

    @property
    def is_stepless(self) -> bool:
        """Whether it printed no step and no result, so that it has no phase, kind or unit."""
        return self.phase is None

    def figure(self, stat: str) -> float | None:
        """The throughput that stands for this run under `--stat`.

        A closing figure that lacks that one gives the nearest.
        """
        return next((value for name in _NEAREST[stat] if (value := self.throughput[name])), None)

    def value(self, metric: str, stat: str) -> float | None:
        if metric == catalogue.PER_GPU.name:
            return per_gpu(self.figure(stat), self, count(self.labels, "gpus"))
        return self.figure(stat) if metric == catalogue.THROUGHPUT.name else _value(self, metric)

    @property
    def attempt(self) -> float:
        """Its place among the runs of a log that holds several, from 1. Else 0."""
        return numeric_fact(self.facts, "attempt") or 0

    @property
    def has_crashed_restart(self) -> bool:
        """Whether a later start crashed before its first step. The gates count that as a failed run."""
        return any(note.code == "crashed-restart" for note in self.notes)

    @property
    def work_of_step(self) -> float | None:
        """The samples or tokens of a step, whichever its unit counts."""
        rate, time_ms = self.throughput["sustained"], self.latency_ms["mean"]
        return rate * time_ms / 1000 if rate and time_ms else None

    @property
    def averaged(self) -> bool:
        """Whether its records are averages over several steps, which hide the tail of the latency."""
        if self.basis == "interval":
            return self.window.steps != self.window.stop - self.window.start
        return self.basis in ("sliding", "running")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and fields_of(self, RunFields) == fields_of(other, RunFields)


class Config(ConfigFields, frozen=True, kw_only=True):
    members: tuple[Run, ...] = ()
    used: tuple[Run, ...] = ()
    """The runs that give its figures: the `ok` ones, if there are any."""
    scored_times: tuple[float, ...] = ()
    base: "Config | None" = None
    following: Labels = {}
    """A formula for each label that changes with the size of its series: `{"batch_size": "256 ÷ GPUs"}`."""
    joined: Labels | None = None
    """The labels that it takes from its series, where it was joined to one whose paths are named in another way."""
    shares: Labels | None = None
    """The `series_labels` of the one-GPU config of another series that may be its baseline."""

    @property
    def series_labels(self) -> Labels:
        """The labels that place it in a series."""
        return (self.joined or self.labels) | self.following

    @property
    def has_other_base(self) -> bool:
        """Whether it has a baseline, and is not that baseline itself."""
        return self.base is not None and self.base.series_labels != self.series_labels

    @property
    def has_ok_run(self) -> bool:
        return any(run.status == "ok" for run in self.used)

    def rests_on_ok_runs(self, metric: str) -> bool:
        """Whether this figure may be the best, or a part of a mean. A speedup also rests on its baseline's runs."""
        if self.base and metric in ("speedup", "efficiency"):
            return self.has_ok_run and self.base.has_ok_run
        return self.has_ok_run

    @property
    def labels_with_phase(self) -> Labels:
        """The labels, with the phase of any model that was not trained. Programs know a config by these."""
        return self.labels | {"phase": "eval"} if self.phase == "eval" and self.traits.runs_a_model else self.labels

    @property
    def shown_labels(self) -> Labels:
        """The labels, with the phase only where it tells an evaluation from its training."""
        return self.labels_with_phase if is_evaluation(self.phase, self.kind) else self.labels

    @property
    def spread(self) -> float | None:
        """The standard deviation of its runs, as a share of their mean."""
        stdev, mean = self.throughput["stdev"], self.throughput["mean"]
        return stdev / mean if mean and stdev is not None else None

    @property
    def curve(self) -> Curve:
        """A collective's bus bandwidth at each message size, as the median of its runs."""
        by_size = grouped(point for run in self.used for point in run.curve)
        return tuple(sorted((size, median_of_known(busbws) or 0) for size, busbws in by_size.items()))

    @property
    def kind(self) -> ResultKind | None:
        return next((run.kind for run in self.used or self.members if run.kind), None)

    @property
    def traits(self) -> KindTraits:
        return of_kind(self.kind)

    @property
    def is_stepless(self) -> bool:
        """Whether none of its runs printed a step or a result."""
        return self.phase is None

    def value(self, metric: str) -> float | None:
        if metric in catalogue.OF_CONFIGS:
            others = {"speedup": self.speedup, "efficiency": self.efficiency, "spread": self.spread}
            return (self.throughput | others)[metric.removeprefix("throughput_")]
        return self.throughput["median"] if metric == catalogue.THROUGHPUT.name else _value(self, metric)

    def values_of_runs(self, metric: str) -> list[float]:
        if metric == catalogue.SCORE.name:
            return list(self.scored_times)
        values = (run.value(metric, self.stat) for run in self.used)
        return [value for value in values if value is not None]

    def all_notes(self) -> Iterator[Note]:
        """Gives the config's own notes, and those of its used runs. With no used run, all its runs explain why."""
        yield from self.notes
        for run in self.used or self.members:
            yield from run.notes

    def doubts(self) -> list[Note]:
        """The warnings that its figure may be far off."""
        return [one for one in self.all_notes() if one.is_warning and one.code in OF_THE_FIGURE]


class FigureKind(Struct, frozen=True):
    """Figures of different kinds cannot be compared."""

    phase: str | None
    unit: str | None
    scope: str | None


def figure_kind(item: Run | Config) -> FigureKind | None:
    """What its throughput counts, or None where there were no steps. MLPerf results are of one kind in any unit."""
    if item.traits.is_scored:
        return FigureKind(item.phase, None, "global")
    return None if item.is_stepless else FigureKind(item.phase, units.kind(item.unit), item.scope)


def unit_kind(config: Config) -> str | None:
    """The kind of unit of a config's throughput. Configs are ranked only against those with the same."""
    kind = figure_kind(config)
    return kind.unit if kind else None


class _HasLabels(Protocol):
    @property
    def labels(self) -> Labels: ...


_Labelled = TypeVar("_Labelled", bound=_HasLabels)


def sorted_by_labels(items: Sequence[_Labelled]) -> list[_Labelled]:
    names = names_in(item.labels for item in items)
    key_of = cache(lambda own: sort_key(dict(own), names))  # repeats have the same labels
    return sorted(items, key=lambda item: key_of(tuple(item.labels.items())))


def fields_of(item: Struct, kind: type[Struct]) -> dict[str, Any]:
    """Picks the fields of `item` that the struct `kind` has too."""
    return {name: getattr(item, name) for name in kind.__struct_fields__}
