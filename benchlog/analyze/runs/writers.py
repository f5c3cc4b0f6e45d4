"""Signs that one place holds the steps of several runs: a second writer in a file, or event files that overlap."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from benchlog import agreement, stats
from benchlog.model.notes import Note, note
from benchlog.model.readings import Reading
from benchlog.model.records import Records
from benchlog.stats import Floats

_LEAST_REPEATED_STEPS = 3  # a judgement: a line or two are repeated by chance
_MOST_LOSS_RATIO = 1.5  # a judgement: the ranks of one job have other batches, and so other losses
_LEAST_CLOCKED_S = 10  # a clock in whole seconds is then right to the tolerance
_NEARLY_ALWAYS = 0.9  # a judgement: by chance it would be a half


def _differing_values(records: Records) -> Iterator[tuple[str, float, float]]:
    """Where most steps are printed twice, finds what differs throughout between their first and their last lines.

    Gives its name, such as `loss`, and its usual value in each.
    """
    order = records.order()
    _, firsts = np.unique(order, return_index=True)
    lasts = len(order) - 1 - np.unique(order[::-1], return_index=True)[1]
    repeated = firsts != lasts
    if np.count_nonzero(repeated) < max(_LEAST_REPEATED_STEPS, len(firsts) / 2):
        return
    if records.clock_s is not None:
        first_s, last_s = (float(np.ptp(records.clock_s[lines[repeated]])) for lines in (firsts, lasts))
        if min(first_s, last_s) > _LEAST_CLOCKED_S and not agreement.is_near(first_s / last_s):
            yield "length in seconds", first_s, last_s
    loss = next((values for metric, values in records.metrics.items() if metric.name == "loss"), None)
    for name, values in {"rate": records.rate, "step time": records.step_time_s, "loss": loss}.items():
        if values is None:
            continue
        first, last = values[firsts[repeated]], values[lasts[repeated]]
        known = (first > 0) & (last > 0)
        ratios = np.maximum(first, last)[known] / np.minimum(first, last)[known]
        limit = _MOST_LOSS_RATIO if name == "loss" else 1 + agreement.TOLERANCE
        if len(ratios) and stats.median(ratios) > limit and _keep_apart(first[known], last[known]):
            yield name, stats.median(first[known]), stats.median(last[known])


def _keep_apart(first: Floats, last: Floats) -> bool:
    """Whether one writer's values are nearly always the higher. Those of one job's ranks differ by chance."""
    return bool(max(np.mean(first > last), np.mean(first <= last)) >= _NEARLY_ALWAYS)


def _second_writer(reading: Reading) -> Note | None:
    for records in reading.ranks:
        if records.retry is None:  # no step comes twice
            continue
        for name, first, last in _differing_values(records):
            seen = f"Its steps come more than once: first with a {name} near {first:,.4g}, last with {last:,.4g}."
            return note("several-runs", seen, reading.source.path)
    return None


def _pace_s(records: Records) -> float:
    assert records.clock_s is not None
    return stats.median(np.diff(records.clock_s) / np.diff(records.order()))


def _overlapping_files(readings: Sequence[Reading]) -> Note | None:
    """Finds event files that have the same steps, or were written at the same time, at different speeds."""
    files = [one for one in readings if one.is_side_file and one.file_rank is None and len(one.ranks[0]) > 1]
    timed = [(one.ranks[0], one.source.path) for one in files if one.ranks[0].clock_s is not None]
    for (one, _), (other, path) in pairwise(timed):
        overlaps = _overlap(one.step, other.step) or _overlap(one.clock_s, other.clock_s)
        if overlaps and not agreement.is_near(_pace_s(one) / (_pace_s(other) or np.nan)):
            seen = f"Its event files overlap, with steps of {_pace_s(one):.3g} s and of {_pace_s(other):.3g} s."
            return note("several-runs", seen, path)
    return None


def _overlap(one: Floats | None, other: Floats | None) -> bool:
    """Whether over half of the shorter range lies in the other."""
    if one is None or other is None:
        return False
    return bool(min(one[-1], other[-1]) - max(one[0], other[0]) > min(one[-1] - one[0], other[-1] - other[0]) / 2)


def several_runs(readings: Sequence[Reading]) -> Note | None:
    return _second_writer(readings[0]) or (_overlapping_files(readings) if len(readings) > 1 else None)
