"""The cache on disk: a file for each key, within a size limit. Whatever goes wrong with it costs only time.

A file is written under another name and then renamed, so commands share the cache without a lock.
"""

import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from benchlog import limits

_WITH_CRC = 31  # gzip's framing, whose checksum finds a damaged file
_SUFFIX = ".runs"


def folder() -> Path:
    above = os.environ.get("BENCHLOG_CACHE") or platformdirs.user_cache_dir("benchlog", appauthor=False)
    return Path(os.path.expandvars(os.path.expanduser(above)), "benchlog-runs")


def load(key: str) -> bytes:
    """Reads the value of a key, and marks it as used. A file that is missing or damaged gives no bytes."""
    path = folder() / f"{key}{_SUFFIX}"
    with suppress(OSError):
        os.utime(path)
    with suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes(), _WITH_CRC)
    return b""


def _keep_within_limit() -> None:
    """Removes the files that were unused for longest. One that a killed command left half written counts too."""
    statuses = {}
    for path in folder().glob(f"*{_SUFFIX}"):
        with suppress(FileNotFoundError):  # another command has just removed it
            statuses[path] = path.lstat()
    total_bytes = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime_ns, reverse=True):
        total_bytes += statuses[path].st_size
        if total_bytes > limits.CACHE_BYTES:
            path.unlink(missing_ok=True)


def save(key: str, value: bytes) -> None:
    content = zlib.compress(value, zlib.Z_BEST_SPEED, _WITH_CRC)
    if len(content) > limits.CACHE_BYTES:
        return
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, scratch = tempfile.mkstemp(_SUFFIX, dir=folder())
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
            os.replace(scratch, folder() / f"{key}{_SUFFIX}")  # `files.replace_file` would write through a link
        finally:
            Path(scratch).unlink(missing_ok=True)
        _keep_within_limit()
