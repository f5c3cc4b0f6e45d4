"""Which members a run counts for, and which runs are peers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.configs.pooling import could_be
from benchlog.analyze.verdicts.compare import unit_of
from benchlog.analyze.verdicts.terms import Terms
from benchlog.model import labels
from benchlog.model.collectives import hosts_in
from benchlog.model.fleet import HOST, LEAST_MEMBERS, THRESHOLD_PERCENT, Trial, Workload
from benchlog.model.labels import HOSTS, TOPOLOGY, Labels
from benchlog.model.metrics import Metric
from benchlog.model.results import Config, Run, figure_kind

_LEAST_APART = 3  # members that always ran together count as one
_HOST_IN_A_NAME = re.compile(r"(?i)(?<![^\W_])node[-_]?[0-9]+(?![^\W_])")  # a count of nodes is no longer in the words


class Peer(NamedTuple):
    """A trial, with its config and the labels that its peers must have too."""

    trial: Trial
    config: Config
    labels: Labels


def members_of(run: Run, across: str) -> tuple[str, ...]:
    """Names the members that a run counts for. A test of several hosts counts for each of them."""
    known = run.facts | run.labels
    if across in known:
        return (str(known[across]),)
    if across != HOST:
        return ()
    return tuple(hosts_in(known.get(HOSTS)) or dict.fromkeys(_HOST_IN_A_NAME.findall(labels.words(run.labels))))


def has_failed(run: Run) -> bool:
    """Whether a run counts as a failure. One that is cut off hung or was killed, so it does."""
    return run.status != "ok" or run.has_crashed_restart


def _labels_of_peers(config: Config, free: Sequence[str]) -> Labels:
    own = labels.without(config.labels_with_phase, free)
    if HOST in free and not config.traits.tests_hosts:
        own |= {name: _HOST_IN_A_NAME.sub("*", str(own[name])) for name in labels.MADE_OF_WORDS if name in own}
    return labels.without(own, ["result"]) if "collective" in own else own  # a test that was run again


def threshold_of(terms: Terms, metric: Metric, runs: Sequence[Run] = ()) -> float:
    percent = terms.percent_for(metric, runs)
    return (THRESHOLD_PERCENT if percent is None else percent) / 100


def entries_of(configs: Sequence[Config], across: str, metric: Metric, terms: Terms) -> list[Peer]:
    """Makes an entry for each figure and each failure of a run with a member. A crashed restart gives both."""
    free = [across, HOSTS, *terms.settings.descriptive_labels, *(TOPOLOGY if across in TOPOLOGY else ())]
    entries = []
    for config in configs:
        own = _labels_of_peers(config, free)
        for run in config.members:
            figure = run.value(metric.name, config.stat) if run.status == "ok" else None
            figure = figure if figure and figure > 0 else None
            members, threshold = members_of(run, across), threshold_of(terms, metric, [run])
            if members and figure:
                entries.append(Peer(Trial(members, figure, run, threshold), config, own))
            if members and has_failed(run):
                entries.append(Peer(Trial(members, None, run, threshold), config, own))
    return entries


def _follows_the_members(numbers: Sequence[str], entries: Sequence[Peer]) -> bool:
    """Whether the tests that have one number always share a member, as with a pair's index or a node's."""
    by_number = stats.grouped(zip(numbers, entries, strict=True))
    shared = (set.intersection(*(set(one.trial.members) for one in own)) for own in by_number.values())
    return len(by_number) > 1 and all(shared)


def _without_own_numbers(entries: Sequence[Peer], name: str) -> Iterator[Peer]:
    """Puts `*` for each number in a label's words that only says which hosts were tested."""
    pieces = (re.split(r"(\d+)", str(entry.labels.get(name, ""))) for entry in entries)
    by_words = stats.grouped((tuple(own[::2]), (own, entry)) for own, entry in zip(pieces, entries, strict=True))
    for alike in by_words.values():
        texts, own_entries = zip(*alike, strict=True)
        places = range(1, len(texts[0]), 2)
        free = {at for at in places if _follows_the_members([text[at] for text in texts], own_entries)}
        for text, entry in alike:
            value = "".join("*" if at in free else piece for at, piece in enumerate(text))
            yield entry._replace(labels=entry.labels | {name: value}) if free else entry


def _knows_its_hosts(entry: Peer) -> bool:
    """Whether a test lists all its hosts. One that died early may name only the host that failed."""
    run = entry.trial.run
    return len(hosts_in(run.facts.get(HOSTS))) == run.labels.get("nodes")


def with_peers_by_name(entries: Sequence[Peer]) -> list[Peer]:
    """Makes peers of tests that know their hosts, and are named as `pair_07` and `pair_08` are."""
    tests = list(filter(_knows_its_hosts, entries))
    others = list(filterfalse(_knows_its_hosts, entries))
    for name in labels.MADE_OF_WORDS:
        tests = list(_without_own_numbers(tests, name))
    return [*tests, *others]


def inseparable(trials: Sequence[Trial]) -> list[list[str]]:
    """Groups the members that were only ever tested together, and so cannot be told apart."""
    indices = stats.grouped((member, index) for index, trial in enumerate(trials) for member in trial.members)
    return list(stats.grouped((tuple(own), member) for member, own in indices.items()).values())


def _by_settings(peers: Sequence[Peer]) -> Iterator[tuple[Labels, list[Peer]]]:
    """Splits collectives that were given different settings, and adds those to their labels."""
    facts = [peer.trial.run.facts for peer in peers]
    differing = [name for name in peers[0].config.traits.facts_of_the_work if len({own.get(name) for own in facts}) > 1]
    keys = (tuple((name, str(own[name])) for name in differing if name in own) for own in facts)
    for key, alike in stats.grouped(zip(keys, peers, strict=True)).items():
        yield labels.completed(peers[0].labels | dict(key)), alike


def workloads_of(entries: Sequence[Peer], metric: Metric) -> list[Workload]:
    """Groups peers into workloads, keeping those with enough members.

    Each also gets the failed runs that could be of it.
    """
    failed = stats.grouped((tuple(one.labels.items()), one.trial) for one in entries if not one.trial.figure)
    measured = (one for one in entries if one.trial.figure)
    workloads = []
    for peers in stats.grouped(((*one.labels.items(), figure_kind(one.config)), one) for one in measured).values():
        for own_labels, alike in _by_settings(peers):
            trials = [one.trial for one in alike]
            groups = inseparable(trials)
            if sum(map(len, groups)) >= LEAST_MEMBERS and len(groups) >= _LEAST_APART:
                trials += [one for key, own in failed.items() if could_be(dict(key), alike[0].labels) for one in own]
                unit = unit_of(alike[0].config, metric)
                workloads.append(Workload(labels=own_labels, unit=unit, trials=trials))
    return workloads


def most_peers(entries: Sequence[Peer]) -> int:
    """Counts the members of the largest group of peers."""
    pairs = {(tuple(one.labels.items()), member) for one in entries if one.trial.figure for member in one.trial.members}
    return max(Counter(key for key, _ in pairs).values(), default=0)
