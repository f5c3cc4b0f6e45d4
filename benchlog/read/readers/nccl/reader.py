"""A reading for each test, or for each type, operation and root where a test goes through several."""

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec.structs import replace

from benchlog import stats
from benchlog.model.collectives import AVERAGE_BANDWIDTH, SMALLEST_TIME, Curve
from benchlog.model.notes import Note, note
from benchlog.model.readings import Ending, Reading
from benchlog.read.context.ending import ending_of, line_around
from benchlog.read.readers.nccl.description import add_facts
from benchlog.read.readers.nccl.rows import SizeRow
from benchlog.read.readers.nccl.splitting import CollectiveTest, tests_of
from benchlog.read.readers.result_base import ResultReader
from benchlog.read.text.numbers import usable
from benchlog.read.text.words import TRACEBACK
from benchlog.wording import counted

_FAILURES = {
    "NCCL": "hit an NCCL error",
    "CUDA": "hit a CUDA error",
    "HIP": "hit a HIP error",
    "timeout": "timed out",
    "GPUs": "found too few GPUs",
    "failure": "stopped with an error",
}
_AVERAGE_TOLERANCE = 0.02  # a judgement: the rows are rounded, and the printed average is not made from those
_LAST_DIGIT = 0.01  # nccl-tests prints two decimals
_LEAST_LINES_OF_A_JOB = 2  # a single other line is no training, so no other reader need try


def _curve(rows: Sequence[SizeRow]) -> Curve:
    """Gives the bus bandwidth at each message size. Where a size comes several times, as with `-N`, its best counts."""
    by_size = stats.grouped((row.size, row.busbws[0]) for row in rows if row.size)
    return tuple(sorted((size, max(busbws)) for size, busbws in by_size.items()))


def _smallest_time_us(rows: Sequence[SizeRow], curve: Curve) -> float:
    return min((row.time_us for row in rows if row.size == curve[0][0]), default=0) if curve else 0


def _wrong_values(test: CollectiveTest, rows: Sequence[SizeRow]) -> Ending | None:
    if wrong := next((row for row in rows if row.is_wrong), None):
        return Ending(wrong.position, "gave wrong values", f"wrong values at {wrong.size:,} bytes")
    if test.out_of_bounds_at is not None and not any(row.is_wrong for row in test.rows):
        return Ending(test.out_of_bounds_at, "gave wrong values", "values out of bounds")
    return None


class FileReader(ResultReader):
    path_style = "collective"

    def _fault(self, test: CollectiveTest, rows: Sequence[SizeRow], stop: int) -> Ending | None:
        """Why the test failed, if it did. `stop` is where the next one starts."""
        if test.errors:
            position, what = test.errors[0]
            line = self.log.line_at(position)
            return Ending(position, _FAILURES[what], line_around(line.text, line.column, before=0))
        if wrong := _wrong_values(test, rows):
            return wrong
        if test.too_slow_at is not None:
            return Ending(test.too_slow_at, "missed its least bandwidth", "the average is under NCCL_TESTS_MIN_BW")
        crash = None if test.averages else ending_of(self.log, test.last_line, stop)
        if crash and crash.failure:
            return crash
        return None if rows else Ending(test.last_line, "printed no row of figures", "no row of figures")

    def _doubts(self, test: CollectiveTest) -> Iterator[Note]:
        """Holds the rows against the closing average, which is the mean of every bus bandwidth in the table."""
        if len(test.averages) > 1:
            seen = f"{len(test.averages)} copies of the test wrote at once, each for itself."
            yield self._note("several-runs", seen, test, "For one test across them, build nccl-tests with MPI=1.")
        elif test.averages and test.rows and not test.bad_lines:
            average, mean = test.averages[0], stats.mean([one for row in test.rows for one in row.busbws])
            if usable(average) and not math.isclose(mean, average, rel_tol=_AVERAGE_TOLERANCE, abs_tol=_LAST_DIGIT):
                seen = f"Its rows average {mean:,.4g} GB/s, and it says {average:,.4g}."
                yield self._note("witness-mismatch", seen, test, "Rows are missing; check that the log is whole.")

    def _note(self, code: str, seen: str, test: CollectiveTest, advice: str) -> Note:
        return note(code, seen, self.log.path, self.log.line_number(test.last_line), advice=advice)

    def _reading(self, test: CollectiveTest, rows: Sequence[SizeRow], stop: int, dump: str) -> Reading:
        peak = max(rows, key=lambda row: row.busbws[0], default=None)
        reading = self.result(peak.position if peak else test.start, peak.busbws[0] if peak else 0, {}, dump)
        add_facts(reading.facts, test, peak)
        reading.curve = _curve(rows)
        has_own_average = len(test.averages) == 1 and len(rows) == len(test.rows)
        metrics = {
            AVERAGE_BANDWIDTH: test.averages[0] if has_own_average else 0,
            SMALLEST_TIME: _smallest_time_us(rows, reading.curve),
        }
        reading.metrics = {metric: value for metric, value in metrics.items() if usable(value)}
        reading.bad_lines = test.bad_lines
        reading.fault = self._fault(test, rows, stop)
        reading.finished = bool(test.averages)
        reading.notes = list(self._doubts(test))
        if reading.fault or not reading.summary:
            return reading
        if not reading.finished:
            reading.summary = replace(reading.summary, is_cut_off=True)
            seen = f"It is cut off after {counted(len(reading.curve), 'message size')}."
            reading.notes.append(self._note("short", seen, test, "It hung or was stopped, perhaps below its peak."))
        elif not reading.summary.throughput:
            seen = "Its bus bandwidth is 0, as it is on one GPU and for tiny messages."
            reading.notes.append(note("no-throughput", seen, self.log.path))
        return reading

    def _dump(self, test: CollectiveTest, start: int, first_test: int) -> str:
        """The text that may hold a test's settings: what leads up to it, and else the top of the file."""
        if not self.settings.wanted_labels and not self.settings.dumps:
            return ""
        own = self.log.between(start, test.rows[0].position if test.rows else test.last_line)
        return f"{own}\n{self.log.between(0, first_test)}" if start else own

    def _precedes_a_crashed_job(self, last: CollectiveTest) -> bool:
        """Whether the tests only checked the nodes for a Python program, whose crash is what the log tells."""
        if self.settings.log_format or not last.averages or last.out_of_bounds_at or last.too_slow_at:
            return False
        return TRACEBACK in self.log.between(last.last_line, self.log.size)

    def results(self) -> Iterator[Reading]:
        tests, other_lines = tests_of(self.log.numbered_lines())
        self.has_read_all = other_lines < _LEAST_LINES_OF_A_JOB
        if not tests or self._precedes_a_crashed_job(tests[-1]):
            return
        done = 0
        for test, following in zip_longest(tests, tests[1:]):
            stop = following.start if following else self.log.size
            dump = self._dump(test, done, tests[0].start)
            for rows in stats.grouped(((row.dtype, row.op, row.root), row) for row in test.rows).values() or [[]]:
                yield self._reading(test, rows, stop, dump)
            done = test.last_line
