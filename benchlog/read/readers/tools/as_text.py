"""Serving results as text blocks, and the closing line of vLLM's offline benchmark."""

import re
from collections.abc import Iterator
from itertools import pairwise

from benchlog.formats.patterns import NUMBER
from benchlog.model.fields import Choice
from benchlog.model.readings import Reading
from benchlog.read.dumps.labels import arguments
from benchlog.read.readers.tools.reader import ServingReader

_START = re.compile(
    r"=+ ?(?:Serving|Offline Throughput) Benchmark Result ?=*"
    rf"|Throughput: (?P<request_throughput>{NUMBER}) requests/s, "
    rf"(?P<total_token_throughput>{NUMBER}) (?:total )?tokens/s"
    rf"(?:, (?P<output_throughput>{NUMBER}) output tokens/s)?"
)
_END = re.compile(r"={30,}[ \t]*$", re.MULTILINE)
_MOST_LINES = 120  # far more than a result's block has; it ends one that lacks its closing rule
_KEYS = {
    "successful requests": "completed",
    "failed requests": "failed",
    "benchmark duration (s)": "duration",
    "total input tokens": "total_input_tokens",
    "total generated tokens": "total_output_tokens",
    "total generated tokens (retokenized)": "total_output_tokens_retokenized",
    "request throughput (req/s)": "request_throughput",
    "output token throughput (tok/s)": "output_throughput",
    "total token throughput (tok/s)": "total_token_throughput",
    "maximum request concurrency": "max_concurrency",
    "max request concurrency": "max_concurrency",
    "max reqeuest concurrency": "max_concurrency",  # so SGLang spelled it for a while
    "request rate configured (rps)": "request_rate",
    "traffic request rate": "request_rate",
    "backend": "backend",
}
_TIME_LABEL = r"(?:mean|median|max|p[\d.]+) (?:ttft|tpot|itl|e2el|e2e latency) \(ms\)"
_FIELD = re.compile(rf"(?i)(?<!peak )({'|'.join(map(re.escape, _KEYS))}|{_TIME_LABEL}):[ \t]+(\S+)")
_ARGUMENTS = (
    *("model", "dataset_name", "num_prompts", "max_concurrency", "request_rate"),
    *("input_len", "output_len", "random_input_len", "random_output_len"),
)
_RAMP = re.compile(
    r"ramp-up strategy: (?P<ramp_up_strategy>\w+)\.\n.*RPS from (?P<ramp_up_start_rps>\d+) to (?P<ramp_up_end_rps>\d+)"
)
_BAR = r"(?:^|[\s:])100%\|[^|\n]*\| *(\d+)/\1 \["


def _fields(text: str) -> dict[str, object]:
    values: dict[str, object] = {}
    for label, value in _FIELD.findall(text):
        label = label.lower()
        values[_KEYS.get(label) or label.replace(" (ms)", " ms").replace(" ", "_")] = value
    return values


def _load(lead: str) -> dict[str, object]:
    """What the text before a block says of its load: the command's arguments, its announcements, and its bar."""
    values: dict[str, object] = {}
    if bars := re.findall(rf"(?m)^(?!.*(?:[Ll]oading|[Ww]arm|Captur)).*?{_BAR}", lead[-2000:]):
        values["num_prompts"] = bars[-1]
    if dumps := re.findall(r"(?:Namespace|Args)\([^\n]*num_prompts[^\n]*", lead):
        values |= arguments([Choice(name, name) for name in _ARGUMENTS], dumps[-1])
    for ramp in _RAMP.finditer(lead):
        values |= ramp.groupdict()
    announced = {name: value for name, value in _fields(lead).items() if name in ("max_concurrency", "request_rate")}
    return {name: value for name, value in (values | announced).items() if value != "None"}


class FileReader(ServingReader):
    def results(self) -> Iterator[Reading]:
        text = self.text()
        done = 0
        for start, following in pairwise([*_START.finditer(text), None]):
            assert start
            lead = text[done : start.start()]
            values, is_whole, done = start.groupdict(), True, start.end()
            if not start["request_throughput"]:
                stop = following.start() if following else len(text)
                end = _END.search(text, done, stop)
                block = "\n".join(text[done : end.end() if end else stop].split("\n", _MOST_LINES)[:_MOST_LINES])
                values = _fields(block)
                is_whole = bool(end) or any(name.endswith("_itl_ms") for name in values)
                done += len(block) if end else 0
            load = _load(lead)
            if start["request_throughput"]:
                load["completed"] = load.get("num_prompts")
            if reading := self.serving_result(load | values, start.start(), lead, is_whole=is_whole):
                yield reading
