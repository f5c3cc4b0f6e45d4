"""One job to one run: a pure function of its files and the settings, so any executor can call it."""

from collections.abc import Sequence
from typing import NamedTuple

from benchlog import labels, units
from benchlog.analyze.rates import Context
from benchlog.discover.jobs import Job, split_nodes
from benchlog.discover.naming import Naming, name_job
from benchlog.errors import BenchlogError, UnreadableError
from benchlog.files import reason
from benchlog.model import Run, Skipped, Trace
from benchlog.notes import note, seen_in
from benchlog.pipeline import measure, status
from benchlog.pipeline.labelling import Candidate, Labelled, label_run
from benchlog.pipeline.logfile import LogFile, SilentFile, read_file
from benchlog.pipeline.stages import Staged, side_by_side
from benchlog.read.detect import OTHER_PHASE
from benchlog.read.header import header_facts, reported_figures
from benchlog.read.schema import Formats
from benchlog.settings import Settings

Outcome = Candidate | Skipped
_SHOWN_CHARS = 600
_PRINTOUT_CHARS = 2000


class Task(NamedTuple):
    jobs: Sequence[Job]
    parent: str
    settings: Settings


def _facts(lead: LogFile, others: Sequence[LogFile | SilentFile]) -> dict[str, float]:
    """Often one rank prints the header and another the steps."""
    form, facts = lead.match.format, lead.facts()
    wanted = set(labels.FROM_HEADER) & form.header.keys() - facts.keys()
    for other in others if wanted and not lead.match.beside_training else ():
        found = header_facts(form, other.text.between(0, other.text.size))
        if found.keys() & wanted:
            return found | facts
    return facts


def _given(settings: Settings, *paths: str) -> dict[str, labels.Labels]:
    return {"--set": dict(settings.set), "a [[runs]] rule": settings.rule_labels(*paths)}


def _context(lead: LogFile, labelled: Labelled, facts: dict[str, float], settings: Settings) -> Context:
    form = lead.match.format
    return Context(
        unit=units.spell(lead.match.reading.unit),
        scope=settings.scope or form.scope,
        scope_reason="--scope says so" if settings.scope else "that is how this format logs it",
        check_scope=form.check_scope and not settings.scope,
        accumulates=form.accumulates,
        labels=labelled.labels,
        facts=facts,
        wanted_unit=settings.unit,
    )


