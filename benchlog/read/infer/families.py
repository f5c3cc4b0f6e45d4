"""The lines that recur in a log, and which of them train."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchlog.read.infer.counting import Field
from benchlog.read.infer.interpret import shows_training
from benchlog.read.infer.line_fields import NumberInLine, places_in
from benchlog.read.text.numbers import resolution_of_multiple
from benchlog.read.text.words import EVALUATION

_LONGEST_LINE = 4000
_LEAST_LINES = 3
_MOST_OUTLINES = 60
_CUE = re.compile(r"oss|OSS|tep|TEP|ter|TER|poch|POCH|atch|/s|lr|rate")
_BAR = r"\d%\||━|\[=*>?\.*\] - |(?:it/s|s/it)[,\]]"
_NOT_TRAINING = r"(?i)download|upload|\bload|process|tokeniz|extract|convert|generat|request|infer|predict"
USED_ROLES = ("step", "epoch", "work", "time", "data_time", "rate", "loss", "training")


class Family(NamedTuple):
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


def _with_any_duration(family: Family, kinds: Sequence[Sequence[NumberInLine]]) -> Family:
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


def _rounded_fields(family: Family) -> int:
    return sum(bool(resolution_of_multiple(family.line[place.start : place.stop])) for place in family.places)


def _as_one(kinds: Sequence[Family]) -> Family:
    """Joins the kinds of a family. Its line is of the commonest, or of the one that rounds the most, as in `12K`."""
    family = _with_any_duration(max(kinds, key=_rounded_fields), [kind.places for kind in kinds])
    return family._replace(lines=sum(kind.lines for kind in kinds))


def families_in(text: str) -> list[Family]:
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
            names = tuple(place.name for place in places if place.quantity.role in USED_ROLES)
            kinds_by_names[names].append(Family(line, places, count))
    families = [family for family in map(_as_one, kinds_by_names.values()) if family.lines >= _LEAST_LINES]
    return sorted(
        families, key=lambda one: (not one.has("time", "part_time", "rate"), not one.has("step", "work"), -one.lines)
    )
