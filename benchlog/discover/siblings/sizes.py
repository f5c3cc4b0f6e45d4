"""Giving each path the nodes, the GPUs and the device that its family shows."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.discover.siblings.counting import (
    CountColumn,
    CountValues,
    Plan,
    are_consecutive,
    is_ladder_of_sizes,
    is_usual_size,
    plan_of,
)
from benchlog.discover.siblings.fields import BESIDE_DEVICE, DEGREES, SETTING, are_neighbours
from benchlog.discover.siblings.paths import IN_PARENT, CountAt, Family, SplitPath, stated_gpus
from benchlog.model.labels import typed

_LETTERS = {"n#", "g#"}


class _Decided(NamedTuple):
    family: Family
    heads: list[CountColumn]
    rows: set[CountValues]
    """The values of the counts that the plan rests on, a row for each path."""
    plan: Plan


def _follows_a_setting(path: SplitPath, position: int) -> bool:
    depth, count = path.counts[position]
    word = re.search(r"([a-z]+)[=_-]$", path.names[depth][: count.span[0]].lower())
    return bool(word and SETTING.fullmatch(word[1]))


def _take_rivals(family: Family) -> None:
    """Where a key stands between two numbers, as in `resnet_50_gpus_4`, takes the second if only that can be a size.

    The first cannot where a setting owns it, as in `epochs_8_gpus_2`.
    """
    for position in range(len(family[0].counts)):
        counts = [path.counts[position].field for path in family]
        rivals = [count.rival for count in counts if count.rival]
        if len(rivals) < len(counts) or family[0].counts[position].depth == IN_PARENT:
            continue
        own, others = {count.value for count in counts}, {rival.value for rival in rivals}
        may_be_repeats = are_consecutive(others) and all(map(is_usual_size, own))
        is_first_ruled_out = _follows_a_setting(family[0], position) or not (is_ladder_of_sizes(own) or may_be_repeats)
        if is_ladder_of_sizes(others) and is_first_ruled_out:
            for path, rival in zip(family, rivals, strict=True):
                found = CountAt(path.counts[position].depth, rival)
                path.counts = (*path.counts[:position], found, *path.counts[position + 1 :])


def _take_device_numbers(family: Family) -> None:
    """Labels `gpu1` as a device's number, and no count, where a sibling says `gpu0`."""
    for column in zip(*(path.counts for path in family), strict=True):
        counts = [found.field for found in column]
        if counts[0].key == "gpu#" and any(one.is_explicit for one in counts) and not all(one.value for one in counts):
            for path, (depth, count) in zip(family, column, strict=True):
                path.labels["gpu_id"] = count.digits
                path.take(depth, count.span, {"gpu_id": count.place})


def _is_beside(path: SplitPath, found: CountAt) -> bool:
    if found.field.key.lower() in _LETTERS and {count.key.lower() for _, count in path.counts} >= _LETTERS:
        return True
    others = [other.field for other in path.counts if other.depth == found.depth != IN_PARENT and other != found]
    sizes = [other for other in others if other.label in ("gpus", "nodes") and other.key != "w#"]
    return any(are_neighbours(path.names[found.depth], found.field, other) for other in sizes)


def _heads(family: Family, *, has_known_device: bool) -> list[CountColumn]:
    heads = []
    for position, column in enumerate(zip(*(path.counts for path in family), strict=True)):
        counts = [found.field for found in column]
        head = CountColumn(
            position,
            counts[0].label,
            counts[0].key,
            is_explicit=all(count.is_explicit for count in counts),
            is_beside=_is_beside(family[0], column[0]),
            is_padded=any(count.digits.startswith("0") for count in counts),
            is_device=has_known_device and counts[0].key in BESIDE_DEVICE and all(count.device for count in counts),
        )
        heads.append(head)
    return heads


def _row(path: SplitPath) -> CountValues:
    return tuple(found.field.value for found in path.counts)


