"""The figures of the steps in an MLPerf result, beside its time to train."""

from msgspec.structs import replace

from benchlog.analyze.runs.assembly import Candidate, RunFiles, measured_run
from benchlog.errors import UnreadableError
from benchlog.model.readings import Reading
from benchlog.settings import Settings

_OF_STEPS = (
    *("unit", "scope", "basis", "window", "throughput", "latency_ms", "tflops_per_gpu", "mfu", "reported"),
    *("measured_by", "checked_by", "records"),
)
_OF_THE_ENDING = ("failed", "ended-early", "crashed-restart")


def with_steps(result: Candidate, reading: Reading, files: RunFiles, settings: Settings) -> Candidate:
    """Adds the figures of a result's steps, if it has any.

    Its labels and status stay, so that it pools with results that have no steps. The notes on its steps become
    information, since they say nothing against its score.
    """
    if not reading.steps:
        return result
    described = replace(reading.steps, facts=reading.steps.facts | reading.facts)
    try:
        steps = measured_run(files, [described], [], settings).run
    except UnreadableError:  # as where its clock does not advance
        return result
    run = result.run
    notes = [replace(note, level="info") for note in steps.notes if note.code not in _OF_THE_ENDING]
    run = replace(
        run,
        **{name: getattr(steps, name) for name in _OF_STEPS},
        facts=steps.facts | run.facts,
        metrics=steps.metrics | run.metrics,
        definitions=(*steps.definitions, *run.definitions),
        notes=(*run.notes, *notes),
        trace=steps.trace and run.trace and replace(steps.trace, label_sources=run.trace.label_sources),
    )
    return replace(result, run=run)
