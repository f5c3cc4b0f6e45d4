"""The notes of a run whose figures rest on a guess."""

from collections.abc import Iterator

from benchlog import units
from benchlog.analyze.measure.measurement import Measured
from benchlog.analyze.runs.labelling import Labelled
from benchlog.model import labels
from benchlog.model.facts import Source
from benchlog.model.naming import Guess
from benchlog.model.notes import Note, note
from benchlog.model.readings import Reading
from benchlog.model.traits import of_unit

_MOST_TFLOPS = 10_000  # a B200 peaks at 9,000 in dense FP4, and training reaches half of a peak
_SUGGESTED_BY = {Source.GUESS: "the log only suggests", Source.SIBLINGS: "the names only suggest"}
_WORK_OF_THE_JOB = {"samples_per_update", "tokens_per_step", "stated_tokens"}


def _guessed_factor(labelled: Labelled, measured: Measured, lead: Reading) -> str | None:
    """Names the label that the figure was multiplied by, such as `gpus`, if its value is only a guess."""
    is_from_work = measured.measured_by != "rate" and of_unit(measured.scale.unit).counts_work
    is_from_work &= lead.traits.runs_a_model and (not lead.traits.is_home_made or lead.meaning.unit == units.STEPS)
    is_from_work &= all(records.work is None for records in lead.ranks)
    factors = []
    if is_from_work and "global_batch" in labelled.labels:
        factors = ["global_batch"]
    elif is_from_work and not lead.facts.of(Source.HEADER).keys() & _WORK_OF_THE_JOB:
        factors = ["gpus", "batch_size"]
    if measured.scale.workers != 1:
        factors.insert(0, "gpus")
    return next((name for name in factors if labelled.source_of(name) in _SUGGESTED_BY), None)


def _are_gpus_of_two_batches(labelled: Labelled, lead: Reading) -> bool:
    """Whether several GPUs were worked out from the batches, in a log that states no accumulation."""
    is_guessed = labelled.source_of("gpus") is Source.GUESS and labelled.labels["gpus"] != 1
    return is_guessed and bool(lead.facts.number("device_batch")) and not lead.facts.number("accumulation")


def notes_on_guesses(labelled: Labelled, measured: Measured, lead: Reading, guess: Guess | None) -> Iterator[Note]:
    path = lead.source.path
    if name := _guessed_factor(labelled, measured, lead):
        fact = labelled.chosen[name]
        factor = f"a count of {fact.value} GPUs" if name == "gpus" else f"a {labels.spoken(name)} of {fact.value}"
        seen = f"The figure rests on {factor}, which {_SUGGESTED_BY[fact.source]}."
        flag = "--layout" if fact.source is Source.SIBLINGS else f"--set {name}=N"
        yield note("unconfirmed", seen, path, advice=f"Settle it with {flag}.")
    elif _are_gpus_of_two_batches(labelled, lead):
        seen = "Its GPU count is the job's batch over one device's, which accumulation would give too."
        yield note("unconfirmed", seen, path, advice="Settle it with --set gpus=N or --layout.")
    elif guess and guess.is_doubtful and labelled.source_of("gpus") is Source.SIBLINGS:
        seen = "The GPU count is the product of the parallelisms in the name, which may leave out replicas."
        yield note("unconfirmed", seen, path, advice="Settle it with --layout.")
    if guess and guess.layout:
        product = "with the parallelisms' product as the GPUs" if guess.is_product else "by their siblings"
        yield note("guessed", f"Names were read as {guess.layout} {product}.")


def doubt_of_flops(lead: Reading, tflops: float | None, mfu: float | None) -> Note | None:
    if tflops and tflops > _MOST_TFLOPS:
        return note("impossible-flops", f"The log gives {tflops:,.0f} TFLOP/s for each device.", lead.source.path)
    if mfu and (device := lead.facts.of(Source.HEADER).get("assumed_peak")):
        seen = f"The log does not know this device's peak, so its MFU of {mfu:.0%} rests on the {device}'s."
        return note("assumed-peak", seen, lead.source.path)
    if mfu and mfu > 1:
        return note("impossible-mfu", f"The log gives an MFU of {mfu:.0%}.", lead.source.path)
    return None
