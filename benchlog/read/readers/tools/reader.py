"""One load on a server, as vLLM and SGLang report it. The values go by the names of their JSON."""

import math
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from benchlog import units
from benchlog.model.facts import Source
from benchlog.model.labels import Labels
from benchlog.model.metrics import LATENCY_FIGURES, MEAN_LENGTHS, MEAN_REQUEST_RATE, REQUESTS_SERVED, Metric
from benchlog.model.notes import note
from benchlog.model.readings import Ending, Reading
from benchlog.model.skipping import SkipReason
from benchlog.read.readers.result_base import ResultReader, as_settings
from benchlog.read.text.numbers import number, usable, whole_numbers

Values = Mapping[str, Any]

_TOTAL_TOKENS = Metric("total_tokens_per_s", "total tokens/s", "", "higher")
_COMPLETED = Metric("completed", "completed", "", "higher")
_FAILED = Metric("failed", "failed", "", "lower")
_TIME_KEY = re.compile(r"(mean|median|max|p\d{1,3}(?:\.\d+)?)_(ttft|tpot|itl|e2el|e2e_latency)_ms")
_COLUMNS = {"ttft_p50_ms": 1, "ttft_p99_ms": 2, "tpot_p50_ms": 3, "tpot_p99_ms": 4}
_COLUMNS_WITHOUT_TPOT = _COLUMNS | {"itl_p50_ms": 5}
_SETTINGS = ("backend", "label", "tag", "run_name", "dataset_name", "num_prompts", "burstiness", "random_range_ratio")
_NAMES = ("run_name", "name", "experiment")
_LEAST_RETURNED = 0.9  # a judgement: text that is tokenized again gives a slightly different count


def _first(values: Values, *keys: str) -> float:
    return next((value for key in keys if usable(value := number(values.get(key)))), math.nan)


def _times(values: Values) -> tuple[dict[str, float], dict[Metric, float]]:
    """Reads the latency of a whole request, and as metrics the times of its parts, such as TTFT."""
    columns = _COLUMNS if usable(_first(values, "median_tpot_ms")) else _COLUMNS_WITHOUT_TPOT
    latency_ms, metrics = {}, {}
    for match in filter(None, map(_TIME_KEY.fullmatch, values)):
        figure = re.sub(r"\.0$", "", match[1].replace("median", "p50"))
        is_whole_request = match[2].startswith("e2e")
        if not usable(value := number(values[match[0]])):
            continue
        if is_whole_request and figure in LATENCY_FIGURES:
            latency_ms[figure] = value
        else:
            part = "latency" if is_whole_request else match[2]
            name = f"{part}_{figure.replace('.', '_')}_ms"
            title = f"{part if is_whole_request else part.upper()} {figure}"
            metrics[Metric(name, title, "ms", "lower", column=columns.get(name, 0))] = value
    return latency_ms, metrics


def _rate(values: Values, keys: tuple[str, ...], amount: float) -> float:
    """The reported rate, or else the amount over the duration."""
    reported = _first(values, *keys)
    return reported if usable(reported) else amount / _first(values, "duration")


def _generates(values: Values) -> bool:
    """Whether it counts output tokens, which embedding runs and vLLM's offline JSON do not."""
    is_embedding = re.search("embed|rerank|pooling", str(values.get("backend")))
    return not is_embedding and any(values.get(key) is not None for key in ("output_throughput", "total_output_tokens"))


def _failed(values: Values) -> float:
    """Counts the failed requests: as stated or listed, or else the prompts that are missing.

    Embeddings are sent in batches.
    """
    if (stated := number(values.get("failed"))) >= 0:
        return stated
    completed, errors = number(values.get("completed")), values.get("errors")
    if isinstance(errors, list) and len(errors) >= completed:
        return len(errors) - completed
    return number(values.get("num_prompts")) - completed if _generates(values) else math.nan


def _counts(values: Values) -> dict[Metric, float]:
    completed, failed = number(values.get("completed")), _failed(values)
    tokens = _first(values, "total_input_tokens") + _first(values, "total_output_tokens")
    rates = {
        REQUESTS_SERVED: _rate(values, ("request_throughput",), completed),
        _TOTAL_TOKENS: _rate(values, ("total_token_throughput", "total_throughput"), tokens),
    }
    counts = {metric: count for metric, count in ((_COMPLETED, completed), (_FAILED, failed)) if 0 <= count < 1e15}
    return counts | {metric: rate for metric, rate in rates.items() if usable(rate)}


def _server_labels(server: Values) -> Labels:
    """Reads the server's size from SGLang's settings. They also hold keys, so nothing else of them is looked at."""
    sizes = whole_numbers({name: server.get(f"{name}_size") for name in ("tp", "pp", "dp")})
    labels: Labels = {name: str(size) for name, size in sizes.items() if size > 1 or name == "tp"}
    if "tp" in sizes and server.get("disaggregation_mode") in (None, "null"):
        replicas = 1 if server.get("enable_dp_attention") else sizes.get("dp", 1)
        labels["gpus"] = sizes["tp"] * sizes.get("pp", 1) * replicas
    return labels


