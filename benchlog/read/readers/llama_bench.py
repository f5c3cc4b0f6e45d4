"""llama-bench: a row for each test, as Markdown, JSON, JSON lines or CSV."""

import csv
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchlog.files import library_read
from benchlog.model.facts import Source
from benchlog.model.labels import Labels, only
from benchlog.model.readings import Reading
from benchlog.read.readers.result_base import ResultReader, as_settings
from benchlog.read.text.datasets import DELIMITERS
from benchlog.read.text.numbers import number, usable, whole_numbers
from benchlog.read.text.objects import objects_with

# Markdown's headings are the names of the labels, whichever way the rows were saved.
_HEADINGS = {
    "model_type": "model",
    "backends": "backend",
    "n_gpu_layers": "ngl",
    "n_threads": "threads",
    "flash_attn": "fa",
    "split_mode": "sm",
    "tensor_split": "ts",
    "use_mmap": "mmap",
    "no_kv_offload": "nkvo",
    "devices": "dev",
}
_NO_SETTINGS = r"(?:avg|stddev|samples)_\w+|n_(?:prompt|gen|depth)|test_time|model_(?:size|n_params)|size|params|t/s.*"
_LAST_RESORTS = ("model_filename", "gpu_info", "cpu_info", "build_number", "build_commit")
_CORE_NAMES = ("gpus", "nodes", "topology", "batch_size", "global_batch", "seq_len", "repeat")


class _Row(NamedTuple):
    position: int
    values: dict[str, Any]
    rate: float
    text: str


def _test(values: dict[str, Any]) -> str:
    """Names a test as llama-bench does: `pp512`, `tg128 @ d4096` or `pp512+tg128`."""
    counts = whole_numbers({"pp": values.get("n_prompt"), "tg": values.get("n_gen")})
    test = "+".join(f"{name}{count}" for name, count in counts.items())
    depth = number(values.get("n_depth"))
    return f"{test} @ d{depth:.0f}" if test and depth > 0 else test


def _of_fields(position: int, values: dict[str, Any], text: str) -> _Row:
    named = {_HEADINGS.get(name, name): int(one) if isinstance(one, bool) else one for name, one in values.items()}
    return _Row(position, named | {"test": _test(values)}, number(values.get("avg_ts")), text)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((match.start(), match[0]) for match in re.finditer(r"[^\n]+", text))


def _markdown_rows(text: str) -> Iterator[_Row]:
    headings: list[str] = []
    for position, line in _lines(text):
        cells = [cell.strip().strip("*") for cell in line.split("|")[1:-1]]
        if "test" in cells and "t/s" in cells:
            headings = cells
        elif len(cells) == len(headings):
            values = dict(zip(headings, cells, strict=True))
            if re.match(r"(?:pp|tg) ?\d", values.get("test", "")):
                values["test"] = re.sub(r"(pp|tg) ", r"\1", values["test"])
                yield _Row(position, values, number(re.split(r"[^\d.,]", values["t/s"])[0]), line)


def _csv_rows(text: str) -> Iterator[_Row]:
    headings: list[str] = []
    delimiter = ","
    for position, line in _lines(text):
        if "avg_ts" in line:
            delimiter = max(DELIMITERS, key=line.count)
        with library_read():
            cells = next(csv.reader([line], delimiter=delimiter))
        if "avg_ts" in cells:
            headings = cells
        elif headings and len(cells) == len(headings):
            values = dict(zip(headings, cells, strict=True))
            if delimiter == ";":  # as spreadsheets save it where the comma is the decimal sign
                values["avg_ts"] = values["avg_ts"].replace(",", ".")
            yield _of_fields(position, values, line)


def _settings(row: _Row) -> Labels:
    settings = {name: one for name, one in row.values.items() if name and not re.fullmatch(_NO_SETTINGS, name)}
    ordered = sorted(settings, key=lambda name: name in _LAST_RESORTS)
    return as_settings({name: settings[name] for name in ordered if name not in _CORE_NAMES})


class FileReader(ResultReader):
    def _rows(self) -> list[_Row]:
        text = self.text()
        if '"avg_ts":' in text:
            return [_of_fields(one.offset, one.values, one.text) for one in objects_with(("avg_ts",), text)]
        return list(_csv_rows(text) if "avg_ts" in text else _markdown_rows(text))

    def results(self) -> Iterator[Reading]:
        rows = [row for row in self._rows() if usable(row.rate) and row.values["test"]]
        all_settings = list(map(_settings, rows))
        names = {name for settings in all_settings for name in settings if name not in _LAST_RESORTS}
        telling = {"model", "test"} | {name for name in names if len({one.get(name) for one in all_settings}) > 1}
        for row, settings in zip(rows, all_settings, strict=True):
            reading = self.result(row.position, row.rate, {}, row.text)
            reading.facts.add(Source.RESULT, only(settings, telling))
            reading.facts.add(Source.SETTING, settings)
            yield reading
