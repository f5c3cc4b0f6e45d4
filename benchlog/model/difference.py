"""What differs between two configs, as `benchlog diff` reports it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from benchlog.model.labels import Labels
from benchlog.model.metrics import Metric
from benchlog.model.notes import Note
from benchlog.model.results import Status

ONLY_FOR_THE_TEXT = ("noise", "names_of_noise", "compared", "definitions", "has_timers", "metrics")
"""The fields of a difference and of its sides that are internal, and no part of the JSON."""


class DiffSide(Struct, frozen=True, kw_only=True):
    path: str
    throughput: float | None
    step_ms: float | None
    """The mean time of a step, which the phases add up to."""
    gpus: int | None
    unit: str | None
    scope: str | None
    throughput_per_gpu: float | None
    work_per_step: float | None
    """The samples or tokens of a step, whichever the unit counts."""
    runs: int
    status: Status
    labels: Labels
    """The config's labels, with the facts that shape its speed, such as `tp`."""
    notes: tuple[Note, ...]
    """The config's warnings."""
    has_timers: bool
    metrics: dict[str, float]


class PhaseChange(Struct, frozen=True):
    name: str
    a_ms: float
    b_ms: float


def timed_shares(phases: Sequence[PhaseChange], a: DiffSide, b: DiffSide) -> list[float]:
    """The share of its step that the phases add up to, for each side that has a step time."""
    totals = sum(phase.a_ms for phase in phases), sum(phase.b_ms for phase in phases)
    return [total / side.step_ms for total, side in zip(totals, (a, b), strict=True) if side.step_ms]


class SizeChange(Struct, frozen=True):
    """A collective's bus bandwidth at one message size, in GB/s."""

    bytes: int
    a: float
    b: float


class SettingChange(Struct, frozen=True):
    """A setting that differs, with its masked value on each side. None is for a side that does not print it."""

    name: str
    a: str | None
    b: str | None


class SidedClue(Struct, frozen=True):
    """A clue, and the side whose log has it. Where both have it, the file and the line are B's."""

    code: str
    side: Literal["a", "b", "both"]
    file: str
    line: int | None
    message: str


class Difference(Struct, frozen=True, kw_only=True):
    unit: str | None
    change: float | None
    """None where the throughputs cannot be compared."""
    a: DiffSide
    b: DiffSide
    phases: list[PhaseChange]
    timers_overlap: bool
    """Whether the phases add up to more than the step, so that none can be blamed."""
    sizes: list[SizeChange]
    settings: list[SettingChange]
    hidden: int
    """How many differing settings are not listed."""
    clues: list[SidedClue]
    noise: int
    """How many of the hidden are noise, and not merely beyond the first ten."""
    names_of_noise: tuple[str, ...] = ()
    """Their names, where nothing else differs."""
    compared: int
    """How many settings both sides print."""
    definitions: tuple[Metric, ...] = ()
    """What each of the sides' metrics means."""
