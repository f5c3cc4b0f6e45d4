"""What DLLogger's keys mean, in NVIDIA's examples and in the files of `benchlog.record`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, get_args

from benchlog.model.facts import HeaderFacts
from benchlog.model.readings import Phase, Summary
from benchlog.read.text.numbers import usable, whole_numbers
from benchlog.read.text.words import FORWARD_ONLY

KeysByPhase = Mapping[Phase, Mapping[str, str]]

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
_RATES_OF_THE_MODE = ("total_ips", "avg_img/sec", "Throughput Avg")
_TIMES = {"train": ("train.time", "train_iter_time"), "eval": ("val.time", "val_iter_time")}
_LOSSES = {"train": ("train.loss", "train_loss", "average_loss", "loss"), "eval": ("val.loss", "val_loss")}
_SSD_FIGURES = {"avg_img/sec": "sustained", "med_img/sec": "median", "min_img/sec": "min", "max_img/sec": "max"}
_UNET_LATENCIES = {"mean": "mean", "90": "p90", "95": "p95", "99": "p99"}
_FACTS = {
    "gpus": ("world_size",),
    "batch_size": ("batch_size_per_gpu", "batch_size", "batch size"),
    "eval_batch_size": ("eval_batch_size", "eval batch size"),
    "global_batch": ("global_batch_size",),
}
# Parameters that only MXNet's ResNet, NCF and Transformer-XL have. Their `batch_size` is the whole job's.
_WITH_GLOBAL_BATCH = ("kv_store", "negative_samples", "mem_len")


def _with_values(data: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple([key for key, value in data.items() if value not in (None, "None", "")])


def _first_key(present: tuple[str, ...], keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key in present), None)


def phase_of_mode(parameters: Mapping[str, Any]) -> Phase:
    mode = str(parameters.get("mode", ""))
    return "eval" if re.search(FORWARD_ONLY, mode) and "train" not in mode else "train"


def _keys_of(present: tuple[str, ...], phase: Phase, mode: Phase) -> dict[str, str]:
    rate = _first_key(present, _RATES[phase])
    if not rate and phase == mode:
        rate = _first_key(present, _RATES_OF_THE_MODE)
    keys = {
        "rate": rate,
        "step_time_s": _first_key(present, _TIMES[phase]),
        "loss": _first_key(present, _LOSSES[phase]),
    }
    if rate and "total_ips" in rate:
        keys["compute_rate"] = _first_key(present, (rate.replace("total_ips", "compute_ips"),))
    return {name: key for name, key in keys.items() if key}


@lru_cache(maxsize=256)
def _keys_by_phase(present: tuple[str, ...], mode: Phase) -> KeysByPhase:
    return {phase: found for phase in get_args(Phase) if (found := _keys_of(present, phase, mode))}


def keys_by_phase(data: Mapping[str, Any], mode: Phase) -> KeysByPhase:
    """The key of an entry for each of `rate`, `compute_rate`, `step_time_s` and `loss` that it has."""
    return _keys_by_phase(_with_values(data), mode)


def is_per_device(rate_key: str, unit: str | None) -> bool:
    """Whether this is SSD's rate of one rank, as until August 2021. Only the job's rate has a unit."""
    return rate_key in _SSD_FIGURES and not unit


def summary_of(rate_key: str, data: Mapping[str, float], position: int) -> Summary:
    """Reads a summary. UNet's rate is a mean of rates, and its older `Latency_90%` keys are no percentiles."""
    mode = rate_key.removeprefix("throughput_")
    latencies = {figure: data.get(f"latency_{mode}_{suffix}", 0) for suffix, figure in _UNET_LATENCIES.items()}
    latencies["mean"] = data.get("Latency Avg:", latencies["mean"])
    if rate_key in _SSD_FIGURES:
        rates = {figure: data.get(key, 0) for key, figure in _SSD_FIGURES.items()}
    elif any(latencies.values()) or rate_key.endswith("ips"):
        rates = {"mean": data[rate_key]}
    else:
        rates = {"sustained": data[rate_key]}
    return Summary(
        throughput={figure: value for figure, value in rates.items() if usable(value)},
        latency_ms={figure: value for figure, value in latencies.items() if usable(value)},
        position=position,
    )


def facts_of(parameters: Mapping[str, Any], phase: Phase) -> HeaderFacts:
    present = _with_values(parameters)
    keys = {fact: _first_key(present, choices) for fact, choices in _FACTS.items()}
    facts: HeaderFacts = dict(whole_numbers({fact: parameters[key] for fact, key in keys.items() if key}))
    if "batch_size" in facts and any(key in parameters for key in _WITH_GLOBAL_BATCH):
        facts["global_batch"] = facts.pop("batch_size")
    if phase == "eval" and "eval_batch_size" in facts:
        facts["batch_size"] = facts["eval_batch_size"]
    return facts
