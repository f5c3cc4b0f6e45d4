"""The readings of one job to one run."""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from benchlog import units
from benchlog.analyze.measure import measurement
from benchlog.analyze.measure.counter import meaning_of_counter
from benchlog.analyze.measure.measurement import Measured, Method
from benchlog.analyze.measure.work import RateContext
from benchlog.analyze.runs import status
from benchlog.analyze.runs.batches import with_logged_batches
from benchlog.analyze.runs.doubts import doubt_of_flops, notes_on_guesses
from benchlog.analyze.runs.evidence import with_evidence
from benchlog.analyze.runs.labelling import Labelled, conflicts, given_facts, label_run, origins, overruled_words
from benchlog.analyze.runs.writers import several_runs
from benchlog.model import labels
from benchlog.model.facts import Facts, HeaderFacts, Source
from benchlog.model.labels import Labels
from benchlog.model.load import load_bound_note
from benchlog.model.metrics import ALWAYS_KNOWN, LATENCIES, MFU, TFLOPS
from benchlog.model.naming import Guess, Naming
from benchlog.model.notes import note
from benchlog.model.readings import Reading, Stated, UnmeasuredFile
from benchlog.model.results import Run, Status, Trace
from benchlog.model.skipping import FOREIGN, NO_STEPS, SkipReason
from benchlog.model.traits import of_unit
from benchlog.settings import Settings
from benchlog.wording import joined


class RunFiles(Struct, frozen=True):
    """The files of one run, and what their paths say."""

    path: str
    paths: tuple[str, ...]
    naming: Naming
    launches: int = 1
    """How many attempts have a folder or a file of their own."""
    of_later_attempts: Sequence[UnmeasuredFile] = ()
    """The files of those that came after the last one with steps."""


class RunLength(Struct, frozen=True):
    """How much a run did, which tells whether a metrics table or an event file is of the same run."""

    last_step: int | float = 0
    samples_of_step: int | float | None = None
    """The samples of a step, kept only for a closing figure that includes evaluation.

    A side file's steps replace it.
    """


class Candidate(Struct, frozen=True):
    """A run of one job, before it is held against other jobs' runs, which may change its labels or absorb it."""

    run: Run
    facts: Facts = field(default_factory=Facts)
    marks: tuple[str, ...] = ()
    """The repeat marks in its path."""
    overruled_words: str = ""
    length: RunLength = RunLength()
    is_side_file: bool = False
    guess: Guess | None = None
    files_beside: list[str] = []
    stated: Stated | None = None
    trust: int = 0
    """The place of its format in the order of trust."""


def _labelled(files: RunFiles, in_file: Facts, settings: Settings) -> tuple[Facts, Labelled]:
    """Gathers all the facts about a run, from the user, the path and the file, and labels it by them."""
    facts = given_facts(settings, [files.path, *files.paths]) | files.naming.facts | in_file
    return facts, label_run(facts, next(iter(files.naming.marks), None))


def _skip_reason(files: Sequence[UnmeasuredFile]) -> SkipReason:
    """Says that files have no steps, with the first thing that is known about why."""
    for file in files:
        reason = file.reason
        if reason.detail:
            return reason
        if reason.summary not in FOREIGN and not file.is_unreadable:
            return SkipReason(NO_STEPS, reason.summary, reason.quotes_a_line)
    return SkipReason(NO_STEPS)


def stepless_run(files: RunFiles, unmeasured_files: Sequence[UnmeasuredFile], settings: Settings) -> Candidate:
    """Makes a run of files that have no steps. It is `failed` if one shows a crash, and else `empty`."""
    first = unmeasured_files[0]
    facts, labelled = _labelled(files, first.facts, settings)
    failure = status.failure_at_start(unmeasured_files)
    skip_reason = _skip_reason(unmeasured_files)
    seen = joined(": ", "It printed no known step line", skip_reason.detail)
    notes = [failure.note if failure else note("empty", f"{seen}.", first.source.path)]
    run = Run(
        path=files.path,
        files=files.paths,
        format=None,
        phase=None,
        status="failed" if failure else "empty",
        repeat=labelled.repeat,
        labels=labelled.labels,
        notes=(*notes, *status.unreadable_files(unmeasured_files)),
        cause=failure.cause if failure else None,
        skip_reason=skip_reason,
        trace=Trace(label_sources=origins(labelled.chosen)) if settings.records else None,
    )
    run = with_evidence(run, unmeasured_files) if settings.clues else run
    return Candidate(run, facts, files.naming.marks, overruled_words(facts, labelled), guess=files.naming.guess)


