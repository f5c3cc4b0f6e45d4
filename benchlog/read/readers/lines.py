"""Step lines that no format describes: the line that recurs and trains gives the patterns to read the rest with."""

import re
from collections.abc import Iterator

import numpy as np

from benchlog import limits
from benchlog.formats.schema import Format
from benchlog.masking import masked
from benchlog.model.readings import Reading
from benchlog.model.records import Records
from benchlog.read.context.ending import is_source_or_prose
from benchlog.read.infer.counting import Field
from benchlog.read.infer.families import USED_ROLES, Family, families_in
from benchlog.read.infer.inference import Inference, LackingError, Rows
from benchlog.read.infer.interpret import interpret
from benchlog.read.infer.line_fields import NumberInLine, pattern_of
from benchlog.read.patterns.scanner import Scanner
from benchlog.read.readers.base import Reader, Request
from benchlog.read.text.datasets import starts_like_data
from benchlog.read.text.numbers import resolution_of_multiple
from benchlog.read.text.words import EVALUATION, PAUSE
from benchlog.stats import Floats

_SAMPLE_CHARS = 1 << 18
_MOST_TRIED = 4
_MOST_FIELDS_OF_A_ROLE = 4
_MOST_FIELDS = {"loss": 1, "training": 1, "time": 12, "part_time": 12}


def _wanted(family: Family) -> Iterator[NumberInLine]:
    for role in (*USED_ROLES, "part_time"):
        places = sorted((one for one in family.places if one.quantity.role == role), key=lambda one: one.quantity.rank)
        yield from places[: _MOST_FIELDS.get(role, _MOST_FIELDS_OF_A_ROLE)]


def _inferred_format(family: Family) -> tuple[Format, dict[str, NumberInLine]]:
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

    def _inferred(self, family: Family) -> tuple[Records, Inference]:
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
        for family in families_in(self._sample())[:_MOST_TRIED]:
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
