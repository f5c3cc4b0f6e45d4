"""What a log says of why its run was slow: settings, timers and clues. None of it is stored."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from benchlog.stats import Floats

DATA = "data"
"""The name of every timer of data loading."""

Shape = Literal["table", "literal", "indented", "command", "environment", "prose"]
"""How settings are printed. An `indented` dump has a `name: value` to a line. `prose` is any other text."""
Condition = Literal["always", "several-nodes", "several-gpus", "after-warmup"]
"""When a clue's line matters."""


class Dump(NamedTuple):
    """Settings that a log prints together. The values are not masked yet."""

    title: str
    shape: Shape
    values: Mapping[str, str]


class Nesting(Struct, frozen=True):
    """Which timers lie inside which, as `bwd_allreduce` does inside `bwd`.

    `TimerKeys` in formats/schema.py explains both fields.
    """

    holds: Mapping[str, Sequence[str]] = {}
    may_hold: Mapping[str, str] = {}


class TimerValues(NamedTuple):
    """Every value that a log prints of one timer, with its position in the file."""

    positions: Floats
    ms: Floats


class LoggedTimers(Struct, frozen=True):
    """The timers of one producer, all through a file."""

    series: dict[str, TimerValues]
    nesting: Nesting = Nesting()
    precede: bool = False
    """Whether they are printed before their step's line."""
    may_add_up: bool = False
    """Whether they may be sums over the steps between two printouts."""
    have_unit: bool = True
    """Whether the log states their unit. If not, they were taken for seconds."""


class Timers(Struct, frozen=True):
    """The mean time of each timer in a step, inside the window."""

    ms: dict[str, float] = {}
    nesting: Nesting = Nesting()


class Sighting(Struct, frozen=True):
    """The lines of a file that a clue describes, before its condition is tested."""

    code: str
    seen: str
    remedy: str
    when: Condition
    positions: list[int]


class LoggedEvidence(Struct):
    """The settings, timers and clues of one file. Each is looked for only if the command asks for it."""

    dumps: list[Dump] = []
    timers: list[LoggedTimers] = []
    """The timers of each producer that may have written the file, the likeliest first."""
    sightings: list[Sighting] = []
    nodes: int | None = None
    """How many nodes NCCL's lines or the launcher's show. It is counted only where a clue depends on it."""


class Clue(Struct, frozen=True):
    """A known line that signals a cause of slowness."""

    code: str
    file: str
    line: int | None
    message: str


class Evidence(Struct, frozen=True):
    """The settings, timers and clues of a run, from all its files."""

    dumps: tuple[Dump, ...] = ()
    timers: Timers = Timers()
    clues: tuple[Clue, ...] = ()
