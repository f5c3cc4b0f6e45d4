"""A file's fields, as `explain` lists them, and the choices among them that a refusal offers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from benchlog import stats
from benchlog.errors import UnreadableError
from benchlog.formats.schema import Format
from benchlog.masking import masked_value
from benchlog.model.fields import FileFields, ShownField
from benchlog.read.context.ending import is_a_log
from benchlog.read.infer.line_fields import NAME_OF_A_STAMP, places_in, written_unit
from benchlog.read.infer.names import quantity_of
from benchlog.read.infer.recurring import commonest_lines
from benchlog.read.readers.events import is_event_file, tags_in
from benchlog.read.readers.results.columns import Column, columns_of
from benchlog.read.readers.results.facts import shown_values
from benchlog.read.readers.results.roles import measures_no_speed
from benchlog.read.readers.results.sets import Wanted
from benchlog.read.readers.results.sources import ways_to_see
from benchlog.read.readers.results.vocabulary import label_of, speed_of
from benchlog.read.text.log import LogText

_SHOWN_VALUES = 3  # enough to show whether a number rises
_SAMPLED_SETS = 50  # a judgement: by then, most columns have shown a second value
_SAMPLED_EVENTS = 1000  # a judgement: room for many tags at several steps
_MOST_LINES = 12  # a judgement: a log's step lines are among its commonest
_LONG_NUMBER = r"^\d{1,6}\.\d{4,}(?![\d.eE])"
_PLAIN_NAME = r"[^\W\d][\w ./()%-]{0,60}[\w)]"
_ANY_NUMBER = re.compile(r"\d")


class _Found(NamedTuple):
    column: Column
    line: int | None = None
    """For a number in a line that recurs, which line that is. The commonest is 0."""
    is_closing: bool = False
    role: str = ""
    """What a known format takes it for."""
    has_a_stamp: bool = False
    """Whether its line has a timestamp."""

    @property
    def is_in_a_line(self) -> bool:
        return self.is_closing or self.line is not None


def _groups_at(line: str, log_format: Format | None) -> dict[int, str]:
    """Finds the column at which each group of a known format's patterns starts in a line."""
    if not log_format or not log_format.pattern or not log_format.compiled(log_format.pattern).search(line):
        return {}
    matches = (log_format.compiled(source).search(line) for source in (log_format.pattern, *log_format.fields))
    return {match.start(group): group for match in matches if match for group in match.groupdict()}


def _in_recurring_lines(log: LogText, log_format: Format | None) -> Iterator[_Found]:
    """Gives the numbers of the commonest lines, with their values in the last printings of each."""
    lines = (one for one in commonest_lines(log, _ANY_NUMBER, _MOST_LINES) if len(one.positions) > 1 and one.places)
    for number, recurring in enumerate(lines):
        groups = _groups_at(recurring.line, log_format)
        roles = {
            place.title: f"the format's {groups[place.start]}" for place in recurring.places if place.start in groups
        }
        texts = [log.line(position) for position in recurring.positions[-_SHOWN_VALUES:]]
        places = ((text, place) for text in texts for place in places_in(text) if place.title and not place.is_stamp)
        cells = stats.grouped((one.title, text[one.start : one.stop] + written_unit(text, one)) for text, one in places)
        for name, own in cells.items():
            yield _Found(Column(name, own), number, role=roles.get(name, ""), has_a_stamp=bool(recurring.stamp))


def _fields_in(log: LogText, log_format: Format | None) -> Iterator[_Found]:
    if is_event_file(log):
        tags = tags_in(log, _SAMPLED_EVENTS)
        yield from (_Found(Column(tag, [f"{value:g}" for value in own[-_SHOWN_VALUES:]])) for tag, own in tags.items())
        return
    is_log = is_a_log(log)
    fields = list(_in_recurring_lines(log, log_format)) if is_log else []
    printed_rows = ""
    for found in ways_to_see(log, Wanted(bool, bool, bool, is_chosen=True, most_sets=_SAMPLED_SETS)):
        fields += [_Found(column, is_closing=found.is_log) for column in columns_of(found)]
        if is_log and found.are_rows:
            printed_rows = "\n".join(log.line(one.position) for one in found.sets)
    # In the row `resnet50  2  812.5`, the word before a number is a value, and not its name.
    yield from (one for one in fields if not (one.is_in_a_line and one.column.name in printed_rows))


