"""The files of a sweep that are no measurements of their own: its summaries and its warm-ups."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Sequence

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.files import uncompressed
from benchlog.model.facts import Source
from benchlog.model.labels import HOSTS
from benchlog.model.results import Run
from benchlog.model.skipping import REPEATS_OTHERS, WARM_UP, Skipped, SkipReason

_DECIMALS_IN_TEXT = 2  # vLLM prints so many of a figure that its JSON has in full
_NAME_OF_A_COPY = r"(?i)(?<![a-z])(?:all|summary|final|latest|combined|merged)(?![a-z])|\.pytorch\.json"


def is_named_a_copy(path: str) -> bool:
    return bool(re.search(_NAME_OF_A_COPY, os.path.basename(path)))


def without_warm_ups(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Skipped]]:
    """Leaves out the `warmup.json` that vLLM's sweep writes before its repeats, unless there is nothing else."""
    served = (one.run.path for one in candidates if one.run.traits.has_load)
    warm_ups = {path for path in served if uncompressed(os.path.basename(path)) == "warmup.json"}
    others = [one for one in candidates if one.run.path not in warm_ups]
    if not others:
        return list(candidates), []
    return others, [Skipped(path, SkipReason(WARM_UP)) for path in sorted(warm_ups)]


def _figure(run: Run) -> float | None:
    return run.throughput["sustained"] or run.latency_ms["mean"]


def _key(candidate: Candidate) -> Hashable:
    run = candidate.run
    return run.format, round(_figure(run) or 0, _DECIMALS_IN_TEXT), run.facts.get(HOSTS)


def _figures_beside(run: Run) -> dict[str, float]:
    return run.metrics | {name: ms for name, ms in run.latency_ms.items() if ms is not None}


def _agree(copy: Candidate, original: Candidate) -> bool:
    """Whether two results have the same value in each label and each figure that both state."""
    own, others = copy.facts.of(Source.RESULT), original.facts.of(Source.RESULT)
    figures, other_figures = _figures_beside(copy.run), _figures_beside(original.run)
    gaps = (abs(figures[name] - other_figures[name]) for name in figures.keys() & other_figures.keys())
    return (
        all(others.get(name, value) == value for name, value in own.items())
        and max(gaps, default=0) < 0.1**_DECIMALS_IN_TEXT
    )


def _repeats(copy: Candidate, original: Candidate) -> bool:
    """Whether a result with the same key lies in or under the copy's folder, and agrees with it."""
    folder = os.path.dirname(copy.run.path)
    is_near = not folder or original.run.path.startswith(folder + os.sep)
    return is_near and _agree(copy, original)


def without_summaries(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Skipped]]:
    """Leaves out each result that a smaller file has too, or one as small that is not named as a summary.

    Between equals, the more trusted format wins, as a tool's JSON does over its text.
    Also returns the files that held nothing but such copies.
    """
    results = [one for one in candidates if one.run.traits.is_taken_as_printed and _figure(one.run)]
    results = [one for one in results if not one.stated]  # those are in retold.py
    sizes = Counter(one.run.path for one in results)
    order = {one.run.path: (sizes[one.run.path], is_named_a_copy(one.run.path), one.trust) for one in results}
    copies = {}
    for alike in stats.grouped((_key(one), one) for one in results).values():
        least = min(order[one.run.path] for one in alike)
        for copy in (one for one in alike if order[one.run.path] > least):
            if any(order[one.run.path] < order[copy.run.path] and _repeats(copy, one) for one in alike):
                copies[id(copy)] = copy.run.path
    emptied = [path for path, count in Counter(copies.values()).items() if count == sizes[path]]
    skipped = [Skipped(path, SkipReason(REPEATS_OTHERS)) for path in emptied]
    return [one for one in candidates if id(one) not in copies], skipped
