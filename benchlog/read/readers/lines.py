"""Step lines that no format describes.

A line that recurs and shows training gives the patterns to read the rest with.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from benchlog import limits
from benchlog.model.readings import Reading
from benchlog.model.records import Records
from benchlog.model.skipping import SkipReason
from benchlog.model.traits import of_unit
from benchlog.read.context.ending import is_source_or_prose
from benchlog.read.infer.deduction import CannotInfer, Deduction, Rows
from benchlog.read.infer.epochs import of_epochs
from benchlog.read.infer.grouping import rows_of
from benchlog.read.infer.interpret import of_steps
from benchlog.read.infer.likeliest import quoted
from benchlog.read.infer.names import says_training
from benchlog.read.infer.recurring import SIGNS, Companion, RecurringLine, Sample
from benchlog.read.readers.base import Reader, Request
from benchlog.read.text.datasets import starts_like_data

_MOST_TRIED = 4  # bounds the work, since each try reads the whole log


class Way(NamedTuple):
    """One way to read a log: each record's first line, the lines that go with it, and what is timed."""

    lead: RecurringLine
    companions: Sequence[Companion]
    interpret: Callable[[Rows], tuple[Records, Deduction]]
    says_training: bool = False


def _companions_of_steps(sample: Sample, lead: RecurringLine) -> list[Companion]:
    return sample.companions(lead, next(role for role in ("step", "work", "epoch") if lead.has(role)))


def _ways(sample: Sample, file_name: str) -> Iterator[Way]:
    """Lists the ways to try, the likeliest first.

    They are: steps in one line, steps over several lines, epochs, and last a counter that only a word ties to training.
    """
    leads = sample.leads("step", "work", "epoch")[:_MOST_TRIED]
    yield from (Way(lead, [], of_steps) for lead in leads if lead.has(*SIGNS))
    for lead in leads:
        companions = _companions_of_steps(sample, lead)
        if companions or not lead.has(*SIGNS):
            yield Way(lead, companions, of_steps)
    for lead in sample.leads("epoch")[:_MOST_TRIED]:
        yield Way(lead, sample.companions(lead, "epoch"), of_epochs, says_training(file_name, lead.line))
    for lead in leads:
        if not lead.trains and lead.has("step") and says_training(file_name, lead.line):
            yield Way(lead, _companions_of_steps(sample, lead), of_steps, says_training=True)


class FileReader(Reader):
    def ways(self, sample: Sample) -> Iterator[Way]:
        return _ways(sample, os.path.basename(self.log.path))

    def _reading(self, request: Request, way: Way) -> Reading:
        rows = rows_of(self.log, way.lead, way.companions)
        rows = rows._replace(says_training=way.says_training).as_asked(self.settings)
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
        if request.phase != "train" or starts_like_data(log.head(limits.DATA_SET_CHARS), log.path):
            return []
        if is_source_or_prose(log):
            return []
        reasons = []
        for way in self.ways(Sample(log)):
            try:
                return [self._reading(request, way)]
            except CannotInfer as error:
                if way.lead.trains or any(recurring.has(*SIGNS) for recurring, _ in way.companions):
                    reasons.append((not way.lead.has("step", "epoch"), f"{quoted(way.lead.line)} {error}"))
        if reasons:
            self.skip_reason = SkipReason(min(reasons, key=itemgetter(0))[1], quotes_a_line=True)
        return []
