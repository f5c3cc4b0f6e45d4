"""Short names for rows: what long names share is said once."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.wording import printable

_LONG_NAME_CHARS = 28
_WORTH_SAYING_ONCE_CHARS = 8
_WORD = r"[^-_/ ]+[-_/ ]*|[-_/ ]+"
_SEPARATORS = "-_/ "


class Shortened(NamedTuple):
    template: str
    """The shared words, with `*` where the names differ."""
    names: dict[str, str]


def _stretches(name: str, shared: set[str]) -> list[tuple[bool, str]]:
    """Splits a name into stretches of words that all names share, and of other words."""
    words = re.findall(_WORD, name)
    groups = groupby(words, lambda word: word.rstrip(_SEPARATORS) in shared)
    return [(is_shared, "".join(group)) for is_shared, group in groups]


def shortened(names: Iterable[str]) -> Shortened | None:
    """Shortens names, or gives None where they are short, share little, or would no longer differ."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) < 2 or max(map(len, distinct)) <= _LONG_NAME_CHARS:
        return None
    word_sets = [{word.rstrip(_SEPARATORS) for word in re.findall(_WORD, name)} for name in distinct]
    shared = {word for word in set.intersection(*word_sets) if not word.isdecimal()}
    if sum(map(len, shared)) < _WORTH_SAYING_ONCE_CHARS:
        return None
    short = {
        name: " ".join(text.rstrip(_SEPARATORS) for is_shared, text in _stretches(name, shared) if not is_shared)
        or "(plain)"
        for name in distinct
    }
    if len(set(short.values())) < len(distinct):
        return None
    fullest = max((_stretches(name, shared) for name in distinct), key=len)
    pieces = [text if is_shared else "*" + text.removeprefix(text.rstrip(_SEPARATORS)) for is_shared, text in fullest]
    return Shortened("".join(pieces), short)


class Names(NamedTuple):
    shared: str
    own: list[str]


def _common(group: Sequence[Labels]) -> Labels:
    varying = labels.differing(group)
    return labels.without(group[0], [*varying, *labels.TOPOLOGY] if "topology" in varying else varying)


def names_of(group: Sequence[Labels]) -> Names:
    """Words what all these labels have in common, and a name for each that tells it from the others."""
    varying = labels.differing(group)
    shared = _common(group)
    own = [labels.only(one, varying) for one in group]
    for name in labels.MADE_OF_WORDS:
        if all(name in one for one in own) and (short := shortened(str(one[name]) for one in own)):
            shared = {name: short.template} | shared
            own = [one | {name: short.names[str(one[name])]} for one in own]
    return Names(printable(labels.describe(shared)), [printable(labels.describe(one)) for one in own])


class NamesOfWorkloads(NamedTuple):
    shared: str
    workloads: list[Names]
    """For each, what all its configs have and some other lacks, and what tells them apart."""


def names_of_workloads(workloads: Sequence[Sequence[Labels]]) -> NamesOfWorkloads:
    everything = [one for workload in workloads for one in workload]
    varying = labels.differing(everything)
    own = [names_of([labels.only(one, varying) for one in workload]) for workload in workloads]
    return NamesOfWorkloads(printable(labels.describe(_common(everything))), own)
