"""Finding where a job started again though its counter shows nothing: a resume at the next step, or a crash at once.

A job announces its start with the lines that its log opens with. Where one of them comes again after a long gap, a new
attempt has begun.
"""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from benchlog import restarts, stats
from benchlog.model.readings import gaps_s
from benchlog.model.records import Records
from benchlog.read.text.log import LogText
from benchlog.read.text.timestamps import DATE_WORD
from benchlog.read.text.words import PAUSE, speaks_of

# A judgement. The very first lines may come only once, as `nohup: ignoring input` and a download's do.
_OPENING_LINES = 5
_OPENING_CHARS = 4000  # room for those lines
# Step lines vary by a few characters as their numbers do. A gap that is wider by more holds another line.
_SHORTEST_LINE = 10
# These bound the work, since reading a timestamp takes as long as reading many step lines.
_MOST_GAPS_TRIED = 200
_GAPS_FOR_THE_USUAL = 9  # enough for a median
_CHANGING = rf"\d+|{DATE_WORD}|[ \t]"
# Lines such as `Epoch 1/50` and `Validating` come again in every run, and a long validation is a long gap.
_ROUTINE = rf"(?i:epoch(?!s))|{PAUSE}"


def _wordings(text: str) -> list[str]:
    """The lines of a text without their numbers, months and padding, which differ from one start to the next."""
    return re.sub(_CHANGING, "", text).split("\n")


def _opening(log: LogText, first_step: int) -> set[str]:
    """The wordings of the first lines of a log."""
    text = log.head(min(first_step, _OPENING_CHARS))
    lines = list(zip(text.split("\n"), _wordings(text), strict=True))[:-1]
    telling = (wording for line, wording in lines if re.search("[a-z]", wording) and not speaks_of(_ROUTINE, line))
    return set(islice(telling, _OPENING_LINES))


def _announcements(log: LogText, opening: set[str], start: int, stop: int) -> Iterator[int]:
    """The positions of the lines between two positions that repeat one of the opening."""
    for stretch in log.stretches(start, stop):
        position = stretch.start
        for line, wording in zip(stretch.text.split("\n"), _wordings(stretch.text), strict=True):
            if wording in opening:
                yield position
            position += len(line) + 1


def _long_gap_s(log: LogText, records: Records) -> float:
    firsts = records.position[np.sort(np.unique(records.order(), return_index=True)[1])]
    early_s = gaps_s(log.stamps(firsts[: _GAPS_FOR_THE_USUAL + 1].astype(int).tolist()))
    return restarts.long_gap_s(stats.median_of_known(early_s[early_s > 0].tolist()) or 0)


def resumes(log: LogText, records: Records) -> list[int]:
    """The positions of the records that follow a long gap, in which the job announced its start again."""
    if len(records) < 2:
        return []
    widths = np.diff(records.position)
    wide = np.flatnonzero(widths > stats.median(widths) + _SHORTEST_LINE)
    if not len(wide):
        return []
    first, last = log.stamps([int(records.position[0]), int(records.position[-1])])
    if not last.since(first) > restarts.long_gap_s():
        return []
    opening = _opening(log, int(records.position[0]))
    widest = np.sort(wide[np.argsort(widths[wide])][-_MOST_GAPS_TRIED:])
    pairs = np.stack([records.position[widest], records.position[widest + 1]], axis=1).astype(int)
    are_long = gaps_s(log.stamps(pairs.ravel().tolist()))[::2] > _long_gap_s(log, records)
    return [stop for start, stop in pairs[are_long].tolist() if any(_announcements(log, opening, start, stop))]


def later_start(log: LogText, records: Records) -> int | None:
    """The position at which the job announced another start, long after its last step."""
    last_step = int(records.position[-1])
    opening = _opening(log, int(records.position[0]))
    announced = list(_announcements(log, opening, last_step, log.size))[:_MOST_GAPS_TRIED]
    if not announced:
        return None
    of_step, *stamps = log.stamps([last_step, *announced])
    long_gap_s = _long_gap_s(log, records)
    for position, stamp in zip(announced, stamps, strict=True):
        # A timestamp with other decimals is another logger's, which may be in another time zone.
        if stamp.resolution_s == of_step.resolution_s and stamp.since(of_step) > long_gap_s:
            return position
    return None
