"""The JSON objects in a file, whether it holds one, a list, or one to a line."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchlog.errors import UnreadableError

_START = re.compile(r'\{\s*"')
_NEXT_OBJECT = re.compile(r'\n[ \t]{0,4}(?=\{\s*")')
_WHOLE_PAIR = r'"(\w+)": *("(?:[^"\\\n]|\\.)*+"|[-+\w.]++)(?=\s*[,}])'
_DEEPEST = 6  # a judgement: a sweep's script nests its results two or three deep


class JsonObject(NamedTuple):
    values: dict[str, Any]
    offset: int
    text: str
    is_whole: bool


def _salvaged(text: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in re.findall(_WHOLE_PAIR, text):
        values.setdefault(name, value.strip('"') if value != "null" else None)
    return values


def parts_with(value: object, keys: tuple[str, ...] | None, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Finds the outermost objects in a parsed value that have one of the keys."""
    if isinstance(value, dict) and (keys is None or any(key in value for key in keys)):
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_with(item, keys, depth + 1)


def objects_with(keys: tuple[str, ...] | None, text: str) -> Iterator[JsonObject]:
    """Finds the objects that have one of the keys, also inside others, or without keys the outermost.

    Of one that is cut off, it gives the values that are whole.
    """
    decoder, done = json.JSONDecoder(), 0
    while match := _START.search(text, done):
        start, is_whole = match.start(), True
        try:
            value, done = decoder.raw_decode(text, start)
        except RecursionError:
            raise UnreadableError("its JSON is nested too deeply") from None
        except ValueError:
            following = _NEXT_OBJECT.search(text, start)
            done = following.end() if following else len(text)
            value, is_whole = _salvaged(text[start:done]), False
        for values in parts_with(value, keys):
            yield JsonObject(values, start, text[start:done], is_whole)
