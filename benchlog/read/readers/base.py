"""What every reader is: the base class, and the steps from its records to a whole reading."""

import importlib
import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from benchlog.formats.schema import Format
from benchlog.model.facts import HeaderFacts, Source
from benchlog.model.notes import note
from benchlog.model.readings import Attempts, Claim, Ending, Phase, Reading, Summary, UnmeasuredFile
from benchlog.model.records import Records
from benchlog.model.skipping import SkipReason
from benchlog.read.context import announcements
from benchlog.read.context.attempts import last_attempt, numbered
from benchlog.read.context.ending import ending_after_steps, ending_of, has_nan_loss
from benchlog.read.context.header import header_facts, last_figure
from benchlog.read.dumps.labels import arguments
from benchlog.read.text.log import Block, LogText
from benchlog.settings import Settings

_PRINTOUT_CHARS = 2000  # a judgement: a closing figure may stand just before the last step line
_FACTS_OF_BOTH_PHASES = ("gpus", "seq_len")


class Request(Struct, frozen=True):
    """What a reader is asked for: the training of a file, or its evaluation."""

    phase: Phase
    beside_training: bool = False
    """Whether this is the evaluation of a log that also trains."""
    is_for_a_witness: bool = False


RESULTS = Request("eval")
"""Asks for a benchmark's finished results. They train nothing, and are stored with the phase `eval`."""


