"""What counts as a Unix time: in a log's line, in a column of times, in a file's name and in a setting."""

# A number that is known to be a time is a date if it lies between these, which are in 2001 and 2065.
EARLIEST_S, LATEST_S = 1e9, 3e9
# Any other number must lie between 2014 and 2033, or sizes such as 1073741824 and 2147483648 would be dates.
SECONDS_PATTERN = r"1[4-9]\d{8}"
PATTERN = rf"{SECONDS_PATTERN}(?:\d{{3}}){{0,3}}(?:\.\d++)?+"
"""A Unix time in s, ms, µs or ns."""


def ticks_a_second(time: float) -> int | None:
    """Gives 1 for a Unix time in seconds, 1000 for one in ms, and so on to ns. None for any other time."""
    return next((ticks for ticks in (1, 10**3, 10**6, 10**9) if EARLIEST_S < time / ticks < LATEST_S), None)
