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
from benchlog.model.skipping import REPEATS_OTHERS, WARM_UP, Skipped, SkipReason

_NAME_OF_A_COPY = r"(?i)(?<![a-z])(?:all|summary|final|latest|combined|merged)(?![a-z])"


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


def _key(candidate: Candidate) -> Hashable:
    run = candidate.run
    return run.throughput["sustained"], run.facts.get(HOSTS), *candidate.facts.of(Source.RESULT).items()


def _repeats(copy: Candidate, original: Candidate) -> bool:
    """Whether a result with the same key lies in or under the copy's folder, and agrees in each metric of both."""
    folder = os.path.dirname(copy.run.path)
    is_near = not folder or original.run.path.startswith(folder + os.sep)
    return is_near and all(original.run.metrics.get(name, value) == value for name, value in copy.run.metrics.items())


def without_summaries(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Skipped]]:
    """Leaves out each result that a smaller file has too, or one as small that is not named as a summary.

    Also returns the files that held nothing but such copies.
    """
    results = [one for one in candidates if one.run.traits.is_taken_as_printed and one.run.figure("sustained")]
    results = [one for one in results if not one.stated]  # those are in retold.py
    sizes = Counter(one.run.path for one in results)
    order = {path: (size, is_named_a_copy(path)) for path, size in sizes.items()}
    copies = {}
    for alike in stats.grouped((_key(one), one) for one in results).values():
        least = min(order[one.run.path] for one in alike)
        for copy in (one for one in alike if order[one.run.path] > least):
            if any(order[one.run.path] < order[copy.run.path] and _repeats(copy, one) for one in alike):
                copies[id(copy)] = copy.run.path
    emptied = [path for path, count in Counter(copies.values()).items() if count == sizes[path]]
    skipped = [Skipped(path, SkipReason(REPEATS_OTHERS)) for path in emptied]
    return [one for one in candidates if id(one) not in copies], skipped
