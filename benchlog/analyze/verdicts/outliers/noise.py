"""Which speeds lie further from those of the other members than their noise explains."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from benchlog import stats
from benchlog.distributions import t_tail
from benchlog.model.fleet import THRESHOLD_PERCENT

DEVIATIONS = 3  # by custom. benchmarks/outliers.py measures the false alarms
_LEAST_PEERS = 2  # the fewest that have a spread
_FAR_FASTER = THRESHOLD_PERCENT / 100  # a smaller lead is as little as a loss that passes by default


def _stands_out(speed: float, peers: Sequence[float], least_noise: float, chance: float) -> bool:
    """Whether a speed lies below the prediction interval of the peers, which a healthy member leaves by `chance`."""
    if len(peers) < _LEAST_PEERS:
        return False
    noise = max(float(np.std(peers, ddof=1)), least_noise) * math.sqrt(1 + 1 / len(peers))
    gap = stats.mean(peers) - speed
    return gap > 0 and (noise == 0 or t_tail(gap / noise, len(peers) - 1) < chance)


def _lowest_apart(
    speeds: Mapping[str, float], suspects: Collection[str], least_noise: float, chance: float
) -> set[str]:
    """Finds the largest set of suspects that all lie below the others.

    Tested one by one, they would hide each other.
    """
    ordered = sorted(speeds, key=speeds.__getitem__)
    lowest = [name for name in ordered if name in suspects]
    for count in range(len(lowest), 0, -1):
        apart = set(lowest[:count])
        peers = [speeds[name] for name in ordered if name not in apart]
        if _stands_out(speeds[lowest[count - 1]], peers, least_noise, chance):
            return apart
    return set()


def far_below(speeds: Mapping[str, float], suspects: Collection[str], least_noise: float, chance: float) -> set[str]:
    """Finds the suspects that are slow beyond the noise.

    A member far faster than the rest would hide them, and is left out.
    """
    centre, spread = stats.centre_and_spread(np.array(list(speeds.values())))
    ceiling = centre + max(_FAR_FASTER, 2 * DEVIATIONS * spread)
    usual = {name: speed for name, speed in speeds.items() if speed <= ceiling}
    return _lowest_apart(
        usual, {name for name in suspects if 1 - speeds[name] > DEVIATIONS * spread}, least_noise, chance
    )


def far_above(speeds: Mapping[str, float], suspects: Collection[str], least_noise: float, chance: float) -> set[str]:
    """Finds the suspects that are fast beyond the noise.

    They may be the healthy half of a fleet, whose MAD is then the gap itself, so none is asked for.
    """
    return _lowest_apart({name: -speed for name, speed in speeds.items()}, suspects, least_noise, chance)
