"""Holding what was guessed from sibling names against what the logs and the user say."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.facts import Source
from benchlog.model.labels import Labels, count, only
from benchlog.model.naming import Refutation


class _Member(NamedTuple):
    """A run, with the labels that were guessed from its siblings and those that a stronger source states."""

    candidate: Candidate
    guessed: Labels
    stated: Labels
    """By the sources that outrank the siblings."""

    def differs_in(self, *names: str) -> bool:
        return any(self.stated.get(name, value) != value for name, value in only(self.guessed, names).items())


def _member(candidate: Candidate) -> _Member:
    chosen = candidate.facts.chosen()
    stated = {name: fact.value for name, fact in chosen.items() if fact.source < Source.SIBLINGS}
    return _Member(candidate, candidate.facts.of(Source.SIBLINGS), stated)


def _counts_requests(member: _Member) -> bool:
    """Whether the size was guessed from `n8` or `np8`, in a benchmark of inference."""
    guess = member.candidate.guess
    is_from_n = "nodes" in member.guessed or bool(guess and guess.rests_on_np)
    return is_from_n and not member.candidate.run.traits.n_may_count_nodes


def _have_other_nodes(family: Sequence[_Member]) -> bool:
    """Whether guessed nodes do not divide the GPUs that the logs state, or grow while those stay the same."""
    with_nodes = [one for one in family if "nodes" in one.guessed]
    alone = [one for one in with_nodes if "gpus" not in one.candidate.facts.of_path()]
    pairs = {(int(one.guessed["nodes"]), gpus) for one in alone if (gpus := count(one.stated, "gpus"))}
    stay_the_same = len(pairs) > 1 and len({gpus for _, gpus in pairs}) == 1
    return stay_the_same or any(gpus % nodes for nodes, gpus in pairs)


def refutations(candidates: Sequence[Candidate]) -> Iterator[Refutation]:
    """Finds the families whose guessed size or batch is contradicted by one of their logs, or by the user."""
    for name, family in stats.grouped((one.guess.family, _member(one)) for one in candidates if one.guess).items():
        if any(one.differs_in("gpus", "nodes") or _counts_requests(one) for one in family) or _have_other_nodes(family):
            yield Refutation(name, "size")
        if any(one.differs_in("batch_size", "global_batch") for one in family):
            yield Refutation(name, "batch")


def logged_gpus(candidates: Sequence[Candidate]) -> int | None:
    """The GPU count that a job's log states, or 0 if it states none, or several. None if it gives no figure."""
    measured = (one.facts for one in candidates if not one.run.is_stepless)
    stated = (
        facts.labels_of(Source.GUESS) | facts.labels_of(Source.HEADER) | facts.of(Source.RESULT) for facts in measured
    )
    counts = {count(own, "gpus") or 0 for own in stated}
    if not counts:
        return None
    return counts.pop() if len(counts) == 1 else 0


def has_unnamed_gpus(candidate: Candidate) -> bool:
    """Whether a run's GPU count is known, though its path gives none."""
    return "gpus" in candidate.run.labels and "gpus" not in candidate.facts.of_path()
