"""Keras' progress bar: a record for each epoch, since the time that it shows is a mean over the epoch so far."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlog import units
from benchlog.formats.registry import shared_metrics
from benchlog.limits import check_count
from benchlog.model.facts import Source
from benchlog.model.notes import note
from benchlog.model.readings import Reading
from benchlog.model.skipping import SkipReason
from benchlog.read.patterns.columns import usable_records
from benchlog.read.readers.base import Reader, Request
from benchlog.read.text.numbers import number
from benchlog.read.text.timestamps import clock_column
from benchlog.units import SECONDS_BY_UNIT

_LINE = re.compile(
    r"Epoch (?P<epoch>\d{1,9})/\d+ *$|Train on (?P<samples>\d+) samples"
    r"|(?<![\d/])(?P<done>\d{1,12}+)/(?P<total>\d{1,12}+) (?:\[[=>.]++\] -|━++|-) (?P<rest>(?:ETA: )?\d[^\n\x08]*+)",
    re.MULTILINE,
)
_SHOWN = r"(\d+)(s|ms|us)/(step|sample)"
_SECONDS = r"(?:ETA: )?([\d:]+)s?\b"
_GOOD_ENOUGH = 0.03  # a judgement: with more error from rounding, the epoch's last line is the better estimate
_SINGLE_DIGIT = 0.1  # `5ms/step` may be off by so much, which is still better than timing the validation too
_ONE_SECOND = 0.5  # `1s` may be off by so much
_QUICKEST_STEP_S = 2e-4  # a judgement: Keras 2 spends longer on calling a step, so a quicker count is a sample
_QUICKEST_OLD_STEP_S = 1e-3  # a judgement: a generator's step, or one under `steps_per_execution`, takes longer
_OLD_GREETING = r"Using \w+ backend\."
_GREETING_CHARS = 4000  # it is printed on import
_LEAST_BATCHES = 4  # the draws of a shorter epoch have a common divisor by chance
_UNDER_A_SECOND = "most of its epochs read 0s, which is no time; print the time of the whole fit"


class _Draw(NamedTuple):
    position: int
    done: int
    total: int
    rest: str


class _Epoch(NamedTuple):
    number: int
    draws: list[_Draw]
    follows_samples: bool
    """Whether the log said `Train on 60000 samples`."""
    rises_by_batches: bool = False

    def in_brief(self) -> "_Epoch":
        """Keeps only the last draw, and what the others show."""
        return self._replace(draws=self.draws[-1:], rises_by_batches=_rises_by_batches(self.draws))


class _Estimate(NamedTuple):
    """An estimate of the time of a step. `error` is the share by which rounding may have moved it."""

    error: float
    seconds: float
    includes_validation: bool = False


def _estimates(draw: _Draw) -> Iterator[_Estimate]:
    """Estimates a step's time from `45ms/step`, and from the time in front: the ETA, or at the end the epoch's."""
    if (shown := re.search(_SHOWN, draw.rest)) and int(shown[1]):
        yield _Estimate(0.5 / int(shown[1]), int(shown[1]) * SECONDS_BY_UNIT[shown[2]])
    steps = draw.total - draw.done or draw.total
    if (front := re.match(_SECONDS, draw.rest)) and steps and (seconds := clock_column([[front[1]]]).item()) > 0:
        yield _Estimate(0.5 / seconds, seconds / steps)


def _timed(draws: Sequence[_Draw]) -> _Estimate | None:
    """Times an epoch by its draws in progress, or by a last line without validation if they are coarse."""
    last = draws[-1]
    unfinished = [draw for draw in draws if draw.done < draw.total]
    late = [unfinished[-1], unfinished[len(unfinished) // 2]] if unfinished else []
    in_progress = min((estimate for draw in late for estimate in _estimates(draw)), default=None)
    closing = min(_estimates(last), default=None) if last.done == last.total else None
    validates = "val_" in last.rest
    if in_progress and (not closing or in_progress.error <= (_SINGLE_DIGIT if validates else _GOOD_ENOUGH)):
        return in_progress
    return closing and closing._replace(includes_validation=validates)


def _rises_by_batches(draws: Sequence[_Draw]) -> bool:
    """Whether a bar reads `32/60000`, `1280/60000` and so on. One that counts steps begins at 1."""
    counts = [draw.done for draw in draws if draw.done < draw.total]
    return bool(counts) and 1 < counts[0] == math.gcd(*counts) <= draws[0].total / _LEAST_BATCHES


def _counts_samples(epoch: _Epoch, timed: _Estimate, line: str, head: str) -> bool:
    """Whether a bar counts samples, as that of `fit` did up to Keras 2.3. `line` is its last."""
    if epoch.follows_samples or "/sample" in line:
        return True
    if "━" in line:  # Keras 3
        return False
    is_old = "/step" not in line or bool(re.search(_OLD_GREETING, head))
    signs = (epoch.rises_by_batches, is_old, timed.seconds < _QUICKEST_OLD_STEP_S)
    return sum(signs) > 1 or timed.seconds < _QUICKEST_STEP_S


class FileReader(Reader):
    def _epochs(self) -> Iterator[_Epoch]:
        """The epochs of training. A bar that no `Epoch` line leads is of `evaluate` or `predict`."""
        epoch, samples, count = None, 0, 0
        for block in self.log.each_block():
            for match in _LINE.finditer(block.text):
                if match["samples"]:
                    samples = int(match["samples"])
                elif match["epoch"]:
                    if epoch and epoch.draws:
                        yield epoch
                    epoch = _Epoch(int(match["epoch"]), [], follows_samples=bool(samples))
                elif epoch and ("oss" in match["rest"]):
                    draw = _Draw(block.start + match.start(), int(match["done"]), int(match["total"]), match["rest"])
                    if not epoch.draws or (draw.total == epoch.draws[-1].total and draw.done >= epoch.draws[-1].done):
                        epoch.draws.append(draw)
                    count += 1
            check_count(count)
        if epoch and epoch.draws:
            yield epoch

    def readings(self, request: Request) -> list[Reading]:
        if request.phase != "train":
            return []
        all_epochs = [(one.in_brief(), _timed(one.draws)) for one in self._epochs()]
        epochs = [(epoch, timed) for epoch, timed in all_epochs if timed]
        if 2 * len(epochs) < len(all_epochs):  # the others are the slow ones, such as the first
            self.skip_reason = SkipReason(_UNDER_A_SECOND)
            return []
        if not epochs:
            return []
        lasts = [epoch.draws[-1] for epoch, _ in epochs]
        losses = [re.search(r"(?<!\w)loss: (\S+)", draw.rest) for draw in lasts]
        seconds = np.array([timed.seconds for _, timed in epochs])
        counts_samples = _counts_samples(*epochs[-1], self.log.line(lasts[-1].position), self.log.head(_GREETING_CHARS))
        columns = {
            "epoch": np.array([epoch.number for epoch, _ in epochs], np.float64),
            "step": np.array([draw.done for draw in lasts], np.float64),
            "steps": np.array([draw.done for draw in lasts], np.float64),
            "step_time_s": seconds,
            "error_share": np.array([timed.error for _, timed in epochs]),
        }
        metrics = {shared_metrics()["loss"]: np.array([number(loss and loss[1]) for loss in losses])}
        records = usable_records(np.array([draw.position for draw in lasts], np.float64), columns, metrics).records
        reading = self.reading_of_records(request, records)
        reading.meaning = replace(reading.meaning, unit=units.SAMPLES, counts_work=counts_samples)
        if 2 * sum(timed.error < _ONE_SECOND for _, timed in epochs) < len(all_epochs):
            reading.meaning = replace(reading.meaning, is_coarse=True)
        reading.facts.add(Source.HEADER, {"epoch_steps": lasts[-1].total})
        self._add_doubts(reading, [timed for _, timed in epochs[-len(reading.ranks[0]) :]])
        return [reading]

    def _add_doubts(self, reading: Reading, timings: Sequence[_Estimate]) -> None:
        seen = None
        if any(timed.includes_validation for timed in timings):
            seen = "Only each epoch's last line shows its time, and that includes validation."
        elif timings[-1].error > _SINGLE_DIGIT:
            seen = "It shows its times with a single digit."
        if seen:
            advice = "Keep the whole output of verbose=1, or time the steps with benchlog.record."
            reading.notes.append(note("unconfirmed", seen, self.log.path, advice=advice))