def _gpus_by_summaries(readings: Sequence[Reading]) -> int | None:
    """Counts the GPUs from summaries of one device each: by the job's total, or else by how many there are."""
    lead = readings[0]
    if not lead.summary or lead.meaning.scope != "device":
        return None
    if lead.closing_rate and (rate := lead.summary.throughput.get("sustained")):
        return max(1, round(lead.closing_rate / rate))
    ranks = sum(reading.summary.ranks for reading in readings if reading.summary)
    return ranks if ranks > 1 else None


def _with_windows_batch(labelled: Labelled, batches: Sequence[float]) -> Labels:
    """Labels a run with the global batch of its window, since the header's first one may not have lasted."""
    if not batches or labelled.source_of("global_batch") not in (Source.HEADER, None):
        return labelled.labels
    others = labels.without(labelled.labels, ["global_batch"])
    return labels.completed(others | {"global_batch": int(batches[0])}) if len(batches) == 1 else others


def _trace(lead: Reading, labelled: Labelled, measured: Measured) -> Trace:
    source, position = measured.sample
    line = source.line_number(position)
    title = f"{lead.format} ({lead.title})" if lead.title else lead.format
    return Trace(
        label_sources=origins(labelled.chosen),
        reasons={"format": f"{title}; basis {measured.basis}", **measured.scale.reasons, **measured.reasons},
        deductions=tuple(lead.reasons),
        place=f"{source.path}:{line}" if line else source.path,
        line=source.excerpt(position) if lead.may_be_quoted else "",
        ranks=tuple(measured.ranks),
        checks=tuple(measured.checks),
    )


def _length(lead: Reading, measured: Measured) -> RunLength:
    if not lead.summary or not lead.summary.includes_pauses:
        return RunLength(measured.last_step)
    samples = lead.facts.number("global_batch") or lead.facts.number("samples_per_update")
    return RunLength(lead.facts.number("total_steps") or 0, samples)


def _measured(readings: Sequence[Reading], context: RateContext, method: Method) -> Measured:
    if readings[0].summary:
        return measurement.from_summaries(readings, context)
    return measurement.from_records(readings, context, method)


def _stored_facts(header: HeaderFacts, lead: Reading, measured: Measured) -> HeaderFacts:
    """Picks the facts that are no labels. `work_of_count` says that the counter counts work, and no steps.

    `scope_confirmed` says that a logged batch or a count of the work shows whose rate the figure is.
    """
    facts = {name: value for name, value in header.items() if name not in labels.FROM_HEADER}
    if measured.scale.is_confirmed or lead.meaning.is_counted:
        facts["scope_confirmed"] = 1
    return facts | {"work_of_count": measured.scale.factor} if lead.meaning.counts_work else facts


def _without_figure(run: Run, lead: Reading) -> Run:
    """Makes a result that has no figure like a run that died before its first step, so that it joins its repeats."""
    run = replace(run, phase=None, scope=None, basis=None, measured_by=None)
    if run.status == "failed" or not lead.summary:
        return run
    line = lead.source.line_number(lead.summary.position)
    empty = note("empty", "The result has no figure.", lead.source.path, line)
    return replace(run, status="empty", notes=(empty, *run.notes))


