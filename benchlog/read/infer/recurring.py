"""The lines that recur in a log, and which of them together make a record."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from benchlog.formats.patterns import builtin_pattern
from benchlog.model.fields import Choice, chosen_among
from benchlog.read.infer.chosen import chosen_quantity
from benchlog.read.infer.counting import UNNAMED_PRIORITY, Field
from benchlog.read.infer.interpret import shows_training
from benchlog.read.infer.line_fields import NumberInLine, places_in, qualifier_of
from benchlog.read.infer.line_patterns import pattern_of
from benchlog.read.text.log import LogText
from benchlog.read.text.numbers import resolution_of_multiple
from benchlog.read.text.outlines import with_zeros
from benchlog.read.text.remembering import remembered
from benchlog.read.text.words import EVALUATION, OTHER_WORK, PAUSE, message_of, speaks_of

COUNTERS = ("step", "work", "epoch")
SIGNS = ("loss", "training")
DURATIONS = ("time", "epoch_time", "part_time")
USED_ROLES = ("step", "epoch", "work", "time", "epoch_time", "data_time", "rate", *SIGNS, "reward")
_SAMPLE_CHARS = 1 << 18  # a judgement: some thousand lines at each end, which outlast most headers
_LONGEST_LINE = 4000  # bounds the work on a line that is a dump of data
LEAST_LINES = 3  # the fewest that show how a number moves. Public logs of a job that crashed have four
_LEAST_EPOCH_LINES = 2  # benchmarks of epochs are often that short
_MOST_WORDINGS = 80  # bounds the work. A public log's lines have over 40 wordings
_MOST_COMPANIONS = 12  # bounds the work, since each is scanned for in the whole log
# A judgement: some lines are lost, but one that comes with every second record is other work.
_LEAST_SHARE_OF_RECORDS = 0.7
_CUE = re.compile(r"oss|OSS|tep|TEP|ter|TER|poch|POCH|atch|/s|lr|rate|ime|fps|pdate|ook|ward|oken|apsed|\ds\b")
# The progress bars of tqdm, rich and Keras, and tqdm's counter where it has no total.
BAR = (
    r"\d%\||\d% [─╸]|━|\[=*>?\.*\] - |(?:it/s|s/it)\]|<[\d:?]+, +[\d.?]+ ?(?:it/s|s/it)"
    r"|[a-z] \[[\d:]+, +[\d.?]+\w*/\w+[,\]]"
)
_MOST_LINES_FOR_EACH_OF_THE_LEAD = 1.5  # midway between once for each of its lines, and twice


class RecurringLine(NamedTuple):
    """A line that a log prints again and again with other numbers, such as `step 10 loss 2.5`.

    `line` is a late example.
    """

    line: str
    places: Sequence[NumberInLine]
    positions: list[int]
    """Where it stands in the sampled parts of the log."""

    def has(self, *roles: str) -> bool:
        return any(place.quantity.role in roles for place in self.places)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(place.name for place in self.places if place.quantity.role in USED_ROLES)

    @property
    def chosen(self) -> set[str]:
        """The roles that `--field` gives to its numbers."""
        return {place.quantity.chosen_as for place in self.places} - {""}

    @property
    def stamp(self) -> NumberInLine | None:
        return next((place for place in self.places if place.is_stamp), None)

    @property
    def trains(self) -> bool:
        """Whether the names of its numbers show training, as a loss or a learning rate does."""
        return shows_training([Field(place.name, place.quantity, np.empty(0)) for place in self.places])

    @property
    def evaluates(self) -> bool:
        """Whether it reports an evaluation: `Val step 5 loss 0.4` does, and `step 5 loss 0.4 val_loss 0.5` does not.

        The word must come before its loss. Without a loss it may stand anywhere, but not behind an epoch's time.
        """
        firsts = [place.start for place in self.places if place.quantity.role in SIGNS]
        has_steps = any(
            one.quantity.role == "step" and one.quantity.priority != UNNAMED_PRIORITY for one in self.places
        )
        if not firsts and not has_steps and (self.has("epoch") or not self.has(*COUNTERS)):
            timed = [place.stop for place in self.places if place.quantity.role in DURATIONS and not place.is_stamp]
            firsts = timed or [place.stop for place in self.places if place.quantity.role == "epoch"]
        lead = message_of(self.line)[: min(firsts, default=len(self.line))]
        is_named_training = self.has("loss") and re.search(r"(?i)(?<![a-z])train(?!er|ing:)", lead)
        return bool(re.search(EVALUATION, lead)) and not is_named_training

    @property
    def may_lead(self) -> bool:
        """Whether it may be the first line of each record, whose counter is that of the training."""
        if self.chosen:
            return self.has(*COUNTERS)
        if not self.has(*COUNTERS) or self.evaluates:
            return False
        if len(self.positions) < (LEAST_LINES if self.has("step", "work") else _LEAST_EPOCH_LINES):
            return False
        if self.has(*SIGNS):
            return True
        only_saves = speaks_of(PAUSE, self.line) and not self.trains and not self.has("evaluation")
        return not only_saves and not speaks_of(OTHER_WORK, self.line)


class Companion(NamedTuple):
    """A line that comes once for each record of another, and adds its numbers to that record."""

    recurring: RecurringLine
    comes_first: bool


def _with_any_duration(recurring: RecurringLine, variants: Sequence[RecurringLine]) -> RecurringLine:
    """Lets a time be spelled in several ways, such as `45s` in one line and `1m 5s` in another."""
    spellings = defaultdict(set)
    for place in (place for variant in variants for place in variant.places):
        spellings[place.name].add(place.quantity.seconds if place.kind == "number" else place.kind)

    def varies(place: NumberInLine) -> bool:
        is_time = place.quantity.role in ("time", "epoch_time")
        return bool(place.name and place.unit) and is_time and len(spellings[place.name]) > 1

    places = [
        place._replace(kind="spelled", quantity=place.quantity._replace(seconds=1.0)) if varies(place) else place
        for place in recurring.places
    ]
    return recurring._replace(places=places)


def _rounded_fields(recurring: RecurringLine) -> int:
    return sum(bool(resolution_of_multiple(recurring.line[place.start : place.stop])) for place in recurring.places)


def _as_one(variants: Sequence[RecurringLine]) -> RecurringLine:
    """Joins variants of a line that have the same names.

    The example is the commonest, or the one that rounds most, as in `12K`.
    """
    recurring = _with_any_duration(max(variants, key=_rounded_fields), variants)
    return recurring._replace(positions=sorted(position for variant in variants for position in variant.positions))


@remembered
def wording_of(line: str) -> str:
    """Spells a line with a 0 for each number of any length, so that all printings of one line are equal."""
    return re.sub(r"[-+\d.,: ]+(?:[eE][-+]\d+)?", "0", line)


def _whole_line(log: LogText, positions: Sequence[int]) -> str:
    """Picks the last of these lines whose last number is not cut off."""
    lines = (log.line(position) for position in reversed(positions))
    return next((line for line in lines if not line.endswith((":", "=", " "))), log.line(positions[0]))


@cache
def _has_cue(cue: re.Pattern[str]) -> Callable[[str], bool]:
    return remembered(lambda outline: len(outline) <= _LONGEST_LINE and bool(cue.search(outline)))


@remembered
def places_unless_a_bar(line: str) -> Sequence[NumberInLine]:
    return () if re.search(BAR, line) else places_in(line)


def _sampled_positions(log: LogText, cue: re.Pattern[str]) -> dict[str, list[int]]:
    """Finds the lines with a cue at a log's start and end, and groups their positions by wording."""
    by_wording: dict[str, list[int]] = defaultdict(list)
    for block in log.blocks_at_ends(_SAMPLE_CHARS):
        for outline in filter(_has_cue(cue), block.outlines):
            positions = block.start + block.outlines.offsets(outline)
            if log.size > 2 * _SAMPLE_CHARS:
                is_in_head = positions + len(outline) < _SAMPLE_CHARS
                positions = positions[is_in_head | (positions > log.size - _SAMPLE_CHARS)]
            if len(positions):
                by_wording[wording_of(outline)] += positions.tolist()
    return by_wording


