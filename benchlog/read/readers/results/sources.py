"""Which of the three sources may hold a file's results, and the names that they look for."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from benchlog import limits
from benchlog.files import uncompressed
from benchlog.model.fields import Choice
from benchlog.read.context.ending import is_code_or_guide, is_source_or_prose
from benchlog.read.infer.recurring import cue_for
from benchlog.read.readers.results.of_json import of_json
from benchlog.read.readers.results.of_lines import of_closing_lines
from benchlog.read.readers.results.of_table import of_delimited, of_printed
from benchlog.read.readers.results.roles import OUTCOME
from benchlog.read.readers.results.sets import FieldSets, Wanted
from benchlog.read.readers.results.vocabulary import speed_of
from benchlog.read.text.datasets import is_binary, is_delimited, is_json
from benchlog.read.text.log import LogText
from benchlog.read.text.remembering import remembered

# Any name or line with a speed has one of these. Looking for them is far quicker than reading its words.
_CUE = re.compile(
    r"time|duration|elapsed|wall|took|minutes|hours|(?:complete|finish|done|train)\w* in |(?<![a-z])sec"
    r"|(?<![a-z])(?<!\d )m?s(?![a-z])|throughput|speed|persec|(?<![a-z])[a-z]ps\b"
)


@remembered
def _has_cue(text: str) -> bool:
    return bool(_CUE.search(text.lower()))


def _may_be_speed(name: str) -> bool:
    return _has_cue(name) and speed_of(name) is not None


def _may_be_result(key: str) -> bool:
    """Whether a key of JSON may be a speed, or say that there is none since the run failed."""
    return _may_be_speed(key) or (key[:1] in "soe" and bool(re.fullmatch(OUTCOME, key)))


SPEEDS = Wanted(_may_be_speed, _may_be_result, _has_cue)


def wanted_by(choices: Sequence[Choice]) -> Wanted:
    """Looks for the names that the user chose."""
    cue = re.compile(cue_for(choices))

    def has_cue(text: str) -> bool:
        return bool(cue.search(text))

    is_name = cache(lambda name: has_cue(name) and any(choice.among([name]) for choice in choices))
    return Wanted(is_name, has_cue, has_cue, is_chosen=True)


def ways_to_see(log: LogText, wanted: Wanted) -> Iterator[FieldSets]:
    """Lists the ways to see a file as results, the likeliest first. Markdown counts only if it is given by name."""
    is_prose = is_source_or_prose(log)
    if is_code_or_guide(log) or (is_prose and not log.is_named):
        return
    head = log.start(limits.DATA_SET_CHARS) if log.overlong else log.head(limits.DATA_SET_CHARS)
    if is_json(head.removeprefix("\ufeff")):
        yield from of_json(log, head, wanted)
    elif is_delimited(head, uncompressed(log.path)):
        yield from of_delimited(log, wanted)
    elif not is_binary(head):
        yield from of_printed(log, wanted)
        if not is_prose:
            yield from of_closing_lines(log, wanted)
