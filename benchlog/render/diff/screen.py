"""A difference as text or Markdown: one screen that leads with the answer."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchlog.analyze.configs.phases import OTHER
from benchlog.model import labels
from benchlog.model.collectives import size_in_words
from benchlog.model.difference import Difference, DiffSide, PhaseChange, SettingChange, timed_shares
from benchlog.model.notes import Note
from benchlog.model.traits import of_unit
from benchlog.render.diff.answer import answer
from benchlog.render.tables import markup, text
from benchlog.render.tables.footnotes import wrapped
from benchlog.render.tables.table import NO_VALUE, Column, Line, Table, quantities, words
from benchlog.wording import clipped, joined, listing, printable

_MOST_PHASES = 5
_MOST_SIZES = 5
_LEAST_SHARE_OF_A_PHASE = 0.01
_NARROWEST_VALUE = 16
_LONGEST_NAME = 44
_MARKDOWN_WIDTH = 160
_MOST_WARNINGS = 3
_PART = "· "
_SIDES = {"a": "A only", "b": "B only", "both": "Both, so it explains nothing"}


class _Section(NamedTuple):
    """A titled part of the screen. What is empty in it is left out."""

    title: str = ""
    table: Table | None = None
    paragraphs: Sequence[str] = ()
    items: Sequence[str] = ()


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]], *, numeric: bool) -> Table | None:
    columns = [Column(str(index), title, words, numeric and index > 0) for index, title in enumerate(titles)]
    lines = [Line({str(index): cell for index, cell in enumerate(row)}) for row in rows]
    return Table(columns, lines) if rows else None


def _sides(found: Difference) -> _Section:
    """Names each side, with the labels that the other lacks. The path shows the words of the name."""
    names = set(labels.differing([found.a.labels, found.b.labels])) - set(labels.MADE_OF_WORDS)

    def line(letter: str, side: DiffSide) -> str:
        runs = f"the median of {side.runs:,} runs" if side.runs > 1 else ""
        about = joined(" · ", labels.describe(labels.only(side.labels, names)), runs)
        return f"{letter}: {side.path}{about and f' ({about})'}"

    return _Section(items=[line("A", found.a), line("B", found.b)])


def _figure_row(title: str, a: float | None, b: float | None, *, is_comparable: bool = True) -> Iterator[list[str]]:
    if a or b:
        yield [title, *quantities([a, b]), f"{b / a - 1:+z.1%}" if a and b and is_comparable else ""]


def _phase_rows(found: Difference) -> Iterator[list[str]]:
    """Makes rows of the phases that changed most. Small ones share a row."""
    step_ms = min(found.a.step_ms or 0, found.b.step_ms or 0)
    timers = [phase for phase in found.phases if phase.name != OTHER]
    large = [phase for phase in timers if max(phase.a_ms, phase.b_ms) >= _LEAST_SHARE_OF_A_PHASE * step_ms]
    shown = sorted(large, key=lambda phase: -abs(phase.b_ms - phase.a_ms))[:_MOST_PHASES]
    rest = [phase for phase in timers if phase not in shown]
    if len(rest) > 1:
        sums = sum(phase.a_ms for phase in rest), sum(phase.b_ms for phase in rest)
        rest = [PhaseChange(f"{len(rest)} more timers", *sums)]
    digits = 1 if step_ms >= 10 else 3
    for phase in (*shown, *rest, *found.phases[len(timers) :]):
        cells = f"{phase.a_ms:,.{digits}f}", f"{phase.b_ms:,.{digits}f}", f"{phase.b_ms - phase.a_ms:+z,.{digits}f} ms"
        yield [_PART + phase.name, *cells]


def _figure_rows(found: Difference) -> Iterator[list[str]]:
    a, b = found.a, found.b
    is_alike = found.change is not None
    unit = found.unit or f"{a.unit} and {b.unit}"
    title = f"{unit} of one device" if a.scope == b.scope == "device" else unit
    yield from _figure_row(title, a.throughput, b.throughput, is_comparable=is_alike)
    if a.gpus != b.gpus and a.scope != "device":
        yield from _figure_row("per GPU", a.throughput_per_gpu, b.throughput_per_gpu, is_comparable=is_alike)
    noun = of_unit(a.unit).noun
    if found.unit:
        work = f"{found.unit.removesuffix('/s')} a {noun}"
        yield from _figure_row(work, a.work_per_step, b.work_per_step, is_comparable=is_alike)
    for metric in found.definitions:
        if (metric.column or metric.name == "memory_gib") and metric.name in a.metrics.keys() & b.metrics.keys():
            yield from _figure_row(metric.heading, a.metrics[metric.name], b.metrics[metric.name])
    if of_unit(a.unit).times_steps and of_unit(b.unit).times_steps:
        yield from _figure_row("mean ms a step", a.step_ms, b.step_ms)
    yield from _phase_rows(found)
    for size in found.sizes[:_MOST_SIZES]:
        yield from _figure_row(f"{unit} at {size_in_words(size.bytes)}", size.a, size.b)


def _remarks_on_timers(found: Difference) -> Iterator[str]:
    a, b = found.a, found.b
    if a.has_timers != b.has_timers and a.step_ms and b.step_ms:
        yield f"Only {'A' if a.has_timers else 'B'} prints timers, which benchlog explain shows."
    if found.timers_overlap:
        shares = (f"{share:.0%}" for share in timed_shares(found.phases, a, b))
        yield f"The timers overlap: they add up to {listing(shares)} of the step. So none is blamed."


def _figures(found: Difference) -> _Section:
    table = _table(["", "A", "B", "change"], list(_figure_rows(found)), numeric=True)
    return _Section(table=table, paragraphs=list(_remarks_on_timers(found)))


def _cut(text: str, most: int, start: int = 0) -> str:
    """Shortens a text that is too long, beginning near `start`."""
    start = min(start, len(text) - most + 1)
    return clipped(f"…{text[start:]}" if start > 1 else text, most)


def _fitted(rows: Sequence[list[str]], width: int) -> list[list[str]]:
    """Keeps the end of a long dotted name, and of long values the part where they begin to differ."""
    names = [_cut(name, _LONGEST_NAME, 0 if " " in name else len(name)) for name, _, _ in rows]
    room = max(2 * _NARROWEST_VALUE, width - max(map(len, [*names, "setting"])) - 4)
    longest_a, longest_b = (max(len(row[index]) for row in rows) for index in (1, 2))
    most_a = min(longest_a, max(room // 2, room - longest_b))
    fitted = []
    for name, (_, a, b) in zip(names, rows, strict=True):
        start = len(os.path.commonprefix([a, b])) - _NARROWEST_VALUE // 2
        fitted.append([name, _cut(a, most_a, start), _cut(b, room - most_a, start)])
    return fitted


def _setting_row(setting: SettingChange) -> list[str]:
    values = (NO_VALUE if value is None else value or '""' for value in (setting.a, setting.b))
    return [printable(cell) for cell in (setting.name, *values)]


def _hidden(found: Difference) -> str:
    more = found.hidden - found.noise
    counts = [f"{count:,} {what}" for count, what in ((more, "more"), (found.noise, "taken for noise")) if count]
    return f"--all shows {listing(counts)}." if counts else ""


def _settings(found: Difference, width: int | None) -> _Section:
    """Lists the settings that differ. Without a width, nothing is cut."""
    if rows := list(map(_setting_row, found.settings)):
        table = _table(["setting", "A", "B"], _fitted(rows, width) if width else rows, numeric=False)
        return _Section(table=table, paragraphs=[_hidden(found)])
    if found.names_of_noise:
        names = listing(clipped(name, _LONGEST_NAME) for name in found.names_of_noise)
        return _Section(paragraphs=[f"The settings differ only in {names}, taken for noise. --all shows the values."])
    if not found.compared:
        return _Section(paragraphs=[joined(" ", "The logs print no settings to compare.", _hidden(found))])
    same = f"No setting differs, of {found.compared:,} that both print."
    return _Section(paragraphs=[joined(" ", same, _hidden(found))])


def _clues(found: Difference) -> _Section:
    items = [f"{_SIDES[clue.side]}: {clue.message} ({clue.file}:{clue.line})" for clue in found.clues]
    return _Section("Clues", items=items) if items else _Section(paragraphs=["No known line signals a cause."])


def _by_code(side: DiffSide) -> dict[str, Note]:
    """Picks a side's first warning of each code. A crash is left out, since the first lines have told of it."""
    return {note.code: note for note in reversed(side.notes) if note.code != "failed"}


