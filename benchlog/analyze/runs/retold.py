"""Results that tell again of a run beside or below them, as the Trainer's `all_results.json` and state do."""

import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from benchlog import agreement, stats, units
from benchlog.analyze.runs.assembly import Candidate
from benchlog.analyze.runs.side_files import folder_of, folders_above
from benchlog.analyze.runs.summaries import is_named_a_copy
from benchlog.model import labels
from benchlog.model.facts import Source
from benchlog.model.labels import Labels
from benchlog.model.readings import StatedFigure
from benchlog.model.skipping import REPEATS_OTHERS, Skipped, SkipReason
from benchlog.model.traits import of_unit

_LEAST_TICKS = 100  # three digits. With fewer, the figures of two runs are often equal by chance
_ERROR_OF_ARITHMETIC = 1e-12  # the mean of one value may differ from it in the last bits


def _figures_of(candidate: Candidate) -> Iterable[StatedFigure]:
    if candidate.stated:
        return candidate.stated.figures
    run = candidate.run
    rates = (StatedFigure(False, value) for name in ("sustained", "mean", "median") if (value := run.throughput[name]))
    times = (StatedFigure(True, value / 1000) for name in ("mean", "p50") if (value := run.latency_ms[name]))
    reported = (StatedFigure(bool(re.search("time|duration", name)), value) for name, value in run.reported.items())
    return {*rates, *times, *reported}


def _stated_of(candidate: Candidate) -> Labels:
    """What is certain of a run, whatever its file is called: its counts, and a result's own labels and settings."""
    own = candidate.facts.of(Source.SETTING) | candidate.facts.of(Source.RESULT)
    return own | labels.only(candidate.run.labels, labels.FROM_HEADER)


def _contradict(one: Candidate, other: Candidate) -> bool:
    own, others = _stated_of(one), _stated_of(other)
    return any(value and (own.get(name) or value) != value for name, value in others.items())


class _Figures:
    """The figures of all runs, in order, by each folder that holds the run."""

    def __init__(self, candidates: Sequence[Candidate], folders: set[str]) -> None:
        self._by_folder: dict[str, list[tuple[bool, float, int]]] = defaultdict(list)
        for index, candidate in enumerate(candidates):
            for folder in folders.intersection(folders_above(candidate.run)):
                self._by_folder[folder] += ((one.is_time, one.value, index) for one in _figures_of(candidate))
        for figures in self._by_folder.values():
            figures.sort()

    def equal_to(self, result: Candidate) -> Iterator[int]:
        """Finds the runs with a figure that is one of this result's, as far as that has digits."""
        figures = self._by_folder[folder_of(result.run)]
        for is_time, value, last_digit in result.stated.figures if result.stated else ():
            if value >= _LEAST_TICKS * last_digit:
                error = max(last_digit / 2, _ERROR_OF_ARITHMETIC * value)
                start, stop = (bisect_left(figures, (is_time, end)) for end in (value - error, value + error))
                yield from (index for *_, index in figures[start:stop])


class _Originality(NamedTuple):
    """Sorts first the account that is kept: a log, then a known format's result, the smaller file and the deeper."""

    is_result: bool
    is_home_made: bool
    runs_in_file: int
    shallowness: int
    is_named_a_copy: bool
    path: str


def _originality(candidate: Candidate, sizes: Counter[str]) -> _Originality:
    path = candidate.run.path
    return _Originality(
        is_result=bool(candidate.stated),
        is_home_made=candidate.run.traits.is_home_made,
        runs_in_file=sizes[path],
        shallowness=-path.count(os.sep),
        is_named_a_copy=is_named_a_copy(path),
        path=path,
    )


def _may_repeat(copy: Candidate, original: Candidate, sizes: Counter[str]) -> bool:
    """Whether a result may be the copy of a run with an equal figure. Files that one script wrote alike are none."""
    own, others = _originality(copy, sizes), _originality(original, sizes)
    if copy.stated and copy.stated.is_chosen and not (original.stated and original.stated.is_chosen):
        return False
    is_sibling = copy.stated and original.stated and copy.stated.shape == original.stated.shape
    is_alike = own.runs_in_file == others.runs_in_file and own.is_named_a_copy == others.is_named_a_copy
    return others < own and not (is_sibling and is_alike) and not _contradict(copy, original)


