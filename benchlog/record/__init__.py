"""Record a benchmark from inside a training loop. torch is used only if the caller has imported it."""

from benchlog.record.meters import AverageMeter, LogMetric
from benchlog.record.recorder import Recorder

__all__ = ["AverageMeter", "LogMetric", "Recorder"]
