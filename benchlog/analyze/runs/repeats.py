"""Repeats that left no figure, and that only their names tie to the others."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.facts import Source
from benchlog.model.results import Run


def _path_without_mark(run: Run) -> str:
    """Spells a path as those of its repeats: vLLM's `run=2.failure.json` and `run=0.json` both give `run=*.json`."""
    before, mark, after = run.path.rpartition(run.repeat) if run.repeat else ("", "", "")
    return f"{before}*{after.replace('.failure.', '.')}" if mark else ""


def _results_by_path(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """Groups a benchmark's results with their repeats. Their labels are in the content, which a broken one lacks."""
    results = (run for run in runs if run.traits.is_taken_as_printed and not run.traits.is_home_made)
    return stats.grouped((path, run) for run in results if (path := _path_without_mark(run)))


def _series_of_repeats(candidate: Candidate) -> Hashable:
    name = re.sub(r"\d+", "", os.path.basename(candidate.run.path)).removesuffix(".gz")
    return *candidate.facts.of_path().items(), *candidate.facts.of(Source.WORDS).items(), name


def broken_repeats(stepless: Sequence[Candidate], measured: Sequence[Candidate]) -> list[Candidate]:
    """Finds the files without steps that are named as one more repeat of a run: `run3.log` beside `run2.log`."""
    if not stepless:
        return []
    marks = defaultdict(set)
    for candidate in measured:
        if candidate.marks:
            marks[_series_of_repeats(candidate)].add(candidate.marks)
    results = _results_by_path(candidate.run for candidate in measured)

    def is_one_more(candidate: Candidate) -> bool:
        known = marks.get(_series_of_repeats(candidate))
        return bool(known and candidate.marks not in known) or _path_without_mark(candidate.run) in results

    return list(filter(is_one_more, stepless))


def with_labels_of_repeats(runs: Sequence[Run]) -> list[Run]:
    """Gives a repeat that left no result the labels of those that did, if they all have the same."""
    results = _results_by_path(runs)

    def labelled(run: Run) -> Run:
        repeats = results[_path_without_mark(run)] if run.is_stepless else []
        agree = repeats and all(repeat.labels == repeats[0].labels for repeat in repeats)
        return replace(run, labels=repeats[0].labels) if agree else run

    return list(map(labelled, runs))
