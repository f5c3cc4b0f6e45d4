"""Which format a file has, found while reading it once."""

from typing import NamedTuple

from benchlog.errors import UnreadableError
from benchlog.read.document import opens_like_results
from benchlog.read.reading import Reading, Scanner
from benchlog.read.scan import PatternScanner
from benchlog.read.schema import Format, Formats
from benchlog.read.text import LogText

# More trusted formats are looked for until the best so far has this many records.
_DECIDED_AT = 1000
OTHER_PHASE = "only steps of the other phase; see --phase"


Scanners = dict[int, tuple[Format, Scanner]]
"""By trust."""


class Match(NamedTuple):
    trust: int
    """Lower is more trusted."""
    format: Format
    phase: str
    reading: Reading
    beside_training: bool
    """Whether this is the evaluation of a log that also trains."""


class NoMatch(NamedTuple):
    reason: str
    reading: Reading
    """Without records. A recorder file has labels and an ending even then."""


def _scanner(form: Format) -> Scanner:
    if form.reader == "dllogger":
        from benchlog.read.dllogger import DLLoggerScanner

        return DLLoggerScanner()
    if form.reader == "report":
        from benchlog.read.report import ReportScanner

        return ReportScanner()
    return PatternScanner(form)


def scan(log: LogText, formats: Formats, phase: str | None) -> Scanners:
    """Feeds each block to the formats whose marker it holds, down to the most trusted one that has a record."""
    scanners: Scanners = {}
    decided = None
    for start, text in log.blocks():
        if start == 0 and opens_like_results(text):
            raise UnreadableError("saved results; give the file as a PATH to read it")
        for trust, form in [decided] if decided else enumerate(formats):
            if not form.marker or any(marker in text for marker in form.marker):
                if trust not in scanners:
                    scanners[trust] = form, _scanner(form)
                scanners[trust][1].feed(start, text)
            if trust in scanners and (count := scanners[trust][1].counts[phase or "train"]):
                decided = (trust, form) if count >= _DECIDED_AT else None
                break
    for form, scanner in scanners.values():
        if form.reader == "report":
            scanner.feed(log.size, "")
    return scanners


def best_match(log: LogText, scanners: Scanners, phase: str | None) -> Match | NoMatch:
    for wanted in [phase] if phase else ["train", "eval"]:
        for trust, (form, scanner) in sorted(scanners.items()):
            if scanner.counts[wanted]:
                beside_training = wanted == "eval" and any(other.counts["train"] for _, other in scanners.values())
                return Match(trust, form, wanted, scanner.reading(wanted, log), beside_training)
    if any(any(scanner.counts.values()) for _, scanner in scanners.values()):
        return NoMatch(OTHER_PHASE, Reading({}))
    openings = (scanner.reading("train", log) for form, scanner in scanners.values() if form.reader == "dllogger")
    return NoMatch("no known step lines" if log.size else "empty", next(openings, Reading({})))
