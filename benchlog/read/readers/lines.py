"""Step lines that no format describes.

A line that recurs and shows training gives the patterns to read the rest with.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlog.model.readings import Reading
from benchlog.model.records import Records
from benchlog.model.skipping import SkipReason
from benchlog.model.traits import of_unit
from benchlog.read.context.ending import is_a_log
from benchlog.read.infer.counting import Field
from benchlog.read.infer.deduction import CannotInfer, Deduction, Rows, Use
from benchlog.read.infer.epochs import of_epochs
from benchlog.read.infer.grouping import rows_of
from benchlog.read.infer.interpret import interpret, of_steps
from benchlog.read.infer.likeliest import quoted
from benchlog.read.infer.names import Quantity, says_training
from benchlog.read.infer.proof import Undecided
from benchlog.read.infer.recurring import COUNTERS, LEAST_LINES, SIGNS, Companion, RecurringLine, Sample
from benchlog.read.readers.base import Reader, Request

_MOST_TRIED = 4  # bounds the work, since each try reads the whole log


class Way(NamedTuple):
    """One way to read a log: each record's first line, the lines that go with it, and what is timed."""

    lead: RecurringLine
    companions: Sequence[Companion]
    interpret: Callable[[Rows], tuple[Records, Deduction]]
    says_training: bool = False


def _companions_of_steps(sample: Sample, lead: RecurringLine) -> list[Companion]:
    return sample.companions(lead, next(role for role in ("step", "work", "epoch") if lead.has(role)))


def _has_a_twin(lead: RecurringLine, leads: Sequence[RecurringLine]) -> bool:
    """Whether another line differs only in its first words, as a second model's does. Its speed is then a rival."""
    return any(other is not lead and other.names[1:] == lead.names[1:] for other in leads)


def _ways(sample: Sample, file_name: str) -> Iterator[Way]:
    """Lists the ways to try, the likeliest first.

    They are: steps in one line, steps over several lines, epochs, and last a counter that only a word ties to training.
    """
    leads = sample.leads("step", "work", "epoch")[:_MOST_TRIED]
    stand_alone = [lead for lead in leads if lead.has(*SIGNS) and not _has_a_twin(lead, leads)]
    yield from (Way(lead, [], of_steps) for lead in stand_alone)
    for lead in leads:
        companions = _companions_of_steps(sample, lead)
        if companions or lead not in stand_alone:
            yield Way(lead, companions, of_steps)
    for lead in sample.leads("epoch")[:_MOST_TRIED]:
        yield Way(lead, sample.companions(lead, "epoch"), of_epochs, says_training(file_name, lead.line))
    for lead in leads:
        if not lead.trains and lead.has("step") and says_training(file_name, lead.line):
            yield Way(lead, _companions_of_steps(sample, lead), of_steps, says_training=True)


def _by_line(rows: Rows) -> tuple[Records, Deduction]:
    """Reads a chosen rate or time whose line has no counter. Each line is a step, or an epoch."""
    kept = [field for field in rows.fields if field.quantity.chosen_as or field.quantity.role == "loss"]
    counts_epochs = any(field.quantity.chosen_as == "epoch_time" for field in kept)
    if any(field.quantity.chosen_as == "clock" for field in kept):
        raise CannotInfer("has no counter for its clock; name one with --field step=NAME")
    counter = Field("", Quantity("epoch" if counts_epochs else "step"), np.arange(1.0, len(rows.positions) + 1))
    records, deduction = interpret(rows._replace(fields=[counter, *kept]))
    del deduction.used[Use.COUNTER], deduction.reasons[Use.COUNTER]
    return records if counts_epochs else replace(records, step=None), deduction


def _chosen_ways(sample: Sample, roles: set[str]) -> Iterator[Way]:
    """Lists the ways that have all the chosen fields: one line, a line with its companions, or one with no counter."""
    leads = sorted(sample.leads(*COUNTERS), key=lambda lead: -len(lead.chosen))[:_MOST_TRIED]
    for lead in leads:
        companions = _companions_of_steps(sample, lead)
        if lead.chosen == roles:
            yield Way(lead, [], interpret)
        if companions and roles == lead.chosen.union(*(one.recurring.chosen for one in companions)):
            yield Way(lead, companions, interpret)
    if not roles & {"step", "epoch"}:
        alone = (line for line in sample.recurring_lines if line.chosen == roles and len(line.positions) >= LEAST_LINES)
        yield from (Way(line, [], _by_line) for line in alone)


class FileReader(Reader):
    def ways(self, sample: Sample) -> Iterator[Way]:
        if self.settings.choices:
            self.chosen_roles = {role for line in sample.recurring_lines for role in line.chosen}
            return _chosen_ways(sample, self.chosen_roles) if self.chosen_roles else iter(())
        return _ways(sample, os.path.basename(self.log.path))

    def _reading(self, request: Request, way: Way) -> Reading:
        rows = rows_of(self.log, way.lead, way.companions)
        rows = rows._replace(says_training=way.says_training).as_asked(self.settings)
        if lost := self.chosen_roles - {field.quantity.chosen_as for field in rows.fields}:
            raise CannotInfer(f"has no {min(lost)} that can be told from its other numbers")
        records, deduction = way.interpret(rows)
        times_steps = of_unit(deduction.meaning.unit).times_steps
        if times_steps and way.lead.has("evaluation") and deduction.rests_on_the_clock:
            deduction.doubts.append("Each line also has an evaluation's figures, so its clock may include that.")
        reading = self.reading_of_records(request, records)
        reading.is_grouped = bool(way.companions)
        deduction.describe(reading)
        return reading

    def readings(self, request: Request) -> list[Reading]:
        log = self.log
        if request.phase != "train" or not is_a_log(log):
            return []
        reasons = []
        for way in self.ways(Sample(log, self.settings.choices, must_move=request.is_for_a_witness)):
            try:
                return [self._reading(request, way)]
            except Undecided as error:
                reasons = [(False, f"{quoted(way.lead.line)} {error}")]
                break
            except CannotInfer as error:
                if way.lead.trains or way.lead.chosen or any(recurring.has(*SIGNS) for recurring, _ in way.companions):
                    reasons.append((not way.lead.has("step", "epoch"), f"{quoted(way.lead.line)} {error}"))
        if reasons:
            self.skip_reason = SkipReason(min(reasons, key=itemgetter(0))[1], quotes_a_line=True)
        return []
