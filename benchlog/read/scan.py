"""The reader of formats that are described by patterns."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchlog.model import Columns
from benchlog.read.exact import ExactRows, is_exact
from benchlog.read.patterns import number, numbers, usable
from benchlog.read.reading import Reading, Summary, check_count, mean_by_key, sift
from benchlog.read.schema import Format
from benchlog.read.text import LogText
from benchlog.stats import Floats

_RESCALED = {"step_time_ms": ("step_time", 1000), "mfu_percent": ("mfu", 100)}
_ONE_PRINTOUT_CHARS = 8192
_ROWS_AT_ONCE = 1000
Span = tuple[int, int]


def _spans(text: str, matches: Sequence[re.Match[str]]) -> list[Span]:
    """The line of each match. Where two prints landed on one line, each ends where the other's match is."""
    edges = [0, *(edge for match in matches for edge in match.span()), len(text)]
    spans = []
    for before, start, end, after in zip(edges[::2], edges[1::2], edges[2::2], edges[3::2], strict=False):
        stop = text.find("\n", end, after)
        spans.append((text.rfind("\n", before, start) + 1 or before, after if stop < 0 else stop))
    return spans


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


class PatternScanner:
    def __init__(self, form: Format) -> None:
        self._form = form
        self._pattern = form.compiled(form.pattern)
        self._places = {name: index - 1 for name, index in self._pattern.groupindex.items()}
        self._fields = [form.compiled(source) for source in form.fields]
        self._parts: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
        self._units: dict[str, str | None] = {}
        self._damaged: list[int] = []
        self._pauses: list[int] = []
        self._matched = 0
        self._exact = ExactRows(form) if is_exact(form) else None
        self.counts = {"train": 0, "eval": 0}

    def _matches(self, text: str) -> list[re.Match[str]]:
        matches = list(self._pattern.finditer(text))
        if self._form.origin and any("\n" in match[0] for match in matches):  # a user's \s ran past the line's end
            lines = re.finditer(r"[^\n]+", text)
            matches = [match for line in lines for match in self._pattern.finditer(text, *line.span())]
        return matches

    def feed(self, start: int, text: str) -> None:
        is_clean = self._exact and self._exact.take(start, text)
        if self._exact and not (is_clean and self.counts["train"] and len(self._exact.rows) < _ROWS_AT_ONCE):
            self._add_exact()
        if not is_clean:
            self._feed_any(start, text)

    def _add_exact(self) -> None:
        if self._exact and self._exact.rows:
            self._add("train", *self._exact.drain(), "", [])

    def _feed_any(self, start: int, text: str) -> None:
        form, matches = self._form, self._matches(text)
        spans = _spans(text, matches)
        if form.require:
            required = form.compiled(form.require).search
            keep = [index for index, span in enumerate(spans) if required(text, *span)]
            matches, spans = [matches[index] for index in keep], [spans[index] for index in keep]
        if form.damaged and (not form.marker or sum(map(text.count, form.marker)) > len(matches)):
            self._note_damage(start, text, matches)
        if form.pause:
            self._pauses += [start + match.start() for match in form.compiled(form.pause).finditer(text)]
        is_eval = form.compiled(form.eval).search
        phases = ["eval" if form.eval and is_eval(text, *span) else "train" for span in spans]
        for phase in set(phases):
            own = [index for index, other in enumerate(phases) if other == phase]
            offsets = np.array([start + matches[index].start() for index in own], dtype=np.float64)
            self._add(phase, [matches[index].groups() for index in own], offsets, text, [spans[index] for index in own])

    def _note_damage(self, start: int, text: str, matches: list[re.Match[str]]) -> None:
        read = {text.rfind("\n", 0, match.start()) for match in matches}
        for match in self._form.compiled(self._form.damaged).finditer(text):
            if (line := text.rfind("\n", 0, match.start())) not in read:
                read.add(line)
                self._damaged.append(start + match.start())

    def _add(
        self, phase: str, rows: Sequence[Sequence[str | None]], offsets: Floats, text: str, spans: list[Span]
    ) -> None:
        """`rows` are the groups of the pattern, and `spans` the lines in which to look for the other fields."""
        self._matched += len(rows)
        check_count(self._matched)
        texts = {name: [row[at] for row in rows] for name, at in self._places.items()}
        for field in self._fields:
            found = [field.search(text, *span) for span in spans]
            for name in field.groupindex:  # of several patterns for one field, the first that fits wins
                earlier = texts.get(name, [None] * len(found))
                texts[name] = [one or (match and match[name]) for one, match in zip(earlier, found, strict=True)]
        self._units.setdefault(phase, texts.pop("unit", [None])[0])
        columns: Columns = {name: numbers(values) for name, values in texts.items()}
        for name in _RESCALED.keys() & columns.keys():
            other, divisor = _RESCALED[name]
            values = columns.pop(name) / divisor
            columns[other] = np.where(np.isnan(values), columns.get(other, values), values)
        columns["offset"] = offsets
        for name, values in columns.items():
            self._parts[phase][name].append(values)
        measures = [columns[name] for name in ("throughput", "step_time") if name in columns]
        if self.counts[phase] or any(usable(value) for values in measures for value in values):
            self.counts[phase] += len(rows)

    def reading(self, phase: str, log: LogText) -> Reading:
        self._add_exact()
        parts = self._parts.pop(phase)
        columns, bad = sift({name: _joined(parts.pop(name)) for name in list(parts)})
        offsets = columns["offset"]
        bad += [offset for offset in self._damaged if offset > offsets[0]]  # a header may quote a step line
        if log.cut_off and self._pattern.search(log.cut_off):
            line_start = log.size - 1 - len(log.line(log.size - 1))
            if line_start > max([offsets[-1], *bad]) and not self._pattern.search(log.line(log.size - 1)):
                bad.append(line_start)
        if self._pauses:
            columns["paused"] = np.diff(np.searchsorted(self._pauses, offsets), prepend=0).astype(np.float64)
        unit = self._units[phase] or self._form.unit
        if self._form.basis == "summary":
            return Reading({}, _summary(columns, phase), unit)
        return Reading(columns, unit=unit, bad=sorted(bad))


def _summary(columns: Columns, phase: str) -> Summary:
    """Summaries that stand close together are one printout, by several ranks. The last printout counts."""
    offsets = columns["offset"]
    ends = np.flatnonzero(np.diff(offsets) > _ONE_PRINTOUT_CHARS)
    first = int(ends[-1]) + 1 if len(ends) else 0

    def figures(names: dict[str, str], factor: int) -> dict[str, float]:
        found = {figure: columns[name][first:] * factor for name, figure in names.items() if name in columns}
        return mean_by_key([{key: number(one)} for key, values in found.items() for one in values[values > 0]])

    earlier = offsets[ends].astype(int).tolist() if phase == "train" else []
    throughput = figures({"throughput": "sustained", "median": "median"}, 1)
    return Summary(throughput, figures({"step_time": "mean"}, 1000), int(offsets[first]), earlier)
