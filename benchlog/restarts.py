"""Whether a job was started again. Text logs, tables, event files and bars all ask here.

A new attempt begins where the counter goes back, or where the job announces its start again after a long gap.
"""

import numpy as np

from benchlog.stats import Flags, Floats

# Two ranks that share a file repeat half of all lines. A quarter allows for lost lines.
_LEAST_SHARE_OF_REPEATS = 0.25
# A judgement: ranks lose some lines, and one of them may die early.
_LEAST_SHARE_OF_RANKS = 0.75
# A judgement. A job that waits in a queue or for a person is away for longer, and one that saves mostly is not.
_LONG_GAP_S = 600
# Where lines are far apart anyway, one lost line doubles the gap.
_LONG_GAP_IN_USUAL_GAPS = 3


def goes_back(counter: Floats) -> Flags:
    """Tells for each value but the first whether the counter has gone back, as from 500 to 1 or to 400.

    Ranks that share a file repeat every step, and one may be a line behind: `5 5 6 5 6 6`. That does not count.
    """
    falls: Flags = counter[1:] < counter[:-1]
    if not falls.any():
        return falls
    moves = np.diff(np.unique(counter, return_inverse=True)[1])
    is_shared = np.count_nonzero(moves == 0) >= _LEAST_SHARE_OF_REPEATS * len(counter)
    return moves < -1 if is_shared else falls


def attempt_starts(counter: Floats) -> list[int]:
    """The index of each attempt's first value."""
    return [0, *(np.flatnonzero(goes_back(counter)) + 1).tolist()]


def returns_to_start(counter: Floats) -> Flags:
    """Tells where a counter falls by half or more, as it does when an epoch begins. A rank that lags falls less."""
    return (counter[1:] < counter[:-1]) & (counter[1:] <= counter[:-1] / 2)


def goes_back_more_than_reruns(counter: Floats) -> bool:
    """Whether the counter goes back more often than any one step is printed, which reruns from the start cannot do."""
    _, places, counts = np.unique(counter, return_inverse=True, return_counts=True)
    return bool(np.count_nonzero(np.diff(places) < -1) > counts.max())


def steps_of_all_ranks(counter: Floats) -> Floats:
    """The steps that come as often as there are ranks. None do unless that is so for the first and for most others."""
    steps, counts = np.unique(counter, return_counts=True)
    is_full = counts >= max(2, _LEAST_SHARE_OF_RANKS * counts.max())
    return steps[is_full] if is_full[0] and is_full.mean() >= _LEAST_SHARE_OF_RANKS else steps[:0]


def long_gap_s(usual_gap_s: float = 0) -> float:
    """The time without a step after which a job that announces its start has been started again."""
    return max(_LONG_GAP_S, _LONG_GAP_IN_USUAL_GAPS * usual_gap_s)
