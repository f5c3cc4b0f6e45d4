"""DLLogger, as text or JSON."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.errors import BenchlogError, UnreadableError
from benchlog.formats.registry import shared_metrics
from benchlog.formats.schema import Format
from benchlog.limits import check_count
from benchlog.masking import masked
from benchlog.model.facts import Source
from benchlog.model.labels import Labels, typed
from benchlog.model.notes import note
from benchlog.model.readings import Claim, Ending, Phase, Reading, Summary, UnmeasuredFile
from benchlog.read.patterns.columns import CheckedRecords, RawRecords, concatenated, converted, usable_records
from benchlog.read.patterns.outlines import AlikeLines, alike
from benchlog.read.readers.base import Reader, Request, header_of
from benchlog.read.readers.dllogger import keys
from benchlog.read.readers.dllogger.entries import Entry, entries, spans_in
from benchlog.read.text.log import Block, LogText
from benchlog.read.text.numbers import finite_numbers, number, usable
from benchlog.settings import Settings
from benchlog.versions import RECORDER_VERSION

_LEAST_REPEATS = 8  # for speed alone: fewer lines are as quickly read one by one
_MOST_PADDING = 1.02  # a last batch may be partial
_COLUMNS = ("epoch", "step", "rate", "step_time_s", "compute_rate", "loss")


class _Rows:
    """Gathers the entries of steps, or of epochs, as columns."""

    def __init__(self) -> None:
        self.tables: list[RawRecords] = []
        self._pending: list[dict[str, float]] = []

    def add(self, entry: Entry, entry_keys: Mapping[str, str]) -> None:
        row = {name: number(entry.data[key]) for name, key in entry_keys.items()}
        row["position"] = entry.position
        if entry.counters.epoch is not None:
            row["epoch"] = entry.counters.epoch
        if entry.counters.step is not None:
            row["step"] = entry.counters.step
        self._pending.append(row)

    def pack(self) -> None:
        if rows := self._pending:
            names = filter(set().union(*rows).__contains__, _COLUMNS)
            columns = {name: np.array([row.get(name, math.nan) for row in rows], np.float64) for name in names}
            self.tables.append(RawRecords(np.array([row["position"] for row in rows], np.float64), columns))
            self._pending = []


class _PhaseEntries:
    """What a DLLogger file holds of training, or of evaluation."""

    def __init__(self) -> None:
        self.steps = _Rows()
        self.epochs = _Rows()
        self.without_rate = _Rows()
        """Some models print a line for each key."""
        self.summaries: list[Summary] = []
        self.rate_key = ""
        self.unit: str | None = None


def _add_lone_values(table: RawRecords, lone: RawRecords) -> None:
    """Adds a step's time from a line after its rate, and its loss from one before."""
    following = np.searchsorted(table.positions, lone.positions)
    for name, owners in (("step_time_s", following - 1), ("loss", following)):
        if name in lone.columns and "step" in lone.columns and "step" in table.columns:
            owners = np.clip(owners, 0, len(table.positions) - 1)
            fits = (table.columns["step"][owners] == lone.columns["step"]) & ~np.isnan(lone.columns[name])
            column = table.columns.setdefault(name, np.full(len(table.positions), math.nan))
            column[owners[fits]] = lone.columns[name][fits]


def _records(rows: _Rows, lone: _Rows) -> CheckedRecords:
    table = concatenated(rows.tables)
    if len(table.positions) and lone.tables:
        _add_lone_values(table, concatenated(lone.tables))
    columns = dict(table.columns)
    if (compute_rate := columns.pop("compute_rate", None)) is not None:
        with np.errstate(all="ignore"):
            columns["data_share"] = np.maximum(
                0, 1 - columns["rate"] / np.where(compute_rate > 0, compute_rate, np.nan)
            )
    metrics = {shared_metrics()["loss"]: columns.pop("loss")} if "loss" in columns else {}
    return usable_records(table.positions, columns, metrics)


