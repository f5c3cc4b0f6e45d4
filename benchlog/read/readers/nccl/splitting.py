"""A file's lines to its tests, which follow one another or, behind a launcher's prefixes, run side by side."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from msgspec import Struct

from benchlog.model.collectives import FAILED_TASK, collectives_in
from benchlog.read.readers.nccl.rows import ROW_START, RowReader, SizeRow
from benchlog.read.text.log import LineAtPosition
from benchlog.read.text.numbers import number
from benchlog.read.text.prefixes import rank_of

_PROGRAM = re.compile(r"Collective test starting: (?:\S*/)?([\w.-]{1,60})")
_OPTIONS = re.compile(r"nThread\s+\d+\s+nGpus\s.*")
_OPTION = re.compile(r"(nThread|nGpus|minBytes|maxBytes|agg iters|graph):?\s+(\d{1,15})\b")
_RANK = re.compile(
    r"Rank\s+(?P<rank>\d{1,7})\s+(?:Group\s+(?P<group>\d+)\s+)?(?:Pid\s+\d+\s+)?on\s+(?P<host>[\w.-]{1,253})\s+"
    r"device\s+(?P<slot>\d+\s+\[[^\]]*\])(?P<device>[\w -]{0,80})"
)
_PLACEMENT = re.compile(r"#\s+in-place")
_HEADING = re.compile(r"\b(?:size\s+count|bytes\s+N)\s+type\s+(?:\w+\s+){0,4}(?:cpu)?time\s+algbw\s+busbw(?!\S).*")
_FAILURE = re.compile(
    r"(?P<host>[\w.-]{0,253})(?: pid \d+)?: Test (?P<what>(?:NCCL|CUDA|HIP)(?= failure)|timeout|failure(?= \S+:\d))"
)
_TOO_FEW_GPUS = re.compile(r"(?P<host>)Invalid number of (?P<what>GPUs): \d")
_OUT_OF_BOUNDS = re.compile(r"Out of bounds values\s*:\s*\d+\s+FAILED")
_AVERAGE = re.compile(r"Avg bus bandwidth\s*:\s*(\S*)( +FAILED)?")
_COMMAND = re.compile(r"_perf(?:_mpi)?(?![\w(\[])")  # a stack trace has an address behind the name
_OF_NCCL = re.compile(r"(?:^|[\s:])#(?:\s|$)|NCCL |Test failure")
_NO_COMMAND = ("Collective test", "Linking")


class _Stage(IntEnum):
    """The parts of a test, in the order in which it prints them."""

    PROGRAM = auto()
    OPTIONS = auto()
    TABLE = auto()
    END = auto()


class Device(NamedTuple):
    group: str
    rank: int
    host: str
    slot: str
    name: str


class Error(NamedTuple):
    position: int
    what: str
    """`NCCL`, `CUDA`, `HIP`, `timeout`, `GPUs`, or a bare `failure`."""


class CollectiveTest(Struct):
    """What one test printed."""

    start: int
    stage: _Stage
    collective: str | None
    options: dict[str, int] = {}
    devices: list[Device] = []
    hosts: set[str] = set()
    is_only_in_place: bool = False
    table: RowReader | None = None
    errors: list[Error] = []
    first_to_fail: str = ""
    """The host of the first error before the table. A later one may be of a healthy host that lost its partner."""
    out_of_bounds_at: int | None = None
    too_slow_at: int | None = None
    averages: list[float] = []
    """The closing one. Copies of the program that write to one file each have their own."""
    last_line: int = 0

    @property
    def rows(self) -> list[SizeRow]:
        return self.table.rows if self.table else []

    @property
    def bad_lines(self) -> list[int]:
        return self.table.bad_lines if self.table else []


class _Splitter:
    def __init__(self) -> None:
        self.tests: list[CollectiveTest] = []
        self.other_lines = 0
        self._by_writer: dict[str, CollectiveTest] = {}
        self._command: tuple[int, str] | None = None
        """The position and the collective of the last echoed command."""
        self._readers: list[tuple[str, re.Pattern[str], Callable[[int, re.Match[str]], None]]] = [
            ("Rank", _RANK, self._rank),
            ("busbw", _HEADING, self._heading),
            ("nThread", _OPTIONS, self._options),
            ("starting", _PROGRAM, self._program),
            ("Avg bus", _AVERAGE, self._average),
            ("FAILED", _OUT_OF_BOUNDS, self._out_of_bounds),
            (": Test ", _FAILURE, self._failure),
            ("of GPUs", _TOO_FEW_GPUS, self._failure),
            ("srun: ", FAILED_TASK, self._failed_host),
            ("in-place", _PLACEMENT, self._placement),
            ("_perf", _COMMAND, self._echo),
            ("", ROW_START, self._row),
        ]
        """Each kind of line: a text that it must hold, its pattern, and what takes it."""

    def take(self, position: int, line: str) -> None:
        for sign, pattern, read in self._readers:
            if sign in line and (match := pattern.search(line)):
                read(position, match)
                return
        if self.tests and (table := self.tests[-1].table) and table.is_inside_a_row:
            table.go_on(line, self.tests[-1].hosts)
        elif not _OF_NCCL.search(line):
            self.other_lines += 1

    def _current(self, match: re.Match[str]) -> CollectiveTest | None:
        """The test that a line belongs to. Only rank 0 starts one, so the lines of other ranks go to the latest."""
        latest = self.tests[-1] if self.tests else None
        return self._by_writer.get(_writer(match), latest) if len(self._by_writer) > 1 else latest

    def _at_stage(self, stage: _Stage, position: int, match: re.Match[str]) -> CollectiveTest:
        """Gives the test that this line's writer is running, or a new one if that has already printed this part."""
        writer = _writer(match)
        test = self._by_writer.get(writer)
        if not test or test.stage >= stage:
            command_at, collective = self._command or (-1, None)
            is_echoed = not test or command_at > test.start
            test = self._by_writer[writer] = CollectiveTest(position, stage, collective if is_echoed else None)
            self.tests.append(test)
        test.stage, test.last_line = stage, position
        return test

    def _echo(self, position: int, match: re.Match[str]) -> None:
        line = match.string
        programs = {name for (start, end), name in collectives_in(line).items() if "perf" in line[start:end]}
        if len(programs) == 1 and not any(words in line for words in _NO_COMMAND):
            self._command = position, programs.pop()

    def _program(self, position: int, match: re.Match[str]) -> None:
        known = collectives_in(match[1]).get((0, len(match[1])))
        self._at_stage(_Stage.PROGRAM, position, match).collective = known or match[1].removesuffix("_perf")

    def _options(self, position: int, match: re.Match[str]) -> None:
        options = {name: int(value) for name, value in _OPTION.findall(match[0])}
        self._at_stage(_Stage.OPTIONS, position, match).options = options

    def _heading(self, position: int, match: re.Match[str]) -> None:
        self._at_stage(_Stage.TABLE, position, match).table = RowReader(match[0].split())

    def _rank(self, position: int, match: re.Match[str]) -> None:
        test = self._current(match)
        if not test or test.stage >= _Stage.TABLE:  # its first lines were not kept
            test = self._at_stage(_Stage.OPTIONS, position, match)
        name = match["device"].strip()
        test.devices.append(Device(match["group"] or "", int(match["rank"]), match["host"], match["slot"], name))
        test.hosts.add(match["host"])

    def _placement(self, position: int, match: re.Match[str]) -> None:
        if test := self._current(match):
            test.is_only_in_place = True

    def _row(self, position: int, match: re.Match[str]) -> None:
        if (test := self._current(match)) and test.table:
            test.table.begin(position, match, test.hosts)
            test.last_line = position

    def _out_of_bounds(self, position: int, match: re.Match[str]) -> None:
        if test := self._current(match):
            test.out_of_bounds_at = position

    def _average(self, position: int, match: re.Match[str]) -> None:
        if (test := self._current(match)) and test.table:
            test.table.give_up_row()
            test.averages.append(number(match[1]))
            test.too_slow_at = position if match[2] else None
            test.stage, test.last_line = _Stage.END, position

    def _failure(self, position: int, match: re.Match[str]) -> None:
        test = self._current(match)
        if not test or test.stage == _Stage.END:  # a test died before rank 0 printed a line
            test = self._at_stage(_Stage.OPTIONS, position, match)
        test.errors.append(Error(position + match.start(), match["what"]))
        self._failed_host(position, match)

    def _failed_host(self, _: int, match: re.Match[str]) -> None:
        if (test := self._current(match)) and not test.table:
            test.first_to_fail = test.first_to_fail or match["host"]


def _writer(match: re.Match[str]) -> str:
    has_prefix = match.string[: match.start()].strip("# \t")
    return rank_of(LineAtPosition(match.string, match.start())) if has_prefix else ""


def _without_copies(tests: list[CollectiveTest]) -> list[CollectiveTest]:
    """Joins the tests of copies that started together: each prints a header, and all rows stand under the last."""
    kept: list[CollectiveTest] = []
    for test in tests:
        while len(test.averages) > 1 and kept and not kept[-1].rows and not kept[-1].errors:
            copy = kept.pop()
            test.collective = test.collective or copy.collective
            test.devices += copy.devices
            test.hosts |= copy.hosts
        kept.append(test)
    return kept


def tests_of(lines: Iterable[tuple[int, str]]) -> tuple[list[CollectiveTest], int]:
    """The tests in a file's lines, which come with their positions, and how many lines other programs wrote."""
    splitter = _Splitter()
    for position, line in lines:
        splitter.take(position, line)
    return _without_copies(splitter.tests), splitter.other_lines
