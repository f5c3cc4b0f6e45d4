"""The reader of formats that are described by patterns."""

import math
import re

import numpy as np
from msgspec.structs import replace

from benchlog import limits, stats, units
from benchlog.formats import groups
from benchlog.formats.registry import metrics_of
from benchlog.formats.schema import Format
from benchlog.model.facts import Source
from benchlog.model.metrics import Metric
from benchlog.model.readings import Phase, Reading, Summary
from benchlog.read.patterns.columns import CheckedRecords, Columns, RawRecords, usable_records
from benchlog.read.patterns.grammar import LineKind
from benchlog.read.patterns.scanner import Scanner
from benchlog.read.readers.base import Reader, Request
from benchlog.read.text.log import Block, LogText
from benchlog.read.text.numbers import finite_numbers
from benchlog.settings import Settings
from benchlog.stats import Floats

# A judgement: ranks print their closing lines together, and a second run prints more between.
_ONE_PRINTOUT_CHARS = 8192
_ONE_RESULT_SPREAD = 0.02  # a judgement: each rank times the job by its own clock
_ROUNDING_OF_RATES = 0.005  # a rate with three digits is off by up to so much
_MEASURES = ("throughput", "step_time", "clock")
_OF_WORK = r"(?i)token|sample|example|image"


def _has_measure(table: RawRecords) -> bool:
    columns = (values for name, values in table.columns.items() if name in _MEASURES or name.startswith(groups.PART))
    return any(limits.LEAST_VALUE < value < limits.MOST_VALUE for values in columns for value in values)


def _increments(totals: Floats) -> Floats:
    return np.maximum(stats.changes(np.fmax.accumulate(np.nan_to_num(totals)), 0), 0)


def _of_built_in_groups(table: RawRecords) -> Columns:
    columns = {}
    if groups.JOB_TOKENS in table.columns:
        columns["work"] = table.columns[groups.JOB_TOKENS]
    if groups.LOADING_MS in table.columns:
        columns["data_time_s"] = table.columns[groups.LOADING_MS] / 1000
    if parts := [values for name, values in table.columns.items() if name.startswith(groups.PART)]:
        columns["step_time_s"] = np.sum(parts, axis=0)
    return columns


def _gpus_by_rates(table: RawRecords) -> int | None:
    """Counts the GPUs as the job's rate over one device's, in the last line where that is a whole number."""
    columns = table.columns
    if groups.DEVICE_THROUGHPUT not in columns:
        return None
    with np.errstate(all="ignore"):
        counted = columns.get(groups.JOB_TOKENS, np.nan) / columns.get("step_time", np.nan)
        ratios = columns.get("throughput", counted) / columns[groups.DEVICE_THROUGHPUT]
        is_whole = np.abs(ratios / np.round(ratios) - 1) < _ROUNDING_OF_RATES
    counts = ratios[is_whole & (ratios > 0) & (ratios < limits.MOST_VALUE)]
    return round(counts[-1]) if len(counts) else None


