"""From the recurring lines that make a record to rows of numbers. Each line is scanned for by patterns of its own."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from benchlog.formats.schema import Format
from benchlog.read.infer.counting import Field
from benchlog.read.infer.deduction import CannotInfer, Rows
from benchlog.read.infer.line_fields import NumberInLine, written_unit
from benchlog.read.infer.line_patterns import pattern_of, signature_of
from benchlog.read.infer.metrics import metric_fields
from benchlog.read.infer.names import Quantity
from benchlog.read.infer.recurring import SIGNS, USED_ROLES, Companion, RecurringLine
from benchlog.read.patterns.columns import RawRecords
from benchlog.read.patterns.scanner import Scanner, attached
from benchlog.read.text.log import LogText
from benchlog.read.text.numbers import resolution_of_multiple
from benchlog.read.text.words import EVALUATION, OTHER_WORK, PAUSE, speaks_of
from benchlog.stats import Floats
from benchlog.units import SECONDS_BY_UNIT

_MOST_FIELDS_OF_A_ROLE = 4  # bounds the work, since each field has a pattern of its own
# One sign of training is enough, while a step may have many timed parts, as in verl. The 12 is a judgement.
_MOST_FIELDS = {"loss": 1, "training": 1, "reward": 1, "time": 12, "part_time": 12}
_ROLES = (*USED_ROLES, "part_time")
RANK = r"(?i:(?<![a-z])(?:rank|gpu|worker|process|node))[ :=_#]*\d|^ *\d+: "


def _is_again_for_evaluation(place: NumberInLine, recurring: RecurringLine) -> bool:
    """Whether it is the second time in `loss 0.4 time 40s | val loss 0.5 time 4s`."""
    earlier = (one for one in recurring.places if one.start < place.start and one.title == place.title)
    return any(speaks_of(EVALUATION, recurring.line[one.stop : place.start]) for one in earlier if not one.is_stamp)


def _wanted(recurring: RecurringLine, roles: Sequence[str]) -> Iterator[NumberInLine]:
    of_training = [one for one in recurring.places if not _is_again_for_evaluation(one, recurring)]
    for role in roles:
        places = sorted(
            (one for one in of_training if one.quantity.role == role), key=lambda one: one.quantity.priority
        )
        yield from places[: _MOST_FIELDS.get(role, _MOST_FIELDS_OF_A_ROLE)]


def _metrics(recurring: RecurringLine) -> list[NumberInLine]:
    """Picks the numbers that fill a metric, such as the memory."""
    places = {place.title: place for place in reversed(recurring.places) if place.kind == "number"}
    names_and_units = ((name, written_unit(recurring.line, place)) for name, place in reversed(places.items()))
    return [places[field.name] for field in metric_fields(names_and_units)]


class _LineScanner:
    """Finds some numbers of one recurring line all through the log."""

    def __init__(self, recurring: RecurringLine, places: Sequence[NumberInLine], *, is_lead: bool) -> None:
        self._recurring = recurring
        self._places, sources = {}, {}
        for number, place in enumerate(places):
            if place.is_stamp:
                self._places["clock"] = place
                continue
            group = f"{'value' if place.kind == 'number' else 'clock'}_{number}"
            if source := pattern_of(recurring.line, place, recurring.places, group):
                self._places[group], sources[group] = place, source
        if not sources:
            raise CannotInfer("has no step counter that rises")
        first, *others = sources.values()
        signs = [sources[group] for group, place in self._places.items() if place.quantity.role in (*SIGNS, "rate")]
        signs = [source for group, source in sources.items() if self._places[group].quantity.chosen_as][-1:] or signs
        log_format = Format(
            name="inferred",
            is_inferred=True,
            pattern=first,
            fields=tuple(others),
            require=signs[0] if signs and is_lead else self._signature(is_lead=is_lead),
            ignore="" if speaks_of(EVALUATION, recurring.line) else EVALUATION,
            pause=PAUSE if is_lead and not speaks_of(PAUSE, recurring.line) else "",
        )
        self.scanner = Scanner(log_format, log_format.fields, reads_stamps="clock" in self._places)

    def _signature(self, *, is_lead: bool) -> str:
        """Makes a pattern that tells this line from others with the same word.

        A lead whose names show training needs none.
        """
        recurring = self._recurring
        if is_lead and recurring.trains:
            return ""
        named = (place for place in recurring.places if place.quantity.role in _ROLES and not place.is_stamp)
        return signature_of(recurring.line, next(named), recurring.places)

    def found(self) -> RawRecords:
        return self.scanner.take(self.scanner.kinds("train"))

    def fields(self, columns: dict[str, Floats], count: int) -> Iterator[Field]:
        for group, place in self._places.items():
            values = columns.get(group, np.full(count, np.nan))
            if place.is_stamp:
                yield Field("", place.quantity, values, is_stamp=True, resolution=60 if place.kind == "minute" else 0)
            else:
                resolution = resolution_of_multiple(self._recurring.line[place.start : place.stop])
                unit = place.unit.strip(" ()")
                name = place.name or ("" if unit in SECONDS_BY_UNIT else unit)
                written = written_unit(self._recurring.line, place)
                field = Field(name, place.quantity, values, place.total, resolution=resolution, unit=written)
                yield field._replace(follows_evaluation=speaks_of(EVALUATION, self._recurring.line[: place.start]))


def _times_another_figure(place: NumberInLine, recurring: RecurringLine) -> bool:
    """Whether a plain time follows a figure that is not of the training, as in `Accuracy: 91% (took 3 s)`."""
    is_plain_time = place.quantity.role == "time" and place.quantity.covers not in ("step", "run")
    if not is_plain_time or recurring.has("loss", "step", "epoch"):
        return False
    return any(one.quantity.role == "training" and one.start < place.start for one in recurring.places)


def _is_rate_of_other_work(place: NumberInLine, recurring: RecurringLine) -> bool:
    """Whether a rate stands in a line such as `Generating train split: 624 examples/s`. Training processes too."""
    before = re.sub("(?i)process", "", recurring.line[: place.start])
    is_a_guess = place.quantity.role == "rate" and not place.quantity.chosen_as
    return is_a_guess and not recurring.has(*SIGNS) and speaks_of(OTHER_WORK, before)


def _companion_scanners(lead: RecurringLine, companions: Sequence[Companion]) -> Iterator[tuple[_LineScanner, bool]]:
    """Makes a scanner for each companion's figures.

    It adds no step or epoch, and a timestamp only if the record has none.
    """
    has_stamp = bool(lead.stamp)
    for recurring, comes_first in companions:
        places = [one for one in _wanted(recurring, _ROLES) if one.quantity.role not in ("step", "epoch")]
        figures = [one for one in places if not one.is_stamp and not _times_another_figure(one, recurring)]
        figures = [one for one in figures if not _is_rate_of_other_work(one, recurring)]
        if (recurring.evaluates and not recurring.chosen) or not figures:
            continue
        stamps = [] if has_stamp else [one for one in places if one.is_stamp]
        has_stamp |= bool(stamps)
        try:
            yield _LineScanner(recurring, [*figures, *stamps], is_lead=False), comes_first
        except CannotInfer:
            continue


def rows_of(log: LogText, lead: RecurringLine, companions: Sequence[Companion]) -> Rows:
    """Makes a row for each of the lead's lines, with the values of the companions' lines that are nearest to it."""
    main = _LineScanner(lead, list(dict.fromkeys([*_wanted(lead, _ROLES), *_metrics(lead)])), is_lead=True)
    others = list(_companion_scanners(lead, companions))
    for block in log.each_block():
        for one in (main, *(other for other, _ in others)):
            one.scanner.feed(block)
    positions, columns = main.found()
    if not len(positions):
        raise CannotInfer("does not recur")
    fields = list(main.fields(columns, len(positions)))
    for other, comes_first in others:
        fields += other.fields(attached(other.found(), positions, to_following=comes_first), len(positions))
    if lead.has("evaluation") or any(recurring.has("evaluation") or recurring.evaluates for recurring, _ in companions):
        fields.append(Field("", Quantity("evaluation"), np.ones(len(positions))))
    after_pause = columns.get("after_pause", np.zeros(len(positions))) > 0
    return Rows(positions, fields, after_pause, has_ranks=bool(re.search(RANK, lead.line)))
