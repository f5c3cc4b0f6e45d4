"""The losses of Hugging Face's Trainer, whose header turns their fraction of epochs into a step."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchlog import agreement, stats
from benchlog.model.facts import HeaderFacts, numeric_fact
from benchlog.model.records import Records
from benchlog.read.context.header import header_facts
from benchlog.read.infer.counting import Field
from benchlog.read.infer.deduction import Deduction, Rows
from benchlog.read.infer.epochs import epoch_counter, with_exact_fractions
from benchlog.read.infer.interpret import of_steps
from benchlog.read.infer.names import Quantity
from benchlog.read.infer.recurring import Sample
from benchlog.read.readers import lines
from benchlog.stats import Floats


def _epoch_steps(facts: HeaderFacts) -> float | None:
    """Works out the steps of an epoch from the header.

    It rounds its epochs up, so the examples decide in case of doubt.
    """
    steps, epochs, examples, batch = (
        numeric_fact(facts, name) for name in ("total_steps", "total_epochs", "examples", "global_batch")
    )
    by_epochs = steps / epochs if steps and epochs else None
    if not examples or not batch:
        return by_epochs
    return by_epochs if by_epochs and abs(by_epochs - examples / batch) <= 1 else math.ceil(examples / batch)


def _steps(epochs: Floats, epoch_steps: float) -> Floats:
    """Turns fractions of epochs into steps. Lines are a whole number of steps apart, which corrects their rounding."""
    steps = epochs * epoch_steps
    gaps = np.diff(steps)
    gap = stats.median(gaps[gaps > 0]) if np.any(gaps > 0) else 1
    if abs(round(gap) / gap - 1) <= agreement.MOST_ROUNDING_SHARE:
        steps = (steps - np.nanmax(steps)) * round(gap) / gap + round(np.nanmax(steps))
    return np.maximum(steps, 0).round().astype(np.float64)


def _of_fractions(rows: Rows, epoch_steps: float) -> tuple[Records, Deduction]:
    rows, doubts = with_exact_fractions(rows)
    epoch = epoch_counter(rows.fields)
    step = Field(f"{epoch.name} × {epoch_steps:,g}", Quantity("step"), _steps(epoch.values, epoch_steps))
    records, deduction = of_steps(rows._replace(fields=[step, *(one for one in rows.fields if one is not epoch)]))
    deduction.doubts += doubts
    return records, deduction


class FileReader(lines.FileReader):
    def ways(self, sample: Sample) -> Iterator[lines.Way]:
        epoch_steps = _epoch_steps(header_facts(self.format, self.format.header, sample.text))
        for lead in sample.leads("epoch"):
            if epoch_steps and "{'loss': " in lead.line and not lead.has("step"):
                yield lines.Way(lead, [], partial(_of_fractions, epoch_steps=epoch_steps))
