"""What the files of one job tell each other, before their text is left behind."""

from collections.abc import Sequence

from benchlog.model.facts import Source
from benchlog.model.fields import Choice
from benchlog.model.labels import FROM_HEADER
from benchlog.model.readings import Reading
from benchlog.read.choosing import LogFile
from benchlog.read.context.ending import ending_of, ending_of_tail
from benchlog.read.context.header import header_facts
from benchlog.read.context.statements import add_stated, wanted_by
from benchlog.read.dumps.labels import arguments
from benchlog.read.readers.base import header_span
from benchlog.settings import Settings

_MOST_FILES_SEARCHED = 2  # a job's two streams, or its first ranks. Later ranks print nothing more


def _header_of_file(file: LogFile) -> tuple[int, int]:
    if not file.readings:
        return 0, file.log.size if file.unmeasured and file.unmeasured.is_log else 0
    reading = file.readings[0]
    return header_span(file.log, reading) if reading.source is file.log and reading.has_header else (0, 0)


def _borrow_facts(reading: Reading, lead: LogFile, others: Sequence[LogFile]) -> None:
    """Takes missing facts from another file, since often one rank prints the header and another the steps."""
    if not lead.format or reading.beside_training:
        return
    wanted = lead.format.header.keys() & FROM_HEADER - reading.facts.of(Source.HEADER).keys()
    for other in others if wanted else ():
        facts = header_facts(lead.format, lead.format.header, other.log.between(0, other.log.size))
        if facts.keys() & wanted:
            reading.facts.fill(Source.HEADER, facts)
            break
    if reading.has_header:
        for other in others[:_MOST_FILES_SEARCHED]:
            add_stated(reading.facts, other.log, _header_of_file(other), wanted_by(reading))


def _borrow_arguments(reading: Reading, others: Sequence[LogFile], wanted: Sequence[Choice]) -> None:
    for other in others:
        if missing := [one for one in wanted if one.role not in reading.facts.of(Source.ARGUMENTS)]:
            reading.facts.add(Source.ARGUMENTS, arguments(missing, other.log.between(0, other.log.size)))


def _forget_earlier_errors(reading: Reading, lead: LogFile, others: Sequence[LogFile]) -> None:
    """Drops the errors in a job's other files that are an earlier attempt's, or that the training outlived."""
    survived = ending_of(lead.log, *header_span(lead.log, reading)) if reading.source is lead.log else None
    for other in others:
        for part in other.parts:
            ending = part.ending or (ending_of_tail(other.log) if other.readings else None)
            is_earlier = reading.attempts.number > 1 or (survived and ending and survived.failure == ending.failure)
            part.ending = None if is_earlier else ending


def share(lead: LogFile, others: Sequence[LogFile], settings: Settings) -> None:
    """Lets `lead`, which gives the job's figures, take what it lacks from the job's other files."""
    others = [other for other in others if not (other.unmeasured and other.unmeasured.is_unreadable)]
    if not others:
        return
    for reading in lead.readings:
        _borrow_arguments(reading, others, settings.wanted_labels)
        if not reading.is_one_of_several:  # whose the other files' facts are is unknown
            _borrow_facts(reading, lead, others)
            _forget_earlier_errors(reading, lead, others)
