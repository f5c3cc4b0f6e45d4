"""The recorder: times steps, and writes what the analyzer reads."""

import json
import math
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from time import perf_counter
from types import TracebackType
from typing import Any, Literal, Self, SupportsFloat

from benchlog.errors import BenchlogError, unknown
from benchlog.files import replace_file
from benchlog.labels import expanded, typed
from benchlog.model import RECORDER_VERSION
from benchlog.record.distributed import as_float, rank_and_size, wait_for_cuda
from benchlog.record.phase import Phase
from benchlog.record.stream import Stream

PhaseName = Literal["train", "eval"]
_RESERVED = frozenset(("total_ips", "time", "samples", "epoch_time"))
_CLOCK_TICK_S = 1e-9


def _numbers(values: dict[str, Any]) -> dict[str, float]:
    """Converts them in place."""
    if not _RESERVED.isdisjoint(values):
        raise BenchlogError(
            f"the recorder writes {min(_RESERVED & values.keys())!r} itself. Give the value another name."
        )
    try:
        for name, value in values.items():
            if type(value) is not float:
                values[name] = as_float(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BenchlogError(
            f"each of {', '.join(values)} must be one number ({error}). Use log_params for text."
        ) from None
    return values


def _say(line: str) -> None:
    with suppress(OSError):  # a closed pipe must not end the training
        print(line, flush=True)  # noqa: T201


def _worded(values: Mapping[str, float | None]) -> str:
    return "  ".join(f"{name} {value:,.6g}" for name, value in values.items() if value is not None)


class _Step:
    """A class, since a generator-based context manager costs twice as much."""

    __slots__ = ("_phase", "_recorder", "_samples", "_start", "values")

    def __init__(self, recorder: "Recorder", samples: SupportsFloat, phase: Phase) -> None:
        self._recorder, self._samples, self._phase = recorder, samples, phase
        self.values: dict[str, Any] = {}

    def __enter__(self) -> None:
        recorder = self._recorder
        if recorder._step is not None:
            raise BenchlogError("a step is already being timed. End it before the next one begins.")
        recorder._sync()
        recorder._step = self
        self._start = perf_counter()

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        self._recorder._step = None
        if kind is None:
            self._recorder._sync()
            seconds = perf_counter() - self._start or _CLOCK_TICK_S
            self._recorder._add(self._phase, self._samples, seconds, self.values)


class Recorder:
    """Records one run in `folder`, which must not hold an earlier one. Use it in a `with` block, on every rank.

    `batch_size` is one rank's. `warmup` steps of each phase stay out of the summary and the report. Rank 0 prints
    every `log_interval` steps, or never if that is 0. `sync` is called at both ends of a step; by default it waits for
    CUDA where torch has it in use. Other keywords are labels, such as `precision="bf16"`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        model: str,
        batch_size: int,
        warmup: int = 0,
        log_interval: int = 20,
        sync: Callable[[], object] | None = None,
        **labels: object,
    ) -> None:
        if not all(isinstance(count, int) and count >= 0 for count in (warmup, log_interval)):
            raise BenchlogError("warmup and log_interval count steps. Give whole numbers of 0 or more.")
        self._rank, self._size = rank_and_size()
        given = {"model": model, "batch_size": batch_size} | labels
        own = expanded({name: typed(name, value) for name, value in given.items() if value is not None})
        self._labels = {"gpus": self._size} | own
        self._folder, self._batch_size, self._log_interval = os.path.abspath(folder), batch_size, log_interval
        self._sync = sync or wait_for_cuda
        self._phases = {"train": Phase("train.", "train", warmup), "eval": Phase("val.", "predict", warmup)}
        self._metrics: dict[str, list[float | None]] = {}
        self._step: _Step | None = None
        self._began, self._closed = perf_counter(), False
        self._stream = Stream(self._folder, self._rank, self._size)
        identity = {"benchlog_recorder": RECORDER_VERSION, "rank": self._rank, "world_size": self._size}
        self._stream.log("PARAMETER", identity | {"batch_size": batch_size, "warmup": warmup, "labels": self._labels})
        for phase in self._phases.values():
            self._stream.describe(f"{phase.prefix}total_ips", "samples/s")
            self._stream.describe(f"{phase.prefix}time", "s")
        self._stream.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        """An interrupt or a clean `sys.exit` is a stop, and no failure."""
        if self._closed:
            return
        stopped = isinstance(error, KeyboardInterrupt) or (isinstance(error, SystemExit) and not error.code)
        failed = error is not None and not stopped
        if failed:
            self._stream.log([], {"error": f"{type(error).__name__}: {error}".removesuffix(": ")})
        try:
            self._finish(failed)
        except BenchlogError:
            if error is None:  # otherwise it would hide the error that ended the training
                raise

    def _phase(self, name: str) -> Phase:
        if self._closed:
            raise BenchlogError("the recorder has ended. Record inside its `with` block.")
        if name not in self._phases:
            raise BenchlogError(unknown("phase", name, self._phases))
        return self._phases[name]

    def log_params(self, params: Mapping[str, object]) -> None:
        """Store hyperparameters, such as `vars(args)`. They are no labels."""
        self._phase("train")
        self._stream.log("PARAMETER", params)

    def step(self, samples: SupportsFloat | None = None, phase: PhaseName = "train") -> AbstractContextManager[None]:
        """Time a block as one step, in which this rank handles `samples` (by default, `batch_size`)."""
        return _Step(self, self._batch_size if samples is None else samples, self._phase(phase))

    def log(self, **values: SupportsFloat) -> None:
        """Attach values to the step being timed. Tensors are read once its clock has stopped."""
        if self._step is None:
            raise BenchlogError("log() needs a step. Call it inside `with recorder.step():`, or use update().")
        self._step.values.update(values)

    def update(
        self, samples: SupportsFloat, seconds: SupportsFloat, phase: PhaseName = "train", **values: SupportsFloat
    ) -> None:
        """Add a step that the caller timed."""
        self._add(self._phase(phase), samples, as_float(seconds), values)

    def _add(self, phase: Phase, samples: SupportsFloat, seconds: float, values: dict[str, Any]) -> None:
        count = samples if type(samples) is int else as_float(samples)
        if not (0 < count < math.inf and 0 < seconds < math.inf):
            raise BenchlogError(f"a step needs positive samples and seconds, not {count} and {seconds}. Leave it out.")
        rate, numbers = count * self._size / seconds, _numbers(values)
        if phase.began is None:
            phase.began = perf_counter() - seconds
        phase.add(rate, seconds, numbers)
        step = len(phase.rates)
        self._stream.log_step(phase.prefix, (phase.epoch, step, rate, seconds, count), numbers)
        if self._rank == 0 and self._log_interval and step % self._log_interval == 0:
            figures = _worded({"samples/s": rate, "ms": seconds * 1000, **numbers})
            _say(f"{phase.prefix[:-1]} epoch {phase.epoch} step {step}  {figures}")

    def end_epoch(self, phase: PhaseName = "train", **values: SupportsFloat) -> None:
        """Append this epoch's throughput, step time, duration, mean step values and `values` to the report."""
        own = self._phase(phase)
        epoch, entries = own.epoch, own.end_epoch(perf_counter(), _numbers(values))
        for name in {*entries, *(name for name in self._metrics if name.startswith(own.prefix))}:
            self._metrics.setdefault(name, [None] * epoch).append(entries.get(name))
        self._stream.log([epoch], entries)

    def summary(self, phase: PhaseName = "train") -> dict[str, float | None]:
        """The figures after `warmup`, with latencies in ms. They are None until there is such a step."""
        return (self._phases.get(phase) or self._phase(phase)).summary()

    def _finish(self, failed: bool) -> None:
        for name, phase in self._phases.items():
            if phase.epoch_is_open:
                self.end_epoch("train" if name == "train" else "eval")
            if phase.rates and not failed:
                self._stream.log([], summary := phase.summary())
                if self._rank == 0:
                    _say(f"{name} summary  {_worded(summary) or 'no step after the warm-up'}")
        self._closed = True
        self._stream.close()
        if self._rank == 0:
            report = {"model": self._labels.get("model"), "ngpus": self._labels["gpus"]}
            rest = {
                "total_duration": perf_counter() - self._began,
                "cmd": sys.argv,
                "metrics": dict(sorted(self._metrics.items())),
            }
            replace_file(
                os.path.join(self._folder, "report.json"), json.dumps(report | rest, indent=4).encode() + b"\n"
            )
