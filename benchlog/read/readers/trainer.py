"""The closing figure of Hugging Face's Trainer, corrected where the log shows it to be wrong."""

import math
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from benchlog.formats.patterns import NUMBER
from benchlog.model.facts import Source
from benchlog.model.notes import Note, note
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


def counted_steps(reading: Reading) -> tuple[float, float] | None:
    """The steps that the closing figure divides by its time, and how far rounding may have moved that count."""
    seconds = reading.reported.get("train_runtime")
    rate = reading.reported.get("train_steps_per_second")
    if not seconds or not rate:
        return None
    return rate * seconds, max(_ROUNDING * seconds, _ROUNDING_TO_FOUR_DIGITS * rate * seconds)


def _doubt_of_resume(reading: Reading, seen: str) -> Note:
    advice = "The closing figure may count the steps before the resume; measure a run from its start."
    line = reading.source.line_number(reading.attempts.last_step)
    return note("unconfirmed", seen, reading.source.path, line, advice=advice)


def doubt_of_losses(reading: Reading, logged: Sequence[float], closing: float) -> Iterator[Note]:
    """Warns where the closing loss is under every logged one, as when a resumed run divides by all steps."""
    if len(logged) > 1 and closing < _LEAST_SHARE_OF_LOSS * min(logged):
        yield _doubt_of_resume(reading, "Its train_loss is below every logged loss, as it is after a resume.")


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


def with_step_time(summary: Summary, reading: Reading) -> Summary:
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
            reading.summary = reading.summary and with_step_time(reading.summary, reading)
        return readings

    def _correct_resume(self, reading: Reading) -> None:
        """Corrects a resumed run's rate. Up to version 5.18, it counts the whole schedule's samples."""
        resumed = reading.facts.number("resumed_step")
        if not resumed:
            text = header_of(self.log, reading)
            logged, closing = (list(map(number, re.findall(one, text))) for one in (_LOGGED_LOSS, _CLOSING_LOSS))
            reading.notes += doubt_of_losses(reading, logged, closing[-1] if closing else math.nan)
            return
        planned = reading.facts.number("total_steps") or 0
        counted, tolerance = counted_steps(reading) or (math.nan, 0)
        if abs(counted - (planned - resumed)) <= tolerance < abs(counted - planned):
            return
        if not (reading.summary and resumed < planned and abs(counted - planned) <= tolerance):
            reading.notes.append(_doubt_of_resume(reading, f"It resumed at step {resumed:,.0f}."))
            return
        share = (planned - resumed) / planned
        throughput = {figure: rate * share for figure, rate in reading.summary.throughput.items()}
        reading.summary = replace(reading.summary, throughput=throughput)
        seen = f"It resumed at step {resumed:,.0f} of {planned:,.0f}, so only {share:.1%} of the logged rate counts."
        reading.notes.append(note("resumed", seen, self.log.path))
