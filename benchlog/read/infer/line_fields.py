"""The numbers in a line of text, each with its name and unit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from benchlog import unix_time
from benchlog.formats.patterns import NUMBER
from benchlog.read.infer.counting import UNNAMED_PRIORITY
from benchlog.read.infer.names import (
    MEAN,
    QUALIFIER,
    STEP,
    TIME_ROLES,
    TIMESTAMP,
    Quantity,
    as_mean,
    quantity_of,
    words_of,
)
from benchlog.read.text.remembering import remembered
from benchlog.read.text.timestamps import find_stamp, lacks_seconds, stamps_in
from benchlog.read.text.words import without_hosts
from benchlog.units import SECONDS_BY_UNIT

CLOCK = r"(?:\d++ days?, )?\d++:\d\d(?::\d\d)?(?:[.,]\d++)?+"
SPELLED = r"(?:[\d.]++ ?(?:ms|[dhms])[a-z]*+(?:,? and |, |[ :])?)*[\d.]++ ?(?:ms|[dhms])[a-z]*+"
_MINUTES = "minutes?|mins?"
_IN_WORDS = rf"(?:\d++ ?(?:days?|hours?|hrs?|h|{_MINUTES}|m)(?:,? and |,? ))+[\d.]++ ?(?:{_MINUTES}|seconds?|secs?|s)"
MULTIPLE = r"(?:[kKMB](?![A-Za-z]))?+"
RUNS_ON = r"_\d|[A-Za-z]{1,3}\d|\.\d"  # as in `12_30`, `1h05` and `1.2.3`, of which no part is the number
_REST_OF_A_WORD = re.compile(rf"(?:{RUNS_ON})[\w.]*")
_VALUE = re.compile(
    rf"(?<!\d)(?<!\d:)(?P<clock>{CLOCK})(?!\d)"
    rf"|(?<![\w.])(?P<spelled>(?:\d++(?:[dh]|m(?:in)?)[ :]?)+[\d.]++[hms]|(?:\d++[hms])+\d++ms|{_IN_WORDS})(?![A-Za-z])"
    rf"|(?:(?<![\w.@])|(?<=[Ss]tep)|(?<=[Ii]ter)|(?<=poch)|(?<=[Tt]ime)(?=\d+\.\d))"
    rf"(?P<number>{NUMBER}(?<!\.){MULTIPLE}|\d++(?=\.++(?!\S)))(?:(?<=\d)|\b)",
    re.ASCII,
)
_TIME_UNITS = "|".join(sorted(SECONDS_BY_UNIT, key=len, reverse=True))
_UNIT = re.compile(
    rf" ?\(?(?![Tt]ime\b)(?:[A-Za-z]++(?:(?: ?/ ?| per )(?:\d++ ?{STEP}\b|[A-Za-z]++))++"
    rf"|(?:{_TIME_UNITS}|MS|SECS?|[itwf]ps)(?![\w/]))"
    r"(?![\w@])\)?"
)
_OF_A_SHARE_OR_SIZE = re.compile(r" ?(?:%|[KMG]i?B\b)")
_PER = "(?:per|each)[ _-]"
_ASIDE = rf" ?(?:\((?:{_PER})?\w++\)|\[{_PER}\w++\])"  # a lone word in square brackets names the next: `[loss] 2.5`
_ENDS_A_NAME = r"""["']? ?[:=]"""
_NEXT_NUMBER = re.compile(rf"(?:{_ASIDE})? +\d[\d.,]*+(?:e[-+]\d+|[kKM]\b)?")
_PAIRS_TO_THE_END = re.compile(
    rf"(?: +[A-Za-z][^|;,]*\d(?:[\w%]*| (?:{_TIME_UNITS}|[KMG]i?B|\w+/\w+)))? *(?:$|[|;,]|(?<=,))"
)
_NOUN = re.compile(rf" ?(?:training |global )?(?:{STEP}|epochs?)(?![\w/]| time)(?![ :=#\[(]*\d)")
_WORD_BEHIND = re.compile(r" (?:elapsed|left|remaining)\b(?![\w :=]{0,8}\d)")
_END_OF_CLAUSE = rf" \(?(?:{_PER})?[A-Za-z]++\)?(?= *(?:[|,;\t]|\.?$))"
_BEHIND_A_RATE = re.compile(rf"{_END_OF_CLAUSE}|(?! ?\(\d){_ASIDE}(?!{_ENDS_A_NAME})")
_NAME_BEHIND = re.compile(r" [A-Za-z]++(?: [A-Za-z]++)?(?=,| *$)")
_SECOND_OF_TWO_RATES = re.compile(r"/ *(?=[\d.]+ (?:tok|tokens|words)/s)")  # the source's, and the target's
_BOXED_ROW = re.compile(r"[|│] *+(?P<name>[A-Za-z][^|│]*?) *[|│] *+(?P<value>[-\d][^|│]*+)[|│] *$")
_BEFORE_A_BARE_LOSS = re.compile(r"(?<!\S)\d{1,9}: \d+\.\d+, ")
_LETTER = re.compile("[A-Za-z_]")
_TOTAL = re.compile(r"(?: ?/ *| of )(\d[\d,]*)")
_SEPARATOR = r"[|,;\t]|(?<=\S)[:=\])}>] +(?=[\"'\[(]?[A-Za-z])| -+ | : (?=[A-Za-z])|\s{2,}(?=[A-Za-z])"
NAME_OF_A_STAMP = "timestamp"
"""What `--field` calls the time in front of a line."""
_MOST_NAME_WORDS = 6  # at 3 and at 12, a public study's epochs get another time than the one that it prints for them


class NumberInLine(NamedTuple):
    """A number in a line, with the name in front of it and the unit behind it. `start` and `stop` are its columns."""

    name: str
    unit: str
    quantity: Quantity
    start: int
    stop: int
    name_start: int
    kind: str
    """`number`, `clock` for 1:02:03, `spelled` for 1h 2m, `stamp` for the time of day, or `minute` for 10:01."""
    total: float | None = None

    @property
    def title(self) -> str:
        """What a user calls it: its name, or else its unit."""
        if self.is_stamp:
            return NAME_OF_A_STAMP
        return self.name or self.unit.strip(" ()")

    @property
    def is_stamp(self) -> bool:
        return self.kind in ("stamp", "minute")

    @property
    def is_rate(self) -> bool:
        return self.quantity.role in ("rate", "other_rate")


def _name(line: str, start: int, stop: int) -> tuple[str, int]:
    """Finds a number's name, and its column: the last words between it and the number before."""
    if not _LETTER.search(line, start, stop):
        return "", stop
    boxed = _BOXED_ROW.search(line, start) if line.rstrip().endswith(("|", "│")) else None
    if boxed and boxed.start("value") == stop:
        return boxed["name"], boxed.start("name")
    text = line[start:stop]
    for separator in reversed(list(re.finditer(_SEPARATOR, text))):
        if re.search("[A-Za-z]", text[separator.end() :]) or separator[0] in "|,;":
            start += separator.end()
            break
    words = list(re.finditer(r"[A-Za-z_]+", line[start:stop]))
    if not words:
        return "", stop
    of_a_mean = [word for word in words if re.fullmatch(MEAN, word[0].lower())]  # a cut would change the meaning
    start += min(word.start() for word in (*of_a_mean, *words[-_MOST_NAME_WORDS:]))
    return line[start:stop].rstrip(" \t:=[(\"'#"), start


def _names_the_next(line: str, unit: re.Match[str], name: str) -> bool:
    """Whether a unit between two numbers is the second's name, as in `time 0.1 tok/s 900`. `name` is the first's."""
    following = _NEXT_NUMBER.match(line, unit.end())
    if not following or not name or not unit[0].startswith(" "):
        return False
    role, is_of_a_rate = quantity_of(name).role, quantity_of("", unit[0]).role == "rate"
    if role not in ("none", "rate", "other_rate", *TIME_ROLES):
        return True
    if role in TIME_ROLES and is_of_a_rate and not _UNIT.match(line, following.end()):
        return True
    if re.search(r"(?:/|per[_ ])s(?:ec)?$", name) and "/" in unit[0]:  # the first has its unit already
        return True
    # Where names and numbers take turns to the end, the last number would else have no name.
    is_unlikely = is_of_a_rate and role != "rate" and not _OF_A_SHARE_OR_SIZE.match(line, following.end())
    return is_unlikely and bool(_PAIRS_TO_THE_END.match(line, following.end()))


def _unit(line: str, stop: int, name: str) -> str:
    """Finds the unit behind a number. In `loss 2.5 tok/s 900` there is none, since `tok/s` names the next."""
    match = _UNIT.match(line, stop)
    if not match or re.match(rf"(?! : [A-Za-z])(?:{_ASIDE})?{_ENDS_A_NAME}", line[match.end() :]):
        return ""
    if match[0] == " min" and quantity_of(name).role in ("step", "epoch", "loss"):  # as in `step 5 min tok/s: 900`
        return ""
    return "" if _names_the_next(line, match, name) else match[0]


def _is_in_a_name(line: str, match: re.Match[str], after: int) -> bool:
    """Whether a number is part of a name, as the 100 of `time per 100 steps: 2.5` is."""
    follows_preposition = re.search(r"(?i)(?:\b(?:per|for|last|every|over)|/) ?$", line[after : match.start()])
    return bool(follows_preposition and re.match(rf" ?(?:{STEP}|epochs?)\b", line[match.end() :]))


def _quantity_of_number(text: str, name: str, unit: str) -> Quantity:
    by_name = quantity_of(name)
    if name == "rate" and text.startswith("0.") and not unit:  # Darknet's learning rate
        return Quantity("training")
    if name.lower() == "train" and "." in text and not unit:  # a loss, as in `train 0.4 val 0.5`
        return Quantity("training")
    if by_name.role in ("step", "epoch", "loss") and not re.search("/| per ", unit):
        return by_name
    return quantity_of(name, unit)


def _quantity_of_duration(name: str) -> Quantity:
    quantity = quantity_of(name, "s" if re.search(r"\bin$", name) else "")  # as in `done in 1m 5s`
    return quantity._replace(seconds=1.0) if quantity.role in ("time", "epoch_time") else Quantity("none")


def _place(line: str, match: re.Match[str], after: int) -> NumberInLine:
    start, stop = match.span()
    name, name_start = _name(line, after, start)
    kind = str(match.lastgroup)
    if re.fullmatch(unix_time.PATTERN, match[0]) and not name:
        return NumberInLine(name, "", TIMESTAMP, start, stop, name_start, kind)
    if re.search(r"(?i)\b(?:for|of|in|at) epoch #?$", line[name_start:start]):  # as in `Time for epoch 3 is 12 s`
        return NumberInLine(name, "", Quantity("epoch"), start, stop, name_start, kind)
    noun = _NOUN.match(line, stop)
    if noun and match[0].isdecimal() and quantity_of(name).role == "none":  # as in `After 200 steps`
        return NumberInLine("", noun[0], quantity_of(noun[0]), start, stop, start, kind)
    unit = _unit(line, stop, name) if kind == "number" else ""
    if not unit and line.endswith(", ", 0, start) and (label := _NAME_BEHIND.match(line, stop)):  # `, 0.8 avg loss,`
        return NumberInLine("", label[0], _quantity_of_number(match[0], label[0][1:], ""), start, stop, start, kind)
    words = name
    if behind := _WORD_BEHIND.match(line, stop + len(unit)):
        words += behind[0]
    quantity = _quantity_of_number(match[0], words, unit) if kind == "number" else _quantity_of_duration(words)
    if quantity.role in (*TIME_ROLES, "rate") and _OF_A_SHARE_OR_SIZE.match(line, stop):
        quantity = Quantity("none")
    return NumberInLine(name, unit + (behind[0] if behind else ""), quantity, start, stop, name_start, kind)


def _as_counter(line: str, place: NumberInLine, total: re.Match[str] | None) -> NumberInLine:
    """Makes a possible counter of a whole number in brackets or before a total, whatever its name."""
    if total:
        place = place._replace(total=float(total[1].replace(",", "")))
    is_bracketed = re.search(r"\[[\d, ]*$", line[: place.start]) and re.match(r"[\d, ]*\]", line[place.stop :])
    if place.quantity.role != "none" or not line[place.start : place.stop].isdecimal() or not (total or is_bracketed):
        return place
    if total and re.match(r" ?\( *\d+%\)", line[total.end() :]) and "Train Epoch" in line:  # PyTorch's MNIST example
        return place._replace(quantity=Quantity("work", unit="samples/s"))
    return place._replace(quantity=Quantity("step", UNNAMED_PRIORITY))


def _restates(line: str, place: NumberInLine, before: NumberInLine) -> bool:
    """Whether a time or a rate is the mean of the one before it, as the second of `0.31s (0.35s)` is by custom."""
    is_alike = bool(place.unit) and place.unit.strip(" ()") == before.unit.strip(" ()")
    return is_alike and line[before.stop + len(before.unit) : place.start].strip() == "("


def _words_behind(line: str, place: NumberInLine) -> str:
    """Finds the words that would belong to a rate in front of them, as `(peak)` and `per GPU` do."""
    behind = _BEHIND_A_RATE.match(line, place.stop + len(place.unit))
    return behind[0] if behind else ""


def qualifier_of(line: str, place: NumberInLine) -> str:
    """Spells the words behind a rate that say whose it is, or that it is a best one, as the end of its unit."""
    words = words_of(_words_behind(line, place)).replace("each ", "per ")
    return f" {words}" if re.fullmatch(QUALIFIER, words) else ""


def _in_its_clause(line: str, place: NumberInLine, before: NumberInLine | None, start: int) -> Quantity:
    """Corrects a number's role by the words around it, as in `data: speed 900 img/s` and `900 img/s (peak)`.

    `start` is the first column behind all that belongs to the number before.
    """
    quantity = place.quantity
    if before and _restates(line, place, before):
        return as_mean(quantity)
    if quantity.role != "rate":
        return quantity
    in_front = place.name  # of a line's first number, since the words before its name may be the logger's
    if before:
        in_front = re.split(r"[|,;\t]", line[start : place.start])[-1]
    behind = _words_behind(line, place)
    if behind.strip() in ("k", "K", "M"):  # a multiple that stands apart
        return Quantity("none")
    in_full = quantity_of(in_front + behind, place.unit)
    if in_full.role == "other_rate":
        return in_full
    return in_full if in_full.role == "rate" and not quantity.is_per_device else quantity


def _with_stamp(line: str, places: list[NumberInLine]) -> list[NumberInLine]:
    """Adds the line's own timestamp. A time in front of it is a log shipper's, and loses its role."""
    if not (stamp := find_stamp(line)):
        return places
    for index, place in enumerate(places):
        if place.start < stamp.start() and place.quantity.covers in ("run", "date"):
            places[index] = place._replace(quantity=Quantity("none"))
    if stamp["unix"]:  # which is among the numbers already
        return places
    own = NumberInLine("", "", TIMESTAMP, *stamp.span(), stamp.start(), "minute" if lacks_seconds(stamp) else "stamp")
    return sorted([*places, own], key=lambda place: place.start)


def _with_leading_counter(line: str, places: list[NumberInLine]) -> list[NumberInLine]:
    """Finds the counter of a line that names none: the 200 of Darknet's `200: 2.5, 2.6 avg loss`."""
    if any(one.quantity.role in ("step", "epoch") and one.quantity.priority != UNNAMED_PRIORITY for one in places):
        return places
    counter = Quantity("step", UNNAMED_PRIORITY)
    return [
        one._replace(name="", quantity=counter) if _BEFORE_A_BARE_LOSS.match(line, one.start) else one for one in places
    ]


@remembered
def places_in(line: str) -> Sequence[NumberInLine]:
    """Finds the numbers of a line, in their order. A timestamp is one number, with its date."""
    line = without_hosts(line)
    places: list[NumberInLine] = []
    stamp_spans = [stamp.span() for stamp in stamps_in(line) if not stamp["unix"]]
    after = 0
    for match in _VALUE.finditer(line):
        after = max([after, *(stop for start, stop in stamp_spans if start <= match.start())])
        if match.start() < after or _is_in_a_name(line, match, after):
            continue
        if match["number"] and (rest := _REST_OF_A_WORD.match(line, match.end())):
            after = rest.end()
            continue
        if pair := _SECOND_OF_TWO_RATES.match(line, match.end()):
            after = pair.end()
            continue
        place = _place(line, match, after)
        quantity = _in_its_clause(line, place, places[-1] if places else None, after)
        total = _TOTAL.match(line, place.stop) if place.kind == "number" else None
        if total and place.quantity.role in ("none", "step", "epoch", "work"):
            after = total.end()
        else:
            behind = _words_behind(line, place) if place.is_rate else ""
            total, after = None, place.stop + len(written_unit(line, place) + behind)
        places.append(_as_counter(line, place._replace(quantity=quantity), total))
    return _with_leading_counter(line, _with_stamp(line, places))


def written_unit(line: str, place: NumberInLine) -> str:
    """Finds any unit behind a number, also `GiB` and `%`, which say nothing of a speed."""
    other = _OF_A_SHARE_OR_SIZE.match(line, place.stop)
    return place.unit or (other[0] if other else "")
