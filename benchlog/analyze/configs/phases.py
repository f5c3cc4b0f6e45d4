"""Where a step's time went: the timers that hold no others, and what is left of the step."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from benchlog import stats
from benchlog.model.evidence import DATA, Nesting, Timers
from benchlog.model.results import Run

OTHER = "other"

Phases = dict[str, float]
"""In ms a step."""


class TimedStep(NamedTuple):
    timers: Timers
    step_ms: float


def timed_step(runs: Sequence[Run]) -> TimedStep:
    """Gives the median of each timer and of the step time, over the runs that have timers."""
    timed = [(run.evidence.timers, run.latency_ms["mean"]) for run in runs if run.evidence and run.evidence.timers.ms]
    if not timed:
        return TimedStep(Timers(), 0)
    names = dict.fromkeys(name for timers, _ in timed for name in timers.ms)
    medians = {name: stats.median_of_known(timers.ms.get(name, 0) for timers, _ in timed) or 0 for name in names}
    return TimedStep(Timers(medians, timed[0][0].nesting), stats.median_of_known(ms for _, ms in timed) or 0)


def _inside(holder: str, nesting: Nesting, phases: Phases) -> list[str]:
    globs = nesting.holds.get(holder, ())
    return [name for name in phases if name != holder and any(fnmatchcase(name, glob) for glob in globs)]


def _open_holder(holder: str, steps: Sequence[TimedStep], all_phases: Sequence[Phases]) -> None:
    """Stops a timer and those inside it from counting twice.

    Where every side times the outer one's own work apart, as with `bwd_inner`, the inner timers replace it. Otherwise
    it stays, less the inner ones that both sides have.
    """
    sides = [(step.timers.nesting, own) for step, own in zip(steps, all_phases, strict=True) if holder in own]
    insides = [_inside(holder, nesting, own) for nesting, own in sides]
    has_own_work = all(set(nesting.holds.get(holder, ())[:1]) & own.keys() for nesting, own in sides)
    for (_, own), inside in zip(sides, insides, strict=True):
        if has_own_work:
            del own[holder]
            continue
        for name in inside:
            if all(name in other for other in insides):
                own[holder] = max(0, own[holder] - own[name])
            else:
                del own[name]


def _take_out_overlaps(steps: Sequence[TimedStep], all_phases: Sequence[Phases]) -> None:
    """Subtracts a timer from one that may hold it, where the timers add up to more than the step."""
    if all(sum(own.values()) <= step.step_ms for step, own in zip(steps, all_phases, strict=True)):
        return
    for step, own in zip(steps, all_phases, strict=True):
        for holder, name in step.timers.nesting.may_hold.items():
            if own.get(holder, 0) > own.get(name, 0):
                own[holder] -= own.get(name, 0)


def phases_of(steps: Sequence[TimedStep]) -> list[Phases]:
    """The same phases for each step, so that they can be compared. Empty where they share no timer.

    A timer that one side lacks took no time there, unless the sides share only the data time.
    """
    all_phases = [dict(step.timers.ms) for step in steps]
    for holder in dict.fromkeys(holder for step in steps for holder in step.timers.nesting.holds):
        _open_holder(holder, steps, all_phases)
    _take_out_overlaps(steps, all_phases)
    names = list(dict.fromkeys(name for own in all_phases for name in own))
    shared = [name for name in names if all(name in own for own in all_phases)]
    if not shared:
        return [{} for _ in steps]
    if shared == [DATA]:
        names = shared
    result = [{name: own.get(name, 0.0) for name in names if name != OTHER} for own in all_phases]
    return [own | {OTHER: max(0.0, step.step_ms - sum(own.values()))} for step, own in zip(steps, result, strict=True)]
