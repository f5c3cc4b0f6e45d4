"""A job's output as lines, and those lines as a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from helpers import OOM, write

from simulator.job import PAUSE_S, Job, Moment, moments_of

ISO = "{now:%Y-%m-%d %H:%M:%S},{ms:03}"
STAMP = "<stamp>"
"""Stands in a writer's line where its timestamp goes."""
_MANY_EPOCHS = 12
_RESTART_DELAY = timedelta(minutes=5)


def nothing(_):
    return ""


@dataclass(frozen=True)
class Line:
    now: datetime
    text: str
    rank: int = 0
    is_step: bool = False


@dataclass(frozen=True)
class Printout:
    name: str
    lines: list[Line]
    spelling: str = ISO
    """Of the timestamps."""
    prefix: str = ""
    """What a launcher puts before each line."""
    edit: Callable[[str], str] = str
    """What happens to the text once it is written."""

    def _text(self, line):
        unix = line.now.timestamp()
        stamp = self.spelling.format(now=line.now, ms=line.now.microsecond // 1000, unix=unix, unix_ms=int(unix * 1000))
        prefix = self.prefix.format(rank=line.rank)
        return "".join(f"{prefix}{part}\n" for part in line.text.replace(STAMP, stamp).splitlines())

    def text(self):
        return self.edit("".join(map(self._text, self.lines)))

    def save(self, folder):
        write(f"{folder}/{self.name}", self.text())


@dataclass(frozen=True)
class Writer:
    """How one producer prints a job. Each function gives one or more lines, or an empty text."""

    format: str
    """That must read it."""
    unit: str
    """The kind of unit of the figure."""
    step: Callable[[Moment, Job], str]
    header: Callable[[Job], str] = nothing
    closing: Callable[[Moment], str] = nothing
    evaluation: str = "Validation loss 2.2000"
    name: str = "net.log"
    accumulates: bool = False
    """Whether the producer can accumulate gradients."""
    is_log: bool = True
    """Whether it is a text log, which ranks share and launchers prefix."""
    logs_each_step: bool = False
    has_ranks: bool = True
    """False where only the first rank ever prints."""
    has_steps: bool = True
    """False where the figure is the producer's own, with whatever warm-up that holds."""

    def fitted(self, job):
        """The job, without what this producer cannot do."""
        return replace(
            job,
            accumulation=job.accumulation if self.accumulates else 1,
            log_every=1 if self.logs_each_step else job.log_every,
            epochs=_MANY_EPOCHS if self.unit == "epochs/s" else job.epochs,
            warmup_steps=job.warmup_steps if self.has_steps else 0,
        )

    def _attempt(self, job):
        def at(seconds):
            return job.start + timedelta(seconds=seconds)

        lines = [Line(job.start, self.header(job))]
        for moments in zip(*(moments_of(job, rank) for rank in range(job.ranks)), strict=True):
            now = moments[0]
            lines += [Line(at(now.clock_s), self.step(own, job), rank, True) for rank, own in enumerate(moments)]
            if job.pauses and now.ends_epoch:
                lines.append(Line(at(now.clock_s + PAUSE_S), self.evaluation))
        return [*lines, Line(lines[-1].now, self.closing(now))]

    def printout(self, job):
        lines = []
        if job.restarts:
            lines = self._attempt(job.earlier_attempt())
            lines = lines[: len(lines) * 3 // 4]
            lines.append(Line(lines[-1].now, OOM if self.is_log else ""))
            job = replace(job, start=lines[-1].now + _RESTART_DELAY)
        prefix = "[rank{rank}]:" if job.ranks > 1 else ""
        return Printout(self.name.format(job=job), lines + self._attempt(job), prefix=prefix)


@dataclass(frozen=True)
class Events(Printout):
    """Each line is a tag, a step and a value."""

    def save(self, folder):
        from tensorboardX import FileWriter
        from tensorboardX.summary import scalar

        writer = FileWriter(f"{folder}/{self.name}")
        for line in self.lines:
            for tag, step, value in map(str.split, line.text.splitlines()):
                writer.add_summary(scalar(tag, float(value)), int(step), line.now.timestamp())
        writer.close()


class EventWriter(Writer):
    def printout(self, job):
        printed = super().printout(job)
        return Events(printed.name, printed.lines)
