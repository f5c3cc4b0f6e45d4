"""Which files belong to one execution."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from benchlog.discover.walk import File
from benchlog.files import uncompressed

_RANK_FILE = re.compile(r"(?:workerlog\.(\d+)(?:\.log|\.txt)?|rank[_-]?(\d+)(?:\..*)?)")
_NAMED_RANK_FILE = r"(.+?)[._-]rank[_-]?(\d+)((?:\.\D.*)?)"
_REPORT = r"report\.json(?:-(\d+))?"
_TORCHRUN = r"[/\\]attempt_(\d+)[/\\](\d+)[/\\]std(?:out|err)\.log$"


class RankFile(NamedTuple):
    file: File
    rank: int | None = None
    node: str | None = None
    """Under torchrun, the absolute `<id>` folder."""
    attempt: int = 0


class Job(NamedTuple):
    path: str
    location: str
    """The absolute path whose names give the labels."""
    files: tuple[RankFile, ...]
    is_folder: bool = False

    @property
    def size(self) -> int:
        return sum(member.file.size for member in self.files)


def _above(path: str, levels: int) -> str:
    return os.path.normpath(os.path.join(path, *[os.pardir] * levels))


def _place(file: File) -> tuple[str, str, RankFile]:
    """The kind of job that a file may be part of, and what its parts have in common."""
    location = uncompressed(file.location)
    folder, _, name = location.rpartition(os.sep)
    if match := _RANK_FILE.fullmatch(name):
        return "folder", folder or os.sep, RankFile(file, int(match[1] or match[2]))
    if match := re.fullmatch(_REPORT, name):
        return "folder", folder or os.sep, RankFile(file, int(match[1]) if match[1] else None)
    if match := re.search(_TORCHRUN, location):
        node = location[: match.start()]
        return "torchrun", os.path.dirname(node), RankFile(file, int(match[2]), node, int(match[1]))
    if match := re.fullmatch(_NAMED_RANK_FILE, name):
        return "named", folder + os.sep + match[1] + match[3], RankFile(file, int(match[2]))
    return "file", file.location, RankFile(file)


def find_jobs(files: Iterable[File]) -> list[Job]:
    """Sibling torchrun folders come as one job, since only their content tells whether they are: see `split_nodes`."""
    groups = defaultdict(list)
    for file in files:
        kind, location, member = _place(file)
        groups[kind, location].append(member)
    jobs = []
    for (kind, location), members in groups.items():
        members.sort(key=lambda member: (member.node or "", member.rank or 0, member.file.path))
        first = members[0]
        if kind == "torchrun":
            jobs.append(Job(_above(first.file.path, 4), location, tuple(members), is_folder=True))
        elif kind == "folder" and any(member.rank is not None for member in members):
            jobs.append(Job(os.path.dirname(first.file.path) or ".", location, tuple(members), is_folder=True))
        elif kind == "named" and first.rank == 0 and len(members) > 1:  # lora_rank8 and lora_rank16 are no job
            jobs.append(Job(first.file.path, location, tuple(members)))
        else:
            jobs += [Job(member.file.path, member.file.location, (RankFile(member.file),)) for member in members]
    return sorted(jobs)


def split_nodes(job: Job, printing: set[str | None]) -> list[Job]:
    """Sibling torchrun folders are one job's nodes if only one of them prints steps, and else a job each."""
    nodes = sorted({member.node for member in job.files if member.node})
    if not nodes:
        return [job]
    if len(printing) > 1:
        groups = [tuple(member for member in job.files if member.node == node) for node in nodes]
        return [Job(_above(own[0].file.path, 3), node, own, True) for node, own in zip(nodes, groups, strict=True)]
    # torchrun names a folder by the rendezvous id, `none` by default, and 8 random characters.
    names = {re.sub(r"_[a-z0-9_]{8}$", "", os.path.basename(node)) for node in nodes}
    named = os.path.join(job.location, names.pop()) if len(names) == 1 and names != {"none"} else job.location
    return [job._replace(path=_above(job.files[0].file.path, 3) if len(nodes) == 1 else job.path, location=named)]
