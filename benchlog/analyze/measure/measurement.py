"""A run's readings to its figures and diagnoses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from benchlog import stats
from benchlog.agreement import FAR_APART
from benchlog.analyze.measure import averages, clock, diagnose, figures, window, witnesses
from benchlog.analyze.measure.diagnose import FileLine, WindowedRun
from benchlog.analyze.measure.finished import scale_of_result
from benchlog.analyze.measure.merging import Merged, merge, rates_of_a_step
from benchlog.analyze.measure.ranks import ranks_in, straggler
from benchlog.analyze.measure.scale import Scale, micro_batches, scale_of, stated_scope
from benchlog.analyze.measure.timeline import Timeline, derive
from benchlog.analyze.measure.timers import WindowPlace, place_of
from benchlog.analyze.measure.work import RateContext, work_to_check_by
from benchlog.errors import UnreadableError
from benchlog.limits import check_count
from benchlog.model.metrics import FIRST_STEP, LATENCY_FIGURES, THROUGHPUT_FIGURES, Metric
from benchlog.model.notes import Note, note
from benchlog.model.readings import Basis, Locator, Meaning, Reading, Witness
from benchlog.model.records import Records
from benchlog.model.results import CrossCheck, Figures, History, Rank, Window
from benchlog.model.traits import of_unit
from benchlog.settings import Cut
from benchlog.wording import counted


class Method(Struct, frozen=True):
    """How the user asked for a run to be measured."""

    cut: Cut
    as_logged: bool
    batch_is_given: bool
    in_full: bool
    """Whether to keep the records, and the arithmetic for `explain`."""
    with_place: bool = False
    """Whether to say where in the file the window lies."""


class RecordPlace(NamedTuple):
    source: Locator
    position: int


class Measured(Struct, kw_only=True):
    """A run's figures, with the checks and the notes that came of measuring it."""

    scale: Scale
    basis: Basis
    measured_by: Witness
    sample: RecordPlace
    """A record inside the window."""
    window: Window = Window()
    throughput: Figures = field(default_factory=lambda: dict.fromkeys(THROUGHPUT_FIGURES))
    latency_ms: Figures = field(default_factory=lambda: dict.fromkeys(LATENCY_FIGURES))
    metrics: dict[Metric, float] = {}
    is_short: bool = False
    batches: list[float] = []
    """The global batches that the window's lines state."""
    history: History | None = None
    ranks: list[Rank] = []
    checks: list[CrossCheck] = []
    notes: list[Note] = []
    reasons: dict[str, str] = {}
    last_step: float = 0
    clock_ratio: float = 1
    """The window's time by its timestamps, over its time as logged."""
    place: WindowPlace | None = None

    def check_claims(self, lead: Reading, rates: Sequence[float]) -> None:
        """Checks each claim of the log. `rates` are the ways to take the run's rate, the figure first."""
        for claim in lead.claims:
            figures = self.throughput, self.latency_ms
            self.add_check(witnesses.check_claim(claim, *figures, self.scale, rates=rates, file=lead.source.path))

    def add_check(self, check: CrossCheck | None) -> None:
        if check:
            self.checks.append(check)
        if check and check.warning:
            self.notes.append(check.warning)


def from_summaries(readings: Sequence[Reading], context: RateContext) -> Measured:
    """Measures a run from its closing figures, averaged over its ranks. There is no window."""
    lead = readings[0]
    summaries = [reading.summary for reading in readings if reading.summary]
    if not context.meaning.unit:
        context = replace(context, wanted_unit=None)
    if lead.traits.is_home_made:
        scale = scale_of_result(summaries[0], context)
    else:
        scale = scale_of(context, context.meaning.unit, stated_scope(context))
    sample = RecordPlace(lead.source, summaries[0].position)
    measured = Measured(scale=scale, basis="summary", measured_by="total", sample=sample)
    logged = stats.mean_by_key([summary.throughput for summary in summaries])
    throughput = {name: rate * scale.factor for name, rate in logged.items()}
    measured.is_short = summaries[0].is_cut_off
    measured.throughput |= throughput
    measured.latency_ms |= stats.mean_by_key([summary.latency_ms for summary in summaries])
    if not lead.traits.is_finished_result:
        measured.notes.append(note("summary", "The log prints no rate for its steps; these are its own figures."))
    measured.reasons["window"] = "none: the log gives only a summary"
    has_use_for_times = any(measured.latency_ms.values()) or bool(work_to_check_by(context))
    if lead.find_witness and (claim := lead.find_witness(with_times=has_use_for_times)):
        lead = replace(lead, claims=[*lead.claims, claim])
    measured.check_claims(lead, list(throughput.values()))
    measured.add_check(witnesses.check_summary(lead, measured.throughput, context, scale))
    return measured


