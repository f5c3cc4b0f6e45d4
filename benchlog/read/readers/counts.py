"""A running count of samples or tokens in the step lines of a known format, such as the speedruns' `tokens_seen`."""

import numpy as np
from msgspec.structs import replace

from benchlog.formats.patterns import builtin_pattern
from benchlog.model.readings import Reading
from benchlog.model.records import Records
from benchlog.read.infer.counting import Counting, Field
from benchlog.read.infer.line_fields import places_in
from benchlog.read.infer.line_patterns import pattern_of
from benchlog.read.infer.names import Quantity
from benchlog.read.infer.work import counts_in_order, work_of_steps
from benchlog.read.text.log import LogText
from benchlog.read.text.numbers import number, resolution_of_multiple


def _counts(log: LogText, records: Records) -> list[Field]:
    """Reads from each step line the numbers that the last one names as samples or tokens."""
    last = log.line(int(records.position[-1]))
    places, fields = places_in(last), []
    for place in (one for one in places if one.quantity.role == "work"):
        pattern = builtin_pattern(pattern_of(last, place, places, "count") or "(?!)")
        matches = (pattern.search(line.text) for line in log.lines(records.position.astype(int).tolist()))
        values = np.array([number(match and match["count"]) for match in matches])
        resolution = resolution_of_multiple(last[place.start : place.stop])
        fields.append(Field(place.name, place.quantity, values, resolution=resolution))
    return fields


def _with_work(records: Records, log: LogText, wanted_unit: str | None) -> tuple[Records, Field] | None:
    if records.step is None:
        return None
    step = Field("step", Quantity("step"), records.step)
    counting = Counting(step, records.epoch, np.zeros(len(records), np.bool_), starts_over=False)
    for count in counts_in_order(_counts(log, records), wanted_unit):
        if (work := work_of_steps(count, counting)) is not None:
            return replace(records, work=work), count
    return None


def take_count(log: LogText, reading: Reading, wanted_unit: str | None) -> None:
    """Gives the records the work of their steps, if each rank's lines have a count that adds up."""
    found = [one for records in reading.ranks if (one := _with_work(records, log, wanted_unit))]
    if len(found) == len(reading.ranks):
        count = found[0][1]
        reading.ranks = [records for records, _ in found]
        reading.meaning = replace(reading.meaning, unit=count.quantity.unit, has_count_so_far=True)
        reading.reasons = [f"the work: {count.title}, which adds up"]
