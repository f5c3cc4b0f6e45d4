"""The mean of each timer in a step, inside the window."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.model.evidence import LoggedTimers, Timers
from benchlog.model.readings import Attempts
from benchlog.model.records import Records

_SHARE_OF_A_REGULAR_TIMER = 0.75  # a judgement: one that runs every second step is well under it
# A judgement: timers overlap a little, while a sum over several steps is at least twice the step.
_MOST_SHARE_OF_THE_STEP = 1.25


class WindowPlace(NamedTuple):
    """Where the window lies in the file that leads: the positions of its records, and of those on either side."""

    before: float
    first: float
    last: float
    after: float


def place_of(records: Records, start: int, stop: int, attempts: Attempts) -> WindowPlace | None:
    """Finds where the window lies in the leading file. A first line that only starts the clock counts as warm-up."""
    is_of_lead = np.full(len(records), True) if records.file is None else records.file == 0
    parts = (slice(start), slice(start, stop), slice(stop, None))
    earlier, inside, later = (records.position[part][is_of_lead[part]] for part in parts)
    if not len(inside):
        return None
    opening = attempts.first_step if attempts.first_step < inside.min() else attempts.header
    return WindowPlace(earlier.max(initial=opening), inside.min(), inside.max(), later.min(initial=math.inf))


def _inside(timers: LoggedTimers, place: WindowPlace) -> dict[str, stats.Floats]:
    low, high = (place.before, place.last) if timers.precede else (place.first, place.after)
    values = {name: one.ms[(low <= one.positions) & (one.positions < high)] for name, one in timers.series.items()}
    return {name: own for name, own in values.items() if own.any()}


def _means(values: dict[str, stats.Floats]) -> tuple[dict[str, float], int]:
    """Averages each timer over the printouts, and counts those.

    One that most lack did not run then; one that few lack was damaged.
    """
    printouts = sorted(map(len, values.values()))[len(values) // 2]
    means = {}
    for name, own in values.items():
        is_regular = len(own) >= _SHARE_OF_A_REGULAR_TIMER * printouts
        means[name] = stats.total(own) / (len(own) if is_regular else printouts)
    return means, printouts


def _divisor(timers: LoggedTimers, means: dict[str, float], step_ms: float, steps_a_printout: float) -> float | None:
    """Finds what to divide the timers by to get ms in one step: they may be sums over several. None if nothing fits."""
    if not timers.may_add_up:
        return 1
    total_ms = sum(ms for name, ms in means.items() if name not in timers.nesting.holds)
    divisors = [1, steps_a_printout] if timers.have_unit else [1, steps_a_printout, 1000, 1000 * steps_a_printout]
    return next((one for one in divisors if total_ms / one <= _MOST_SHARE_OF_THE_STEP * step_ms), None)


def timers_in(logged: Sequence[LoggedTimers], place: WindowPlace, step_ms: float, steps: int) -> Timers:
    """Averages the timers inside the window, using the first producer whose timers can be parts of the step."""
    for timers in logged:
        if values := _inside(timers, place):
            means, printouts = _means(values)
            if divisor := _divisor(timers, means, step_ms, steps / printouts):
                return Timers({name: ms / divisor for name, ms in means.items()}, timers.nesting)
    return Timers()
