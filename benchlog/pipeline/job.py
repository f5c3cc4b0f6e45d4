"""One job to its runs: a pure function of its files and the settings, so any executor can call it."""

from collections.abc import Sequence

from msgspec import Struct

from benchlog.analyze.runs.assembly import Candidate, RunFiles, measured_run, stepless_run
from benchlog.analyze.runs.companions import same_results
from benchlog.analyze.runs.side_files import attempt_numbers
from benchlog.discover.jobs import Job, JobFile, job_of_file, split_launches
from benchlog.discover.naming import name_job
from benchlog.errors import UnreadableError, working_on
from benchlog.formats.registry import Formats
from benchlog.model.readings import PathStyle, Reading, UnmeasuredFile
from benchlog.model.results import Skipped
from benchlog.read.file import LogFile, read_files
from benchlog.read.sharing import share
from benchlog.read.text.log import LogText
from benchlog.settings import Settings

_FILES_KEPT_IN_MEMORY = 8

Files = dict[JobFile, LogFile]


class Task(Struct, frozen=True):
    jobs: Sequence[Job]
    parent: str
    settings: Settings


class Outcomes(Struct):
    candidates: list[Candidate] = []
    skipped: list[Skipped] = []
    possible_repeats: list[Candidate] = []
    """Skipped files as runs, in case their names show them to be repeats of another."""

    def extend(self, other: "Outcomes") -> None:
        self.candidates += other.candidates
        self.skipped += other.skipped
        self.possible_repeats += other.possible_repeats


def _identity(job: Job, files: Files, task: Task, launches: int = 1) -> RunFiles:
    paths = tuple(member.file.path for member in files)
    path_style: PathStyle = next((file.readings[0].path_style for file in files.values() if file.readings), "plain")
    return RunFiles(job.path, paths, name_job(job, task.parent, task.settings.layout, path_style), launches)


def _crashed(file: LogFile) -> bool:
    holders: list[Reading | UnmeasuredFile] = [file.unmeasured] if file.unmeasured else [*file.readings]
    return any(holder.ending and holder.ending.failure for holder in holders)


def _stepless(job: Job, files: Files, task: Task) -> Outcomes:
    unmeasured_files = [file.unmeasured for file in files.values() if file.unmeasured]
    skipped = [Skipped(unmeasured.source.path, unmeasured.reason) for unmeasured in unmeasured_files]
    if any(unmeasured.has_other_phase for unmeasured in unmeasured_files):
        return Outcomes(skipped=skipped)
    identity = _identity(job, files, task)
    candidate = stepless_run(identity, unmeasured_files, task.settings)
    if identity.naming.is_run or candidate.run.status == "failed":
        unreadable = [
            Skipped(unmeasured.source.path, unmeasured.reason)
            for unmeasured in unmeasured_files
            if unmeasured.is_unreadable
        ]
        return Outcomes(candidates=[candidate], skipped=unreadable)
    may_be_repeat = identity.naming.marks and any(unmeasured.is_log for unmeasured in unmeasured_files)
    return Outcomes(skipped=skipped, possible_repeats=[candidate] if may_be_repeat else [])


def _measured(identity: RunFiles, leads: Files, others: Sequence[LogFile], settings: Settings) -> list[Candidate]:
    """`leads` give the figures, a file for each rank. One file alone may hold many results."""
    first, *rest = leads.values()
    share(first, others, settings)
    for member, file in leads.items():
        for reading in file.readings:
            reading.file_rank = member.rank
    other_files = [file.unmeasured or file.readings[0] for file in others]
    if rest:
        return [measured_run(identity, [file.readings[0] for file in leads.values()], other_files, settings)]
    return [measured_run(identity, [reading], other_files, settings) for reading in first.readings]


def _without_failed_launches(files: Files) -> Files:
    """A launch that crashed before any step, beside one that trained with no error, is an earlier attempt."""
    trained = {member.launch for member, file in files.items() if file.readings}
    crashed = {member.launch for member, file in files.items() if _crashed(file)}
    if not trained or trained & crashed:
        return files
    return {member: file for member, file in files.items() if member.launch not in crashed}