class Reader:
    """Reads one file as one format. A module of `readers/` holds a subclass called `FileReader`.

    It is fed the blocks that hold one of its format's markers, and is then asked for its readings.
    """

    may_give_a_rate = True
    """Whether its records may have a rate of their own, and not only times."""

    def __init__(self, log: LogText, log_format: Format, trust: int, settings: Settings) -> None:
        self.log = log
        self.format = log_format
        self.trust = trust
        self.settings = settings
        self.counts: dict[Phase, int] = {"train": 0, "eval": 0}
        """The records and summaries so far. It stays 0 until one is usable."""
        self.skip_reason: SkipReason | None = None
        """What kept it from a reading, where it came close to one."""
        self.chosen_roles: set[str] = set()
        """The roles of `--field` whose names it has met."""
        self.has_read_all = False
        """Whether its readings leave no lines that a run could be inferred from."""

    def feed(self, block: Block) -> None:
        """Takes the next block. A reader that takes the file as a whole has nothing to do here."""

    def readings(self, request: Request) -> list[Reading]:
        """A reading for each result in the file."""
        raise NotImplementedError

    def owns_the_file(self) -> bool:
        """Whether the file is certainly of this format, even if it has no figure."""
        return self.format.owns_its_files

    def describe_unmeasured(self, unmeasured: UnmeasuredFile) -> None:
        """Adds what this reader knows of a file that has no result."""

    def new_reading(self, request: Request) -> Reading:
        return Reading(
            source=self.log,
            format=self.format.name,
            title=self.format.title,
            trust=self.trust,
            kind=self.format.kind,
            phase=request.phase,
            meaning=self.format.meaning(),
            beside_training=request.beside_training,
            is_side_file=self.format.is_side_file,
        )

    def reading_of_records(self, request: Request, records: Records, bad_lines: Sequence[int] = ()) -> Reading:
        """Makes a reading of a text log's last attempt, with its header and its ending."""
        log = self.log
        reading = self.new_reading(request)
        records = numbered(records)
        attempt = last_attempt(log, records, self.format.scope, in_passes=request.beside_training)
        reading.ranks = attempt.ranks
        reading.attempts = Attempts(
            number=attempt.number,
            header=log.line_end(attempt.boundary) if attempt.number > 1 else 0,
            first_step=min(int(rank.position[0]) for rank in attempt.ranks),
            last_step=max(int(rank.position[-1]) for rank in attempt.ranks),
        )
        reading.bad_lines = list(bad_lines)
        reading.fault = self._divergence(max([reading.attempts.last_step, *bad_lines]))
        self._with_surroundings(reading)
        if reading.ending and (later_start := announcements.later_start(log, records)):
            self._read_later_start(reading, later_start)
        return reading

    def reading_of_summary(self, request: Request, summary: Summary, earlier: Sequence[int] = ()) -> Reading:
        """Makes a reading of a summary. `earlier` has the position of each earlier attempt's last one."""
        reading = self.new_reading(request)
        reading.summary = summary
        reading.meaning = replace(reading.meaning, basis="summary")
        header = self.log.line_end(earlier[-1]) if earlier else 0
        reading.attempts = Attempts(len(earlier) + 1, header, summary.position, summary.position)
        reading.finished = True
        return self._with_surroundings(reading)

    def _read_later_start(self, reading: Reading, start: int) -> None:
        """Keeps the crash of a later start, which took no step, apart from the ending of the run."""
        log, attempts = self.log, reading.attempts
        reading.ending = ending_after_steps(log, attempts.first_step, attempts.last_step, start)
        ending = ending_of(log, start, log.size)
        reading.later_crash = ending if ending and ending.failure else None

    def _divergence(self, position: int) -> Ending | None:
        line = self.log.line(position)
        if has_nan_loss(line) or (self.format.diverged and re.search(self.format.diverged, line)):
            return Ending(position, "ended with a NaN loss", "the loss is NaN")
        return None

    def _with_surroundings(self, reading: Reading) -> Reading:
        header = header_of(self.log, reading)
        reading.has_header = True
        reading.facts.add(Source.HEADER, self._facts(reading, header))
        if self.format.guessed_header:
            reading.facts.add(Source.GUESS, header_facts(self.format, self.format.guessed_header, header))
        if any(self.format.matches(source, header) for source in self.format.device_if):
            reading.meaning = replace(reading.meaning, scope="device")
        if self.format.unsure_if and not self.settings.scope and self.format.matches(self.format.unsure_if, header):
            seen = "Several workers train, and the rate may be one's own or the job's."
            reading.notes.append(note("unconfirmed", seen, self.log.path, advice="Settle it with --scope."))
        if self.settings.wanted_labels:
            whole = self.log.between(0, self.log.line_end(reading.attempts.first_step))
            for text in dict.fromkeys([whole, header]):
                reading.facts.add(Source.ARGUMENTS, arguments(self.settings.wanted_labels, text))
        bad_lines = {*reading.bad_lines, *self.log.overlong}
        reading.bad_lines = sorted(position for position in bad_lines if position >= reading.attempts.header)
        self._read_closing_figures(reading)
        self._read_ending(reading)
        return reading

    def _facts(self, reading: Reading, header: str) -> HeaderFacts:
        table = self.format.header
        if reading.phase == "eval":
            table = table | self.format.eval_header
        facts = header_facts(self.format, table, header)
        if reading.attempts.number > 1:  # a resume may not print its header again
            facts = header_facts(self.format, table, self.log.between(0, reading.attempts.header)) | facts
        if reading.beside_training:
            return {name: value for name, value in facts.items() if name in _FACTS_OF_BOTH_PHASES}
        return facts

    def _read_closing_figures(self, reading: Reading) -> None:
        log_format = self.format
        if not log_format.reported and not log_format.total:
            return
        start = max(reading.attempts.header, reading.attempts.last_step - _PRINTOUT_CHARS)
        text = self.log.between(start, self.log.size)
        for name, sources in log_format.reported.items():
            if figure := last_figure(log_format, sources, text):
                reading.reported[name] = figure
        rate = last_figure(log_format, (log_format.total,), text) if log_format.total else None
        if rate and reading.phase == "train":
            reading.claims.append(Claim.closing(rate, includes_pauses=log_format.total_includes_pauses))

    def _read_ending(self, reading: Reading) -> None:
        log, last_step = self.log, reading.attempts.last_step
        if log.size - log.line_end(last_step) <= 1:
            return
        reading.ending = ending_after_steps(log, reading.attempts.first_step, last_step, log.size)
        if self.format.finished and not reading.finished:
            before_ending = log.between(last_step, reading.ending.position if reading.ending else log.size)
            reading.finished = bool(self.format.compiled(self.format.finished).search(before_ending))


def header_span(log: LogText, reading: Reading) -> tuple[int, int]:
    """Where the last attempt's header lies, with its first step line, which also states facts."""
    return reading.attempts.header, log.line_end(reading.attempts.first_step)


def header_of(log: LogText, reading: Reading) -> str:
    return log.between(*header_span(log, reading))


def reader_for(log: LogText, log_format: Format, trust: int, settings: Settings) -> Reader:
    reader: type[Reader] = importlib.import_module(f"benchlog.read.readers.{log_format.reader}").FileReader
    return reader(log, log_format, trust, settings)
