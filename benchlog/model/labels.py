"""What labels mean: their types, how topology relates to nodes and GPUs, their order and their wording."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from benchlog.errors import BenchlogError

Value = str | int
Labels = dict[str, Value]

TOPOLOGY = ("topology", "nodes", "gpus")
LENGTHS = ("input_len", "output_len")
SERVERS_SIZE = (*TOPOLOGY, "tp", "pp")
MADE_OF_WORDS = ("model", "variant")
"""The labels that hold what is left of a path."""
FROM_HEADER = ("gpus", "batch_size", "global_batch", "seq_len")
SHAPING_FACTS = ("tp", "pp", "cp", "ep", "vp", "dp", "mesh", "accumulation", "zero_stage", "recompute", "params_dtype")
"""Runs whose headers differ in one of these are no repeats."""
OF_THE_WORK = ("epochs", "data_size")
"""The labels that say how much work a time is for."""
INTEGERS = ("nodes", *FROM_HEADER)
TOPOLOGY_PATTERN = r"(?:[1-9]\d{0,5}[nN])?[1-9]\d{0,6}[gG]|[1-9]\d{0,5}[nN]"
POSITIVE_INTEGER_PATTERN = r"0*[1-9][0-9]{0,14}"

DESCRIPTIVE = ("params", "peak_tflops", "gpu_hour_price")
"""They follow from the model or the device, so they never keep a series apart."""

HOSTS = "hosts"
"""The fact, and where runs differ in it the label, that lists a run's hosts."""
_MOST_HOSTS_SHOWN = 4  # more would not fit a table's cell

_AMOUNT = r"([0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,2})?)([kKmMbBtT]?)"
MULTIPLES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}
_SHOWN_FIRST = ("model", "variant", "framework", "device", "mode", "precision", "collective")
_SHOWN_LAST = (
    "input_len",
    "output_len",
    "request_rate",
    "concurrency",
    "result",
    "seq_len",
    "batch_size",
    "global_batch",
    *TOPOLOGY,
)
_SHOWN_WITHOUT_NAME = (*_SHOWN_FIRST, "topology", "unit", "phase")
_SPOKEN = {
    "batch_size": "batch",
    "global_batch": "global batch",
    "seq_len": "seq",
    "input_len": "in",
    "output_len": "out",
    "request_rate": "rate",
    "num_prompts": "prompts",
}
_SORTED_AS_COUNTS = ("gpus", "nodes", "dp", "global_batch")


