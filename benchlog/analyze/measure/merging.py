"""From each rank's records to one record for each step, numbered on across epochs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlog import stats
from benchlog.model.records import Records
from benchlog.stats import Floats, Indices

# Columns that say which record this is. The others are measures, which ranks average.
_IDENTITY = ("position", "file", "epoch", "step", "retry", "clock_s", "after_pause")
_LONGEST_JUMP = 20  # a judgement: so many lines in a row are not lost by accident


class Merged(Struct, frozen=True):
    """A run's records, averaged over its ranks, and each rank's own."""

    records: Records
    ranks: list[Records]
    """Each rank's own records, with every step once."""
    places: list[Floats]
    """For each rank, the places that its records have in `records`."""


def _mean_by_place(values: Floats, places: Indices) -> Floats:
    known = ~np.isnan(values)
    counts = np.bincount(places, known)
    means: Floats = np.bincount(places, np.where(known, values, 0)) / np.where(counts, counts, np.nan)
    return means


def _peak_by_place(values: Floats, places: Indices) -> Floats:
    peaks = np.full(places.max() + 1, np.nan)
    np.fmax.at(peaks, places, values)
    return peaks


def _averaged(records: Records, keys: Floats) -> Records:
    """Averages the records that have one key, and puts them in the order of the keys."""
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    merged = records.select(first)
    columns = {name: _mean_by_place(values, places) for name, values in records.columns() if name not in _IDENTITY}
    metrics = {
        metric: (_peak_by_place if metric.over == "max" else _mean_by_place)(values, places)
        for metric, values in records.metrics.items()
    }
    return replace(merged, metrics=metrics, **columns)


def _concatenated(ranks: Sequence[Records]) -> Records:
    """Joins the ranks' records, with the columns that every rank has and the metrics that any has."""
    tables = [dict(rank.columns()) for rank in ranks]
    names = [name for name in tables[0] if all(name in table for table in tables)]
    columns = {name: np.concatenate([table[name] for table in tables]) for name in names}
    metrics = {
        metric: np.concatenate([rank.metrics.get(metric, np.full(len(rank), np.nan)) for rank in ranks])
        for metric in dict.fromkeys(metric for rank in ranks for metric in rank.metrics)
    }
    return Records(rank="", metrics=metrics, **columns)


def _keys(ranks: Sequence[Records]) -> list[Floats]:
    """Gives each rank's records numbers that are equal where two ranks print the same step."""
    steps = [rank.step for rank in ranks if rank.step is not None]
    if len(steps) < len(ranks):
        return [np.arange(len(rank), dtype=np.float64) for rank in ranks]
    epoch_length = max(step.max() for step in steps) + 1
    tries = max(0 if rank.retry is None else rank.retry.max() for rank in ranks) + 1
    all_have_epochs = all(rank.epoch is not None for rank in ranks)
    keys = []
    for rank, step in zip(ranks, steps, strict=True):
        epoch = rank.epoch if all_have_epochs and rank.epoch is not None else 0
        retry = 0 if rank.retry is None else rank.retry
        keys.append((epoch * epoch_length + step) * tries + retry)
    return keys


def merge(ranks: Sequence[Records]) -> Merged:
    """Averages each step over the ranks. A line that was printed twice counts once."""
    if len(ranks) == 1 and ranks[0].retry is None:
        return Merged(ranks[0], list(ranks), [np.arange(len(ranks[0]), dtype=np.float64)])
    keys = _keys(ranks)
    once = [_averaged(rank, rank_keys) for rank, rank_keys in zip(ranks, keys, strict=True)]
    keys = [np.unique(rank_keys) for rank_keys in keys]
    all_keys = np.concatenate(keys)
    distinct = np.unique(all_keys)
    places = [np.searchsorted(distinct, rank_keys).astype(np.float64) for rank_keys in keys]
    return Merged(_averaged(_concatenated(once), all_keys), once, places)


def rates_of_a_step(ranks: Sequence[Records], merged: Merged) -> int:
    """Counts the different rates that a step has. Ranks that print the same one have agreed on the job's."""
    if sum(len(rank) for rank in ranks if rank.rate is not None) <= len(merged.records):
        return 1
    pairs = np.concatenate([np.column_stack([rank.order(), rank.rate]) for rank in ranks if rank.rate is not None])
    return round(len(np.unique(pairs, axis=0)) / len(np.unique(pairs[:, 0])))


class StepCounts(NamedTuple):
    step: Floats
    """Each record's step, counted on across epochs."""
    gaps: Floats


def count_steps(records: Records) -> StepCounts:
    """Numbers the steps on across epochs, and works out how many steps each record stands for."""
    step = records.step
    if step is None:
        steps = np.ones(len(records)) if records.steps is None else records.steps
        return StepCounts(np.arange(1.0, len(records) + 1), steps)
    gaps = stats.changes(step, 0)
    is_even = len(step) > 1 and gaps[0] >= 1 and not np.count_nonzero(gaps - gaps[0])
    if is_even and records.steps is None and records.after_pause is None:  # the usual log, in a third of the time
        return StepCounts(step, gaps)
    starts = records.epoch_starts()[1:]
    resets = starts[gaps[starts] <= 0]
    forward = gaps[1:][gaps[1:] > 0]
    usual = stats.median(forward) if len(forward) else 1
    carried = np.zeros(len(step))
    carried[resets] = step[resets - 1] + (step[resets] == 0)
    gaps[0] = min(step[0], usual)
    gaps[resets] = np.minimum(step[resets], usual)
    if gaps.max() > _LONGEST_JUMP * usual:  # a resume or a hole in the log, for which one record cannot stand
        beside = np.maximum(np.maximum(np.roll(gaps, 1), np.append(gaps[1:], 0)), usual)
        gaps = np.where(gaps > _LONGEST_JUMP * beside, beside, gaps)
    if records.after_pause is not None:
        gaps[records.after_pause > 0] = 1
    return StepCounts(step + np.cumsum(carried), np.maximum(gaps, 1) if records.steps is None else records.steps)
