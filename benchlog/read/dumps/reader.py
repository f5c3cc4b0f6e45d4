"""A header's lines to dumps of settings, by the shape of each line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from benchlog.model.evidence import Shape
from benchlog.read.dumps import rows
from benchlog.read.dumps.commands import has_flags, is_command, settings_of_command
from benchlog.read.dumps.literals import OPENING, Literal, title_of
from benchlog.read.dumps.prose import settings_in_prose
from benchlog.read.dumps.settings import Setting
from benchlog.read.dumps.writers import lines_of
from benchlog.read.text.words import TRACEBACK
from benchlog.wording import joined

_MOST_LINES_BETWEEN = 20  # a judgement: other ranks and libraries print into a dump
# A judgement: an indented dump is printed in one piece, so few other lines come into it.
_LONGEST_GAPS: dict[Shape, int] = {"table": _MOST_LINES_BETWEEN, "indented": 3}
_DEEPEST = 32  # far beyond any config; it bounds the length of a name
_TITLES: dict[Shape, str] = {
    "table": "the table of arguments",
    "literal": "the config",
    "indented": "the list of settings",
    "command": "the command",
    "environment": "the environment",
    "prose": "the other lines",
}
_KEYWORDS = re.compile(r"\w++=.*? \w++=")
_NAME_BEFORE = re.compile(r"\s*+([A-Za-z_][\w.]*+) *+(?:[:=] *+| {2})")
_LAYER_OR_BAR = re.compile(r"\s*+\([\w-]++\): |[^|]{0,200}?\d%\|")
_SOCKET = "SocketImpl(fd="  # torch.distributed describes a connection as if by its settings
_QUOTED_CODE = re.compile(r"  [^\s(]++(?: [^.]|\()")


class PrintedSetting(NamedTuple):
    line: int
    setting: Setting


class PrintedDump(Struct):
    title: str
    shape: Shape
    settings: list[PrintedSetting] = []


class _OpenLiteral(NamedTuple):
    literal: Literal
    dump: PrintedDump


class _Writer:
    """Reads the lines of one process."""

    def __init__(self, dumps: list[PrintedDump]) -> None:
        self._dumps = dumps
        self._latest: dict[Shape, PrintedDump] = {}
        self._open: _OpenLiteral | None = None
        self._sections: list[tuple[int, str]] = []
        """The rows of an indented dump that the next may be nested in, each with its indentation."""
        self._line = 0
        """Its number in the whole text."""
        self._lines_read = 0
        self._last_lines: dict[Shape, int] = {}
        """How many of this process's lines had been read when it last printed each shape."""
        self._is_in_traceback = False
        self._follows_warning = False
        self._is_below_rule = False
        self._command_goes_on = False

    def _new_dump(self, shape: Shape, title: str = "") -> PrintedDump:
        self._dumps.append(PrintedDump(title or _TITLES[shape], shape))
        self._latest[shape] = self._dumps[-1]
        return self._dumps[-1]

    def _has_just_printed(self, shape: Shape, lines: int = _MOST_LINES_BETWEEN) -> bool:
        return shape in self._last_lines and self._lines_read - self._last_lines[shape] <= lines

    def _dump_for(self, shape: Shape, name: str = "") -> PrintedDump:
        """The dump that a row belongs to. A new one begins after a long gap, or where the first name comes again."""
        dump = self._latest.get(shape)
        if not dump or (shape in _LONGEST_GAPS and not self._has_just_printed(shape, _LONGEST_GAPS[shape])):
            return self._new_dump(shape)
        if shape in _LONGEST_GAPS and dump.settings:
            first, last = dump.settings[0].setting, dump.settings[-1].setting
            if first.name == name != last.name:
                return self._new_dump(shape)
        return dump

    def _add(self, dump: PrintedDump, settings: Iterable[Setting]) -> None:
        dump.settings += [PrintedSetting(self._line, setting) for setting in settings]
        self._last_lines[dump.shape] = self._lines_read

    def _add_prose(self, text: str) -> None:
        settings = [*settings_in_prose(text), *(settings_of_command(text) if has_flags(text) else ())]
        self._add(self._dump_for("prose"), settings)

    def _feed(self, reading: _OpenLiteral, text: str, start: int) -> None:
        literal, dump = reading
        column = literal.feed(text, start)
        self._add(dump, literal.settings)
        literal.settings = []
        self._last_lines["literal"] = self._lines_read
        if not literal.is_open:
            self._add_prose(text[column:])

    def _begin(self, reading: _OpenLiteral, text: str, start: int) -> None:
        """Starts reading a literal such as `Namespace(`.

        If it ends in its own line, one that it broke into stays open.
        """
        self._feed(reading, text, start)
        if reading.literal.is_open:
            self._open = reading

    def _add_row(self, shape: Shape, setting: Setting) -> None:
        """Adds a row of a table or an indented dump, whose value may hold settings of its own."""
        dump = self._dump_for(shape, setting.name)
        value = f"dict({setting.value})" if _KEYWORDS.match(setting.value) else setting.value
        if opening := OPENING.match(value):
            self._begin(_OpenLiteral(Literal(setting.name), dump), value, opening.end())
        elif value.startswith(("[", "(")) and value.endswith(("[", "(", ",")):
            self._begin(_OpenLiteral(Literal.of_list(setting), dump), value, 1)
        else:
            self._add(dump, [setting])

    def _read_traceback(self, text: str) -> bool:
        """Passes over the code that a traceback quotes. What comes after one is a new attempt's, in new dumps."""
        if TRACEBACK in text:
            self._latest.clear()
            self._open = None
        self._is_in_traceback = TRACEBACK in text or (self._is_in_traceback and text.startswith(" "))
        return self._is_in_traceback

    def _read_warning(self, text: str) -> bool:
        """Passes over a warning of Python's, and the line of code below it."""
        is_code = self._follows_warning and bool(_QUOTED_CODE.match(text))
        self._follows_warning = "Warning: " in text
        return is_code or self._follows_warning

    def _read_open_literal(self, text: str) -> bool:
        if self._open and not (self._open.literal.is_open and self._has_just_printed("literal")):
            self._open = None
        if not self._open or not self._open.literal.may_go_on_with(text):
            return False
        self._feed(self._open, text, 0)
        return True

    def _read_parameters(self, text: str) -> bool:
        if settings := rows.parameters(text):
            self._add(self._new_dump("literal", "PARAMETER"), settings)
        return bool(settings)

    def _read_table_row(self, text: str) -> bool:
        if setting := rows.table_row(text, is_in_table=self._has_just_printed("table")):
            self._add_row("table", setting)
        return bool(setting)

    def _read_columns(self, text: str) -> bool:
        """Reads a row of two columns. It counts as prose, since results are printed in columns too."""
        if rows.RULE_OF_TWO_COLUMNS.fullmatch(text):
            self._is_below_rule = not self._is_below_rule
            return True
        if setting := rows.row_of_two_columns(text, is_below_rule=self._is_below_rule):
            self._add(self._dump_for("prose"), [setting, *settings_in_prose(setting.value)])
        return bool(setting)

    def _read_variable(self, text: str) -> bool:
        if setting := rows.variable(text):
            self._add(self._dump_for("environment"), [setting])
        return bool(setting)

    def _read_command(self, text: str) -> bool:
        goes_on, self._command_goes_on = self._command_goes_on, False
        if not goes_on and not is_command(text):
            return False
        is_next_flag = text.lstrip().startswith("--") and self._has_just_printed("command")
        dump = self._dump_for("command") if goes_on or is_next_flag else self._new_dump("command")
        self._add(dump, settings_of_command(text.removesuffix("\\")))
        self._command_goes_on = text.endswith("\\")
        return True

    def _section_at(self, indent: int) -> str:
        while self._sections and self._sections[-1][0] >= indent:
            self._sections.pop()
        return self._sections[-1][1] if self._sections else ""

    def _read_indented_row(self, text: str) -> bool:
        if not self._has_just_printed("indented"):
            self._sections.clear()
        row = rows.indented_row(text)
        if not row:
            return False
        section = self._section_at(row.indent)
        if not row.key:  # an item is a value of its section
            above, _, key = section.rpartition(".")
            if key:
                self._add_row("indented", Setting(above, key, row.value))
        elif row.value:
            self._add_row("indented", Setting(section, row.key, row.value))
        elif len(self._sections) < _DEEPEST:
            self._sections.append((row.indent, joined(".", section, row.key)))
            self._add(self._dump_for("indented"), [])
        return True

    def _read_literal(self, text: str) -> bool:
        opening = None if text.startswith(":::MLLOG") else OPENING.search(text)
        if not opening or ((opening["call"] or "").islower() and opening["call"] not in ("dict", "namespace")):
            return False
        before, title = text[: opening.start()], title_of(opening)
        named = _NAME_BEFORE.fullmatch(before)
        section = named[1] if named and not rows.NAME_OF_ALL_SETTINGS.fullmatch(named[1]) else title
        if title.endswith(("Arguments", "Args")):
            section = ""
        self._add_prose(before)
        dump = self._new_dump("literal", opening["call"] or title)
        self._begin(_OpenLiteral(Literal(section), dump), text, opening.end())
        return True

    def read(self, number: int, text: str) -> None:
        text = rows.tree_as_indented(text)
        self._line = number
        self._lines_read += 1
        if not text or _LAYER_OR_BAR.match(text) or _SOCKET in text:
            return
        ways = (
            self._read_traceback,
            self._read_warning,
            self._read_open_literal,
            self._read_parameters,
            self._read_table_row,
            self._read_columns,
            self._read_variable,
            self._read_command,
            self._read_indented_row,
            self._read_literal,
        )
        if not any(read(text) for read in ways):
            self._add_prose(text)


def printed_dumps(text: str) -> list[PrintedDump]:
    """Every dump in a text, in the order in which they begin."""
    dumps: list[PrintedDump] = []
    writers: dict[str, _Writer] = defaultdict(lambda: _Writer(dumps))
    for line in lines_of(text):
        writers[line.writer].read(line.number, line.text)
    return [dump for dump in dumps if dump.settings]
