"""Sorting out a file whose steps repeat or go back: which are ranks, echoes, and earlier attempts."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchlog.analyze import timeline
from benchlog.labels import natural
from benchlog.model import Columns
from benchlog.read.detect import Match
from benchlog.read.prefixes import rank_of, stamp_of
from benchlog.read.text import LogText


class LastAttempt(NamedTuple):
    ranks: dict[str, Columns]
    number: int = 1
    boundary: int = 0
    """The offset of the last record before it."""


def _offsets(columns: Columns) -> list[int]:
    return [int(offset) for offset in columns["offset"].tolist()]


def _by_rank(text: LogText, columns: Columns) -> dict[str, Columns]:
    indices = defaultdict(list)
    for index, (line, column) in enumerate(text.lines(_offsets(columns))):
        indices[rank_of(line, column)].append(index)
    ranks = {rank: timeline.select(columns, np.array(indices[rank])) for rank in sorted(indices, key=natural)}
    # A number in front of the lines that changes with every step is a counter, and no rank.
    position = timeline.positions(columns)
    if np.ptp(position) and not any(np.ptp(position[own]) for own in indices.values()):
        return {"": columns}
    return ranks


def _take_turns(text: LogText, ranks: dict[str, Columns], match: Match) -> bool:
    """Whether these ranks are attempts: a rerun may print from another host or task than the run before it.

    Each then begins after the last has ended. Without a clock, only a per-device rate speaks for ranks.
    """
    spans = sorted((int(own["offset"][0]), int(own["offset"][-1])) for own in ranks.values())
    edges = [(end, start) for (_, end), (start, _) in pairwise(spans)]
    if not edges or any(end > start for end, start in edges):
        return False
    pause = stamp_of(text.line(edges[-1][1])).seconds - stamp_of(text.line(edges[-1][0])).seconds
    return match.format.scope == "global" if math.isnan(pause) else pause > 0


def _without_echo(text: LogText, columns: Columns, starts: list[int]) -> tuple[Columns, list[int]]:
    """A launcher that sees a rank die prints the end of its log again."""
    repeated = len(columns["offset"]) - starts[-1]
    if len(starts) > 1 and repeated < starts[-1] - starts[-2]:
        places = [int(columns["offset"][index]) for index in (starts[-1] - repeated, starts[-1])]
        if text.line(places[0]) == text.line(places[1]):
            return timeline.select(columns, slice(starts[-1])), starts[:-1]
    return columns, starts


def last_attempt(text: LogText, columns: Columns, match: Match) -> LastAttempt:
    has_unnumbered_ranks = "step" not in columns and rank_of(*text.line_at(int(columns["offset"][0])))
    if not has_unnumbered_ranks and timeline.only_advances(columns):
        return LastAttempt({"": columns})
    printed = _by_rank(text, columns)
    if "step" in columns and _take_turns(text, printed, match):
        printed = {"": columns}
    ranks, number, boundary, restart = {}, 1, 0, 0.0
    for rank, own in printed.items():
        starts = timeline.attempt_starts(own)
        if match.beside_training and "step" in own:
            own, starts = timeline.as_passes(own, starts), [0]
        own, starts = _without_echo(text, own, starts)
        if len(starts) > 1:
            number, boundary = max(number, len(starts)), max(boundary, int(own["offset"][starts[-1] - 1]))
            own = timeline.select(own, slice(starts[-1], None))
            restart = min(restart or math.inf, own["offset"][0])
        if not timeline.only_advances(own):
            clock = np.array([stamp_of(line).seconds for line, _ in text.lines(_offsets(own))])
            own = timeline.with_retries(own, clock)
        ranks[rank] = own
    return LastAttempt({rank: own for rank, own in ranks.items() if own["offset"][-1] >= restart}, number, boundary)
