"""Cleaning a field's values: damage goes, dates become seconds, and counters that were rounded become exact again."""

import numpy as np

from benchlog import agreement, limits, restarts, stats, unix_time
from benchlog.model.readings import DAY_S
from benchlog.read.infer.counting import Field
from benchlog.stats import Floats

_FIRST_ROUNDED = 1000  # LeRobot prints 800, and then 1K
_SERIAL_DAYS = (36_526, 73_050)  # the years 2000 to 2099
_MOST_DAYS = 60  # a judgement: hardly a run lasts longer
_MOST_DAYS_A_ROW = 0.05  # a judgement: 72 minutes. As seconds, the rows would be under 50 ms apart
_LEAST_ROWS_OF_A_LINE = 3  # any two points lie on a straight line
_MOST_GAPS_ACROSS_MIDNIGHT = 2  # a judgement: a clock that goes back by any other amount was restarted


def _counts_days(field: Field) -> bool:
    """Whether a time is a spreadsheet's date, such as 45720.4171. As seconds, its rows would be implausibly close."""
    known = field.values[np.isfinite(field.values)]
    if field.quantity.role != "time" or field.quantity.seconds or len(known) < 2:
        return False
    first_day, last_day = _SERIAL_DAYS
    is_in_range = first_day < known.min() < known.max() < min(last_day, known.min() + _MOST_DAYS)
    return bool(is_in_range and 0 <= stats.median(np.diff(known)) < _MOST_DAYS_A_ROW)


def _of_days(field: Field) -> Field:
    quantity = field.quantity._replace(seconds=1.0)
    resolution = max(1, DAY_S * stats.resolution_of(field.values))
    return field._replace(values=field.values * DAY_S, quantity=quantity, is_stamp=True, resolution=resolution)


def _past_midnight(field: Field) -> Field:
    """Adds a day wherever timestamps without a date go on from 23:59 to 00:00 at their usual pace."""
    known = np.flatnonzero(~np.isnan(field.values))
    gaps_s = np.diff(field.values[known])
    if not np.any(gaps_s > 0) or not np.any(gaps_s < 0) or field.values[known].max() >= DAY_S:
        return field
    is_midnight = (gaps_s < 0) & (gaps_s + DAY_S <= _MOST_GAPS_ACROSS_MIDNIGHT * stats.median(gaps_s[gaps_s > 0]))
    values = field.values.copy()
    values[known[1:]] += DAY_S * np.cumsum(is_midnight)
    return field._replace(values=values)


def _in_seconds(field: Field) -> Field:
    """Converts a Unix time in ms, µs or ns, and any time with so fine a unit that it would look like one."""
    known = field.values[np.isfinite(field.values)]
    if field.quantity.seconds is None and field.quantity.role != "time":
        return field
    if field.is_stamp or not len(known) or known.max() < unix_time.EARLIEST_S:
        return field
    seconds = field.quantity.seconds or 1
    if seconds == 1 and (ticks := unix_time.ticks_a_second(stats.median(known))):
        seconds = 1 / ticks
    if seconds >= 1:
        return field
    return field._replace(values=field.values * seconds, quantity=field.quantity._replace(seconds=1.0))


def _without_damage(field: Field) -> Field:
    """Puts NaN for each value that would overflow the arithmetic."""
    size = np.abs(field.values)
    is_sound = (size < limits.MOST_VALUE) & ((size > limits.LEAST_VALUE) | (size == 0))
    return field if is_sound.all() else field._replace(values=np.where(is_sound, field.values, np.nan))


def _unrounded(field: Field) -> Field:
    """Spreads a counter such as `12K` evenly over its lines, where that agrees with every value.

    It is then taken as exact.
    """
    values, rows = field.values, np.arange(len(field.values))
    exact = np.flatnonzero(values < _FIRST_ROUNDED)
    rises = np.flatnonzero(np.diff(values) > 0) + 1
    for known in (exact, rises[values[rises - 1] >= _FIRST_ROUNDED]):
        if len(known) < 2:
            continue
        first, last = known[0], known[-1]
        gap = (values[last] - values[first]) / (last - first)
        error = 0 if known is exact else min(gap, field.resolution)
        even = values[first] + round(gap) * (rows - first)
        fits_every_value = np.all(np.abs(even - values) <= field.resolution)
        if fits_every_value and error <= agreement.MOST_ROUNDING_SHARE * gap * (last - first):
            return field._replace(values=even + max(0, -even[0]), resolution=0)
    return field


def to_scale(field: Field) -> Field:
    field = _without_damage(_of_days(field) if _counts_days(field) else _in_seconds(field))
    if field.is_stamp:
        return _past_midnight(field)
    return _unrounded(field) if field.resolution and field.quantity.role in ("step", "work") else field


def unrounded_epochs(epochs: Floats) -> tuple[Floats, float]:
    """Spreads fractions such as 0.29 evenly over the last attempt's rows, where that agrees with every value.

    Also returns the share by which rounding may still have moved the pace.
    """
    known = np.flatnonzero(~np.isnan(epochs))
    rows = known[restarts.attempt_starts(epochs[known])[-1] :]
    resolution, rise = stats.resolution_of(epochs), float(np.ptp(epochs[rows]))
    if len(rows) < _LEAST_ROWS_OF_A_LINE or not rise:
        return epochs, 1.0
    line = np.polynomial.Polynomial.fit(np.arange(len(rows)), epochs[rows], 1)(np.arange(len(rows)))
    if np.abs(line - epochs[rows]).max() > resolution:
        return epochs, resolution * (len(rows) - 1) / rise
    even = epochs.copy()
    even[rows] = line - min(0, line[0])
    return even, resolution / rise
