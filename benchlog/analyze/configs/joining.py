"""Where a series finds a size that it lacks: in the one other series that is the same experiment under another name.

`gpt_ddp` lacks one GPU, and finds it in `gpt_single`, which differs only in how the work is spread. A lone
`base_gpu32` lacks all other sizes, and finds them in `bert_base_N1C1` and `bert_base_N1C8`, which another script named.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline, bases_of
from benchlog.analyze.configs.following import follows
from benchlog.analyze.configs.spreading import OF_THE_BATCH, Spreading, spreading_of
from benchlog.model import labels
from benchlog.model.facts import STATED_BATCHES
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, figure_kind

SchemeOf = Callable[[str], frozenset[str]]
"""How a name spells the size of its run. It is empty where the name has no size."""

_MOST_CANDIDATES = 200  # bounds the work. Among so many series, hardly ever does exactly one fit


class _Series:
    """The configs that differ only in size, the smallest first."""

    def __init__(self, members: Sequence[Config], baseline: Baseline) -> None:
        self.members = sorted(members, key=lambda config: config.labels["gpus"])
        self.first = self.members[0]
        self.free = baseline.free_in(self.first)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[^\W_]+(?:\.[0-9]+)*", labels.words(self.first.labels).lower()))

    @cached_property
    def spreading(self) -> Spreading:
        return spreading_of(labels.without(self.first.series_labels, set(self.free) - {"dp"}))


class _Kinship(Protocol):
    """One way in which two series may be the same experiment."""

    def relatives(self, series: _Series) -> Sequence[_Series]:
        """Lists the closest other series that have a size which this one lacks."""

    def linked(self, config: Config, relative: _Series) -> Config:
        """Lets a config find its baseline in its series' relative."""


def _if_few(candidates: Sequence[_Series]) -> Sequence[_Series]:
    return candidates if len(candidates) <= _MOST_CANDIDATES else []


def _has_batch_of(single: Config, series: _Series, name: str) -> bool:
    """Whether a one-GPU config's batch or accumulation is a series', or follows from it."""
    own, wanted = single.labels.get(name), series.first.series_labels.get(name)
    if own == wanted or (wanted and follows(single, name, wanted)):
        return True
    total = single.labels.get("global_batch")
    if total and total == series.first.labels.get("global_batch"):
        return True
    # A script for one GPU need not print the batch that the other prints.
    having = single if own else series.first
    return not (own and wanted) and name == "batch_size" and not having.used[0].facts.keys().isdisjoint(STATED_BATCHES)


class _SpreadOtherwise:
    """The relative has one GPU, and differs only in how the work is spread. Several series may share it."""

    def __init__(self, series: Sequence[_Series]) -> None:
        singles = (one for one in series if one.first.labels["gpus"] == 1 and one.first.traits.grows_with_gpus)
        self._by_work = stats.grouped((self._key(one), one) for one in singles)

    def _key(self, series: _Series) -> Hashable:
        return series.spreading.work, figure_kind(series.first)

    def relatives(self, series: _Series) -> Sequence[_Series]:
        if not self._by_work or series.first.labels["gpus"] == 1:
            return []
        fitting = [
            one
            for one in _if_few(self._by_work.get(self._key(series), []))
            if one.spreading.may_be_baseline_of(series.spreading)
            and all(_has_batch_of(one.first, series, name) for name in OF_THE_BATCH)
        ]

        def closeness(one: _Series) -> tuple[bool, int]:
            has_its_batch = one.first.labels.get("batch_size") == series.first.series_labels.get("batch_size")
            return has_its_batch, len(one.spreading.spread)

        best = max(map(closeness, fitting), default=None)
        return [one for one in fitting if closeness(one) == best]

    def linked(self, config: Config, relative: _Series) -> Config:
        return replace(config, shares=relative.first.series_labels)


class _Naming(NamedTuple):
    folder: str
    scheme: frozenset[str]


