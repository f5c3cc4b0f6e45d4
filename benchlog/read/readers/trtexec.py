"""TensorRT's trtexec. Its queries are whole batches."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from benchlog import units
from benchlog.formats.patterns import NUMBER
from benchlog.model.facts import Source
from benchlog.model.metrics import LATENCY_FIGURES
from benchlog.model.notes import note
from benchlog.model.readings import Reading
from benchlog.model.skipping import SkipReason
from benchlog.read.readers.result_base import ResultReader, as_settings
from benchlog.read.text.numbers import number, usable

_RATE = rf"(?:\] |^)[Tt]hroughput: ({NUMBER}) qps"
# The first that fits wins.
_BATCHES = (
    r"[Ii]nput binding for \S+ with dimensions ([1-9]\d{0,8})",
    r"--shapes[= ]\S+?:([1-9]\d{0,8})",
    r"--optShapes[= ]\S+?:([1-9]\d{0,8})",
)
_IMPLICIT_BATCH = r"\] Batch: ([1-9]\d{0,8})$"
_SETTINGS = {
    "engine": r"--(?:onnx|loadEngine)[= ](?:\S*[/\\])?(\S+)",
    "precision": r"\] Precision: (?!Strongly)(?:\w+\+)*(\w+)",
    "device": r"Selected Device: (?:NVIDIA )?(.+)",
    "streams": r"\bStreams: (\d+)",
}


def _first(text: str, *patterns: str) -> str | None:
    matches = (re.search(pattern, text, re.MULTILINE) for pattern in patterns)
    return next((match[1] for match in matches if match), None)


def _latency_ms(text: str) -> dict[str, float]:
    """Reads the latencies, which stand in one line since TensorRT 8, and before that in one each."""
    if line := _first(text, r"(?:\] |^)Latency: (min = .*)"):
        pairs = re.findall(rf"(\w+)(?:\((\d+)%\))? = ({NUMBER}) ms", line)
    else:
        block = _first(text, r"\] Host [Ll]atency\n((?:.*\n){1,5})") or ""
        pairs = [
            (name, level, value) for name, value, level in re.findall(rf"(\w+): ({NUMBER}) ms(?: at (\d+)%)?", block)
        ]
    figures = {f"p{level}" if level else name.replace("median", "p50"): number(value) for name, level, value in pairs}
    return {figure: value for figure, value in figures.items() if figure in LATENCY_FIGURES}


class FileReader(ResultReader):
    def _result(self, before: str, after: str, rate: re.Match[str]) -> Reading:
        """Makes a reading of one summary. Its queries are multiplied by the batch, unless that is implicit."""
        implicit = _first(before, _IMPLICIT_BATCH)
        batch = implicit or _first(before, *_BATCHES)
        factor = int(batch) if batch and not implicit else 1
        latency_ms = _latency_ms(after) or _latency_ms(before[-2000:] if rate[0].count("throughput") else "")
        settings = {name: _first(before, pattern) for name, pattern in _SETTINGS.items()}
        queries = number(rate[1])
        query_ms = latency_ms.get("mean") or latency_ms.get("p50")
        if not queries and query_ms:
            queries = 1000 / query_ms * int(settings["streams"] or 1)
        reading = self.result(rate.start(1), queries * factor, latency_ms, before)
        reading.meaning = replace(reading.meaning, unit=units.SAMPLES if batch else "queries/s")
        reading.facts.add(Source.RESULT, {"batch_size": int(batch)} if batch else {})
        precision = settings.pop("precision")
        if precision and "--loadEngine" not in before:  # a loaded engine keeps the precision that it was built with
            settings["precision"] = precision.lower()
        reading.facts.add(Source.SETTING, as_settings(settings))
        if not usable(queries):
            reading.notes.append(note("no-throughput", "This version of trtexec prints 0 qps.", self.log.path))
        elif not number(rate[1]):
            seen, advice = "It prints 0 qps, so the rate is 1 ÷ the latency.", "Overlapping copies may make it higher."
            reading.notes.append(note("inferred", seen, self.log.path, advice=advice))
        return reading

    def results(self) -> Iterator[Reading]:
        text = self.text()
        if "&&&& " in text:
            self.skip_reason = SkipReason("a trtexec log without a performance summary, as of a run that only builds")
        done = 0
        for rate, following in pairwise([*re.finditer(_RATE, text, re.MULTILINE), None]):
            assert rate
            start = max(done, text.rfind("&&&& RUNNING", done, rate.start()))
            after = text[rate.end() : following.start() if following else len(text)][:2000]
            yield self._result(text[start : rate.start()], after, rate)
            done = rate.end()