def _with_reruns_as_attempts(files: Files) -> Files:
    """Each start writes a new event file."""
    sides = {member: file.readings[0] for member, file in files.items() if file.readings}
    if len(sides) < 2 or not all(reading.is_side_file and member.rank is None for member, reading in sides.items()):
        return files
    attempts = dict(zip(sides, attempt_numbers([reading.ranks[0] for reading in sides.values()]), strict=True))
    last = max(attempts.values())
    return {member._replace(attempt=attempts.get(member, last)): file for member, file in files.items()}


def _of_ranks(job: Job, all_files: Files, task: Task) -> Outcomes:
    all_files = _with_reruns_as_attempts(all_files)
    files = _without_failed_launches(all_files)
    attempts = {member.attempt for member in files}
    latest = max([member.attempt for member, file in files.items() if file.readings] or attempts)
    launches = len(attempts) + len({member.launch for member in all_files} - {member.launch for member in files})
    files = {member: file for member, file in files.items() if member.attempt == latest}
    preferences = {member: file.readings[0].preference() for member, file in files.items() if file.readings}
    if not preferences:
        return _stepless(job, files, task)
    best = min(preferences.values())
    leads = {member: file for member, file in files.items() if preferences.get(member) == best}
    others = [file for member, file in files.items() if member not in leads]
    return Outcomes(candidates=_measured(_identity(job, files, task, launches), leads, others, task.settings))


def _of_companions(job: Job, files: Files, task: Task) -> Outcomes:
    """They are one run, led by the most trusted, unless they hold different results."""

    def runs_of(lead: JobFile, others: Sequence[JobFile]) -> list[Candidate]:
        own = {member: files[member] for member in (lead, *others)}
        identity = _identity(job_of_file(lead.file), own, task)
        return _measured(identity, {lead: files[lead]}, [files[member] for member in others], task.settings)

    speaking = [member for member, file in files.items() if file.readings]
    if not speaking:
        return _stepless(job, files, task)
    speaking.sort(key=lambda member: (files[member].readings[0].preference(), -member.file.size))
    alone = {member: runs_of(member, []) for member in speaking} if len(speaking) > 1 else {}
    followers: dict[JobFile, list[JobFile]] = {}
    for member in speaking:
        if lead := next((lead for lead in followers if same_results(alone[lead], alone[member])), None):
            followers[lead].append(member)
        else:
            followers[member] = []
    followers[speaking[0]] += [member for member in files if member not in speaking]
    return Outcomes(candidates=[run for lead, others in followers.items() for run in runs_of(lead, others)])


def _log_text(member: JobFile, settings: Settings) -> LogText:
    file = member.file
    return LogText(file.path, file.location, settings.encoding, is_named=file.is_named)


def _files_of_jobs(task: Task) -> list[Files]:
    """A job of many ranks is read a file at a time, and keeps the text of only the first few."""
    formats, settings = Formats(task.settings), task.settings
    first_members = [member for job in task.jobs for member in job.files[:_FILES_KEPT_IN_MEMORY]]
    first_files = iter(read_files([_log_text(member, settings) for member in first_members], formats, settings))
    result = []
    for job in task.jobs:
        files = {member: next(first_files) for member in job.files[:_FILES_KEPT_IN_MEMORY]}
        for member in job.files[_FILES_KEPT_IN_MEMORY:]:
            (files[member],) = read_files([_log_text(member, settings)], formats, settings)
            files[member].log.release()
        result.append(files)
    return result


def _outcomes(job: Job, files: Files, task: Task) -> Outcomes:
    outcomes = Outcomes()
    reduce = _of_companions if job.has_companions else _of_ranks
    for part in split_launches(job, {member.launch for member, file in files.items() if file.readings}):
        try:
            outcomes.extend(reduce(part, {member: files[member] for member in part.files}, task))
        except UnreadableError as error:
            outcomes.skipped.append(Skipped(part.path, str(error)))
    return outcomes


def run_task(task: Task) -> Outcomes:
    """A task is a few megabytes of logs, or one large job. All of it is read before any of it is analyzed."""
    outcomes = Outcomes()
    for job, files in zip(task.jobs, _files_of_jobs(task), strict=True):
        with working_on(job.path):
            outcomes.extend(_outcomes(job, files, task))
    return outcomes
