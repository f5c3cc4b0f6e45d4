"""Telling a running mean (the mean of all steps so far) from a value that covers only the last interval."""

import math
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.stats import Floats

LEAST_MOVES_TO_SETTLE = 12  # so that the first quarter has three moves to take a median of
_LEAST_MOVES = 3  # with one, a public MXNet log is no longer read
_CLEAR_LOG_ODDS = 5  # odds of about 150 to 1. At 10, a public log's own rates are taken for a running mean
_CLEARLY_BETTER = 3  # a judgement: one reading's squared error must be three times the other's
_SHARE_OF_ONE_JUMP = 0.3  # a judgement: one change that makes up so much of all is a new level, and no jitter
# At 5, a public log's own rates, which dip by 4% at every eighth line, move like a running mean.
_PLAUSIBLE_FACTOR = 2
# Allows for rounding and stalls. At 0.8, a public log is undone into a rate eight times as high.
_LEAST_SHARE_PLAUSIBLE = 0.9
# A running mean moves by 1 ÷ the step, so its early moves are about six times its late ones. Half allows for noise.
_SETTLING = 3


class Moves(NamedTuple):
    """How a logged step time changes from each line to the next, with the step count at both.

    The time may be 1 ÷ a rate.
    """

    time_before: Floats
    time: Floats
    steps_before: Floats
    steps: Floats

    @property
    def gaps(self) -> Floats:
        return self.steps - self.steps_before

    @property
    def undone(self) -> Floats:
        """The time that the steps between two lines took each, if the logged time is a running mean."""
        return (self.time * self.steps - self.time_before * self.steps_before) / self.gaps


def by_clock(moves: Moves, elapsed_s: Floats, resolution_s: float, *, are_seconds: bool = True) -> bool | None:
    """Whether the timestamps show the logged times to be a running mean.

    None where they fit both readings or neither. 1 ÷ a rate is not in seconds, so only its ups and downs are compared.
    """
    known = ~np.isnan(elapsed_s)

    def error(time: Floats) -> float:
        claimed = (time * moves.gaps)[known]
        if not are_seconds:
            claimed = claimed * stats.total(elapsed_s[known]) / (stats.total(claimed) or math.nan)
        return stats.total(np.cumsum(claimed - elapsed_s[known]) ** 2)

    running_error, interval_error = error(moves.undone), error(moves.time)
    least, most = sorted((running_error, interval_error))
    is_clear = most > _CLEARLY_BETTER * least + 2 * resolution_s**2
    return running_error < interval_error if is_clear else None


def _favours_intervals(offsets: Floats, undone_offsets: Floats, magnification: Floats) -> bool:
    """Whether the logged times are far more likely to be each interval's own than a running mean.

    Undoing a running mean magnifies its jitter by a known factor. This is a likelihood ratio test, with Laplace noise,
    of the deviations as they are logged against those after undoing.
    """
    size, undone_size = stats.total(np.abs(offsets)), stats.total(np.abs(undone_offsets))
    if not size or not undone_size:
        return False
    log_odds = len(magnification) * math.log(undone_size / size) - stats.total(np.log(magnification))
    return log_odds > _CLEAR_LOG_ODDS


def _moves_like_intervals(moves: Moves) -> bool:
    """Whether the times keep their jitter, or jump to a level and stay there. A running mean does neither."""
    time, undone, magnification = moves.time, moves.undone, moves.steps / moves.gaps
    if _favours_intervals(time - stats.median(time), undone - stats.median(undone), magnification):
        return True
    changes = np.diff(time)
    is_one_jump = np.abs(changes).max() > _SHARE_OF_ONE_JUMP * stats.total(np.abs(changes))
    return bool(is_one_jump) and _favours_intervals(changes, np.diff(undone), magnification)


def _settles(moves: Moves) -> bool:
    """Whether the times move less and less, and undoing them gives plausible ones."""
    count, sizes, undone = len(moves.time), np.abs(moves.time - moves.time_before), moves.undone
    usual = stats.median(undone)
    is_plausible = (undone > usual / _PLAUSIBLE_FACTOR) & (undone < _PLAUSIBLE_FACTOR * usual)
    if np.mean(is_plausible) < _LEAST_SHARE_PLAUSIBLE:
        return False
    return stats.median(sizes[: count // 4]) > _SETTLING * stats.median(sizes[count // 2 :])


def is_running_mean(moves: Moves, *, expected: bool) -> bool:
    """Whether the times move as a running mean does; `expected` where that cannot be decided."""
    count = len(moves.time)
    if count - np.count_nonzero(moves.undone <= 0) < _LEAST_SHARE_PLAUSIBLE * count:
        return False
    if count >= _LEAST_MOVES and _moves_like_intervals(moves):
        return False
    return expected or (count >= LEAST_MOVES_TO_SETTLE and _settles(moves))
