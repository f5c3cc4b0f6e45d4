"""Text to numbers, and which numbers can be used."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from benchlog import limits
from benchlog.stats import Floats

_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}


def number(text: object) -> float:
    """Reads a number, or gives NaN. A comma counts only between thousands, so `12,5` is never 125."""
    if isinstance(text, str):
        text = text.strip().rstrip(",.")
        if text[-1:] in _MULTIPLES and text[-2:-1].isdigit():  # as in 25.6K
            return number(text[:-1]) * _MULTIPLES[text[-1]]
        if "," in text and _THOUSANDS.fullmatch(text):
            text = text.replace(",", "")
    if isinstance(text, bool) or not isinstance(text, str | int | float):
        return math.nan
    try:
        return float(text)
    except (ValueError, OverflowError):
        return math.nan


def numbers(texts: Sequence[str | None]) -> Floats:
    """Reads many numbers, as `number` does."""
    with suppress(ValueError):
        return np.array([float(text or "nan") for text in texts])
    by_text = {text: number(text) for text in set(texts)}
    return np.array([by_text[text] for text in texts])


def resolution_of_multiple(text: str) -> float:
    """The worth of the last digit of a rounded number: 100 for `12.5K`. It is 0 for a number without such a letter."""
    match = re.fullmatch(r"\d+(?:\.(\d+))?([kKMB])", text)
    return _MULTIPLES[match[2]] / 10 ** len(match[1] or "") if match else 0


def usable(value: float) -> bool:
    return limits.LEAST_VALUE < value < limits.MOST_VALUE


def whole_numbers(table: Mapping[str, object]) -> dict[str, int]:
    """Picks the entries that can be a count, as integers."""
    values = {key: number(text) for key, text in table.items()}
    return {key: int(value) for key, value in values.items() if usable(value) and value >= 1}


def finite_numbers(table: Mapping[str, object]) -> dict[str, float]:
    """Picks the entries that are numbers, and small enough to add up."""
    values = {key: number(text) for key, text in table.items()}
    return {key: value for key, value in values.items() if abs(value) < 1e100}
