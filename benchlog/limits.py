"""Limits on input, all far above anything real. docs/performance.md states them for users."""

from benchlog.errors import UnreadableError

LINE_CHARS = 4 << 20  # a bar that is redrawn without a newline makes the longest lines
HEADER_CHARS = 2 << 20  # settings are printed at the two ends of what comes before the first step
JSON_FILE_CHARS = 64 << 20  # a JSON file is parsed whole, in memory
# How far a file that starts like a data set is searched for steps.
DATA_SET_CHARS = 1 << 19
RESULT_HEAD_CHARS = 1 << 16  # a judgement: a result's figures come before its lists of each request's times
DOCUMENT_BYTES = 1 << 30  # saved results are parsed whole too, and a small gzip can hold gigabytes
CACHE_BYTES = 256 << 20  # a run takes a few hundred bytes
RUN_RECORDS = 10_000_000  # each column of a run then takes 80 MB
FILE_RESULTS = 100_000  # each is a run, and takes a few kilobytes
ARCHIVE_BYTES = 2 << 30  # unpacked. A large public archive of logs has 400 MB, and a small zip can hold terabytes
ARCHIVE_FILES = 50_000  # likewise: it has 7,400 files
PATTERN_SECONDS = 5.0  # a user's pattern that takes longer is backtracking
# A rate, time or count outside these bounds is damage, and would overflow the arithmetic.
LEAST_VALUE, MOST_VALUE = 1e-15, 1e15


def check_count(records: int) -> None:
    if records > RUN_RECORDS:
        raise UnreadableError(f"over the limit of {RUN_RECORDS:,} records in a run; split the log")


def check_results(results: int) -> None:
    if results > FILE_RESULTS:
        raise UnreadableError(f"over the limit of {FILE_RESULTS:,} results in a file; split it")
