"""Notes gathered by kind, so that what many rows share is said once."""

import os
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from benchlog import stats
from benchlog.model import labels
from benchlog.model.notes import Note
from benchlog.model.results import Config
from benchlog.wording import joined, listing, printable

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_CASES = 3


class RowNotes(Struct, frozen=True):
    name: str
    notes: Sequence[Note]


class _Case(Struct, frozen=True):
    row_name: str
    note: Note


class _FootnoteKey(Struct, frozen=True):
    code: str
    level: str
    advice: str

    @classmethod
    def of(cls, note: Note) -> "_FootnoteKey":
        return cls(note.code, note.level, note.advice)


class Footnote(Struct, frozen=True):
    number: int | None
    """None for a remark that holds for every row."""
    is_warning: bool
    title: str
    seen: str
    """What every case shows, if it is the same."""
    advice: str
    cases: list[str]
    more: int
    every_case: list[str]

    def in_full(self) -> "Footnote":
        return replace(self, seen="", cases=self.every_case, more=0)

    def without_way_to_more(self) -> "Footnote":
        """Drops the hint at `--notes all`, for a command that has no such flag."""
        return replace(self, cases=[*self.cases, f"and {self.more:,} more"], more=0) if self.more else self

    def listed_cases(self) -> list[str]:
        if self.more:
            return [*self.cases, f"and {self.more:,} more, which --notes all lists"]
        return self.cases


class Gathered(Struct, frozen=True):
    footnotes: list[Footnote]
    marks: list[tuple[int, ...]]
    """For each row, the numbers of its footnotes."""


def notes_of(configs: Sequence[Config]) -> list[RowNotes]:
    """Each config's notes, for output without a table."""
    noted = ((config, list(config.all_notes())) for config in configs)
    return [RowNotes(labels.describe(config.labels), notes) for config, notes in noted if notes]


def warning_titles(notes: Iterable[Note]) -> list[str]:
    """Each kind of warning, as it stands inside a sentence: `unknown GPU count`."""
    titles = dict.fromkeys(printable(note.title) for note in notes if note.is_warning)
    return [title if title[:2].isupper() else title[:1].lower() + title[1:] for title in titles]


def doubt_in_words(notes: Iterable[Note]) -> str:
    titles = warning_titles(notes)
    return f"doubtful: {listing(titles)}" if titles else ""


def superscript(numbers: Iterable[int]) -> str:
    return " ".join(str(number).translate(_SUPERSCRIPTS) for number in numbers)


def place(note: Note, below: str = "") -> str:
    file = (note.file or "").removeprefix(below)
    return f"{file}:{note.line}" if note.line else file


def _shared_folder(files: Iterable[str]) -> str:
    """Finds the folder that can be left off every path, while each keeps its file's name and one folder."""
    shared = os.path.commonprefix([file.split(os.sep)[:-2] for file in files])
    return "".join(name + os.sep for name in shared)


def _line(case: _Case, below: str) -> str:
    return printable(joined(": ", place(case.note, below) or case.row_name, case.note.finding))


def _brief_lines(cases: Sequence[_Case], below: str) -> list[str]:
    """Words a line for each place that a note names.

    Rows with no place follow, and share a line where they share a finding.
    """
    lines = []
    cases = sorted(cases, key=lambda case: not case.note.file)
    for alike in stats.grouped(((place(case.note), case.note.finding), case) for case in cases).values():
        first, *others = dict.fromkeys(case.row_name for case in alike)
        name = f"{first} and {len(others):,} more" if others else first
        lines.append(_line(_Case(name, alike[0].note), below))
    return lines


def _footnote(number: int | None, cases: Sequence[_Case], below: str) -> Footnote:
    first = cases[0].note
    places = {place(case.note, below) for case in cases}
    have_same_finding = len({case.note.finding for case in cases}) == 1
    seen, lines = "", []
    if have_same_finding and len(places) == 1 and first.file:
        seen = f"{first.finding.removesuffix('.')} ({place(first, below)})."
    elif have_same_finding and not any(case.note.line for case in cases):
        seen = first.finding
    else:
        lines = _brief_lines(cases, below)
    return Footnote(
        number=number,
        is_warning=first.is_warning,
        title=printable(first.title),
        seen=printable(seen),
        advice=printable(first.advice),
        cases=lines[:_MOST_CASES],
        more=max(0, len(lines) - _MOST_CASES),
        every_case=list(dict.fromkeys(_line(case, below) for case in cases)),
    )


def gathered(rows: Sequence[RowNotes], groups: Sequence[Sequence[int]] = ()) -> Gathered:
    """A footnote for each kind of note, warnings first. `groups` says which rows are shown as one."""
    all_cases = [_Case(row.name, note) for row in rows for note in row.notes]
    cases = stats.grouped((_FootnoteKey.of(case.note), case) for case in all_cases)
    below = _shared_folder({note.file for row in rows for note in row.notes if note.file})
    groups = groups or [[index] for index in range(len(rows))]
    kinds = [{_FootnoteKey.of(note) for index in group for note in rows[index].notes} for group in groups]
    everywhere = set.intersection(*kinds) if kinds else set()
    warnings = {kind for kind, own in cases.items() if own[0].note.is_warning}
    numbers: dict[_FootnoteKey, int] = {}
    footnotes = []
    for kind in sorted(cases, key=lambda kind: (kind not in warnings, kind in everywhere)):
        if kind in warnings or kind not in everywhere:
            numbers[kind] = len(numbers) + 1
        footnotes.append(_footnote(numbers.get(kind), cases[kind], below))
    return Gathered(footnotes, [tuple(sorted(numbers[kind] for kind in row if kind in numbers)) for row in kinds])


def wrapped(text: str, width: int, first: str = "", rest: str | None = None) -> list[str]:
    import textwrap

    rest = " " * len(first) if rest is None else rest
    width = max(width, len(first) + 20)
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def as_lines(footnote: Footnote, width: int, lead: str) -> Iterator[str]:
    yield from wrapped(joined(" ", f"{footnote.title}.", footnote.seen, footnote.advice), width, lead, "  ")
    for case in footnote.listed_cases():
        yield from wrapped(case, width, "  - ")
