"""The runs of all jobs and saved results together, each once and with labels that tell them apart."""

import os
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from benchlog.analyze.runs.assembly import Candidate
from benchlog.analyze.runs.disambiguate import disambiguate_labels, with_fields_as_facts
from benchlog.analyze.runs.hosts import with_hosts_from_names
from benchlog.analyze.runs.jobs import Outcomes
from benchlog.analyze.runs.labelling import given_facts, label_run
from benchlog.analyze.runs.repeats import broken_repeats, with_labels_of_repeats
from benchlog.analyze.runs.retold import without_retold
from benchlog.analyze.runs.same_run import distance
from benchlog.analyze.runs.side_files import with_side_files
from benchlog.analyze.runs.summaries import without_summaries, without_warm_ups
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.facts import Facts, Source
from benchlog.model.results import Run
from benchlog.model.skipping import Skipped
from benchlog.settings import Options, Settings
from benchlog.store.load import Saved
from benchlog.store.method import READ_AGAIN, check_unchanged


def _without_files_beside(outcomes: Outcomes) -> Outcomes:
    """Forgets the files that only describe a result, as `scaling.json` does. They are neither skipped nor runs."""
    used = {path for candidate in outcomes.candidates for path in candidate.files_beside}
    if not used:
        return outcomes
    return Outcomes(
        candidates=[one for one in outcomes.candidates if os.path.abspath(one.run.path) not in used],
        skipped=[entry for entry in outcomes.skipped if os.path.abspath(entry.path) not in used],
        possible_repeats=[one for one in outcomes.possible_repeats if os.path.abspath(one.run.path) not in used],
    )


def runs_of_logs(outcomes: Outcomes, settings: Settings) -> tuple[list[Run], list[Skipped]]:
    """Holds the candidates of all jobs against each other. Also returns the files that are no part of a run."""
    outcomes = _without_files_beside(outcomes)
    candidates, warm_ups = without_warm_ups(outcomes.candidates)
    candidates, summaries = without_summaries(candidates)
    candidates, retold = without_retold(with_side_files(candidates))
    repeats = broken_repeats(outcomes.possible_repeats, candidates)
    their_files = {file for candidate in repeats for file in candidate.run.files}
    skipped = [entry for entry in outcomes.skipped if entry.path not in their_files]
    candidates, skipped = with_hosts_from_names([*candidates, *repeats], skipped)
    wanted = {*settings.named_labels(), *settings.where, *settings.ignore}
    runs = disambiguate_labels([with_fields_as_facts(one, wanted) for one in candidates])
    return with_labels_of_repeats(runs), [*skipped, *warm_ups, *summaries, *retold]


def _relabelled(run: Run, asked: Settings, document: Saved) -> Run:
    facts = given_facts(asked, [run.path, *run.files]) | Facts.stating(Source.FILE, run.labels)
    labelled = label_run(facts, run.repeat)
    for name in labels.FROM_HEADER:
        if labelled.labels.get(name) != run.labels.get(name):
            raise BenchlogError(f"{document.path} holds finished figures, and {name} would change them. {READ_AGAIN}")
    return replace(run, labels=labelled.labels, repeat=labelled.repeat)


def _key_of_copies(run: Run) -> Hashable:
    """A key that a run shares with its saved copies.

    A copy may lie in another folder if its figures are enough to know it by.
    """
    name = os.path.basename(run.path) if run.throughput["stdev"] else os.path.normpath(run.path)
    return name, run.repeat, run.window.records, *run.throughput.values()


def with_saved(runs: Sequence[Run], documents: Sequence[Saved], options: Options) -> list[Run]:
    """Adds the saved runs, with the labels that `options` give. A run given twice counts once, as it was saved."""
    if not documents:
        return list(runs)
    saved: dict[Hashable, list[Run]] = defaultdict(list)

    def is_new(run: Run) -> bool:
        earlier = saved.get(_key_of_copies(run), [])
        return all(distance(Candidate(run), Candidate(other), "copy") is None for other in earlier)

    for document in documents:
        check_unchanged(document, options)
        relabelled = [_relabelled(run, Settings(**options), document) for run in document.runs]
        for run in list(filter(is_new, relabelled)):
            saved[_key_of_copies(run)].append(run)
    return [*filter(is_new, runs), *(run for alike in saved.values() for run in alike)]
