"""What the fields of each result say of its run: labels, and the facts that may become labels."""

import re
from collections.abc import Iterator, Mapping

from benchlog import stats, units
from benchlog.masking import masked_value
from benchlog.model import labels
from benchlog.model.facts import Facts, Source
from benchlog.model.labels import Labels, Value
from benchlog.read.readers.result_base import LONGEST_SETTING
from benchlog.read.readers.results.columns import Column
from benchlog.read.readers.results.roles import Roles
from benchlog.read.readers.results.vocabulary import parts_of
from benchlog.read.text.marks import with_points

_RESERVED = (*labels.INTEGERS, "topology", "repeat")
"""A setting with one of these names is renamed, since its value did not fit that label."""
_NO_LABELS = ("gpus_per_node", "accumulation", *labels.OF_THE_WORK)
"""Known fields that give the size or the work, and are not copied to the labels."""
_SPLITS_THE_MODEL = r"(?i)(?<![a-z])(?:tp|pp|mp|tensor|pipeline|model.?parallel)(?![a-z])"
_PLAIN_NUMBER = r"-?[\d.]+(?:[eE][-+]?\d+)?"
_TIDY_NUMBER = re.compile(r"\d{1,15}(?:\.(?!0$)\d{1,20})?")
_ANY_KEY = "x1"  # a value that is masked under a key's name, and under no other


def _tidied(value: str, column: Column) -> str:
    """Spells a value in one way, whether a script or a spreadsheet saved it: `TRUE` is `true`, and `1E-04` `0.0001`."""
    if value.lower() in ("true", "false"):
        return value.lower()
    with_point = with_points(value, column.mark)
    if re.fullmatch(r"-?\d+(?:\.\d+)?[eE][-+]\d{1,2}|-?\d+\.0", with_point):
        return f"{float(with_point):.15g}"
    return with_point if re.fullmatch(_PLAIN_NUMBER, with_point) else " ".join(value.split())


def shown_values(column: Column) -> dict[str, str]:
    """Gives the text that stands for each of a column's values, with keys masked."""
    is_key = masked_value(column.name, _ANY_KEY) != _ANY_KEY
    shown = {}
    for value in column.values:
        is_tidy = not is_key and column.mark == "." and _TIDY_NUMBER.fullmatch(value)  # as most are, which saves time
        shown[value] = value if is_tidy else _tidied(masked_value(column.name, value), column)[:LONGEST_SETTING]
    return shown


def _texts(column: Column) -> list[str]:
    shown = shown_values(column)
    return [shown.get(cell, "") for cell in column.cells]


def _fact_names(roles: Roles) -> dict[Column, str]:
    """Names each field by its last part, or by all its parts where a shallower field has that."""
    names: dict[Column, str] = {}
    taken = set()
    for column in sorted(roles.facts, key=lambda one: one.depth):
        name = labels.name_of_field(masked_value("", parts_of(column.name)[-1]))
        if name in taken:
            name = labels.name_of_field(masked_value("", column.name))
        taken.add(name)
        is_reserved = name in _RESERVED and roles.facts[column] is not Source.FIELD
        names[column] = f"{name}_field" if is_reserved else name
    return names


def _are_gpus_of_one_node(gpus: Column, nodes: Column) -> bool:
    """Whether a count of GPUs beside one of nodes is each node's: it cannot be shared out, or stays as they grow."""
    pairs = {(one, count) for row in range(len(gpus.cells)) if (one := gpus.count(row)) and (count := nodes.count(row))}
    if "world" in gpus.words or "total" in gpus.words or not pairs:
        return False
    nodes_by_gpus = stats.grouped(pairs)
    return any(one % count for one, count in pairs) or len(nodes_by_gpus[max(nodes_by_gpus)]) > 1


