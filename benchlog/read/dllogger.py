"""What DLLogger's keys mean, in NVIDIA's examples and in the files of `benchlog.record`."""

import math
import re
from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from benchlog.errors import BenchlogError, UnreadableError
from benchlog.labels import Labels, typed
from benchlog.model import RECORDER_VERSION, Columns
from benchlog.read.dllogger_entries import Entry, entries
from benchlog.read.patterns import finite_numbers, number, usable
from benchlog.read.reading import Reading, Summary, check_count, mean_by_key, sift
from benchlog.read.text import LogText

# In order of preference. `compute_ips` is absent because it leaves out data loading.
_RATES = {
    "train": (
        *("train.total_ips", "train.ips", "throughput_train", "train_throughput", "train_items_per_sec"),
        "training_sequences_per_second",
    ),
    "eval": (
        *("val.total_ips", "val.ips", "throughput_predict", "throughput_test", "throughput_val", "eval_throughput"),
        *("val_throughput", "val_items_per_sec", "inference_sequences_per_second"),
    ),
}
_RATES_OF_THE_MODE = ("total_ips", "avg_img/sec")
_TIMES = {"train": ("train.time", "train_iter_time"), "eval": ("val.time", "val_iter_time")}
_SSD_FIGURES = {"avg_img/sec": "sustained", "med_img/sec": "median", "min_img/sec": "min", "max_img/sec": "max"}
_UNET_LATENCIES = {"mean": "mean", "90": "p90", "95": "p95", "99": "p99"}
_FACTS = {
    "gpus": ("world_size",),
    "batch_size": ("batch_size_per_gpu", "batch_size", "batch size"),
    "eval_batch_size": ("eval_batch_size", "eval batch size"),
    "global_batch": ("global_batch_size",),
}
_FIELDS = ("offset", "epoch", "step", "throughput", "step_time", "data_share")


def _first(data: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if data.get(key) not in (None, "None", "")), None)


