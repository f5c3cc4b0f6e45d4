"""The settings in an echoed command."""

import re
from collections.abc import Iterator, Sequence

from benchlog.read.dumps.settings import Setting, unquoted

_FLAG_IS_SET = "true"
_SIGNS_OF_THE_SHELL = ("|", ">", "2>", "&", ";")
_LAUNCHER = re.compile(
    r"(?<![\w.-])(?:python[\d.]*+|torchrun|deepspeed|accelerate|srun|mpirun|mpiexec|horovodrun|trtexec|vllm|swift|tune"
    r"""|[\w-]{1,40}-(?:cli|train|bench)|[\w-]{1,100}+\.(?:py|sh))(?=["',]{0,2} )"""
)
_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\S)++""")
_QUOTED_ARGUMENT = re.compile(r"""["'](?:-|[\w.+]+=|\S+\.py)""")
_FLAG = re.compile(r"--([A-Za-z][\w.-]*+)(?:=(.*))?")
_ASSIGNMENT = re.compile(r"\+{0,2}([A-Za-z_][\w.-]*+)=(.*)")
_SCRIPT = re.compile(r"\S+\.(?:py|sh)")
_NUMBER = re.compile(r"-?\.?\d[\d.e+-]{0,12}")
_SHORT_FLAGS = {"-m": "script", "-c": "config"}
"""The value of any other is taken only if it is a small number, since nothing shows whether it is a key."""


def _words(line: str) -> list[str]:
    """Splits a command into words, whether it is printed as a line or as a list."""
    if line.endswith(("']", '"]')) and (start := re.search(r"""\[["']""", line)):
        line = re.sub(r"""(?<=["']), """, " ", line[start.start() + 1 : -1])
    return [unquoted(word) if _QUOTED_ARGUMENT.match(word) else word for word in _WORD.findall(line)]


def _is_value(word: str) -> bool:
    override = _ASSIGNMENT.fullmatch(word)
    is_flag = word.startswith("-") and not _NUMBER.fullmatch(word)
    return not (is_flag or word.startswith(_SIGNS_OF_THE_SHELL) or (override and "." in override[1]))


def _value_at(words: Sequence[str], start: int, *, is_of_script: bool) -> Sequence[str]:
    """The words that are a flag's value. A launcher's flag has one at most, since the program may come next."""
    stop = start
    while stop < len(words) and _is_value(words[stop]):
        is_further = stop > start
        if is_further and "=" in words[stop]:
            break
        if not is_of_script and (is_further or _SCRIPT.fullmatch(words[stop])):
            break
        stop += 1
    return words[start:stop]


def _of_short_flag(flag: str, value: str) -> Setting | None:
    if flag in _SHORT_FLAGS:
        return Setting("", _SHORT_FLAGS[flag], value)
    is_count = re.fullmatch(r"-[A-Za-z]{1,3}", flag) and re.fullmatch(r"\d{1,3}", value)
    return Setting("", flag, value) if is_count else None


def settings_of_command(line: str) -> Iterator[Setting]:
    """Reads a command's flags, its `name=value` words and its script as settings."""
    words, index, has_script = _words(line), 0, False
    while index < len(words):
        word, index = words[index], index + 1
        if (flag := _FLAG.fullmatch(word)) and flag[2] is not None:
            yield Setting("", flag[1], flag[2])
        elif flag:
            value = _value_at(words, index, is_of_script=has_script)
            index += len(value)
            yield Setting("", flag[1], " ".join(value) or _FLAG_IS_SET)
        elif assignment := _ASSIGNMENT.fullmatch(word):
            yield Setting("", assignment[1], assignment[2])
        elif index < len(words) and (short := _of_short_flag(word, words[index])):
            index += 1
            has_script |= short.key == "script"
            yield short
        elif _SCRIPT.fullmatch(word):
            has_script = True
            yield Setting("", "script", word.rpartition("/")[2])


def has_flags(line: str) -> bool:
    return bool(re.search(r"""(?:^|[\s'"])--[A-Za-z]""", line))


def is_command(line: str) -> bool:
    """Whether a line starts with a flag, or starts a program with some. A hint such as `try --fp16` does neither."""
    if re.match(r"\s*+--[A-Za-z]", line):
        return True
    launcher = _LAUNCHER.search(line) if "--" in line or "=" in line else None
    if not launcher:
        return False
    arguments = line[launcher.end() :]
    is_traced = line.startswith("+")
    return has_flags(arguments) or bool(re.search(r" \+*\w++=" if is_traced else r" \+*\w++\.[\w.]++=", arguments))
