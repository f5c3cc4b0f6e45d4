"""When two accounts of a run's speed agree, such as its logged step times and its timestamps."""

import math

TOLERANCE = 0.1  # a judgement. At 20%, an MMEngine run whose timestamps contradict its logged times loses its warning
LEAST_TICKS = 3
"""A clock that advances by fewer can time nothing."""
TICKS_OF_ERROR = 1.5  # rounding both ends of a span moves it by up to one tick. The other half is a margin
# LeRobot prints `step 12K`, and step times are off by the share that rounding has in the gap between two lines. So
# much, half the tolerance, is accepted of any rounded counter or clock.
MOST_ROUNDING_SHARE = 0.05
BURST_SHARE = 0.05  # a judgement: lines that come twenty times faster than their steps were held back by a buffer
LEAST_SHARE_IN_STEPS = 0.2  # a judgement: evaluation and saving may take most of a short run
FAR_APART = 10
"""Witnesses that differ by this factor do not time the same thing. No pause or rounding explains so much."""


def is_near(ratio: float) -> bool:
    """Whether the ratio of two accounts of one speed is close enough to 1 for them to confirm each other."""
    return abs(ratio - 1) <= TOLERANCE


def clock_error_s(resolution_s: float, spans: int = 1) -> float:
    """How far a clock's rounding may move the sum of so many spans."""
    return TICKS_OF_ERROR * resolution_s * math.sqrt(spans)


def agrees_with_clock(claimed_s: float, elapsed_s: float, error_s: float) -> bool | None:
    """Whether the clock confirms the time that a log claims. None where they differ by no more than its error."""
    if is_near(elapsed_s / claimed_s):
        return True
    return None if abs(elapsed_s - claimed_s) <= error_s else False
