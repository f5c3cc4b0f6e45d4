"""What the verdicts leave unsaid: the doubts that they rest on, and what could not be judged."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from benchlog import stats
from benchlog.analyze.verdicts.outliers.peers import inseparable
from benchlog.analyze.verdicts.outliers.slowness import DEVIATIONS, as_speed, shortfall
from benchlog.model.collectives import listed
from benchlog.model.fleet import Trial, Workload
from benchlog.model.labels import describe, differing, only
from benchlog.model.metrics import Better
from benchlog.model.notes import OF_THE_FIGURE, Note, note
from benchlog.wording import joined, listing


def doubts_of(trials: Sequence[Trial]) -> list[Note]:
    """The warnings that a member's runs failed, or that its figures may be far off."""
    notes = (one for trial in trials for one in trial.run.notes if one.is_warning)
    return list(
        dict.fromkeys(one for one in notes if one.code in OF_THE_FIGURE or one.code in ("empty", "crashed-restart"))
    )


def on_partners(trials: Sequence[Trial], blamed: Collection[str]) -> dict[str, Note]:
    """Warns each blamed member that never ran without some other."""
    notes: dict[str, Note] = {}
    for group in inseparable(trials):
        if len(group) > 1 and group[0] in blamed:
            notes |= dict.fromkeys(group, note("inseparable", f"{listing(group, 4)} only ever ran together."))
    return notes


def _slow_together(workload: Workload, better: Better, threshold: float) -> Iterator[tuple[float, Trial]]:
    """Finds the tests of several members that are slow though none of those members is, as with a bad link."""
    trials = [(trial.figure / workload.median, trial) for trial in workload.trials if trial.figure]
    _, spread = stats.centre_and_spread(np.array([as_speed(relative, better) for relative, _ in trials]))
    for relative, trial in trials:
        is_far_off = shortfall(relative, better) > threshold and 1 - as_speed(relative, better) > DEVIATIONS * spread
        if is_far_off and len(trial.members) > 1 and not any(workload.standings[one].is_slow for one in trial.members):
            yield relative, trial


def on_links(workloads: Sequence[Workload], better: Better, threshold: float) -> list[Note]:
    """Names the slow tests that no member explains, the slowest first."""
    telling = differing(workload.labels for workload in workloads) if workloads else []
    found = []
    for workload in workloads:
        name = describe(only(workload.labels, telling))
        for relative, trial in _slow_together(workload, better, threshold):
            seen = joined(" in ", f"{listed(trial.members)} is at {relative:.0%} of the median", name)
            found.append((-shortfall(relative, better), note("slow-link", f"{seen}.")))
    return [one for _, one in sorted(found, key=lambda pair: pair[0])]