def as_given(name: str, value: object) -> Value:
    """Checks a label that the user stated. It keeps its letter case, except that the device `h100` is `H100`."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if name == "device" and text.islower():
        text = text.upper()
    return _checked(name, text)


@lru_cache(maxsize=4096)
def _checked(name: str, text: str) -> Value:
    if name in INTEGERS:
        if not re.fullmatch(POSITIVE_INTEGER_PATTERN, text):
            raise BenchlogError(f"the label {name} must be a positive whole number, not {text!r}.")
        return int(text)
    if name == "topology":
        if not re.fullmatch(TOPOLOGY_PATTERN, text):
            raise BenchlogError(f"a topology is written 4n8g (4 nodes of 8 GPUs), 32g or 4n, not {text!r}.")
        return text.lower()
    return text


def typed(name: str, value: object) -> Value:
    """Gives a label from a name or a log its one spelling: `FP16` and `fp16` are the same precision."""
    checked = as_given(name, value)
    if name in ("precision", "mode", "framework"):
        return str(checked).lower()
    if name == "device":
        return str(checked).upper()
    return checked


def expanded(labels: Mapping[str, Value]) -> Labels:
    """Replaces `topology` by the counts that it stands for: `2n8g` gives 2 nodes and 16 GPUs."""
    result = dict(labels)
    topology = result.pop("topology", None)
    if not topology:
        return result
    nodes, _, gpus_per_node = str(topology).removesuffix("g").rpartition("n")
    counts: Labels = {"nodes": int(nodes)} if nodes else {}
    if gpus_per_node:
        counts["gpus"] = int(nodes or 1) * int(gpus_per_node)
    return counts | result


def additions(known: Mapping[str, Value], weaker: Mapping[str, Value]) -> Labels:
    """Picks the labels that a weaker source adds to the known ones.

    If its GPU count is overruled, so is its node count.
    """
    added = expanded(weaker)
    if "gpus" in known and added.get("gpus", known["gpus"]) != known["gpus"]:
        added.pop("nodes", None)
    return without(added, known)


def completed(labels: Mapping[str, Value]) -> Labels:
    """Puts labels in order, and adds the topology that follows from `nodes` and `gpus`."""
    result = expanded(labels)
    if gpus := count(result, "gpus"):
        nodes = 1 if gpus == 1 else count(result, "nodes")
        if nodes and gpus % nodes == 0:
            result.update(nodes=nodes, topology=f"{nodes}n{gpus // nodes}g")
        else:
            result.pop("nodes", None)
            result["topology"] = f"{gpus}g"
    elif nodes := count(result, "nodes"):
        result["topology"] = f"{nodes}n"
    return {name: result[name] for name in in_order(result)}


def count(labels: Mapping[str, Value], name: str) -> int | None:
    """A label as a positive whole number, where it is one."""
    value = labels.get(name, "")
    if isinstance(value, int):
        return value
    if value.isdecimal() and len(value) < 16:
        return int(value) or None
    return None


def axis(labels: Mapping[str, Value]) -> str | None:
    """The label that speedup and efficiency are counted in: the GPUs, or the nodes where only they are known."""
    return next((name for name in ("gpus", "nodes") if name in labels), None)


def size(labels: Mapping[str, Value]) -> int | None:
    """The number of GPUs, or of nodes where only those are known."""
    return count(labels, "gpus") or count(labels, "nodes")


def amount(labels: Mapping[str, Value], name: str) -> float | None:
    """A label as a number above 0, where it is one: `2.5`, `8e9`, `8B` or `350M`."""
    match = re.fullmatch(_AMOUNT, str(labels.get(name, "")))
    value = float(match[1]) * MULTIPLES[match[2].lower()] if match else 0
    return value if 1e-15 < value < 1e18 else None


def words(labels: Mapping[str, Value]) -> str:
    """What is left of a path, as one text."""
    return " ".join(str(labels[name]) for name in MADE_OF_WORDS if name in labels)


def name_of_field(name: str) -> str:
    """Spells the name of a result's field as a label's: `Parallelism Type` is `parallelism_type`."""
    return re.sub(r"[^\w.]+|\.(?!\w)", "_", name.lower()).strip("_")


def folded(value: object) -> str:
    """The form in which values are matched: `bf16` finds `BF16`."""
    return str(value).casefold()


def is_glob(value: object) -> bool:
    return "*" in str(value) or "?" in str(value)


def has(labels: Mapping[str, object], name: str, value: Value) -> bool:
    """Whether a label has this value. The topology `8g` stands for any with 8 GPUs, and `4n` for any with 4 nodes."""
    if name == "topology" and value in (f"{labels.get('gpus')}g", f"{labels.get('nodes')}n"):
        return True
    return name in labels and folded(labels[name]) == folded(value)


def without(labels: Mapping[str, Value], names: Iterable[str]) -> Labels:
    dropped = set(names)
    return {name: value for name, value in labels.items() if name not in dropped}


def only(labels: Mapping[str, Value], names: Iterable[str]) -> Labels:
    kept = set(names)
    return {name: value for name, value in labels.items() if name in kept}


def differing(group: Iterable[Mapping[str, Value]]) -> list[str]:
    """Names the labels that do not have one value in all of a group."""
    first, *rest = group
    return in_order({name for labels in rest for name, _ in labels.items() ^ first.items()})


def telling(group: Iterable[Mapping[str, Value]]) -> list[str]:
    """Names the labels that differ in a group, with `topology` in place of `nodes` and `gpus`."""
    return [name for name in differing(group) if name not in ("nodes", "gpus")]


def names_in(group: Iterable[Mapping[str, Value]]) -> list[str]:
    return in_order({name for labels in group for name in labels})


def in_order(names: Iterable[str]) -> list[str]:
    return list(_in_order(tuple(names)))


@lru_cache(maxsize=256)
def _in_order(names: tuple[str, ...]) -> tuple[str, ...]:
    others = sorted(name for name in names if name not in _SHOWN_FIRST and name not in _SHOWN_LAST)
    return tuple(name for name in (*_SHOWN_FIRST, *others, *_SHOWN_LAST) if name in names)


@lru_cache(maxsize=4096)
def natural(text: str) -> tuple[tuple[str | float, ...], str]:
    """Sorts `id2` before `id10`, and `0.25` before `0.5`."""
    if re.fullmatch(r"[0-9]+\.[0-9]+", text):
        return ("", float(text), ""), text
    parts = re.split(r"([0-9]{1,18})", text.lower())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts)), text


def sort_key(labels: Mapping[str, Value], names: Iterable[str]) -> tuple[object, ...]:
    """Sorts by these labels, then by GPU count. A global batch comes last, since it may follow from that count."""
    worded = [name for name in names if name != "topology" and name not in _SORTED_AS_COUNTS]
    texts = [natural(str(labels.get(name, ""))) for name in worded]
    counts = [count(labels, name) or 0 for name in _SORTED_AS_COUNTS]
    return (*texts, *counts)


def spoken(name: str) -> str:
    return _SPOKEN.get(name, name)


def shown(name: str, value: object) -> str:
    """Words a label's value. A long list of hosts is cut to its first, its last and its count."""
    hosts = str(value).split(",") if name == HOSTS else []
    return f"{hosts[0]} … {hosts[-1]} ({len(hosts):,})" if len(hosts) > _MOST_HOSTS_SHOWN else str(value)


def describe(labels: Mapping[str, Value]) -> str:
    """Words labels for people: `r50 · static · fp16 · batch 128 · 1n8g`."""
    if "topology" in labels:
        labels = without(labels, ("nodes", "gpus"))
    texts = {name: shown(name, value) for name, value in labels.items()}
    return " · ".join(text if name in _SHOWN_WITHOUT_NAME else f"{spoken(name)} {text}" for name, text in texts.items())
