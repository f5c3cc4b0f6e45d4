"""A log that holds several runs, as a loop over GPU counts writes one. Each is read as if it were a file."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from benchlog.model.facts import STATED_BATCHES, HeaderFacts, Source
from benchlog.model.readings import Reading, UnmeasuredFile
from benchlog.read.choosing import LogFile
from benchlog.read.context.ending import ending_of, is_a_log
from benchlog.read.context.restatements import starts_of_runs
from benchlog.read.context.statements import add_stated, stated_in
from benchlog.read.readers.base import header_span
from benchlog.read.text.log import LogText
from benchlog.read.text.part import LogPart

_LABELS = ("gpus", "batch_size", "global_batch", "model")  # a sweep varies these; a restart may change any other
# The facts that give those labels, for a run that has no reading to take them from.
_OF_A_CRASHED_RUN = ("gpus", "stated_samples", *STATED_BATCHES, "accumulation")


def _is_one_stream(reading: Reading) -> bool:
    """Whether one counter rises from the log's first step to its last, and nothing crashes after it."""
    if not reading.ranks or reading.attempts.number > 1 or reading.ending or reading.later_crash:
        return False
    return reading.ranks[0].step is not None and len(reading.ranks[0].epoch_starts()) == 1


def _starts(whole: LogFile) -> list[int]:
    """Finds where other runs may begin. Two values within one header, as of two loaders, begin none."""
    log = whole.log
    if whole.unmeasured:
        return starts_of_runs(log) if whole.unmeasured.is_log and log.size else []
    reading, *others = whole.readings
    if others or not reading.has_header:
        return []
    first_step, has_steps = reading.attempts.first_step, bool(reading.ranks) and reading.ranks[0].step is not None
    is_one_header = has_steps and reading.attempts.number == 1 and not ending_of(log, 0, first_step)
    if is_one_header and _is_one_stream(reading):
        return []
    starts = starts_of_runs(log, log.line(first_step) if has_steps else "")
    starts = [start for start in starts if start > first_step or not is_one_header]
    return starts if starts and is_a_log(log) else []


def _stated_by(part: LogFile) -> HeaderFacts:
    facts = part.parts[0].facts
    header = header_span(part.log, part.readings[0]) if part.readings else (0, part.log.size)
    if part.unmeasured:
        add_stated(facts, part.log, header, _OF_A_CRASHED_RUN)
    models = stated_in(part.log, header, ["model"])
    stated = facts.of(Source.GUESS) | facts.of(Source.HEADER) | {name: one.value for name, one in models.items()}
    return {name: stated[name] for name in _LABELS if name in stated}


def _has_crashed(part: Reading | UnmeasuredFile) -> bool:
    return bool(part.ending and part.ending.failure)


def _goes_on(earlier: Reading, later: Reading) -> bool:
    """Whether the counter just goes on, as where a run raises its batch between two epochs."""
    if not earlier.ranks or not later.ranks or earlier.ending:
        return False
    before, after = earlier.ranks[0], later.ranks[0]
    if before.step is None or after.step is None:
        return False
    if before.epoch is None or after.epoch is None:
        return bool(after.step[0] > before.step[-1])
    return (after.epoch[0], after.step[0]) > (before.epoch[-1], before.step[-1])


def _runs_among(parts: Sequence[LogFile], whole: LogFile) -> list[tuple[LogFile, HeaderFacts]]:
    """Picks the parts that are runs, each with what it states.

    One with no figure and no crash is a run only if no other states the same. Else it is an evaluation, or a summary.
    """
    formats = Counter(part.format for part in parts if part.format)
    usual = whole.format if whole.format in formats else max(formats, key=formats.__getitem__, default=None)
    stated = [(part, _stated_by(part)) for part in parts if part.format in (usual, None) and len(part.parts) == 1]
    times = Counter(str(facts) for _, facts in stated)
    return [
        (part, facts)
        for part, facts in stated
        if part.readings or _has_crashed(part.parts[0]) or times[str(facts)] == 1
    ]


def _differing(runs: Sequence[tuple[LogFile, HeaderFacts]]) -> list[str]:
    """Names the labels that each run with a figure states, and in which those and the crashed ones differ."""
    measured = [facts for part, facts in runs if part.readings]
    crashed = [facts for part, facts in runs if not part.readings and _has_crashed(part.parts[0])]
    in_all = (name for name in _LABELS if all(name in facts for facts in measured))
    return [name for name in in_all if len({facts[name] for facts in (*measured, *crashed) if name in facts}) > 1]


def _label(runs: Sequence[tuple[LogFile, HeaderFacts]], differing: Sequence[str]) -> None:
    """Lets what tells the runs apart win over the file's name. A GPU count that only the first states holds for all."""
    headers = [part.parts[0].facts.of(Source.HEADER) for part, _ in runs]
    certain = [name for name in differing if name == "model" or any(name in header for header in headers)]
    for number, (part, stated) in enumerate(runs, 1):
        facts = part.parts[0].facts
        facts.add(Source.ATTEMPT, {name: stated[name] for name in certain if name in stated})
        facts.add(Source.HEADER, {"attempt": number})
        if "gpus" in headers[0] and not any("gpus" in later for _, later in runs[1:]):
            facts.fill(Source.GUESS, {"gpus": headers[0]["gpus"]})


def as_several_runs(whole: LogFile, read: Callable[[LogText], LogFile]) -> LogFile:
    """Gives a reading for each run, if a log's attempts each state a size, a batch or a model, and differ in it."""
    starts = _starts(whole)
    if not starts:
        return whole
    parts = [read(LogPart(whole.log, *span)) for span in pairwise([0, *starts, whole.log.size])]
    runs = _runs_among(parts, whole)
    readings = [reading for part, _ in runs for reading in part.readings]
    differing = _differing(runs)
    if not readings or not differing:
        return whole
    if "gpus" not in differing and any(_goes_on(*pair) for pair in pairwise(readings)):
        return whole
    _label(runs, differing)
    stepless = [part.unmeasured for part, _ in runs if part.unmeasured]
    log_format = next(part.format for part, _ in runs if part.format)
    return replace(whole, readings=readings, stepless=stepless, unmeasured=None, format=log_format)
