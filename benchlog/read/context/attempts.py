"""Sorting out a file whose steps repeat or go back: which are ranks, reprints, and earlier attempts."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlog import restarts, stats
from benchlog.model.labels import natural
from benchlog.model.readings import Scope, gaps_s
from benchlog.model.records import Records
from benchlog.read.context import announcements
from benchlog.read.text.log import LogText
from benchlog.read.text.prefixes import prefix_words, rank_of
from benchlog.stats import Floats, filled_forward, grouped

_LOSS = r"(?i)loss\w*\W{1,4}\d"
_RETRY_PAUSE_S = 1  # ranks print a step at once, but a clock in whole seconds may tick between them
_SAMPLED_LINES = 100  # bounds the work. A second writer shows at the first step that both print
_LEAST_SHARE_ADVANCING = 0.8  # a judgement: a few lines have a garbled prefix


class LastAttempt(Struct, frozen=True):
    """The records of a file's last attempt, rank by rank. `number` counts the attempts."""

    ranks: list[Records]
    number: int = 1
    boundary: int = 0
    """The position of the last record before it."""


def numbered(records: Records) -> Records:
    """Gives a step and an epoch to every record, or to none. A rare line without a step is a summary, and goes."""
    if records.step is not None and np.count_nonzero(missing := np.isnan(records.step)):
        if missing.mean() > 0.5:
            return replace(records, step=None, epoch=None)
        records = records.select(~missing)
    if records.epoch is not None and np.isnan(records.epoch).any():
        return replace(records, epoch=filled_forward(records.epoch))
    return records


def _positions(records: Records) -> list[int]:
    return [int(position) for position in records.position.tolist()]


def _indices_by_writer(writers: Sequence[str]) -> dict[str, list[int]]:
    return grouped((writer, index) for index, writer in enumerate(writers))


def _setbacks(order: Floats, writers: Sequence[str]) -> float:
    """Counts how often a writer's step fails to advance.

    It is infinite if the supposed writers are a counter or a value.
    """
    groups = [order[indices] for indices in _indices_by_writer(writers).values()]
    advancing = sum(len(group) for group in groups if np.ptp(group))
    if np.ptp(order) and advancing < _LEAST_SHARE_ADVANCING * len(order):
        return math.inf
    return sum(int(np.count_nonzero(np.diff(group) <= 0)) for group in groups)


