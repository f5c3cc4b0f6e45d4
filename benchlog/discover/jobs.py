"""Which files belong to one execution."""

import os
import re
from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import Struct

from benchlog import stats
from benchlog.discover import layouts
from benchlog.files import FileState, uncompressed
from benchlog.model.jobs import File, Job, JobFile

_RANK_FILE = re.compile(r"(?:workerlog\.(\d+)(?:\.log|\.txt)?|rank[_-]?(\d+)(?:\..*)?)")
_NAMED_RANK_FILE = r"(.+?)[._-]rank[_-]?(\d+)((?:\.\D.*)?)"
_REPORT = r"report\.json(?:-(\d+))?"
_TORCHRUN = r"[/\\]attempt_(\d+)[/\\](\d+)[/\\]std(?:out|err)\.log$"
_MPIRUN = r"(?:[/\\]\d+)?[/\\]rank\.(\d+)[/\\]std(?:out|err)$"
# What the names of one run's files may differ in. PBS appends .o or .e and the job's number.
_COMPANION_SUFFIXES = r"(?i)(?:\.(?:log|txt|out|err|jsonl?|[ct]sv|std(?:out|err)|output|error|[oe]))*$|\.[oe](?=\d+$)"
_STREAM_NAME = r"(?i)(?:^|(?<=[_.-]))std(?:out|err)(?=$|[_.-])"
_ERROR_NAME = r"(?i)\.(?:err|error|e\d*)$|stderr"
# torchrun names a launch's folder by the rendezvous id and 8 random characters.
_LAUNCH_SUFFIX = r"_[a-z0-9_]{8}$"
_DEFAULT_LAUNCH_ID = r"none|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

JobStyle = Literal["folder", "torchrun", "mpirun", "named", "layout", "events", "companions"]


class _Group(Struct, frozen=True):
    """A key that the files of one job share: how its launcher lays them out, and where."""

    kind: JobStyle
    location: str


def _above(path: str, levels: int) -> str:
    return os.path.normpath(os.path.join(path, *[os.pardir] * levels))


def _place_by_layout(file: File, layout: str | None) -> tuple[_Group, JobFile] | None:
    """Finds the job and the rank of a file whose name, or whose folder, fits a layout with a `{rank}`."""
    if not layout or layouts.RANK not in layouts.compile_layout(layout).groupindex:
        return None
    location = file.location.replace(os.sep, "/")
    for path in (uncompressed(location), location, location.rpartition("/")[0]):
        if fit := layouts.fit(layout, path):
            start, end = fit.match.span(layouts.RANK)
            without_rank = f"{fit.above}/{fit.match.string[:start]}*{fit.match.string[end:]}"
            return _Group("layout", without_rank), JobFile(file, int(fit.match[layouts.RANK]))
    return None


def _place(file: File) -> tuple[_Group, JobFile]:
    """Works out from a file's name which job it may be part of, and which rank wrote it."""
    location = uncompressed(file.location)
    folder, _, name = location.rpartition(os.sep)
    if ".tfevents." in name:
        return _Group("events", folder or os.sep), JobFile(file)
    if match := _RANK_FILE.fullmatch(name):
        return _Group("folder", folder or os.sep), JobFile(file, int(match[1] or match[2]))
    if match := re.fullmatch(_REPORT, name):
        return _Group("folder", folder or os.sep), JobFile(file, int(match[1]) if match[1] else None)
    if match := re.search(_TORCHRUN, location):
        launch = location[: match.start()]
        return _Group("torchrun", os.path.dirname(launch)), JobFile(file, int(match[2]), launch, int(match[1]))
    if match := re.search(_MPIRUN, location):
        return _Group("mpirun", folder.rpartition(os.sep)[0]), JobFile(file, int(match[1]))
    if match := re.fullmatch(_NAMED_RANK_FILE, name):
        return _Group("named", folder + os.sep + match[1] + match[3]), JobFile(file, int(match[2]))
    stem = re.sub(_STREAM_NAME, "stdout", re.sub(_COMPANION_SUFFIXES, "", name))
    return _Group("companions", folder + os.sep + stem), JobFile(file)


def _jobs_of(group: _Group, members: tuple[JobFile, ...]) -> list[Job]:
    first = members[0]
    if group.kind == "torchrun":
        return [Job(_above(first.file.path, 4), group.location, members, is_folder=True)]
    if group.kind == "mpirun":  # mpirun puts its ranks in a folder that is named by a number
        levels = 1 if os.path.basename(group.location).isdecimal() else 0
        return [Job(_above(first.file.path, 2 + levels), _above(group.location, levels), members, is_folder=True)]
    if group.kind == "events" or (group.kind == "folder" and any(member.rank is not None for member in members)):
        return [Job(os.path.dirname(first.file.path) or ".", group.location, members, is_folder=True)]
    if group.kind == "named" and first.rank == 0 and len(members) > 1:  # lora_rank8 and lora_rank16 are no job
        return [Job(first.file.path, group.location, members)]
    if group.kind == "layout":
        return [Job(first.file.path, first.file.location, members)]
    if group.kind == "companions" and len(members) > 1:
        return [Job(first.file.path, first.file.location, members, has_companions=True)]
    return [Job.of_file(member.file) for member in members]


def find_jobs(files: Iterable[File], layout: str | None = None) -> list[Job]:
    """Groups files into jobs. Sibling torchrun folders come as one, since only their content can tell."""
    jobs = []
    places = (_place_by_layout(file, layout) or _place(file) for file in files)
    for group, members in stats.grouped(places).items():
        members.sort(key=lambda member: (member.launch or "", member.rank or 0, member.file.path))
        jobs += _jobs_of(group, tuple(members))
    return sorted(jobs)


def error_files_beside(path: str) -> list[str]:
    """The files that hold a log's standard error, as `4711.err` does beside `4711.out`."""
    folder, name = os.path.split(path)

    def group_of(own_name: str) -> _Group:
        return _place(File(own_name, FileState(os.path.abspath(os.path.join(folder, own_name)))))[0]

    if not os.path.isfile(path) or not os.access(folder or os.curdir, os.R_OK):
        return []
    others = (other for other in sorted(os.listdir(folder or os.curdir)) if other != name)
    of_errors = (other for other in others if re.search(_ERROR_NAME, uncompressed(other)))
    return [os.path.join(folder, other) for other in of_errors if group_of(other) == group_of(name)]


def _launch_name(launch: str) -> str:
    """The id that the user gave a torchrun launch, without the random suffix. Empty for a default id."""
    name = re.sub(_LAUNCH_SUFFIX, "", os.path.basename(launch))
    return "" if re.fullmatch(_DEFAULT_LAUNCH_ID, name) else name


def split_launches(job: Job, printing: Collection[str | None]) -> list[Job]:
    """Makes a job of each sibling torchrun folder, if more than one of them prints steps."""
    launches = sorted({member.launch for member in job.files if member.launch})
    if not launches:
        return [job]
    if len(printing) > 1:
        groups = {launch: tuple(one for one in job.files if one.launch == launch) for launch in launches}
        return [Job(_above(files[0].file.path, 3), launch, files, is_folder=True) for launch, files in groups.items()]
    names = set(map(_launch_name, launches))
    name = names.pop() if len(names) == 1 else ""
    path = _above(job.files[0].file.path, 3) if len(launches) == 1 else job.path
    return [job._replace(path=path, location=os.path.join(job.location, name) if name else job.location)]
