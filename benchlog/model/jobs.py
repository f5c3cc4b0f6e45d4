"""Files, and the jobs that their names make of them."""

from typing import NamedTuple

from benchlog.files import FileState
from benchlog.model.naming import Guess


class File(NamedTuple):
    path: str
    """The path as the user would spell it, starting with the PATH that was given."""
    state: FileState
    """The file's size and times from before it was read."""
    is_named: bool = False
    """Whether it was given as a PATH."""
    location_if_unpacked: str = ""

    @property
    def location(self) -> str:
        """The absolute path whose names give the labels. Unless it is in an archive, the file is opened there too."""
        return self.location_if_unpacked or self.state.location

    @property
    def size(self) -> int:
        return self.state.size


class JobFile(NamedTuple):
    file: File
    rank: int | None = None
    launch: str | None = None
    """Under torchrun, the absolute `<id>` folder: one node's, or one launch's."""
    attempt: int = 0


class Job(NamedTuple):
    """The files of one execution, such as a log for each rank. Only their names have been looked at."""

    path: str
    location: str
    """The absolute path whose names give the labels."""
    files: tuple[JobFile, ...]
    is_folder: bool = False
    has_companions: bool = False
    """Whether its files differ only in suffix. Only their content tells whether they are one run."""
    guess: Guess | None = None

    @classmethod
    def of_file(cls, file: File) -> "Job":
        return cls(file.path, file.location, (JobFile(file),))

    @property
    def size(self) -> int:
        return sum(member.file.size for member in self.files)