def _ranks_of(readings: Sequence[Reading], gpus: int | None) -> list[Records]:
    """Each rank's records, without the files that a rerun on fewer GPUs left over from an earlier attempt."""
    was_rerun = readings[0].attempts.number > 1
    ranks = []
    for index, reading in enumerate(readings):
        if index and was_rerun and gpus and (reading.file_rank or 0) >= gpus:
            continue
        for records in reading.ranks:
            if reading.file_rank is not None and len(reading.ranks) == 1:
                records = replace(records, rank=str(reading.file_rank))
            if len(readings) > 1:
                records = replace(records, file=np.full(len(records), float(index)))
            ranks.append(records)
    check_count(sum(map(len, ranks)))
    measure = next(name for name in ("rate", "step_time_s", "clock_s") if getattr(ranks[0], name) is not None)
    return [records for records in ranks if getattr(records, measure) is not None]


class _ChosenRecords(Struct, frozen=True):
    """A run's records, once it is decided whether they are running averages and what times them."""

    records: Records
    basis: Basis
    note: Note | None = None
    check: CrossCheck | None = None
    by_clock: bool = False


def _as_running(records: Records, lead: Reading) -> _ChosenRecords:
    """Undoes running averages. A format that has printed both kinds of value is first checked for which these are."""
    meaning = lead.meaning
    if meaning.check_basis:
        start = records.select(slice(averages.RECORDS_TO_DECIDE))
        if not averages.is_running(start, clock.stamps_at(start, range(len(start)), lead), meaning.running_skips):
            return _ChosenRecords(records, "interval")
    seen = "The log prints averages so far, which were differenced."
    return _ChosenRecords(
        averages.undo_running(records, meaning.running_skips), "running", note("running-average", seen)
    )


def _own_values(records: Records, lead: Reading, *, as_logged: bool) -> _ChosenRecords:
    """Gives each record the values of its own steps, where the log prints running averages or untypical samples."""
    basis = lead.meaning.basis
    if as_logged or (records.rate is None and records.step_time_s is None):
        return _ChosenRecords(records, basis)
    if basis == "running":
        return _as_running(records, lead)
    means = averages.from_means(records)
    if means is None:
        return _ChosenRecords(records, basis)
    if averages.sample_misleads(records, means):
        seen = "The logged steps are not typical, so the averages beside them were differenced."
        return _ChosenRecords(means, "running", note("running-average", seen))
    agrees = f"The running average over every step is within {averages.SAMPLE_MAY_BE_OFF:.0%} of the logged steps."
    check = CrossCheck("total", agrees, True)
    return _ChosenRecords(records, basis, check=check if len(records) > 1 else None)


def _with_step_times(chosen: _ChosenRecords, meaning: Meaning, *, as_logged: bool) -> _ChosenRecords:
    """Times the steps by the clock, where no step time is logged."""
    records = chosen.records
    has_rate = records.rate is not None
    if records.step_time_s is None and records.clock_s is not None and not (has_rate and as_logged):
        timed = clock.timed_by_clock(records, meaning.clock_resolution_s)
        if len(timed):
            chosen = replace(chosen, records=timed, basis=chosen.basis if has_rate else "interval", by_clock=True)
        elif not has_rate:
            raise UnreadableError("its clock does not advance enough to time a step")
    return replace(chosen, records=clock.as_rates(chosen.records)) if meaning.counts_work else chosen


