"""Repeats that left no figure, and that only their names tie to the others."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.facts import Source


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
    return [one for one in stepless if (known := marks.get(_series_of_repeats(one))) and one.marks not in known]
