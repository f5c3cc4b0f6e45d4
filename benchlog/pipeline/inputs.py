"""The PATHs, by what they turn out to be: logs, archives of them, streams or saved results."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from msgspec import Struct, field

from benchlog.discover.archives import Archives
from benchlog.errors import BenchlogError, UnreadableError
from benchlog.files import FileState, library_read
from benchlog.model.jobs import File
from benchlog.scratch import scratch_folder
from benchlog.settings import Options
from benchlog.store.load import Saved, is_results, read_document

STDIN = "-"
_DEFAULT_PATH = "logs"
_STREAM_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")


class Inputs(Struct, frozen=True):
    given: Sequence[str]
    logs: list[str]
    streams: list[File]
    saved: list[Saved]
    parent: str = ""
    """The folder below which names give labels, where that is not the one that holds the logs."""
    archives: Archives = field(default_factory=Archives)

    def _is_folder(self, path: str) -> bool:
        return os.path.isdir(self.archives.stored_at(path))

    def _folders(self) -> list[str]:
        """For each of the logs, the folder that it is or lies in."""
        paths = map(os.path.normpath, self.logs)
        return [path if self._is_folder(path) else os.path.dirname(path) for path in paths]

    def locations(self) -> list[str]:
        """Those folders as absolute paths. Names above the one that holds them all give no labels."""
        return list(map(self.archives.location, self._folders()))

    @property
    def is_one_log(self) -> bool:
        return len(self.given) == 1 and not self.saved and not self._is_folder(self.given[0])

    def root(self) -> str | None:
        """The folder that the runs' paths start with."""
        if len(self.given) == 1 and self.saved:
            return self.saved[0].root
        if self.saved or not self.logs or len({os.path.isabs(path) for path in self.logs}) > 1:
            return None
        return os.path.commonpath(self._folders()) or "."


def _is_stream(path: str) -> bool:
    return path == STDIN or (os.path.dirname(path) in _STREAM_FOLDERS and os.path.exists(path))


def _spooled(path: str, stack: ExitStack) -> File:
    """Copies a stream to a file, since it can be read only once and a log may be needed twice."""
    import shutil

    from xopen import xopen

    location = os.path.join(stack.enter_context(scratch_folder()), "stdout")
    try:
        with library_read(), open(location, "wb") as copy:
            source = sys.stdin.buffer if path == STDIN else path
            with xopen(source, "rb", threads=0) as stream:
                shutil.copyfileobj(stream, copy)
    except UnreadableError as error:
        raise BenchlogError(f"{path} {error}. Save it to a file and give that.") from None
    return File(path, FileState.now(location), is_named=True)


def _check_working_folder(paths: Sequence[str]) -> None:
    try:
        for path in paths:
            os.path.abspath("/" if path == STDIN else path)
    except OSError:
        raise BenchlogError("the working folder no longer exists. Change to another, or give absolute paths.") from None


@contextmanager
def opened(paths: Sequence[str], options: Options) -> Iterator[Inputs]:
    paths = list(dict.fromkeys(paths or options.get("paths") or [_DEFAULT_PATH]))
    _check_working_folder(paths)
    if paths == [_DEFAULT_PATH] and not os.path.lexists(_DEFAULT_PATH):
        raise BenchlogError("./logs does not exist. Give a PATH, or set `paths` in benchlog.toml.")
    inputs = Inputs(paths, [], [], [])
    with ExitStack() as stack:
        for path in paths:
            stream = _spooled(path, stack) if _is_stream(path) else None
            inputs.archives.unpack_for(path, stack)
            location = stream.location if stream else inputs.archives.stored_at(path)
            if os.path.isfile(location) and is_results(location):
                inputs.saved.append(read_document("standard input" if path == STDIN else path, location))
            elif stream:
                inputs.streams.append(stream)
            else:
                inputs.logs.append(path)
        yield inputs
