"""Holding what was guessed from sibling names against what the logs and the user say."""

from collections.abc import Iterator, Sequence

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.facts import Facts, Source
from benchlog.model.labels import count
from benchlog.model.naming import Refutation


def _stated(facts: Facts, name: str) -> int | None:
    """A count from a source that outranks the siblings."""
    fact = facts.chosen().get(name)
    return count({name: fact.value}, name) if fact and fact.source < Source.SIBLINGS else None


def _differs(facts: Facts, *names: str) -> bool:
    guessed = facts.of(Source.SIBLINGS)
    return any(_stated(facts, name) not in (None, guessed[name]) for name in names if name in guessed)


def _have_other_nodes(family: Sequence[Candidate]) -> bool:
    """Whether guessed nodes do not divide the GPUs that the logs state, or grow while those stay the same."""
    guessed = [one for one in family if "nodes" in one.facts.of(Source.SIBLINGS)]
    if any(one.run.kind in ("serving", "inference") for one in guessed):  # there, n counts requests or tokens
        return True
    alone = [one.facts for one in guessed if "gpus" not in one.facts.of(Source.SIBLINGS) | one.facts.of(Source.PATH)]
    pairs = {(facts.of(Source.SIBLINGS)["nodes"], gpus) for facts in alone if (gpus := _stated(facts, "gpus"))}
    stay_the_same = len(pairs) > 1 and len({gpus for _, gpus in pairs}) == 1
    return stay_the_same or any(gpus % nodes for nodes, gpus in pairs)


def refutations(candidates: Sequence[Candidate]) -> Iterator[Refutation]:
    for number, family in stats.grouped((one.guess.family, one) for one in candidates if one.guess).items():
        if any(_differs(one.facts, "gpus", "nodes") for one in family) or _have_other_nodes(family):
            yield Refutation(number, "size")
        if any(_differs(one.facts, "batch_size", "global_batch") for one in family):
            yield Refutation(number, "batch")
