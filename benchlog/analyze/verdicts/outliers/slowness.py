"""Which members of a workload are slow: beyond the threshold, and beyond what its noise explains."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.verdicts.outliers.peers import inseparable
from benchlog.model.fleet import Standing, Trial, Workload
from benchlog.model.metrics import Better

DEVIATIONS = 3  # by custom. benchmarks/outliers.py measures the false alarms
_FALSE_ALARMS = 0.03
"""The level of the test over a whole fleet. Testing suspects together adds a little, and the aim is 5% at most."""
_LEAST_PEERS = 2  # the fewest that have a spread
_FAR_FASTER = 0.05  # the default threshold of outliers


def shortfall(relative: float, better: Better) -> float:
    """How much worse than the median a figure is, as a share of that median."""
    return 1 - relative if better == "higher" else relative - 1


def as_speed(relative: float, better: Better) -> float:
    """Turns a figure's ratio to the median into a ratio of speeds.

    Noise is judged in those, since times have a long tail.
    """
    return relative if better == "higher" else 1 / relative


def _stands_out(speed: float, peers: Sequence[float], least_noise: float, chance: float) -> bool:
    """Whether a speed lies below the prediction interval of the peers, which a healthy member leaves by `chance`."""
    from scipy.special import stdtrit

    if len(peers) < _LEAST_PEERS:
        return False
    noise = max(float(np.std(peers, ddof=1)), least_noise) * math.sqrt(1 + 1 / len(peers))
    return bool(speed < stats.mean(peers) + stdtrit(len(peers) - 1, chance) * noise)


def _medians(trials: Sequence[Trial]) -> dict[str, float]:
    figures = stats.grouped((member, trial.figure) for trial in trials for member in trial.members)
    return {member: stats.median_of_known(own) or 0 for member, own in figures.items()}


def _beyond_noise(speeds: Mapping[str, float], suspects: set[str], least_noise: float, chance: float) -> set[str]:
    """Finds the largest set of suspects that all lie below what the other members' noise explains.

    Tested one by one, they would hide each other. So would a member that is far faster than the rest, which is left
    out.
    """
    centre, spread = stats.centre_and_spread(np.array(list(speeds.values())))
    ceiling = centre + max(_FAR_FASTER, 2 * DEVIATIONS * spread)
    ordered = sorted((name for name in speeds if speeds[name] <= ceiling), key=speeds.__getitem__)
    far_below = [name for name in ordered if name in suspects and 1 - speeds[name] > DEVIATIONS * spread]
    for count in range(len(far_below), 0, -1):
        peers = [speeds[name] for name in ordered[count:]]
        if _stands_out(speeds[far_below[count - 1]], peers, least_noise, chance):
            return set(far_below[:count])
    return set()


def judged(workload: Workload, better: Better, threshold: float, chance: float) -> Workload:
    """Gives each member its standing. `chance` is how often noise alone may make one member slow."""
    trials = [trial for trial in workload.trials if trial.figure]
    medians = _medians(trials)

    def is_beyond(value: float) -> bool:
        return shortfall(value / workload.median, better) > threshold

    groups = {group[0]: group for group in inseparable(trials)}
    speeds = {name: as_speed(medians[name] / workload.median, better) for name in groups}
    suspects = {name for name in groups if is_beyond(medians[name])}
    last_digit = stats.resolution_of(np.array([trial.figure for trial in trials]))
    standing_out = _beyond_noise(speeds, suspects, last_digit / 2 / workload.median, chance) if suspects else set()

    # In a ring of pairs, a slow member drags down its neighbours, whose other tests clear them.
    alone = _medians([trial for trial in trials if len(standing_out.intersection(trial.members)) == 1])
    slow = {member for name in standing_out if is_beyond(alone.get(name, medians[name])) for member in groups[name]}
    standings = {
        name: Standing(value, value / workload.median, is_beyond(value), name in slow)
        for name, value in medians.items()
    }
    failures = Counter(member for trial in workload.trials if not trial.figure for member in trial.members)
    return replace(workload, standings=standings, failures=failures)


def all_judged(workloads: Sequence[Workload], better: Better, threshold: float) -> list[Workload]:
    """Judges the workloads together. The more members and workloads, the clearer each gap must be."""
    cases = sum(len(inseparable([one for one in workload.trials if one.figure])) for workload in workloads)
    return [judged(workload, better, threshold, _FALSE_ALARMS / cases) for workload in workloads]
