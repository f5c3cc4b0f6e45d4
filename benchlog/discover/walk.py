"""The files under the PATHs, each once."""

import os
import stat
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from benchlog.errors import BenchlogError
from benchlog.files import reason
from benchlog.model import Skipped

# Checkpoints, traces and pictures lie beside logs and can be a thousand times their size.
_NOT_TEXT = (
    *(".pt", ".pth", ".ckpt", ".safetensors", ".distcp", ".pdparams", ".pdopt", ".onnx", ".h5", ".npy", ".npz", ".pkl"),
    *(".nsys-rep", ".qdrep", ".sqlite", ".parquet", ".arrow", ".tfrecord", ".wandb", ".pyc", ".so"),
    *(".png", ".jpg", ".jpeg", ".pdf", ".zip", ".tar", ".tar.gz", ".tgz"),
)


class File(NamedTuple):
    path: str
    """Spelled from the PATH given."""
    location: str
    """Absolute: where to open it."""
    size: int


def common_parent(paths: Iterable[str]) -> str:
    """The folder above which names give no labels. A lone folder is its own parent."""
    absolute = [os.path.abspath(path) for path in paths]
    return os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in absolute])


def walk(paths: Iterable[str]) -> tuple[list[File], list[Skipped]]:
    """Links are followed last, so that a run keeps its own name and not that of a `latest` link to it."""
    files: list[File] = []
    skipped: list[Skipped] = []
    seen: dict[str, str] = {}
    queue: deque[tuple[str, str, str | None]] = deque()
    for given in paths:
        if not os.path.lexists(given):
            raise BenchlogError(f"{given} does not exist. Give a folder of logs, a log file or saved results.")
        path = os.path.normpath(given)
        path = path if os.path.realpath(path) == os.path.realpath(given) else os.path.realpath(given)
        queue.append((path, os.path.abspath(path), None))

    def enter(path: str, location: str, real: str) -> None:
        with os.scandir(location) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            inner = entry.name if path == "." else os.path.join(path, entry.name)
            if entry.name.startswith("."):
                skipped.append(Skipped(inner, "hidden; give it as a PATH to read it"))
            elif (entry.name.endswith(_NOT_TEXT) or ".tfevents." in entry.name) and not entry.is_dir():
                skipped.append(Skipped(inner, "named as a checkpoint, trace, picture or archive"))
            elif entry.is_symlink():
                queue.append((inner, entry.path, None))
            else:
                queue.appendleft((inner, entry.path, os.path.join(real, entry.name)))

    while queue:
        path, location, real = queue.popleft()
        real = real or os.path.realpath(location)
        if real in seen:
            if seen[real] != path:
                skipped.append(Skipped(path, f"the same as {seen[real]}"))
            continue
        seen[real] = path
        try:
            status = os.stat(location)
            if stat.S_ISDIR(status.st_mode):
                enter(path, location, real)
            elif stat.S_ISREG(status.st_mode):
                files.append(File(path, location, status.st_size))
            else:
                skipped.append(Skipped(path, "not a regular file"))
        except OSError as error:
            skipped.append(Skipped(path, f"cannot be read: {reason(error)}"))
    return files, skipped
