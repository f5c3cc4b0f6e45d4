"""Settings in brackets, as Python and JSON print them: `Namespace(a=1)`, `dict(a=dict(b=2))` and `{"a": 1}`."""

import re

from benchlog.read.dumps.settings import Setting, unquoted
from benchlog.wording import joined

_KEY = r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+'|\w[\w./-]{0,200}+)"""
_QUOTED_KEY = r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+')"""
OPENING = re.compile(
    rf"(?<![\w.])(?P<call>[A-Za-z_][\w.]{{0,100}}+)\((?= ?(?:[A-Za-z_]\w*+=|\{{)|$)"
    rf"|(?:(?<![\w.])(?P<kind>[A-Z]\w{{0,60}}?[A-Z][a-z]\w{{0,60}}+) )?\{{(?= *+{_QUOTED_KEY} ?:|$)"
)
"""Where settings in brackets begin. A list is one value, whatever it holds."""
_KEY_AND_SIGN = re.compile(rf"({_KEY}) ?[:=] *+")
_START_OF_SETTING = re.compile(r"[^\s,]")
_PIECE_OF_VALUE = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
    r"|<(?:[^<>]|<\w*+>){0,200}+>"  # an object's repr
    r"|[^\s,()\[\]{}=]++|\s++|."
)
_NEXT_KEYWORD = re.compile(r" [A-Za-z_]\w*+=")
_GOES_ON = re.compile(r"""\s*+(?:["')\]}]|[A-Za-z_]\w*+=)|\s++(?:[\[({<]|[\w.+-]++(?:[(),\]]|$))""")
_LINE_BREAK = "\n"
_NAMELESS = ("dict", "Namespace", "Munch", "EasyDict", "OrderedDict", "AttrDict", "ConfigDict")
_DEEPEST = 32  # far beyond any config; it bounds the work on a line of brackets


def title_of(opening: re.Match[str]) -> str:
    """The name of the class that is printed, unless it is any mapping's."""
    title = (opening["call"] or opening["kind"] or "").rpartition(".")[2]
    return "" if title in _NAMELESS else title


class Literal:
    """Reads one literal, a line at a time. One that is never closed gives the settings that it got to."""

    def __init__(self, section: str) -> None:
        self.settings: list[Setting] = []
        self._sections = [section]
        """Of each bracket that is open."""
        self._key = ""
        self._value: list[str] = []
        self._brackets_in_value = 0
        self._is_one_list = False

    @classmethod
    def of_list(cls, start: Setting) -> "Literal":
        """Reads the value of one setting, whose first line begins with the list's bracket."""
        literal = cls(start.section)
        literal._key, literal._value = start.key, [start.value[0]]
        literal._brackets_in_value, literal._is_one_list = 1, True
        return literal

    @property
    def is_open(self) -> bool:
        return bool(self._brackets_in_value if self._is_one_list else self._sections)

    def may_go_on_with(self, line: str) -> bool:
        """Whether a line can be a part of it, and is not another's that broke in."""
        return bool(_GOES_ON.match(line)) or (self._brackets_in_value > 0 and line[0].isdigit())

    def feed(self, line: str, start: int) -> int:
        """Reads a line from a column behind the opening bracket. Returns the column that it got to."""
        column = start
        while self.is_open and column < len(line):
            column = self._read_value(line, column) if self._brackets_in_value else self._read_setting(line, column)
        return column

    def _read_setting(self, line: str, start: int) -> int:
        first = _START_OF_SETTING.search(line, start)
        if not first:
            return len(line)
        column = first.start()
        if line.startswith((")", "}", "]"), column):
            self._sections.pop()
            return column + 1
        key = _KEY_AND_SIGN.match(line, column)
        self._key = unquoted(key[1]) if key else ""
        column = key.end() if key else column
        opening = OPENING.match(line, column)
        if not opening or len(self._sections) >= _DEEPEST:
            return self._read_value(line, column)
        if self._key and title_of(opening):
            self.settings.append(Setting(self._sections[-1], self._key, title_of(opening)))
        self._sections.append(joined(".", self._sections[-1], self._key))
        return opening.end()

    def _read_value(self, line: str, start: int) -> int:
        for match in _PIECE_OF_VALUE.finditer(line, start):
            piece = match[0]
            is_over = piece in (",", ")", "]", "}") or _NEXT_KEYWORD.match(line, match.start())
            if is_over and not self._brackets_in_value:
                self._end_value()
                return match.start()
            self._brackets_in_value += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
            self._value.append(_LINE_BREAK if piece.isspace() and not match.start() else piece)
        if not self._brackets_in_value:
            self._end_value()
        return len(line)

    def _end_value(self) -> None:
        """Stores the value that has just ended. One over several lines is spelled as it would be on one."""
        if self._key:
            value = "".join(self._value).replace(f",{_LINE_BREAK}", ", ").replace(_LINE_BREAK, "")
            self.settings.append(Setting(self._sections[-1], self._key, value.strip()))
        self._value = []