def _labels_of_fields(plan: Plan, heads: Sequence[CountColumn], rows: set[CountValues]) -> dict[int, str]:
    """Gives the label of each count that the plan uses, and of each that only repeats one, by the count's position."""
    names = {column.position: column.label if column.label in DEGREES else "gpus" for column in plan.factors}
    if plan.nodes:
        gpus = "gpus_per_node" if plan.nodes in plan.factors else "gpus"
        names = dict.fromkeys(names, gpus) | {plan.nodes.position: "nodes"}
    known = {label: [row[position] for row in rows] for position, label in names.items()}
    known["gpus"] = [plan.gpus(row) or 0 for row in rows]
    keys = {heads[position].key for position in names}
    for head in heads:
        values = [row[head.position] for row in rows]
        same = [label for label, others in known.items() if others == values]
        if same and head.label in ("gpus", "nodes") and (len(set(values)) > 1 or head.key in keys):
            names.setdefault(head.position, head.label if head.label in same else same[0])
    return names


def _apply(plan: Plan, labels_of_fields: dict[int, str], path: SplitPath) -> None:
    row = _row(path)
    factors = [path.counts[column.position].field for column in plan.factors]
    for position, label in labels_of_fields.items():
        depth, count = path.counts[position]
        if not count.is_explicit:
            path.take(depth, count.span, {label: count.place} | ({"device": count.device} if count.device else {}))
        elif depth != IN_PARENT:
            path.places[depth, count.place] = label
        if count.device and not count.is_explicit:
            path.labels["device"] = typed("device", path.names[depth][slice(*count.device)])
    if plan.nodes and not path.counts[plan.nodes.position].field.is_explicit:
        path.labels["nodes"] = row[plan.nodes.position]
    is_stated = all(count.is_explicit for count in factors) and plan.gpus(row) == stated_gpus(path)
    if (gpus := plan.gpus(row)) and not is_stated:
        path.labels["gpus"] = gpus
        path.is_product, path.is_doubtful = plan.is_product, plan.is_doubtful
        path.rests_on_np = any(column.key == "np#" for column in plan.factors)


def _signatures_with_known_device(families: Sequence[Family]) -> set[Hashable]:
    paths = (path for family in families for path in family)
    return {path.signature for path in paths if any(count.is_explicit and count.device for _, count in path.counts)}


def _decided(families: Sequence[Family]) -> list[_Decided]:
    with_known_device = _signatures_with_known_device(families)
    result = []
    for family in families:
        heads = _heads(family, has_known_device=family[0].signature in with_known_device)
        rows = set(map(_row, family))
        result.append(_Decided(family, heads, rows, plan_of(heads, rows)))
    return result


def _with_help_of_relatives(relatives: Sequence[_Decided]) -> Iterator[_Decided]:
    """If a family has too few sizes to decode, borrows the values of families that are named the same way.

    `vit.N2.G2` alone does not show whether G is one node's. Beside `resnet.N1.G2` and `resnet.N4.G2`, it is.
    """
    most = max(one.plan.known_parts for one in relatives)
    telling_rows = {row for one in relatives if one.plan.known_parts == most for row in one.rows}
    largest = [max(values) for values in zip(*telling_rows, strict=True)]
    for one in relatives:
        lies_among = all(value <= limit for row in one.rows for value, limit in zip(row, largest, strict=True))
        if one.plan.known_parts < most and lies_among:
            rows = one.rows | telling_rows
            plan = plan_of(one.heads, rows)
            yield one._replace(rows=rows, plan=plan) if plan.known_parts == most else one
        else:
            yield one


def guess_sizes(families: Sequence[Family]) -> None:
    for family in families:
        _take_device_numbers(family)
        _take_rivals(family)
    decided = _decided([family for family in families if family[0].counts])
    for relatives in stats.grouped((one.family[0].signature, one) for one in decided).values():
        for one in _with_help_of_relatives(relatives):
            labels_of_fields = _labels_of_fields(one.plan, one.heads, one.rows)
            for path in one.family:
                _apply(one.plan, labels_of_fields, path)
