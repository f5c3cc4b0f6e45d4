"""Limits on input, all far above anything real. docs/performance.md states them for users."""

from benchlog.errors import UnreadableError

LINE_CHARS = 4 << 20
HEADER_CHARS = 2 << 20
JSON_FILE_CHARS = 64 << 20
# How far a file that starts like a data set is searched for steps.
DATA_SET_CHARS = 1 << 19
DOCUMENT_BYTES = 1 << 30
CACHE_BYTES = 256 << 20
RUN_RECORDS = 10_000_000
PATTERN_SECONDS = 5.0
# A rate, time or count outside these bounds is damage, and would overflow the arithmetic.
LEAST_VALUE, MOST_VALUE = 1e-15, 1e15


def check_count(records: int) -> None:
    if records > RUN_RECORDS:
        raise UnreadableError(f"over the limit of {RUN_RECORDS:,} records in a run; split the log")
