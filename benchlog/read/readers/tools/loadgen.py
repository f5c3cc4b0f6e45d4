"""What is particular to MLPerf Inference: its folders, and the scenarios that are judged by a latency."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from benchlog.model.facts import Source
from benchlog.model.metrics import MLPERF_LATENCY
from benchlog.model.readings import Reading
from benchlog.read.readers.submissions import add_system
from benchlog.read.readers.tools import reader
from benchlog.read.readers.tools.naming import Values
from benchlog.read.readers.tools.reader import amount
from benchlog.read.text.numbers import usable

# MLPerf's rules lay a submission out as SYSTEM/MODEL/SCENARIO/performance/run_1.
_FOLDERS = (
    r"(?i)(?P<system>.*)/(?P<model>[^/]+)/(?P<scenario>offline|server|interactive|singlestream|multistream)"
    r"(?:/performance)?(?:/run_(?P<repeat>\d+))?"
)
_MOST_NS_SUMMED = 2**63  # LoadGen adds latencies up in 64 bits, which the millions of an Offline run overflow


class FileReader(reader.FileReader):
    def _folders(self) -> re.Match[str] | None:
        return re.fullmatch(_FOLDERS, Path(self.log.location).parent.as_posix())

    def _add_folders(self, reading: Reading) -> None:
        if Path(self.log.location).name.startswith("mlperf_log_summary"):
            reading.path_style = "folder"
        if not (folders := self._folders()):
            return
        reading.facts.add(Source.RESULT, {"model": folders["model"]})
        add_system(self.log, reading, Path(folders["system"]), folders["model"])
        if folders["repeat"] and reading.path_style == "none":
            reading.facts.add(Source.RESULT, {"repeat": folders["repeat"]})
        if folders["scenario"].lower() == "interactive":  # which LoadGen runs as Server, with tighter limits
            reading.facts.add(Source.RESULT, {"scenario": "Interactive"})

    def describe(self, reading: Reading, values: Values) -> None:
        super().describe(reading, values)
        assert reading.summary
        scenario = str(values.get("scenario", "")).replace(" ", "")
        reading.facts.add(Source.RESULT, {"scenario": scenario} if scenario else {})
        reading.facts.add(Source.HEADER, {"scope_confirmed": 1})
        self._add_folders(reading)
        if scenario.endswith("Stream"):
            reading.meaning = replace(reading.meaning, unit="")
            if usable(published_ns := amount(values, "published_ns")):
                reading.metrics[MLPERF_LATENCY] = published_ns / 1e6
        latency_ms = reading.summary.latency_ms
        if amount(values, "samples_per_query") * latency_ms.get("max", 0) * 1e6 > _MOST_NS_SUMMED:
            latency_ms.pop("mean", None)

    def results(self) -> Iterator[Reading]:
        """Leaves out a stream's log in another scenario's folder. MLPerf infers that scenario from such a copy."""
        folders = self._folders()
        for reading in super().results():
            scenario = reading.facts.of(Source.RESULT).get("scenario", "").lower()
            if folders and scenario.endswith("stream") and scenario != folders["scenario"].lower():
                self.is_byproduct = True
            else:
                yield reading
