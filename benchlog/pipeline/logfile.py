"""One file of a job: the ranks in it, its last attempt, its header and its ending."""

from typing import NamedTuple

from benchlog.analyze import timeline
from benchlog.analyze.timeline import Stream
from benchlog.discover.jobs import RankFile
from benchlog.pipeline.attempts import last_attempt
from benchlog.pipeline.stages import Staged
from benchlog.read.detect import Match, NoMatch, best_match, scan
from benchlog.read.ending import Ending, ending_of
from benchlog.read.header import header_facts
from benchlog.read.schema import Formats
from benchlog.read.text import LogText
from benchlog.settings import Settings

_LAST_WORDS_CHARS = 1 << 16


class Attempt(NamedTuple):
    """Where a file's last attempt lies, as offsets."""

    number: int
    header: int
    first_step: int
    last_step: int


class LogFile(NamedTuple):
    member: RankFile
    text: LogText
    match: Match
    streams: list[Stream]
    attempt: Attempt

    @property
    def path(self) -> str:
        return self.member.file.path

    def header(self) -> str:
        """With the first step line, which also states facts."""
        return self.text.between(self.attempt.header, self.text.line_end(self.attempt.first_step))

    def facts(self) -> dict[str, float]:
        form = self.match.format
        facts = header_facts(form, self.header())
        if self.attempt.number > 1:  # a resume may not print its header again
            facts = header_facts(form, self.text.between(0, self.attempt.header)) | facts
        if self.match.beside_training:
            facts = {name: value for name, value in facts.items() if name in ("gpus", "seq_len")}
        return facts | dict(self.match.reading.facts)

    def tail(self) -> list[tuple[int, str]]:
        return self.text.excerpts(self.attempt.last_step, self.text.size)


class SilentFile(NamedTuple):
    """A file without steps."""

    member: RankFile
    text: LogText
    found: NoMatch


def last_words(text: LogText) -> Ending | None:
    return ending_of(text.excerpts(max(0, text.size - _LAST_WORDS_CHARS), text.size))


def read_file(member: RankFile, formats: Formats, settings: Settings) -> Staged[LogFile | SilentFile]:
    text = LogText(member.file.location, settings.encoding)
    scanners = scan(text, formats, settings.phase)
    yield
    match = best_match(text, scanners, settings.phase)
    yield
    if isinstance(match, NoMatch):
        return SilentFile(member, text, match)
    if summary := match.reading.summary:
        header = text.line_end(summary.earlier[-1]) if summary.earlier else 0
        return LogFile(member, text, match, [], Attempt(len(summary.earlier) + 1, header, *[summary.offset] * 2))
    columns = timeline.numbered(match.reading.columns)
    ranks, attempts, boundary = last_attempt(text, columns, match)
    own_rank = "" if member.rank is None else str(member.rank)
    streams = [
        Stream((rank if len(ranks) > 1 else own_rank) or rank or "0", member.file.path, own)
        for rank, own in ranks.items()
    ]
    first = min(int(own["offset"][0]) for own in ranks.values())
    last = max(int(own["offset"][-1]) for own in ranks.values())
    attempt = Attempt(attempts, text.line_end(boundary) if attempts > 1 else 0, first, last)
    return LogFile(member, text, match._replace(reading=match.reading._replace(columns={})), streams, attempt)
