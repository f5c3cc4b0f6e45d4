"""The one result that a log's closing lines state, such as `Training completed in 1471.33 seconds`."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from benchlog.read.context.ending import ending_of
from benchlog.read.infer.counting import UNNAMED_PRIORITY
from benchlog.read.infer.grouping import RANK
from benchlog.read.infer.line_fields import NumberInLine, qualifier_of, written_unit
from benchlog.read.infer.names import EXTREME
from benchlog.read.infer.recurring import places_unless_a_bar, wording_of
from benchlog.read.readers.results.sets import FieldSet, FieldSets, IsWanted, Wanted
from benchlog.read.readers.results.vocabulary import speed_of
from benchlog.read.text.datasets import CONTROL_BYTE
from benchlog.read.text.log import LogText
from benchlog.read.text.words import OTHER_WORK, PAUSE, speaks_of

_TAIL_CHARS = 1 << 13  # a judgement: a hundred lines, for what a launcher or W&B prints after the job
_PRINTOUT_LINES = 8  # a judgement: so far from its time, a closing printout states its other figures
_LONGEST_LINE = 400  # bounds the work. A closing line is short
_EPOCH = re.compile(r"[Ee](?:poch|POCH)[ :=#\[]{0,3}(\d{1,6})\b(?![.,]\d)")
_BEST_EPOCH = r"(?i)best|early"
_TRAINS = r"[Ll]oss\W{1,3}\d"
_LEAST_EPOCH_LINES_AFTER = 2  # one may be a remark, such as `Loaded the weights of epoch 7`
_MOST_RANKS_APART = 1.1  # ranks wait for each other, so their times agree within the tolerance
_MOST_UNNAMED_RANKS = 8  # the GPUs of a node


class _Line(NamedTuple):
    position: int
    text: str


def _is_of_other_work(line: str, place: NumberInLine) -> bool:
    """Whether the words up to a number speak of evaluating, saving or handling data. Inference may be what is timed."""
    lead = re.sub(r"(?i)infer\w*", "", line[: place.stop])
    is_unexplained = not place.name and re.search(r"[A-Za-z]{3}", re.sub(r"(?i)train\w*|total|info|done", "", lead))
    return bool(is_unexplained) or speaks_of(f"{PAUSE}|{OTHER_WORK}", lead)


def _is_an_extreme(line: str, place: NumberInLine) -> bool:
    """Whether a rate is a best or a worst one, as in `990 img/s (peak)`. It must not replace one of the same name."""
    return place.is_rate and bool(re.search(EXTREME, qualifier_of(line, place)))


def _is_counter(place: NumberInLine) -> bool:
    """Whether a number says which step or epoch is under way. In `10 epochs`, it says how many there were."""
    is_plural = place.title.lower().endswith("s")
    is_named = place.quantity.priority != UNNAMED_PRIORITY
    return place.quantity.role in ("step", "epoch") and is_named and not is_plural


def _cell(line: str, place: NumberInLine, is_chosen: bool) -> str:
    """Gives a number with its unit. The user may choose as the rate a number whose name says nothing."""
    may_be_rate = place.is_rate or (is_chosen and place.quantity.role == "none")
    qualifier = qualifier_of(line, place) if may_be_rate else ""
    return line[place.start : place.stop] + written_unit(line, place) + qualifier


def _cells(line: str, is_chosen: bool = False) -> dict[str, str]:
    """Gives the named numbers of a line that may close a run. A step's line or a bar has none.

    The user may choose a number of any other work too.
    """
    places = places_unless_a_bar(line)
    if any(map(_is_counter, places)):
        return {}
    named = [one for one in places if one.title and not one.is_stamp]
    named = [one for one in named if is_chosen or not (_is_of_other_work(line, one) or _is_an_extreme(line, one))]
    return {one.title: _cell(line, one, is_chosen) for one in named}


def _may_close(line: str) -> bool:
    return 0 < len(line) <= _LONGEST_LINE and not re.search(CONTROL_BYTE, line)  # in a pickle, a digit is any byte


def _last_lines(log: LogText, is_wanted: Callable[[str], object]) -> list[_Line]:
    """Finds the lines at a log's end whose outline is wanted."""
    start = max(0, log.size - _TAIL_CHARS)
    lines = [_Line(*one) for one in log.lines_where(is_wanted, start, log.size) if not start or one[0] > start]
    is_last = bool(lines) and lines[-1].position + len(lines[-1].text) + 1 == log.size
    if is_last and re.search(r"\d\.\d+$", log.cut_off):  # it lacks its newline, but no digit that matters
        lines[-1] = _Line(lines[-1].position, log.cut_off)
    return lines


def _printings(log: LogText, line: str) -> list[_Line]:
    """Finds all the lines of a log that are worded like this one."""
    wording = wording_of(line).rstrip("0")

    def is_alike(outline: str) -> bool:
        return wording_of(outline).rstrip("0") == wording

    return [_Line(*one) for block in log.each_block() for one in block.lines_where(is_alike)]