class _NamedOtherwise:
    """The relative lies in the same folder, and spells its size in another way. A lone config then joins it."""

    def __init__(self, series: Sequence[_Series], lone: Sequence[_Series], scheme_of: SchemeOf) -> None:
        self._scheme_of = scheme_of
        wanted_words = {word for one in lone for word in one.words or [""]}
        # Reading names is slow, and a series with none of these words cannot fit.
        possible = [one for one in series if not one.first.following and not wanted_words.isdisjoint({"", *one.words})]
        self._namings = {one: set(self._namings_of(one)) for one in possible}
        self._by_word = stats.grouped(
            (key, one)
            for one, namings in self._namings.items()
            for key in product({naming.folder for naming in namings}, ("", *one.words))
        )

    def _namings_of(self, series: _Series) -> Iterator[_Naming]:
        """Finds how each run's path spells its size, and in which folder: in the innermost name that has a size."""
        for run in (run for config in series.members for run in config.used):
            folder, name = os.path.split(run.path)
            while name and not self._scheme_of(name):
                folder, name = os.path.split(folder)
            if name:
                yield _Naming(folder, self._scheme_of(name))

    def _fits(self, lone: _Series, naming: _Naming, series: _Series) -> bool:
        own, others = (labels.without(one.first.labels, (*labels.MADE_OF_WORDS, *one.free)) for one in (lone, series))
        return (
            naming not in self._namings[series]
            and all(member.labels["gpus"] != lone.first.labels["gpus"] for member in series.members)
            and lone.words <= series.words
            and all(others.get(name, value) == value for name, value in own.items())
            and figure_kind(lone.first) == figure_kind(series.first)
        )

    def relatives(self, series: _Series) -> Sequence[_Series]:
        namings = set(self._namings_of(series))
        if len(namings) != 1:
            return []
        (naming,) = namings
        candidates = min((self._by_word[naming.folder, word] for word in ("", *series.words)), key=len)
        return [one for one in _if_few(candidates) if self._fits(series, naming, one)]

    def linked(self, config: Config, relative: _Series) -> Config:
        own = labels.without(relative.first.labels, relative.free) | labels.only(config.labels, relative.free)
        return replace(config, joined=labels.completed(own))


def _links(lacking: Sequence[_Series], kinship: _Kinship) -> dict[int, Config]:
    """Links the configs of each series that has just one relative. The keys are the ids of the configs as they were.

    No series both has a relative and is another's, and no two configs take one place in it.
    """
    links: dict[int, Config] = {}
    lending: set[int] = set()
    for series in sorted(lacking, key=lambda one: len(one.first.labels)):
        relatives = [] if id(series.first) in lending else kinship.relatives(series)
        if len(relatives) == 1 and not any(id(member) in links for member in relatives[0].members):
            links |= {id(member): kinship.linked(member, relatives[0]) for member in series.members}
            lending.update(map(id, relatives[0].members))
    places = Counter(str(config.joined) for config in links.values() if config.joined)
    return {key: config for key, config in links.items() if places[str(config.joined)] <= 1}


def _with_links(configs: Sequence[Config], links: Mapping[int, Config], baseline: Baseline) -> Sequence[Config]:
    """Keeps the links that give a config a baseline."""
    if not links:
        return configs
    tried = [links.get(id(config), config) for config in configs]
    return [new if base else old for old, new, base in zip(configs, tried, bases_of(tried, baseline), strict=True)]


def _series_of(configs: Sequence[Config], baseline: Baseline) -> list[_Series]:
    placed = (config for config in configs if baseline.figure(config) and "gpus" in config.labels)
    groups = stats.grouped((baseline.series_of(config), config) for config in placed)
    return [_Series(members, baseline) for members in groups.values()]


def with_relatives(configs: Sequence[Config], baseline: Baseline, scheme_of: SchemeOf | None) -> Sequence[Config]:
    """Links each series to the relative that has a size which it lacks. Without `scheme_of`, names are not read."""
    series = _series_of(configs, baseline)
    if any(one.first.labels["gpus"] != 1 for one in series):
        links = _links(series, _SpreadOtherwise(series))
        configs = _with_links(configs, links, baseline)
        series = _series_of(configs, baseline) if links else series
    if not scheme_of:
        return configs
    has_base = {id(config) for config, base in zip(configs, bases_of(configs, baseline), strict=True) if base}
    members = (member for one in series for member in one.members)
    lone = [_Series([one], baseline) for one in members if id(one) not in has_base and not one.following]
    return _with_links(configs, _links(lone, _NamedOtherwise(series, lone, scheme_of)), baseline) if lone else configs


def notes_on_relatives(config: Config, base: Config) -> list[Note]:
    """Names a baseline that is of another series, and warns where a speedup rests on a join."""
    if config.shares == base.series_labels:
        telling = [name for name in labels.telling([base.labels, config.labels]) if name != "global_batch"]
        return [note("shared-baseline", f"Speedup is over {labels.describe(labels.only(base.labels, telling))}.")]
    seen = "It is named in another way than its series, and was paired by its words and labels."
    return [note("joined", seen, one.used[0].path) for one in (config, base) if one.joined][:1]