def _warnings(found: Difference) -> _Section:
    """Lists the warnings of one side in full, since they may explain the change, and shared ones by their titles."""
    a, b = _by_code(found.a), _by_code(found.b)
    own = [("B", b[title]) for title in b if title not in a] + [("A", a[title]) for title in a if title not in b]
    items = [f"{letter} only: {note.title}. {note.finding}" for letter, note in own[:_MOST_WARNINGS]]
    items += [f"{letter} only: {note.title}." for letter, note in own[_MOST_WARNINGS:]]
    if shared := [title for title in a if title in b]:
        items.append(f"Both: {'. '.join(shared)}.")
    return _Section("Warnings, which benchlog explain gives in full", items=items) if items else _Section()


def _sections(found: Difference, width_of_settings: int | None) -> list[_Section]:
    lead = _Section(paragraphs=answer(found))
    return [lead, _sides(found), _figures(found), _settings(found, width_of_settings), _clues(found), _warnings(found)]


def _lines(section: _Section, width: int) -> Iterator[str]:
    indent = "  " if section.title else ""
    yield from filter(None, [section.title])
    if section.table:
        yield from text.write(section.table, width).plain.splitlines()
    for paragraph in section.paragraphs:
        yield from wrapped(printable(paragraph), width)
    for item in section.items:
        yield from wrapped(printable(item), width, indent, f"{indent}  ")


def as_text(found: Difference, width: int, *, in_full: bool) -> str:
    blocks = ("\n".join(_lines(section, width)) for section in _sections(found, None if in_full else width))
    return joined("\n\n", *blocks) + "\n"


def as_markdown(found: Difference, *, in_full: bool) -> str:
    blocks = []
    for section in _sections(found, None if in_full else _MARKDOWN_WIDTH):
        blocks.append(section.title and f"**{section.title}**")
        blocks.append(markup.markdown(section.table).rstrip() if section.table else "")
        blocks += [markup.in_markdown(printable(paragraph)) for paragraph in section.paragraphs]
        blocks.append("\n".join(f"- {markup.in_markdown(printable(item))}" for item in section.items))
    return joined("\n\n", *blocks) + "\n"
