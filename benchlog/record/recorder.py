"""The recorder: times steps, and writes what the analyzer reads."""

import atexit
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from time import perf_counter
from types import TracebackType
from typing import Any, Literal, Self, SupportsFloat

from benchlog.errors import BenchlogError
from benchlog.model.labels import expanded, typed
from benchlog.record.distributed import as_float
from benchlog.record.output import RankOutput
from benchlog.record.phase import PhaseSteps
from benchlog.record.timing import DevicesInUse, Timer, start_timer
from benchlog.wording import unknown

PhaseName = Literal["train", "eval"]
_RESERVED = frozenset(("total_ips", "time", "samples", "epoch_time"))
_MOST_UNREAD_STEPS = 32  # a judgement. Reading sooner makes the training wait for the GPU, and later holds more tensors


def _numbers(values: Mapping[str, Any]) -> dict[str, float]:
    if not _RESERVED.isdisjoint(values):
        name = min(_RESERVED & values.keys())
        raise BenchlogError(f"the recorder writes {name!r} itself. Give the value another name.")
    try:
        return {name: value if type(value) is float else as_float(value) for name, value in values.items()}
    except (TypeError, ValueError, RuntimeError) as error:
        names = ", ".join(values)
        raise BenchlogError(f"each of {names} must be one number ({error}). Use log_params for text.") from None


def _is_failure(error: BaseException | None) -> bool:
    """Whether an error fails the run. An interrupt or a clean `sys.exit` only stops it."""
    if isinstance(error, SystemExit):
        return bool(error.code)
    return error is not None and not isinstance(error, KeyboardInterrupt)


def _uncaught_error() -> BaseException | None:
    return getattr(sys, "last_value", None)


class _Step:
    """The timing of one step. A generator-based context manager would cost twice as much."""

    __slots__ = ("_recorder", "began", "phase", "samples", "timer", "values")
    timer: Timer

    def __init__(self, recorder: "Recorder", samples: SupportsFloat, phase: PhaseSteps) -> None:
        self._recorder = recorder
        self.samples = samples
        self.phase = phase
        self.values: dict[str, Any] = {}

    def __enter__(self) -> None:
        recorder, thread = self._recorder, threading.get_ident()
        if thread in recorder._open_steps:
            raise BenchlogError("a step is already being timed. End it before the next one begins.")
        self.began = perf_counter()
        self.timer = start_timer(recorder._sync, recorder._devices)
        recorder._open_steps[thread] = self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        self._recorder._open_steps.pop(threading.get_ident(), None)
        if kind is None:
            self.samples = self.timer.kept(self.samples)
            self.timer.stop()
            self._recorder._unread.append(self)
            self._recorder._read_steps(leave=_MOST_UNREAD_STEPS)


