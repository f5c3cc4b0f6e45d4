"""Joining a config that has no baseline to a series that is named in another way."""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline, bases_of
from benchlog.model import labels
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, figure_kind

SchemeOf = Callable[[str], frozenset[str]]
"""How a name spells the size of its run. It is empty where the name has no size."""

_MOST_CANDIDATES = 200  # bounds the work. Among so many series, hardly ever does exactly one fit


class _Naming(NamedTuple):
    folder: str
    scheme: frozenset[str]


class _Series(NamedTuple):
    members: list[Config]
    namings: set[_Naming]
    words: set[str]


def _namings(config: Config, scheme_of: SchemeOf) -> Iterator[_Naming]:
    """Finds how each run's path spells its size, and in which folder: in the innermost name that has a size."""
    for run in config.used:
        folder, name = os.path.split(run.path)
        while name and not scheme_of(name):
            folder, name = os.path.split(folder)
        if name:
            yield _Naming(folder, scheme_of(name))


def _words(config: Config) -> set[str]:
    names = " ".join(str(config.labels.get(name, "")) for name in labels.MADE_OF_WORDS)
    return set(re.findall(r"[^\W_]+(?:\.[0-9]+)*", names.lower()))


def _series_by_word(series: Sequence[_Series]) -> dict[tuple[str, str], list[_Series]]:
    """Indexes series by their folder and each word of their name. The empty word finds all those of a folder."""
    return stats.grouped(
        (key, one) for one in series for key in product({naming.folder for naming in one.namings}, ("", *one.words))
    )


def _fits(config: Config, naming: _Naming, series: _Series, baseline: Baseline) -> bool:
    first = series.members[0]
    own, others = (
        labels.without(one.labels, (*labels.MADE_OF_WORDS, *baseline.free_in(one))) for one in (config, first)
    )
    return (
        naming not in series.namings
        and all(member.labels["gpus"] != config.labels["gpus"] for member in series.members)
        and _words(config) <= series.words
        and all(others.get(name, value) == value for name, value in own.items())
        and figure_kind(config) == figure_kind(first)
    )


def _hosts(
    lone: Sequence[Config], configs: Sequence[Config], baseline: Baseline, scheme_of: SchemeOf
) -> dict[int, _Series]:
    """Finds the series that each config without a baseline could join, if there is just one.

    The keys are the configs' ids.
    """
    groups = stats.grouped((baseline.series_of(config), config) for config in configs if not config.following)
    wanted_words = {word for config in lone for word in _words(config) or [""]}
    series = [
        _Series(members, {naming for one in members for naming in _namings(one, scheme_of)}, _words(members[0]))
        for members in groups.values()
        if not wanted_words.isdisjoint({"", *_words(members[0])})  # reading names is slow, and no other can fit
    ]
    index = _series_by_word(series)
    hosts: dict[int, _Series] = {}
    in_hosts: set[int] = set()
    for config in sorted(lone, key=lambda config: len(config.labels)):
        namings = set(_namings(config, scheme_of))
        if len(namings) != 1 or id(config) in in_hosts:
            continue
        (naming,) = namings
        candidates = min((index[naming.folder, word] for word in ("", *_words(config))), key=len)
        if len(candidates) > _MOST_CANDIDATES:
            continue
        fitting = [one for one in candidates if _fits(config, naming, one, baseline)]
        if len(fitting) == 1 and not any(id(member) in hosts for member in fitting[0].members):
            hosts[id(config)] = fitting[0]
            in_hosts.update(map(id, fitting[0].members))
    return hosts


def _joined(config: Config, host: _Series, baseline: Baseline) -> Config:
    free = baseline.free_in(config)
    own = labels.without(host.members[0].labels, free) | labels.only(config.labels, free)
    return replace(config, joined=labels.completed(own))


def with_joins(configs: Sequence[Config], baseline: Baseline, scheme_of: SchemeOf) -> list[Config]:
    """Gives its series' labels to each config that has no baseline, if just one series fits and gives it one."""
    placed = [config for config in configs if baseline.figure(config) and "gpus" in config.labels]
    lone = [one for one, base in zip(placed, bases_of(placed, baseline), strict=True) if not base and not one.following]
    hosts = _hosts(lone, placed, baseline, scheme_of) if lone else {}
    if not hosts:
        return list(configs)

    def place(config: Config) -> Hashable:
        return id(hosts[id(config)]), config.labels["gpus"]

    claims = Counter(place(config) for config in lone if id(config) in hosts)
    tried = [
        _joined(config, hosts[id(config)], baseline) if id(config) in hosts and claims[place(config)] == 1 else config
        for config in configs
    ]
    return [new if base else old for old, new, base in zip(configs, tried, bases_of(tried, baseline), strict=True)]


def notes_on_join(config: Config, base: Config) -> list[Note]:
    """Warns where a speedup rests on a join, of the config or of its baseline."""
    seen = "It is named in another way than its series, and was paired by its words and labels."
    return [note("joined", seen, one.used[0].path) for one in (config, base) if one.joined][:1]
