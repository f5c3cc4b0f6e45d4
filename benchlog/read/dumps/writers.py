"""A header's lines as each process printed them: apart from those of the others, and whole where srun cut them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchlog.read.dumps.prefixes import LAUNCHERS_PREFIX, TASK_LABEL, without_logger

_LEAST_LINES_OF_A_TASK = 4  # a judgement: a setting's name starts one or two kinds of line, and a task's label many
_WHOLE_PIECE_CHARS = 900  # srun passes on 1,024 bytes at a time, less the earlier lines among them
_ENDS_OF_A_LITERALS_LINE = (",", "(", "[", "{")
_TEE_PREFIX = re.compile(r"\[(?:default|rank)\d+\]:")
_START_OF_TEE_PREFIX = re.compile(r"\[[a-z]{0,7}\d*\]?")
_RAYS_COUNT = re.compile(r" \[repeated \d++x across cluster\].*")
_ROW = re.compile(r"""\s*+["']?[\w.-]++["']?(?: \.++ | ?: | ?= ?)\S""")
_START_OF_ROW = re.compile(r"""\s*+["']?[\w.-]*+["']?(?: \.++ ?| ?[:=]? ?)""")
_END_OF_VALUE = re.compile(r"(?![-=)}\]]{2}|[)}\]])\S*+(?<!:)")


class HeaderLine(NamedTuple):
    number: int
    writer: str
    text: str


def _kind_of_label(label: str) -> str:
    return re.sub(r"\d+", "0", label.strip())


def _by_task(lines: Sequence[str]) -> dict[str, list[HeaderLine]]:
    """Takes off the labels of srun and pdsh. `beta1: ` looks like a host's, but starts no lines that differ."""
    labelled = [TASK_LABEL.match(line + " ") for line in lines]
    texts_by_label = defaultdict(set)
    for match in filter(None, labelled):
        texts_by_label[match[0]].add(re.sub(r"\d+", "0", match.string[match.end() :]))
    kinds = {_kind_of_label(label) for label, texts in texts_by_label.items() if len(texts) >= _LEAST_LINES_OF_A_TASK}
    tasks = defaultdict(list)
    for number, (line, label) in enumerate(zip(lines, labelled, strict=True)):
        prefix = label[0] if label and _kind_of_label(label[0]) in kinds else ""
        task = prefix.strip(": ")
        tasks[task].append(HeaderLine(number, task, line[len(prefix) :]))
    return tasks


def _balance(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _is_cut_from_row(before: str, start: str, rest: str, after: str) -> bool:
    """Whether two lines among the rows of a dump are one row, cut in its name or in its value."""
    if start.endswith(_ENDS_OF_A_LITERALS_LINE):
        return False
    if _ROW.match(start):
        return bool(_END_OF_VALUE.fullmatch(rest) and _ROW.match(after))
    if not start or not _START_OF_ROW.fullmatch(start) or (start.rstrip().endswith((":", "=")) and _ROW.match(rest)):
        return False
    return bool(_ROW.match(before) and _ROW.match(start + rest))


def _cuts_under_tee(texts: Sequence[str]) -> Iterator[bool]:
    """Finds the lines that srun cut off. torchrun's `--tee` starts each line with a prefix, and a rest has none."""
    is_inside = False
    for text in texts:
        is_start = bool(_TEE_PREFIX.match(text) or _START_OF_TEE_PREFIX.fullmatch(text))
        is_cut = is_inside and not is_start and without_logger(text) == text
        yield is_cut
        is_inside = is_start or is_cut


def _cuts_by_shape(texts: Sequence[str]) -> Iterator[bool]:
    """Finds the lines that srun cut off, by a line before them that stops inside brackets or in the middle of a row."""
    plain = ["", "", *map(without_logger, texts), ""]
    open_brackets = 0
    for index, text in enumerate(texts):
        before, start, rest, after = plain[index : index + 4]
        stops_inside = open_brackets > 0 and not start.rstrip().endswith(_ENDS_OF_A_LITERALS_LINE)
        fits_inside = _balance(text) < 0 or len(text) >= _WHOLE_PIECE_CHARS
        is_cut = rest == text and ((stops_inside and fits_inside) or _is_cut_from_row(before, start, rest, after))
        yield is_cut
        open_brackets = _balance(text) + (open_brackets if is_cut else 0)


def _rejoined(lines: Sequence[HeaderLine]) -> Iterator[HeaderLine]:
    """Puts the lines of one of srun's tasks together again.

    With `-l`, srun cuts them anywhere and labels each piece.
    """
    texts = [line.text for line in lines]
    is_under_tee = sum(bool(_TEE_PREFIX.match(text)) for text in texts) > len(texts) / 2
    cuts = _cuts_under_tee(texts) if is_under_tee else _cuts_by_shape(texts)
    starts = [index for index, is_cut in enumerate(cuts) if not is_cut or not index]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield lines[start]._replace(text="".join(texts[start:stop]))


def _without_prefixes(line: HeaderLine) -> HeaderLine:
    launcher = LAUNCHERS_PREFIX.match(line.text)
    prefix = launcher[0] if launcher else ""
    text = _RAYS_COUNT.sub("", without_logger(line.text[len(prefix) :]))
    return HeaderLine(line.number, line.writer + prefix.strip(), text.rstrip())


def lines_of(text: str) -> list[HeaderLine]:
    """The lines in their order, without the prefixes of launchers and loggers but with their indentation."""
    lines: list[HeaderLine] = []
    for task, own in _by_task(text.split("\n")).items():
        lines += _rejoined(own) if task.isdecimal() else own
    return sorted(map(_without_prefixes, lines))
