"""What a file holds, where several readers make something of it."""

from collections.abc import Callable, Iterator

import numpy as np

from benchlog import stats, units
from benchlog.formats.schema import Format
from benchlog.model.readings import Claim, FileContent, Phase, Reading
from benchlog.model.records import Records
from benchlog.model.skipping import BYPRODUCT
from benchlog.read.readers.base import RESULTS, Reader, Request
from benchlog.read.text.log import LogText


class LogFile(FileContent, frozen=True, kw_only=True):
    """A file's content, with the text that was read and the format of the readings."""

    log: LogText
    format: Format | None = None

    @property
    def is_byproduct(self) -> bool:
        return bool(self.unmeasured and self.unmeasured.reason.summary == BYPRODUCT)


def first_readings(readers: list[Reader], request: Request) -> Iterator[LogFile]:
    for reader in readers:
        if readings := reader.readings(request):
            yield LogFile(log=reader.log, readings=readings, format=reader.format)


def _usual_step_time_s(records: Records) -> float | None:
    if records.step_time_s is not None:
        return float(np.nanmedian(records.step_time_s))
    if records.clock_s is None or records.step is None:
        return None
    seconds, steps = np.diff(records.clock_s), np.diff(records.step)
    forward = (seconds >= 0) & (steps > 0)
    return stats.total(seconds[forward]) / stats.total(steps[forward]) if forward.any() else None


def witness_of(unit: str, inferring: Callable[[], list[Reader]], *, with_times: bool) -> Claim | None:
    """Reads the speed of a log's step lines or bar, beside a closing figure in this unit.

    It may confirm or doubt that figure, and never replaces it. Without `with_times`, only a rate is of use.
    """
    readers = [reader for reader in inferring() if with_times or reader.may_give_a_rate]
    for file in first_readings(readers, Request("train", is_for_a_witness=True)):
        reading = file.readings[0]
        if not reading.times_steps:
            continue
        records = reading.ranks[0]
        if records.rate is not None and units.kind(reading.meaning.unit) == units.kind(unit):
            return Claim("rate", "the rate in its step lines", rate=stats.median(records.rate))
        if reading.meaning.counts_work or any(note.is_warning for note in reading.notes):
            return None
        source = "its bar" if reading.format == "bar" else "its step lines"
        return Claim("step_time", source, _usual_step_time_s(records))
    return None


def _add_steps(result: Reading, training: list[Reader]) -> None:
    for file in first_readings(training, Request("train")):
        result.steps = file.readings[0]
        return


def _is_doubtful(file: LogFile) -> bool:
    return any(note.is_warning for note in file.readings[0].notes)


def _best_inferred(inferring: list[Reader]) -> LogFile | None:
    """Chooses among readings that were worked out: one of steps, else of epochs.

    Among equals, one without a doubt wins.
    """
    files = []
    for file in first_readings(inferring, Request("train")):
        if not _is_doubtful(file) and file.readings[0].times_steps:
            return file
        files.append(file)
    return min(files, key=lambda file: (file.readings[0].meaning.may_count_epochs, _is_doubtful(file)), default=None)


def finished_results(readers: list[Reader], precedence: str) -> tuple[LogFile | None, list[Reader]]:
    """Reads the results of the kinds that have this precedence. Also returns their readers."""
    own = [reader for reader in readers if reader.format.traits.precedence == precedence]
    return next(first_readings(own, RESULTS), None), own


def best_file(readers: list[Reader], phase: Phase | None) -> LogFile | None:
    """Chooses what a file holds, of all that its readers make of it.

    The order is: a benchmark's results, training in a known format, training that was worked out, evaluation in a
    known format, nccl-tests among other lines, and last training that was worked out with doubts.
    """
    last_resort = None
    if phase != "train":
        last_resort, their_readers = finished_results(readers, "last")
        if last_resort and their_readers[0].has_read_all:
            return last_resort
        results, their_readers = finished_results(readers, "first")
        if results or any(reader.owns_the_file() for reader in their_readers):  # a benchmark's bar is no training
            return results
    known = [one for one in readers if not one.format.is_inferred and one.format.traits.precedence == "by trust"]
    if phase != "eval":
        for file in first_readings(known, Request("train")):
            if file.format and file.format.file_name and file.format.traits.is_scored:
                _add_steps(file.readings[0], [one for one in known if not one.format.traits.is_finished_result])
            return file
        inferred = _best_inferred([reader for reader in readers if reader.format.is_inferred])
        if phase == "train" or (inferred and not _is_doubtful(inferred)):
            return inferred
        last_resort = last_resort or inferred
    request = Request("eval", beside_training=any(reader.counts["train"] for reader in readers))
    return next(first_readings(known, request), last_resort)