def _summary_figures(key: str, data: Mapping[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """UNet's rate is a mean of rates, with latencies in ms. Its older `Latency_90%` keys are no percentiles."""
    mode = key.removeprefix("throughput_")
    latencies = {name: data.get(f"latency_{mode}_{suffix}", 0) for suffix, name in _UNET_LATENCIES.items()}
    rates = {name: data.get(own, 0) for own, name in _SSD_FIGURES.items()} if key in _SSD_FIGURES else {}
    is_mean = any(latencies.values()) or key.endswith("ips")
    rates = rates or {"mean" if is_mean else "sustained": data[key]}
    throughput, latency = ({name: one for name, one in table.items() if usable(one)} for table in (rates, latencies))
    return throughput, latency


def _columns(rows: "array[float]") -> tuple[Columns, list[int]]:
    return sift(dict(zip(_FIELDS, np.array(rows).reshape(-1, len(_FIELDS)).T, strict=True)))


class _Printed(NamedTuple):
    """The numbers of an entry about the whole run."""

    offset: int
    values: dict[str, float]


class _Phase:
    def __init__(self) -> None:
        self.steps, self.epochs = array("d"), array("d")
        self.summaries: list[tuple[str, _Printed]] = []
        self.unit: str | None = None
        self.key = ""

    def add(self, entry: Entry, rate_key: str | None, time_key: str | None) -> None:
        position = [math.nan if part is None else part for part in (entry.epoch, entry.step)]
        time = number(entry.data[time_key]) if time_key else math.nan
        if rate_key:
            rate = number(entry.data[rate_key])
            computing = number(entry.data.get(rate_key.replace("total_ips", "compute_ips")))
            waiting = max(0, 1 - rate / computing) if usable(computing) else math.nan
            (self.epochs if entry.step is None else self.steps).extend((entry.offset, *position, rate, time, waiting))
        elif time_key and self.steps[-5:-3].tolist() == position:  # some models print a line for each key
            self.steps[-2] = time


class DLLoggerScanner:
    def __init__(self) -> None:
        self.counts = {"train": 0, "eval": 0}
        self._phases = {"train": _Phase(), "eval": _Phase()}
        self._parameters: dict[str, Any] = {}
        self._recorder: dict[str, Any] = {}
        self._units: dict[str, str] = {}
        self._reported: list[_Printed] = []
        self._summary_end: int | None = None
        self._earlier: list[int] = []
        self._starting = False
        self._has_steps = False
        self._damaged: list[int] = []
        self._failure: tuple[int, str] | None = None

    @property
    def _mode(self) -> str:
        mode = str(self._parameters.get("mode", ""))
        return "eval" if re.search("infer|eval|predict|test", mode) and "train" not in mode else "train"

    def feed(self, start: int, text: str) -> None:
        for entry in entries(start, text):
            if entry.kind == "log":
                self._log(entry)
            elif entry.kind == "parameter":
                self._parameter(entry)
            elif entry.kind == "metadata":
                self._units |= entry.units
            else:
                self._damaged.append(entry.offset)
        check_count(sum(len(phase.steps) + len(phase.epochs) for phase in self._phases.values()) // len(_FIELDS))

    def _parameter(self, entry: Entry) -> None:
        if "benchlog_recorder" in entry.data and not self._recorder:
            if entry.data["benchlog_recorder"] != RECORDER_VERSION:
                raise UnreadableError("written by a newer recorder; upgrade benchlog")
            self._recorder = entry.data
        self._parameters |= entry.data
        self._starting = True

    def _log(self, entry: Entry) -> None:
        self._has_steps |= entry.step is not None
        is_summary = entry.epoch is None and entry.step is None
        if is_summary:
            self._reported.append(_Printed(entry.offset, finite_numbers(entry.data)))
            if self._recorder and "error" in entry.data:
                self._failure = entry.offset, f"raised {str(entry.data['error'])[:200]}"
        for name, phase in self._phases.items():
            key = _first(entry.data, _RATES[name])
            if not key and (key := _first(entry.data, _RATES_OF_THE_MODE)) and name != self._mode:
                key = None
            if not is_summary:
                phase.add(entry, key, _first(entry.data, _TIMES[name]))
            if key and usable(number(entry.data[key])):
                self.counts[name] += 1
                phase.key, phase.unit = phase.key or key, phase.unit or entry.units.get(key)
                if is_summary:
                    self._add_summary(phase, key)

    def _add_summary(self, phase: _Phase, key: str) -> None:
        """Parameters between two summaries mean that a rerun was appended."""
        if self._starting and phase.summaries:
            self._earlier.append(phase.summaries[-1][1].offset)
            phase.summaries = []
        phase.summaries.append((key, self._reported[-1]))
        self._starting, self._summary_end = False, self._reported[-1].offset

    def _facts(self, phase: str) -> dict[str, float]:
        source = self._recorder or self._parameters
        facts = {fact: number(source[key]) for fact, keys in _FACTS.items() if (key := _first(source, keys))}
        if "kv_store" in source and "batch_size" in facts:  # MXNet's is the whole job's
            facts["global_batch"] = facts.pop("batch_size")
        if phase == "eval" and "eval_batch_size" in facts:
            facts["batch_size"] = facts["eval_batch_size"]
        return {fact: int(value) for fact, value in facts.items() if usable(value) and value >= 1}

    def _labels(self) -> Labels:
        try:
            return {str(name): typed(name, value) for name, value in self._recorder.get("labels", {}).items()}
        except (AttributeError, BenchlogError):
            raise UnreadableError("its first line, with the recorder's labels, is damaged") from None

    def reading(self, phase: str, log: LogText) -> Reading:
        own = self._phases[phase]
        unit = own.unit or self._units.get(own.key) or ("images/s" if "img" in own.key else None)
        since = self._earlier[-1] if self._earlier else -1
        reported = mean_by_key([printed.values for printed in self._reported if printed.offset > since])
        found = Reading(
            {},
            unit=unit if unit and "/" in unit else None,
            facts=self._facts(phase),
            labels=self._labels(),
            reported=reported,
            finished_at=self._summary_end,
            failure=self._failure,
        )
        columns, bad = _columns(own.steps)
        if not len(columns["offset"]):
            columns, bad = _columns(own.epochs)
            # Some models log their steps as 1-tuples, which elsewhere are epochs.
            if own.summaries and (len(columns["offset"]) <= 2 or self._has_steps):
                return found._replace(summary=self._summary(own), basis="summary")
            if "epoch" in columns:
                columns["step"] = columns["epoch"] if self._has_steps else columns.pop("epoch")
        cut = [log.size - 1] if log.cut_off and log.line(log.size - 1).endswith(f"{own.key} : ") else []
        bad = sorted({*bad, *self._damaged, *cut})
        return found._replace(columns=columns, bad=bad, basis="step" if self._recorder else None)

    def _summary(self, own: _Phase) -> Summary:
        figures = [_summary_figures(key, printed.values) for key, printed in own.summaries]
        throughput, latency = (mean_by_key(tables) for tables in zip(*figures, strict=True))
        return Summary(throughput, latency, own.summaries[0][1].offset, self._earlier)
