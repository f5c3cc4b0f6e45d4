"""The parts of a collective test's path that only repeat what its log states: its hosts, its size, its collective."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from benchlog.model.collectives import collectives_in, hosts_in
from benchlog.model.facts import Source
from benchlog.model.labels import HOSTS, count
from benchlog.model.naming import Guess, NamePart, Span
from benchlog.model.readings import Reading


class Stated(NamedTuple):
    """The parts of a path that the test's log states too. They are no words of its model."""

    hosts: list[NamePart]
    others: list[NamePart]
    collective: str | None
    """The collective that is named by the deepest part of the path."""


def _folded(text: str) -> str:
    """Spells a name so that letter case and the kind of separator do not matter."""
    return text.lower().replace("_", "-").replace(".", "-")


def _places(word: str, name: str) -> Iterator[Span]:
    """Finds where a word stands in a name by itself, and not inside a longer word."""
    start = name.find(word)
    while start >= 0:
        end = start + len(word)
        if not name[start - 1 : start].isalnum() and not name[end : end + 1].isalnum():
            yield start, end
        start = name.find(word, end)


def _parts(words: set[str], names: Sequence[str]) -> list[NamePart]:
    wanted = list(map(_folded, words))
    return [
        NamePart(depth, span)
        for depth, name in enumerate(map(_folded, names))
        for word in wanted
        for span in _places(word, name)
    ]


def _counts(reading: Reading) -> list[str]:
    """Spells the log's size as a name might, such as `n2` and `g4`.

    Without the log, those would need siblings to be read.
    """
    labels = reading.facts.of(Source.RESULT)
    nodes, gpus = count(labels, "nodes"), count(labels, "gpus")
    if not nodes or not gpus:
        return []
    return [f"n{nodes}", f"{nodes}n", f"g{gpus}", f"g{gpus // nodes}", f"np{gpus}"]


def stated_in(names: Sequence[str], readings: Sequence[Reading]) -> Stated:
    """Finds the hosts, counts and collective of a log in the names of its path, which come outermost first."""
    hosts = {host for reading in readings for host in hosts_in(reading.facts.of(Source.HEADER).get(HOSTS))}
    others = _parts({word for reading in readings for word in _counts(reading)}, names)
    collective = None
    for depth, name in enumerate(names):
        named = collectives_in(name)
        if named:
            collective = min(named.values()) if len(set(named.values())) == 1 else None
        if collective:
            others += [NamePart(depth, span) for span in named]
    return Stated(_parts(hosts, names), others, collective)


def guess_beside(guess: Guess | None, hosts: Sequence[NamePart]) -> Guess | None:
    """Drops a guess that took a host's number for a count or a repeat. Sizes need no remark, as the log has them."""
    if not guess:
        return None
    for cut in guess.cuts:
        if any(host.depth == cut.depth and host.span[0] < cut.span[1] and cut.span[0] < host.span[1] for host in hosts):
            return None
    return guess if guess.marks else replace(guess, layout="")
