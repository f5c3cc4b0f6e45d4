"""Gathers the step lines of a file, block by block, with what the lines around them add."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from benchlog.formats.schema import Format
from benchlog.limits import check_count
from benchlog.model.readings import Phase
from benchlog.read.patterns.columns import Columns, RawRecords, concatenated, converted, fill, with_dates
from benchlog.read.patterns.grammar import LineKind, ParsedLine, StepMatch, grammar_of
from benchlog.read.patterns.outlines import AlikeLines, by_outline, by_text
from benchlog.read.text.log import Block
from benchlog.read.text.timestamps import Calendar, stamp_span
from benchlog.stats import Floats, follows_any

_LINES_TO_PAY_FOR_ARITHMETIC = 16  # for speed alone: numpy's set-up costs more than converting fewer lines


def attached(neighbours: RawRecords, positions: Floats, *, to_following: bool) -> Columns:
    """Gives the values of neighbouring lines to the record that follows them, or to the one before.

    The nearest value wins.
    """
    owners = np.searchsorted(positions, neighbours.positions, side="left" if to_following else "right")
    owners = owners if to_following else owners - 1
    columns = {}
    for name, values in neighbours.columns.items():
        known = ~np.isnan(values) & (owners >= 0) & (owners < len(positions))
        nearest_last = slice(None) if to_following else slice(None, None, -1)
        columns[name] = np.full(len(positions), np.nan)
        columns[name][owners[known][nearest_last]] = values[known][nearest_last]
    return columns


def _with_stamp(step: StepMatch, lines: AlikeLines) -> StepMatch:
    """Makes the lines' timestamp their clock. An outline has no real digits, so the first line shows where it is."""
    return replace(step, spans=step.spans | {"clock": stamp_span(lines.lines[0])})


def _records_of(steps: Sequence[tuple[AlikeLines, StepMatch]], calendar: Calendar) -> RawRecords:
    """Cuts the values out of the lines, at the columns where the grammar found them in their outlines."""
    positions = np.concatenate([lines.starts + step.column for lines, step in steps], dtype=np.float64)
    decimals: Columns = {}
    names = sorted(set.intersection(*(step.decimals for _, step in steps)))
    if names and len(positions) / len(steps) >= _LINES_TO_PAY_FOR_ARITHMETIC:
        values = [lines.decimals(tuple(step.spans[name] for name in names)) for lines, step in steps]
        decimals = dict(zip(names, np.concatenate(values, axis=1), strict=True))
    texts: dict[str, list[str | None]] = {name: [] for _, step in steps for name in step.spans}
    for name in texts.keys() - decimals.keys():
        for lines, step in steps:
            texts[name] += lines.texts(step.spans[name]) if name in step.spans else [None] * len(lines.starts)
    return RawRecords(positions, converted(texts | decimals, calendar))


class Scanner:
    def __init__(self, log_format: Format, fields: Sequence[str], *, reads_stamps: bool = False) -> None:
        """With `reads_stamps`, each step line's timestamp fills the group `clock`."""
        self._format = log_format
        self._reads_stamps = reads_stamps
        self._calendar = Calendar()
        self._grammar = grammar_of(log_format, tuple(fields))
        self._records: dict[LineKind, list[RawRecords]] = defaultdict(list)
        self._counts: Counter[LineKind] = Counter()
        self._before: list[RawRecords] = []
        self._after: list[RawRecords] = []
        self._pauses: list[int] = []
        self._damaged: list[int] = []

    def feed(self, block: Block) -> dict[LineKind, RawRecords]:
        """Takes the next block of the file, and returns the step lines that it holds."""
        self._before += self._neighbours(self._format.before, block)
        self._after += self._neighbours(self._format.after, block)
        steps = defaultdict(list)
        for lines, parsed in self._parsed(block):
            for step in parsed.steps:
                steps[step.kind].append((lines, _with_stamp(step, lines) if self._reads_stamps else step))
            if parsed.damaged_at is not None:
                self._damaged += (lines.starts + parsed.damaged_at).tolist()
            if parsed.is_pause:
                self._pauses += lines.starts.tolist()
        found = {kind: _records_of(own, self._calendar) for kind, own in steps.items()}
        for kind, records in found.items():
            self._records[kind].append(records)
            self._counts[kind] += len(records.positions)
        check_count(self._counts.total())
        return found

    def _parsed(self, block: Block) -> list[tuple[AlikeLines, ParsedLine]]:
        """Parses each outline of a block. Where digits matter, as in the unit `fp16/s`, the real lines are parsed."""
        grammar = self._grammar
        if not grammar.tells_digits_apart:
            parsed = [(lines, grammar.parse(lines.outline)) for lines in by_outline(block, grammar.find_lines)]
            if not any("0" in (step.kind.unit or "") for _, line in parsed for step in line.steps):
                return parsed
        return [(lines, grammar.parse(lines.outline)) for lines in by_text(block, grammar.find_lines)]

    def _neighbours(self, sources: Sequence[str], block: Block) -> list[RawRecords]:
        found = []
        for source in sources:
            if matches := self._format.matches(source, block.text):
                positions = np.array([block.start + match.start() for match in matches], np.float64)
                texts = {name: [match[name] for match in matches] for name in matches[0].re.groupindex}
                found.append(RawRecords(positions, converted(texts, self._calendar)))
        return found

    def _is_cut_into(self, kind: LineKind) -> bool:
        """Whether other output has cut into these lines: their number runs into text that few step lines have."""
        alike = sum(count for other, count in self._counts.items() if other.follower == kind.follower)
        return bool(kind.follower) and alike < self._counts.total() / 2

    def kinds(self, phase: Phase) -> list[LineKind]:
        """The kinds of a phase's sound step lines, the commonest first."""
        return [kind for kind, _ in self._counts.most_common() if kind.phase == phase and not self._is_cut_into(kind)]

    def damaged(self) -> list[int]:
        """The positions of the lines that look like step lines, and are no records."""
        cut_into = [part for kind in filter(self._is_cut_into, self._counts) for part in self._records[kind]]
        return self._damaged + [int(position) for part in cut_into for position in part.positions]

    def take(self, kinds: Sequence[LineKind]) -> RawRecords:
        """Hands over these kinds' records, with the values of neighbouring lines and the column `after_pause`."""
        positions, columns = concatenated([part for kind in kinds for part in self._records.pop(kind)])
        for neighbours, to_following in ((self._before, True), (self._after, False)):
            if neighbours:
                for name, values in attached(concatenated(neighbours), positions, to_following=to_following).items():
                    fill(columns, name, values)
        if self._pauses:
            columns["after_pause"] = follows_any(sorted(self._pauses), positions).astype(np.float64)
        return RawRecords(positions, with_dates(columns, self._calendar))
