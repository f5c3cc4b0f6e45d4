"""What reading a log did beyond reading its bytes, for the cache to know."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from benchlog.errors import UnreadableError
from benchlog.files import FileState, library_read


class Access(Struct):
    looked_beside: list[FileState] = []
    has_failed: bool = False

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns a library's errors into `UnreadableError`, and remembers the failure so that the job is not cached."""
        try:
            with library_read():
                yield
        except UnreadableError:
            self.has_failed = True
            raise

    def has_beside(self, location: str) -> bool:
        """Whether another file is there. A reader asks this before it opens one."""
        self.looked_beside.append(FileState.now(location))
        with self.reading():
            try:
                return stat.S_ISREG(os.stat(location).st_mode)
            except (FileNotFoundError, NotADirectoryError):  # `isfile` would also take a denied file for a missing one
                return False