def _trace(logs: Sequence[LogFile], labelled: Labelled, measured: measure.Measured, basis: str) -> Trace:
    log, offset = measured.sample or (logs[0], logs[0].attempt.first_step)
    form = log.match.format
    line, column = log.text.line_at(offset)
    start = max(0, column - _SHOWN_CHARS // 2)
    shown = f"{log.path}:{log.text.line_number(offset)}\n{line[start : start + _SHOWN_CHARS].strip()}"
    title = f"{form.name} ({form.title})" if form.title else form.name
    reasons = {"format": f"{title}; basis {basis}", **measured.reasons}
    return Trace(labelled.sources, reasons, shown, measured.ranks)


def _stepless(job: Job, silent: Sequence[SilentFile], naming: Naming, settings: Settings) -> list[Outcome]:
    paths = tuple(log.member.file.path for log in silent)
    failed = status.failure_at_start(silent)
    if not naming.is_run or any(log.found.reason == OTHER_PHASE for log in silent):
        crash = f"; line {failed.line} says it{seen_in(failed)[2:-1]}" if failed and len(paths) == 1 else ""
        return [Skipped(path, log.found.reason + crash) for path, log in zip(paths, silent, strict=True)]
    opening = silent[0].found.reading
    labelled = label_run(naming, _given(settings, job.path, *paths), opening.labels, opening.facts, paths[0])
    run = Run(
        path=job.path,
        files=paths,
        format=None,
        phase=None,
        status="failed" if failed else "empty",
        repeat=labelled.repeat,
        labels=labelled.labels,
        notes=(failed or note("empty", "It printed no known step line.", paths[0]),),
        trace=Trace(labelled.sources, {}) if settings.records else None,
    )
    return [Candidate(run, naming.marks, labelled.displaced)]


def _standing(log: LogFile) -> tuple[object, ...]:
    return log.match.phase == "eval", log.match.trust, not log.streams


def _reported(lead: LogFile) -> dict[str, float]:
    form, own = lead.match.format, dict(lead.match.reading.reported)
    if not form.reported:
        return own
    since = max(lead.attempt.header, lead.attempt.last_step - _PRINTOUT_CHARS)
    return reported_figures(form, lead.text.between(since, lead.text.size)) | own


def _reduce(job: Job, files: Sequence[LogFile | SilentFile], task: Task) -> Staged[list[Outcome]]:
    settings = task.settings
    launches = {log.member.attempt for log in files}
    printed = {log.member.attempt for log in files if isinstance(log, LogFile)}
    latest = max(printed or launches)
    files = [log for log in files if log.member.attempt == latest]
    naming = name_job(job, task.parent, settings.layout)
    if not printed:
        return _stepless(job, [log for log in files if isinstance(log, SilentFile)], naming, settings)
    yield
    best = min(_standing(log) for log in files if isinstance(log, LogFile))
    logs = [log for log in files if isinstance(log, LogFile) and _standing(log) == best]
    others = [log for log in files if isinstance(log, SilentFile) or _standing(log) != best]
    lead, (_, form, phase, reading, _) = logs[0], logs[0].match
    facts = _facts(lead, others)
    yield
    paths = tuple(log.member.file.path for log in files)
    labelled = label_run(naming, _given(settings, job.path, *paths), reading.labels, facts, lead.path)
    context, basis = _context(lead, labelled, facts, settings), reading.basis or form.basis
    cut, undo = settings.cut_for(job.path, *paths), basis == "running" and not settings.as_logged
    yield
    if reading.summary:
        measured = measure.from_summaries(logs, context)
    else:
        batch_is_given = "global_batch" in labelled.given
        measured = yield from measure.from_records(logs, context, cut, undo, batch_is_given, settings.records)
    yield
    failed = status.failure(logs, others, facts.get("total_steps"))
    notes = (*filter(None, [failed]), *status.reading_notes(logs, len(launches)), *labelled.notes, *measured.notes)
    yield
    run = Run(
        path=job.path,
        files=paths,
        format=form.name,
        phase=phase,
        status="failed" if failed else "short" if measured.short else "ok",
        repeat=labelled.repeat,
        labels=labelled.labels,
        basis=basis,
        facts={name: value for name, value in facts.items() if name not in labels.FROM_HEADER},
        reported=_reported(lead),
        notes=notes,
        trace=_trace(logs, labelled, measured, basis) if settings.records else None,
        **measured.fields,
    )
    return [Candidate(run, naming.marks, labelled.displaced)]


def _unreadable(path: str, error: Exception) -> Skipped:
    """Only a fault of the command, such as a runaway pattern, stops the other jobs."""
    if isinstance(error, UnreadableError):
        return Skipped(path, str(error))
    if isinstance(error, BenchlogError):
        raise error
    return Skipped(path, f"cannot be read: {reason(error)}")


def _run_job(job: Job, task: Task, formats: Formats) -> Staged[list[Outcome]]:
    outcomes: list[Outcome] = []
    files: list[LogFile | SilentFile] = []
    for member in job.files:
        try:
            files.append((yield from read_file(member, formats, task.settings)))
        except Exception as error:  # each decompressor has errors of its own
            outcomes.append(_unreadable(member.file.path, error))
        if len(files) > 8:
            files[-1].text.release()
    yield
    for part in split_nodes(job, {log.member.node for log in files if isinstance(log, LogFile)}):
        members = set(part.files)
        try:
            if own := [log for log in files if log.member in members]:
                outcomes += yield from _reduce(part, own, task)
        except (OSError, UnreadableError) as error:
            outcomes.append(_unreadable(part.path, error))
    return outcomes


def run_task(task: Task) -> list[Outcome]:
    formats = Formats(task.settings)
    return [outcome for own in side_by_side([_run_job(job, task, formats) for job in task.jobs]) for outcome in own]
