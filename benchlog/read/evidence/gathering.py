"""Adds to what was read of a file the settings, timers and clues that were asked for."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog.formats.registry import timers_under_any_format
from benchlog.formats.schema import Format
from benchlog.model.evidence import Dump, LoggedTimers
from benchlog.model.readings import FileContent, Reading, UnmeasuredFile
from benchlog.read.dumps.values import dumps_of
from benchlog.read.evidence.clues import nodes_shown, sightings
from benchlog.read.evidence.timers import logged_timers
from benchlog.read.text.log import LogText
from benchlog.settings import Settings


def _inherited_variables(earlier_text: str, own: Sequence[Dump]) -> list[Dump]:
    """Reads NCCL's variables from before an attempt, since a launcher prints them once and restarts its workers.

    If the attempt prints most of them again, it had a launch of its own.
    """
    own_names = {name for dump in own if dump.shape == "environment" for name in dump.values}
    earlier = dumps_of("\n".join(line for line in earlier_text.split("\n") if "NCCL_" in line))
    variables = (dump for dump in earlier if dump.shape == "environment")
    return [dump for dump in variables if len(own_names & dump.values.keys()) <= len(dump.values) / 2]


def _dumps(part: Reading | UnmeasuredFile, log: LogText) -> list[Dump]:
    """Reads the settings of the attempt that was timed.

    A resume that prints none again has those of the attempts before.
    """
    if isinstance(part, UnmeasuredFile) or part.traits.is_finished_result:
        return dumps_of(log.between(0, log.size))
    attempts = part.attempts
    first_line = attempts.first_step - log.line_at(attempts.first_step).column
    dumps = dumps_of(log.between(attempts.header, first_line))
    if not attempts.header:
        return dumps
    earlier_text = log.between(0, attempts.header)
    if all(dump.shape == "prose" for dump in dumps):
        return dumps_of(earlier_text) + dumps
    return _inherited_variables(earlier_text, dumps) + dumps


def _timers(log_format: Format, log: LogText) -> list[LoggedTimers]:
    engine = timers_under_any_format()
    owners = [engine] if log_format.timers == engine.timers else [log_format, engine]
    timers = [logged_timers(owner.timers, owner, log) for owner in owners if owner.timers]
    return [replace(one, precede=False) for one in timers] if log_format.timers_follow else timers


def _is_text_of_a_run(part: Reading | UnmeasuredFile, log: LogText) -> bool:
    if isinstance(part, UnmeasuredFile):
        return part.is_log and not part.is_unreadable
    return part.source is log


def add_evidence(file: FileContent, log: LogText, log_format: Format | None, settings: Settings) -> None:
    """Adds settings, timers and clues to what was read of a file. All the results of one file share its clues."""
    parts = [part for part in file.parts if _is_text_of_a_run(part, log)]
    if not parts:
        return
    start = parts[0].attempts.header if isinstance(parts[0], Reading) else 0
    seen = sightings(log, start)
    nodes = nodes_shown(log, start) if any(one.when == "several-nodes" for one in seen) else None
    for part in parts:
        evidence = part.evidence
        evidence.sightings, evidence.nodes = seen, nodes
        is_result = isinstance(part, Reading) and part.traits.is_taken_as_printed
        if settings.dumps and not is_result:  # whose reader knows which dump is whose
            evidence.dumps = _dumps(part, log)
        if log_format and isinstance(part, Reading) and part.ranks:
            evidence.timers = _timers(log_format, log) + evidence.timers
