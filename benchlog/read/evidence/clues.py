"""The lines of a file that the known clues describe."""

import re
from collections.abc import Iterator
from functools import partial

from benchlog.formats.clues import ClueKeys, known_clues
from benchlog.formats.patterns import builtin_pattern
from benchlog.model.evidence import Sighting
from benchlog.read.text.finding import lines_found
from benchlog.read.text.log import Block, LogText

_STATED_NODES = r"(?:\bnNodes |\bnnodes[ =]|\bSLURM_(?:NNODES|JOB_NUM_NODES)=)(\d{1,6})\b"
_HOST_OF_NCCL = r"(?<![\w.-])([\w.-]++):\d++:\d++ \[\d++\] NCCL "


def _blocks_from(log: LogText, start: int) -> Iterator[Block]:
    for block in log.each_block():
        skipped = max(0, start - block.start)
        if skipped < len(block.text):
            yield Block(block.start + skipped, block.text[skipped:])


def _positions(clue: ClueKeys, wanted: str, block: Block) -> Iterator[int]:
    text = block.text
    for start, stop in lines_found(text, partial(text.find, wanted)):
        if not (clue.unless and builtin_pattern(clue.unless).search(text[start:stop])):
            yield block.start + text.find(wanted, start)


def _with_new_counts(clue: ClueKeys, log: LogText, positions: list[int]) -> list[int]:
    """Keeps the lines at which a running count has grown. Each rank has its own, so a lower one may be new too."""
    if not clue.running_count:
        return positions
    first_positions: dict[str, int] = {}
    for position in positions:
        count = builtin_pattern(clue.running_count).search(log.line_at(position).text)
        first_positions.setdefault(count[1] if count else "", position)
    return [position for count, position in first_positions.items() if count != "0"]


def _is_excused(clue: ClueKeys, log: LogText, start: int) -> bool:
    if not clue.unless_log:
        return False
    return any(builtin_pattern(clue.unless_log).search(block.text) for block in _blocks_from(log, start))


def sightings(log: LogText, start: int) -> list[Sighting]:
    """Finds the lines of each known clue, from a position such as the start of the last attempt."""
    positions: dict[tuple[ClueKeys, str], list[int]] = {(one, text): [] for one in known_clues() for text in one.text}
    for block in _blocks_from(log, start):
        for (clue, text), own in positions.items():
            own += _positions(clue, text, block)
    return [
        Sighting(clue.code, f'{clue.means} ("{text}").', clue.remedy, clue.when, _with_new_counts(clue, log, own))
        for (clue, text), own in positions.items()
        if own and not _is_excused(clue, log, start)
    ]


def nodes_shown(log: LogText, start: int) -> int | None:
    """Counts a job's nodes: the hosts that NCCL's lines come from, if several, or else the most that a line states."""
    stated: set[int] = set()
    hosts: set[str] = set()
    for block in _blocks_from(log, start):
        stated.update(map(int, re.findall(_STATED_NODES, block.text)))
        hosts.update(re.findall(_HOST_OF_NCCL, block.text))
    return len(hosts) if len(hosts) > 1 else max(stated, default=None)
