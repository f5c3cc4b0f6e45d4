"""The closing item of the `trainer_state.json` that Hugging Face's Trainer saves after training."""

import math
import os
from collections.abc import Iterator

from benchlog.model.facts import Source
from benchlog.model.readings import Reading, Stated, StatedFigure, Summary
from benchlog.model.skipping import SkipReason
from benchlog.read.readers import trainer
from benchlog.read.readers.base import Request
from benchlog.read.readers.tools import reader
from benchlog.read.readers.tools.finding import Found, in_json
from benchlog.read.text.numbers import finite_numbers, number, usable, whole_numbers

# The Trainer logs these together, once, when training ends.
_CLOSING = ("train_runtime", "train_samples_per_second", "train_steps_per_second")
_DIGITS_IN_A_LOG = 4  # from Transformers 5 on, the log that it repeats has only so many
_NO_CLOSING = SkipReason("a Trainer's state that was saved before training ended, and so has no closing figure")


def _as_logged(value: float, *, is_time: bool) -> StatedFigure:
    return StatedFigure(is_time, value, 10.0 ** (math.floor(math.log10(value)) + 1 - _DIGITS_IN_A_LOG))


class FileReader(reader.FileReader):
    def owns_the_file(self) -> bool:
        return bool(self.skip_reason) or super().owns_the_file()

    def _of_state(self, found: Found) -> Iterator[Reading]:
        values = self.values(found)
        history = values.get("log_history")
        items = [item for item in history if isinstance(item, dict)] if isinstance(history, list) else []
        steps, planned = number(values.get("global_step")), number(values.get("max_steps"))
        closings = (item for item in reversed(items) if all(usable(number(item.get(name))) for name in _CLOSING))
        closing = next(closings, None)
        if not closing or number(closing.get("step")) < steps:  # training went on after it
            self.skip_reason = _NO_CLOSING
            return
        reading = self.new_reading(Request("train"))
        reading.reported = finite_numbers({name: closing.get(name) for name in _CLOSING})
        seconds, samples, _ = reading.reported.values()
        reading.summary = Summary({"sustained": samples}, {}, position=0, includes_pauses=True)
        figures = _as_logged(seconds, is_time=True), _as_logged(samples, is_time=False)
        reading.stated = Stated(figures, shape=0, is_chosen=False)
        reading.facts.add(Source.HEADER, whole_numbers({"total_steps": steps}))
        reading.may_be_quoted = False
        reading.path_style = "folder" if os.path.basename(self.log.path).startswith("trainer_state.") else "plain"
        trainer.note_work(reading)
        trainer.correct_early_stop(reading, steps, planned)
        reading.summary = trainer.with_step_time(reading.summary, reading)
        losses = [number(item["loss"]) for item in items if "loss" in item]
        reading.notes += trainer.doubt_of_losses(reading, losses, number(closing.get("train_loss")))
        yield reading

    def readings(self, request: Request) -> list[Reading]:
        if request.phase != "train" or self.is_byproduct:
            return []
        states = (found for found in in_json(self.log, self.format) if found.is_whole)
        return [reading for state in states for reading in self._of_state(state)]
