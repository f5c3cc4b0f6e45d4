"""Where a file's results lie: in JSON objects, or in blocks of `name: value` lines."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from benchlog import limits
from benchlog.files import uncompressed
from benchlog.formats.patterns import builtin_pattern
from benchlog.formats.result_keys import ResultKeys
from benchlog.formats.schema import Format
from benchlog.read.readers.tools.naming import labelled_values, value_at
from benchlog.read.text.log import LogText
from benchlog.read.text.objects import objects_with, parts_with

_MOST_LINES = 120  # far more than a result's block has; it ends one that lacks its closing line


class Found(NamedTuple):
    """One result as the tool wrote it."""

    position: int
    fields: dict[str, Any]
    text: str
    """All the text that is about it."""
    dump: str
    """The part of that text which holds its settings."""
    is_whole: bool


def _names_a_key(text: str, keys: ResultKeys) -> bool:
    return any(f'"{key}"' in text for key in keys.objects_with)


def _json_text(log: LogText, keys: ResultKeys) -> str:
    """Gives a file's text, if it opens with results. One that lists every request is a line of many megabytes."""
    is_one_line = log.overlong and uncompressed(log.path).endswith((".json", ".jsonl"))
    head = log.start(limits.RESULT_HEAD_CHARS) if is_one_line else log.head(limits.RESULT_HEAD_CHARS)
    if "{" not in head or not _names_a_key(head, keys):
        return ""
    if is_one_line:
        return log.whole(limits.DOCUMENT_BYTES)
    return log.joined(limits.JSON_FILE_CHARS) if re.search(r'(?m)^\[?\s*\{\s*"', head) else ""


def in_json(log: LogText, log_format: Format) -> Iterator[Found]:
    """Finds the objects. One that is cut off too early to be read has no fields."""
    keys = log_format.result
    for outermost, offset, text, is_whole in objects_with(None, _json_text(log, keys)):
        parts = parts_with(outermost, keys.objects_with)
        results = [part for part in parts if any(value_at(part, name) is not None for name in keys.needs)]
        for fields in results:
            settings = {name: fields[name] for name in keys.settings_under if name in fields}
            yield Found(offset, fields, text, json.dumps(settings) if settings else text, is_whole)
        if not results and not is_whole and _names_a_key(text, keys):
            yield Found(offset, {}, "", "", is_whole)


def in_text(log: LogText, log_format: Format) -> Iterator[Found]:
    """Finds the blocks. The text since the last one may state the settings of the next."""
    keys, text, done = log_format.result, log.joined(limits.JSON_FILE_CHARS), 0
    for start, following in pairwise([*builtin_pattern(keys.start).finditer(text), None]):
        assert start
        lead, done = text[done : start.start()], start.end()
        if start.lastgroup:  # the whole result is this one line
            yield Found(start.start(), start.groupdict(), lead, lead, is_whole=True)
            continue
        stop = following.start() if following else len(text)
        end = builtin_pattern(keys.end).search(text, done, stop)
        block = "\n".join(text[done : end.end() if end else stop].split("\n", _MOST_LINES)[:_MOST_LINES])
        is_whole = bool(end or (log_format.finished and log_format.matches(log_format.finished, block)))
        done += len(block) if end else 0
        yield Found(start.start(), labelled_values(block, keys), lead + block, lead, is_whole)