def _for_whole_steps(chosen: _ChosenRecords, context: RateContext) -> _ChosenRecords:
    """Corrects a rate that divides one micro-batch by the time of a whole step."""
    rate, step_time_s = chosen.records.rate, chosen.records.step_time_s
    if rate is None or step_time_s is None or (passes := micro_batches(rate, step_time_s, context)) == 1:
        return chosen
    seen = f"The logged rate counts one of a step's {passes:g} micro-batches, and was multiplied by that."
    return replace(chosen, records=replace(chosen.records, rate=rate * passes), note=note("corrected", seen))


def _arithmetic(kept: Timeline, unit: str, sustained: float) -> str:
    if kept.step_time_s is None:
        return f"the harmonic mean of the rates, each counted for its steps = {sustained:,.6g} {unit}"
    seconds = stats.total(kept.duration_s)
    if not of_unit(unit).times_steps:
        return f"{stats.total(kept.steps):,.4g} {of_unit(unit).noun}s ÷ {seconds:,.7g} s = {sustained:,.6g} {unit}"
    return (
        f"{sustained * seconds:,.8g} {unit.removesuffix('/s')} in {stats.total(kept.steps):,.0f} steps "
        f"÷ {seconds:,.7g} s = {sustained:,.6g} {unit}"
    )


def _sample_at(records: Records, index: int, readings: Sequence[Reading]) -> RecordPlace:
    reading = readings[0 if records.file is None else int(records.file[index])]
    return RecordPlace(reading.source, int(records.position[index]))


def _window_notes(timeline: Timeline, choice: window.WindowChoice, cut: Cut, lead: Reading) -> list[Note]:
    notes, file, noun = [], lead.source.path, of_unit(lead.meaning.unit).noun
    if choice.is_short:
        end = f"{noun} {timeline.step[-1]:.0f}" if cut.steps else counted(len(timeline), "record")
        notes.append(note("short", f"It ends after {end}, which does not fill the window {cut}.", file))
    if not choice.is_steady:
        seen = f"{noun.capitalize()} times do not settle in the first half, which is left out."
        notes.append(note("no-steady-state", seen, file))
    return notes


def _check_clock(measured: Measured, run: WindowedRun, lead: Reading, context: RateContext) -> Timeline:
    """Holds the window against the timestamps.

    Returns the window, recounted if they show its steps to be micro-steps.
    """
    kept = run.window
    if kept.step_time_s is None or kept.is_timed_by_clock or lead.meaning.counts_work:
        return kept
    clocked = clock.clocked(kept.records, kept.duration_s, lead)
    if not clocked:
        return kept
    if (passes := witnesses.micro_steps(clocked, kept, context)) > 1:
        measured.reasons["steps"] = f"the clock shows that the log counts micro-steps, {passes:g} to an update"
        clocked = replace(clocked, claimed_s=clocked.claimed_s / passes)
        kept = replace(kept, steps=kept.steps / passes, duration_s=kept.duration_s / passes)
    measured.add_check(witnesses.check_clock(clocked, run))
    if of_unit(run.unit).times_steps and not clocked.includes_pauses:
        measured.clock_ratio = clocked.elapsed_s / clocked.claimed_s
    return kept


def _examine(measured: Measured, run: WindowedRun, lead: Reading, context: RateContext) -> None:
    """Adds the figures of a window that has records, and what the witnesses say of them."""
    timeline = run.timeline
    measured.throughput = stats.throughput_figures(run.window.throughput, run.window.duration_s)
    measured.latency_ms = figures.latency_ms(run.window)
    measured.metrics |= figures.metrics(timeline, run.window)
    measured.notes += diagnose.findings(run)
    measured.add_check(witnesses.check_step_time(run, context, measured.scale))
    kept = _check_clock(measured, run, lead, context)
    sustained = measured.throughput["sustained"] or 0
    if lead.claims:
        whole_run = [stats.weighted_mean(timeline.throughput, timeline.duration_s), stats.mean(timeline.throughput)]
        measured.check_claims(lead, [sustained, *whole_run])
    measured.last_step = float(timeline.step[-1])
    if kept.records.global_batch is not None:
        stated = kept.records.global_batch
        measured.batches = np.unique(stated[~np.isnan(stated)]).tolist()
    if kept.records.step is not None:
        measured.window = replace(measured.window, steps=round(stats.total(kept.steps)))
    if measured.history:
        measured.reasons["sustained"] = _arithmetic(kept, run.unit, sustained)


