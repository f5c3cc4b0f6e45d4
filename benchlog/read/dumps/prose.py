"""Settings that stand by themselves, in a line of any other text."""

import re
from collections.abc import Iterator

from benchlog.read.dumps.settings import Setting

_VALUE = r"""(?:"[^"\n]{0,2000}+"|'[^'\n]{0,2000}+'|\[[^\]\n]{0,2000}+\]|\([^)\n]{0,2000}+\)|[^\s,;)}{]{1,2000}+)"""
_MENTION = re.compile(rf"""(?<![\w./-])["']?(\w[\w./-]*+)["']?(?: \.{{2,}}+ | *+[=:] *+)(?=({_VALUE}))""")
_KEYWORD = re.compile(rf"(?<![^\s(,;])([A-Za-z_][\w./-]*+)=(?!=)({_VALUE})")  # base64 may end in `==`
_BETWEEN_STATEMENTS = re.compile(r"[,;] (?=[A-Za-z][\w /-]{0,40}+[:=])| \| ")
_IMAGE = r"[\w.-]++(?:/[\w.-]++)++:\w[\w.-]*+"  # of a container, as in nvcr.io/nvidia/pytorch:24.01
_STATEMENT = re.compile(rf"[\s>*•|-]*+([A-Za-z][\w .,&/()-]{{0,80}}?) *+(?::|(?<= )=) ++([^=:]{{1,100}}+|{_IMAGE})")
_NUMBERS_OF_DEVICES = re.compile(r"(?<=^GPU) [\d,]++$")
_BEFORE_AN_IDENTIFIER = re.compile(r"^.* (?=[a-z]++_\w++$)")  # as in `Config param per_device_batch_size`
_VERSION = re.compile(r"(?<![\w.-])([A-Za-z][\w-]{0,40}+(?: API)? [Vv]ersion)[ :=]{1,3}v?(\d[\w.+-]*\w)")
_EVENT_OF_MLPERF = re.compile(r'"key": "(\w++)", "value": ("[^"]*+"|[^\s,]++)')


def _matches(pattern: re.Pattern[str], text: str) -> list[Setting]:
    return [Setting("", match[1], match[2]) for match in pattern.finditer(text)]


def without_device_numbers(name: str) -> str:
    """Strips a name of its device numbers, so that `GPU 0,1` and `GPU 0` name the same setting."""
    return _NUMBERS_OF_DEVICES.sub("", name)


def _statements(text: str) -> Iterator[Setting]:
    for part in _BETWEEN_STATEMENTS.split(text):
        if match := _STATEMENT.fullmatch(part):
            yield Setting("", _BEFORE_AN_IDENTIFIER.sub("", without_device_numbers(match[1])), match[2])


def settings_in_prose(text: str) -> list[Setting]:
    """Finds a line's settings: an MLPerf event, versions, `world size: 8`, `Num Epochs = 3` or `name=value`."""
    if text.startswith(":::MLLOG"):
        return _matches(_EVENT_OF_MLPERF, text)
    versions = _matches(_VERSION, text) if "ersion" in text else []
    return [*(versions or _statements(text)), *_matches(_KEYWORD, text)]


def mentions(text: str) -> list[Setting]:
    """Each word that stands before `=` or `:`, wherever that is. Most are no settings."""
    return _matches(_MENTION, text)
