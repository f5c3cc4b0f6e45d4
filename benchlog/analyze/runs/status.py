"""Whether a run failed, ended early, restarted, or has parts that could not be read."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from benchlog.model.notes import Note, note
from benchlog.model.readings import Ending, Locator, Reading, UnmeasuredFile
from benchlog.model.traits import of_unit
from benchlog.wording import counted


class Failure(Struct, frozen=True):
    note: Note
    cause: str


def _failure(source: Locator, ending: Ending, when: str) -> Failure:
    line = source.line_number(ending.position)
    return Failure(note("failed", f"It {ending.failure}{when}.", source.path, line), ending.cause)


def _last_step(reading: Reading) -> float | None:
    return max((rank.step.item(-1) for rank in reading.ranks if rank.step is not None), default=None)


def _took_last_step(reading: Reading, planned_steps: float | None) -> bool:
    """Whether a run printed the last step line that its planned steps allow for."""
    step = reading.ranks[0].step if reading.ranks else None
    if not planned_steps or step is None:
        return False
    gap = step[-1] - step[-2] if len(step) > 1 else max(1, step[0])
    last_planned = planned_steps - 1 if step[0] == 0 else planned_steps
    return bool(step[-1] + max(gap, 1) > last_planned)


def _did_its_work(readings: Sequence[Reading], planned_steps: float | None) -> bool:
    return any(reading.finished or _took_last_step(reading, planned_steps) for reading in readings)


def failure_at_start(unmeasured_files: Sequence[UnmeasuredFile]) -> Failure | None:
    for unmeasured in unmeasured_files:
        if unmeasured.ending and unmeasured.ending.failure:
            return _failure(unmeasured.source, unmeasured.ending, " before its first step")
    return None


def failure(
    readings: Sequence[Reading], others: Sequence[Reading | UnmeasuredFile], planned_steps: float | None
) -> Failure | None:
    """Why the run failed, if it did. `readings` give its figures, and `others` are of its other files."""
    step = _last_step(readings[0])
    when = "" if step is None else f" after {of_unit(readings[0].meaning.unit).noun} {step:.0f}"
    for reading in readings:
        if reading.fault:
            return _failure(reading.source, reading.fault, when)
    endings = [(part.source, part.ending) for part in (*readings, *others) if part.ending]
    errors = [(source, ending) for source, ending in endings if ending.failure]
    was_stopped = len(errors) < len(endings)
    if was_stopped:
        errors = [(source, ending) for source, ending in errors if not ending.may_be_secondary]
    if not errors or _did_its_work(readings, planned_steps):
        return None
    source, ending = min(errors, key=lambda error: error[1].may_be_secondary)
    return _failure(source, ending, when)


def early_end(readings: Sequence[Reading], planned_steps: float | None) -> Note | None:
    step = _last_step(readings[0])
    if not planned_steps or step is None or _did_its_work(readings, planned_steps):
        return None
    noun = of_unit(readings[0].meaning.unit).noun
    return note("ended-early", f"It ends at {noun} {step:,.0f} of {planned_steps:,.0f}.", readings[0].source.path)


def unreadable_files(others: Sequence[Reading | UnmeasuredFile]) -> Iterator[Note]:
    for other in others:
        if isinstance(other, UnmeasuredFile) and other.is_unreadable:
            yield note("unreadable-file", f"One of its files is left out ({other.reason}).", other.source.path)


def reading_notes(readings: Sequence[Reading], launches: int) -> Iterator[Note]:
    """Gives the notes on restarts and damaged lines, and the reader's own.

    `launches` counts attempts with their own folders.
    """
    latest = max(readings, key=lambda reading: reading.attempts.number)
    if (attempts := latest.attempts.number + launches - 1) > 1:
        line = latest.source.line_number(latest.attempts.first_step)
        yield note("restart", f"The log holds {attempts} attempts.", latest.source.path, line)
    if damaged := [reading for reading in readings if reading.bad_lines]:
        lines = sum(len(reading.bad_lines) for reading in damaged)
        source, position = damaged[0].source, damaged[0].bad_lines[0]
        yield note("bad-lines", f"Left out: {counted(lines, 'line')}.", source.path, source.line_number(position))
    yield from readings[0].notes


def crashed_restart(readings: Sequence[Reading], later_files: Sequence[UnmeasuredFile]) -> Note | None:
    """Warns of a later start that crashed before its first step: in the same file, or in one of a later attempt."""
    crashes = [(reading.source, reading.later_crash) for reading in readings]
    crashes += [(file.source, file.ending) for file in later_files]
    for source, crash in crashes:
        if crash and crash.failure:
            seen = f"A later start {crash.failure} before its first step."
            return note("crashed-restart", seen, source.path, source.line_number(crash.position))
    return None
