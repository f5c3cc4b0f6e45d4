"""The score of repeated times to train: the mean without the fastest and the slowest."""

from collections.abc import Sequence

from benchlog.model.facts import numeric_fact
from benchlog.model.metrics import TIME_TO_TRAIN
from benchlog.model.notes import Note, note
from benchlog.model.results import Run
from benchlog.wording import counted


def _dropped_at_each_end(runs: Sequence[Run]) -> int:
    """How many runs the score leaves out at each end, or 0 for runs that are not scored."""
    counts = (numeric_fact(run.facts, "score_drops") or 0 for run in runs if run.traits.is_scored)
    return int(max(counts, default=0))


def _times(runs: Sequence[Run]) -> list[float]:
    timed = [run for run in runs if TIME_TO_TRAIN.name in run.metrics]
    return sorted(run.metrics[TIME_TO_TRAIN.name] * (numeric_fact(run.facts, "scaling_factor") or 1) for run in timed)


def counted_times(runs: Sequence[Run]) -> list[float]:
    """The times that make the score, if there is one. A run that did not converge counts as the slowest."""
    dropped = _dropped_at_each_end(runs)
    if not dropped:
        return []
    times = _times(runs)
    return times[dropped : max(0, len(runs) - dropped)] if len(runs) - len(times) <= dropped else []


def why_no_score(runs: Sequence[Run]) -> Note | None:
    dropped = _dropped_at_each_end(runs)
    if not dropped or counted_times(runs):
        return None
    if (failed := len(runs) - len(_times(runs))) > dropped:
        return note("no-score", f"{counted(failed, 'run')} did not converge, and the rule allows {dropped}.")
    return note("no-score", f"It has {counted(len(runs), 'run')}, and a score needs at least {2 * dropped + 1}.")
