"""Each rank's own figures inside the window, and the ranks that hold the others back."""

from collections.abc import Sequence

import numpy as np

from benchlog import stats
from benchlog.analyze.measure.merging import Merged
from benchlog.model.notes import Note, note
from benchlog.model.records import Records
from benchlog.model.results import Rank
from benchlog.stats import Floats
from benchlog.wording import listing

_LEAST_SLOWNESS = 1.1  # as far as two witnesses may differ
_LEAST_SLOWNESS_OF_A_RECORD = 1.05  # a judgement: half of that, since single steps are noisy
_LEAST_SHARE_OF_SLOW_RECORDS = 0.75  # a judgement: a straggler is slow throughout, and one that stalled once is not


def _pace(records: Records) -> Floats:
    if records.rate is not None:
        return 1 / records.rate
    return np.full(len(records), np.nan) if records.step_time_s is None else records.step_time_s


def _median(values: Floats | None) -> float | None:
    known = np.empty(0) if values is None else values[~np.isnan(values)]
    return stats.median(known) if len(known) else None


def _place_of(window: Records, index: int, merged: Records) -> int:
    is_same = merged.position == window.position[index]
    if merged.file is not None and window.file is not None:
        is_same &= merged.file == window.file[index]
    return int(is_same.argmax())


def ranks_in(window: Records, merged: Merged, files: Sequence[str]) -> list[Rank]:
    """Gives each rank's own figures in the window, and says whether it is steadily slower than the others."""
    first, last = (_place_of(window, index, merged.records) for index in (0, -1))
    inside = [
        records.select((first <= places) & (places <= last))
        for records, places in zip(merged.ranks, merged.places, strict=True)
    ]
    paces = np.array([_median(_pace(records)) or np.nan for records in inside])
    ranks = []
    for index, (whole, records) in enumerate(zip(merged.ranks, inside, strict=True)):
        file = files[0 if whole.file is None else int(whole.file[0])]
        step_time_s = _median(records.step_time_s)
        rank = Rank(whole.rank or "0", file, len(records), _median(records.rate), step_time_s and 1000 * step_time_s)
        if rank.records and (usual := _median(np.delete(paces, index))):
            slowness = float(paces[index] / usual)
            is_steady = (
                slowness > _LEAST_SLOWNESS
                and np.mean(_pace(records) > _LEAST_SLOWNESS_OF_A_RECORD * usual) >= _LEAST_SHARE_OF_SLOW_RECORDS
            )
            rank = rank._replace(slowness=slowness, steadily_slow=bool(is_steady))
        ranks.append(rank)
    return ranks


def straggler(ranks: Sequence[Rank]) -> Note | None:
    slow = sorted((rank for rank in ranks if rank.steadily_slow), key=lambda rank: -(rank.slowness or 0))
    if not slow:
        return None
    delays = listing((f"{(rank.slowness or 1) - 1:.0%} longer on rank {rank.name}" for rank in slow), 4)
    return note("straggler", f"Steps take {delays} than on the rest.", slow[0].file)
