"""A reading for each result that a data file describes. `Values` go by the names that `ResultKeys` lists."""

import math
import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from benchlog.model.facts import Source
from benchlog.model.labels import LENGTHS, Labels
from benchlog.model.metrics import LATENCY_FIGURES, MEAN_LENGTHS, REQUESTS_SERVED, Metric
from benchlog.model.notes import note
from benchlog.model.readings import Ending, Reading, UnmeasuredFile
from benchlog.model.skipping import BYPRODUCT, SkipReason
from benchlog.read.context.header import header_facts
from benchlog.read.readers.result_base import ResultReader, as_settings
from benchlog.read.readers.tools.finding import Found, in_json, in_text
from benchlog.read.readers.tools.naming import Times, Values, times_of, values_of
from benchlog.read.text.log import Block, Unnumbered
from benchlog.read.text.numbers import finite_numbers, number, usable, whole_numbers

_TOTAL_TOKENS = Metric("total_tokens_per_s", "total tokens/s", "", "higher")
_COMPLETED = Metric("completed", "completed", "", "higher")
_FAILED = Metric("failed", "failed", "", "lower")
_COLUMNS = {"ttft_p50_ms": 1, "ttft_p99_ms": 2, "tpot_p50_ms": 3, "tpot_p99_ms": 4}
_COLUMNS_WITHOUT_TPOT = _COLUMNS | {"itl_p50_ms": 5}
_BYPRODUCT_CHARS = 1 << 13  # a judgement: a header or a first record, behind the settings that guidellm puts first
_LEAST_RETURNED = 0.9  # a judgement: text that is tokenized again gives a slightly different count


def amount(values: Values, name: str) -> float:
    """A figure above 0, or else NaN."""
    return value if usable(value := number(values.get(name))) else math.nan


def generates(values: Values) -> bool:
    """Whether it counts output tokens, which embedding runs and vLLM's offline JSON do not."""
    is_embedding = re.search("embed|rerank|pooling", f"{values.get('backend')} {values.get('endpoint')}")
    return not is_embedding and not values.keys().isdisjoint(("throughput", "output_tokens"))


def _times(times: Times) -> tuple[dict[str, float], dict[Metric, float]]:
    """Sorts times into the latency of a whole request, and metrics for its parts, such as TTFT."""
    columns = _COLUMNS if ("tpot", "p50") in times else _COLUMNS_WITHOUT_TPOT
    latency_ms, metrics = {}, {}
    for (part, statistic), ms in times.items():
        if part == "latency" and statistic in LATENCY_FIGURES:
            latency_ms[statistic] = ms
        else:
            name = f"{part}_{statistic.replace('.', '_')}_ms"
            title = f"{part if part == 'latency' else part.upper()} {statistic}"
            metrics[Metric(name, title, "ms", "lower", column=columns.get(name, 0))] = ms
    return latency_ms, metrics


def _rate(values: Values, name: str, work: float) -> float:
    """The reported rate, or else the work over the duration."""
    reported = amount(values, name)
    return reported if usable(reported) else work / amount(values, "duration_s")


def _counts(values: Values) -> dict[Metric, float]:
    tokens = amount(values, "input_tokens") + amount(values, "output_tokens")
    rates = {
        REQUESTS_SERVED: _rate(values, REQUESTS_SERVED.name, amount(values, "completed")),
        _TOTAL_TOKENS: _rate(values, _TOTAL_TOKENS.name, tokens),
    }
    counts = {
        metric: count for metric in (_COMPLETED, _FAILED) if 0 <= (count := number(values.get(metric.name))) < 1e15
    }
    return counts | {metric: rate for metric, rate in rates.items() if usable(rate)}


def _labels(values: Values) -> Labels:
    labels: dict[str, object] = dict(whole_numbers({name: values.get(name) for name in (*LENGTHS, "concurrency")}))
    if (rate := number(values.get("request_rate"))) > 0:
        labels["request_rate"] = rate
    if isinstance(model := values.get("model"), str):
        labels["model"] = model.rstrip("/").rpartition("/")[2]
    return as_settings(labels) | whole_numbers({"batch_size": values.get("batch_size")}) | _size(values)


def _size(values: Values) -> Labels:
    """Labels a server with its parallelism, and with its GPUs unless prefill and decode have servers of their own."""
    sizes = whole_numbers({name: values.get(name) for name in ("tp", "pp", "dp")})
    labels: Labels = {name: str(size) for name, size in sizes.items() if size > 1 or name == "tp"}
    if "tp" in sizes and values.get("split_server") in (None, "null"):
        replicas = 1 if values.get("dp_shares_gpus") else sizes.get("dp", 1)
        labels["gpus"] = sizes["tp"] * sizes.get("pp", 1) * replicas
    return labels