class FileReader(Reader):
    def __init__(self, log: LogText, log_format: Format, trust: int, settings: Settings) -> None:
        super().__init__(log, log_format, trust, settings)
        self._phases: dict[Phase, _PhaseEntries] = {"train": _PhaseEntries(), "eval": _PhaseEntries()}
        self._parameters: dict[str, Any] = {}
        self._mode: Phase = "train"
        self._recorder: dict[str, Any] = {}
        self._units: dict[str, str] = {}
        self._figures: dict[int, dict[str, float]] = {}
        """The numbers of each entry about the whole run, by its position."""
        self._earlier_summaries: list[int] = []
        self._parameters_since_summary = False
        self._has_steps = False
        self._damaged: list[int] = []
        self._failure: Ending | None = None

    def feed(self, block: Block) -> None:
        """Adds a block's entries. Parameters decide what keys mean, so outlines serve only behind the last."""
        has_parameters = "PARAMETER" in block.outlines.text
        split = block.text.find("\n", block.text.rfind("PARAMETER")) + 1 if has_parameters else 0
        for entry in entries(block.start, block.text[:split]):
            self._add(entry)
        for entry in sorted(self._take_repeats(block, split)):
            self._add(entry)
        for phase in self._phases.values():
            for rows in (phase.steps, phase.epochs, phase.without_rate):
                rows.pack()
        check_count(sum(self.counts.values()))

    def _take_repeats(self, block: Block, first_offset: int) -> list[Entry]:
        """Reads the lines from an offset on. Those of one outline are added at once, if they are many plain steps.

        Returns the entries that must still be added one by one.
        """
        found, taken = [], set()
        for outline in (one for one in block.outlines.recurring(_LEAST_REPEATS) if "DLL" in one):
            offsets = block.outlines.offsets(outline)
            lines = alike(block, outline, offsets[offsets >= first_offset])
            first = entries(int(lines.starts[0]), lines.lines[0]) if lines.lines else []
            if len(first) == 1 and self._take_steps(first[0], lines):
                found += first
                taken.add(outline)
        others = block.lines_where(lambda outline: "DLL" in outline and outline not in taken)
        return found + [entry for line in others if line[0] >= block.start + first_offset for entry in entries(*line)]

    def _take_steps(self, first: Entry, lines: AlikeLines) -> bool:
        """Adds the steps of all but the first line, if that is a plain step of one phase, or has no known key."""
        keys_by_phase = keys.keys_by_phase(first.data, self._mode)
        if first.counters.step is None or len(keys_by_phase) > 1:
            return False
        if not keys_by_phase:
            return True
        ((phase, entry_keys),) = keys_by_phase.items()
        rate_key = entry_keys.get("rate")
        if rate_key and not usable(number(first.data[rate_key])):
            return False
        if not (spans := spans_in(lines.lines[0], first, entry_keys)):
            return False
        positions = (first.position + lines.starts[1:] - lines.starts[0]).astype(np.float64)
        texts = {name: lines.texts(span)[1:] for name, span in spans.items()}
        rows = self._phases[phase].steps if rate_key else self._phases[phase].without_rate
        rows.tables.append(RawRecords(positions, converted(texts)))
        self.counts[phase] += len(positions) if rate_key else 0
        return True

    def _add(self, entry: Entry) -> None:
        if entry.kind == "log":
            self._add_log(entry)
        elif entry.kind == "parameter":
            self._add_parameters(entry.data)
        elif entry.kind == "metadata":
            self._units |= entry.units
        else:
            self._damaged.append(entry.position)

    def _add_parameters(self, parameters: dict[str, Any]) -> None:
        if "benchlog_recorder" in parameters and not self._recorder:
            if parameters["benchlog_recorder"] != RECORDER_VERSION:
                raise UnreadableError("written by a newer recorder; upgrade benchlog")
            self._recorder = parameters
        self._parameters |= parameters
        self._mode = keys.phase_of_mode(self._parameters)
        self._parameters_since_summary = True

    def _add_log(self, entry: Entry) -> None:
        is_step = entry.counters.step is not None
        is_summary = not is_step and entry.counters.epoch is None
        self._has_steps |= is_step
        if is_summary:
            self._figures[entry.position] = finite_numbers(entry.data)
            if self._recorder and "error" in entry.data:
                error = masked(str(entry.data["error"]))[:200]
                self._failure = Ending(entry.position, f"raised {error}", error)
        for name, entry_keys in keys.keys_by_phase(entry.data, self._mode).items():
            phase, rate_key = self._phases[name], entry_keys.get("rate")
            if is_step:
                (phase.steps if rate_key else phase.without_rate).add(entry, entry_keys)
            elif rate_key and not is_summary:
                phase.epochs.add(entry, entry_keys)
            if rate_key and usable(number(entry.data[rate_key])):
                self.counts[name] += 1
                phase.rate_key = phase.rate_key or rate_key
                if not phase.unit and units.is_rate(entry.units.get(rate_key, "")):
                    phase.unit = entry.units[rate_key]
                if is_summary:
                    self._add_summary(phase, rate_key, entry.position)

    def _add_summary(self, phase: _PhaseEntries, rate_key: str, position: int) -> None:
        """Adds a summary. Parameters between two summaries mean that a rerun was appended."""
        if self._parameters_since_summary and phase.summaries:
            self._earlier_summaries.append(phase.summaries[-1].position)
            phase.summaries = []
        phase.summaries.append(keys.summary_of(rate_key, self._figures[position], position))
        self._parameters_since_summary = False

    def _labels(self) -> Labels:
        labels = self._recorder.get("labels", {})
        try:
            if isinstance(labels, dict):
                return {str(name): typed(name, value) for name, value in labels.items()}
        except BenchlogError:
            pass
        raise UnreadableError("its first line, with the recorder's labels, is damaged")

    def describe_unmeasured(self, unmeasured: UnmeasuredFile) -> None:
        unmeasured.facts.add(Source.FILE, self._labels())
        unmeasured.facts.add(Source.HEADER, keys.facts_of(self._recorder or self._parameters, "train"))
        unmeasured.ending = self._failure or unmeasured.ending

    def readings(self, request: Request) -> list[Reading]:
        if not self.counts[request.phase]:
            return []
        phase = self._phases[request.phase]
        reading = self._measured(request, phase)
        unit = phase.unit or self._units.get(phase.rate_key)
        unit = unit if unit and units.is_rate(unit) else None
        reading.meaning = replace(
            reading.meaning,
            unit=units.spell(unit or ("images/s" if "img" in phase.rate_key else None)),
            scope="device" if keys.is_per_device(phase.rate_key, unit) and not self._recorder else "global",
        )
        if reading.meaning.scope == "global" and reading.summary:
            reading.drop_closing_claim()  # SSD then adds up the ranks' copies of the job's rate
        reading.facts.add(Source.FILE, self._labels())
        reading.facts.add(Source.HEADER, keys.facts_of(self._recorder or self._parameters, request.phase))
        since = max(self._earlier_summaries, default=-1)
        reading.reported |= stats.mean_by_key([one for position, one in self._figures.items() if position > since])
        reading.ending = self._failure or reading.ending
        if phase.rate_key == "training_sequences_per_second":
            self._correct_steps_not_taken(reading)
        return [reading]

    def _correct_steps_not_taken(self, reading: Reading) -> None:
        """Corrects the closing rate of BERT on SQuAD, which counts `max_steps` even where its epochs ended first."""
        epochs = re.search(r"num_train_epochs=([\d.]+)", header_of(self.log, reading))
        if not reading.summary or not epochs:
            return
        sequences = number(epochs[1]) * number(self._parameters.get("training_features"))
        rate = sequences / (reading.reported.get("e2e_train_time") or math.nan)
        logged = reading.summary.throughput.get("sustained", 0)
        if usable(rate) and logged > _MOST_PADDING * rate:
            reading.summary = replace(reading.summary, throughput={"sustained": rate})
            seen = f"Its rate of {logged:,.6g} counts max_steps, but its epochs held {sequences:,.0f} sequences."
            reading.notes.append(note("corrected", seen, self.log.path))

    def _measured(self, request: Request, phase: _PhaseEntries) -> Reading:
        """Makes the reading of the steps, or else of the run's summary, or else of the epochs."""
        records, bad_lines = _records(phase.steps, phase.without_rate)
        has_no_steps = not len(records)
        if has_no_steps:
            records, bad_lines = _records(phase.epochs, _Rows())
            if phase.summaries and (len(records) <= 2 or self._has_steps):
                return self.reading_of_summary(request, self._summary(phase), self._earlier_summaries)
            # Some models log their steps as 1-tuples, which elsewhere are epochs.
            records = replace(records, step=records.epoch, epoch=records.epoch if self._has_steps else None)
        log = self.log
        if log.cut_off and log.line(log.size - 1).endswith(f"{phase.rate_key} : "):
            bad_lines.append(log.size - 1)
        reading = self.reading_of_records(request, records, bad_lines + self._damaged)
        reading.meaning = replace(reading.meaning, may_count_epochs=has_no_steps)
        if self._recorder:
            reading.meaning = replace(reading.meaning, basis="step")
        if phase.summaries and phase.summaries[-1].position >= reading.attempts.last_step:
            closing = phase.summaries[-1]
            reading.finished = not reading.ending or closing.position < reading.ending.position
            if not self._recorder and (rate := closing.throughput.get("sustained") or closing.throughput.get("mean")):
                reading.claims = [Claim.closing(rate, includes_pauses=True)]
        return reading

    def _summary(self, phase: _PhaseEntries) -> Summary:
        return Summary(
            throughput=stats.mean_by_key([summary.throughput for summary in phase.summaries]),
            latency_ms=stats.mean_by_key([summary.latency_ms for summary in phase.summaries]),
            position=phase.summaries[0].position,
            ranks=len(phase.summaries),
        )
