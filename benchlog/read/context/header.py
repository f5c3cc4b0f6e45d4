"""Facts that a log states outside its step lines."""

import math
import re
from functools import lru_cache

from benchlog.formats.patterns import possible_alternatives
from benchlog.formats.schema import Format, Patterns, PatternTable
from benchlog.masking import masked
from benchlog.model.facts import HeaderFacts, numeric_fact
from benchlog.read.text.numbers import number, usable
from benchlog.read.text.prefixes import without_prefixes
from benchlog.read.text.words import TRACEBACK

_NUMBERS = r"[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_NEGATED_CLASS = r"\[\^(?:\\.|[^\]\\])*\]"
_LONGEST_TEXT = 200  # a fact is stored with each run, and shown in a cell


def _product(match: re.Match[str]) -> float:
    """Multiplies the numbers in the groups. A group in square brackets, or named `list`, gives its length."""
    if match.lastgroup == "list":
        return match["list"].count(",") + 1
    factors: list[float] = []
    for group in filter(None, match.groups() or (match[0],)):
        if group.startswith("["):
            factors.append(group.count(",") + 1)
        else:
            factors += map(number, re.findall(_NUMBERS, group))
    return math.prod(factors) if factors else math.nan


def _value(match: re.Match[str]) -> int | float | str | None:
    if match.lastgroup == "text":
        return masked(match["text"].strip())[:_LONGEST_TEXT] or None
    value = _product(match)
    if not usable(value):
        return None
    return int(value) if value % 1 == 0 else value


def _values(log_format: Format, source: str, text: str) -> list[int | float | str]:
    return [value for match in log_format.matches(source, text) if (value := _value(match))]


def _fact(log_format: Format, sources: Patterns, text: str) -> int | float | str | None:
    """Finds a fact by the first pattern that gives just one value.

    Two values, as of a training and a test loader, give none.
    """
    for source in sources:
        values = _values(log_format, source, text)
        if len(set(values)) == 1:
            return values[0]
    return None


def _facts(log_format: Format, table: PatternTable, text: str) -> HeaderFacts:
    return {name: value for name, sources in table.items() if (value := _fact(log_format, sources, text))}


@lru_cache(maxsize=256)
def _depends_on_line_starts(source: str) -> bool:
    return source.startswith("^") or r"\n" in re.sub(_NEGATED_CLASS, "", source)


def _may_hide_behind_prefixes(log_format: Format, sources: Patterns, text: str) -> bool:
    """Whether a fact's words are in the text, and a prefix may be what keeps its pattern from matching."""
    hindered = filter(_depends_on_line_starts, sources)
    return any(log_format.origin or possible_alternatives(source, text) for source in hindered)


def _facts_behind_any_prefix(log_format: Format, table: PatternTable, text: str) -> HeaderFacts:
    facts = _facts(log_format, table, text)
    missing = {name: sources for name, sources in table.items() if name not in facts}
    hidden = {
        name: sources for name, sources in missing.items() if _may_hide_behind_prefixes(log_format, sources, text)
    }
    if hidden and "\n" in text:
        return facts | _facts(log_format, hidden, without_prefixes(text))
    return facts


def header_facts(log_format: Format, table: PatternTable, text: str) -> HeaderFacts:
    """Finds the facts of `table` in a log's header. What follows a traceback there is a new attempt's, and wins."""
    facts = _facts_behind_any_prefix(log_format, table, text)
    _, crashed, after = text.rpartition(TRACEBACK)
    if crashed:
        facts |= _facts_behind_any_prefix(log_format, table, after)
    if log_format.gpus_from_batch:
        batch, global_batch = numeric_fact(facts, "batch_size"), numeric_fact(facts, "global_batch")
        if batch and global_batch and global_batch % batch == 0:
            facts["gpus"] = int(global_batch // batch)
    return facts


def last_figure(log_format: Format, sources: Patterns, text: str) -> float | None:
    for source in sources:
        figures = [value for value in _values(log_format, source, text) if not isinstance(value, str)]
        if figures:
            return figures[-1]
    return None