def _add_lengths(reading: Reading, values: Values, *, as_labels: bool) -> None:
    """Adds the mean lengths of a request as facts. To the nearest power of 2, they may tell it from another result."""
    for side, fact in MEAN_LENGTHS.items():
        length = number(values.get(fact, amount(values, f"{side}_tokens") / amount(values, "completed")))
        if not usable(length):
            continue
        reading.facts.add(Source.HEADER, {fact: round(length, 1)})
        if length >= 1 and f"{side}_len" not in reading.facts.of(Source.RESULT):
            label = f"{length:.0f}" if as_labels and length.is_integer() else f"~{2 ** round(math.log2(length))}"
            reading.facts.add(Source.RESULT if as_labels else Source.MEASURED, {f"{side}_len": label})


class FileReader(ResultReader):
    """A subclass adds what is particular to one tool, in `values` or in `describe`."""

    path_style = "serving"

    def feed(self, block: Block) -> None:
        if not self._lies_at_a_byproduct:  # which may be a large data set, and need not be read to its end
            super().feed(block)

    def values(self, found: Found) -> Values:
        return header_facts(self.format, self.format.header, found.text) | values_of(found.fields, self.format.result)

    def describe(self, reading: Reading, values: Values) -> None:
        reading.facts.add(Source.RESULT, _labels(values))
        reading.facts.add(Source.SETTING, as_settings({name: values.get(name) for name in self.format.result.settings}))
        reading.facts.add(Source.HEADER, finite_numbers({name: values.get(name) for name in self.format.result.facts}))
        reading.name = str(as_settings({"name": values.get("name")}).get("name", ""))
        _add_lengths(reading, values, as_labels=self.format.result.labels_mean_lengths)

    def _reading(self, found: Found) -> Reading | None:
        values = self.values(found)
        latency_ms, times = _times(times_of(found.fields, self.format.result))
        rate, counts = _rate(values, "throughput", amount(values, "output_tokens")), _counts(values)
        if not (usable(rate) or latency_ms or times or counts):
            return None
        counts_requests = found.is_whole and not generates(values) and REQUESTS_SERVED in counts
        rate = counts[REQUESTS_SERVED] if counts_requests else rate
        reading = self.result(found.position, rate, latency_ms, found.dump)
        reading.metrics = times | counts
        if counts_requests:
            reading.meaning = replace(reading.meaning, unit=self.format.result.unit_of_requests)
        if self.log.overlong and self.format.result.objects_with:
            reading.source = Unnumbered(self.log.path)
        self.describe(reading, values)
        self._judge(reading, values, is_whole=found.is_whole)
        return reading

    def _judge(self, reading: Reading, values: Values, *, is_whole: bool) -> None:
        assert reading.summary
        position = reading.summary.position

        def add(code: str, seen: str) -> None:
            reading.notes.append(note(code, seen, self.log.path, self.log.line_number(position)))

        failed = reading.metrics.get(_FAILED, 0)
        completed = reading.metrics.get(_COMPLETED, 0 if failed else math.nan)  # aiperf leaves out a count of 0
        counted, returned = (number(values.get(name)) for name in ("output_tokens", "returned_tokens"))
        if failed > 0:
            add("failed-requests", f"{failed:,.0f} of {failed + completed:,.0f} requests failed.")
        if generates(values) and returned < _LEAST_RETURNED * counted:
            add("lost-tokens", f"It counts {counted:,.0f} output tokens, and {returned:,.0f} were returned.")
        if not is_whole:
            add("cut-off", "The result ends early.")
        if failure := values.get("failure"):
            reading.fault = Ending(position, failure, f"it {failure}")
        elif reading.summary.throughput or not reading.meaning.unit:
            return
        elif completed == 0 or counted == 0:
            reading.fault = Ending(position, "returned no tokens", "no request returned a token")
        else:
            add("no-throughput", "The result gives no rate of output tokens.")

    def results(self) -> Iterator[Reading]:
        if self._lies_at_a_byproduct:
            return
        find = in_json if self.format.result.objects_with else in_text
        pairs = [(found, self._reading(found)) for found in find(self.log, self.format)]
        lost = [
            min(found.position, self.log.size - 1) for found, reading in pairs if not reading and not found.is_whole
        ]
        if lost:
            self.skip_reason = SkipReason("its result is damaged, or cut off before any figure")
        for _, reading in pairs:
            if reading:
                reading.bad_lines = lost
                yield reading

    @cached_property
    def _lies_at_a_byproduct(self) -> bool:
        return self.format.result.is_path_of_byproduct(self.log.location)

    @cached_property
    def is_byproduct(self) -> bool:
        texts = self.format.result.byproducts_with
        head = self.log.head(_BYPRODUCT_CHARS) if texts else ""
        return self._lies_at_a_byproduct or any(text in head for text in texts)

    def owns_the_file(self) -> bool:
        return self.is_byproduct or super().owns_the_file()

    def describe_unmeasured(self, unmeasured: UnmeasuredFile) -> None:
        if self.is_byproduct:
            unmeasured.reason, unmeasured.is_log, unmeasured.ending = SkipReason(BYPRODUCT), False, None
