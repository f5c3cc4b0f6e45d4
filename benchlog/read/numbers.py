"""Text to numbers, and which numbers can be used."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from benchlog import limits
from benchlog.stats import Floats

_THOUSANDS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]*)?")
_COLUMN_WITH_THOUSANDS = re.compile(r"(?:[0-9]{1,3}+(?:,[0-9]{3})*+(?:\.[0-9]*+)?+\n)*+")


def number(text: object) -> float:
    """NaN for anything else. A comma counts only between thousands, so `12,5` is never read as 125."""
    if isinstance(text, str):
        text = text.strip().rstrip(",.")
        if "," in text and _THOUSANDS.fullmatch(text):
            text = text.replace(",", "")
    if isinstance(text, bool) or not isinstance(text, str | int | float):
        return math.nan
    try:
        return float(text)
    except (ValueError, OverflowError):
        return math.nan


def numbers(texts: Sequence[str | None]) -> Floats:
    """`number` of each, by the quickest way that gives the same."""
    first = texts[0]
    if first == texts[-1] and texts.count(first) == len(texts):  # an epoch, say
        return np.full(len(texts), number(first))
    if first and "," in first:
        joined = "\n".join([text or "" for text in texts]) + "\n"
        if _COLUMN_WITH_THOUSANDS.fullmatch(joined) and joined.count("\n") == len(texts):
            texts = joined.replace(",", "").split()
    try:
        return np.fromiter(texts, np.float64, len(texts))
    except (ValueError, TypeError):
        values = {text: number(text) for text in set(texts)}
        return np.fromiter(map(values.__getitem__, texts), np.float64, len(texts))


def usable(value: float) -> bool:
    return limits.LEAST_VALUE < value < limits.MOST_VALUE


def whole_numbers(table: Mapping[str, object]) -> dict[str, int]:
    """The entries that can be a count."""
    values = {key: number(text) for key, text in table.items()}
    return {key: int(value) for key, value in values.items() if usable(value) and value >= 1}


def finite_numbers(table: Mapping[str, object]) -> dict[str, float]:
    """The entries that are numbers, and small enough to add up."""
    values = {key: number(text) for key, text in table.items()}
    return {key: value for key, value in values.items() if abs(value) < 1e100}
