"""The JSON documents."""

import json
import math
from collections.abc import Sequence
from typing import Any

from benchlog.labels import describe
from benchlog.model import SCHEMA_VERSION, Change, Config, Note, Records, Run, Skipped
from benchlog.settings import Settings

Json = dict[str, Any]
_ALWAYS_STATED = ("warmup", "until", "stat")
# The rest say how the work was done or shown, and must not change the bytes of the result.
_STATED_IF_SET = (
    *("steps", "phase", "as_logged", "unit", "scope", "layout", "log_format", "pattern"),
    *("set", "where", "by", "ignore", "baseline", "runs"),
)


def _plain(item: Run | Config | Change, internal: Sequence[str] = ()) -> Json:
    """Its fields in their order, sharing nothing that can be changed with it."""
    fields = {name: dict(value) if type(value) is dict else value for name, value in vars(item).items()}
    for name in internal:
        del fields[name]
    fields["notes"] = [_note(note) for note in item.notes]
    return fields


def _note(note: Note) -> Json:
    return dict(vars(note))


def record_lists(records: Records) -> Json:
    return {
        "step": [int(step) for step in records.step.tolist()],
        "throughput": records.throughput.tolist(),
        "latency_ms": [None if math.isnan(value) else value for value in records.latency_ms.tolist()],
    }


def _run(run: Run) -> Json:
    fields = _plain(run, ("records", "trace")) | {"files": list(run.files), "window": run.window._asdict()}
    return fields | {"records": record_lists(run.records)} if run.records else fields


def _config(config: Config) -> Json:
    return _plain(config, ("used", "members", "base")) | {
        "speedup_ci95": config.speedup_ci95 and list(config.speedup_ci95)
    }


def results(runs: Sequence[Run], configs: Sequence[Config], skipped: Sequence[Skipped], settings: Settings) -> Json:
    stated = {key: getattr(settings, key) for key in _ALWAYS_STATED}
    stated |= {key: value for key in _STATED_IF_SET if (value := getattr(settings, key))}
    return {
        "schema_version": SCHEMA_VERSION,
        "settings": json.loads(json.dumps(stated)),
        "runs": [_run(run) for run in runs],
        "configs": [_config(config) for config in configs],
        "skipped": [entry._asdict() for entry in skipped],
    }


def comparison(metric: str, threshold: float | None, passed: bool, rows: Sequence[Change]) -> Json:
    return {
        "schema_version": SCHEMA_VERSION,
        "metric": metric,
        "threshold": threshold,
        "passed": passed,
        "comparisons": [_plain(row) | {"ci95": row.ci95 and list(row.ci95)} for row in rows],
    }


def github_benchmark(configs: Sequence[Config]) -> list[Json]:
    """The `customBiggerIsBetter` input of github-action-benchmark. A name holds every label, so that it is stable."""
    entries = []
    names: set[str] = set()
    for config in configs:
        if config.runs:
            name = describe(config.labels | ({"phase": "eval"} if config.phase == "eval" else {})) or "run"
            names.add(name := f"{name} · {config.unit} {config.scope}" if name in names else name)
            spread = {} if config.throughput["stdev"] is None else {"range": f"± {config.throughput['stdev']:.4g}"}
            extra = f"median of {config.runs} runs, {config.stat} throughput"
            entries.append(
                {"name": name, "unit": config.unit, "value": config.throughput["median"], **spread, "extra": extra}
            )
    return entries


def dumps(document: Json | list[Json]) -> str:
    """A line for each run or config: that diffs well, and `indent` would leave json's fast encoder unused."""
    encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode

    def block(value: object, indent: str) -> str:
        if not isinstance(value, list) or not value:
            return encode(value)
        return "[\n" + ",\n".join(f"{indent}  {encode(item)}" for item in value) + f"\n{indent}]"

    if isinstance(document, list):
        return block(document, "") + "\n"
    return "{\n" + ",\n".join(f"  {encode(key)}: {block(value, '  ')}" for key, value in document.items()) + "\n}\n"
