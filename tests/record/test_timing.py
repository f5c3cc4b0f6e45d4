import json
import os
import sys
import threading
from pathlib import Path

import pytest
from helpers import python, write
from pytest import approx

import benchlog
from benchlog.record import AverageMeter, LogMetric, Recorder, timing


class Device:
    """Work is queued at once, and is done only when something waits for it."""

    def __init__(self):
        self.queued_ms = self.done_ms = self.waits = self.allocated = 0

    def synchronize(self, until_ms=None):
        self.waits += 1
        self.done_ms = max(self.done_ms, self.queued_ms if until_ms is None else until_ms)


class Cuda:
    """Two devices, of which the first is the current one. A device stands for its stream."""

    def __init__(self):
        self.devices = [Device(), Device()]
        self.initialized = True
        self.looks = 0

    def is_initialized(self):
        return self.initialized

    def device_count(self):
        self.looks += 1
        return 2

    def current_device(self):
        return 0

    def current_stream(self, device):
        return self.devices[device]

    def memory_allocated(self, device):
        return self.devices[device].allocated

    def synchronize(self, device=0):
        self.devices[device].synchronize()

    def Event(self, enable_timing):
        return Event()


class Event:
    def record(self, device):
        self.device, self.at_ms = device, device.queued_ms

    def query(self):
        return self.at_ms <= self.device.done_ms

    def synchronize(self):
        self.device.synchronize(self.at_ms)

    def elapsed_time(self, end):
        assert end.query()
        return end.at_ms - self.at_ms


class Tensor:
    is_cuda = True

    def __init__(self, device, value):
        self.value, self.ready = value, Event()
        self.ready.record(device)

    def detach(self):
        return self

    def to(self, device, non_blocking):
        return Tensor(self.ready.device, self.value)

    def __float__(self):
        assert self.ready.query(), "read before the GPU wrote it"
        return self.value


@pytest.fixture
def cuda(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.cuda", Cuda())
    return sys.modules["torch.cuda"]


def recorder(**options):
    return Recorder("logs/a", model="mlp", batch_size=10, log_interval=0, **options)


def train(recording, device, steps):
    for step in range(steps):
        with recording.step():
            device.queued_ms += 20
            loss = Tensor(device, float(step))
            recording.log(loss=loss)
            loss.value = -1.0


@pytest.mark.parametrize("in_use", [0, 1])
def test_steps_are_read_later_and_none_is_lost(cuda, in_use):
    device = cuda.devices[in_use]
    device.allocated = in_use
    with recorder() as recording:
        train(recording, device, 20)
        assert device.waits == 0
        train(recording, device, 80)
        assert 0 < device.queued_ms - device.done_ms <= 32 * 20
        assert recording.summary()["avg_img/sec"] == approx(500)
        train(recording, device, 5)
    (run,) = benchlog.parse().runs
    assert (run.window.records, run.latency_ms["max"], run.metrics["loss"]) == (105, approx(20), 4)


def test_the_slowest_device_in_use_gives_the_time(cuda):
    with recorder() as recording:
        for _ in range(3):
            for device in cuda.devices:
                device.allocated = 1
            with recording.step():
                cuda.devices[0].queued_ms += 5
                cuda.devices[1].queued_ms += 20
        assert recording.summary()["latency_train_mean"] == approx(20)


def test_a_model_that_moves_is_followed_within_a_second(cuda, monkeypatch):
    now_s = [0.0]
    monkeypatch.setattr(timing, "perf_counter", lambda: now_s[0])
    devices = timing.DevicesInUse()
    assert {device for _ in range(50) for device in devices(cuda)} == {0}
    cuda.devices[1].allocated = 1
    assert (devices(cuda), cuda.looks) == ([0], 10)
    now_s[0] = 1.1
    assert devices(cuda) == [1]


def test_the_step_that_first_uses_a_gpu_waits_for_that_one(cuda):
    cuda.initialized = False
    with recorder() as recording, recording.step():
        cuda.initialized, cuda.devices[1].allocated = True, 1
    assert [device.waits for device in cuda.devices] == [0, 1]


def test_a_given_sync_is_called_at_both_ends(cuda):
    device = cuda.devices[0]
    with recorder(sync=cuda.synchronize) as recording:
        train(recording, device, 3)
        assert device.waits == 6


def test_threads_share_a_recorder():
    def work():
        for _ in range(200):
            with recording.step():
                recording.log(loss=1.0)

    recording = recorder()
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    recording.close()
    recording.close()
    assert benchlog.parse().runs[0].window.records == 800


START = "import os, sys\nfrom benchlog.record import Recorder\nr = Recorder('logs/a', model='m', batch_size=1)\nr.update(1, 0.5)\n"


@pytest.mark.parametrize(("rest", "status"), [("", "ok"), ("raise ValueError('bad')", "failed")])
def test_the_interpreters_exit_ends_it(rest, status):
    python(write("go.py", START + rest))
    assert json.loads(Path("logs/a/report.json").read_text())["model"] == "m"
    assert benchlog.parse().runs[0].status == status


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_neither_writes_nor_ends_it():
    fork = "if not os.fork():\n    r.update(1, 9.0)\n    sys.exit()\nos.wait()\nassert not os.path.exists('logs/a/report.json')\n"
    assert python(write("go.py", START + fork + "r.update(1, 0.5)")).stderr == ""
    (run,) = benchlog.parse().runs
    assert (run.window.records, run.latency_ms["max"]) == (2, 500)


def test_the_meters_mapping_and_a_partial_state():
    assert list(LogMetric("a", "b").metrics) == ["a", "b"]
    meter = AverageMeter()
    meter.load({"sum": 6, "count": 3})
    assert (meter.val, meter.avg) == (0, 2)
