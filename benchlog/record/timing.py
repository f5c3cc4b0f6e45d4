"""Timing one step: by the host's clock, or by CUDA events that are read later."""

import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any, Protocol

_CLOCK_TICK_S = 1e-9


class Timer(Protocol):
    """Times one step, from when it is made."""

    def stop(self) -> None: ...
    def is_done(self) -> bool: ...
    def seconds(self) -> float:
        """The step's time. It waits if the step is not done."""

    def kept(self, value: Any) -> Any:
        """A logged value, in a form that can be read without waiting once the step is done."""


def _cuda() -> Any:
    """`torch.cuda`, if it is in use. A model may move to the GPU after the recorder is made."""
    module = sys.modules.get("torch.cuda")
    return module if module and module.is_initialized() else None


def _wait_for_cuda() -> None:
    if cuda := _cuda():
        cuda.synchronize()


class HostTimer:
    __slots__ = ("_seconds", "_start", "_sync")

    def __init__(self, sync: Callable[[], object]) -> None:
        self._sync = sync
        sync()
        self._start = perf_counter()

    def stop(self) -> None:
        self._sync()
        self._seconds = perf_counter() - self._start or _CLOCK_TICK_S

    def is_done(self) -> bool:
        return True

    def seconds(self) -> float:
        return self._seconds

    def kept(self, value: Any) -> Any:
        return value


class EventTimer:
    """Times a step by CUDA events. Waiting for the GPU would slow the loop that it measures."""

    __slots__ = ("_end", "_start")

    def __init__(self, cuda: Any) -> None:
        self._start = cuda.Event(enable_timing=True)
        self._end = cuda.Event(enable_timing=True)
        self._start.record()

    def stop(self) -> None:
        self._end.record()

    def is_done(self) -> bool:
        return bool(self._end.query())

    def seconds(self) -> float:
        if not self._end.query():
            self._end.synchronize()
        return float(self._start.elapsed_time(self._end)) / 1000 or _CLOCK_TICK_S

    def kept(self, value: Any) -> Any:
        """Queues a copy of a value. Reading a tensor on the GPU would wait for all the work queued since.

        A copy also holds no graph alive, and does not change with the original.
        """
        if getattr(value, "is_cuda", False):
            return value.detach().to("cpu", non_blocking=True)
        if hasattr(value, "detach"):
            return value.detach().clone()
        return value.copy() if hasattr(value, "copy") else value


def start_timer(sync: Callable[[], object] | None) -> Timer:
    if not sync and (cuda := _cuda()):
        return EventTimer(cuda)
    return HostTimer(sync or _wait_for_cuda)
