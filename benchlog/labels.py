"""What labels mean: their types, how topology relates to nodes and GPUs, their order and their wording."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from benchlog.errors import BenchlogError

Value = str | int
Labels = dict[str, Value]

TOPOLOGY = ("topology", "nodes", "gpus")
FROM_HEADER = ("gpus", "batch_size", "global_batch", "seq_len")
INTEGERS = ("nodes", *FROM_HEADER)
TOPOLOGY_PATTERN = r"(?:[1-9]\d{0,5}[nN])?[1-9]\d{0,6}[gG]"

_FIRST = ("model", "variant", "framework", "device", "mode", "precision")
_LAST = ("seq_len", "batch_size", "global_batch", *TOPOLOGY)
_PLACES = {name: place - len(_FIRST) for place, name in enumerate(_FIRST)}
_PLACES |= {name: place for place, name in enumerate(_LAST, 1)}
_SPOKEN = {"batch_size": "batch", "global_batch": "global batch", "seq_len": "seq"}


def typed(name: str, value: object) -> Value:
    """A label's value in its one spelling."""
    return _typed(name, str(value).lower() if isinstance(value, bool) else str(value))


@lru_cache(maxsize=4096)
def _typed(name: str, text: str) -> Value:
    if name in INTEGERS:
        if not re.fullmatch(r"0*[1-9][0-9]{0,14}", text):
            raise BenchlogError(f"the label {name} must be a positive whole number, not {text!r}.")
        return int(text)
    if name == "topology" and not re.fullmatch(TOPOLOGY_PATTERN, text):
        raise BenchlogError(f"a topology is written 4n8g (4 nodes of 8 GPUs) or 32g, not {text!r}.")
    if name in ("topology", "precision", "mode", "framework"):
        return text.lower()
    return text.upper() if name == "device" else text


def expanded(labels: Mapping[str, Value]) -> Labels:
    """With `topology` replaced by the counts that it stands for."""
    result = dict(labels)
    if topology := result.pop("topology", None):
        nodes, _, each = str(topology)[:-1].rpartition("n")
        counts: Labels = {"nodes": int(nodes), "gpus": int(nodes) * int(each)} if nodes else {"gpus": int(each)}
        result = counts | result
    return result


def additions(have: Mapping[str, Value], weaker: Mapping[str, Value]) -> Labels:
    """What a weaker source adds. Its node count goes only with its own GPU count."""
    weaker = expanded(weaker)
    other_size = "gpus" in have and weaker.get("gpus", have["gpus"]) != have["gpus"]
    return without(weaker, [*have, "nodes"] if other_size else have)


def completed(labels: Mapping[str, Value]) -> Labels:
    """In order, and with the topology that follows from `nodes` and `gpus`."""
    result = expanded(labels)
    if gpus := count(result, "gpus"):
        nodes = 1 if gpus == 1 else count(result, "nodes")
        if nodes and gpus % nodes == 0:
            result.update(nodes=nodes, topology=f"{nodes}n{gpus // nodes}g")
        else:
            result.pop("nodes", None)
            result["topology"] = f"{gpus}g"
    return {name: result[name] for name in in_order(result)}


def count(labels: Mapping[str, Value], name: str) -> int | None:
    """A label as a positive number, where it is one."""
    value = labels.get(name, "")
    if isinstance(value, int):
        return value
    return (int(value) or None) if value.isdecimal() and len(value) < 16 else None


def has(labels: Mapping[str, Value], name: str, value: Value) -> bool:
    """Whether a label has this value. The topology `8g` stands for 8 GPUs on any number of nodes."""
    if name == "topology" and "n" not in str(value):
        return f"{labels.get('gpus')}g" == value
    return labels.get(name) == value


def without(labels: Mapping[str, Value], names: Iterable[str]) -> Labels:
    dropped = set(names)
    return {name: value for name, value in labels.items() if name not in dropped}


def differing(group: Iterable[Mapping[str, Value]]) -> list[str]:
    """The names of the labels that are not the same all through a group."""
    first, *rest = group
    return in_order({name for labels in rest for name, _ in labels.items() ^ first.items()})


def in_order(names: Iterable[str]) -> list[str]:
    return list(_in_order(tuple(names)))


@lru_cache(maxsize=256)
def _in_order(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(names, key=lambda name: (_PLACES.get(name, 0), name)))


@lru_cache(maxsize=4096)
def natural(text: str) -> tuple[object, ...]:
    """Sorts `id2` before `id10`."""
    parts = re.split(r"([0-9]{1,18})", text.lower())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts)), text


def sort_key(labels: Mapping[str, Value], names: Iterable[str]) -> tuple[object, ...]:
    """Sorts by these labels, then by GPU count. A global batch comes last, since it may follow from that count."""
    words = [natural(str(labels.get(name, ""))) for name in names if name not in (*TOPOLOGY, "dp", "global_batch")]
    return (*words, *(count(labels, name) or 0 for name in ("gpus", "nodes", "dp", "global_batch")))


def spoken(name: str) -> str:
    return _SPOKEN.get(name, name)


def describe(labels: Mapping[str, Value]) -> str:
    """`r50 · static · fp16 · batch 128 · 1n8g`"""
    plain = (*_FIRST, "topology", "unit", "phase")
    shown = without(labels, ("nodes", "gpus")) if "topology" in labels else labels
    return " · ".join(str(value) if name in plain else f"{spoken(name)} {value}" for name, value in shown.items())
