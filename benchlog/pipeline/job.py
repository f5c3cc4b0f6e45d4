"""One job to its runs: a pure function of its files and the settings, so any executor can call it."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from benchlog.analyze.runs.jobs import JobTools, Outcomes, runs_of_job
from benchlog.discover.jobs import split_launches
from benchlog.discover.naming import name_job
from benchlog.errors import working_on
from benchlog.formats.registry import Formats
from benchlog.model.jobs import Job, JobFile
from benchlog.read.choosing import LogFile
from benchlog.read.file import read_files
from benchlog.read.sharing import share
from benchlog.read.text.log import LogText
from benchlog.settings import Settings

_FILES_KEPT_IN_MEMORY = 8  # of a job with many ranks, the others give up their text

Files = dict[JobFile, LogFile]


class Task(Struct, frozen=True):
    jobs: Sequence[Job]
    parent: str
    settings: Settings


def _read(members: Sequence[JobFile], formats: Formats, settings: Settings) -> Files:
    files = [member.file for member in members]
    logs = [LogText(file.path, file.state.location, settings.encoding, is_named=file.is_named) for file in files]
    return dict(zip(members, read_files(logs, formats, settings), strict=True))


def _settings_of(job: Job, task: Task) -> Settings:
    return task.settings.for_paths(job.path, *(member.file.path for member in job.files))


def _outcomes(job: Job, files: Files, task: Task) -> Outcomes:
    settings = _settings_of(job, task)
    tools = JobTools(
        settings,
        name=lambda part, readings: name_job(part, task.parent, settings.layout, readings, job.guess),
        share=lambda lead, others: share(files[lead], [files[member] for member in others], settings),
    )
    outcomes = Outcomes()
    for part in split_launches(job, {member.launch for member, file in files.items() if file.readings}):
        outcomes.extend(runs_of_job(part, files, tools))
    for file in files.values():
        outcomes.looked_beside += file.log.access.looked_beside
        outcomes.failed_to_read |= file.log.access.has_failed
        outcomes.fields |= {file.log.path: file.fields} if file.fields else {}
    found = {role for file in files.values() for role in file.chosen_roles}
    outcomes.chosen_names = [(role, text, role in found) for role, text in settings.field.items()]
    return outcomes


def run_task(task: Task) -> list[Outcomes]:
    """Turns a task, which is a few megabytes of logs or one large job, into the runs of each job."""
    formats, outcomes = Formats(task.settings), []
    # Reading all jobs before analyzing any is a tenth quicker for small logs.
    kept: Files = {}
    for settings, jobs in groupby(task.jobs, lambda job: _settings_of(job, task)):
        kept |= _read([member for job in jobs for member in job.files[:_FILES_KEPT_IN_MEMORY]], formats, settings)
    for job in task.jobs:
        files = {member: kept[member] for member in job.files[:_FILES_KEPT_IN_MEMORY]}
        for member in job.files[_FILES_KEPT_IN_MEMORY:]:
            lean = _settings_of(job, task)._replace(dumps=False, lists_fields=False)  # the first ranks have them
            files |= _read([member], formats, lean)
            files[member].log.release()
        with working_on(job.path):
            outcomes.append(_outcomes(job, files, task))
    return outcomes
