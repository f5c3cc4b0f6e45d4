"""Which of a family's fields give the nodes and the GPUs. It sees only their keys and their values."""

from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple

from benchlog import stats
from benchlog.discover.siblings.fields import BESIDE_DEVICE, DEGREES

# A judgement. Nodes have 8, and Aurora's have 12 tiles. At 6, three public studies lose their sizes.
_MOST_ON_A_NODE = 12
_LARGEST_FIRST_RUNG = 64  # a judgement: values that start higher are more often batches or lengths
# From there on, 16g is more often memory, g32 a group of weights and w32 a width.
_LARGEST_FIRST_RUNGS = {"#g": 8, "#p": 8, "g#": 16, "w#": 16}
_LARGEST_NEIGHBOUR = 256  # a judgement: a number beside a count that starts higher is more often a batch or a length
_OFTEN_SOMETHING_ELSE = ("w#", "#p")
"""Loader workers or bits, and a resolution. They count only in a ladder, and never against another count."""
_TOTALS = ("ws#", "world#", "n#", "#n")
_PER_NODE = ("gpn#", "#gpn", "ppn#", "#ppn", "#x#")

CountValues = tuple[int, ...]
"""The values of one path's counts."""


class CountColumn(NamedTuple):
    """One possible count in the names of a family, with all its values: `g#` with 2, 4 and 8."""

    position: int
    label: str
    key: str
    is_explicit: bool
    is_beside: bool
    """Whether another count stands right beside it, or it is one of an `n` and a `g` in one path."""
    is_padded: bool
    is_device: bool
    """Whether its siblings show that it counts a device."""
    values: frozenset[int] = frozenset()

    @property
    def varies(self) -> bool:
        return len(self.values) > 1


class Plan(NamedTuple):
    """Which counts of a family give the nodes, and which the GPUs."""

    nodes: CountColumn | None = None
    factors: tuple[CountColumn, ...] = ()
    """The counts whose product is the GPUs."""

    @property
    def is_product(self) -> bool:
        return any(column.label in DEGREES for column in self.factors)

    @property
    def is_doubtful(self) -> bool:
        """Whether the GPUs are a product of parallelisms that may leave out the replicas."""
        return self.is_product and not any(column.label == "dp" and column.varies for column in self.factors)

    @property
    def known_parts(self) -> int:
        return bool(self.nodes) + bool(self.factors)

    def gpus(self, row: CountValues) -> int | None:
        return prod(row[column.position] for column in self.factors) if self.factors else None


def are_consecutive(values: Collection[int]) -> bool:
    return max(values) - min(values) + 1 == len(values)


def is_usual_size(value: int) -> bool:
    """Whether people run on so many GPUs or nodes: up to 4, 6, or a multiple of 4."""
    return value <= 4 or value == 6 or value % 4 == 0


def is_ladder_of_sizes(values: Collection[int], largest_first: int = _LARGEST_FIRST_RUNG) -> bool:
    """Whether values could be the sizes of a study: several, from a small one up, from 1 or 2 or mostly usual."""
    if len(values) < 2 or not 0 < min(values) <= largest_first:
        return False
    return min(values) <= 2 or sum(map(is_usual_size, values)) > len(values) / 2


def _is_ladder(column: CountColumn) -> bool:
    # Each of these alone may be a size: `node2` beside `node8`, `g02` beside `g08`, and `g1` beside `g2`.
    signs_of_hosts = column.key == "node#", column.is_padded, are_consecutive(column.values)
    numbers_hosts = sum(signs_of_hosts) > 1
    largest_first = _LARGEST_FIRST_RUNGS.get(column.key, _LARGEST_FIRST_RUNG)
    return is_ladder_of_sizes(column.values, largest_first) and not numbers_hosts


def _is_certain(column: CountColumn) -> bool:
    return column.is_explicit or column.is_device


def _is_neighbour(column: CountColumn) -> bool:
    """Whether a number counts because it stands beside another count, as `G2` does in `N4.G2`."""
    may_number_hosts = column.key == "node#"
    is_small = min(column.values) <= _LARGEST_NEIGHBOUR
    return column.is_beside and is_small and not may_number_hosts and column.key not in _OFTEN_SOMETHING_ELSE


def _nodes_column(columns: Sequence[CountColumn]) -> CountColumn | None:
    """Chooses the count of nodes: an explicit one, else a ladder or one beside the GPUs.

    Of `n` and `N` it is `N`, as in Slurm.
    """
    possible = [
        one for one in columns if one.label == "nodes" and (one.is_explicit or _is_ladder(one) or _is_neighbour(one))
    ]
    return min(possible, key=lambda one: (not one.is_explicit, "n" in one.key), default=None)


