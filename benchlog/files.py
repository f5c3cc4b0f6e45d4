"""Opening input, and writing output so that a failure leaves an existing file as it was."""

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

from benchlog.errors import BenchlogError, UnreadableError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
ARCHIVES = (".zip", ".tgz", ".tar", *(f".tar{suffix}" for suffix in COMPRESSED))  # or it would read as one log
PAGE_SUFFIXES = (".html", ".htm")


class FileState(NamedTuple):
    """A file's size, times and inode, which show whether it has changed. A missing file has only its location."""

    location: str
    size: int = 0
    mtime_ns: int = 0
    ctime_ns: int = 0
    """It moves even where a program puts the mtime back."""
    inode: int = 0
    """It differs where a folder was swapped for one whose files have the same times."""

    @classmethod
    def of(cls, location: str, status: os.stat_result) -> "FileState":
        return cls(location, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    @classmethod
    def now(cls, location: str) -> "FileState":
        try:
            return cls.of(location, os.stat(location))
        except OSError:
            return cls(location)

    @property
    def last_change_ns(self) -> int:
        return max(self.mtime_ns, self.ctime_ns)


def open_file(path: str, mode: str, **options: Any) -> IO[Any]:
    opener: Callable[..., IO[Any]] = open
    if path.endswith(COMPRESSED):  # importing xopen takes as long as reading 50 logs
        from xopen import xopen

        opener, options["threads"] = xopen, 0
    return opener(path, mode, **options)


def open_text(path: str, encoding: str | None) -> IO[str]:
    """Opens a log. With no encoding given, a byte order mark names it, and else it is UTF-8."""
    file: Any = open_file(path, "rb")
    try:
        mark = file.peek(2)[:2].strip(b"\0")  # json would take the NUL of a rotated log for UTF-16
        return io.TextIOWrapper(file, encoding or json.detect_encoding(mark), errors="replace")
    except BaseException:
        file.close()
        raise


def uncompressed(path: str) -> str:
    return os.path.splitext(path)[0] if path.endswith(COMPRESSED) else path


def reason(error: BaseException) -> str:
    """Words why a file operation failed, without the path that the caller names anyway."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@contextmanager
def library_read() -> Iterator[None]:
    """Turns a library's errors into `UnreadableError`. None of benchlog's own logic belongs inside it.

    Each decompressor and parser has errors of its own, so all of them are taken.
    """
    try:
        yield
    except (MemoryError, UnreadableError):
        raise
    except Exception as error:
        raise UnreadableError(f"cannot be read: {reason(error)}") from None


def replace_file(path: str, content: bytes) -> None:
    """Write `path` atomically, creating its folder."""
    target = os.path.realpath(path)
    scratch = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}{os.path.splitext(path)[1]}")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # /dev/null or a pipe must not be replaced
            with open(path, "wb") as stream:
                stream.write(content)
            return
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open_file(scratch, "wb") as file:
            file.write(content)
        if os.path.exists(target):
            os.chmod(scratch, os.stat(target).st_mode)
        os.replace(scratch, target)
    except OSError as error:
        raise BenchlogError(f"cannot write {path}: {reason(error)}. Choose another path.") from None
    finally:
        with suppress(OSError):
            os.unlink(scratch)
