"""The results document, and the other JSON that benchlog writes."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from benchlog.model.metric_lookup import definitions_of
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.results import Config, ConfigFields, Count, Figure, History, Run, RunFields, fields_of
from benchlog.model.skipping import Skipped
from benchlog.settings import Settings
from benchlog.versions import SCHEMA_VERSION

_ALWAYS_STATED = ("warmup", "until", "stat")
# Settings that are in neither list say how the work was done or shown, and must not change the bytes of the result.
_STATED_IF_SET = (
    *("steps", "phase", "as_logged", "unit", "scope", "layout", "log_format", "pattern", "field"),
    *("set", "where", "by", "ignore", "baseline", "runs", "label", "sort", "top", "per"),
)


class StoredRecords(Struct):
    """Every record of a run, warm-up included."""

    step: list[Count]
    throughput: list[Annotated[float, Meta(gt=0, lt=1e100)]]
    latency_ms: list[Figure]


class StoredRun(RunFields, frozen=True, kw_only=True):
    """One execution: a file, or the files of a job."""

    records: StoredRecords | UnsetType = UNSET


class StoredSkipped(Struct):
    """A file that is no run."""

    path: str
    reason: str


class Document(Struct, kw_only=True):
    """benchlog's results. Later releases may add fields and note codes."""

    schema_version: Annotated[int, Meta(le=SCHEMA_VERSION)]
    settings: Annotated[dict[str, Any], Meta(extra_json_schema={"required": list(_ALWAYS_STATED)})]
    runs: list[StoredRun]
    configs: list[ConfigFields]
    skipped: list[StoredSkipped]
    root: str | None = None
    metrics: list[Metric] = []


def stored_records(history: History) -> StoredRecords:
    return StoredRecords(
        step=[int(step) for step in history.step.tolist()],
        throughput=history.throughput.tolist(),
        latency_ms=[None if math.isnan(value) else value for value in history.latency_ms.tolist()],
    )


def _stored_run(run: Run) -> StoredRun:
    return StoredRun(**fields_of(run, RunFields), records=stored_records(run.records) if run.records else UNSET)


def stated_settings(settings: Settings) -> dict[str, Any]:
    settings = settings._replace(runs=settings.rules_of_reading())
    stated = {key: getattr(settings, key) for key in _ALWAYS_STATED}
    if settings.metric != THROUGHPUT.name:
        stated["metric"] = settings.metric
    return stated | {key: value for key in _STATED_IF_SET if (value := getattr(settings, key))}


def document_of(
    runs: Sequence[Run], configs: Sequence[Config], skipped: Sequence[Skipped], *, settings: Settings, root: str | None
) -> Document:
    return Document(
        schema_version=SCHEMA_VERSION,
        settings=stated_settings(settings),
        runs=[_stored_run(run) for run in runs],
        configs=[ConfigFields(**fields_of(config, ConfigFields)) for config in configs],
        skipped=[StoredSkipped(entry.path, entry.reason) for entry in skipped],
        root=root,
        metrics=list(definitions_of(runs).values()),
    )


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Document)}


def _one_line(value: object) -> str:
    """Encodes JSON in ASCII. Only json's encoder escapes other text, and msgspec's is five times as quick."""
    with suppress(UnicodeError):
        if (encoded := msgspec.json.encode(value)).isascii():
            return msgspec.json.format(encoded, indent=0).decode()
    return json.dumps(msgspec.to_builtins(value), allow_nan=False)


def dumps(document: object) -> str:
    """Writes JSON with a line for each run or config, which diffs well."""

    def block(value: object, indent: str) -> str:
        if not isinstance(value, list) or not value:
            return _one_line(value)
        items = ",\n".join(f"{indent}  {_one_line(item)}" for item in value)
        return f"[\n{items}\n{indent}]"

    if isinstance(document, Struct):
        document = msgspec.structs.asdict(document)
    if not isinstance(document, dict):
        return block(document, "") + "\n"
    fields = ",\n".join(f"  {_one_line(key)}: {block(value, '  ')}" for key, value in document.items())
    return f"{{\n{fields}\n}}\n"


def as_dict(document: object) -> dict[str, Any]:
    """The document as it would be read back, sharing nothing with `document`."""
    plain: dict[str, Any] = json.loads(dumps(document))
    return plain


def verdict_document(metrics: Sequence[str], threshold: float | None, passed: bool, **rows: object) -> dict[str, Any]:
    """The JSON of `compare`, `trend` and `outliers`."""
    asked = {"metric": metrics[0], "metrics": list(metrics), "threshold": threshold}
    return {"schema_version": SCHEMA_VERSION, **asked, "passed": passed, **rows}