def _commonest(log: LogText, cue: re.Pattern[str], most: int) -> list[list[int]]:
    return sorted(map(sorted, _sampled_positions(log, cue).values()), key=len, reverse=True)[:most]


def _example(log: LogText, positions: list[int]) -> RecurringLine:
    line = _whole_line(log, positions)
    return RecurringLine(line, places_unless_a_bar(line), positions)


def commonest_lines(log: LogText, cue: re.Pattern[str], most: int = _MOST_WORDINGS) -> list[RecurringLine]:
    """Gives an example of each of the commonest wordings. A bar has no numbers here."""
    return [_example(log, positions) for positions in _commonest(log, cue, most)]


@remembered
def _counter_columns(outline: str) -> list[slice]:
    """Finds the numbers of an outline that may be counters. With nines, no `45/50` passes for a date."""
    places = places_unless_a_bar(outline.replace("0", "9"))
    return [slice(place.start, place.stop) for place in places if place.quantity.role in COUNTERS]


def _counts_in(line: str) -> list[str]:
    return [line[columns] for columns in _counter_columns(with_zeros(line))]


def _may_have_a_lead(log: LogText, wordings: Sequence[list[int]], *, must_move: bool) -> bool:
    """A cheap test, which most logs without steps fail: two lines have a counter, or with `must_move`, one moves."""
    counting = (positions for positions in wordings if _counts_in(_whole_line(log, positions)))
    if must_move:
        return any(_counts_in(log.line(one)) != _counts_in(log.line(own[0])) for own in counting for one in own[1:])
    return len(list(islice(chain.from_iterable(counting), _LEAST_EPOCH_LINES))) == _LEAST_EPOCH_LINES


