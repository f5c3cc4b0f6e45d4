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
    """Which timers lie inside which. `TimerKeys` in formats/schema.py has both."""

    holds: Mapping[str, Sequence[str]] = {}
    may_hold: Mapping[str, str] = {}


class TimerValues(NamedTuple):
    """One timer, each time that it is printed."""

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
    """If not, they were taken for seconds."""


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
    """What a file holds, of what was asked for."""

    dumps: list[Dump] = []
    timers: list[LoggedTimers] = []
    """The likeliest first."""
    sightings: list[Sighting] = []
    nodes: int | None = None
    """As many as NCCL's lines or the launcher's show, where a sighting depends on that."""


class Clue(Struct, frozen=True):
    """A known line that signals a cause of slowness."""

    code: str
    file: str
    line: int | None
    message: str


class Evidence(Struct, frozen=True):
    """A run's."""

    dumps: tuple[Dump, ...] = ()
    timers: Timers = Timers()
    clues: tuple[Clue, ...] = ()
