"""Whether two configs that are held against each other did the same work."""

from collections.abc import Iterator

from benchlog import stats
from benchlog.model.facts import numeric_fact
from benchlog.model.labels import count
from benchlog.model.metrics import MEAN_LENGTHS
from benchlog.model.notes import Note, note
from benchlog.model.results import Config
from benchlog.model.traits import of_unit

_SAME = 0.1  # a judgement: a partial batch or a few dropped samples change the work by less
# The labels and facts that the work of a step depends on.
_OF_A_STEP = {
    "gpus": "Its GPU count is {}",
    "global_batch": "Its global batch is {}",
    "stated_samples": "Its global batch is {}",
    "batch_size": "Its batch is {}",
    "accumulation": "Its accumulation is {}",
    "seq_len": "Its sequence length is {}",
    "epoch_steps": "Its epochs have {} steps",
}


def _fact(config: Config, name: str) -> float | None:
    return stats.median_of_known(numeric_fact(run.facts, name) for run in config.used)


def _differ(one: float | None, other: float | None) -> bool:
    return bool(one and other and abs(one / other - 1) > _SAME)


def _stated(config: Config, name: str) -> float | None:
    return count(config.labels, name) or _fact(config, name)


def _difference_in_steps(base: Config, config: Config, whose: str) -> str:
    """Words why a step may be other work in one config than in the other, where the figures take it to be the same.

    Empty if nothing shows that.
    """
    counts_steps = of_unit(config.unit).may_differ_in_work or any(run.has_borrowed_work for run in base.used)
    if not counts_steps or config.traits.is_scored:
        return ""
    of_nodes = {} if "gpus" in config.labels and "gpus" in base.labels else {"nodes": "Its node count is {}"}
    for name, wording in (of_nodes | _OF_A_STEP).items():
        own, others = _stated(config, name), _stated(base, name)
        if _differ(own, others):
            return f"{wording.format(f'{own:,.0f}')} and {whose} {others:,.0f}"
    return ""


def have_unlike_steps(base: Config, config: Config) -> bool:
    return bool(_difference_in_steps(base, config, ""))


def assumed_work(config: Config) -> Iterator[Note]:
    """Says that a speedup by the time of whole runs takes them to do the same work."""
    if of_unit(config.unit).assumes_equal_work:
        yield note("equal-work", "The speedup is by each run's time, and assumes that all did the same work.")


def unlike_work(base: Config, config: Config, whose: str) -> Iterator[Note]:
    """Warns where two configs' steps, requests or messages differ in size. `whose` names the base, as in "OLD's"."""
    if difference := _difference_in_steps(base, config, whose):
        advice = "Give each its batch: the job's as gbsN in its name, or one GPU's as bsN."
        yield note("unlike-runs", f"{difference}, so a step may be other work.", config.used[0].path, advice=advice)
    largest, base_largest = _fact(config, "max_bytes"), _fact(base, "max_bytes")
    if _differ(largest, base_largest):
        seen = f"Its messages go up to {largest:,.0f} bytes, and {whose} to {base_largest:,.0f}."
        yield note("unlike-runs", seen, config.used[0].path)
    for side, fact in MEAN_LENGTHS.items():
        if not (length := _fact(config, fact)):
            continue
        base_length = _fact(base, fact)
        is_named_alike = config.labels.get(f"{side}_len") == base.labels.get(f"{side}_len")
        if is_named_alike and _differ(length, base_length):
            seen = f"Its requests averaged {length:,.0f} {side} tokens, and {whose} {base_length:,.0f}."
            yield note("unlike-runs", seen, config.used[0].path)