def cue_for(choices: Sequence[Choice]) -> str:
    """Makes a pattern for the lines, or their outlines, that may have a chosen name."""
    last_words = (re.findall(r"[^\W\d_]+", choice.name)[-1:] for choice in choices)
    return "|".join(f"(?i:{''.join(word)})" for word in last_words)


def _with_choices(lines: Sequence[RecurringLine], choices: Sequence[Choice]) -> list[RecurringLine]:
    """Gives the chosen numbers their roles, in the lines that recur."""
    recurring = [line for line in lines if len(line.positions) >= _LEAST_EPOCH_LINES]
    chosen = chosen_among(choices, (place.title for line in recurring for place in line.places))

    def as_chosen(line: str, place: NumberInLine) -> NumberInLine:
        if place.title not in chosen:
            return place
        choice = chosen[place.title]
        unit = place.unit if place.kind == "number" else "s"
        if choice.role == "throughput":
            unit += qualifier_of(line, place)
        return place._replace(quantity=chosen_quantity(choice, place.name, unit))

    return [line._replace(places=[as_chosen(line.line, place) for place in line.places]) for line in recurring]


class Sample:
    """The recurring lines at the start and the end of a log."""

    def __init__(self, log: LogText, choices: Sequence[Choice] = (), *, must_move: bool = False) -> None:
        """With `must_move`, a log whose counters stand still has no lines. Else they show why it is refused."""
        self._log = log
        cue = re.compile(f"{_CUE.pattern}|{cue_for(choices)}") if choices else _CUE
        wordings = _commonest(log, cue, _MOST_WORDINGS)
        is_promising = choices or _may_have_a_lead(log, wordings, must_move=must_move)
        lines = [_example(log, positions) for positions in wordings] if is_promising else []
        variants_by_names = defaultdict(list)
        for variant in _with_choices(lines, choices) if choices else lines:
            names = variant.names
            if names or variant.has("evaluation", "part_time"):
                variants_by_names[names, variant.evaluates, speaks_of(OTHER_WORK, variant.line)].append(variant)
        self.recurring_lines = list(map(_as_one, variants_by_names.values()))

    @property
    def text(self) -> str:
        log = self._log
        if log.size <= 2 * _SAMPLE_CHARS:
            return log.head(log.size)
        return log.head(_SAMPLE_CHARS).rpartition("\n")[0] + "\n" + log.tail(_SAMPLE_CHARS).partition("\n")[2]

    def _is_two_lines(self, line: RecurringLine) -> bool:
        """Whether it is two commoner lines that now and then run together. Its few values would not be typical."""
        commoner = [one.names for one in self.recurring_lines if len(one.positions) > len(line.positions)]
        return any(first + second == line.names for first in commoner for second in commoner)

    def leads(self, *counters: str) -> list[RecurringLine]:
        """Picks the lines that may begin a record with one of these counters, the likeliest first."""

        def unlikeliness(one: RecurringLine) -> tuple[bool, ...]:
            counts_steps = one.has("step", "work") if one.trains else one.has("step")
            return not one.trains, not one.has("rate", *DURATIONS), not counts_steps

        leads = [one for one in self.recurring_lines if one.may_lead and one.has(*counters)]
        leads = [one for one in leads if not self._is_two_lines(one)]
        return sorted(leads, key=lambda one: (unlikeliness(one), -len(one.positions)))

    def _record_starts(self, lead: RecurringLine, counter: NumberInLine) -> list[int]:
        """Finds the positions of the lines in which a counter changes."""
        pattern = builtin_pattern(pattern_of(lead.line, counter, lead.places, "count") or "(?P<count>.*)")
        matches = [(position, pattern.search(self._log.line(position))) for position in lead.positions]
        counts = groupby(matches, key=lambda pair: pair[1] and pair[1]["count"])
        return [next(same)[0] for _, same in counts]

    def companions(self, lead: RecurringLine, role: str) -> list[Companion]:
        """Finds the lines that come about once for each value of the lead's counter, or once for each rank."""
        counter = min((one for one in lead.places if one.quantity.role == role), key=lambda one: one.quantity.priority)
        starts = self._record_starts(lead, counter)
        found = []
        for recurring in self.recurring_lines:
            counts = np.bincount(np.searchsorted(starts, recurring.positions), minlength=len(starts) + 1)
            is_regular = np.count_nonzero(counts) >= _LEAST_SHARE_OF_RECORDS * len(starts)
            is_too_frequent = len(recurring.positions) > _MOST_LINES_FOR_EACH_OF_THE_LEAD * len(lead.positions)
            if recurring is not lead and is_regular and not is_too_frequent and len(recurring.positions) > 1:
                found.append(Companion(recurring, comes_first=recurring.positions[0] < starts[0]))
        return found[:_MOST_COMPANIONS]
