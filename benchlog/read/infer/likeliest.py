"""Why a log gave no run, shown by the line that comes closest to a step's."""

import re
from collections import Counter

from benchlog.masking import masked
from benchlog.model.skipping import NO_STEPS, SkipReason
from benchlog.read.infer.line_fields import places_in
from benchlog.read.infer.recurring import COUNTERS, DURATIONS, LEAST_LINES, SIGNS, RecurringLine, wording_of
from benchlog.read.text.outlines import with_zeros
from benchlog.read.text.remembering import remembered
from benchlog.wording import listing

_MOST_WORDINGS = 10  # bounds the work. A step line is among a log's commonest
_LONGEST_LINE = 1000  # bounds the work on a file that may be no log
_SHOWN_CHARS = 200  # two lines of a terminal
_ROW = r"[^ =:,;\t]*[,;\t][^ =:]*"  # which is not quoted, since only its header would tell a key in it


def quoted(line: str) -> str:
    return f"its likeliest line, `{masked(line.strip())[:_SHOWN_CHARS]}`,"


def _missing(recurring: RecurringLine) -> list[str]:
    needs = {
        "step or epoch": recurring.has(*COUNTERS),
        "time or rate": recurring.has("rate", *DURATIONS),
        "sign of training": recurring.trains or recurring.has(*SIGNS),
    }
    return [need for need, is_met in needs.items() if not is_met]


@remembered
def _wording_if_numbered(outline: str) -> str:
    return wording_of(outline) if "0" in outline and len(outline) <= _LONGEST_LINE else ""


@remembered
def _distance(line: str) -> tuple[int, bool]:
    """How far a line is from a step's."""
    recurring = RecurringLine(line, places_in(line), [])
    return len(_missing(recurring)), recurring.evaluates


def why_no_steps(text: str) -> SkipReason:
    """Quotes the recurring line that comes closest to a step's, and says what it is missing."""
    lines, outlines = text.split("\n"), with_zeros(text).split("\n")
    wordings = list(map(_wording_if_numbered, outlines))
    examples = dict(zip(wordings, lines, strict=True))
    common = Counter(filter(None, wordings)).most_common(_MOST_WORDINGS)
    candidates = [examples[wording] for wording, count in common if count >= LEAST_LINES]
    if not candidates:
        return SkipReason(NO_STEPS, "no line with a number comes three times")
    line = min(candidates, key=_distance)
    recurring = RecurringLine(line, places_in(line), [])
    if re.fullmatch(_ROW, recurring.line):
        return SkipReason(NO_STEPS, "it seems to be a table with no known speed")
    if recurring.evaluates and recurring.has(*SIGNS, "evaluation"):
        problem = "seems to evaluate"
    elif missing := _missing(recurring):
        problem = f"has {listing(f'no {need}' for need in missing)}"
    else:
        problem = "seems to do other work than training"
    return SkipReason(NO_STEPS, f"{quoted(recurring.line)} {problem}", quotes_a_line=True)
