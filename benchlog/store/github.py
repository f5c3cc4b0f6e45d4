"""The `customBiggerIsBetter` input of github-action-benchmark."""

from collections.abc import Sequence
from typing import Any

from benchlog.model.labels import describe
from benchlog.model.results import Config


def github_benchmark(configs: Sequence[Config]) -> list[dict[str, Any]]:
    """Makes an entry for each config. Its name holds every label, so that it is stable."""
    entries: dict[str, dict[str, Any]] = {}
    for config in configs:
        if not config.throughput["median"]:
            continue
        name = describe(config.labels_with_phase) or "run"
        if name in entries:
            name = f"{name} · {config.unit} {config.scope}"
        entry = {"name": name, "unit": config.unit, "value": config.throughput["median"]}
        if config.throughput["stdev"] is not None:
            entry["range"] = f"± {config.throughput['stdev']:.4g}"
        entries[name] = entry | {"extra": f"median of {config.runs} runs, {config.stat} throughput"}
    return list(entries.values())
