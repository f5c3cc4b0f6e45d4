"""The cache on disk: bytes by key, within a size limit. Whatever goes wrong with it costs only time."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import diskcache
import platformdirs

from benchlog import limits

_WITH_CRC = 31  # gzip's framing, whose checksum finds a damaged value
_SETTINGS = {
    "timeout": 2,
    "eviction_policy": "least-recently-used",
    "disk_min_file_size": limits.CACHE_BYTES,  # so that all of it is in the database
    "sqlite_journal_mode": "truncate",  # a write-ahead log does not work in a home folder on NFS
    "sqlite_synchronous": "off",
    "sqlite_mmap_size": 0,  # a mapped file that shrinks would kill the process
}


class _PlainBytes(diskcache.Disk):  # type: ignore[misc]
    """Never unpickles, so that a cache which was tampered with runs no code."""

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> object:
        return value


def folder() -> str:
    """The cache has a folder of its own, since damage is mended by removing it."""
    above = os.environ.get("BENCHLOG_CACHE") or platformdirs.user_cache_dir("benchlog", appauthor=False)
    return os.path.join(os.path.expandvars(os.path.expanduser(above)), "benchlog-runs")


@contextmanager
def _removed_on_error() -> Iterator[None]:
    try:
        yield
    except diskcache.Timeout:  # another process is busy with it
        pass
    except Exception:  # a damaged database raises errors of any kind
        shutil.rmtree(folder(), ignore_errors=True)


def _opened() -> diskcache.Cache:
    os.makedirs(folder(), mode=0o700, exist_ok=True)
    return diskcache.Cache(folder(), disk=_PlainBytes, size_limit=limits.CACHE_BYTES, **_SETTINGS)


def load(keys: Iterable[str]) -> dict[str, bytes]:
    """The values that are there, and whole."""
    values = {}
    with _removed_on_error(), _opened() as cache:
        for key in keys:
            with suppress(zlib.error):
                values[key] = zlib.decompress(cache.get(key, b""), _WITH_CRC)
    return values


def save(values: Mapping[str, bytes]) -> None:
    with _removed_on_error(), _opened() as cache:
        for key, value in values.items():
            cache.set(key, zlib.compress(value, zlib.Z_BEST_SPEED, _WITH_CRC))
        cache.cull()
