"""Which members never ran, lost a GPU, or have clearly more failed runs than the others."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from benchlog import stats
from benchlog.analyze.verdicts.outliers.peers import Peer
from benchlog.model import labels
from benchlog.model.fleet import Trial, Workload
from benchlog.model.notes import Note, note
from benchlog.wording import counted

_FALSE_ALARMS = 0.05  # far fewer come of it, since failures are whole numbers
_OF_THE_SIZE = (*labels.TOPOLOGY, "global_batch", "dp")
"""The labels that change with the count of GPUs, so that a node that lost one differs from its peers in these."""


def _once_for_each_launch(trials: Sequence[Trial]) -> list[Trial]:
    """Counts the tests of the same several hosts in one file as one, since they fail together."""
    alone = [trial for trial in trials if len(trial.members) == 1]
    launches = stats.grouped(((one.run.path, one.members), one) for one in trials if len(one.members) > 1)
    return [*alone, *(min(own, key=lambda trial: trial.figure or 0) for own in launches.values())]


def _log_choices(of: int, taken: int) -> float:
    return math.lgamma(of + 1) - math.lgamma(taken + 1) - math.lgamma(of - taken + 1)


def chance_of(failed: int, runs: int, all_failed: int, all_runs: int) -> float:
    """How often so many of all the failures, or more, would fall on a member's runs by chance: Fisher's exact test."""
    ways = (
        _log_choices(all_failed, count) + _log_choices(all_runs - all_failed, runs - count)
        for count in range(failed, min(runs, all_failed) + 1)
    )
    return math.fsum(math.exp(own - _log_choices(all_runs, runs)) for own in ways)


def _most_failing(trials: Sequence[Trial], chance: float) -> set[str]:
    """Finds the members whose failures are the least likely to be bad luck, if that likelihood is below `chance`."""
    runs = Counter(member for trial in trials for member in trial.members)
    failed = Counter(member for trial in trials if not trial.figure for member in trial.members)
    all_failed = sum(not trial.figure for trial in trials)
    chances = {member: chance_of(count, runs[member], all_failed, len(trials)) for member, count in failed.items()}
    least = min(chances.values(), default=1)
    return {member for member, own in chances.items() if own == least and own < chance}


def _never_ran(trials: Sequence[Trial]) -> set[str]:
    """Finds the members that have only failures, where another has a figure. One failure is enough for that."""
    members = {member for trial in trials for member in trial.members}
    have_run = {member for trial in trials if trial.figure for member in trial.members}
    return members - have_run if have_run else set()


def short_of_gpus(entries: Sequence[Peer], workloads: Sequence[Workload]) -> dict[str, Note]:
    """Finds the members that have no peers because they ran on fewer GPUs than most, as a node that lost one does."""

    def at_any_size(entry: Peer) -> Hashable:
        of_names = labels.MADE_OF_WORDS if entry.config.traits.tests_hosts else ()  # which may repeat the size
        return len(entry.trial.members), *labels.without(entry.labels, (*_OF_THE_SIZE, *of_names)).items()

    judged = {(name, workload.labels.get("gpus")) for workload in workloads for name in workload.standings}
    sized = [(entry, gpus) for entry in entries if entry.trial.figure and (gpus := labels.count(entry.labels, "gpus"))]
    notes = {}
    for alike in stats.grouped((at_any_size(one[0]), one) for one in sorted(sized, key=lambda one: one[1])).values():
        largest = {name: (gpus, entry.trial.run) for entry, gpus in alike for name in entry.trial.members}
        usual, count = Counter(gpus for gpus, _ in largest.values()).most_common(1)[0]
        for name, (gpus, run) in largest.items():
            if gpus < usual and count > len(largest) / 2 and (name, gpus) not in judged:
                notes[name] = note(
                    "fewer-gpus", f"{name} ran on {counted(gpus, 'GPU')}, and its peers on {usual}.", run.path
                )
    return notes


def failing_members(trials: Sequence[Trial], slow: Collection[str]) -> set[str]:
    """Finds the members that fail too often.

    Once one is blamed, the runs that it took part in say nothing of the others.
    """
    chance = _FALSE_ALARMS / len({member for trial in trials for member in trial.members})
    launches = _once_for_each_launch(trials)
    blamed = {*slow, *_never_ran(trials)}
    while more := _most_failing([one for one in launches if blamed.isdisjoint(one.members)], chance):
        blamed |= more
    return blamed.difference(slow)