class FileReader(Reader):
    def __init__(self, log: LogText, log_format: Format, trust: int, settings: Settings) -> None:
        super().__init__(log, log_format, trust, settings)
        self._metrics = metrics_of(log_format)
        # Of a metric such as the loss only the last value counts, so it is not looked for in every line.
        self._last_line_fields = [source for source in log_format.fields if self._is_for_last_line(source)]
        self._scanner = Scanner(log_format, [one for one in log_format.fields if one not in self._last_line_fields])

    def _is_for_last_line(self, source: str) -> bool:
        names = self.format.compiled(source).groupindex
        return all(name in self._metrics and self._metrics[name].over == "last" for name in names)

    def feed(self, block: Block) -> None:
        for kind, table in self._scanner.feed(block).items():
            if self.counts[kind.phase] or self.format.after or _has_measure(table):
                self.counts[kind.phase] += len(table.positions)

    def _chosen_kinds(self, phase: Phase) -> list[LineKind]:
        """Chooses the lines in the commonest unit. Lines without a unit join a log's only one."""
        kinds = self._scanner.kinds(phase)
        with_unit = [kind for kind in kinds if kind.unit]
        if len({units.kind(kind.unit) for kind in with_unit}) < 2:
            return [*with_unit, *(kind for kind in kinds if not kind.unit)]
        # A rate of steps says the least, since any other may be had from it only through the batch.
        ordered = sorted(with_unit, key=lambda kind: kind.unit == units.STEPS)
        return [kind for kind in ordered if units.kind(kind.unit) == units.kind(ordered[0].unit)]

    def readings(self, request: Request) -> list[Reading]:
        if not self.counts[request.phase]:
            return []
        kinds = self._chosen_kinds(request.phase)
        table = self._scanner.take(kinds)
        records, bad_lines = self._usable_records(self._without_bare_lines(table))
        if not len(records):
            return []
        if self.format.basis == "summary":
            reading = self._of_summaries(request, table, np.isin(table.positions, records.position))
        else:
            reading = self.reading_of_records(request, records, bad_lines + self._damaged(records.position))
        reading.meaning = replace(
            reading.meaning,
            unit=kinds[0].unit or units.spell(self.format.unit),
            clock_resolution_s=0.0 if records.clock_s is None else stats.resolution_of(records.clock_s),
        )
        if not self.format.origin and (gpus := _gpus_by_rates(table)):
            reading.facts.add(Source.HEADER, {"gpus": gpus}, "the job's rate over one GPU's")
        reading.metrics |= self._last_values(reading.attempts.last_step)
        if self._may_count_work(reading):
            from benchlog.read.readers.counts import take_count  # few logs need inference's patterns

            take_count(self.log, reading, self.settings.unit)
        return [reading]

    def _may_count_work(self, reading: Reading) -> bool:
        """Whether the step lines have only a time, and speak of samples or tokens."""
        if not reading.ranks or "tokens_per_step" in reading.facts.of(Source.HEADER):
            return False
        columns = dict(reading.ranks[0].without_empty_columns().columns())
        if columns.keys() & {"rate", "work", "global_batch"}:
            return False
        return bool(re.search(_OF_WORK, self.log.line(reading.attempts.last_step)))

    def _without_bare_lines(self, table: RawRecords) -> RawRecords:
        """Drops the step lines that came without the neighbouring lines which hold their measure.

        They are no damage.
        """
        beside = (self.format.compiled(source).groupindex for source in (*self.format.before, *self.format.after))
        names = [name for own in beside for name in own if name in _MEASURES and name in table.columns]
        if not names or not self.format.compiled(self.format.pattern).groupindex.keys().isdisjoint(groups.MEASURES):
            return table
        is_bare = np.all([np.isnan(table.columns[name]) for name in names], axis=0)
        return RawRecords(table.positions[~is_bare], {name: values[~is_bare] for name, values in table.columns.items()})

    def _usable_records(self, table: RawRecords) -> CheckedRecords:
        named = {groups.COLUMNS[name]: values for name, values in table.columns.items() if name in groups.COLUMNS}
        if "after_pause" in table.columns:
            named["after_pause"] = table.columns["after_pause"]
        if (pace := table.columns.get("steps_per_s")) is not None:
            named["step_time_s"] = stats.reciprocal(pace)
        if "skipped_total" in table.columns:
            named["skipped"] = _increments(table.columns["skipped_total"])
        if not self.format.origin:
            named |= _of_built_in_groups(table)
        metrics = {self._metrics[name]: values for name, values in table.columns.items() if name in self._metrics}
        return usable_records(table.positions, named, metrics)

    def _damaged(self, positions: Floats) -> list[int]:
        """The positions of damaged lines after the first record. A header may quote a step line."""
        damaged = [position for position in self._scanner.damaged() if position > positions[0]]
        log, pattern = self.log, self.format.compiled(self.format.pattern)
        if log.cut_off and pattern.search(log.cut_off):
            last_line = log.line(log.size - 1)
            line_start = log.size - 1 - len(last_line)
            if line_start > max([positions[-1], *damaged]) and not pattern.search(last_line):
                damaged.append(line_start)
        return damaged

    def _last_values(self, position: int) -> dict[Metric, float]:
        line = self.log.line(position)
        texts: dict[str, str] = {}
        for source in self._last_line_fields:
            if match := self.format.compiled(source).search(line):
                texts = match.groupdict() | texts
        return {self._metrics[name]: value for name, value in finite_numbers(texts).items()}

    def _of_summaries(self, request: Request, table: RawRecords, usable: stats.Flags) -> Reading:
        """Makes a reading of the last closing figure.

        Those that stand close together are one printout by several ranks.
        """
        positions = table.positions[usable]
        columns = {name: values[usable] for name, values in table.columns.items()}
        is_last_of_printout = np.diff(positions) > _ONE_PRINTOUT_CHARS
        if self.format.scope == "global" and "throughput" in columns:  # every rank prints the same figure
            is_last_of_printout |= np.abs(np.diff(np.log(columns["throughput"]))) > _ONE_RESULT_SPREAD
        ends = np.flatnonzero(is_last_of_printout)
        first = int(ends[-1]) + 1 if len(ends) else 0

        def mean_of(name: str, factor: int = 1) -> float:
            values = columns.get(name, np.empty(0))[first:]
            known = values[(values > limits.LEAST_VALUE) & (values < limits.MOST_VALUE)]
            return stats.mean(known * factor) if len(known) else math.nan

        summary = Summary(
            throughput=finite_numbers({"sustained": mean_of("throughput"), "median": mean_of("median")}),
            latency_ms=finite_numbers({"mean": mean_of("step_time", 1000)}),
            position=int(positions[first]),
            ranks=len(positions) - first,
        )
        earlier = positions[ends].astype(int).tolist() if request.phase == "train" else []
        reading = self.reading_of_summary(request, summary, earlier)
        last_values = {name: values[-1] for name, values in columns.items() if name in self._metrics}
        reading.metrics = {self._metrics[name]: value for name, value in finite_numbers(last_values).items()}
        return reading