def _gpus_column(columns: Sequence[CountColumn], nodes: CountColumn | None) -> CountColumn | None:
    """Chooses the count of GPUs: an explicit one, else a ladder, else that of `8xH100`, else one beside the nodes."""
    counts = [one for one in columns if one.label == "gpus"]
    of_devices = [one for one in counts if one.key in BESIDE_DEVICE and _is_certain(one)]
    ladders = [one for one in counts if _is_ladder(one) and not (of_devices and one.key in _OFTEN_SOMETHING_ELSE)]
    choices = [one for one in counts if one.is_explicit and one.key not in BESIDE_DEVICE]
    choices += [one for one in of_devices if one.varies] + ladders + of_devices
    if nodes:
        choices += [one for one in counts if _is_neighbour(one) or (nodes.is_explicit and one.key == "g#")]
        choices += [one for one in columns if one.key in ("n#", "#n") and one.key != nodes.key]
    return choices[0] if choices else None


def _is_per_node_by_values(pairs: Collection[tuple[int, int]]) -> bool | None:
    """Whether the GPUs of these (nodes, GPUs) are one node's: (1, 4), (2, 4) says so, and (1, 4), (2, 8) not.

    None if unclear.
    """
    if any(gpus % nodes for nodes, gpus in pairs):
        return True
    by_nodes = stats.grouped(pairs)
    *fewer, most = sorted(by_nodes)
    if not fewer:
        return False if most == 1 else None
    largest, before = max(by_nodes[most]), by_nodes[fewer[-1]]
    if largest * fewer[-1] == max(before) * most:
        return False
    return True if largest in before else None


def _is_per_node(nodes: CountColumn, gpus: CountColumn, pairs: Collection[tuple[int, int]]) -> bool | None:
    """Whether a count of GPUs is one node's.

    Its key decides, unless the values rule that out or the key does not say.
    """
    if gpus.key in _PER_NODE:
        return True
    if gpus.key in _TOTALS or (gpus.is_explicit and gpus.key in ("gpu#", "#gpu")):
        if not any(count % among for among, count in pairs):
            stays_the_same = gpus.key not in _TOTALS and nodes.varies and _is_per_node_by_values(pairs)
            return bool(stays_the_same) and max(gpus.values) <= _MOST_ON_A_NODE
        is_too_few = nodes.is_explicit and any(count < among for among, count in pairs)
        recurs = nodes.varies and min(nodes.values) <= 2 and not gpus.varies
        return True if is_too_few or recurs else None
    is_per_node = _is_per_node_by_values(pairs)
    return False if is_per_node is None and gpus.key in BESIDE_DEVICE and nodes.is_explicit else is_per_node


def _of_nodes_and_gpus(nodes: CountColumn, gpus: CountColumn, rows: Collection[CountValues]) -> Plan:
    pairs = {(row[nodes.position], row[gpus.position]) for row in rows}
    is_square = all(among == count for among, count in pairs)
    if gpus.key == "#x#" and (is_square or len(pairs) == 1):  # a kernel's size, or no ladder
        return Plan()
    is_per_node = _is_per_node(nodes, gpus, pairs)
    fullest = max(count if is_per_node else count / among for among, count in pairs)
    is_as_stated = gpus.is_explicit and is_per_node == (gpus.key in _PER_NODE)
    if is_as_stated or (is_per_node is not None and fullest <= _MOST_ON_A_NODE):
        return Plan(nodes, (nodes, gpus) if is_per_node else (gpus,))
    if _is_certain(gpus):
        return Plan(factors=(gpus,))
    return Plan(nodes) if nodes.is_explicit or _is_ladder(nodes) else Plan()


def _of_parallelism(columns: Sequence[CountColumn]) -> Plan:
    """Takes the product of `dp`, `tp`, `pp` and `cp` for the GPUs, if one of them varies and nothing is sharded."""
    degrees = {one.label: one for one in reversed(columns) if one.label in DEGREES}
    if any(one.label == "sharded" for one in columns) or not any(one.varies for one in degrees.values()):
        return Plan()
    return Plan(factors=tuple(degrees.values()))


def plan_of(heads: Sequence[CountColumn], rows: Collection[CountValues]) -> Plan:
    """Decides which of a family's counts are the nodes and the GPUs.

    `rows` has each path's values; a 0 rules a count out.
    """
    filled = (head._replace(values=frozenset(row[head.position] for row in rows)) for head in heads)
    columns = [column for column in filled if 0 not in column.values]
    nodes = _nodes_column(columns)
    gpus = _gpus_column(columns, nodes)
    if nodes and gpus:
        return _of_nodes_and_gpus(nodes, gpus, rows)
    if gpus:
        is_one_node = gpus.varies and not any(one.label == "nodes" for one in heads)
        return Plan(factors=(gpus,) if gpus.key not in _PER_NODE or is_one_node else ())
    if nodes and (nodes.is_explicit or _is_ladder(nodes)):
        return Plan(nodes)
    return _of_parallelism(columns)
