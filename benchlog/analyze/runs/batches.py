"""The batches that a run's figures rest on, where its name and its log both give one. The log wins."""

from msgspec.structs import replace

from benchlog.analyze.measure.work import RateContext, samples_by_factors
from benchlog.analyze.runs.labelling import Labelled
from benchlog.model import labels
from benchlog.model.facts import STATED_BATCHES, HeaderFacts, Source
from benchlog.model.labels import Labels, count
from benchlog.model.notes import Note, note

# The facts of a header that a label replaces, where the user or a result gives that label.
_STATING = {
    "batch_size": ("batch_size", *STATED_BATCHES),
    "global_batch": ("global_batch", "stated_samples"),
    "accumulation": ("accumulation",),
}
_OF_THE_LOG = (Source.HEADER, Source.ATTEMPT)  # a label from these restates the header, and so settles nothing


def _facts_in_force(header: HeaderFacts, labelled: Labelled) -> HeaderFacts:
    """Leaves out what the header says of a batch that the user has settled."""
    settled = (name for name in _STATING if (labelled.source_of(name) or Source.PATH) < Source.ATTEMPT)
    overruled = {fact for name in settled for fact in _STATING[name]}
    return {name: value for name, value in header.items() if name not in overruled}


def _labels_for_work(labelled: Labelled, header: HeaderFacts) -> Labels:
    """Puts the log's batches in place of the name's.

    A bare `batch_size` counts as one device's only where the name says the same, or that × the GPUs.
    """
    own = labelled.labels | {
        name: value for name in ("batch_size", "global_batch") if isinstance(value := header.get(name), int)
    }
    if not isinstance(bare := header.get("bare_batch"), int):
        return own
    named = count(labelled.labels, "batch_size") if labelled.source_of("batch_size") not in _OF_THE_LOG else None
    if named and max(named, bare) in (min(named, bare), min(named, bare) * (count(own, "gpus") or 1)):
        return own | {"batch_size": min(named, bare)}
    return labels.without(own, ["batch_size"])


def with_logged_batches(context: RateContext, labelled: Labelled, file: str) -> tuple[RateContext, Note | None]:
    """Puts what the log states of its batches in force. The note is for a name's global batch that they rule out."""
    if context.facts.keys().isdisjoint(_STATING):
        return context, None
    facts = _facts_in_force(context.facts, labelled)
    context = replace(context, facts=facts, labels=_labels_for_work(labelled, facts))
    named, logged = count(context.labels, "global_batch"), samples_by_factors(context)
    if labelled.source_of("global_batch") is not Source.PATH or logged in (None, named):
        return context, None
    seen = f"The path says global_batch {named}, but the log's batch and accumulation give {logged}, which is used."
    return replace(context, labels=labels.without(context.labels, ["global_batch"])), note("label-conflict", seen, file)
