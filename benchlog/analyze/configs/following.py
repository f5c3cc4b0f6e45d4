"""Labels that follow the size of a run, as a batch that halves when the GPUs double, and so keep no series apart."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline
from benchlog.model import labels
from benchlog.model.labels import Labels, Value, count
from benchlog.model.results import Config, figure_kind

# The labels that people change along with the GPU count.
_FOLLOWERS = ("batch_size", "accumulation", "tp", "pp", "cp", "ep", "ranks", "ranks_per_node")
_MOST_AT_ONCE = 2  # a judgement, such as the batch and `tp`. With more labels, some rule fits by chance


class _Way(NamedTuple):
    """How a label follows a count: in proportion to it (power 1), or inversely (power -1), as 256 ÷ GPUs does."""

    leader: str
    power: int


_WAYS = [_Way(name, power) for name in ("GPUs", "nodes", "GPUs per node") for power in (1, -1)]
_Relation = Mapping[str, _Way]
"""How each following label follows. The other labels stay the same."""


def _counts(config: Config) -> dict[str, int | None]:
    gpus, nodes = count(config.labels, "gpus"), count(config.labels, "nodes")
    return {"GPUs": gpus, "nodes": nodes, "GPUs per node": gpus // nodes if gpus and nodes else None}


def _formula(config: Config, name: str, way: _Way) -> str | None:
    """Words a label by the count that it follows: `256 ÷ GPUs`."""
    value, size = count(config.labels, name), _counts(config)[way.leader]
    if not value or not size:
        return None
    return f"{Fraction(value, size)} × {way.leader}" if way.power == 1 else f"{value * size} ÷ {way.leader}"


def follows(config: Config, name: str, formula: Value) -> bool:
    """Whether a config's label is what a series' formula gives at its size."""
    return any(_formula(config, name, way) == formula for way in _WAYS)


def _relations(names: Sequence[str]) -> Iterator[_Relation]:
    for amount in range(1, _MOST_AT_ONCE + 1):
        for chosen in combinations(names, amount):
            yield from (dict(zip(chosen, ways, strict=True)) for ways in product(_WAYS, repeat=amount))


def _in_series(
    group: Mapping[int, Config], names: Sequence[str], relation: _Relation, least_sizes: int = 2
) -> dict[int, Labels]:
    """Finds the configs that form a series if their labels follow this relation, and gives those labels' formulas."""
    formulas = {}
    for index, config in group.items():
        own = {name: formula for name, way in relation.items() if (formula := _formula(config, name, way))}
        if len(own) == len(relation):
            formulas[index] = labels.only(config.labels, names) | own
    series = stats.grouped((tuple(own.items()), index) for index, own in formulas.items()).values()
    scaled = (one for one in series if len({group[index].labels["topology"] for index in one}) >= least_sizes)
    return {index: labels.only(formulas[index], relation) for one in scaled for index in one}


def _without(group: Mapping[int, Config], indices: Collection[int]) -> dict[int, Config]:
    return {index: config for index, config in group.items() if index not in indices}


def _one_by_one(group: Mapping[int, Config], names: Sequence[str], least_sizes: int) -> dict[int, Labels]:
    """Tries the relations in turn, each on the configs that no earlier one has put in a series."""
    result: dict[int, Labels] = {}
    for relation in _relations(names):
        result |= _in_series(_without(group, result), names, relation, least_sizes)
    return result


def _following(group: Mapping[int, Config], free: Sequence[str]) -> dict[int, Labels]:
    """Finds the labels that follow the size in a group of configs.

    One relation for the whole group is tried first. Failing that, only configs with no plain series may follow one. Any
    two points lie on some line, so series of two count only if they leave no config alone.
    """
    varying = labels.differing(config.labels for config in group.values())
    names = [name for name in varying if name not in free]
    if not names or "topology" not in varying:
        return {}
    alone = _without(group, _in_series(group, names, {}))
    if not alone:
        return {}
    for relation in _relations(names):
        if len(whole := _in_series(group, names, relation)) == len(group):
            return whole
    in_long_series = _one_by_one(alone, names, least_sizes=3)
    others = _without(alone, in_long_series)
    in_pairs = _one_by_one(others, names, least_sizes=2)
    return in_long_series | (in_pairs if len(in_pairs) == len(others) else {})


def _group_of(config: Config, baseline: Baseline) -> Hashable:
    fixed = labels.without(config.labels, baseline.free_in(config))
    others = ((name, None if name in _FOLLOWERS else value) for name, value in fixed.items())
    return *others, figure_kind(config), labels.axis(config.labels)


def _without_size(config: Config) -> str:
    """Words a submitted system without its GPU count: `A100x8_TRT` is `A100xN_TRT`."""
    gpus = config.labels.get("gpus")
    return re.sub(rf"(?<=x){gpus}(?!\d)|(?<!\d){gpus}(?=x)", "N", str(config.members[0].facts.get("system", "")))


def _systems(configs: Sequence[Config], baseline: Baseline) -> Iterator[tuple[int, Labels]]:
    """Where a submitter has several systems of one size, those whose names differ only in the size form a series."""
    free = (*baseline.free, "system")
    entries = ((index, config) for index, config in enumerate(configs) if config.traits.has_scenarios)
    alike = stats.grouped((tuple(labels.without(config.labels, free).items()), index) for index, config in entries)
    for indices in alike.values():
        if any("system" in configs[index].labels for index in indices):
            for index in indices:
                yield index, {"system": _without_size(configs[index])}


def with_following(configs: Sequence[Config], baseline: Baseline) -> list[Config]:
    """Marks the labels of each config that follow its size."""
    placed = (
        (index, config)
        for index, config in enumerate(configs)
        if baseline.figure(config) and baseline.can_place(config)
    )
    groups = stats.grouped((_group_of(config, baseline), (index, config)) for index, config in placed)
    found = dict(_systems(configs, baseline))
    for group in groups.values():
        found |= _following(dict(group), baseline.free_in(group[0][1]))
    return [
        replace(config, following=found[index]) if index in found else config for index, config in enumerate(configs)
    ]
