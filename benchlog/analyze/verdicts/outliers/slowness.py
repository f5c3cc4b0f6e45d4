"""Which members of a workload are slow: beyond the threshold, and beyond what its noise explains."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.verdicts.outliers.failures import chance_of
from benchlog.analyze.verdicts.outliers.noise import far_above, far_below
from benchlog.analyze.verdicts.outliers.peers import inseparable
from benchlog.model.fleet import Standing, Trial, Workload
from benchlog.model.metrics import Better

_FALSE_ALARMS = 0.03
"""The level of the test over a whole fleet. Testing suspects together adds a little, and the aim is 5% at most."""
# By custom. In real tests of pairs, one in eight is slow with no slow host, and in a small fleet several of those
# often fall on one host. A lower level would miss more hosts that are slow with only most of their partners.
_BAD_LUCK = 0.05


def shortfall(relative: float, better: Better) -> float:
    """How much worse than the median a figure is, as a share of that median."""
    return 1 - relative if better == "higher" else relative - 1


def as_speed(relative: float, better: Better) -> float:
    """Turns a figure's ratio to the median into a ratio of speeds.

    Noise is judged in those, since times have a long tail.
    """
    return relative if better == "higher" else 1 / relative


def _median(trials: Sequence[Trial]) -> float:
    return stats.median_of_known(trial.figure for trial in trials) or 0


class _Figures:
    """The figures of one workload's members. A member that is in every test has none, since nothing shows its part."""

    def __init__(self, trials: Sequence[Trial], better: Better) -> None:
        self.trials, self.better = trials, better
        by_member = stats.grouped((member, trial) for trial in trials for member in trial.members)
        self.own = {name: own for name, own in by_member.items() if len(own) < len(trials)}
        self.thresholds = {
            name: stats.median_of_known(one.threshold for one in own) or 0 for name, own in self.own.items()
        }
        self.best = {name: self._with_best_partners(own) for name, own in self.own.items()}
        usual_best = stats.median_of_known(self.best.values()) or 0
        never_fast = {
            name for name, best in self.best.items() if shortfall(best / usual_best, better) > self.thresholds[name]
        }
        self.values = {name: _median(self.without(name, never_fast)) for name in self.own}
        self.median = stats.median_of_known(self.values.values()) or 0

    def _with_best_partners(self, own: Sequence[Trial]) -> float:
        figures = map(_median, stats.grouped((trial.members, trial) for trial in own).values())
        return max(figures) if self.better == "higher" else min(figures)

    def without(self, name: str, slow: Collection[str]) -> list[Trial]:
        """A member's tests without a slow partner, or all its tests if each has one."""
        own = self.own[name]
        return [one for one in own if all(other == name or other not in slow for other in one.members)] or own

    def is_beyond(self, name: str, figure: float | None) -> bool:
        return bool(figure and shortfall(figure / self.median, self.better) > self.thresholds[name])

    def speeds(self, figures: Mapping[str, float], names: Collection[str]) -> dict[str, float]:
        return {name: as_speed(figures[name] / self.median, self.better) for name in names}


def _is_to_blame(name: str, figures: _Figures, standing_out: set[str]) -> bool:
    """Whether a member that stands out is slow by itself, and not by its partners or by bad luck with its links."""
    own = figures.without(name, standing_out)
    if not figures.is_beyond(name, _median(own)):  # in a ring of pairs, a slow member drags down its neighbours
        return False
    others = [trial for trial in figures.trials if standing_out.isdisjoint(trial.members)]
    slow, others_slow = (sum(figures.is_beyond(name, trial.figure) for trial in part) for part in (own, others))
    if slow == len(own) or not others_slow:
        return True
    return chance_of(slow, len(own), slow + others_slow, len(own) + len(others)) < _BAD_LUCK


def judged(workload: Workload, better: Better, chance: float) -> Workload:
    """Gives each member its standing. `chance` is how often noise alone may make one member slow."""
    trials = [trial for trial in workload.trials if trial.figure]
    figures = _Figures(trials, better)
    groups = {group[0]: group for group in inseparable(trials) if group[0] in figures.own}
    least_noise = stats.resolution_of(np.array([trial.figure for trial in trials])) / 2 / figures.median

    suspects = {name for name in groups if figures.is_beyond(name, figures.values[name])}
    standing_out = far_below(figures.speeds(figures.values, groups), suspects, least_noise, chance)
    standing_out = {member for name in standing_out for member in groups[name]}
    slow = {name for name in standing_out if _is_to_blame(name, figures, standing_out)}

    best = figures.speeds(figures.best, [name for name in groups if name not in standing_out])
    usual_best = stats.median_of_known(best.values()) or 0
    leading = {name for name, speed in best.items() if speed / usual_best - 1 > figures.thresholds[name]}
    leads = {member: best[name] for name in far_above(best, leading, least_noise, chance) for member in groups[name]}

    standings = {
        name: Standing(value, value / figures.median, figures.is_beyond(name, value), name in slow, leads.get(name))
        for name, value in figures.values.items()
    }
    failures = Counter(member for trial in workload.trials if not trial.figure for member in trial.members)
    return replace(workload, median=figures.median, standings=standings, failures=failures)


def chance_for(workloads: Sequence[Workload], metrics: int = 1) -> float:
    """How often noise may make one member slow. The more members, workloads and metrics, the clearer a gap must be."""
    cases = sum(len(inseparable([one for one in workload.trials if one.figure])) for workload in workloads)
    return _FALSE_ALARMS / max(1, cases * metrics)
