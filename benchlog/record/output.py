"""What one rank has recorded: its file, its lines on the console, and rank 0's report."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from time import perf_counter

from benchlog.files import replace_file
from benchlog.masking import masked_arguments
from benchlog.model.labels import Labels
from benchlog.record.distributed import rank_and_size
from benchlog.record.phase import PhaseSteps
from benchlog.record.stream import StepEntry, Stream
from benchlog.versions import RECORDER_VERSION


def _say(line: str) -> None:
    """Prints a line. Neither a closed pipe nor a console that lacks a character may end the training."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    with suppress(OSError, ValueError):
        print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)  # noqa: T201


def _worded(values: Mapping[str, float | None]) -> str:
    return "  ".join(f"{name} {value:,.6g}" for name, value in values.items() if value is not None)


class RankOutput:
    def __init__(self, folder: str, labels: Labels, *, batch_size: int, warmup: int, log_interval: int) -> None:
        self._folder = folder
        self._log_interval = log_interval
        self._rank, self._size = rank_and_size()
        self._labels = {"gpus": self._size} | labels
        self._began = perf_counter()
        self._epochs: dict[str, list[float | None]] = {}
        self.phases = {"train": PhaseSteps("train", "train", warmup), "eval": PhaseSteps("val", "predict", warmup)}
        self.stream = Stream(folder, self._rank, self._size)
        identity = {"benchlog_recorder": RECORDER_VERSION, "rank": self._rank, "world_size": self._size}
        self.stream.log("PARAMETER", identity | {"batch_size": batch_size, "warmup": warmup, "labels": self._labels})
        for phase in self.phases.values():
            self.stream.describe(f"{phase.prefix}total_ips", "samples/s")
            self.stream.describe(f"{phase.prefix}time", "s")
        self.stream.flush()

    def add(self, phase: PhaseSteps, samples: float, seconds: float, values: Mapping[str, float], began: float) -> None:
        rate = samples * self._size / seconds
        phase.add(rate, seconds, values, began)
        step = len(phase.rates)
        self.stream.log_step(phase.prefix, StepEntry(phase.epoch, step, rate, seconds, samples), values)
        if self._rank == 0 and self._log_interval and step % self._log_interval == 0:
            figures = _worded({"samples/s": rate, "ms": seconds * 1000, **values})
            _say(f"{phase.name} epoch {phase.epoch} step {step}  {figures}")

    def end_epoch(self, phase: PhaseSteps, values: Mapping[str, float]) -> None:
        epoch = phase.epoch
        entries = phase.end_epoch(perf_counter(), values)
        for name in {*entries, *(name for name in self._epochs if name.startswith(phase.prefix))}:
            self._epochs.setdefault(name, [None] * epoch).append(entries.get(name))
        self.stream.log([epoch], entries)

    def finish(self, failure: BaseException | None) -> None:
        if failure:
            self.stream.log([], {"error": f"{type(failure).__name__}: {failure}".removesuffix(": ")})
        for name, phase in self.phases.items():
            if phase.epoch_is_open:
                self.end_epoch(phase, {})
            if phase.rates and not failure:
                summary = phase.summary()
                self.stream.log([], summary)
                if self._rank == 0:
                    _say(f"{name} summary  {_worded(summary) or 'no step after the warm-up'}")
        self.stream.close()
        if self._rank == 0:
            self._write_report()

    def _write_report(self) -> None:
        report = {
            "model": self._labels.get("model"),
            "ngpus": self._labels["gpus"],
            "total_duration": perf_counter() - self._began,
            "cmd": masked_arguments(sys.argv),
            "metrics": dict(sorted(self._epochs.items())),
        }
        replace_file(os.path.join(self._folder, "report.json"), json.dumps(report, indent=4).encode() + b"\n")
