"""A label's values as columns."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from benchlog import stats, units
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import TOPOLOGY
from benchlog.render.tables.flat import Flat, Row
from benchlog.wording import unknown

Groups = list[list[int]]
_BATCHES = ("batch_size", "global_batch")


class PivotColumn(NamedTuple):
    value: str
    figure: str


class Pivoted(NamedTuple):
    flat: Flat
    sources: Groups
    """For each row, the rows that it was made of."""
    origins: dict[str, PivotColumn]


def _by_unit(rows: Sequence[Row], group: Sequence[int]) -> Groups:
    """Splits a group by kind of unit. A config without steps has none, and joins the first."""
    kinds = {index: units.kind(rows[index]["unit"]) for index in group}
    first = next(filter(None, kinds.values()), None)
    return list(stats.grouped((kind or first, index) for index, kind in kinds.items()).values())


def _grouped(rows: Sequence[Row], names: Sequence[str], also: Callable[[Row], Hashable] = lambda _: None) -> Groups:
    def key(row: Row) -> Hashable:
        return *(row[name] for name in names), also(row), row["phase"] == "eval", row["scope"] == "device"

    groups = stats.grouped((key(row), index) for index, row in enumerate(rows))
    return [part for group in groups.values() for part in _by_unit(rows, group)]


def _batch(row: Row) -> Hashable:
    batch: int | None = row.get("global_batch")
    return batch


def _batch_per_gpu(row: Row) -> Hashable:
    size = row.get("gpus") or row.get("nodes")
    return row["global_batch"] / size if row.get("global_batch") and size else _batch(row)


def _subdivided(rows: Sequence[Row], names: Sequence[str], parts_of: Callable[[list[Row]], Groups]) -> Groups:
    """Groups rows by these labels, and each group further by `parts_of`."""
    groups = []
    for series in _grouped(rows, names):
        parts = parts_of([rows[index] for index in series])
        groups += [[series[index] for index in part] for part in parts]
    return groups


def _across_topologies(rows: Sequence[Row], names: Sequence[str]) -> Groups:
    """Groups each series by its global batch (strong scaling) or its batch per GPU (weak), for the fewest rows."""

    def fewest(members: list[Row]) -> Groups:
        return min((_grouped(members, names, batch) for batch in (_batch, _batch_per_gpu)), key=len)

    return _subdivided(rows, names, fewest)


def _across_batches(rows: Sequence[Row], names: Sequence[str], label: str) -> Groups:
    """Groups rows whatever their batch, unless one column has several, as where batches were swept."""

    def by_swept_batch(members: list[Row]) -> Groups:
        is_swept = len({row[label] for row in members}) < len(members)
        return _grouped(members, names) if is_swept else [list(range(len(members)))]

    return _subdivided(rows, [name for name in names if name not in _BATCHES], by_swept_batch)


def _with_known_nodes(rows: Sequence[Row]) -> list[Row]:
    """Takes `8g` for `1n8g`, where that is the only topology of 8 GPUs."""
    with_nodes: dict[int, set[tuple[int, str]]] = {}
    for row in rows:
        if row.get("nodes") and row.get("gpus"):
            with_nodes.setdefault(row["gpus"], set()).add((row["nodes"], row["topology"]))
    completed = []
    for row in rows:
        choices = with_nodes.get(row.get("gpus") or 0, set())
        if len(choices) == 1:
            ((nodes, topology),) = choices
            row = row | {"nodes": nodes, "topology": topology}
        completed.append(row)
    return completed


class _PivotLayout(NamedTuple):
    rows: list[Row]
    names: list[str]
    """The labels that name a row."""
    groups: Groups

    def hides_a_config(self, label: str) -> bool:
        return any(len({self.rows[index][label] for index in group}) < len(group) for group in self.groups)


def _layout(rows: list[Row], all_names: Sequence[str], label: str) -> _PivotLayout:
    """Groups rows in the first of several ways in which no two configs need the same cell."""
    others = [name for name in all_names if name != label]
    for variant in (_with_known_nodes(rows), rows):
        if label in TOPOLOGY:
            names = [name for name in others if name not in (*TOPOLOGY, "dp")]
            groups = _across_topologies(variant, [name for name in names if name != "global_batch"])
            layout = _PivotLayout(variant, names, groups)
        else:
            layout = _PivotLayout(variant, others, _across_batches(variant, others, label))
        if not layout.hides_a_config(label):
            return layout
    return _PivotLayout(rows, others, _grouped(rows, others))


def _values_in_order(rows: Sequence[Row], label: str) -> list[object]:
    def key(row: Row) -> tuple[object, ...]:
        known = {name: value for name, value in row.items() if value is not None}
        return labels.sort_key(known if label in TOPOLOGY else labels.only(known, [label]), [label])

    return list(dict.fromkeys(row[label] for row in sorted(rows, key=key)))


def _head(members: Sequence[Row], names: Sequence[str]) -> Row:
    head = {name: members[0][name] if len({row[name] for row in members}) == 1 else None for name in names}
    spellings = {row["unit"] for row in members} - {None}
    unit = next(iter(spellings), None)
    phase = next((row["phase"] for row in members if row["phase"]), None)
    return head | {"unit": units.kind(unit) if len(spellings) > 1 else unit, "phase": phase}


def _name_weak_series(result: Sequence[Row], layout: _PivotLayout) -> None:
    """Adds the batch per GPU to rows that differ only in it, and would otherwise look the same."""
    heads = [tuple(row[name] for name in layout.names) for row in result]
    counts = Counter(heads)
    for row, head, group in zip(result, heads, layout.groups, strict=True):
        first = layout.rows[group[0]]
        if counts[head] > 1 and first.get("global_batch") != row.get("global_batch"):
            row["global_batch"] = f"{_batch_per_gpu(first):g} per {'GPU' if first.get('gpus') else 'node'}"


def _name_batches(result: Sequence[Row], layout: _PivotLayout, label: str) -> None:
    """Lists a row's batches in the order of its columns, where they differ."""
    for row, group in zip(result, layout.groups, strict=True):
        members = {layout.rows[index][label]: layout.rows[index] for index in group}
        in_order = [members[value] for value in _values_in_order(list(members.values()), label)]
        for name in set(_BATCHES) & set(layout.names):
            if len({member[name] for member in in_order}) > 1:
                row[name] = " / ".join(str(member[name] or "?") for member in in_order)


