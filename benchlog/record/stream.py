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
from typing import Any

from benchlog.errors import BenchlogError
from benchlog.files import reason

_FLUSH_SECONDS = 0.5


def plain(value: Any) -> Any:
    """As strict JSON can hold it: NaN and infinity become text, and so does an object that JSON does not know."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [plain(one) for one in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%d %H:%M:%S}"


@lru_cache(maxsize=1024)
def _key(prefix: str, name: str) -> str:
    return json.dumps(prefix + name)


def _is_earlier_run(folder: str, name: str, rank: int, size: int) -> bool:
    """The other ranks of this job are making their files at this moment, so theirs alone prove nothing."""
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
    """A thread writes what has gathered twice a second, so a step that hangs holds nothing back."""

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
        self._started = time.time()
        self._pending: deque[str] = deque()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._error: OSError | None = None
        self._writer = threading.Thread(target=self._keep_flushing, name="benchlog-recorder", daemon=True)
        self._writer.start()

    def _add(self, fields: str) -> None:
        now = time.time()
        stamp = f"{now:.6f}"
        self._pending.append(
            f'DLLL {{"timestamp": "{stamp}", "datetime": "{_date(int(stamp[:-7]))}{stamp[-7:]}+00:00", '
            f'"elapsedtime": "{now - self._started:.6f}", {fields}}}\n'
        )

    def log(self, step: object, data: Mapping[str, object]) -> None:
        self._add(f'"type": "LOG", "step": {json.dumps(step)}, "data": {json.dumps(plain(data))}')

    def log_step(self, epoch: int, step: int, prefix: str, values: Mapping[str, float]) -> None:
        """The same as `log`, at a third of the cost."""
        data = ", ".join(
            [
                f"{_key(prefix, name)}: {value!r}" if math.isfinite(value) else f'{_key(prefix, name)}: "{value}"'
                for name, value in values.items()
            ]
        )
        self._add(f'"type": "LOG", "step": [{epoch}, {step}], "data": {{{data}}}')

    def describe(self, metric: str, unit: str) -> None:
        self._add(f'"type": "METADATA", "metric": "{metric}", "metadata": {{"unit": "{unit}"}}')

    def flush(self) -> None:
        """After a failure nothing more is written, and `close` reports it: a full disk does not stop the training."""
        with self._lock:
            data = "".join([self._pending.popleft() for _ in range(len(self._pending))]).encode()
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
