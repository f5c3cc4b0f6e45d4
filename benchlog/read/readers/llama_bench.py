"""llama-bench: a row for each test, as Markdown, JSON, JSON lines or CSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from benchlog.model.facts import Source
from benchlog.model.labels import Labels, only
from benchlog.model.readings import Reading
from benchlog.read.readers.result_base import ResultReader, as_settings
from benchlog.read.readers.table.rows import delimited_cells, fits, holds_figures, names_in
from benchlog.read.text.datasets import DELIMITERS
from benchlog.read.text.marks import proven_mark, with_points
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
    "no_op_offload": "nopo",
    "tensor_buft_overrides": "ot",
    "embeddings": "embd",
}
_NO_SETTINGS = r"(?:avg|stddev|samples)_\w+|n_(?:prompt|gen|depth)|test_time|model_(?:size|n_params)|size|params|t/s.*"
_LAST_RESORTS = ("model_filename", "gpu_info", "cpu_info", "build_number", "build_commit")
_CORE_NAMES = ("gpus", "nodes", "topology", "batch_size", "global_batch", "seq_len", "repeat")


class _Row(NamedTuple):
    position: int
    values: dict[str, Any]
    rate: float
    """NaN for a row that does not fit its header."""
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


def _markdown_cells(line: str, headings: Sequence[str]) -> list[str]:
    """Splits a row. The bars that are too many belong to a pattern under `ot`, which llama-bench does not escape."""
    cells = [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
    if "ot" in headings and len(cells) > len(headings):
        start = headings.index("ot")
        stop = start + 1 + len(cells) - len(headings)
        cells[start:stop] = ["|".join(cells[start:stop])]
    return [re.sub(r"^\*\*|\*\*$", "", cell.strip()) for cell in cells]


def _markdown_rows(lines: Iterable[tuple[int, str]]) -> Iterator[_Row]:
    headings: list[str] = []
    for position, line in lines:
        cells = _markdown_cells(line, headings)
        if {"test", "t/s"} <= set(map(str.lower, cells)):
            headings = list(map(str.lower, cells))
        elif headings and re.search(r"\|[ *]*(?:pp|tg) ?\d", line):
            values = dict(zip(headings, cells, strict=True)) if len(cells) == len(headings) else {"t/s": ""}
            values["test"] = re.sub(r"(pp|tg) ", r"\1", values.get("test", ""))
            rate = re.split(r"[^\d.,]", values["t/s"])[0]
            yield _Row(position, values, number(with_points(rate, proven_mark([rate]) or ".")), line)


def _csv_rows(lines: Iterable[tuple[int, str]]) -> Iterator[_Row]:
    headings: list[str] = []
    delimiter = ","
    rows = []
    for position, line in lines:
        is_header = "avg_ts" in line.lower()
        delimiter = max(DELIMITERS, key=line.count) if is_header else delimiter
        _, cells = next(delimited_cells([(position, line)], delimiter))
        if is_header:
            headings = names_in([cell.lower() for cell in cells])
        elif headings and holds_figures(cells) and sum(map(bool, cells)) > len(headings) / 2:
            rows.append((position, dict(zip(headings, cells, strict=False)) if fits(cells, headings) else {}, line))
    rates = [values.get("avg_ts", "") for _, values, _ in rows]
    mark = proven_mark(rates) or ("," if delimiter == ";" and "," in "".join(rates) else ".")
    for (position, values, line), rate in zip(rows, rates, strict=True):
        yield _of_fields(position, values | {"avg_ts": with_points(rate, mark)}, line)


def _settings(row: _Row) -> Labels:
    settings = {name: one for name, one in row.values.items() if name and not re.fullmatch(_NO_SETTINGS, name)}
    ordered = sorted(settings, key=lambda name: name in _LAST_RESORTS)
    return as_settings({name: settings[name] for name in ordered if name not in _CORE_NAMES})


class FileReader(ResultReader):
    def _rows(self) -> list[_Row]:
        text = self.text()
        if '"avg_ts":' in text:
            return [_of_fields(one.offset, one.values, one.text) for one in objects_with(("avg_ts",), text)]
        read = _csv_rows if "avg_ts" in text.lower() else _markdown_rows
        return list(read(self.log.numbered_lines()))

    def results(self) -> Iterator[Reading]:
        found = self._rows()
        rows = [row for row in found if usable(row.rate) and row.values["test"]]
        bad_lines = [row.position for row in found if not usable(row.rate)]
        all_settings = list(map(_settings, rows))
        names = {name for settings in all_settings for name in settings if name not in _LAST_RESORTS}
        telling = {"model", "test"} | {name for name in names if len({one.get(name) for one in all_settings}) > 1}
        for row, settings in zip(rows, all_settings, strict=True):
            reading = self.result(row.position, row.rate, {}, row.text)
            reading.facts.add(Source.RESULT, only(settings, telling))
            reading.facts.add(Source.SETTING, settings)
            reading.bad_lines = bad_lines
            yield reading
