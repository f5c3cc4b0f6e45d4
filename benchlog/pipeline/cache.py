"""The outcomes of jobs, kept from one command to the next.

One file of the cache holds the jobs below one folder, as one version of the code read them with the same settings.
Inside it, a job's key is the job itself: its paths, the guess about its names, and the state of each of its files.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec

from msgspec import DecodeError, Raw, msgpack

from benchlog.analyze.runs.jobs import Outcomes
from benchlog.files import FileState
from benchlog.model.jobs import Job
from benchlog.settings import Settings

_SETTLED_NS = 2 * 10**9  # some file systems keep times only to two seconds, which could hide a second change
_PAYS_FILES = 500  # the cache costs a first reading about 40 ms, which a smaller input would not win back
_PAYS_BYTES = 24 << 20  # likewise
_LIBRARIES = ("numpy", "msgspec", "regex", "xopen")  # an upgrade of these may change what is read
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_IMPORTED_NS = time.time_ns()
_UNENCODABLE = (UnicodeError, OverflowError, TypeError)  # such as a file name that is no text

RunJobs = Callable[[Sequence[Job]], list[Outcomes]]


def _key_of(job: Job) -> bytes:
    with suppress(*_UNENCODABLE):
        return msgpack.encode(job)
    return b""


def _states_of(job: Job) -> list[FileState]:
    return [member.file.state for member in job.files]


def _are_unchanged(states: Iterable[FileState]) -> bool:
    return all(state == FileState.now(state.location) for state in states)


class CachedJobs:
    """The jobs in one file of the cache. `started_ns` is a time from before any log was looked at."""

    def __init__(self, stored: bytes, started_ns: int) -> None:
        self._started_ns = started_ns
        self._entries: dict[bytes, Raw] = {}
        self._used: set[bytes] = set()
        self.has_grown = False
        with suppress(DecodeError):
            self._entries = msgpack.decode(stored, type=dict[bytes, Raw])

    def _find(self, key: bytes) -> Outcomes | None:
        if key not in self._entries:
            return None
        with suppress(DecodeError):
            outcomes = msgpack.decode(self._entries[key], type=Outcomes)
            if _are_unchanged(outcomes.looked_beside):
                return outcomes
        return None

    def _stood_still(self, states: Sequence[FileState]) -> bool:
        """Whether these files were the same from well before the reading until after it."""
        last_change_ns = max(state.last_change_ns for state in states)
        return last_change_ns <= self._started_ns - _SETTLED_NS and _are_unchanged(states)

    def _keep(self, key: bytes, job: Job, outcomes: Outcomes) -> None:
        if not key or outcomes.failed_to_read or not self._stood_still([*_states_of(job), *outcomes.looked_beside]):
            return
        with suppress(*_UNENCODABLE):
            self._entries[key] = Raw(msgpack.encode(outcomes))
            self.has_grown = True

    def outcomes(self, jobs: Sequence[Job], run: RunJobs) -> list[Outcomes]:
        """Gives the outcomes of each job, and runs only those that are not cached."""
        keys = list(map(_key_of, jobs))
        self._used.update(keys)
        found = {index: own for index, key in enumerate(keys) if (own := self._find(key))}
        due = [index for index in range(len(jobs)) if index not in found]
        for index, own in zip(due, run([jobs[index] for index in due]), strict=True):
            self._keep(keys[index], jobs[index], own)
            found[index] = own
        return [found[index] for index in range(len(jobs))]

    def _is_current(self, key: bytes) -> bool:
        with suppress(DecodeError):
            return key in self._used or _are_unchanged(_states_of(msgpack.decode(key, type=Job)))
        return False

    def to_store(self) -> bytes:
        """Encodes the jobs to keep.

        Those whose files have changed or gone are left out, so following a sweep does not fill it.
        """
        return msgpack.encode({key: outcomes for key, outcomes in self._entries.items() if self._is_current(key)})


def _code_files() -> Iterator[str]:
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        yield from (os.path.join(folder, name) for name in names)
    yield from (spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin)


def _code_version() -> str | None:
    """A digest that changes with benchlog's code, formats and libraries.

    None if they changed after this process loaded them.
    """
    states = sorted(map(FileState.now, _code_files()))
    if any(state.ctime_ns > _IMPORTED_NS for state in states):
        return None
    return _digest(sys.version, states)


def _digest(*parts: object) -> str:
    import hashlib  # a small folder does not pay for loading OpenSSL

    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def is_wanted(settings: Settings, all_jobs: Sequence[Job]) -> bool:
    """Whether to use the cache. It never holds records or evidence, which are large and quote the logs."""
    if settings.records or settings.clues or settings.dumps or settings.lists_fields or not all_jobs:
        return False
    if settings.cache is not None:
        return settings.cache
    sizes = [member.file.size for job in all_jobs for member in job.files]
    return len(sizes) >= _PAYS_FILES or sum(sizes) >= _PAYS_BYTES


@contextmanager
def opened_cache(sides: Sequence[tuple[str, Settings]], started_ns: int) -> Iterator[list[CachedJobs]]:
    """Loads the cached jobs of each side, which is a folder with its settings, and stores what was added at the end."""
    from benchlog.store import cache  # a small folder does not pay for its libraries

    code = _code_version()
    keys = [_digest(code, parent, settings.of_a_job()) for parent, settings in sides]
    by_key = {key: CachedJobs(cache.load(key) if code else b"", started_ns) for key in set(keys)}
    yield [by_key[key] for key in keys]
    for key, jobs in by_key.items():
        if code and jobs.has_grown:
            cache.save(key, jobs.to_store())
