"""One rank's file, in DLLogger's JSON format."""

import json
import math
import os
import re
import threading
import time
from collections import deque
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from benchlog.errors import BenchlogError
from benchlog.files import reason
from benchlog.masking import masked_settings

_FLUSH_SECONDS = 0.5  # a judgement: a job that is killed loses no more than this
_MEASURES = ("total_ips", "time", "samples")


class StepEntry(NamedTuple):
    epoch: int
    step: int
    rate: float
    seconds: float
    samples: float


class PendingLine(NamedTuple):
    """A line that waits to be written. The writer's thread makes its text, so that the training loop does not."""

    nanoseconds: int
    template: str
    values: tuple[object, ...]


def plain(value: Any) -> Any:
    """Converts a value for strict JSON: NaN, infinity and objects that JSON does not know become text."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [plain(one) for one in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


@lru_cache(maxsize=256)
def _step_template(prefix: str, names: tuple[str, ...]) -> str:
    """The format string of a step. Twelve digits are finer than any clock, and four times as quick as `repr`."""
    keys = (json.dumps(prefix + name).replace("%", "%%") for name in (*_MEASURES, *names))
    return '"type": "LOG", "step": [%d, %d], "data": {' + ", ".join(f"{key}: %.12g" for key in keys) + "}"


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%d %H:%M:%S}"


def _line(entry: PendingLine) -> str:
    second, microseconds = divmod(entry.nanoseconds // 1000, 1_000_000)
    fraction = f"{microseconds:06}"
    times = f'"timestamp": "{second}.{fraction}", "datetime": "{_date(second)}.{fraction}+00:00"'
    return f"DLLL {{{times}, {entry.template % entry.values}}}\n"


def _is_earlier_run(folder: str, name: str, rank: int, size: int) -> bool:
    """Whether a file is left from an earlier run.

    This job's other ranks are making theirs right now, so those prove nothing.
    """
    if name == "report.json":
        return rank == 0
    if not (match := re.fullmatch(r"rank(\d+)\.jsonl", name)):
        return False
    if int(match[1]) == rank or int(match[1]) >= size:
        return True
    if int(match[1]) != 0:
        return False
    with open(os.path.join(folder, name), "rb") as file:
        stated = re.search(rb'"world_size": (\d+),', file.readline())
    return bool(stated and int(stated[1]) != size)


class Stream:
    """One rank's file. A thread writes it twice a second, so a step that hangs holds nothing back."""

    def __init__(self, folder: str, rank: int, size: int) -> None:
        self._path = os.path.join(folder, f"rank{rank}.jsonl")
        try:
            os.makedirs(folder, exist_ok=True)
            if any(_is_earlier_run(folder, name, rank, size) for name in os.listdir(folder)):
                raise BenchlogError(
                    f"{folder} already holds a run. Give the recorder a new folder, or remove that one."
                )
            # Unbuffered, so that a forked data loader has no copy of pending lines to write again.
            self._file = open(self._path, "xb", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise BenchlogError(f"cannot record in {folder}: {reason(error)}. Choose another folder.") from None
        self._pending: deque[PendingLine] = deque()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._error: OSError | None = None
        self._writer = threading.Thread(target=self._keep_flushing, name="benchlog-recorder", daemon=True)
        self._writer.start()

    def _add(self, fields: Mapping[str, object]) -> None:
        without_braces = json.dumps(masked_settings(plain(fields))).removeprefix("{").removesuffix("}")
        self._pending.append(PendingLine(time.time_ns(), "%s", (without_braces,)))

    def log(self, step: object, data: Mapping[str, object]) -> None:
        self._add({"type": "LOG", "step": step, "data": data})

    def log_step(self, prefix: str, entry: StepEntry, values: Mapping[str, float]) -> None:
        if math.isfinite(sum(values.values())):
            template = _step_template(prefix, tuple(values))
            self._pending.append(PendingLine(time.time_ns(), template, (*entry, *values.values())))
        else:
            data = {"total_ips": entry.rate, "time": entry.seconds, "samples": entry.samples, **values}
            self.log([entry.epoch, entry.step], {prefix + name: value for name, value in data.items()})

    def describe(self, metric: str, unit: str) -> None:
        self._add({"type": "METADATA", "metric": metric, "metadata": {"unit": unit}})

    def flush(self) -> None:
        """Writes what is pending. After a failure it writes no more, and `close` reports that."""
        with self._lock:
            data = "".join([_line(self._pending.popleft()) for _ in range(len(self._pending))]).encode()
            try:
                while data and not self._error:
                    data = data[self._file.write(data) :]
            except OSError as error:
                self._error = error

    def _keep_flushing(self) -> None:
        while not self._closing.wait(_FLUSH_SECONDS):
            self.flush()

    def close(self) -> None:
        self._closing.set()
        self._writer.join()
        self.flush()
        self._file.close()
        if self._error:
            raise BenchlogError(f"{self._path} is incomplete: {reason(self._error)}. Record the run again.")
