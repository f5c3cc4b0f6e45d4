"""DLLogger's two transports, text and JSON, as one kind of entry."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from benchlog.read.patterns.outlines import Span
from benchlog.read.text.numbers import number

_START = re.compile(r"(DLL(?:L (?=\{|\[)| \d{4}-\d\d-\d\d[ T][0-9:.+]++ - ))")
_STEP = re.compile(
    r" *+(?:(?P<parameter>PARAMETER|\('PARAMETER',\))|Summary:|RUN |[(\[](?P<numbers>[0-9, ]{0,80})[)\]]"
    r"|(?P<named>(?:(?:[A-Z][a-z]{2,12} )?(?i:epoch|iter(?:ation)?|step):? \d{1,15}\b *+){1,4})|(?P<lone>\d{1,15}) )?"
)
_DECODER = json.JSONDecoder()
_NUMBER = re.compile(r"\d{1,15}")


class Counters(NamedTuple):
    """An entry's epoch and step. Both are None in an entry about the whole run."""

    epoch: int | None = None
    step: int | None = None


class Entry(NamedTuple):
    position: int
    kind: Literal["parameter", "metadata", "log", "damaged"]
    counters: Counters = Counters()
    data: dict[str, Any] = {}  # noqa: RUF012
    units: dict[str, str] = {}  # noqa: RUF012


def _counters(counts: list[int]) -> Counters:
    """Reads `()` as the run, `(epoch,)` as an epoch and `(epoch, step)` as a step. Validation's own step is last."""
    if len(counts) < 2:
        return Counters(*counts)
    return Counters(counts[0], counts[-1])


def _pairs(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """Reads the values and units of `key : value unit key : value  key : value`. Keys may hold spaces."""
    key, *pieces = text.split(" : ")
    data, units = {}, {}
    for count, piece in enumerate(pieces, 1):
        next_key = ""
        if count < len(pieces):
            piece, _, next_key = piece.rpartition("  " if "  " in piece else " ")
        value, _, unit = piece.strip().partition(" ")
        key = key.strip()
        data[key] = value
        units[key] = unit.partition(" ")[0]
        key = next_key
    return data, units


def _from_text(position: int, text: str) -> Entry:
    step = _STEP.match(text)
    assert step  # every part of the pattern is optional
    data, units = _pairs(text[step.end() :])
    if step["parameter"]:
        return Entry(position, "parameter", data=data)
    counts = list(map(int, _NUMBER.findall(step[0])))
    has_no_epoch = step["lone"] or (step["named"] and "epoch" not in step["named"].lower())
    return Entry(position, "log", Counters(step=counts[-1]) if has_no_epoch else _counters(counts), data, units)


def _from_json(position: int, text: str) -> Entry:
    try:
        entry, _ = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return Entry(position, "damaged")
    match entry:
        case {"type": "METADATA", "metric": metric, "metadata": dict(metadata)}:
            return Entry(position, "metadata", units={str(metric): str(metadata.get("unit") or "")})
        case {"step": "PARAMETER" | ["PARAMETER"], "data": dict(data)}:
            return Entry(position, "parameter", data=data)
        case {"step": list(parts), "data": dict(data)}:
            return Entry(position, "log", _counters(_counts(parts)), data)
        case {"step": step, "data": dict(data)}:
            return Entry(position, "log", Counters(None, *_counts([step])), data)
    return Entry(position, "damaged")


def _counts(parts: list[object]) -> list[int]:
    return [int(part) for part in parts if isinstance(part, int | float) and 0 <= part < 1e15]


def entries(start: int, text: str) -> list[Entry]:
    """Parses the entries of a text at a position. Each ends with its line, or where the next one begins."""
    found = []
    lead, *pieces = _START.split(text)
    position = start + len(lead)
    for opening, rest in zip(pieces[::2], pieces[1::2], strict=True):
        parse = _from_json if opening == "DLLL " else _from_text
        found.append(parse(position, rest.partition("\n")[0]))
        position += len(opening) + len(rest)
    return found


def spans_in(line: str, entry: Entry, keys: Mapping[str, str]) -> dict[str, Span] | None:
    """Where the `step`, the `epoch` and each key's value stand in an entry's line, or None if that is not plain."""
    start = _START.search(line)
    if not start or _START.search(line, start.end()):
        return None
    is_json = start[0] == "DLLL "
    counters = re.search(r'"step": (?:\[[0-9, ]*\]|[0-9]+)', line) if is_json else _STEP.match(line, start.end())
    counts = list(_NUMBER.finditer(line, *counters.span())) if counters else []
    if not counts:
        return None
    spans = {"step": counts[-1].span()}
    if entry.counters.epoch is not None:
        spans["epoch"] = counts[0].span()
    for name, key in keys.items():
        value = re.search(rf'(?<=[ "]){re.escape(key)}(?:":| :) ([0-9][-+.0-9eE]*)', line)
        if not value or number(value[1]) != number(entry.data[key]):
            return None
        spans[name] = value.span(1)
    return spans