def _following(rows: Sequence[Row], label: str, names: Sequence[str]) -> set[str]:
    """Picks the labels that have one value for each column, as a price has for each device."""
    values = {row[label] for row in rows}
    return {name for name in names if len({(row[label], row.get(name)) for row in rows}) == len(values)} - {label}


def with_geomean(pivoted: Pivoted, counting: Pivoted, figure: str) -> tuple[Pivoted, int]:
    """Adds each row's geomean over the columns that every row has, and returns how many those are.

    `counting` is the same pivot with only the figures that count.
    """
    keys = [key for key, origin in pivoted.origins.items() if origin.figure == figure]
    rows = list(pivoted.flat.rows)
    measured = [row for row in counting.flat.rows if any(row[key] for key in keys)]
    shared = [key for key in keys if measured and all(row[key] for row in measured)]
    for row, counted in zip(rows, counting.flat.rows, strict=True):
        values = [counted[key] for key in shared or keys]
        row["geomean"] = stats.geometric_mean(values) if all(values) else None
    return pivoted._replace(flat=Flat(pivoted.flat.labels, [*pivoted.flat.figures, "geomean"], rows)), len(shared)


def pivot(whole: Flat, label: str, figures: Sequence[str], descriptive: Sequence[str] = ()) -> Pivoted:
    """Makes columns of a label's values. `descriptive` labels go where they follow from that one."""
    if label not in whole.labels:
        raise BenchlogError(f"--pivot: {unknown('label', label, whole.labels)}")
    rows = list(whole.rows)
    following = _following(rows, label, descriptive)
    layout = _layout(rows, [name for name in whole.labels if name not in following], label)
    taken = {*layout.names, "unit", "phase", "geomean"}

    def title(value: object) -> str:
        if value is None:
            return f"no {label}"
        return f"{label}={value}" if value in taken else str(value)

    def key(value: object, figure: str) -> str:
        return title(value) if figure == figures[0] else f"{title(value)} {figure}"

    values = _values_in_order(layout.rows, label)
    origins = {key(value, figure): PivotColumn(title(value), figure) for value in values for figure in figures}
    result = []
    for group in layout.groups:
        members = [layout.rows[index] for index in group]
        cells = {key(row[label], figure): row[figure] for row in members for figure in figures}
        result.append(_head(members, layout.names) | dict.fromkeys(origins) | cells)
    if label in TOPOLOGY:
        _name_weak_series(result, layout)
    else:
        _name_batches(result, layout, label)
    names = [name for name in layout.names if any(row[name] is not None for row in result)]
    has_evaluations = any(row["phase"] == "eval" and row["unit"] != units.BANDWIDTH for row in result)
    kinds = ["unit", "phase"] if has_evaluations else ["unit"]
    return Pivoted(Flat(names, [*kinds, *origins], result), layout.groups, origins)