def _epochs(log: LogText, start: int, stop: int) -> list[int]:
    lines = (line for line in log.between(start, stop).split("\n") if "poch" in line or "POCH" in line)
    return [int(match[1]) for line in lines if not re.search(_BEST_EPOCH, line) and (match := _EPOCH.search(line))]


def _ends_of_attempts(log: LogText, printings: Sequence[_Line]) -> list[int]:
    """Finds the printings after which the epochs start again."""
    first_epoch = _epochs(log, 0, printings[0].position)[:1]
    return [
        earlier.position
        for earlier, later in pairwise(printings)
        if first_epoch and _epochs(log, earlier.position, later.position)[:1] == first_epoch
    ]


def _are_of_ranks(printings: Sequence[_Line], name: str) -> bool:
    """Whether each rank prints a time once: they name different ranks, or a few agree.

    A rate must also say whether it is the rank's or the job's.
    """
    ranks = [re.search(rf"(?:{RANK})\d*", line.text) for line in printings]
    name_their_ranks = len({rank[0] for rank in ranks if rank}) == len(ranks)
    speed = speed_of(name, _cells(printings[-1].text, is_chosen=True).get(name, "").lstrip("0123456789.,"))
    if speed and speed.role == "throughput":
        return name_their_ranks and bool(speed.scope)
    if name_their_ranks or len(printings) > _MOST_UNNAMED_RANKS:
        return name_their_ranks
    cells = [_cells(line.text, is_chosen=True).get(name, "") for line in printings]
    values = [float(match[0]) for cell in cells if (match := re.match(r"\d+(?:\.\d+)?", cell))]
    return len(cells) == len(values) and max(values) <= _MOST_RANKS_APART * min(values)


def _is_wanted(name: str, cell: str, is_wanted: IsWanted) -> bool:
    """Tests a name, also with the unit of its value. Any duration, such as `12m 34s`, counts as seconds."""
    unit = cell.lstrip("0123456789.,")
    return is_wanted(name) or is_wanted(f"{name} {'s' if re.search('[0-9]', unit) else unit}")


def _closing(log: LogText, line: _Line, name: str) -> list[int] | None:
    """Tests whether a line closes a run, and gives the positions at which it closed earlier attempts."""
    printings = _printings(log, line.text) or [line]
    earlier = _ends_of_attempts(log, printings)
    last = [one for one in printings if one.position > max(earlier, default=-1)]
    goes_on = len(_epochs(log, line.position, log.size)) >= _LEAST_EPOCH_LINES_AFTER
    return earlier if not goes_on and (len(last) == 1 or _are_of_ranks(last, name)) else None


def _neighbours(lines: Sequence[_Line], first: _Line, is_wanted: IsWanted) -> dict[str, str]:
    """Gives the other numbers of the printout that a closing line is a part of, such as the memory and the GPUs."""
    index = lines.index(first)
    before = takewhile(
        lambda line: not _EPOCH.search(line.text), reversed(lines[max(0, index - _PRINTOUT_LINES) : index])
    )
    near = [*reversed(list(before)), *lines[index + 1 : index + 1 + _PRINTOUT_LINES]]
    cells = {name: cell for line in near for name, cell in _cells(line.text).items()}
    return {name: cell for name, cell in cells.items() if not _is_wanted(name, cell, is_wanted)}


def of_closing_lines(log: LogText, wanted: Wanted) -> Iterator[FieldSets]:
    """Makes one set of the numbers in a log's last lines, if one is wanted and no crash came before it."""
    with_cue = (line for line in _last_lines(log, wanted.has_cue) if _may_close(line.text))
    by_wording = {wording_of(line.text): line for line in with_cue}
    cells: dict[str, str] = {}
    closing: dict[_Line, list[int]] = {}
    for line in sorted(by_wording.values()):
        own = _cells(line.text, wanted.is_chosen)
        name = next((name for name, cell in own.items() if _is_wanted(name, cell, wanted.is_name)), None)
        if name and (earlier := _closing(log, line, name)) is not None:
            cells |= own
            closing[line] = earlier
    if not closing:
        return
    first, earlier = min(closing), max(closing.values(), key=len)
    start = max(earlier, default=0)
    if ending_of(log, start, first.position):
        return
    cells = _neighbours(_last_lines(log, _may_close), first, wanted.is_name) | cells
    if epochs := _epochs(log, start, first.position):
        cells["epochs"] = str(max(epochs) + (min(epochs) == 0))
    shows_training = bool(epochs or re.search(_TRAINS, log.between(start, log.size)))
    sets = [FieldSet(first.position, cells)]
    yield FieldSets(sets, are_rows=False, is_log=True, shows_training=shows_training, earlier=earlier)
