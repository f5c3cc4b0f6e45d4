"""Step lines whose numbers are spelled for another locale, as `0,5`, `12 341` or `12_341`, and how to respell them."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from benchlog.read.infer.names import quantity_of
from benchlog.read.text.marks import OTHER_GROUPING, proven_mark
from benchlog.read.text.timestamps import without_stamps
from benchlog.units import SECONDS_BY_UNIT

Respelling = Callable[[str], str]

# A number with a mark in it, that is no part of a timestamp, a version or a list such as `[0,1]` or `0,1,2`.
_MARKED = rf"(?<![\w.,\[])(?<!\d:)(?:[1-9]\d{{0,2}}(?:[.,{OTHER_GROUPING}]\d{{3}})+(?:[.,]\d+)?|\d+[.,]\d+)(?![.,:]?\d)"
_SPACED = rf"(?<![\w.,/])(?<!\d:)[1-9]\d{{0,2}}(?:[ _{OTHER_GROUPING}]\d{{3}})+(?![\d:_]|/\d)"
_COMMA_IN_A_NUMBER = r",(?<=\d,)(?<!\d:\d\d,)\d"  # and not in a timestamp
_NAME_BEFORE = r"(?:[A-Za-z][\w/()]* ?){1,3}[ :=\"']*$"
_UNIT_BEHIND = (
    rf"(?:[.,]\d+)? ?(?:([A-Za-z]+/[A-Za-z/]+|{'|'.join(SECONDS_BY_UNIT)})|samples|images|tokens)(?![\w/]| ?[:=]| \d)"
)
_TWO_DEVICES = r"(?i)(?<!/)(?<!per )\b(?:gpus?|\w*devices?|\w*ids)\W+\d,\d$"
_LONGEST_NAME = 40  # room for three words
_SWAPPED = str.maketrans(".,", ",.")


def _name_before(number: re.Match[str]) -> str:
    name = re.compile(_NAME_BEFORE).search(number.string, max(0, number.start() - _LONGEST_NAME), number.start())
    return name[0].rstrip(" :=\"'") if name else ""


def _is_one_number(spaced: re.Match[str]) -> bool:
    """Whether `12 341` is one number. In `step 12 341 tok/s`, the name is the first one's and the unit the second's."""
    if " " not in spaced[0]:
        return True
    name, unit = _name_before(spaced), re.compile(_UNIT_BEHIND).match(spaced.string, spaced.end())
    by_name = quantity_of(name).role
    if not unit:
        return by_name in ("step", "work", "rate", "time")
    return not name or by_name == (quantity_of("", unit[1]).role if unit[1] else "work")


def _with_commas_for_spaces(text: str) -> str:
    return re.sub(_SPACED, lambda one: re.sub(r"\D", ",", one[0]) if _is_one_number(one) else one[0], text)


def _lists_devices(number: re.Match[str]) -> bool:
    with_name = number.string[max(0, number.start() - _LONGEST_NAME) : number.end()]
    return "," in number[0] and bool(re.search(_TWO_DEVICES, with_name))


def _with_points(text: str, names: set[str] | None) -> str:
    """Swaps points and commas in the numbers behind these names, or in all."""

    def swapped(number: re.Match[str]) -> str:
        is_wanted = names is None or _name_before(number) in names
        if not is_wanted or proven_mark([number[0]]) == "." or _lists_devices(number):
            return number[0]
        return number[0].translate(_SWAPPED)

    return re.sub(_MARKED, swapped, text)


def _for_commas(text: str) -> Respelling | None:
    """Respells decimal commas: in all numbers if the log has no decimal point, else in the fields that prove one."""
    marks = {number: proven_mark([number[0]]) for number in re.finditer(_MARKED, text) if not _lists_devices(number)}
    marks |= {number: "," for number in marks if "," in number[0] and quantity_of(_name_before(number)).role == "loss"}
    names = {_name_before(number) for number, mark in marks.items() if mark == ","}
    if not names:
        return None
    return partial(_with_points, names=names if "." in marks.values() else None)


def respelling_for(lines: Sequence[str]) -> Respelling | None:
    """Makes a function that respells a log with decimal points, and commas between thousands.

    None if these lines need none.
    """
    if not lines:  # which spares compiling the patterns
        return None
    text = "\n".join(lines)
    for_commas = _for_commas("\n".join(map(without_stamps, lines))) if re.search(_COMMA_IN_A_NUMBER, text) else None
    if not any(map(_is_one_number, re.finditer(_SPACED, text))):
        return for_commas
    if not for_commas:
        return _with_commas_for_spaces
    return lambda block: _with_commas_for_spaces(for_commas(block))
