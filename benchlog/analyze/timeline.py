"""From records as printed to one record for each step: attempts split, repeated lines and ranks merged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.model import Columns
from benchlog.stats import Flags, Floats, Indices

# Fields that say which record this is. The others are measures, which ranks average.
_IDENTITY = ("offset", "source", "epoch", "step", "again", "key")


class Stream(NamedTuple):
    """The records that one rank printed in its last attempt."""

    rank: str
    file: str
    columns: Columns


def select(columns: Columns, which: slice | Flags | Indices) -> Columns:
    return {name: values[which] for name, values in columns.items()}


def numbered(columns: Columns) -> Columns:
    """With a step and an epoch on every record, or on none. Among numbered steps, a line without one is a summary."""
    if "step" in columns and np.count_nonzero(missing := np.isnan(columns["step"])):
        if missing.mean() > 0.5:
            return {name: values for name, values in columns.items() if name not in ("step", "epoch")}
        columns = select(columns, ~missing)
    if "epoch" in columns and np.count_nonzero(missing := np.isnan(columns["epoch"])):
        last_known = np.maximum.accumulate(np.where(missing, 0, np.arange(len(missing))))
        columns = columns | {"epoch": np.nan_to_num(columns["epoch"][last_known])}
    return columns


def positions(columns: Columns) -> Floats:
    """A number that grows with the epoch and the step."""
    if "step" not in columns:
        return np.arange(len(columns["offset"]), dtype=np.float64)
    step = columns["step"]
    return columns["epoch"] * (step.max() + 1) + step if np.count_nonzero(columns.get("epoch", 0)) else step


def only_advances(columns: Columns) -> bool:
    """True of one rank's one attempt, which needs none of the sorting out below."""
    position = positions(columns)
    return not np.count_nonzero(position[1:] <= position[:-1])


def attempt_starts(columns: Columns) -> list[int]:
    """Where the step goes back without the epoch going up.

    Ranks that share a file without prefixes repeat every step, and may be a record apart. That is no restart.
    """
    position = positions(columns)
    place = np.unique(position, return_inverse=True)[1]
    moves = np.diff(place)
    shared = np.count_nonzero(moves == 0) >= len(place) / 4
    return [0, *(np.flatnonzero(moves < (-1 if shared else 0)) + 1).tolist()]


def as_passes(columns: Columns, starts: Sequence[int]) -> Columns:
    """Evaluation between training epochs counts from the start each time. Each pass becomes an epoch."""
    begins = np.diff(columns["epoch"], prepend=np.nan) != 0 if "epoch" in columns else np.zeros_like(columns["step"])
    begins[list(starts)] = True
    return columns | {"epoch": np.cumsum(begins, dtype=np.float64)}


def with_retries(columns: Columns, clock: Floats) -> Columns:
    """A step number that comes again seconds later is a new record: loss scaling skipped an update."""
    repeated = np.diff(positions(columns), prepend=np.nan) == 0
    retries = np.cumsum(repeated & (np.diff(clock, prepend=np.nan) > 1), dtype=np.float64)
    return columns | {"again": retries - np.maximum.accumulate(np.where(repeated, 0, retries))}


def _averaged(columns: Columns) -> Columns:
    _, first, place = np.unique(columns["key"], return_index=True, return_inverse=True)
    merged = {}
    for name, values in columns.items():
        if name in _IDENTITY or len(first) == len(values):
            merged[name] = values[first]
            continue
        known = ~np.isnan(values)
        counts = np.bincount(place, known)
        merged[name] = np.bincount(place, np.where(known, values, 0)) / np.where(counts, counts, np.nan)
    return merged


