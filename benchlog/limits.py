"""Limits on input, all far above anything real. docs/performance.md states them for users."""

LINE_CHARS = 4 << 20
HEADER_CHARS = 2 << 20
REPORT_CHARS = 64 << 20
DOCUMENT_BYTES = 1 << 30
RUN_RECORDS = 10_000_000
PATTERN_SECONDS = 5.0
# A rate, time or count outside these bounds is damage, and would overflow the arithmetic.
LEAST_VALUE, MOST_VALUE = 1e-15, 1e15
