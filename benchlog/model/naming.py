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
    """A job's path as its siblings see it. `side` says which input of a gate it belongs to."""

    side: int
    parent_name: str
    names: tuple[str, ...]
    """The names of the folders and the file below the PATH, the outermost first."""
    logged_gpus: int | None = None
    """The count that its log states, or 0 if it states none. None until it is read, or if it gives no figure."""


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
    """What the names beside a path suggest about it, as `gpt_g2.log` suggests that `gpt_g8.log` ran on 8 GPUs."""

    family: str
    """The key of the paths that differ from it only in numbers. It stays the same when other paths come and go."""
    labels: Labels
    marks: tuple[str, ...]
    """The numbers that were taken to mark a repeat, such as a job's id."""
    cuts: tuple[NamePart, ...]
    """The parts of the names that the guess explains, and that so are no words of the model or the variant."""
    layout: str
    """The guess as a template, or empty where it only drops words that say nothing."""
    is_product: bool = False
    """Whether the GPUs are the product of the parallelisms, which the template cannot say."""
    is_doubtful: bool = False
    """Whether that product may leave out the replicas."""
    rests_on_np: bool = False
    """Whether the GPUs are the number of `np16`, which counts processes in training and prompts in serving."""


class Refutation(NamedTuple):
    """Says that a log contradicts what was guessed for its family, so that the whole family loses that guess."""

    family: str
    topic: Literal["size", "batch"]


class Naming(Struct, frozen=True):
    """All that a job's path says of its run."""

    facts: Facts
    """Labels from a layout, tokens or a guess, and `model` and `variant` from the words that are left."""
    marks: tuple[str, ...]
    """The repeat marks, innermost first."""
    is_run: bool
    """Whether the path alone shows that this is a run, even if it has no steps."""
    guess: Guess | None = None
