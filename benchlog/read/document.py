"""Saved results documents, checked field by field."""

import json
import math
import re
from typing import Any, NamedTuple, get_args

import numpy as np

from benchlog import limits
from benchlog.errors import BenchlogError
from benchlog.files import open_file, reason
from benchlog.labels import Labels, completed, typed
from benchlog.model import (
    LATENCY_FIGURES,
    SCHEMA_VERSION,
    THROUGHPUT_FIGURES,
    Figures,
    Note,
    Records,
    Run,
    Skipped,
    Status,
    Window,
)
from benchlog.settings import Options, checked

_OPENING = re.compile(r'\ufeff?\s*\{\s*"(schema_version|settings|runs|configs|skipped|comparisons)"\s*:')
_NONE = type(None)


class Saved(NamedTuple):
    path: str
    options: Options
    runs: list[Run]
    skipped: list[Skipped]
    from_speedup: bool


def opens_like_results(text: str) -> bool:
    """JSON Lines with one of these keys first is a log."""
    return bool(_OPENING.match(text)) and not re.match(r"[^\n]*\}\s*\n\{", text)


def is_results(location: str) -> bool:
    try:
        with open_file(location, "rb") as file:
            head = file.read(4096)
    except Exception:  # the log reader meets the same error, and names the file
        return False
    return opens_like_results(head.decode(json.detect_encoding(head), "ignore"))


def _get(table: object, key: str, *kinds: type, default: Any = None) -> Any:
    value = table.get(key, default) if isinstance(table, dict) else ...
    if type(value) is float and float not in kinds and value.is_integer():  # some JSON writers make 1 into 1.0
        value = int(value)
    if type(value) not in kinds or (isinstance(value, int | float) and not abs(value) < 1e300):
        raise ValueError(f"{key!r} is missing or has the wrong type")
    return value


def _positive(table: object, key: str) -> float | None:
    value: float | None = _get(table, key, float, int, _NONE)
    if value is not None and not (1e-100 < value < 1e100 or (value == 0 and key == "stdev")):
        raise ValueError(f"{key!r} is {value}")
    return value


def _figures(entry: object, key: str, names: tuple[str, ...]) -> Figures:
    table = _get(entry, key, dict, _NONE) or {}
    return {name: _positive(table, name) for name in names}


def _numbers(entry: object, key: str) -> dict[str, float]:
    table = _get(entry, key, dict, default={})
    return {name: _get(table, name, float, int) for name in table}


def _labels(entry: object) -> Labels:
    table = _get(entry, "labels", dict)
    return completed({name: typed(name, _get(table, name, str, int)) for name in table})


def _note(entry: object) -> Note:
    code, level, message = (_get(entry, key, str) for key in ("code", "level", "message"))
    return Note(code, level, message, _get(entry, "file", str, _NONE), _get(entry, "line", int, _NONE))


def _window(entry: object) -> Window:
    table = _get(entry, "window", dict)
    records, start, stop = (_get(table, key, int) for key in ("records", "start", "stop"))
    if not 0 <= start <= stop <= records:
        raise ValueError("'window' does not fit its records")
    return Window(records, start, stop, _get(table, "steps", int, _NONE))


def _records(entry: object, count: int) -> Records | None:
    table = _get(entry, "records", dict, _NONE)
    if table is None:
        return None
    columns = [np.array(_get(table, name, list), dtype=np.float64) for name in Records._fields]
    step, rates, latencies = columns
    if any(values.shape != (count,) for values in columns) or not np.isfinite(step + rates).all():
        raise ValueError("'records' does not fit the window")
    if (rates <= 0).any() or (latencies <= 0).any() or math.inf in latencies:
        raise ValueError("'records' holds a value that is not positive")
    return Records(*columns)


def _run(entry: object) -> Run:
    status, files, window = _get(entry, "status", str), _get(entry, "files", list), _window(entry)
    if status not in get_args(Status) or not all(isinstance(file, str) for file in files):
        raise ValueError("'status' or 'files' has an unknown value")
    return Run(
        path=_get(entry, "path", str),
        files=tuple(files),
        status=status,
        labels=_labels(entry),
        window=window,
        throughput=_figures(entry, "throughput", THROUGHPUT_FIGURES),
        latency_ms=_figures(entry, "latency_ms", LATENCY_FIGURES),
        tflops_per_gpu=_positive(entry, "tflops_per_gpu"),
        mfu=_positive(entry, "mfu"),
        facts=_numbers(entry, "facts"),
        reported=_numbers(entry, "reported"),
        notes=tuple(map(_note, _get(entry, "notes", list))),
        records=_records(entry, window.records),
        **{key: _get(entry, key, str, _NONE) for key in ("format", "phase", "repeat", "unit", "scope", "basis")},
    )


def _saved(path: str, document: object) -> Saved:
    runs = []
    for index, entry in enumerate(_get(document, "runs", list), 1):
        try:
            runs.append(_run(entry))
        except ValueError as error:
            raise ValueError(f"in run {index}, {error}") from None
    skipped = [Skipped(_get(one, "path", str), _get(one, "reason", str)) for one in _get(document, "skipped", list)]
    from_speedup = any(
        _get(config, "speedup_ci95", list, _NONE) or "no-baseline" in [_note(one).code for one in config["notes"]]
        for config in _get(document, "configs", list)
    )
    return Saved(path, checked(_get(document, "settings", dict), "'settings'"), runs, skipped, from_speedup)


def read_document(path: str, location: str) -> Saved:
    try:
        with open_file(location, "rb") as file:
            content = bytearray()
            while (chunk := file.read(1 << 20)) and len(content) <= limits.DOCUMENT_BYTES:
                content += chunk
    except Exception as error:  # each decompressor has its own
        raise BenchlogError(f"cannot read {path}: {reason(error)}. Give a file saved by `benchlog parse`.") from None
    if len(content) > limits.DOCUMENT_BYTES:
        raise BenchlogError(f"{path} is over the limit of 1 GB for saved results. Save them without --records.")
    try:
        document = json.loads(content)
        version = _get(document, "schema_version", int)
        if version <= SCHEMA_VERSION and "comparisons" not in document:
            return _saved(path, document)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, BenchlogError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else str(error).rstrip(".")
        raise BenchlogError(f"{path} is a damaged results document: {why}. Run `benchlog parse` again.") from None
    if version > SCHEMA_VERSION:
        raise BenchlogError(f"{path} is from a newer benchlog (schema_version {version}). Upgrade benchlog to read it.")
    raise BenchlogError(f"{path} holds a comparison, not results. Give a file saved by `benchlog parse`.")
