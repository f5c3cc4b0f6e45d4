"""Archives that are given as PATHs. Each is unpacked into a temporary folder, and then reads as a folder does.

A file in one has three paths. It is shown as `ci.zip/a.log`, opened in the temporary folder, and labelled by its
`location`: where it would lie if the archive had been unpacked in its place, as `ci/a.log`.
"""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import PurePath, PureWindowsPath
from typing import NamedTuple

from benchlog import limits
from benchlog.errors import BenchlogError, UnreadableError
from benchlog.files import ARCHIVES, library_read
from benchlog.scratch import scratch_folder

_WAY_OUT = "Unpack it yourself, and give the folder."
_OF_THE_PACKER = (".", "__MACOSX")  # how the names begin that macOS adds beside a top folder


class _Member(NamedTuple):
    name: str
    size: int
    is_plain: bool
    """Whether it is a file or a folder, and no link or device."""


def _check(members: Iterable[_Member]) -> None:
    """Refuses an archive by its list of members, before any is unpacked."""
    size = 0
    for count, member in enumerate(members, 1):
        name = PureWindowsPath(member.name)  # which takes either slash
        size += member.size
        if name.root or os.pardir in name.parts:
            raise UnreadableError(f"has a member outside its folder, {member.name!r}")
        if not member.is_plain:
            raise UnreadableError(f"has a link or a device, {member.name!r}")
        if count > limits.ARCHIVE_FILES:
            raise UnreadableError(f"is over the limit of {limits.ARCHIVE_FILES:,} files in an archive")
        if size > limits.ARCHIVE_BYTES:
            raise UnreadableError(f"unpacks to over the limit of {limits.ARCHIVE_BYTES >> 30} GB")


def _unpack_zip(path: str, folder: str) -> None:
    import stat
    import zipfile

    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        _check(_Member(one.filename, one.file_size, not stat.S_ISLNK(one.external_attr >> 16)) for one in members)
        for member in members:
            member.filename = member.filename.replace("\\", "/")  # as PowerShell's Compress-Archive writes it
            archive.extract(member, folder)


def _unpack_tar(path: str, folder: str) -> None:
    import tarfile

    from xopen import xopen

    with xopen(path, "rb", threads=0) as file, tarfile.open(fileobj=file, mode="r|") as archive:
        _check(_Member(one.name, one.size, one.isfile() or one.isdir()) for one in archive)
    with xopen(path, "rb", threads=0) as file, tarfile.open(fileobj=file, mode="r|") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4
        for member in archive:
            archive.extract(member, folder, set_attrs=False)


def _top_folder(folder: str) -> str:
    """The name of the one folder that holds all else, or an empty one."""
    names = [name for name in os.listdir(folder) if not name.startswith(_OF_THE_PACKER)]
    return names[0] if len(names) == 1 and os.path.isdir(os.path.join(folder, names[0])) else ""


class _Unpacked(NamedTuple):
    stored_at: str
    location: str


def _unpacked(path: str, stack: ExitStack) -> _Unpacked:
    suffix = next(suffix for suffix in ARCHIVES if path.lower().endswith(suffix))
    location = os.path.abspath(path)[: -len(suffix)]
    stem = os.path.basename(location)
    try:
        with library_read():
            scratch = stack.enter_context(scratch_folder())
            folder = os.path.join(scratch, stem.lstrip("."))
            os.makedirs(folder, exist_ok=True)
            (_unpack_zip if suffix == ".zip" else _unpack_tar)(path, folder)
    except UnreadableError as error:
        raise BenchlogError(f"{path} {error}. {_WAY_OUT}") from None
    top = _top_folder(folder)
    return _Unpacked(os.path.join(folder, top), location if top == stem else os.path.join(location, top))


class Archives:
    """The archives that were unpacked. A path that lies in none of them stands for itself."""

    def __init__(self) -> None:
        self._by_path: dict[PurePath, _Unpacked] = {}

    def __bool__(self) -> bool:
        return bool(self._by_path)

    def unpack_for(self, path: str, stack: ExitStack) -> None:
        """Unpacks the archive that a path names or leads into, if any. It is removed when the stack closes."""
        own = PurePath(os.path.normpath(path))
        for above in (own, *own.parents):
            if above.name.lower().endswith(ARCHIVES) and above not in self._by_path and os.path.isfile(above):
                self._by_path[above] = _unpacked(str(above), stack)

    def _found(self, path: str) -> _Unpacked | None:
        for archive, unpacked in self._by_path.items():
            if (own := PurePath(os.path.normpath(path))).is_relative_to(archive):
                return _Unpacked(*(str(PurePath(folder, own.relative_to(archive))) for folder in unpacked))
        return None

    def stored_at(self, path: str) -> str:
        """The path at which to open it."""
        return found.stored_at if (found := self._found(path)) else path

    def location(self, path: str) -> str:
        """The absolute path whose names give its labels."""
        return found.location if (found := self._found(path)) else os.path.abspath(path)
