"""A run's labels from all their sources."""

from collections.abc import Mapping

from msgspec import Struct

from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.naming import Naming
from benchlog.model.notes import Note, note
from benchlog.model.readings import Facts

HEADER = "the log's header"
_GUESS = "a guess from the log's header"


class Statements(Struct, frozen=True):
    """What a file says of its run."""

    file: str
    labels: Labels
    arguments: Labels
    facts: Facts
    guessed_facts: Facts
    is_result: bool = False


class Labelled(Struct, frozen=True):
    labels: Labels
    sources: dict[str, str]
    given: Labels
    """Those that the user stated."""
    repeat: str | None
    displaced: str
    """What the path said and a stronger source overruled."""
    notes: list[Note]

    @property
    def gpus_are_guessed(self) -> bool:
        return self.sources.get("gpus") == _GUESS


def _header_labels(facts: Facts) -> Labels:
    counts = {name: facts.get(name) for name in labels.FROM_HEADER}
    return {name: count for name, count in counts.items() if isinstance(count, int)}


def _conflicts(naming: Naming, given: Labels, statements: Statements) -> list[Note]:
    stated = _header_labels(statements.facts) | labels.without(statements.labels, ["model"])
    notes = []
    for name, value in () if statements.is_result else stated.items():
        if name not in given and naming.labels.get(name, value) != value:
            seen = f"The path says {name} {naming.labels[name]}, which is used, but the log says {value}."
            notes.append(note("label-conflict", seen, statements.file))
    return notes


def label_run(naming: Naming, given: Mapping[str, Labels], statements: Statements) -> Labelled:
    """`given` has the labels that the user stated, by source, strongest first."""
    merged: Labels = {}
    sources: dict[str, str] = {}

    def add(layer: Labels, source: str | None) -> None:
        for name, value in labels.additions(merged, layer).items() if layer else ():
            merged[name] = value
            sources[name] = source or naming.sources[name]

    for source, layer in given.items():
        add(layer, source)
    by_user = dict(merged)
    add(statements.arguments, "the log's arguments")
    if statements.is_result:  # a file of several results has one name
        add(statements.labels, "the result")
    add(naming.labels, None)
    add(statements.labels, "the file's own labels")
    add(naming.words, None)
    add(_header_labels(statements.facts), HEADER)
    add(_header_labels(statements.guessed_facts), _GUESS)

    displaced = [str(value) for name, value in (naming.labels | naming.words).items() if merged.get(name) != value]
    repeat = merged.pop("repeat", naming.marks[0] if naming.marks else None)
    return Labelled(
        labels=labels.completed(merged),
        sources=sources,
        given=by_user,
        repeat=None if repeat is None else str(repeat),
        displaced="/".join(displaced),
        notes=_conflicts(naming, by_user, statements),
    )
