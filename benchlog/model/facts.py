"""What is said of a run, by whom, and whose word wins."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import Any

from msgspec import Struct

from benchlog.model import labels
from benchlog.model.labels import Labels, Value

HeaderFacts = dict[str, int | float | str]
STATED_BATCHES = ("device_batch", "micro_batch", "bare_batch")
"""The facts that say how a header of no known format worded `batch_size`, the clearest first."""


class Source(IntEnum):
    """Where a fact comes from, the strongest first."""

    SET = auto()
    RULE = auto()
    ARGUMENTS = auto()
    RESULT = auto()
    ATTEMPT = auto()
    """What tells one of a log's several runs from the others."""
    PATH = auto()
    FILE = auto()
    WORDS = auto()
    HEADER = auto()
    SIBLINGS = auto()
    GUESS = auto()
    SETTING = auto()
    """A setting of a finished result. It is a label only where it tells that result from another."""
    MEASURED = auto()
    """The rounded length of a result's requests, where it states none. It is used as a setting is."""
    DETAIL = auto()
    """A field that may differ between repeats too, as a host does. It is a setting among results with one mark."""
    FIELD = auto()
    """Any other field of a result, such as its loss or its date. It is a label only where the user names it."""


OF_FIELDS = (Source.SETTING, Source.DETAIL, Source.FIELD)
"""The sources of a result's fields, none of which is a label by itself."""


_DESCRIPTIONS = {
    Source.SET: "--set",
    Source.RULE: "a [[runs]] rule",
    Source.ARGUMENTS: "the log's arguments",
    Source.RESULT: "the result",
    Source.ATTEMPT: "the header of this run, one of several in its log",
    Source.PATH: "the path",
    Source.FILE: "the file's own labels",
    Source.WORDS: "the other words of the path",
    Source.HEADER: "the log's header",
    Source.SIBLINGS: "a guess from the names beside it",
    Source.GUESS: "a guess from the log's header",
    Source.SETTING: "the result, to tell it from another",
    Source.MEASURED: "the result's mean length, to tell it from another",
    Source.DETAIL: "the result, to tell it from another",
}


class Fact(Struct, frozen=True):
    """A label's value, and who said so."""

    value: Value
    source: Source
    detail: str = ""
    """Says more exactly where it stands, such as `the name bert_fp16`."""

    @property
    def origin(self) -> str:
        return self.detail or _DESCRIPTIONS[self.source]


def numeric_fact(facts: HeaderFacts, name: str) -> float | None:
    value = facts.get(name)
    return None if isinstance(value, str) else value


class Facts(Struct):
    """All that the sources say of one run. Each has at most one value for a name."""

    _values: dict[Source, dict[str, Any]] = {}
    _details: dict[tuple[Source, str], str] = {}

    @classmethod
    def stating(cls, source: Source, values: Mapping[str, Any]) -> "Facts":
        return cls({source: dict(values)} if values else {})

    def add(self, source: Source, values: Mapping[str, Any], detail: str = "") -> None:
        """Adds values, which replace what the source said before under the same names."""
        self._values[source] = self.of(source) | dict(values)
        if detail:
            self._details.update({(source, name): detail for name in values})

    def fill(self, source: Source, values: Mapping[str, Any]) -> None:
        """Adds those of the values that the source has not given yet."""
        self._values[source] = dict(values) | self.of(source)

    def of(self, source: Source) -> dict[str, Any]:
        return self._values.get(source, {})

    def of_path(self) -> dict[str, Any]:
        """The labels that the path gives, guessed or not, without its other words."""
        return self.of(Source.SIBLINGS) | self.of(Source.PATH)

    def number(self, name: str) -> float | None:
        """Looks up a number that the log's header states, such as `total_steps`."""
        return numeric_fact(self.of(Source.HEADER), name)

    def __or__(self, other: "Facts") -> "Facts":
        """Merges two sets of facts. Where one source gives a name in both, `other` wins."""
        values = {source: self.of(source) | other.of(source) for source in self._values | other._values}
        return Facts(values, self._details | other._details)

    def labels_of(self, source: Source) -> Labels:
        """Picks the values of a source that are labels.

        Of a header, these are only the GPUs, the batches and the length.
        """
        values = self.of(source)
        if source in (Source.HEADER, Source.GUESS):
            return {name: values[name] for name in labels.FROM_HEADER if isinstance(values.get(name), int)}
        return {} if source in (*OF_FIELDS, Source.MEASURED) else values

    def chosen(self) -> dict[str, Fact]:
        """For each label, the fact from the strongest source that gives one."""
        known: Labels = {}
        chosen = {}
        for source in sorted(self._values):
            for name, value in labels.additions(known, self.labels_of(source)).items():
                known[name] = value
                chosen[name] = Fact(value, source, self._details.get((source, name), ""))
        return chosen
