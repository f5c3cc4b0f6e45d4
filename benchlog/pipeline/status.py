"""Whether a job failed, restarted, or printed lines that could not be read."""

from collections.abc import Iterator, Sequence

from benchlog.errors import counted
from benchlog.model import Note
from benchlog.notes import note
from benchlog.pipeline.logfile import LogFile, SilentFile, last_words
from benchlog.read.ending import Ending, ending_of, has_nan_loss


def _failed(what: str, when: str, log: LogFile | SilentFile, offset: int) -> Note:
    return note("failed", f"It {what}{when}.", log.member.file.path, log.text.line_number(offset))


def _last_step(log: LogFile) -> float | None:
    return max((one.columns["step"][-1] for one in log.streams if "step" in one.columns), default=None)


def _did_its_work(log: LogFile, planned_steps: float | None, ending: Ending | None) -> bool:
    """Whether it had taken its last planned step, or said that it was done, before `ending`."""
    before = ending.offset if ending else log.text.size
    form, reading = log.match.format, log.match.reading
    if reading.summary or (reading.finished_at is not None and log.attempt.last_step <= reading.finished_at < before):
        return True
    if form.finished and form.compiled(form.finished).search(log.text.between(log.attempt.last_step, before)):
        return True
    if not planned_steps or (step := log.streams[0].columns.get("step")) is None:
        return False
    gap = step[-1] - step[-2] if len(step) > 1 else 1
    return bool(step[-1] + max(gap, 1) > planned_steps - (step[0] == 0))


def _ending(log: LogFile) -> Ending | None:
    if failure := log.match.reading.failure:
        return Ending(*failure)
    tail = log.tail()
    return ending_of(tail) if len(tail) > 1 or tail[0][1].count("\n") > 1 else None


def failure_at_start(silent: Sequence[SilentFile]) -> Note | None:
    for log in silent:
        ending = Ending(*log.found.reading.failure) if log.found.reading.failure else last_words(log.text)
        if ending and ending.failure:
            return _failed(ending.failure, " before its first step", log, ending.offset)
    return None


def failure(
    logs: Sequence[LogFile], others: Sequence[LogFile | SilentFile], planned_steps: float | None
) -> Note | None:
    """`logs` print the job's steps, and `others` are its other files."""
    lead = logs[0]
    step = _last_step(lead)
    when = "" if step is None else f" after step {step:.0f}"
    for log in logs:
        last = max([log.attempt.last_step, *log.match.reading.bad[-1:]])
        if log.streams and log.match.format.reader != "report" and has_nan_loss(log.text.line(last)):
            return _failed("ended with a NaN loss", when, log, last)
    own = [_ending(log) for log in logs]
    endings: list[tuple[LogFile | SilentFile, Ending | None]] = [*zip(logs, own, strict=True)]
    if others and lead.attempt.number == 1:  # after a restart, a silent rank's error may be an earlier attempt's
        survived = ending_of([(0, lead.header())])
        endings += [
            (log, ending)
            for log in others
            if (ending := last_words(log.text)) and not (survived and survived.failure == ending.failure)
        ]
    found = [(log, ending) for log, ending in endings if ending]
    stopped = any(ending.failure is None for _, ending in found)
    errors = [(log, ending) for log, ending in found if ending.failure and not (stopped and ending.may_be_fallout)]
    if not errors or any(_did_its_work(log, planned_steps, ending) for log, ending in zip(logs, own, strict=True)):
        return None
    culprit, ending = min(errors, key=lambda error: error[1].may_be_fallout)
    return _failed(ending.failure or "", when, culprit, ending.offset)


def reading_notes(logs: Sequence[LogFile], launches: int) -> Iterator[Note]:
    """`launches` is the number of torchrun's attempt folders."""
    latest = max(logs, key=lambda log: log.attempt.number)
    if (attempts := latest.attempt.number + launches - 1) > 1:
        line = latest.text.line_number(latest.attempt.first_step)
        yield note("restart", f"The log holds {attempts} attempts.", latest.path, line)
    bad = [
        (log, offset)
        for log in logs
        for offset in sorted({*log.match.reading.bad, *log.text.overlong})
        if offset >= log.attempt.header
    ]
    if bad:
        log, offset = bad[0]
        yield note("bad-lines", f"Left out: {counted(len(bad), 'line')}.", log.path, log.text.line_number(offset))
