"""Reading a saved results document."""

import json
import os
import re
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from msgspec import UNSET, Struct

from benchlog import limits
from benchlog.errors import BenchlogError, UnreadableError
from benchlog.files import library_read, open_file
from benchlog.model.labels import LENGTHS, as_given, completed, count
from benchlog.model.metrics import LATENCY_FIGURES, THROUGHPUT_FIGURES, Metric
from benchlog.model.results import Figures, History, Run, RunFields, fields_of
from benchlog.model.skipping import NO_STEPS, Skipped, SkipReason
from benchlog.model.traits import ResultKind
from benchlog.settings import Options, checked
from benchlog.store.document import Document, StoredRecords, StoredRun, StoredSkipped
from benchlog.versions import SCHEMA_VERSION

_OWN_KEYS = "schema_version|settings|runs|configs|skipped|comparisons|trends"
_OPENING = re.compile(rf'\ufeff?\s*\{{\s*"(?:{_OWN_KEYS})"\s*:')
# Other tools have a schema_version too. Only a later version of ours could have unknown keys behind it.
_FOREIGN_OPENING = (
    rf'[^"]*"schema_version"\s*:\s*(?:"[^"]*"|[01]|\d+\.\d+)\s*,\s*"(?!(?:{_OWN_KEYS}|root|metrics?)")\w+"'
)
_KINDS_BY_FORMAT: dict[str, ResultKind] = {
    "serving": "serving",
    "llama-bench": "inference",
    "trtexec": "inference",
    "mlperf": "mlperf",
}
_LEAST_FIGURE = 1e-100  # a smaller one is damage, and a ratio to it would overflow
_CHUNK_BYTES = 1 << 20  # any size would do


class Saved(Struct, frozen=True):
    path: str
    options: Options
    runs: list[Run]
    skipped: list[Skipped]
    root: str | None
    from_speedup: bool


def opens_like_results(text: str) -> bool:
    """Whether text opens with a key of saved results, and is not JSON Lines, which is a log."""
    return (
        bool(_OPENING.match(text)) and not re.match(_FOREIGN_OPENING, text) and not re.match(r"[^\n]*\}\s*\n\{", text)
    )


def is_results(location: str) -> bool:
    try:
        with library_read(), open_file(location, "rb") as file:
            head = file.read(4096)
    except UnreadableError:  # the log reader meets the same error, and names the file
        return False
    return opens_like_results(head.decode(json.detect_encoding(head), "ignore"))


def _figures(stored: Figures, names: Sequence[str]) -> Figures:
    figures = {name: stored.get(name) for name in names}
    for name, value in figures.items():
        if name != "stdev" and value is not None and value < _LEAST_FIGURE:
            raise BenchlogError(f"{name!r} is {value}")
    return figures


def _history(records: StoredRecords, count: int) -> History:
    history = History(*(np.array(getattr(records, name), dtype=np.float64) for name in History._fields))
    if any(len(column) != count for column in history):
        raise BenchlogError("'records' does not fit the window")
    return history


def _kind_by_format(stored: StoredRun) -> ResultKind | None:
    """Works out the kind of a run that release 1 or 2 saved, since they stored none."""
    if not stored.format:
        return None
    return _KINDS_BY_FORMAT.get(stored.format, "training") if stored.basis == "summary" else "training"


def _measured_labels(stored: StoredRun) -> tuple[str, ...]:
    """Finds the lengths that were measured. One that was set is stored as a whole number."""
    return tuple(name for name in LENGTHS if name in stored.labels and not count(stored.labels, name))


def _run(stored: StoredRun, metrics: Mapping[str, Metric]) -> Run:
    window = stored.window
    if not window.start <= window.stop <= window.records:
        raise BenchlogError("'window' does not fit its records")
    if undefined := stored.metrics.keys() - metrics.keys():
        raise BenchlogError(f"the metric {min(undefined)!r} is not defined under 'metrics'")
    fields = fields_of(stored, RunFields)
    fields["labels"] = completed({name: as_given(name, value) for name, value in stored.labels.items()})
    fields["kind"] = stored.kind or _kind_by_format(stored)
    fields["throughput"] = _figures(stored.throughput, THROUGHPUT_FIGURES)
    fields["latency_ms"] = _figures(stored.latency_ms, LATENCY_FIGURES)
    return Run(
        **fields,
        records=None if stored.records is UNSET else _history(stored.records, window.records),
        measured_labels=_measured_labels(stored),
        definitions=tuple(metrics[name] for name in stored.metrics),
    )


def _skipped(stored: StoredSkipped) -> Skipped:
    """Parts the stored text of a reason into its summary and its detail."""
    summary, _, detail = stored.reason.partition(": ")
    return Skipped(stored.path, SkipReason(NO_STEPS, detail) if summary == NO_STEPS else SkipReason(stored.reason))


def _saved(path: str, document: Document) -> Saved:
    metrics = {metric.name: metric for metric in document.metrics}
    runs = []
    for number, stored in enumerate(document.runs, 1):
        try:
            runs.append(_run(stored, metrics))
        except BenchlogError as error:
            raise BenchlogError(f"in run {number}, {error}") from None
    from_speedup = any(
        config.speedup_ci95 or any(note.code in ("no-baseline", "joined") for note in config.notes)
        for config in document.configs
    )
    skipped = list(map(_skipped, document.skipped))
    return Saved(path, checked(document.settings, "'settings'"), runs, skipped, document.root, from_speedup)


def _content(path: str, location: str) -> bytearray:
    """Reads a file up to the limit. A compressed one shows its size only as it is read."""
    content = bytearray()
    try:
        with library_read(), open_file(location, "rb") as file:
            size = os.path.getsize(location)
            while size <= limits.DOCUMENT_BYTES and (chunk := file.read(_CHUNK_BYTES)):
                content += chunk
                size = len(content)
    except UnreadableError as error:
        raise BenchlogError(f"{path} {error}. Give a file saved by `benchlog parse`.") from None
    if size > limits.DOCUMENT_BYTES:
        raise BenchlogError(f"{path} is over the limit of 1 GB for saved results. Save them without --records.")
    return content


def _damaged(path: str, why: object) -> BenchlogError:
    return BenchlogError(f"{path} is a damaged results document: {str(why).rstrip('.')}. Run `benchlog parse` again.")


def read_document(path: str, location: str) -> Saved:
    content = _content(path, location)
    try:
        plain = json.loads(content)
    except RecursionError:
        raise _damaged(path, "it is nested too deeply") from None
    except ValueError as error:
        raise _damaged(path, error) from None
    if isinstance(plain, dict):
        version = plain.get("schema_version")
        if isinstance(version, int) and version > SCHEMA_VERSION:
            raise BenchlogError(f"{path} is from a newer benchlog (schema_version {version}). Upgrade benchlog.")
        if "comparisons" in plain or "trends" in plain or "members" in plain:
            raise BenchlogError(f"{path} holds a comparison, not results. Give a file saved by `benchlog parse`.")
    try:
        # Not strict, because some JSON writers make 1 into 1.0.
        return _saved(path, msgspec.convert(plain, Document, strict=False))
    except (msgspec.ValidationError, BenchlogError) as error:
        raise _damaged(path, error) from None
