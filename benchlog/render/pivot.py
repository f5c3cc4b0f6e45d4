"""A label's values as columns."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchlog import labels, units
from benchlog.errors import BenchlogError, unknown
from benchlog.labels import TOPOLOGY
from benchlog.render.flat import Flat, Row


class Pivoted(NamedTuple):
    flat: Flat
    sources: list[list[int]]
    """For each row, the rows that it was made of."""
    origins: dict[str, tuple[str, str]]
    """For each new column, the label's value and the figure."""


def _grouped(rows: Sequence[Row], names: Sequence[str], batch: Callable[[Row], object]) -> list[list[int]]:
    groups: dict[tuple[object, ...], list[int]] = {}
    for index, row in enumerate(rows):
        key = (*(row[name] for name in names), batch(row), row["phase"] == "eval", row["scope"] == "device")
        groups.setdefault(key, []).append(index)
    split = []
    for group in groups.values():  # a config without steps has no unit, and joins the first that has one
        kinds = list(dict.fromkeys(units.kind(rows[index]["unit"]) for index in group if rows[index]["unit"])) or [None]
        split += [[i for i in group if (units.kind(rows[i]["unit"]) or kinds[0]) == kind] for kind in kinds]
    return split


def _batch(row: Row) -> object:
    return row.get("global_batch")


def _batch_per_gpu(row: Row) -> object:
    return row["global_batch"] / row["gpus"] if row.get("global_batch") and row.get("gpus") else _batch(row)


def _across_topologies(rows: Sequence[Row], names: Sequence[str]) -> list[list[int]]:
    """Each series keeps its global batch (strong scaling) or its batch per GPU (weak), whichever makes fewer rows."""
    groups = []
    for series in _grouped(rows, names, lambda _: None):
        own = [rows[index] for index in series]
        fewest = min((_grouped(own, names, batch) for batch in (_batch, _batch_per_gpu)), key=len)
        groups += [[series[index] for index in group] for group in fewest]
    return groups


def pivot(whole: Flat, label: str, figures: Sequence[str]) -> Pivoted:
    """`whole` has every column of the configs."""
    if label not in whole.labels:
        raise BenchlogError(f"--pivot: {unknown('label', label, whole.labels)}")
    rows = list(whole.rows)
    gone = (*TOPOLOGY, "dp") if label in TOPOLOGY else (label,)
    names = [name for name in whole.labels if name not in gone]
    if label in TOPOLOGY:
        groups = _across_topologies(rows, [name for name in names if name != "global_batch"])
    else:
        groups = _grouped(rows, names, lambda _: None)
    if any(len({rows[index][label] for index in group}) < len(group) for group in groups):  # never hide a config
        names = [name for name in whole.labels if name != label]
        groups = _grouped(rows, names, lambda _: None)
    known = [{name: value for name, value in row.items() if value is not None} for row in rows]
    ordered = sorted(
        known, key=lambda row: labels.sort_key(row if label in TOPOLOGY else {label: row.get(label, "")}, [label])
    )
    values = list(dict.fromkeys(row.get(label) for row in ordered))
    taken = {*names, "unit", "phase"}

    def key(value: object, figure: str) -> str:
        text = f"no {label}" if value is None else f"{label}={value}" if value in taken else str(value)
        return text if figure == figures[0] else f"{text} {figure}"

    origins = {key(value, figure): (key(value, figures[0]), figure) for value in values for figure in figures}
    result = []
    for group in groups:
        members = [rows[index] for index in group]
        head = {name: members[0][name] if len({row[name] for row in members}) == 1 else None for name in names}
        head |= {name: next((row[name] for row in members if row[name]), None) for name in ("unit", "phase")}
        cells = {key(row[label], figure): row[figure] for row in members for figure in figures}
        result.append(head | dict.fromkeys(origins) | cells)
    heads = Counter(tuple(row[name] for name in names) for row in result)
    for row, group in zip(result, groups, strict=True):  # weak series that differ only in their batch per GPU
        first = rows[group[0]]
        if heads[tuple(row[name] for name in names)] > 1 and first.get("global_batch") != row.get("global_batch"):
            row["global_batch"] = f"{_batch_per_gpu(first):g} per GPU"
    names = [name for name in names if any(row[name] is not None for row in result)]
    shown = ["unit", *["phase"] * any(row["phase"] == "eval" for row in result)]
    return Pivoted(Flat(names, [*shown, *origins], result), groups, origins)
