"""A run's labels, from all the facts about it."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from benchlog.model import labels
from benchlog.model.facts import Fact, Facts, HeaderFacts, Source, numeric_fact
from benchlog.model.labels import Labels, Value
from benchlog.model.notes import Note, note
from benchlog.model.results import Run
from benchlog.settings import Settings


class Labelled(Struct, frozen=True):
    chosen: dict[str, Fact]
    labels: Labels
    repeat: str | None

    def source_of(self, name: str) -> Source | None:
        return self.chosen[name].source if name in self.chosen else None

    def is_given(self, name: str) -> bool:
        """Whether the user stated this label."""
        return self.source_of(name) in (Source.SET, Source.RULE)


def given_facts(settings: Settings, paths: Sequence[str]) -> Facts:
    """What the user says of the run with these paths."""
    return Facts.stating(Source.SET, settings.set) | Facts.stating(Source.RULE, settings.rule_labels(*paths))


def _are_gpus_taken_for_nodes(chosen: Mapping[str, Fact]) -> bool:
    """Whether the nodes are a guess that equals the header's GPUs, as where `n8` stands for 8 GPUs."""
    nodes, gpus = chosen.get("nodes"), chosen.get("gpus")
    if not nodes or not gpus:
        return False
    return (nodes.source, gpus.source) == (Source.SIBLINGS, Source.HEADER) and nodes.value == gpus.value


def label_run(facts: Facts, mark: str | None) -> Labelled:
    """Labels a run by its strongest facts. `mark` is its repeat, unless a fact gives one."""
    chosen = facts.chosen()
    if _are_gpus_taken_for_nodes(chosen):
        del chosen["nodes"]
    values = {name: fact.value for name, fact in chosen.items()}
    repeat = values.pop("repeat", mark)
    return Labelled(chosen, labels.completed(values), None if repeat is None else str(repeat))


def origins(chosen: Mapping[str, Fact]) -> dict[str, str]:
    return {name: fact.origin for name, fact in chosen.items()}


def overruled_words(facts: Facts, labelled: Labelled) -> str:
    """Joins the words and labels of a path that a stronger source, such as `--set`, has overruled."""
    said = facts.of_path() | facts.of(Source.WORDS)
    used = {name: fact.value for name, fact in labelled.chosen.items()}
    return "/".join(str(value) for name, value in said.items() if used.get(name) != value)


def _is_the_other_batch(named: Value, header: HeaderFacts, gpus: int) -> bool:
    """Whether the `bs256` of a name and the batch of its log are the job's and one device's, and so agree."""
    logged = numeric_fact(header, "batch_size") or 0
    of_the_job = (
        header.get("global_batch"),
        logged * gpus,
        logged * gpus * (numeric_fact(header, "accumulation") or 1),
    )
    return named in of_the_job or ("bare_batch" in header and named == logged / gpus)


def conflicts(facts: Facts, labelled: Labelled, file: str, *, is_in_steps: bool = False) -> Iterator[Note]:
    """Warns of each label in which the path and the log differ, unless the user has settled it.

    A figure in steps/s rests on no batch. There, a name's multiple of the log's batch is taken for the job's.
    """
    in_path, in_header = facts.of(Source.PATH), facts.labels_of(Source.HEADER)
    gpus = labels.count(labelled.labels, "gpus") or 1
    for name, value in (in_header | labels.without(facts.of(Source.FILE), ["model"])).items():
        named = in_path.get(name, value)
        if named == value or labelled.is_given(name) or labelled.source_of(name) is Source.ATTEMPT:
            continue
        if name not in ("batch_size", "global_batch") or name not in in_header:
            yield note(
                "label-conflict", f"The path says {name} {named}, which is used, but the log says {value}.", file
            )
        elif name == "batch_size" and is_in_steps and not int(named) % int(value):
            continue
        elif name == "global_batch" or not _is_the_other_batch(named, facts.of(Source.HEADER), gpus):
            seen = f"The path says {name} {named}, but the log says {value}, which the figures rest on."
            yield note("label-conflict", seen, file)


def with_labels(run: Run, added: Mapping[str, Fact]) -> Run:
    """Gives a finished run more labels."""
    values = {name: fact.value for name, fact in added.items()}
    trace = run.trace and replace(run.trace, label_sources=run.trace.label_sources | origins(added))
    measured = (*run.measured_labels, *(name for name, fact in added.items() if fact.source is Source.MEASURED))
    return replace(run, labels=labels.completed(run.labels | values), trace=trace, measured_labels=measured)
