"""The shapes of a line that holds one setting of a dump. Each function gives None for a line of another shape."""

import re
from typing import NamedTuple

from benchlog.read.dumps.literals import OPENING
from benchlog.read.dumps.prose import without_device_numbers
from benchlog.read.dumps.settings import Setting

NAME_OF_ALL_SETTINGS = re.compile(r"(?i)args|arguments|opts?|options|cfg|config")
"""What stands behind such a name is not nested in it."""

_NAME = r"[A-Za-z_][\w./-]{0,200}+"
_DOTTED_ROW = re.compile(rf" *+(?P<key>{_NAME}(?: \w++){{0,4}}) \.{{2,}}+(?: (?P<value>.*)|(?<=\.{{4}})$)")
_ROW_OF_A_LONG_NAME = re.compile(r" *+(?P<key>[A-Za-z_]\w{16,200}+) \.? (?P<value>\S.*)")
_MARK_OF_NEOX = re.compile(r"(?<!\.)\.{3,}+(?:updated|default)$")


def table_row(text: str, *, is_in_table: bool) -> Setting | None:
    """Reads `name ..... value`. Inside a table, a long name may leave room for one dot or none."""
    row = _DOTTED_ROW.match(text) or (is_in_table and _ROW_OF_A_LONG_NAME.match(text))
    return Setting("", row["key"], _MARK_OF_NEOX.sub("", row["value"] or "").strip()) if row else None


RULE_OF_TWO_COLUMNS = re.compile(r"-{3,}+ ++-{3,}+")
_ROW_OF_COLUMNS = re.compile(r"([A-Za-z]\S*+(?: \S++){0,4}+)  (.+)")
_ROW_BETWEEN_BARS = re.compile(r"\| ++([A-Za-z][^\s|]*+(?: [^\s|]++){0,4}+) ++\|([^|]++)\|")


def row_of_two_columns(text: str, *, is_below_rule: bool) -> Setting | None:
    """Reads a name and a value between bars, or below a rule as in detectron2's table of versions."""
    row = _ROW_BETWEEN_BARS.fullmatch(text) or (is_below_rule and _ROW_OF_COLUMNS.fullmatch(text))
    return Setting("", without_device_numbers(row[1]), row[2].strip()) if row else None


_VARIABLE = re.compile(
    r"(?:\++ (?:export )?|export |declare -x |(?:\d++ |Setting )?(?=[A-Z][A-Z\d_]*+=))"
    r"""(?P<key>\w++)=(?P<value>"[^"]*+"|'[^']*+'|\S*+)$"""
)
_VARIABLE_OF_NCCL = re.compile(r"(?P<key>\bNCCL_\w++) set by environment to (?P<value>\S*[^\s.])")
_VARIABLE_OF_LAUNCHER = re.compile(r"\[launch\.py:\d++:\w++\] \d++ (?P<key>\w++)=(?P<value>\S*+)$")


def variable(text: str) -> Setting | None:
    """Reads an environment variable, as the shell, DeepSpeed's launcher or NCCL prints one."""
    found = _VARIABLE.match(text)
    if not found and "NCCL_" in text:
        found = _VARIABLE_OF_NCCL.search(text) or _VARIABLE_OF_LAUNCHER.search(text)
    return Setting("", found["key"], found["value"]) if found else None


_PARAMETER = re.compile(r"(?:^|  )([A-Za-z_][\w./-]*+(?: \w++){0,2}) : ")


def parameters(text: str) -> list[Setting] | None:
    """Reads DLLogger's `PARAMETER a : 1 b : 2`, unless its value is a whole `Namespace(…)`."""
    _, is_there, rest = text.partition("PARAMETER ")
    if not is_there or "Namespace(" in rest:
        return None
    _, *parts = _PARAMETER.split(rest)
    return [Setting("", key, value.strip()) for key, value in zip(parts[::2], parts[1::2], strict=True)]


_INDENTED_ROW = re.compile(rf"(?P<indent>\s*+(?:[-*•>|] ++)?)(?P<key>{_NAME})(?: *+:(?: ++|\t|$)| *+= *+)(?P<value>.*)")
_HEADING = re.compile(r"(?P<indent> *+)(?P<key>[A-Za-z]++(?: [A-Za-z]++){1,2}):(?P<value>)$")
_ITEM = re.compile(r"(?P<indent> *+)- (?P<value>\S++)(?<!:)")
_SEVERAL_VALUES_OR_A_SENTENCE = re.compile(
    r"(?<![^\s,;])(?:[A-Za-z_][\w-]*+ ?=|[A-Za-z_]\w*+: )|^(?:[A-Za-z']++,? ){4}"
)
_BRANCH = re.compile(r"(?:[│ ]|[├└]── )++")


class IndentedRow(NamedTuple):
    indent: int
    key: str
    """Empty for an item of a list."""
    value: str
    """Empty for the heading of a section."""


def indented_row(text: str) -> IndentedRow | None:
    """Reads a row as YAML has them: `name: value`, `name = value`, `name:` or `- value`."""
    if item := _ITEM.fullmatch(text):
        return IndentedRow(len(item["indent"]) + 1, "", item["value"])
    match = _INDENTED_ROW.match(text) or _HEADING.match(text)
    if not match:
        return None
    row = IndentedRow(len(match["indent"]), match["key"], match["value"])
    if row.value and not row.indent and NAME_OF_ALL_SETTINGS.fullmatch(row.key):
        return None
    is_enclosed = row.value.startswith(("[", "(", "'", '"')) or OPENING.match(row.value)
    has_more = _SEVERAL_VALUES_OR_A_SENTENCE.search(row.value) or OPENING.search(row.value)
    return row if is_enclosed or not has_more else None


def tree_as_indented(text: str) -> str:
    """Respells a line of a tree that rich draws, as Hydra's templates print one. Any other line stays."""
    branch = _BRANCH.match(text) if any(sign in text for sign in "│├└") else None
    if not branch:
        return text
    indent, rest = " " * branch.end(), text[branch.end() :]
    if not branch[0].endswith("─ ") or re.search(r":(?: |$)|^- ", rest):
        return (indent + rest).rstrip()
    return f"{indent}{rest}:" if text[0] in "├└" else f"{indent}- {rest}"
