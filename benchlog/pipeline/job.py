"""One job to its runs: a pure function of its files and the settings, so any executor can call it."""

from collections.abc import Sequence

from msgspec import Struct

from benchlog.analyze.runs.jobs import JobTools, Outcomes, runs_of_job
from benchlog.discover.jobs import split_launches
from benchlog.discover.naming import name_job
from benchlog.errors import working_on
from benchlog.formats.registry import Formats
from benchlog.model.jobs import Job, JobFile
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
    settings = task.settings
    tools = JobTools(
        settings,
        name=lambda part, style: name_job(part, task.parent, settings.layout, style),
        share=lambda lead, others: share(files[lead], [files[member] for member in others], settings),
    )
    outcomes = Outcomes()
    for part in split_launches(job, {member.launch for member, file in files.items() if file.readings}):
        outcomes.extend(runs_of_job(part, files, tools))
    return outcomes


def run_task(task: Task) -> Outcomes:
    """A task is a few megabytes of logs, or one large job. All of it is read before any of it is analyzed."""
    outcomes = Outcomes()
    for job, files in zip(task.jobs, _files_of_jobs(task), strict=True):
        with working_on(job.path):
            outcomes.extend(_outcomes(job, files, task))
    return outcomes
