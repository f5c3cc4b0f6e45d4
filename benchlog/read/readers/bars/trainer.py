"""The training bar of Hugging Face's Trainer, which has no name. Its closing figure includes evaluation and saving."""

import re

import numpy as np
from msgspec.structs import replace

from benchlog.model.facts import Source
from benchlog.model.readings import Reading
from benchlog.read.context.header import last_figure
from benchlog.read.infer.counting import steps_an_epoch
from benchlog.read.readers.bars import reader
from benchlog.read.readers.bars.choice import BarChoice, is_named_for_other_work
from benchlog.read.readers.bars.draws import BarId, Bars, Draws, bars_in
from benchlog.read.readers.base import Request
from benchlog.read.readers.trainer import note_work
from benchlog.read.text.numbers import number, usable
from benchlog.stats import Flags

_LOSS = r"""\{['"]loss['"]: """
_CLOSING = r"'train_runtime': '?([\d.e+]+)[^\n]*'train_steps_per_second': '?([\d.e+]+)"
_PLANNED = r"Total optimization steps = |\| Total steps = "
_SIGN = rf"{_PLANNED}|{_LOSS}|'train_runtime': "
_EPOCH = r"""epoch(?<=['"]epoch)['"]: ['"]?([\d.]+)"""
_TOKENS = r"""\{'loss': .*'(?:tokens/total|total_tokens|num_tokens|num_input_tokens_seen)': '?([\d.e+]+)"""
_SAMPLES_OF_A_STEP = {"global_batch", "samples_per_update"}
_SAMPLE_CHARS = 1 << 19  # a judgement: room for the dump of arguments, and for the closing lines
_CLOSING_MAY_BE_OFF = 0.02  # `train_steps_per_second` has three decimals, which is 2% of a step of 40 s
_LEAST_COUNTS = 4  # at 2, the figures of two public logs rest on one record each
_LATEST_FIRST_DRAW = 0.05  # a judgement: a bar that is first drawn later has resumed


class FileReader(reader.FileReader):
    has_epochs = False
    _resumed_step = 0

    def training_draws(self, draws: Draws) -> Flags:
        after_resume: Flags = draws.done > self._resumed_step
        return after_resume if after_resume.any() else draws.done > 0

    def _trains(self, bar: BarId, found: Bars, sample: str) -> bool:
        """Whether this is the training bar, and not evaluation's, which looks the same."""
        if is_named_for_other_work(bar) or bar.noun != "it":
            return False
        if any(re.search(_LOSS, line) for _, line in found.printed[bar]):
            return True
        closing_steps = (number(seconds) * number(pace) for seconds, pace in re.findall(_CLOSING, sample))
        if any(abs(steps - bar.total) < _CLOSING_MAY_BE_OFF * bar.total for steps in closing_steps):
            return True
        return bool(re.search(rf"(?:{_PLANNED})(?:{bar.total}|{bar.total:,})\s", sample))

    def _logged(self, pattern: str, draws: Draws) -> list[tuple[float, float]]:
        """Finds a pattern's values near the end of the log, each with the step that the bar showed then."""
        start = max(0, self.log.size - _SAMPLE_CHARS)
        matches = list(re.finditer(pattern, self.log.between(start, self.log.size)))
        before = np.searchsorted(draws.position, [start + match.start() for match in matches]) - 1
        return [(draws.done[index], number(one[1])) for index, one in zip(before, matches, strict=True) if index >= 0]

    def _epochs_length(self, draws: Draws) -> int | None:
        logged = self._logged(_EPOCH, draws)
        return steps_an_epoch(*logged[-1]) if logged else None

    def _take_counted_tokens(self, reading: Reading, draws: Draws) -> None:
        """Takes the tokens of a step from a count of them all, in the last attempt."""
        counts = self._logged(_TOKENS, draws.select(draws.position > reading.attempts.header))
        if len(counts) < 2 or reading.facts.number("tokens_per_sample"):
            return
        (first_step, first_tokens), (last_step, last_tokens) = counts[0], counts[-1]
        steps, tokens = float(last_step - first_step), last_tokens - first_tokens
        if steps > 0 and usable(tokens):
            reading.facts.add(Source.HEADER, {"tokens_per_step": tokens / steps})
            reading.meaning = replace(reading.meaning, has_count_so_far=True)
            reading.drop_closing_claim()  # which counts samples

    def readings(self, request: Request) -> list[Reading]:
        sample = self.log.head(_SAMPLE_CHARS) + self.log.tail(_SAMPLE_CHARS) if request.phase == "train" else ""
        if not re.search(_SIGN, sample):
            return []
        self._resumed_step = int(last_figure(self.format, self.format.header["resumed_step"], sample) or 0)
        found = bars_in(self.log)
        bar_ids = [bar for bar in found if self._trains(bar, found, sample)]
        if not bar_ids or len(np.unique(found.draws(*bar_ids).done)) < _LEAST_COUNTS:  # the closing figure says as much
            return []
        reading = self.reading_of_bar(request, found, BarChoice(bar_ids, "the Trainer's lines go with it"))
        if not reading:
            return []
        note_work(reading)
        draws = found.draws(*bar_ids)
        if steps := self._epochs_length(draws):
            reading.facts.add(Source.HEADER, {"epoch_steps": steps})
        if self.settings.unit == "tokens" or not reading.facts.of(Source.HEADER).keys() & _SAMPLES_OF_A_STEP:
            self._take_counted_tokens(reading, draws)
        planned, step = reading.facts.number("total_steps"), reading.ranks[0].step
        if planned and step is not None and step[0] > _LATEST_FIRST_DRAW * planned + 1:
            reading.drop_closing_claim()  # after a resume, it may count steps that this run did not take
        if draws.done[-1] < (1 - _CLOSING_MAY_BE_OFF) * min(bar.total for bar in bar_ids):
            reading.drop_closing_claim()  # after an early stop, it counts all the planned steps
        return [reading]
