"""DLLogger's two transports, text and JSON, as one kind of entry."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_START = re.compile(r"DLL(?:L (?=\{|\[)| \d{4}-\d\d-\d\d[ T][0-9:.+]++ - )")
_STEP = re.compile(
    r" *+(?:(?P<parameter>PARAMETER|\('PARAMETER',\))|Summary:|RUN |[(\[](?P<numbers>[0-9, ]{0,80})[)\]]"
    r"|(?P<named>(?:(?:[A-Z][a-z]{2,12} )?(?i:epoch|iter(?:ation)?|step):? \d{1,15}\b *+){1,4})|(?P<lone>\d{1,15}) )?"
)
_NUMBER = re.compile(r"\d{1,15}")


class Entry(NamedTuple):
    offset: int
    kind: str
    """`parameter`, `metadata`, `log`, or `damaged`."""
    epoch: int | None = None
    step: int | None = None
    data: dict[str, Any] = {}  # noqa: RUF012
    units: dict[str, str] = {}  # noqa: RUF012


def _position(numbers: list[int]) -> tuple[int | None, int | None]:
    """`()` is the run, `(epoch,)` an epoch and `(epoch, step)` a step. Validation adds its own step at the end."""
    return numbers[0] if numbers else None, numbers[-1] if len(numbers) > 1 else None


def _pairs(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """`key : value unit key : value  key : value`. Keys may hold spaces; two spaces follow a value without a unit."""
    key, *pieces = text.split(" : ")
    data, units = {}, {}
    for index, piece in enumerate(pieces, 1):
        following = ""
        if index < len(pieces):
            piece, _, following = piece.rpartition("  " if "  " in piece else " ")
        value, _, unit = piece.strip().partition(" ")
        data[key.strip()], units[key.strip()], key = value, unit.partition(" ")[0], following
    return data, units


def _from_text(offset: int, text: str) -> Entry:
    step = _STEP.match(text)
    assert step  # every part of the pattern is optional
    data, units = _pairs(text[step.end() :])
    if step["parameter"]:
        return Entry(offset, "parameter", data=data)
    epoch, position = _position([int(digits) for digits in _NUMBER.findall(step[0])])
    if step["lone"] or (step["named"] and "epoch" not in step["named"].lower()):
        epoch, position = None, epoch if position is None else position
    return Entry(offset, "log", epoch, position, data, units)


def _from_json(offset: int, text: str) -> Entry:
    try:
        entry, _ = json.JSONDecoder().raw_decode(text)
        if entry.get("type") == "METADATA":
            return Entry(offset, "metadata", units={str(entry["metric"]): str(entry["metadata"].get("unit") or "")})
        step, data = entry["step"], dict(entry["data"])
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return Entry(offset, "damaged")
    if step in ("PARAMETER", ["PARAMETER"]):
        return Entry(offset, "parameter", data=data)
    parts = step if isinstance(step, list) else [step]
    counts = [int(part) for part in parts if isinstance(part, int | float) and 0 <= part < 1e15]
    if counts and not isinstance(step, list):
        return Entry(offset, "log", None, counts[0], data)
    return Entry(offset, "log", *_position(counts), data)


def entries(start: int, text: str) -> Iterator[Entry]:
    """An entry ends with its line, or where the next one begins."""
    matches = list(_START.finditer(text))
    for match, following in zip(matches, [*(other.start() for other in matches[1:]), len(text)], strict=False):
        stop = text.find("\n", match.end(), following)
        parse = _from_json if match[0] == "DLLL " else _from_text
        yield parse(start + match.start(), text[match.end() : following if stop < 0 else stop])
