"""NVIDIA's `report.json`: a value for each epoch."""

import json
import re
from typing import Any

import numpy as np

from benchlog import limits
from benchlog.errors import UnreadableError
from benchlog.labels import Labels
from benchlog.model import Columns
from benchlog.read.patterns import finite_numbers, number, usable
from benchlog.read.reading import Reading, sift
from benchlog.read.text import LogText

_PREFIXES = {"train": "train.", "eval": "val."}
_FIELDS = {
    "throughput": ("total_ips",),
    "step_time": ("time", "latency_avg"),
    **{f"latency_p{level}": (f"latency_{level}",) for level in (50, 90, 95, 99)},
    "latency_max": ("latency_100",),
}
_OPENING = re.compile(r'\ufeff?\s*\{\s*"(model|ngpus|total_duration|cmd|metrics)"')


class ReportScanner:
    """It is fed every block, and last an empty one."""

    def __init__(self) -> None:
        self.counts = {"train": 0, "eval": 0}
        self._blocks: list[str] = []
        self._report: dict[str, Any] = {}

    def feed(self, start: int, text: str) -> None:
        if not self._blocks and (start or not _OPENING.match(text)):
            return
        self._blocks.append(text)
        if start + len(text) > limits.REPORT_CHARS:
            self._give_up(f"over the limit of {limits.REPORT_CHARS >> 20} MB for a report.json")
        elif not text:
            try:
                self._report = json.loads("".join(self._blocks).removeprefix("\ufeff"))
            except (ValueError, RecursionError) as error:
                self._give_up(f"a damaged report.json: {error}")
            if isinstance(self._report.get("metrics"), dict):
                self.counts = {phase: len(self._columns(phase)["offset"]) for phase in self.counts}

    def _give_up(self, why: str) -> None:
        """Other JSON may open with the same key, and is left to the other formats."""
        blocks, self._blocks = self._blocks, []
        if any('"ngpus"' in block for block in blocks):
            raise UnreadableError(why)

    def _columns(self, phase: str) -> Columns:
        lists = {}
        for field, keys in _FIELDS.items():
            for key in reversed(keys):
                if isinstance(values := self._report["metrics"].get(_PREFIXES[phase] + key), list) and values:
                    lists[field] = [number(value) for value in values]
        epochs = max(map(len, lists.values()), default=0)
        columns = {field: np.array(values + [np.nan] * (epochs - len(values))) for field, values in lists.items()}
        return sift(columns | {"offset": np.zeros(epochs)})[0]

    def reading(self, phase: str, log: LogText) -> Reading:
        report = self._report
        command = report.get("cmd")
        words = " ".join(map(str, command)) if isinstance(command, list) else str(command)
        batches = re.findall(r"(?<!\S)(?:--batch[-_]size|-b)[ =](\d{1,15})", words)
        facts = {"gpus": number(report.get("ngpus")), "global_batch": number(batches[-1] if batches else None)}
        labels: Labels = {"model": report["model"]} if isinstance(report.get("model"), str) and report["model"] else {}
        last = {key: values[-1] for key, values in report["metrics"].items() if isinstance(values, list) and values}
        reported = {"total_duration": report.get("total_duration"), **last}
        return Reading(
            self._columns(phase),
            unit="images/s",
            facts={fact: int(value) for fact, value in facts.items() if usable(value) and value >= 1},
            labels=labels,
            reported=finite_numbers(reported),
            finished_at=0,
        )
