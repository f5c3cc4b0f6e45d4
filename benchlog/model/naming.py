"""What a path says of its run, and what the paths beside it suggest."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from benchlog.model.facts import Facts
from benchlog.model.labels import Labels

GAP = "\0"
"""Stands in the place of each character of a name that has been read."""

Span = tuple[int, int]


class StudyPath(NamedTuple):
    side: int
    parent_name: str
    names: tuple[str, ...]
    """Those below the PATH, the outermost first."""


class NamePart(NamedTuple):
    """A part of one of a path's names. `depth` counts the names between it and the PATH."""

    depth: int
    span: Span


def blanked(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + GAP * (end - start) + text[end:]
    return text


def without_cuts(names: Sequence[str], cuts: Sequence[NamePart]) -> list[str]:
    return [blanked(name, (cut.span for cut in cuts if cut.depth == depth)) for depth, name in enumerate(names)]


class Guess(Struct, frozen=True):
    """What a path's siblings suggest."""

    family: str
    """The fields that its siblings share, which stay the same when other paths come and go."""
    labels: Labels
    marks: tuple[str, ...]
    cuts: tuple[NamePart, ...]
    """What is no longer among the path's words."""
    layout: str
    """The guess as a template, or empty where it only drops words that say nothing."""
    is_product: bool = False
    """Whether the GPUs are the product of the parallelisms, which the template cannot say."""
    is_doubtful: bool = False
    """Whether that product may leave out the replicas."""


class Refutation(NamedTuple):
    """A family's guess that one of its runs contradicts."""

    family: str
    topic: Literal["size", "batch"]


class Naming(Struct, frozen=True):
    facts: Facts
    """Labels from a layout, tokens or a guess, and `model` and `variant` from the words that are left."""
    marks: tuple[str, ...]
    """The repeat marks, innermost first."""
    is_run: bool
    """Whether the path alone shows that this is a run, even if it has no steps."""
    guess: Guess | None = None