def _ramp(values: Values) -> tuple[Labels, dict[str, float]]:
    """Names a ramp of request rates, and gives its mean rate as a fact.

    vLLM raises the rate from one request to the next, by equal steps or by equal ratios.
    """
    start, end = (_first(values, f"ramp_up_{name}_rps") for name in ("start", "end"))
    strategy = values.get("ramp_up_strategy")
    if strategy not in ("linear", "exponential") or not usable(end):
        return {}, {}
    label: Labels = {"request_rate": f"{start if usable(start) else 0:g}-{end:g}-{strategy}"}
    if not start < end:
        return label, {}
    growth = math.log(end / start)
    mean_rate = (end - start) / growth if strategy == "linear" else growth / (1 / start - 1 / end)
    return label, {MEAN_REQUEST_RATE: mean_rate}


def _labels(values: Values) -> Labels:
    server = values.get("server_info")
    server = server if isinstance(server, dict) else {}
    counts = {name: values.get(name) for name in ("input_len", "output_len")}
    if str(values.get("dataset_name")).startswith("random"):  # other data sets leave these at their defaults
        counts = {name: count or values.get(f"random_{name}") for name, count in counts.items()}
    labels: dict[str, object] = dict(whole_numbers(counts | {"concurrency": values.get("max_concurrency")}))
    if (rate := number(values.get("request_rate"))) > 0:
        labels["request_rate"] = rate
    model = values.get("model_id") or values.get("model") or server.get("model_path")
    if isinstance(model, str):
        labels["model"] = model.rstrip("/").rpartition("/")[2]
    return as_settings(labels) | whole_numbers({"batch_size": values.get("batch_size")}) | _server_labels(server)


class ServingReader(ResultReader):
    path_style = "serving"

    def serving_result(self, values: Values, position: int, dump: str, *, is_whole: bool = True) -> Reading | None:
        latency_ms, times = _times(values)
        rate = _rate(values, ("output_throughput",), _first(values, "total_output_tokens"))
        counts = _counts(values)
        counts_requests = is_whole and not _generates(values) and REQUESTS_SERVED in counts
        reading = self.result(position, counts[REQUESTS_SERVED] if counts_requests else rate, latency_ms, dump)
        reading.metrics = times | counts
        if counts_requests:
            reading.meaning = replace(reading.meaning, unit=units.REQUESTS)
        if not usable(rate) and not latency_ms and not reading.metrics:
            self.skip_reason = SkipReason("its serving result is cut off before any figure")
            return None
        ramp_label, ramp_facts = _ramp(values)
        reading.facts.add(Source.RESULT, _labels(values) | ramp_label)
        reading.facts.add(Source.HEADER, ramp_facts)
        completed = _first(values, "completed")
        lengths = {fact: _first(values, f"total_{side}_tokens") / completed for side, fact in MEAN_LENGTHS.items()}
        reading.facts.add(Source.HEADER, {fact: round(length, 1) for fact, length in lengths.items() if usable(length)})
        reading.name = str(next(iter(as_settings({name: values.get(name) for name in _NAMES}).values()), ""))
        self._add_settings(reading, values)
        self._judge(reading, values, is_whole=is_whole)
        return reading

    def _add_settings(self, reading: Reading, values: Values) -> None:
        """Adds what may tell this result from another. Measured lengths go by the nearest power of 2."""
        settings = {name: values.get(name) for name in _SETTINGS}
        if not settings["num_prompts"] and _COMPLETED in reading.metrics:
            settings["num_prompts"] = int(reading.metrics[_COMPLETED] + reading.metrics.get(_FAILED, 0))
        reading.facts.add(Source.SETTING, as_settings(settings))
        for side, fact in MEAN_LENGTHS.items():
            length = reading.facts.number(fact)
            if length and length >= 1 and f"{side}_len" not in reading.facts.of(Source.RESULT):
                reading.facts.add(Source.MEASURED, {f"{side}_len": f"~{2 ** round(math.log2(length))}"})

    def _judge(self, reading: Reading, values: Values, *, is_whole: bool) -> None:
        assert reading.summary
        position = reading.summary.position

        def add(code: str, seen: str) -> None:
            reading.notes.append(note(code, seen, self.log.path, self.log.line_number(position)))

        completed, failed = (reading.metrics.get(metric, math.nan) for metric in (_COMPLETED, _FAILED))
        counted, returned = (number(values.get(f"total_output_tokens{end}")) for end in ("", "_retokenized"))
        if failed > 0:
            add("failed-requests", f"{failed:,.0f} of {failed + completed:,.0f} requests failed.")
        if _generates(values) and returned < _LEAST_RETURNED * counted:
            add("lost-tokens", f"It counts {counted:,.0f} output tokens, and {returned:,.0f} were returned.")
        if not is_whole:
            add("cut-off", "The result ends early.")
        if reading.summary.throughput:
            return
        if completed == 0 or counted == 0:
            reading.fault = Ending(position, "returned no tokens", "no request returned a token")
        else:
            add("no-throughput", "The result gives no rate of output tokens.")