def merge(streams: Sequence[Stream]) -> tuple[Columns, list[Stream]]:
    """The mean over ranks of each step, and the streams with each step once. `key` pairs the two."""
    if len(streams) == 1 and "again" not in streams[0].columns:
        return streams[0].columns, list(streams)
    tables = [stream.columns for stream in streams]
    names = [name for name in tables[0] if all(name in table for table in tables)]
    steps = max(table["step"].max() for table in tables) + 1 if "step" in names else 0
    retries = max(table["again"].max() if "again" in table else 0 for table in tables) + 1
    own = []
    for stream in streams:
        table = {name: stream.columns[name] for name in names}
        key = table.get("epoch", 0) * steps + table["step"] if steps else positions(table)
        own.append(stream._replace(columns=_averaged(table | {"key": key * retries + stream.columns.get("again", 0)})))
    joined = {name: np.concatenate([stream.columns[name] for stream in own]) for name in own[0].columns}
    return _averaged(joined), own


def epoch_starts(columns: Columns) -> Indices:
    """The index of the first record of each epoch."""
    epoch = columns.get("epoch")
    if epoch is None or epoch[0] == epoch[-1]:
        return np.zeros(1, dtype=np.intp)
    return np.flatnonzero(np.diff(epoch, prepend=np.nan) != 0)


def undo_running(columns: Columns, skipped_steps: int) -> Columns:
    """Each record's own time, from averages over the epoch so far. The average leaves out `skipped_steps`."""
    count = columns["step"] - skipped_steps if "step" in columns else positions(columns) + 1
    rate, time = columns.get("throughput"), columns.get("step_time")
    if rate is not None:  # a rate has more digits than a time, and differencing magnifies rounding
        work = float(np.nanmedian(rate * time)) if time is not None else 1.0
        time = work / rate
    assert time is not None
    fresh = np.diff(count, prepend=np.inf) <= 0
    fresh[1:] |= count[:-1] <= 0
    fresh[epoch_starts(columns)] = True
    count = np.maximum(count, 1)
    # Rounding can make the total time go back. Such a record joins the next.
    totals = np.split(count * time, np.flatnonzero(fresh)[1:])
    keep = np.concatenate([np.diff(np.maximum.accumulate(total), prepend=0) > 0 for total in totals])
    columns, count, fresh, time = select(columns, keep), count[keep], fresh[keep], time[keep]
    steps = np.where(fresh, count, np.diff(count, prepend=0))

    def own(average: Floats) -> Floats:
        return np.where(fresh, average, np.diff(average * count, prepend=0) / steps)

    undone = {"steps": steps}
    if "step_time" in columns:
        undone["step_time"] = own(time)
    if "data_time" in columns:
        undone["data_time"] = own(columns["data_time"])
    if rate is not None:
        undone["throughput"] = work / own(time)
    return columns | undone


def with_steps(columns: Columns) -> Columns:
    """Adds `steps`, how many a record stands for, and makes `step` count on across epochs."""
    count = len(columns["offset"])
    if "step" not in columns:
        return columns | {"step": np.arange(1.0, count + 1), "steps": np.ones(count)}
    step = columns["step"]
    gaps = np.empty(count)
    gaps[0], gaps[1:] = step[0], step[1:] - step[:-1]
    if count > 1 and (usual := gaps[1]) > 0 and not np.count_nonzero(gaps[1:] != usual):
        gaps[0] = min(gaps[0], usual)
    else:
        starts = epoch_starts(columns)[1:]
        resets = starts[gaps[starts] <= 0]
        forward = gaps[1:][gaps[1:] > 0]
        usual = stats.median(forward) if len(forward) else 1
        carried = np.zeros(count)
        carried[resets] = step[resets - 1] + (step[resets] == 0)
        gaps[0], gaps[resets] = min(step[0], usual), np.minimum(step[resets], usual)
        step = step + np.cumsum(carried)
        # A jump far beyond its neighbours is a resume or a hole in the log, for which one record cannot stand.
        beside = np.maximum(np.maximum(np.roll(gaps, 1), np.append(gaps[1:], 0)), usual)
        gaps = np.where(gaps > 20 * beside, beside, gaps)
    steps = columns["steps"] if "steps" in columns else np.maximum(gaps, 1)
    if "paused" in columns:
        steps = np.where(columns["paused"] > 0, 1.0, steps)
    return columns | {"step": step, "steps": steps}