def _gpus_of_one_node(known: Mapping[str, Column]) -> Column | None:
    """Finds the field that is to be multiplied by the nodes, where none has the job's GPUs."""
    if "nodes" not in known:
        return None
    if "gpus" not in known:
        return known.get("gpus_per_node")
    return known["gpus"] if _are_gpus_of_one_node(known["gpus"], known["nodes"]) else None


class FactsOfRows:
    """Makes the facts of each result of a file. What is the same for all is worked out once."""

    def __init__(self, roles: Roles, *, is_log: bool) -> None:
        self._roles = roles
        self._is_log = is_log
        self._texts = {column: _texts(column) for column in roles.columns}
        self._others = stats.grouped(
            (Source.FIELD if is_log else roles.facts[column], (name, self._texts[column]))
            for column, name in _fact_names(roles).items()
        )
        settings = [column for column, source in roles.facts.items() if source is not Source.FIELD]
        self._splitting = [
            (one, {value for value in one.values if re.search(_SPLITS_THE_MODEL, value)}) for one in settings
        ]
        self._gpus_of_node = _gpus_of_one_node(roles.labels)
        gpus = roles.labels.get("gpus")
        self._may_be_hosts_count = bool(gpus and gpus.words.endswith("count") and len(gpus.values) == 1)

    def text(self, column: Column, row: int) -> str:
        return self._texts[column][row]

    def _value(self, label: str, column: Column, row: int) -> Value | None:
        if label in labels.INTEGERS:
            return column.count(row)
        text = self.text(column, row)
        if label == "topology" and not re.fullmatch(labels.TOPOLOGY_PATTERN, text):
            return None
        return labels.typed(label, column.count(row) or text if column.is_numeric and not column.unit else text) or None

    def _known(self, row: int) -> Iterator[tuple[str, Value | None]]:
        known = self._roles.labels
        for label, column in known.items():
            if label == "device_batch":
                yield "batch_size", column.count(row)
            elif label not in _NO_LABELS:
                yield label, self._value(label, column, row)
        if self._gpus_of_node:
            yield "gpus", (self._gpus_of_node.count(row) or 0) * (known["nodes"].count(row) or 1)

    def _work(self, row: int) -> Labels:
        """Labels a time with the work that it is for, so that runs of 5 epochs and of 20 form no series."""
        figure = self._roles.figure
        names = {units.RUNS: labels.OF_THE_WORK, units.EPOCHS: ("data_size",)}.get(figure.unit if figure else "", ())
        counts = {name: column.count(row) for name, column in self._roles.labels.items() if name in names}
        return {name: str(count) for name, count in counts.items() if count}

    def splits_the_model(self, row: int) -> bool:
        """Whether a setting names a parallelism in which GPUs share a batch, as `megatron_tp` does."""
        return any(column.cells[row] in values for column, values in self._splitting)

    def of_row(self, row: int) -> Facts:
        roles, facts = self._roles, Facts()
        known = {label: value for label, value in self._known(row) if value}
        # A log's words and a machine's count of GPUs yield to the path, as any header does.
        weak = known if self._is_log else labels.only(known, ["gpus"] if self._may_be_hosts_count else [])
        facts.add(Source.HEADER, labels.only(weak, labels.FROM_HEADER))
        if "device_batch" in roles.labels and "batch_size" in weak:
            facts.add(Source.HEADER, {"device_batch": weak["batch_size"]})
        facts.add(Source.RESULT, labels.without(known, weak) | self._work(row))
        if (accumulation := roles.labels.get("accumulation")) and (passes := accumulation.count(row)):
            facts.add(Source.HEADER, {"accumulation": passes})
        if mark := "/".join(filter(None, (self.text(column, row) for column in roles.marks))):
            facts.add(Source.RESULT, {"repeat": mark})
        wanted = {label: self._value(label, column, row) for label, column in roles.wanted.items()}
        facts.add(Source.ARGUMENTS, {label: value for label, value in wanted.items() if value})
        for source, fields in self._others.items():
            facts.add(source, {name: texts[row] for name, texts in fields})
        return facts
