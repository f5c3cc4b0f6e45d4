"""One table of nccl-tests, read by its heading.

A row is written in three pieces: the message, and the figures out of place and in place. So a launcher's tags and the
lines of other ranks may stand inside it.
"""

import re
from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import NamedTuple

_TYPE = r"u?int\d{0,2}|half|b?float\d{0,2}|double|char|fp?8\w{0,8}"
ROW_START = re.compile(rf"(?<![^\s:\]])(?P<size>\d{{1,15}})\s+\d+\s+(?P<dtype>{_TYPE})(?=[\s\[]|$|\S*:)")
_FIGURES = re.compile(r"(?<!\S)[\d.e+]+\s+\d+\.\d+\s+\d+\.\d+\s")
_PLAIN_NUMBERS = re.compile(r"(?a)(?:\d{1,12}(?:\.\d+)?(?:e\+0\d)?(?: |$))+")
_MPIRUN_TAG = re.compile(r"\[[^\[\]\s]*\]<std(?:out|err)>:")
_BEHIND_A_HOST = re.compile(r":\d+:\d+ \[-?\d+\] ")
_STAMP_BEFORE_A_HOST = re.compile(r"\[[^\[\]]*\] $")
_TIMES = ("time", "cputime")
_CHECKS = ("#wrong", "error", "res")


class SizeRow(NamedTuple):
    position: int
    size: int
    dtype: str
    op: str
    root: str
    """The rank that sends or gathers. Empty for a collective that has none."""
    time_us: float
    """0 under `-C 1`, which prints the CPU's time in place of the collective's."""
    algbw: float
    busbws: list[float]
    """The bus bandwidths in GB/s: out of place, and then in place."""
    is_wrong: bool


class _Begun(NamedTuple):
    position: int
    size: int
    dtype: str
    cells: list[str]


def _before_nccl_line(text: str, hosts: Collection[str]) -> str:
    """The text up to one of NCCL's own lines, whose host may be glued to a figure."""
    found = _BEHIND_A_HOST.search(text)
    if not found:
        return text
    before = text[: found.start()]
    if host := max((host for host in hosts if before.endswith(host)), key=len, default=None):
        return _STAMP_BEFORE_A_HOST.sub("", before.removesuffix(host))
    return before.rpartition(" ")[0]


def _cells(text: str, hosts: Collection[str]) -> list[str]:
    if ":" not in text:
        return text.split()
    cells = _before_nccl_line(_MPIRUN_TAG.sub(" ", text), hosts).split()
    return [cell for cell in cells if not cell.endswith(":")]  # as srun's label does


class RowReader:
    """Gathers the rows under one heading, which has the column titles from `size` on."""

    def __init__(self, titles: Sequence[str]) -> None:
        figures = titles[next(index for index, title in enumerate(titles) if title in _TIMES) :]
        self._has_root = "root" in titles
        self._us_per_time = 1000 if titles[0] == "bytes" else 1  # the first version printed milliseconds
        self._is_cpu_time = figures[0] == "cputime"
        busbws = [index for index, title in enumerate(figures) if title == "busbw"]
        self._speeds_of = itemgetter(0, figures.index("algbw"), *busbws)
        self._wrongs = [index for index, title in enumerate(figures) if title == "#wrong"]
        self._needed = 1 + max(index for index, title in enumerate(figures) if title in ("busbw", *_CHECKS))
        self._may_go_on = self._needed < len(figures)
        self._begun: _Begun | None = None
        self.rows: list[SizeRow] = []
        self.bad_lines: list[int] = []

    @property
    def is_inside_a_row(self) -> bool:
        return self._begun is not None

    def begin(self, position: int, start: re.Match[str], hosts: Collection[str]) -> None:
        """Takes a line in which `ROW_START` matched."""
        self.give_up_row()
        self._begun = _Begun(position, int(start["size"]), start["dtype"], _cells(start.string[start.end() :], hosts))
        self._finish(self._begun)

    def go_on(self, line: str, hosts: Collection[str]) -> None:
        """Takes the rest of a broken row, if the line has it."""
        if self._begun and (figures := _FIGURES.search(line)):
            self._begun.cells.extend(_cells(line[figures.start() :], hosts))
            self._finish(self._begun)

    def give_up_row(self) -> None:
        """Counts a row that was never finished as damaged."""
        if self._begun:
            self.bad_lines.append(self._begun.position)
        self._begun = None

    def _finish(self, begun: _Begun) -> None:
        has_op = bool(begun.cells) and begun.cells[0].isalpha()  # some versions leave it blank where there is none
        figures = begun.cells[has_op + self._has_root :]
        if len(figures) < self._needed:
            return
        speeds = self._speeds_of(figures)
        fits = len(figures) == self._needed or self._may_go_on
        if not fits or not _PLAIN_NUMBERS.fullmatch(" ".join(speeds)):
            self.give_up_row()
            return
        time, algbw, *busbws = map(float, speeds)
        is_wrong = any(figures[index][0] in "123456789" for index in self._wrongs)
        op = begun.cells[0] if has_op else "none"
        root = begun.cells[has_op] if self._has_root and begun.cells[has_op].isdecimal() else ""
        time_us = 0 if self._is_cpu_time else time * self._us_per_time
        self.rows.append(SizeRow(begun.position, begun.size, begun.dtype, op, root, time_us, algbw, busbws, is_wrong))
        self._begun = None
