"""A path as the fields of its names, and what has been guessed of them so far."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec import Struct

from benchlog.discover.siblings.fields import BESIDE_DEVICE, CountField, NumberField, fields_of
from benchlog.discover.tokens import Name, read_name
from benchlog.model.labels import Labels
from benchlog.model.naming import NamePart, Span, without_cuts

IN_PARENT = -1
"""The depth of a field in the name of the PATH itself."""


class CountAt(NamedTuple):
    depth: int
    field: CountField


class NumberAt(NamedTuple):
    depth: int
    field: NumberField


class SplitPath(Struct):
    side: int
    """Which of the inputs of a gate it belongs to."""
    names: tuple[str, ...]
    """The names below the PATH, the outermost first."""
    counts: tuple[CountAt, ...]
    """The fields that may be counts, the innermost first."""
    numbers: tuple[NumberAt, ...]
    signature: Hashable
    """The keys of its counts, in order. Paths with one signature are relatives, whatever their words."""
    shape: Hashable
    """All its fields in order. Paths with one shape are siblings, and form a family."""
    has_explicit_mark: bool
    """Whether a name marks a repeat by itself, as `run2` does."""

    logged_gpus: int | None = None
    """The count that its log states, as in `StudyPath`."""

    labels: Labels = {}
    marks: list[str] = []
    cuts: list[NamePart] = []
    places: dict[tuple[int, Span], str] = {}
    """The label that was guessed for the text at a depth and a place."""
    is_product: bool = False
    is_doubtful: bool = False
    rests_on_np: bool = False

    def take(self, depth: int, span: Span, places: dict[str, Span]) -> None:
        """Marks a field as explained, so that it is no word of the model.

        `places` says where each label's value stands.
        """
        self.cuts.append(NamePart(depth, span))
        self.places |= {(depth, place): label for label, place in places.items()}

    def is_taken(self, depth: int, place: Span) -> bool:
        return any(cut.depth == depth and cut.span[0] <= place[0] < cut.span[1] for cut in self.cuts)

    def remainders(self) -> list[Name]:
        """Reads its names again, without the fields that guesses have explained."""
        return [read_name(name) for name in without_cuts(self.names, self.cuts)]


Family = Sequence[SplitPath]


def stated_gpus(path: SplitPath) -> int | None:
    """The GPUs that a path gives explicitly, as `8gpus` or `2nodes_4gpus_per_node` do."""
    explicit = [found.field for found in path.counts if found.field.is_explicit]
    nodes = next((count.value for count in explicit if count.label == "nodes"), None)
    each = next((count.value for count in explicit if "gpn" in count.key), None)
    totals = [count for count in explicit if count.label == "gpus" and "gpn" not in count.key]
    if nodes and each:
        return nodes * each
    totals.sort(key=lambda count: count.key in BESIDE_DEVICE)
    return totals[0].value if totals else None


def split_path(side: int, parent_name: str, names: Sequence[str], logged_gpus: int | None = None) -> SplitPath:
    fields = [fields_of(name) for name in names]
    has_explicit_mark = any(read_name(name).marks for name in names)
    counts = [CountAt(depth, count) for depth in reversed(range(len(names))) for count in fields[depth].counts]
    counts += [CountAt(IN_PARENT, count) for count in fields_of(parent_name).counts if count.is_explicit]
    numbers = tuple(NumberAt(depth, number) for depth, own in enumerate(fields) for number in own.numbers)
    signature = len(names), *((depth, count.label, count.key) for depth, count in counts)
    shape = signature, *(own.shape for own in fields)
    return SplitPath(side, tuple(names), tuple(counts), numbers, signature, shape, has_explicit_mark, logged_gpus)
