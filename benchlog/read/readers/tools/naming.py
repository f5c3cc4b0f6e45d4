"""A tool's fields under benchlog's names, as its data file translates them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from benchlog import units
from benchlog.formats.result_keys import Names, ResultKeys
from benchlog.read.text.numbers import number, usable

Values = dict[str, Any]
Times = dict[tuple[str, str], float]
"""Milliseconds, by the part of a request and the statistic: `("ttft", "p99")`."""

_STAT = r"mean|avg|average|median|max(?:imum)?|p?(?:100|[1-9]?\d)(?:\.\d+)?(?:%? percentile)?"
_STAT_NAMES = {"avg": "mean", "average": "mean", "median": "p50", "maximum": "max"}


def _each(names: Names) -> list[str]:
    return [name.lower() for name in ([names] if isinstance(names, str) else names)]


def _pattern(name: str) -> str:
    return re.escape(name).replace(re.escape("{stat}"), f"(?:{_STAT})")


def labelled_values(block: str, keys: ResultKeys) -> dict[str, str]:
    """Finds the first `name: value` of each name that the tool is known to print, behind any prefix."""
    names = [name for own in keys.all_fields().values() for name in _each(own)]
    names += [name.rpartition(":")[0] for own in keys.times.values() for name in _each(own)]
    found = re.findall(rf"(?i)(?<![a-z])({'|'.join(map(_pattern, names))})[ \t]*:[ \t]+(\S+)", block)
    return {name.lower(): value for name, value in reversed(found)}


def value_at(value: object, name: str) -> Any:
    """Follows a name with dots. A `*` stands for the items of a list, which must all agree."""
    if not name:
        return value
    first, _, rest = name.partition(".")
    if isinstance(value, dict):
        return value_at(value.get(first), rest)
    if first != "*" or not isinstance(value, list):
        return None
    # aiperf lists its warm-up among the phases of a load.
    items = [value_at(item, rest) for item in value if not value_at(item, "exclude_from_results")]
    return items[0] if items and all(item == items[0] for item in items) else None


def values_of(fields: Mapping[str, Any], keys: ResultKeys) -> Values:
    """Gives each of benchlog's names the value of the first of its fields that has one."""
    values = {}
    for own_name, names in keys.all_fields().items():
        found = (value_at(fields, name) for name in _each(names))
        if (value := next((one for one in found if one not in (None, "", "None")), None)) is not None:
            values[own_name] = value
    for case in keys.cases:
        if value_at(fields, case.field) in case.among:
            values |= case.gives
    return values


def _statistic(text: str) -> str:
    """Spells a statistic in one way: `99.90 percentile` is `p99.9`, and `avg` is `mean`."""
    level = re.search(r"[\d.]+", text)
    return f"p{float(level[0]):g}" if level else _STAT_NAMES.get(text, text)


def _statistics(fields: Mapping[str, Any], name_with_unit: str) -> Iterator[tuple[str, float]]:
    """Finds the milliseconds under a name such as `ttft.{stat}:ms`. A `unit` that stands beside them wins."""
    name, _, unit = name_with_unit.rpartition(":")
    section_name, _, own_name = name.rpartition(".")
    section = value_at(fields, section_name)
    if not isinstance(section, dict):
        return
    seconds = units.SECONDS_BY_UNIT.get(str(section.get("unit")), units.SECONDS_BY_UNIT[unit])
    before, after = map(re.escape, own_name.split("{stat}"))
    for match in filter(None, map(re.compile(f"{before}({_STAT}){after}").fullmatch, section)):
        if usable(value := number(section[match[0]])):
            yield _statistic(match[1]), value * (1000 * seconds)


def times_of(fields: Mapping[str, Any], keys: ResultKeys) -> Times:
    names = ((part, name) for part, own in keys.times.items() for name in _each(own))
    return {(part, statistic): ms for part, name in names for statistic, ms in _statistics(fields, name)}
