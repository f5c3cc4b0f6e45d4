"""Step lines that no format describes: the line that recurs and trains gives the patterns to read the rest with."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchlog import limits
from benchlog.formats.schema import Format
from benchlog.masking import masked
from benchlog.model.readings import Reading
from benchlog.model.records import Records
from benchlog.read.context.ending import is_source_or_prose
from benchlog.read.infer.counting import Field
from benchlog.read.infer.interpret import Inference, LackingError, Rows, interpret, shows_training
from benchlog.read.infer.line_fields import NumberInLine, pattern_of, places_in
from benchlog.read.patterns.scanner import Scanner
from benchlog.read.readers.base import Reader, Request
from benchlog.read.text.datasets import starts_like_data
from benchlog.read.text.numbers import resolution_of_multiple
from benchlog.read.text.words import EVALUATION, PAUSE
from benchlog.stats import Floats

_SAMPLE_CHARS = 1 << 18
_LONGEST_LINE = 4000
_LEAST_LINES = 3
_MOST_OUTLINES = 60
_MOST_TRIED = 4
_MOST_FIELDS_OF_A_ROLE = 4
_CUE = re.compile(r"oss|OSS|tep|TEP|ter|TER|poch|POCH|atch|/s|lr")
_BAR = r"\d%\||━|\[=*>?\.*\] - |(?:it/s|s/it)[,\]]"
_NOT_TRAINING = r"(?i)download|upload|\bload|process|tokeniz|extract|convert|generat|request|infer|predict"
_USED_ROLES = ("step", "epoch", "work", "time", "data_time", "rate", "loss", "training")
_MOST_FIELDS = {"loss": 1, "training": 1, "time": 12, "part_time": 12}


class _Family(NamedTuple):
    """Lines that have the same names. `line` is the last of the commonest kind among them."""

    line: str
    places: list[NumberInLine]
    lines: int

    def has(self, *roles: str) -> bool:
        return any(place.quantity.role in roles for place in self.places)


def _placeholders(places: Sequence[NumberInLine]) -> list[Field]:
    return [Field(place.name, place.quantity, np.empty(0)) for place in places]


def _trains(line: str, places: Sequence[NumberInLine]) -> bool:
    """Whether a line trains. Evaluation shows in its first words, or in having no loss but its own."""
    roles = [place.quantity.role for place in places]
    if not {"step", "work", "epoch"}.intersection(roles) or not shows_training(_placeholders(places)):
        return False
    if "loss" not in roles and "training" not in roles and re.search(_NOT_TRAINING, line):
        return False
    first = next((place.start for place in places if place.quantity.role in ("loss", "training")), len(line))
    lead = re.sub(r"\S*\.py\b", "", line[:first])
    return not re.search(EVALUATION, lead) or bool(
        re.search(r"(?i)(?<![a-z])train(?!er|ing:)", lead) and "loss" in roles
    )


def _with_any_duration(family: _Family, kinds: Sequence[Sequence[NumberInLine]]) -> _Family:
    """Lets a time be spelled in several ways, such as `45s` in one line and `1m 5s` in another."""
    spellings = defaultdict(set)
    for place in (place for places in kinds for place in places):
        spellings[place.name].add(place.quantity.seconds if place.kind == "number" else place.kind)
    places = [
        place._replace(kind="spelled", quantity=place.quantity._replace(seconds=1.0))
        if place.name and place.unit and place.quantity.role == "time" and len(spellings[place.name]) > 1
        else place
        for place in family.places
    ]
    return family._replace(places=places)


def _rounded_fields(family: _Family) -> int:
    return sum(bool(resolution_of_multiple(family.line[place.start : place.stop])) for place in family.places)


def _as_one(kinds: Sequence[_Family]) -> _Family:
    """Joins the kinds of a family. Its line is of the commonest, or of the one that rounds the most, as in `12K`."""
    family = _with_any_duration(max(kinds, key=_rounded_fields), [kind.places for kind in kinds])
    return family._replace(lines=sum(kind.lines for kind in kinds))


def _families(text: str) -> list[_Family]:
    """The families of lines that look like training, the likeliest first."""
    counts: Counter[str] = Counter()
    last_lines = {}
    for line in filter(_CUE.search, text.split("\n")):
        if len(line) <= _LONGEST_LINE:
            outline = re.sub(r"[-+\d.,: ]+(?:[eE][-+]\d+)?", "0", line)
            counts[outline] += 1
            if not line.endswith((":", "=", " ")) or outline not in last_lines:  # its last number may be cut off
                last_lines[outline] = line
    kinds_by_names = defaultdict(list)
    for outline, count in counts.most_common(_MOST_OUTLINES):
        line = last_lines[outline]
        places = [] if re.search(_BAR, line) else places_in(line)
        if _trains(line, places):
            names = tuple(place.name for place in places if place.quantity.role in _USED_ROLES)
            kinds_by_names[names].append(_Family(line, places, count))
    families = [family for family in map(_as_one, kinds_by_names.values()) if family.lines >= _LEAST_LINES]
    return sorted(
        families, key=lambda one: (not one.has("time", "part_time", "rate"), not one.has("step", "work"), -one.lines)
    )


def _wanted(family: _Family) -> Iterator[NumberInLine]:
    for role in (*_USED_ROLES, "part_time"):
        places = sorted((one for one in family.places if one.quantity.role == role), key=lambda one: one.quantity.rank)
        yield from places[: _MOST_FIELDS.get(role, _MOST_FIELDS_OF_A_ROLE)]


def _inferred_format(family: _Family) -> tuple[Format, dict[str, NumberInLine]]:
    """Writes a format for a family of lines. Also returns the number that each of its groups stands for."""
    places, sources = {}, {}
    for number, place in enumerate(_wanted(family)):
        group = f"{'value' if place.kind == 'number' else 'clock'}_{number}"
        if source := pattern_of(family.line, place, family.places, group):
            places[group], sources[group] = place, source
    if not sources:
        raise LackingError("has no step counter that rises")
    counter, *others = sources.values()
    signs = [sources[group] for group, place in places.items() if place.quantity.role in ("loss", "training", "rate")]
    evaluates = re.search(EVALUATION, family.line)
    log_format = Format(
        name="inferred",
        pattern=counter,
        fields=tuple(others),
        require=signs[0] if signs else "",
        ignore="" if evaluates else EVALUATION,
        pause="" if re.search(PAUSE, family.line) else PAUSE,
    )
    return log_format, places


def _field(line: str, place: NumberInLine, values: Floats) -> Field:
    if place.kind in ("stamp", "minute"):
        return Field("", place.quantity, values, is_stamp=True)
    resolution = resolution_of_multiple(line[place.start : place.stop])
    return Field(place.name or place.unit.strip(" ()"), place.quantity, values, place.total, resolution=resolution)


class FileReader(Reader):
    def _sample(self) -> str:
        log = self.log
        if log.size <= 2 * _SAMPLE_CHARS:
            return log.head(log.size)
        return log.head(_SAMPLE_CHARS).rpartition("\n")[0] + "\n" + log.tail(_SAMPLE_CHARS).partition("\n")[2]

    def _inferred(self, family: _Family) -> tuple[Records, Inference]:
        log_format, places = _inferred_format(family)
        scanner = Scanner(log_format, log_format.fields)
        for block in self.log.each_block():
            scanner.feed(block)
        if not (kinds := scanner.kinds("train")):
            raise LackingError("does not recur")
        positions, columns = scanner.take(kinds)
        missing = np.full(len(positions), np.nan)
        fields = [_field(family.line, place, columns.get(group, missing)) for group, place in places.items()]
        after_pause = columns.get("after_pause", np.zeros(len(positions))) > 0
        records, inference = interpret(Rows(positions, fields, after_pause))
        if family.has("evaluation") and not inference.columns.keys() & {"rate", "step_time_s"}:
            inference.doubts.append("Each line also has an evaluation's figures, so its clock may include that.")
        return records, inference

    def readings(self, request: Request) -> list[Reading]:
        log = self.log
        if request.phase != "train" or starts_like_data(log.head(limits.DATA_SET_CHARS), log.path):
            return []
        for family in _families(self._sample())[:_MOST_TRIED]:
            if is_source_or_prose(log):
                break
            try:
                records, inference = self._inferred(family)
            except LackingError as error:
                self.lack = self.lack or f"its likeliest line, `{masked(family.line.strip())[:200]}`, {error}"
                continue
            reading = self.reading_of_records(request, records)
            inference.describe(reading)
            return [reading]
        return []