def _have_one_prefix(log: LogText, records: Records) -> bool:
    """A cheap test for one writer: the lines where a step fails to advance, and a sample of all, begin alike."""
    setbacks = np.flatnonzero(np.diff(records.order()) <= 0)[:_SAMPLED_LINES]
    spread = np.arange(0, len(records), 1 + len(records) // _SAMPLED_LINES)
    lines = list(log.lines(_positions(records.select(np.unique([*setbacks, *setbacks + 1, *spread])))))
    return not any(map(rank_of, lines)) and len({tuple(prefix_words(line)) for line in lines}) == 1


def _writers(log: LogText, records: Records) -> list[str]:
    """Names who printed each record: the launcher's rank, and any word of the prefix that sorts the steps out."""
    order = records.order()
    writers = [rank_of(line) for line in log.lines(_positions(records))]
    if (setbacks := _setbacks(order, writers)) == math.inf:
        writers = [""] * len(records)
        setbacks = _setbacks(order, writers)
    if not setbacks or not np.ptp(order):
        return writers
    for words in zip(*map(prefix_words, log.lines(_positions(records))), strict=True):
        if len(set(words)) > 1:
            finer = [f"{writer}/{word}".strip("/") for writer, word in zip(writers, words, strict=True)]
            if (fewer := _setbacks(order, finer)) <= setbacks / 2 and fewer < setbacks:
                writers, setbacks = finer, fewer
    return writers


def _by_rank(log: LogText, records: Records) -> list[Records]:
    if _have_one_prefix(log, records):  # as where an evaluation prints its step's number again
        return [records]
    indices = _indices_by_writer(_writers(log, records))
    return [replace(records.select(np.array(indices[rank])), rank=rank) for rank in sorted(indices, key=natural)]


def _ranks_are_attempts(log: LogText, ranks: Sequence[Records], scope: Scope) -> bool:
    """Whether the writers are reruns, which printed from another host or task than the run before.

    Each then begins after the last has ended. Without a clock, only a per-device rate speaks for ranks.
    """
    in_turn = sorted(ranks, key=lambda records: records.position[0])
    handovers = [(int(earlier.position[-1]), int(later.position[0])) for earlier, later in pairwise(in_turn)]
    if not handovers or any(end > start for end, start in handovers):
        return False
    (pause_s,) = gaps_s(log.stamps(handovers[-1]))
    return scope == "global" if math.isnan(pause_s) else bool(pause_s > 0)


def _flushes_in_blocks(log: LogText, records: Records, printed: Sequence[Records]) -> bool:
    """Whether the steps go back because ranks without labels write their lines in blocks.

    Then nearly every step comes as often as there are ranks, and its lines have the same time.
    """
    if records.step is None or not any(restarts.goes_back_more_than_reruns(rank.order()) for rank in printed):
        return False
    order = records.order()
    if not len(of_all_ranks := restarts.steps_of_all_ranks(order)):
        return False
    late = of_all_ranks[-1]
    step_before = order[order < late].max()
    first_line, *_, last_line = np.flatnonzero(order == late)
    lines = records.position[[np.argmax(order == step_before), first_line, last_line]]
    interval_s, apart_s = np.abs(gaps_s(log.stamps(lines.astype(int).tolist())))
    return not apart_s > max(interval_s, _RETRY_PAUSE_S)


def _as_passes(records: Records, starts: Sequence[int]) -> Records:
    """Makes each pass of an evaluation an epoch, since it counts from the start each time."""
    begins = np.zeros(len(records))
    begins[records.epoch_starts()] = 1
    begins[list(starts)] = 1
    return replace(records, epoch=np.cumsum(begins))


def _ends_in_reprint(log: LogText, records: Records, starts: Sequence[int]) -> bool:
    """Whether the log ends with its last lines again, as a launcher prints them when a rank dies."""
    if len(starts) < 2:
        return False
    reprinted = len(records) - starts[-1]
    if reprinted >= starts[-1] - starts[-2]:
        return False
    original, reprint = (int(records.position[index]) for index in (starts[-1] - reprinted, starts[-1]))
    return log.line(original) == log.line(reprint)


def _has_loss(log: LogText, records: Records, index: int) -> bool:
    return bool(re.search(_LOSS, log.line(int(records.position[index]))))


def _without_evaluation(log: LogText, records: Records) -> Records:
    """Leaves out the lines from where the counter starts again and the loss goes for good."""
    starts = restarts.attempt_starts(records.order())
    stop = len(records)
    while len(starts) > 1 and not _has_loss(log, records, stop - 1) and not _has_loss(log, records, starts[-1]):
        stop = starts.pop()
    return records.select(slice(stop)) if stop < len(records) and _has_loss(log, records, stop - 1) else records


def _with_retries(log: LogText, records: Records) -> Records:
    """Counts a step that is printed again seconds later as a new record, since loss scaling skipped an update."""
    repeated = stats.changes(records.order(), np.nan) == 0
    pairs = np.stack([records.position[:-1], records.position[1:]], axis=1)[repeated[1:]]
    pauses_s = np.zeros(len(records))
    pauses_s[repeated] = gaps_s(log.stamps(pairs.ravel().astype(int).tolist()))[::2]
    retries = np.cumsum(repeated & (pauses_s > _RETRY_PAUSE_S), dtype=np.float64)
    return replace(records, retry=retries - np.maximum.accumulate(np.where(repeated, 0, retries)))


def _is_one_rank(log: LogText, records: Records) -> bool:
    if records.step is None:
        return not rank_of(log.line_at(int(records.position[0])))
    return records.only_advance()


def _by_counter(log: LogText, records: Records, scope: Scope, *, in_passes: bool) -> LastAttempt:
    """Finds the last attempt by where each rank's counter goes back."""
    if _is_one_rank(log, records):
        return LastAttempt([records])
    printed = _by_rank(log, records)
    if records.step is not None and _ranks_are_attempts(log, printed, scope):
        printed = [records]
    if not in_passes and _flushes_in_blocks(log, records, printed):
        return LastAttempt([replace(records, retry=np.zeros(len(records)))])
    if not in_passes:
        printed = [_without_evaluation(log, rank) for rank in printed]
    ranks = []
    number, boundary = 1, 0
    first_positions = []
    for rank in printed:
        starts = restarts.attempt_starts(rank.order())
        if in_passes and rank.step is not None:
            rank, starts = _as_passes(rank, starts), [0]
        if _ends_in_reprint(log, rank, starts):
            rank = rank.select(slice(starts.pop()))
        if len(starts) > 1:
            number = max(number, len(starts))
            boundary = max(boundary, int(rank.position[starts[-1] - 1]))
            rank = rank.select(slice(starts[-1], None))
            first_positions.append(rank.position[0])
        ranks.append(rank if rank.only_advance() else _with_retries(log, rank))
    restart = min(first_positions, default=0)
    return LastAttempt([rank for rank in ranks if rank.position[-1] >= restart], number, boundary)


def last_attempt(log: LogText, records: Records, scope: Scope, *, in_passes: bool) -> LastAttempt:
    """Finds the records of the last attempt, and splits them by rank.

    With `in_passes`, the records are of evaluation, whose counter starts again with each pass and not with each
    attempt.
    """
    resumes = [] if in_passes else announcements.resumes(log, records)
    if not resumes:
        return _by_counter(log, records, scope, in_passes=in_passes)
    starts = [0, *np.searchsorted(records.position, resumes).tolist(), len(records)]
    parts = [_by_counter(log, records.select(slice(*part)), scope, in_passes=False) for part in pairwise(starts)]
    boundary = max(parts[-1].boundary, int(records.position[starts[-2] - 1]))
    return LastAttempt(parts[-1].ranks, sum(part.number for part in parts), boundary)