def _shown(field: _Found, roles: Mapping[str, str]) -> ShownField:
    """Shows a few values of a field, with six digits at most, and its unit once."""
    column = field.column
    values = list(shown_values(column).values())[:_SHOWN_VALUES]
    if column.is_numeric:
        values = [re.sub(_LONG_NUMBER, lambda number: f"{float(number[0]):.6g}", value) for value in values]
        values[:-1] = [
            value.removesuffix(column.unit).rstrip() if column.unit in values[-1] else value for value in values[:-1]
        ]
    return ShownField(masked_value("", column.name), tuple(values), roles.get(column.name, field.role))


def _rises(column: Column) -> bool:
    return len(column.values) > 1 and all(first < second for first, second in pairwise(column.numbers))


def _role_by_name(column: Column) -> str:
    return quantity_of(column.name, column.unit).role


def _is_a_time(column: Column) -> bool:
    return _role_by_name(column) in ("time", "part_time", "epoch_time")


def _may_be_a_speed(field: _Found) -> bool:
    """Whether a number is worth offering. A setting is under 1, as a dropout is, or even, as a size is."""
    column = field.column
    if not column.is_numeric or not re.fullmatch(_PLAIN_NAME, column.name) or masked_value(column.name, "x") != "x":
        return False
    if speed_of(column.name, column.unit):
        return True
    is_known = label_of(column.name) or measures_no_speed(column) or re.search(r"\b(?:version|id)\b", column.words)
    if is_known or _role_by_name(column) in ("step", "epoch", "work"):
        return False
    numbers = [value for value in column.numbers if value > 1]
    looks_measured = any(value % 1 for value in numbers) or (
        len(set(numbers)) > 1 and any(value % 2 for value in numbers)
    )
    return _is_a_time(column) and bool(column.unit) if field.is_closing else _is_a_time(column) or looks_measured


def _way_out(field: _Found, fields: Sequence[_Found]) -> dict[str, str] | None:
    """Proposes a role for a number. In a line that recurs it needs a counter, which is named too if it is not known."""
    column = field.column
    speed = speed_of(column.name, column.unit)
    if field.line is None:
        return {speed.role if speed else "run_time" if _is_a_time(column) else "throughput": column.name}
    beside = [one.column for one in fields if one.line == field.line and one is not field]
    is_known = any(_role_by_name(one) in ("step", "epoch") for one in beside)
    if field.line and not is_known:  # a rarer line with no counter is not the training's
        return None
    if speed and speed.role != "run_time":
        return {speed.role: column.name}
    role = "clock" if _rises(column) else "step_time" if _is_a_time(column) else "throughput"
    if is_known:
        return {role: column.name}
    counter = next((one for one in beside if _rises(one) and not one.has_fractions), None)
    return {"step": counter.name, role: column.name} if counter and (column.has_fractions or role != "clock") else None


def fields_of(log: LogText, log_format: Format | None, roles: Mapping[str, str]) -> FileFields:
    """Lists a file's fields. `roles` has what each was taken for. Without a format, the file gave no run."""
    found: dict[str, _Found] = {}
    with suppress(UnreadableError):  # the file's own reason says what is wrong with it
        for field in _fields_in(log, log_format):
            if field.column.values:
                found.setdefault(field.column.name, field)
    fields = sorted(found.values(), key=lambda one: (not one.column.is_numeric, not one.column.has_fractions))
    offered = [] if log_format else sorted(filter(_may_be_a_speed, fields), key=lambda one: not _is_a_time(one.column))
    speeds = [one for one in offered if speed_of(one.column.name, one.column.unit)]
    ways_out = [way for one in speeds or offered if (way := _way_out(one, fields))]
    if any("step_time" in way for way in ways_out) and any(one.has_a_stamp for one in offered):
        ways_out.append({"clock": NAME_OF_A_STAMP})
    return FileFields(tuple(_shown(one, roles) for one in fields), tuple(ways_out), names_a_speed=bool(speeds))
