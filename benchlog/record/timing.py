"""Timing one step: by the host's clock, or by CUDA events that are read later."""

import sys
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, Protocol

_CLOCK_TICK_S = 1e-9  # stands in for a time of 0, which has no rate
_LOOKS_AT_START = 10  # a judgement: a script puts its tensors on the GPUs in its first steps
_SECONDS_BETWEEN_LOOKS = 1.0  # from then on, asking the allocator must cost a step next to nothing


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


class DevicesInUse:
    """Finds the GPUs that hold tensors. A model on `cuda:1` does not make that the current device."""

    def __init__(self) -> None:
        self._found: list[int] = []
        self._looks = 0
        self._looked_at = 0.0

    def __call__(self, cuda: Any) -> list[int]:
        """Gives the GPUs in use.

        Asking the allocator is too slow for every step, so after the first few it is asked once a second.
        """
        if self._looks < _LOOKS_AT_START or perf_counter() - self._looked_at > _SECONDS_BETWEEN_LOOKS:
            self._found = [device for device in range(cuda.device_count()) if cuda.memory_allocated(device)]
            self._looks += 1
            self._looked_at = perf_counter()
        return self._found or [cuda.current_device()]

    def wait(self) -> None:
        if cuda := _cuda():
            for device in self(cuda):
                cuda.synchronize(device)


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
    """Times a step by CUDA events on each device, of which the slowest counts. Waiting would slow the loop."""

    __slots__ = ("_cuda", "_devices", "_ends", "_starts")

    def __init__(self, cuda: Any, devices: Sequence[int]) -> None:
        self._cuda, self._devices = cuda, devices
        self._starts = self._marks()

    def _marks(self) -> list[Any]:
        events = [self._cuda.Event(enable_timing=True) for _ in self._devices]
        for event, device in zip(events, self._devices, strict=True):
            event.record(self._cuda.current_stream(device))
        return events

    def stop(self) -> None:
        self._ends = self._marks()

    def is_done(self) -> bool:
        return all(end.query() for end in self._ends)

    def seconds(self) -> float:
        for end in self._ends:
            if not end.query():
                end.synchronize()
        longest_ms = max(float(start.elapsed_time(end)) for start, end in zip(self._starts, self._ends, strict=True))
        return longest_ms / 1000 or _CLOCK_TICK_S

    def kept(self, value: Any) -> Any:
        """Queues a copy of a value. Reading a tensor on the GPU would wait for all the work queued since.

        A copy also holds no graph alive, and does not change with the original.
        """
        if getattr(value, "is_cuda", False):
            return value.detach().to("cpu", non_blocking=True)
        if hasattr(value, "detach"):
            return value.detach().clone()
        return value.copy() if hasattr(value, "copy") else value


def start_timer(sync: Callable[[], object] | None, devices: DevicesInUse) -> Timer:
    if not sync and (cuda := _cuda()):
        return EventTimer(cuda, devices(cuda))
    return HostTimer(sync or devices.wait)
