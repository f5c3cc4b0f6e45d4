"""What launchers, containers and loggers put in front of a line, and who it says the writer is."""

import os
import re
from collections.abc import Sequence

from benchlog.read.text.log import LineAtPosition
from benchlog.read.text.remembering import remembered
from benchlog.read.text.timestamps import END_OF_PREFIX, without_stamps

_GLOBAL_RANK = r"\[[Rr]ank[ _-]?(\d+)(?:/\d+)?\]|\[(?:\d+,)?(\d+)\]<std"
# srun's task, pdsh's host and torchrun's local rank, which only together name a rank.
_TASK = r"(?: *(\d+): |\[(\d+)\] |(?!(?:step|iter|epoch|time)\d)([a-z][\w.-]*\d[\w.-]*): )?"
_LOCAL_RANK = r"\[default(\d+)\]"
_PREFIX_CHARS = 400  # bounds the work on a long line
_MOST_PREFIX_WORDS = 12  # a judgement: room for a launcher's label, a host and a logger
_NUMBERED_WORD = r"[^\W\d_]*+\d[^\W_]*+"
_SAMPLED_LINES = 200  # bounds the work, and is enough for a median


def rank_of(line: LineAtPosition) -> str:
    """The rank that a known launcher's prefix gives for the record at this column, or ''."""
    before = line.text[max(0, line.column - 4 * _PREFIX_CHARS) : line.column]
    task = re.match(_TASK, line.text[:_PREFIX_CHARS])
    parts = ["".join(task.groups("")) if task else ""]
    if ranks := re.findall(_GLOBAL_RANK, before):  # behind a host or task, torchtitan's [rankN] is a local one
        parts.append("".join(ranks[-1]))
    else:
        parts += re.findall(_LOCAL_RANK, before)[-1:]
    return "/".join(dict.fromkeys(filter(None, parts)))


def prefix_words(line: LineAtPosition) -> list[str]:
    """The words in front of a step line's fields, without its timestamps. Any of them may name the writer."""
    return _words_of_prefix(line.text[: min(line.column, _PREFIX_CHARS)])


@remembered
def _words_of_prefix(start_of_line: str) -> list[str]:
    prefix = END_OF_PREFIX.split(start_of_line, maxsplit=1)[0]
    words = re.findall(r"[^\s\[\]()|:]+", without_stamps(prefix))[:_MOST_PREFIX_WORDS]
    return words + [""] * (_MOST_PREFIX_WORDS - len(words))


def _form_of_start(line: str) -> str:
    """Spells the start of a line without its numbers, so that it is the same for every rank and time."""
    return re.sub(_NUMBERED_WORD, "0", line[:_PREFIX_CHARS].lstrip(" "))


def _shared_prefix(lines: Sequence[str]) -> re.Pattern[str] | None:
    """Makes a pattern for the prefix that four in five lines have, if the last line has it too."""
    forms = sorted(_form_of_start(line) for line in lines[:: 1 + len(lines) // _SAMPLED_LINES] if line)
    if not forms:
        return None
    margin = len(forms) // 10
    shared = os.path.commonprefix([forms[margin], forms[-1 - margin], _form_of_start(lines[-1])])
    whole = re.match(r".*[:|\])>0] ?", shared)
    if not whole:
        return None
    return re.compile(" *" + _NUMBERED_WORD.join(map(re.escape, whole[0].split("0"))))


def without_prefixes(text: str) -> str:
    """Strips a header of its prefixes, and puts each writer's lines together.

    Its last line must be one of the job's own.
    """
    lines = text.split("\n")
    prefix = _shared_prefix(lines)
    if not prefix:
        return text
    lines_by_writer: dict[str, list[str]] = {}
    for line in lines:
        match = prefix.match(line + " ")
        writer = without_stamps(match[0]) if match else ""
        lines_by_writer.setdefault(writer, []).append(line[match.end() :] if match else line)
    return "\n".join(line for written in lines_by_writer.values() for line in written)
