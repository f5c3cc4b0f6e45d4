"""The `customBiggerIsBetter` input of github-action-benchmark."""

from collections.abc import Sequence
from typing import Any

from benchlog.errors import BenchlogError
from benchlog.model.labels import describe
from benchlog.model.metric_lookup import or_stand_in
from benchlog.model.metrics import SCORE, THROUGHPUT, TIME_TO_TRAIN
from benchlog.model.results import Config

_MINUTES_A_DAY = 1440  # 24 × 60


def _of_throughput(config: Config) -> dict[str, Any]:
    latency = or_stand_in(THROUGHPUT, [config])
    if latency != THROUGHPUT and (ms := config.value(latency.name)):  # the action takes only what is better when bigger
        return {"unit": "1/s", "value": 1000 / ms, "extra": f"{latency.name} of {ms:.6g}, from {config.runs} runs"}
    if not config.throughput["median"]:
        return {}
    entry = {"unit": config.unit, "value": config.throughput["median"]}
    if config.throughput["stdev"] is not None:
        entry["range"] = f"± {config.throughput['stdev']:.4g}"
    return entry | {"extra": f"median of {config.runs} runs, {config.stat} throughput"}


def _of_time_to_train(config: Config) -> dict[str, Any]:
    """Makes an entry in trainings a day, since the action would take a longer time for a gain."""
    for metric in (SCORE, TIME_TO_TRAIN):
        if minutes := config.metrics.get(metric.name):
            extra = f"{metric.title} of {minutes:.6g} min, from {config.runs} runs"
            return {"unit": "trainings/day", "value": _MINUTES_A_DAY / minutes, "extra": extra}
    return {}


def github_benchmark(configs: Sequence[Config]) -> list[dict[str, Any]]:
    """Makes an entry for each config. Its name holds every label, so that it is stable."""
    entries: dict[str, dict[str, Any]] = {}
    for config in configs:
        figures = _of_time_to_train(config) if config.traits.is_scored else _of_throughput(config)
        name = describe(config.labels_with_phase) or "run"
        if name in entries:
            name = f"{name} · {config.unit} {config.scope}"
        if figures:
            entries[name] = {"name": name} | figures
    if not entries:
        raise BenchlogError("no config has a throughput or a time to train. `benchlog parse` shows each run.")
    return list(entries.values())
