"""The files under the PATHs, each once."""

import os
import stat
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from benchlog.discover.archives import Archives
from benchlog.errors import BenchlogError
from benchlog.files import ARCHIVES, FileState, reason
from benchlog.model.jobs import File
from benchlog.model.skipping import HIDDEN, NOT_TEXT, Skipped, SkipReason

# Checkpoints, traces and pictures lie beside logs and can be a thousand times their size.
_NOT_TEXT_SUFFIXES = (
    *(".pt", ".pth", ".ckpt", ".safetensors", ".distcp", ".pdparams", ".pdopt", ".onnx", ".h5", ".npy", ".npz", ".pkl"),
    *(".nsys-rep", ".qdrep", ".sqlite", ".parquet", ".arrow", ".tfrecord", ".wandb", ".pyc", ".so"),
    *(".png", ".jpg", ".jpeg", ".pdf", *ARCHIVES),
)


class _Folder(NamedTuple):
    path: str
    location: str
    real: str
    """Its absolute path, with links resolved."""


class _Walk:
    def __init__(self) -> None:
        self.files: list[File] = []
        self.named: set[str] = set()
        self.skipped: list[Skipped] = []
        self.links: deque[tuple[str, str]] = deque()
        self._folders: deque[_Folder] = deque()
        self._seen: dict[str, str] = {}

    def follow(self, path: str, location: str) -> None:
        """Takes in a PATH or a link, and all below it but further links."""
        self._visit(path, location, os.path.realpath(location), is_folder=os.path.isdir(location))
        while self._folders:
            folder = self._folders.popleft()
            try:
                self._enter(*folder)
            except OSError as error:
                self.skipped.append(Skipped(folder.path, SkipReason(f"cannot be read: {reason(error)}")))

    def _visit(self, path: str, location: str, real: str, *, is_folder: bool) -> None:
        if real in self._seen:
            if self._seen[real] != path:
                self.skipped.append(Skipped(path, SkipReason(f"the same as {self._seen[real]}")))
            return
        self._seen[real] = path
        try:
            if is_folder:
                self._folders.append(_Folder(path, location, real))
            elif stat.S_ISREG((status := os.stat(location)).st_mode):
                self.files.append(File(path, FileState.of(location, status), is_named=path in self.named))
            else:
                self.skipped.append(Skipped(path, SkipReason("not a regular file")))
        except OSError as error:
            self.skipped.append(Skipped(path, SkipReason(f"cannot be read: {reason(error)}")))

    def _enter(self, path: str, location: str, real: str) -> None:
        prefix = "" if path == "." else path.rstrip(os.sep) + os.sep
        for name, entry in sorted([(entry.name, entry) for entry in os.scandir(location)]):
            if name.startswith("."):
                self.skipped.append(Skipped(prefix + name, SkipReason(HIDDEN)))
            elif name.endswith(_NOT_TEXT_SUFFIXES) and not os.path.isdir(entry.path):
                self.skipped.append(Skipped(prefix + name, SkipReason(NOT_TEXT)))
            elif entry.is_symlink():
                self.links.append((prefix + name, entry.path))
            else:
                self._visit(prefix + name, entry.path, real + os.sep + name, is_folder=entry.is_dir())


def walk(paths: Iterable[str], archives: Archives) -> tuple[list[File], list[Skipped]]:
    """Finds the files. Links come last, so that a run keeps its own name and not that of a `latest` link."""
    walker = _Walk()
    for given in sorted(paths, key=os.path.islink):
        if not os.path.lexists(archives.stored_at(given)):
            raise BenchlogError(f"{given} does not exist. Give a folder of logs, a log file or saved results.")
        path = os.path.normpath(given)
        if os.path.realpath(path) != os.path.realpath(given):  # link/.. is not the folder that holds the link
            path = os.path.realpath(given)
        walker.named.add(path)
        walker.follow(path, os.path.abspath(archives.stored_at(path)))
    while walker.links:
        walker.follow(*walker.links.popleft())
    if archives:
        walker.files = [file._replace(location_if_unpacked=archives.location(file.path)) for file in walker.files]
    return walker.files, walker.skipped
