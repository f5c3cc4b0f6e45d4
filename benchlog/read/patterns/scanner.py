"""Gathers the step lines of a file, block by block: by their shape where it can, and else by the format's patterns."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from benchlog.formats.schema import Format
from benchlog.read.patterns.columns import Columns, Table, check_count, concatenated, converted, fill
from benchlog.read.patterns.grammar import Grammar, Kind, LearnedShape
from benchlog.read.text.log import Block
from benchlog.stats import Floats

_WORTH_LEARNING = 24
_MOST_SHAPES_A_FILE = 12
_MOST_REMEMBERED = 64
# The files of a folder tend to share a shape, so each format's last one is tried first on the next file.
_last_shapes: dict[tuple[str, ...], LearnedShape] = {}


def _attached(neighbours: Table, positions: Floats, *, to_following: bool) -> Columns:
    """Each value goes to the record that follows it, or to the one before it."""
    owners = np.searchsorted(positions, neighbours.positions, side="left" if to_following else "right")
    owners = owners if to_following else owners - 1
    columns = {}
    for name, values in neighbours.columns.items():
        known = ~np.isnan(values) & (owners >= 0) & (owners < len(positions))
        nearest_last = slice(None) if to_following else slice(None, None, -1)
        columns[name] = np.full(len(positions), np.nan)
        columns[name][owners[known][nearest_last]] = values[known][nearest_last]
    return columns


class Scanner:
    def __init__(self, log_format: Format, fields: Sequence[str]) -> None:
        self._format = log_format
        self._grammar = Grammar(log_format, fields)
        self._shape = _last_shapes.get(self._grammar.sources)
        self._shapes_learned = 0
        self._before: list[Table] = []
        self._after: list[Table] = []
        self._pauses: list[int] = []
        self._count = 0
        self._missed = 0
        """Step lines in a row that the shape did not take."""
        self.tables: dict[Kind, list[Table]] = defaultdict(list)
        self.damaged: list[int] = []

    def feed(self, block: Block) -> list[tuple[Kind, Table]]:
        """Returns the step lines that the block holds."""
        found = []
        leftovers = [block]
        by_shape = 0
        if self._shape:
            taken = self._shape.shape.take(block)
            if by_shape := len(taken.positions):
                found.append((self._shape.kind, Table(taken.positions, converted(taken.texts))))
                leftovers = taken.leftovers(self._format.marker)
        if leftovers:
            found += self._search(leftovers, by_shape)
        for kind, table in found:
            self.tables[kind].append(table)
            self._count += len(table.positions)
        check_count(self._count)
        return found

    def _search(self, leftovers: Sequence[Block], by_shape: int) -> list[tuple[Kind, Table]]:
        """The leftovers are searched as one text, since each search has a fixed cost."""
        text = "".join(leftover.text for leftover in leftovers)
        offsets = np.cumsum([0, *(len(leftover.text) for leftover in leftovers[:-1])])
        shifts = np.array([leftover.start for leftover in leftovers]) - offsets

        def in_file(places: Floats | Sequence[int]) -> Floats:
            positions: Floats = np.asarray(places, np.float64) + shifts[np.searchsorted(offsets, places, "right") - 1]
            return positions

        found = self._grammar.find(text, Counter({self._shape.follower: by_shape} if self._shape else {}))
        self.damaged += in_file(found.damaged).astype(int).tolist()
        if self._format.pause:
            matches = self._format.compiled(self._format.pause).finditer(text)
            pauses = [text.rfind("\n", 0, match.start()) + 1 for match in matches]
            self._pauses += in_file(pauses).astype(int).tolist()
        for sources, tables in ((self._format.before, self._before), (self._format.after, self._after)):
            tables += [Table(in_file(one.positions), one.columns) for one in self._neighbours(sources, text)]
        by_search = sum(len(table.positions) for table in found.tables.values())
        self._missed = self._missed + by_search if by_search >= by_shape else 0
        if self._missed >= _WORTH_LEARNING:
            self._missed = 0
            self._learn(found.sample)
        return [(kind, Table(in_file(table.positions), table.columns)) for kind, table in found.tables.items()]

    def _neighbours(self, sources: Sequence[str], text: str) -> list[Table]:
        tables = []
        for pattern in map(self._format.compiled, sources):
            if matches := list(pattern.finditer(text)):
                texts = {name: [match[name] for match in matches] for name in pattern.groupindex}
                tables.append(Table(np.array([float(match.start()) for match in matches]), converted(texts)))
        return tables

    def _learn(self, sample: str) -> None:
        self._shapes_learned += 1
        if self._shapes_learned <= _MOST_SHAPES_A_FILE and (shape := self._grammar.learn(sample)):
            if len(_last_shapes) >= _MOST_REMEMBERED:
                _last_shapes.clear()
            self._shape = _last_shapes[self._grammar.sources] = shape

    def table_of(self, kinds: Sequence[Kind]) -> Table:
        """With the values of neighbouring lines, and the column `after_pause`. It can be taken once."""
        positions, columns = concatenated([table for kind in kinds for table in self.tables.pop(kind)])
        for tables, to_following in ((self._before, True), (self._after, False)):
            if tables:
                for name, values in _attached(concatenated(tables), positions, to_following=to_following).items():
                    fill(columns, name, values)
        if self._pauses:
            pauses_before = np.searchsorted(sorted(self._pauses), positions, "right")
            columns["after_pause"] = (np.diff(pauses_before, prepend=0) > 0).astype(np.float64)
        return Table(positions, columns)