class Recorder:
    """Records one run in `folder`, which must not hold an earlier one. Make one on every rank.

    `batch_size` is one rank's. `warmup` steps of each phase stay out of the summary and the report. Rank 0 prints
    every `log_interval` steps, or never if that is 0. `sync` is called at both ends of a step; without it, steps are
    timed by CUDA events where torch has CUDA in use. Other keywords are labels, such as `precision="bf16"`.

    It ends with its `with` block, on `close()`, or when the interpreter exits. Threads may share it. In a forked child
    it does nothing.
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
        given = {"model": model, "batch_size": batch_size} | labels
        run_labels = expanded({name: typed(name, value) for name, value in given.items() if value is not None})
        self._output = RankOutput(
            os.path.abspath(folder), run_labels, batch_size=batch_size, warmup=warmup, log_interval=log_interval
        )
        self._batch_size = batch_size
        self._sync = sync
        self._devices = DevicesInUse()
        self._open_steps: dict[int, _Step] = {}
        """By thread."""
        self._unread: deque[_Step] = deque()
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._is_closed = False
        self._earlier_error = _uncaught_error()
        atexit.register(self._close_at_exit)
        if multiprocessing := sys.modules.get("multiprocessing.util"):  # its forked workers do not run atexit
            multiprocessing.Finalize(self, self._close_at_exit, exitpriority=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            self._end(error)
        except BenchlogError:
            if error is None:  # otherwise it would hide the error that ended the training
                raise

    def close(self) -> None:
        """End a recorder that has no `with` block. A second call does nothing."""
        self._end(None)

    def log_params(self, params: Mapping[str, object]) -> None:
        """Store hyperparameters, such as `vars(args)`. They are no labels."""
        self._check_open()
        if self._is_own_process():
            self._output.stream.log("PARAMETER", params)

    def step(self, samples: SupportsFloat | None = None, phase: PhaseName = "train") -> AbstractContextManager[None]:
        """Time a block as one step, in which this rank handles `samples` (by default, `batch_size`)."""
        self._check_open()
        if not self._is_own_process():
            return nullcontext()
        return _Step(self, self._batch_size if samples is None else samples, self._phase(phase))

    def log(self, **values: SupportsFloat) -> None:
        """Attach values to the step being timed. Tensors are read once it is done."""
        step = self._open_steps.get(threading.get_ident())
        if not step and len(steps := list(self._open_steps.values())) == 1:  # as from a hook on autograd's thread
            step = steps[0]
        if step:
            for name, value in values.items():
                step.values[name] = step.timer.kept(value)
        elif self._is_own_process():
            raise BenchlogError("log() needs a step. Call it inside `with recorder.step():`, or use update().")

    def update(
        self, samples: SupportsFloat, seconds: SupportsFloat, phase: PhaseName = "train", **values: SupportsFloat
    ) -> None:
        """Add a step that the caller timed."""
        self._check_open()
        if self._is_own_process():
            duration_s = as_float(seconds)
            with self._lock:
                if any(step.phase is self._phase(phase) for step in list(self._unread)):
                    self._read_steps()
                self._add(self._phase(phase), samples, duration_s, values, perf_counter() - duration_s)

    def end_epoch(self, phase: PhaseName = "train", **values: SupportsFloat) -> None:
        """Append this epoch's throughput, step time, duration, mean step values and `values` to the report."""
        self._check_open()
        if self._is_own_process():
            with self._lock:
                self._read_steps()
                self._output.end_epoch(self._phase(phase), _numbers(values))

    def summary(self, phase: PhaseName = "train") -> dict[str, float | None]:
        """The figures after `warmup`, with latencies in ms. They are None until there is such a step."""
        if not self._is_own_process():
            return self._phase(phase).summary()
        with self._lock:
            self._read_steps()
            return self._phase(phase).summary()

    def _is_own_process(self) -> bool:
        return os.getpid() == self._process

    def _check_open(self) -> None:
        if self._is_closed:
            raise BenchlogError("the recorder has ended. Record inside its `with` block, or before close().")

    def _phase(self, name: str) -> PhaseSteps:
        if name not in self._output.phases:
            raise BenchlogError(unknown("phase", name, self._output.phases))
        return self._output.phases[name]

    def _add(
        self, phase: PhaseSteps, samples: SupportsFloat, seconds: float, values: Mapping[str, Any], began: float
    ) -> None:
        count = samples if type(samples) is int else as_float(samples)
        if not (0 < count < math.inf and 0 < seconds < math.inf):
            raise BenchlogError(f"a step needs positive samples and seconds, not {count} and {seconds}. Leave it out.")
        self._output.add(phase, count, seconds, _numbers(values), began)

    def _read_steps(self, leave: int = 0) -> None:
        """Reads the steps that are done, and waits for as many more as it takes to `leave` no more unread."""
        if not self._is_own_process():
            return
        with self._lock:
            while self._unread and (len(self._unread) > leave or self._unread[0].timer.is_done()):
                step = self._unread.popleft()
                self._add(step.phase, step.samples, step.timer.seconds(), step.values, step.began)

    def _close_at_exit(self) -> None:
        error = _uncaught_error()
        with suppress(BenchlogError) if error else nullcontext():
            self._end(None if error is self._earlier_error else error)

    def _end(self, error: BaseException | None) -> None:
        if not self._is_own_process():
            return
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            atexit.unregister(self._close_at_exit)
            try:
                with suppress(RuntimeError) if error else nullcontext():  # after a CUDA error, no event can be read
                    self._read_steps()
            finally:
                self._output.finish(error if _is_failure(error) else None)
