"""A job's files to its figures and diagnoses."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchlog.analyze import diagnose, figures, rates, timeline, window
from benchlog.errors import counted
from benchlog.labels import count
from benchlog.model import LATENCY_FIGURES, THROUGHPUT_FIGURES, Columns, Note, Rank, Records, Window
from benchlog.notes import note
from benchlog.pipeline.logfile import LogFile
from benchlog.pipeline.stages import Staged
from benchlog.read.prefixes import stamp_of
from benchlog.read.reading import check_count, mean_by_key
from benchlog.settings import Cut


class Measured(NamedTuple):
    fields: dict[str, Any]
    """Fields of the run."""
    notes: list[Note]
    reasons: dict[str, str]
    short: bool = False
    ranks: tuple[Rank, ...] = ()
    sample: tuple[LogFile, int] | None = None
    """The file and offset of a record inside the window."""


def from_summaries(logs: Sequence[LogFile], context: rates.Context) -> Measured:
    summaries = [summary for log in logs if (summary := log.match.reading.summary)]
    scale = rates.scale_of(context, context.scope, context.scope_reason)
    throughput = mean_by_key([summary.throughput for summary in summaries])
    fields = {
        "unit": scale.unit,
        "scope": scale.scope,
        "throughput": dict.fromkeys(THROUGHPUT_FIGURES)
        | {name: one * scale.factor for name, one in throughput.items()},
        "latency_ms": dict.fromkeys(LATENCY_FIGURES) | mean_by_key([summary.latency_ms for summary in summaries]),
    }
    notes = [*scale.notes, note("summary", "The log prints no rate for its steps; these are its own figures.")]
    return Measured(fields, notes, scale.reasons | {"window": "none: the log gives only a summary"})


def _streams(logs: Sequence[LogFile], gpus: int | None) -> list[timeline.Stream]:
    """After a rerun on fewer GPUs, the files of the higher ranks are left over from the earlier attempt."""
    if len(logs) == 1:
        return logs[0].streams
    restarted = gpus and logs[0].attempt.number > 1
    streams = [
        stream._replace(columns=stream.columns | {"source": np.full(len(stream.columns["offset"]), float(index))})
        for index, log in enumerate(logs)
        if not (index and restarted and (log.member.rank or 0) >= (gpus or 0))
        for stream in log.streams
    ]
    check_count(sum(len(stream.columns["offset"]) for stream in streams))
    measure = "throughput" if "throughput" in streams[0].columns else "step_time"
    return [stream for stream in streams if measure in stream.columns]


def _clock(lead: LogFile, kept: Columns) -> tuple[dict[tuple[int, int], float], float]:
    """The seconds that each span took by the first file's timestamps, and their resolution."""
    spans = diagnose.clock_spans(kept)
    if "source" in kept:
        spans = [span for span in spans if not kept["source"][list(span)].any()]
    ends = sorted((int(kept["offset"][end]), end) for span in spans for end in span)
    lines = lead.text.lines([offset for offset, _ in ends])
    stamps = {end: stamp_of(line) for (_, end), (line, _) in zip(ends, lines, strict=True)}
    elapsed, resolution_s = {}, 0.0
    for first, last in spans:
        if not math.isnan(seconds := stamps[last].seconds - stamps[first].seconds):
            elapsed[first, last], resolution_s = seconds, stamps[first].resolution_s
    return elapsed, resolution_s


def _place(logs: Sequence[LogFile], kept: Columns, index: int) -> tuple[LogFile, int]:
    return logs[int(kept["source"][index]) if "source" in kept else 0], int(kept["offset"][index])


def _diagnoses(logs: Sequence[LogFile], kept: Columns, time_is_logged: bool) -> Staged[list[Note | None]]:
    def locate(index: int) -> tuple[str, int | None]:
        log, offset = _place(logs, kept, index)
        return log.path, None if log.match.format.reader == "report" else log.text.line_number(offset)

    notes = []
    for check in (diagnose.stalls, diagnose.drift, diagnose.input_bound):
        notes.append(check(kept, locate))
        yield
    elapsed, resolution_s = _clock(logs[0], kept)
    yield
    return [*notes, diagnose.clock_mismatch(kept, elapsed, resolution_s, time_is_logged, locate)]


def _arithmetic(kept: Columns, unit: str, sustained: float | None) -> str:
    if "step_time" not in kept:
        return f"the harmonic mean of the rates, each counted for its steps = {sustained:,.6g} {unit}"
    seconds = float(kept["duration"].sum())
    return (
        f"{(sustained or 0) * seconds:,.8g} {unit.removesuffix('/s')} in {kept['steps'].sum():,.0f} steps "
        f"÷ {seconds:,.7g} s = {sustained:,.6g} {unit}"
    )


def from_records(
    logs: Sequence[LogFile], context: rates.Context, cut: Cut, undo_running: bool, batch_is_given: bool, in_full: bool
) -> Staged[Measured]:
    """`in_full` keeps the records, and the arithmetic for `explain`."""
    lead = logs[0]
    columns, streams = timeline.merge(_streams(logs, count(context.labels, "gpus")))
    if batch_is_given:
        columns = {name: values for name, values in columns.items() if name != "global_batch"}
    is_numbered, time_is_logged = "step" in columns, "step_time" in columns
    notes: list[Note | None] = []
    if undo_running:
        columns = timeline.undo_running(columns, lead.match.format.running_skips)
        notes.append(note("running-average", "The log prints averages so far, which were differenced."))
    columns = timeline.with_steps(columns)
    yield
    columns, scale = rates.derive(columns, context)
    yield
    total, timed = len(columns["step"]), "step_time" in columns
    choice = window.choose(columns["seconds"], columns["step"], columns["steps"][-1], cut, timed)
    yield
    kept = timeline.select(columns, slice(choice.start, choice.stop))
    steps = int(kept["steps"].sum()) if is_numbered else None
    fields: dict[str, Any] = {"unit": scale.unit, "scope": scale.scope}
    fields["window"] = Window(total, choice.start, choice.stop, steps)
    reasons = scale.reasons | {"window": choice.reason}
    if in_full:
        latency_ms = columns["step_time"] * 1000 if timed else np.full(total, np.nan)
        fields["records"] = Records(columns["step"], columns["throughput"], latency_ms)
    if choice.short:
        ends = f"step {columns['step'][-1]:.0f}" if cut.steps else counted(total, "record")
        notes.append(note("short", f"It ends after {ends}, which does not fill the window {cut}.", lead.path))
    if not choice.steady:
        notes.append(
            note("no-steady-state", "Step times do not settle in the first half, which is left out.", lead.path)
        )
    if choice.start == choice.stop:
        return Measured(fields, [*scale.notes, *filter(None, notes)], reasons, choice.short)
    yield
    fields |= {"throughput": figures.throughput(kept), "latency_ms": figures.latency_ms(kept)}
    fields |= {"tflops_per_gpu": figures.sustained(kept, "tflops"), "mfu": figures.sustained(kept, "mfu")}
    yield
    ranks = diagnose.ranks_in(kept, streams) if len(streams) > 1 or in_full else []
    notes += [*(yield from _diagnoses(logs, kept, time_is_logged)), diagnose.straggler(ranks)]
    if in_full:
        reasons["sustained"] = _arithmetic(kept, scale.unit, fields["throughput"]["sustained"])
    sample = _place(logs, kept, 0)
    return Measured(fields, [*scale.notes, *filter(None, notes)], reasons, choice.short, tuple(ranks), sample)
