"""The one list of words by which a log says that it does something other than training."""

import re
from collections.abc import Callable
from functools import cache

from benchlog.read.text.remembering import remembered
from benchlog.read.text.timestamps import END_OF_PREFIX

# For a word that may also name a value, as in `compute time`, `reader_cost` and `mAP: 0.4`.
_AS_A_VERB = r"(?i:[a-z]*+\b(?! time|\W{0,3}\d))"
_MAY_NAME_A_VALUE = (
    *("build", "cach", "captur", "comput", "copy", "creat", "decod", "embed", "encod", "fetch", "filter", "index"),
    *("map", "pars", "prepar", "read", "render", "resolv", "sampling", "scan", "writ"),
)
# How each activity's words begin.
_WORDS = {
    "evaluating": ("eval", "test", "val(?![uU])"),
    "saving": ("save", "saving", "checkpoint", "ckpt", "snapshot"),
    "predicting": ("infer", "predict"),
    "tuning": ("sanity", "find", "search", "calibrat", "quantiz", f"warm{_AS_A_VERB}"),
    "setting up": ("preprocess", "compil"),
    "handling data": (
        *("load", "download", "upload", "process", "tokeniz", "extract", "convert", "generat", "request"),
        *(word + _AS_A_VERB for word in _MAY_NAME_A_VALUE),
    ),
}


def _pattern_for(*activities: str) -> str:
    """Makes a pattern for these activities' words: `search`, `Search` and `SEARCH`, but not `research`.

    The word's start is tested behind its letters, which lets the search skip to those.
    """
    alternatives = []
    for word in (word for activity in activities for word in _WORDS[activity]):
        letters, bracket, rest = word.partition("(")
        for spelling in (letters, letters.capitalize(), letters.upper()):
            alternatives.append(f"{spelling}(?<![A-Za-z]{{{len(letters) + 1}}}){bracket}{rest}")
    return "|".join(alternatives)


EVALUATION = _pattern_for("evaluating")
PAUSE = _pattern_for("evaluating", "saving")
"""What a job does between two steps."""
OTHER_WORK = _pattern_for("predicting", "tuning", "setting up", "handling data")
"""With `PAUSE`, all that is not training."""
FORWARD_ONLY = _pattern_for("evaluating", "predicting")
NOT_TRAINING_DESPITE_A_LOSS = _pattern_for("evaluating", "predicting", "tuning")
OUTSIDE_A_STEP = _pattern_for("saving", "predicting", "setting up")
"""The time of these is no part of a step, as that of loading data is."""

TRACEBACK = "Traceback (most recent call last)"

_ANY_WORD = f"{PAUSE}|{OTHER_WORK}"
_LONGEST_PREFIX = 200  # bounds the work on a long line
# The file of a Python warning does say what the job is doing: PEFT warns from save_and_load.py at each checkpoint.
_SOURCE_FILE = r"(?<!\S)\S*\.py\b(?!:\d+: \w*Warning)"
_HOST = r"(?<![\w-])[a-z][a-z\d-]*+(?![\w-]|[:=]? ?\d+\.)"
_LEVEL = r"\b(?:INFO|DEBUG|WARN(?:ING)?)\b"
_NAME_OF_A_LOGGER = r"(?:eval|val|valid|test|save|checkpoint)(?:u?at(?:e|ion|or)|e?r|ing)?"


def _is_host(word: re.Match[str]) -> bool:
    """Whether a word in a line's prefix names a host, and not a logger (`eval`) or a data set (`val2017`)."""
    behind = word.string[word.end() :]
    if not re.search(_ANY_WORD, word[0]) or re.fullmatch(_NAME_OF_A_LOGGER, word[0]):
        return False
    if re.search(_LEVEL, behind):
        return True
    if re.fullmatch(rf"{_NAME_OF_A_LOGGER}\d+", word[0]):
        return word.start() == 0 and behind.startswith(": ")  # as pdsh puts it
    return bool(re.search(r"\d", word[0]))


def without_hosts(line: str) -> str:
    """Blanks the names of hosts that hold a listed word, as `testbed01` does. The other columns stay where they are."""
    first_field = END_OF_PREFIX.search(line)
    end = min(first_field.start() if first_field else len(line), _LONGEST_PREFIX)
    return re.sub(_HOST, lambda word: " " * len(word[0]) if _is_host(word) else word[0], line[:end]) + line[end:]


@remembered
def message_of(line: str) -> str:
    """Blanks what only says where a line comes from: its host, and a source file such as `eval.py`."""
    if ".py" in line:
        line = re.sub(_SOURCE_FILE, lambda file: " " * len(file[0]), line)
    return without_hosts(line)


@cache
def _speaking_of(words: str) -> Callable[[str], bool]:
    return remembered(lambda line: bool(re.search(words, line) and re.search(words, message_of(line))))


def speaks_of(words: str, line: str) -> bool:
    """Whether a line's message has one of these words, such as `PAUSE`."""
    return _speaking_of(words)(line)
