"""Notes gathered by kind, so that what many rows share is said once."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from benchlog import labels
from benchlog.errors import printable
from benchlog.model import Config, Note
from benchlog.notes import entry_of, seen_in

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MOST_CASES = 6

Notes = list[tuple[str, Sequence[Note]]]
"""Each row's name and notes."""


class Footnote(NamedTuple):
    number: int | None
    """None for a remark that holds for every row."""
    is_warning: bool
    title: str
    seen: str
    """What every case shows, if it is the same."""
    advice: str
    cases: list[str]
    more: int


def notes_of(configs: Sequence[Config]) -> Notes:
    """For output without a table."""
    noted = [(config, notes) for config in configs if (notes := list(config.all_notes()))]
    return [(labels.describe(config.labels), notes) for config, notes in noted]


def superscript(numbers: Iterable[int]) -> str:
    return " ".join(str(number).translate(_SUPERSCRIPTS) for number in numbers)


def place(note: Note, below: str = "") -> str:
    file = (note.file or "").removeprefix(below)
    return f"{file}:{note.line}" if note.line else file


def _shared_folder(files: Iterable[str]) -> str:
    """What can be left off every path, while each keeps its file's name and one folder."""
    levels = zip(*(file.split(os.sep)[:-2] for file in files), strict=False)
    return "".join(names[0] + os.sep for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _footnote(number: int | None, cases: Sequence[tuple[str, Note]], below: str, most: int) -> Footnote:
    first = cases[0][1]
    entry = entry_of(first)
    told = list(dict.fromkeys((place(note, below) or name, seen_in(note)) for name, note in cases))
    places = {place(note, below) for _, note in cases}
    seen = ""
    if len({text for _, text in told}) == 1 and (len(places) == 1 or not any(note.line for _, note in cases)):
        where = places.pop() if len(places) == 1 else ""
        seen, told = f"{told[0][1].removesuffix('.')} ({where})." if where else told[0][1], []
    lines = [printable(f"{where}: {text}" if where else text) for where, text in told]
    is_warning = first.level == "warning"
    return Footnote(
        number, is_warning, printable(entry.title), printable(seen), entry.advice, lines[:most], len(lines[most:])
    )


def gathered(rows: Notes, most: int = MOST_CASES) -> tuple[list[Footnote], list[tuple[int, ...]]]:
    """From each row's name and notes: a footnote for each code, warnings first, and each row's marks."""
    by_code: dict[str, list[tuple[str, Note]]] = {}
    for name, notes in rows:
        for note in notes:
            by_code.setdefault(note.code, []).append((name, note))
    below = _shared_folder({note.file for _, notes in rows for note in notes if note.file})
    codes = [{note.code for note in notes} for _, notes in rows]
    everywhere = set.intersection(*codes) if codes else set()
    numbers: dict[str, int] = {}
    footnotes = []
    for code in sorted(by_code, key=lambda code: (by_code[code][0][1].level != "warning", code in everywhere)):
        if by_code[code][0][1].level == "warning" or code not in everywhere:
            numbers[code] = len(numbers) + 1
        footnotes.append(_footnote(numbers.get(code), by_code[code], below, most))
    return footnotes, [tuple(sorted(numbers[code] for code in own if code in numbers)) for own in codes]


def listed_cases(footnote: Footnote) -> list[str]:
    return [*footnote.cases, *[f"and {footnote.more:,} more, which --format json lists"] * bool(footnote.more)]


def wrapped(text: str, width: int, first: str = "", rest: str | None = None) -> list[str]:
    import textwrap

    rest = " " * len(first) if rest is None else rest
    width = max(width, len(first) + 20)
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def as_lines(footnote: Footnote, width: int, lead: str) -> Iterator[str]:
    yield from wrapped(
        " ".join(filter(None, [f"{footnote.title}.", footnote.seen, footnote.advice])), width, lead, "  "
    )
    for case in listed_cases(footnote):
        yield from wrapped(case, width, "  - ")