def _agrees(candidate: Candidate, log: Candidate) -> bool:
    """Whether a result fits a log's run: in its rate, or else in its step time, or else in its whole time."""
    result, run = candidate.run, log.run
    rate, logs_rate = result.figure("sustained") or 0, run.figure("sustained")
    if _contradict(candidate, log) or not logs_rate:
        return False
    if units.kind(result.unit) == units.kind(run.unit) or result.unit == units.ITEMS:
        return agreement.is_near(rate / logs_rate)
    own_ms, logs_ms = result.latency_ms["mean"], run.latency_ms["mean"]
    if not own_ms or not logs_ms:
        return False
    if of_unit(result.unit).times_steps:
        return agreement.is_near(own_ms / logs_ms)
    return agreement.LEAST_SHARE_IN_STEPS <= log.length.last_step * logs_ms / own_ms <= 1 + agreement.TOLERANCE


def _is_a_log(candidate: Candidate) -> bool:
    return not candidate.stated and not candidate.run.traits.is_home_made


def _beside_their_log(candidates: Sequence[Candidate]) -> Iterator[int]:
    """Finds each result that is the only one in its folder, and agrees with the only log there."""
    by_folder = stats.grouped((folder_of(one.run), index) for index, one in enumerate(candidates))
    for indices in by_folder.values():
        results = [index for index in indices if (stated := candidates[index].stated) and not stated.is_chosen]
        logs = [candidates[index] for index in indices if _is_a_log(candidates[index])]
        if len(results) == len(logs) == 1 and _agrees(candidates[results[0]], logs[0]):
            yield results[0]


def _with_equal_figures(candidates: Sequence[Candidate]) -> set[int]:
    """Finds the results that have a figure of another run.

    Two tables may share a row, such as their baseline, so one table repeats another only as a whole.
    """
    sizes = Counter(one.run.path for one in candidates)
    results = [(index, one) for index, one in enumerate(candidates) if one.stated]
    figures = _Figures(candidates, {folder_of(one.run) for _, one in results})
    copies: set[int] = set()
    shared_rows: set[int] = set()
    for index, result in results:
        others = (candidates[other] for other in figures.equal_to(result))
        originals = (one for one in others if one.run.path != result.run.path and _may_repeat(result, one, sizes))
        if original := next(originals, None):
            (shared_rows if original.stated and sizes[original.run.path] > 1 else copies).add(index)
    by_file = stats.grouped((one.run.path, index) for index, one in results)
    found = copies | shared_rows
    return copies.union(*(own for own in by_file.values() if found.issuperset(own)))


def _is_corrected(candidate: Candidate) -> bool:
    return any(note.code in ("corrected", "resumed") for note in candidate.run.notes)


def _overruled(candidates: Sequence[Candidate]) -> Iterator[int]:
    """Finds the logs with only a closing figure, where a result repeats that figure and knows it to be wrong."""
    results = [one for one in candidates if one.stated and _is_corrected(one)]
    if not results:
        return
    figures = _Figures(candidates, {folder_of(one.run) for one in results})
    for result in results:
        for index in figures.equal_to(result):
            log = candidates[index]
            is_as_printed = _is_a_log(log) and log.run.basis == "summary" and not _is_corrected(log)
            if is_as_printed and not _contradict(result, log):
                yield index


def _without_blanks_of_copies(kept: Sequence[Candidate], everything: Sequence[Candidate]) -> list[Candidate]:
    """Leaves out the empty rows of a table whose other rows all repeat other runs."""
    with_copies = {one.run.path for one in everything if one.stated} - {one.run.path for one in kept if one.stated}
    return [one for one in kept if one.run.status != "empty" or one.run.path not in with_copies]


def without_retold(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Skipped]]:
    """Leaves out each result that repeats another run. Also returns the files that held nothing else."""
    if not any(one.stated for one in candidates) or len({one.run.path for one in candidates}) < 2:
        return list(candidates), []
    kept = list(candidates)
    for find_copies in (_overruled, _with_equal_figures, _beside_their_log):
        copies = set(find_copies(kept))
        kept = [one for index, one in enumerate(kept) if index not in copies]
    kept = _without_blanks_of_copies(kept, candidates)
    emptied = {one.run.path for one in candidates} - {one.run.path for one in kept}
    return kept, [Skipped(path, SkipReason(REPEATS_OTHERS)) for path in sorted(emptied)]