def measured_run(
    files: RunFiles, readings: Sequence[Reading], others: Sequence[Reading | UnmeasuredFile], settings: Settings
) -> Candidate:
    """Makes a run of `readings`, one for each rank's file. `others` are of the job's remaining files."""
    lead = readings[0]
    gpus = _gpus_by_summaries(readings)
    counted = Facts.stating(Source.HEADER, {"gpus": gpus} if gpus else {})
    facts, labelled = _labelled(files, counted | lead.facts, settings)
    header = facts.of(Source.HEADER)
    context = RateContext(lead.meaning, labelled.labels, header, lead.closing_rate, settings.scope, settings.unit)
    context, batch_conflict = with_logged_batches(context, labelled, lead.source.path)
    if lead.meaning.counter_has_no_name:
        batch_is_given = labelled.is_given("global_batch") or labelled.is_given("batch_size")
        lead.meaning = meaning_of_counter(lead.ranks[0], context, batch_is_given=batch_is_given)
        context = replace(context, meaning=lead.meaning)
    method = Method(
        cut=settings.cut_for(files.path, *files.paths),
        as_logged=settings.as_logged,
        batch_is_given=labelled.is_given("global_batch"),
        in_full=settings.records,
        with_place=settings.clues,
    )
    measured = _measured(readings, context, method)
    values = measured.metrics | lead.metrics
    by_name = {metric.name: value for metric, value in values.items()}
    logged_latency = {figure: by_name[one.name] for figure, one in LATENCIES.items() if one.name in by_name}
    definitions = tuple(sorted((one for one in values if one.name not in ALWAYS_KNOWN), key=lambda one: one.name))

    planned_steps = facts.number(f"total_{of_unit(lead.meaning.unit).noun}s")
    failure = status.failure(readings, others, planned_steps)
    run_status: Status = "short" if measured.is_short else "ok"
    notes = [
        failure.note if failure else status.early_end(readings, planned_steps),
        *status.reading_notes(readings, files.launches),
        status.crashed_restart(readings, files.of_later_attempts),
        several_runs(readings),
        *status.unreadable_files(others),
        *conflicts(facts, labelled, lead.source.path, is_in_steps=measured.scale.unit == units.STEPS),
        batch_conflict,
        *measured.scale.notes,
        *measured.notes,
        *notes_on_guesses(labelled, measured, lead, files.naming.guess),
        doubt_of_flops(lead, by_name.get(TFLOPS.name), by_name.get(MFU.name)),
    ]
    agreeing = (one.witness for one in measured.checks if one.agrees and one.witness != measured.measured_by)
    run = Run(
        path=files.path,
        files=files.paths,
        format=lead.format,
        kind=lead.kind,
        phase=lead.phase,
        status="failed" if failure else run_status,
        repeat=labelled.repeat,
        labels=_with_windows_batch(labelled, measured.batches),
        unit=measured.scale.unit or None,
        scope=measured.scale.scope,
        basis=measured.basis,
        window=measured.window,
        throughput=measured.throughput,
        latency_ms=measured.latency_ms | logged_latency,
        tflops_per_gpu=by_name.get(TFLOPS.name),
        mfu=by_name.get(MFU.name),
        facts=_stored_facts(header, lead, measured),
        reported=lead.reported,
        notes=tuple(filter(None, notes)),
        metrics={metric.name: values[metric] for metric in definitions},
        measured_by=measured.measured_by,
        checked_by=tuple(dict.fromkeys(agreeing)),
        cause=failure.cause if failure else None,
        curve=lead.curve,
        records=measured.history,
        trace=_trace(lead, labelled, measured) if settings.records else None,
        definitions=definitions,
    )
    if load_bound := load_bound_note(run):
        run = replace(run, notes=(*run.notes, load_bound))
    if lead.traits.is_home_made and not run.figure("sustained"):
        run = _without_figure(run, lead)
    return Candidate(
        run=with_evidence(run, [*readings, *others], measured.place) if settings.clues else run,
        facts=facts,
        marks=files.naming.marks,
        overruled_words=overruled_words(facts, labelled),
        length=_length(lead, measured),
        is_side_file=lead.is_side_file,
        guess=files.naming.guess,
        files_beside=lead.files_beside,
        stated=lead.stated,
        trust=lead.trust,
    )
