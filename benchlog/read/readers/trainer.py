"""The closing figure of Hugging Face's Trainer, corrected where the log shows it to be wrong."""

import math
import re

from msgspec.structs import replace

from benchlog.formats.patterns import NUMBER
from benchlog.model.facts import Source
from benchlog.model.notes import note
from benchlog.model.readings import Reading, Summary
from benchlog.read.readers import patterns
from benchlog.read.readers.base import Request, header_of
from benchlog.read.text.numbers import number

_ROUNDING = 0.0005  # the Trainer rounds its closing rates to three decimals
_MOST_ERROR = 0.025  # a judgement: a quarter of the tolerance, which steps of up to 50 s keep to
_LOGGED_LOSS = rf"\{{'loss': '?({NUMBER})"
_CLOSING_LOSS = rf"'train_loss': '?({NUMBER})"
# A judgement: a mean is never under the least of its values, but for the steps after the last line.
_LEAST_SHARE_OF_LOSS = 0.8
_ROUNDING_TO_FOUR_DIGITS = 0.002  # a judgement: the error of two figures with four digits each, and a margin


def _counted_steps(reading: Reading) -> tuple[float, float] | None:
    """The steps that the closing figure divides by its time, and how far rounding may have moved that count."""
    seconds = reading.reported.get("train_runtime")
    rate = reading.reported.get("train_steps_per_second")
    if not seconds or not rate:
        return None
    return rate * seconds, max(_ROUNDING * seconds, _ROUNDING_TO_FOUR_DIGITS * rate * seconds)


def _closing_loss_is_too_low(text: str) -> bool:
    """Whether the closing loss is under every logged one, as when a resumed run divides by all steps."""
    logged = [number(loss) for loss in re.findall(_LOGGED_LOSS, text)]
    closing = [number(loss) for loss in re.findall(_CLOSING_LOSS, text)]
    if len(logged) < 2 or not closing:
        return False
    return closing[-1] < _LEAST_SHARE_OF_LOSS * min(logged)


def _steps_a_second(reading: Reading) -> float | None:
    """The run's steps a second.

    The closing figure has three decimals, so planned steps ÷ time replaces it where they agree.
    """
    steps = reading.reported.get("train_steps_per_second")
    seconds, planned = reading.reported.get("train_runtime"), reading.facts.number("total_steps")
    if steps and seconds and planned and abs(planned / seconds - steps) <= _ROUNDING:
        return planned / seconds
    return steps


def note_work(reading: Reading) -> None:
    """Adds the facts that the closing figures show: the samples of a step, and a sample's tokens without padding."""
    samples = reading.reported.get("train_samples_per_second")
    tokens = reading.reported.get("train_tokens_per_second")
    if not samples:
        return
    if tokens:
        reading.facts.add(Source.HEADER, {"tokens_per_sample": tokens / samples})
    if (steps := _steps_a_second(reading)) and not reading.facts.number("global_batch"):
        reading.facts.add(Source.HEADER, {"samples_per_update": max(1, round(samples / steps))})


def _with_step_time(summary: Summary, reading: Reading) -> Summary:
    """Adds the mean time of a step, unless rounding leaves too little of it. After a resume it follows the rate."""
    steps, logged = _steps_a_second(reading), reading.reported.get("train_samples_per_second")
    is_rounded = steps == reading.reported.get("train_steps_per_second")
    if not steps or not logged or (is_rounded and _ROUNDING / steps > _MOST_ERROR):
        return summary
    return replace(summary, latency_ms={"mean": 1000 / steps * logged / summary.throughput["sustained"]})


class FileReader(patterns.FileReader):
    def readings(self, request: Request) -> list[Reading]:
        readings = super().readings(request)
        if request.phase != "train":
            return readings
        for reading in readings:
            note_work(reading)
            reading.summary = reading.summary and replace(reading.summary, includes_pauses=True)
            self._correct_resume(reading)
            reading.summary = reading.summary and _with_step_time(reading.summary, reading)
        return readings

    def _warn(self, reading: Reading, seen: str) -> None:
        advice = "The closing figure may count the steps before the resume; measure a run from its start."
        line = self.log.line_number(reading.attempts.last_step)
        reading.notes.append(note("unconfirmed", seen, self.log.path, line, advice=advice))

    def _correct_resume(self, reading: Reading) -> None:
        """Corrects a resumed run's rate. Up to version 5.18, it counts the whole schedule's samples."""
        resumed = reading.facts.number("resumed_step")
        if not resumed:
            if _closing_loss_is_too_low(header_of(self.log, reading)):
                self._warn(reading, "Its train_loss is below every logged loss, as it is after a resume.")
            return
        planned = reading.facts.number("total_steps") or 0
        counted, tolerance = _counted_steps(reading) or (math.nan, 0)
        if abs(counted - (planned - resumed)) <= tolerance < abs(counted - planned):
            return
        if not (reading.summary and resumed < planned and abs(counted - planned) <= tolerance):
            self._warn(reading, f"It resumed at step {resumed:,.0f}.")
            return
        share = (planned - resumed) / planned
        throughput = {figure: rate * share for figure, rate in reading.summary.throughput.items()}
        reading.summary = replace(reading.summary, throughput=throughput)
        seen = f"It resumed at step {resumed:,.0f} of {planned:,.0f}, so only {share:.1%} of the logged rate counts."
        reading.notes.append(note("resumed", seen, self.log.path))
