"""Why a file is no run."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from benchlog.wording import joined

EMPTY = "empty"
NO_STEPS = "no known step lines"
DATA_SET = "a data set, by its start"
HIDDEN = "hidden; give it as a PATH to read it"
NOT_TEXT = "named as a checkpoint, trace, picture or archive"
QUOTES = "code or a guide that quotes a log; give it as a PATH to read it"
REPEATS_OTHERS = "it repeats the results beside it"
WARM_UP = "a sweep's warm-up"
BYPRODUCT = "a benchmark's copy, detail or side test; the result is read from its JSON or its summary"
NO_RUN_OF_ITS_OWN = (REPEATS_OTHERS, WARM_UP, BYPRODUCT)
"""The reasons to skip a file that stands for no run, so that neither a gate nor `outliers` takes it for a failure."""
TOO_LARGE = "too large for this machine's memory; split it"
FOREIGN = (EMPTY, NO_STEPS, DATA_SET, HIDDEN, NOT_TEXT, QUOTES)
"""The reasons to skip a file that shows no sign of being a run."""
UNDECODED = "its text does not decode; give --encoding, such as utf-16-le or gbk"


class SkipReason(Struct, frozen=True):
    """Why a file gave no run. Files with the same `summary` are reported together."""

    summary: str
    detail: str = ""
    quotes_a_line: bool = False

    def __str__(self) -> str:
        return joined(": ", self.summary, self.detail)


class Skipped(Struct, frozen=True):
    """A file that is no run. Programs may unpack it as `path, reason`, which is all that is stored of it."""

    path: str
    why: SkipReason

    @property
    def reason(self) -> str:
        return str(self.why)

    def __getitem__(self, index: int | slice) -> Any:
        return (self.path, self.reason)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Skipped) and self[:] == other[:]

    def __hash__(self) -> int:
        return hash(self[:])

    def __lt__(self, other: "Skipped") -> bool:
        return bool(self[:] < other[:])


def most_telling_first(entries: Iterable[Skipped]) -> list[Skipped]:
    """Puts first the files that did not decode, and then those whose reason quotes a line."""
    return sorted(entries, key=lambda entry: (entry.why.detail != UNDECODED, not entry.why.quotes_a_line))
