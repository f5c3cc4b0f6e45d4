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
_CLOSING_EPOCH = rf"'train_runtime': [^\n]*'epoch': '?({NUMBER})"
_ROUNDING_OF_EPOCHS = 0.005  # older versions give them two decimals
_ROUNDING_TO_FOUR_DIGITS = 0.002  # a judgement: the error of two figures with four digits each, and a margin


def _counted_steps(reading: Reading) -> tuple[float, float] | None:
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


def _keep_share(reading: Reading, share: float, code: str, event: str) -> None:
    assert reading.summary
    throughput = {figure: rate * share for figure, rate in reading.summary.throughput.items()}
    reading.summary = replace(reading.summary, throughput=throughput)
    reading.notes.append(note(code, f"{event}, so only {share:.1%} of the logged rate counts.", reading.source.path))


def correct_early_stop(reading: Reading, steps: float, planned: float) -> None:
    """Corrects the rate of a run that stopped early, for which the Trainer still divides all the planned samples."""
    resumed = reading.facts.number("resumed_step") or 0
    counted, tolerance = _counted_steps(reading) or (math.nan, 0)
    counts_the_plan = any(abs(counted - plan) <= tolerance for plan in (planned, planned - resumed))
    if reading.summary and counts_the_plan and resumed < steps < planned - tolerance:
        share = (steps - resumed) / (planned - resumed)
        _keep_share(reading, share, "corrected", f"It stopped at step {steps:,.0f} of {planned:,.0f}")


def _check_closing_epoch(reading: Reading, header: str) -> None:
    """Finds an early stop in a log, which states the epoch that it ended in and not the step."""
    planned, epochs, examples, batch = map(
        reading.facts.number, ("total_steps", "total_epochs", "examples", "global_batch")
    )
    closing_epochs = re.findall(_CLOSING_EPOCH, header)
    if not (closing_epochs and planned and epochs and examples and batch):
        return
    epoch = number(closing_epochs[-1])
    by_plan, by_examples = planned / epochs, examples / batch  # the steps of an epoch
    most_steps = (epoch + _ROUNDING_OF_EPOCHS) * math.ceil(max(by_plan, by_examples))
    if most_steps >= (1 - _MOST_ERROR) * planned:
        return
    # The two differ under `max_steps`, and where a sampler packs or repeats the examples.
    if abs(by_plan - by_examples) <= 1 and _MOST_ERROR * epoch >= _ROUNDING_OF_EPOCHS:
        correct_early_stop(reading, epoch * by_plan, planned)
        return
    seen = f"It ended in epoch {epoch:g}, which seems to be before its {planned:,.0f} steps."
    advice = "The closing figure counts all planned steps; give the run's trainer_state.json, which has the real count."
    reading.notes.append(note("unconfirmed", seen, reading.source.path, advice=advice))


class FileReader(patterns.FileReader):
    def readings(self, request: Request) -> list[Reading]:
        readings = super().readings(request)
        if request.phase != "train":
            return readings
        for reading in readings:
            note_work(reading)
            reading.summary = reading.summary and replace(reading.summary, includes_pauses=True)
            self._correct_resume(reading)
            _check_closing_epoch(reading, header_of(self.log, reading))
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
        counted, tolerance = _counted_steps(reading) or (math.nan, 0)
        if abs(counted - (planned - resumed)) <= tolerance < abs(counted - planned):
            return
        if not (reading.summary and resumed < planned and abs(counted - planned) <= tolerance):
            reading.notes.append(_doubt_of_resume(reading, f"It resumed at step {resumed:,.0f}."))
            return
        share = (planned - resumed) / planned
        _keep_share(reading, share, "resumed", f"It resumed at step {resumed:,.0f} of {planned:,.0f}")