def _of_chosen(
    chosen: _ChosenRecords, merged: Merged, readings: Sequence[Reading], context: RateContext, method: Method
) -> Measured:
    lead = readings[0]
    timeline, scale = derive(chosen.records, context, by_clock=chosen.by_clock)
    choice = window.choose(timeline, method.cut)

    measured = Measured(
        scale=scale,
        basis=chosen.basis,
        measured_by=timeline.measured_by,
        sample=_sample_at(timeline.records, min(choice.start, len(timeline) - 1), readings),
        window=Window(len(timeline), choice.start, choice.stop, None if chosen.records.step is None else 0),
        is_short=choice.is_short,
        notes=[*filter(None, [chosen.note]), *_window_notes(timeline, choice, method.cut, lead)],
        reasons={"window": choice.reason},
    )
    if first_step_s := figures.first_step_s(timeline, lead.meaning):
        measured.metrics[FIRST_STEP] = first_step_s
    if method.in_full:
        latency_ms = np.full(len(timeline), np.nan) if timeline.step_time_s is None else timeline.step_time_s * 1000
        measured.history = History(timeline.step, timeline.throughput, latency_ms)
    if choice.start == choice.stop:
        return measured

    def locate(index: int) -> FileLine:
        source, position = _sample_at(timeline.records, index, readings)
        return FileLine(source.path, source.line_number(position))

    if method.with_place:
        measured.place = place_of(timeline.records, choice.start, choice.stop, lead.attempts)
    kept = timeline.between(choice.start, choice.stop)
    measured.add_check(chosen.check)
    run = WindowedRun(timeline, kept, choice, method.cut.is_automatic, scale.unit, locate, lead.source.pauses)
    _examine(measured, run, lead, context)
    if len(merged.ranks) > 1 or method.in_full:
        measured.ranks = ranks_in(kept.records, merged, [reading.source.path for reading in readings])
        measured.notes += filter(None, [straggler(measured.ranks)])
    return measured


def from_records(readings: Sequence[Reading], context: RateContext, method: Method) -> Measured:
    """Measures a run by its steps: merges the ranks, derives throughput and step time, and chooses the window."""
    lead = readings[0]
    ranks = _ranks_of(readings, context.gpus)
    merged = merge(ranks)
    if lead.meaning.scope_is_guess:
        context = replace(context, rates_of_a_step=rates_of_a_step(ranks, merged))
    records = merged.records.without_empty_columns()
    records = replace(records, global_batch=None) if method.batch_is_given else records
    chosen = _own_values(records, lead, as_logged=method.as_logged)
    chosen = _with_step_times(chosen, lead.meaning, as_logged=method.as_logged)
    chosen = chosen if method.as_logged else _for_whole_steps(chosen, context)
    measured = _of_chosen(chosen, merged, readings, context, method)
    is_vouched_for = method.as_logged or lead.meaning.is_chosen
    if measured.clock_ratio < FAR_APART or is_vouched_for or not (retimed := clock.retimed(chosen.records, lead)):
        return measured
    seen = f"Its timestamps show {measured.clock_ratio:,.0f}× its step times, and give the figure."
    advice = "Its timer may stop before the device is done; --as-logged gives the logged values."
    warning = note("clock-mismatch", seen, lead.source.path, advice=advice)
    measured = _of_chosen(
        _ChosenRecords(retimed, "interval", warning, by_clock=True), merged, readings, context, method
    )
    return replace(measured, measured_by="clock", checks=[CrossCheck("step_time", seen, False)])
