"""MLPerf Training: the time to train, with the system file and the scaling factor that lie beside a result."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchlog.model.facts import Source
from benchlog.model.metrics import TIME_TO_TRAIN
from benchlog.model.readings import Ending, Reading, Summary
from benchlog.read.context.ending import ending_of_tail
from benchlog.read.readers.base import Reader, Request
from benchlog.read.readers.result_base import as_settings
from benchlog.read.readers.submissions import add_system, json_beside
from benchlog.read.text.log import Block
from benchlog.read.text.numbers import number, usable
from benchlog.read.text.remembering import remembered

_KEYS = "run_start|run_stop|submission_benchmark"
# Up to v0.6, the time in seconds and the key stand before the object.
_EVENT = re.compile(
    rf':::MLL(?:OG (?=\{{[^\n]{{0,400}}?"key": *"(?:{_KEYS})")| (?P<seconds>[\d.]+) (?P<key>{_KEYS}): )'
    r"(?P<entry>\{[^\n]*)"
)
_HPC_SCALINGS = ("strong", "weak")  # two contests of one benchmark, whose times cannot be compared
_RESULT_NAME = r"result_(\d+\b|\d\w*|.+(?=\.txt))"
_DROPPED_RUNS = {"unet3d": 4}  # MLPerf's rules drop one run at each end, and four for UNet3D


class _Event(NamedTuple):
    position: int
    time_ms: float
    value: object
    status: object


@remembered
def _has_an_event(outline: str) -> bool:
    return bool(_EVENT.search(outline))


class FileReader(Reader):
    _events: dict[str, _Event] | None = None

    def feed(self, block: Block) -> None:
        """Keeps the first event of each key, whichever rank printed it."""
        events = self._events = self._events or {}
        lines = block.lines_where(_has_an_event)
        matches = ((position, match) for position, line in lines for match in _EVENT.finditer(line))
        for position, match in matches:
            try:
                entry, _ = json.JSONDecoder().raw_decode(match["entry"])
            except (ValueError, RecursionError):
                continue
            metadata = entry.get("metadata")
            status = metadata.get("status") if isinstance(metadata, dict) else None
            time_ms = 1000 * number(match["seconds"]) if match["key"] else number(entry.get("time_ms"))
            event = _Event(position + match.start(), time_ms, entry.get("value"), status)
            events.setdefault(match["key"] or str(entry.get("key")), event)

    def _describe(self, reading: Reading, events: dict[str, _Event]) -> None:
        """Adds the facts of a result, which may lie in `<org>/results/<system>/<benchmark>/`.

        An HPC result has `strong/` or `weak/` above the benchmark.
        """
        folder = Path(self.log.location).parent
        stated = events["submission_benchmark"].value if "submission_benchmark" in events else None
        reading.facts.add(Source.RESULT, as_settings({"model": stated}))
        of_system = folder.parent
        if of_system.name in _HPC_SCALINGS:
            reading.facts.add(Source.RESULT, {"variant": of_system.name})
            of_system = of_system.parent
        add_system(self.log, reading, of_system, folder.name)
        reading.facts.add(Source.HEADER, {"score_drops": _DROPPED_RUNS.get(str(stated or folder.name), 1)})
        if usable(factor := number(json_beside(self.log, reading, folder / "scaling.json").get("scaling_factor"))):
            reading.facts.add(Source.HEADER, {"scaling_factor": factor})

    def _time(self, reading: Reading, start: _Event | None, stop: _Event | None) -> None:
        minutes = (stop.time_ms - start.time_ms) / 60_000 if start and stop else 0
        if stop and stop.status == "success" and usable(minutes):
            reading.metrics[TIME_TO_TRAIN] = minutes
            return
        crash = ending_of_tail(self.log)
        cause = f"run_stop has the status {str(stop.status)[:40]}" if stop and start else "it has no run_stop"
        position = stop.position if stop else self.log.size - 1
        reading.fault = crash if crash and crash.failure and not stop else Ending(position, "did not converge", cause)

    def readings(self, request: Request) -> list[Reading]:
        events = self._events or {}
        numbered = re.match(_RESULT_NAME, os.path.basename(self.log.path))
        if request.phase != "train" or not (numbered or "run_stop" in events):
            return []
        start, stop = events.get("run_start"), events.get("run_stop")
        reading = self.new_reading(request)
        reading.path_style = "folder" if numbered else "plain"
        reading.meaning = replace(reading.meaning, unit="", basis="summary")
        reading.summary = Summary({}, {}, stop.position if stop else 0)
        self._describe(reading, events)
        if numbered:
            reading.facts.add(Source.RESULT, {"repeat": numbered[1]})
        self._time(reading, start, stop)
        return [reading]
