"""What the verdicts leave unsaid: the doubts that they rest on, and what could not be judged."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from benchlog import stats
from benchlog.analyze.verdicts.outliers.noise import DEVIATIONS
from benchlog.analyze.verdicts.outliers.slowness import as_speed, shortfall
from benchlog.model.collectives import listed
from benchlog.model.fleet import Trial, Workload
from benchlog.model.labels import describe, differing, natural, only
from benchlog.model.metrics import Better
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run
from benchlog.wording import joined, listing


def warnings_of(runs: Sequence[Run], configs: Sequence[Config]) -> list[Note]:
    """The warnings of these runs, and those of their configs that say more."""
    of_configs = (one for config in configs for one in config.notes if one.code in ("noisy-repeats", "merged"))
    return list(dict.fromkeys(one for one in chain(*(run.notes for run in runs), of_configs) if one.is_warning))


def on_partners(trials: Sequence[Trial], blamed: set[str]) -> dict[str, Note]:
    """Warns each blamed member that never ran without another that is blamed."""
    of_blamed = stats.grouped((name, trial) for trial in trials for name in blamed.intersection(trial.members))
    notes = {}
    for name, own in of_blamed.items():
        partners = [blamed.intersection(trial.members) - {name} for trial in own]
        if all(partners):
            others = listing(sorted(set.union(*partners), key=natural), 4, "or")
            notes[name] = note("inseparable", f"{name} never ran without {others}.")
    return notes


def _names(workloads: Sequence[Workload], metric_name: str) -> list[str]:
    """Words what tells each workload from the others, if anything does."""
    telling = differing(workload.labels for workload in workloads) if workloads else []
    return [joined(" · ", describe(only(workload.labels, telling)), metric_name) for workload in workloads]


def on_standings(workloads: Sequence[Workload], metric_name: str) -> dict[str, list[Note]]:
    """Gives each member's warnings that its figure hides a loss, or lies far above the others'."""
    notes = []
    for workload, where in zip(workloads, _names(workloads, metric_name), strict=True):
        for name, standing in workload.standings.items():
            if loss := standing.hidden_loss:
                notes.append((name, note(loss.code, f"{joined(' in ', loss.seen, where)}.", advice=loss.advice)))
            if standing.lead:
                seen = joined(" in ", f"{name} reaches {standing.lead:.0%} of the median speed", where)
                notes.append((name, note("far-above", f"{seen}.")))
    return stats.grouped(notes)


def _slow_together(workload: Workload, better: Better, blamed: set[str]) -> Iterator[tuple[float, Trial]]:
    """Finds the tests of several members that are slow though none of those members is blamed, as with a bad link."""
    trials = [(trial.figure / workload.median, trial) for trial in workload.trials if trial.figure]
    _, spread = stats.centre_and_spread(np.array([as_speed(relative, better) for relative, _ in trials]))
    for relative, trial in trials:
        is_far_off = (
            shortfall(relative, better) > trial.threshold and 1 - as_speed(relative, better) > DEVIATIONS * spread
        )
        if is_far_off and len(trial.members) > 1 and blamed.isdisjoint(trial.members):
            yield relative, trial


def on_links(workloads: Sequence[Workload], better: Better, blamed: set[str], metric_name: str) -> list[Note]:
    """Names the slow tests that no member explains, the slowest first."""
    found = []
    for workload, name in zip(workloads, _names(workloads, metric_name), strict=True):
        for relative, trial in _slow_together(workload, better, blamed):
            seen = joined(" in ", f"{listed(trial.members)} is at {relative:.0%} of the median", name)
            found.append((-shortfall(relative, better), note("slow-link", f"{seen}.")))
    return [one for _, one in sorted(found, key=lambda pair: pair[0])]
