"""What went wrong inside a run's window. Each check gives a note, or None for a clean run."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from benchlog import stats
from benchlog.analyze.timeline import Stream, epoch_starts, select
from benchlog.analyze.window import Band
from benchlog.errors import listing
from benchlog.model import Columns, Note, Rank
from benchlog.notes import note
from benchlog.stats import Flags, Floats

Locate = Callable[[int], tuple[str, int | None]]
"""The file and line of a record of the window."""

_LEAST_RECORDS_FOR_DRIFT = 10
_MOST_EPOCHS_CLOCKED = 500


def stalled(seconds: Floats) -> Flags:
    """Which records of a window are slower than its band."""
    band = Band.of(seconds)
    return seconds > band.centre + band.half_width


def stalls(window: Columns, locate: Locate) -> Note | None:
    seconds, steps = window["seconds"], window["steps"]
    band = Band.of(seconds)
    excess = seconds - band.centre
    lost = np.add.reduce((excess * steps)[np.abs(excess) > band.half_width]) / np.add.reduce(window["duration"])
    if lost <= 0.02:
        return None
    worst = int(seconds.argmax())
    seen = (
        f"{np.count_nonzero(stalled(seconds)):,} of {len(seconds):,} records cost {lost:.1%} of the time; the worst, "
        f"at step {window['step'][worst]:.0f}, took {seconds[worst] / band.centre:.3g}× the median."
    )
    return note("stalls", seen, *locate(worst))


def _midhinge(values: Floats) -> float:
    ordered = np.sort(values)
    return (stats.percentile(ordered, 25) + stats.percentile(ordered, 75)) / 2


def drift(window: Columns, locate: Locate) -> Note | None:
    """The medians must differ by three standard errors, and the quartiles must move too.

    Where fast and slow steps alternate, a median can jump from the one kind to the other with no drift at all.
    """
    rates = window["throughput"]
    half = len(rates) // 2
    if len(rates) < _LEAST_RECORDS_FOR_DRIFT:
        return None
    change = stats.median(rates[half:]) / stats.median(rates[:half]) - 1
    if abs(change) <= 0.02:
        return None
    (early, early_spread), (late, late_spread) = map(stats.centre_and_spread, (rates[:half], rates[half:]))
    if abs(late - early) <= 3 * 1.2533 * math.hypot(early_spread, late_spread) / math.sqrt(half):
        return None
    if (_midhinge(rates[half:]) / _midhinge(rates[:half]) - 1) / change < 0.5:
        return None
    seen = f"The window's second half is {abs(change):.1%} {'faster' if change > 0 else 'slower'} than its first."
    return note("drift", seen, *locate(half))


def input_bound(window: Columns, locate: Locate) -> Note | None:
    if "data_share" in window:
        waiting = window["data_share"] * window["seconds"]
    elif "data_time" in window and "step_time" in window:
        waiting = window["data_time"]
    else:
        return None
    waiting = np.fmax(waiting, 0) * window["steps"]
    share = np.add.reduce(waiting) / np.add.reduce(window["duration"])
    if share <= 0.1:
        return None
    return note("input-bound", f"Data loading takes {share:.0%} of the step.", *locate(int(waiting.argmax())))


def clock_spans(window: Columns) -> list[tuple[int, int]]:
    """The first and last record of each epoch. What a job does between epochs is no part of a step."""
    if "step_time" not in window:
        return []
    starts = epoch_starts(window).tolist()
    spans = zip(starts, [*starts[1:], len(window["step"])], strict=True)
    return [(first, stop - 1) for first, stop in spans if stop - 1 > first][:_MOST_EPOCHS_CLOCKED]


def clock_mismatch(
    window: Columns, elapsed: dict[tuple[int, int], float], resolution_s: float, time_is_logged: bool, locate: Locate
) -> Note | None:
    """`elapsed` has the seconds between the timestamps at the ends of each span."""
    claimed = sum([float(np.add.reduce(window["duration"][first + 1 : last + 1])) for first, last in elapsed])
    clock = sum(elapsed.values())
    if clock <= 0 or (time_is_logged and clock < 0.05 * claimed):  # stamped when printed in one burst, not when run
        return None
    if abs(clock - claimed) <= max(0.1 * claimed, 0.25, 1.5 * resolution_s * math.sqrt(len(elapsed))):
        return None
    source = "its step times" if time_is_logged else "its rate and batch"
    seen = f"By {source}, the steps took {claimed:,.1f} s; by its timestamps, {clock:,.1f} s ({clock / claimed:.2f}×)."
    return note("clock-mismatch", seen, *locate(next(iter(elapsed))[0]))


def _pace(columns: Columns) -> Floats:
    return 1 / columns["throughput"] if "throughput" in columns else columns["step_time"]


def _median_of(columns: Columns, name: str, factor: float = 1) -> float | None:
    known = columns[name][~np.isnan(columns[name])] if name in columns else ()
    return factor * stats.median(np.asarray(known)) if len(known) else None


def ranks_in(window: Columns, streams: Sequence[Stream]) -> list[Rank]:
    """Each rank's own figures, as logged. A rank is steadily slow if it trails in three of four records."""
    key = "key" if "key" in window else "offset"
    first, last = window[key][[0, -1]]
    inside = [select(one.columns, (first <= one.columns[key]) & (one.columns[key] <= last)) for one in streams]
    paces = np.array([stats.median(_pace(own)) if len(own[key]) else np.nan for own in inside])
    ranks = []
    for index, (stream, own) in enumerate(zip(streams, inside, strict=True)):
        figures = _median_of(own, "throughput"), _median_of(own, "step_time", 1000)
        rank = Rank(stream.rank, stream.file, len(own[key]), *figures)
        if rank.records and (usual := _median_of({"pace": np.delete(paces, index)}, "pace")):
            slowness = float(paces[index] / usual)
            steady = slowness > 1.1 and np.mean(_pace(own) > 1.05 * usual) >= 0.75
            rank = rank._replace(slowness=slowness, steadily_slow=bool(steady))
        ranks.append(rank)
    return ranks


def straggler(ranks: Sequence[Rank]) -> Note | None:
    slow = sorted((rank for rank in ranks if rank.steadily_slow), key=lambda rank: -(rank.slowness or 0))
    if not slow:
        return None
    each = listing((f"{(rank.slowness or 1) - 1:.0%} longer on rank {rank.name}" for rank in slow), 4)
    return note("straggler", f"Steps take {each} than on the rest.", slow[0].file)
