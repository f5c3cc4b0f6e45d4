"""What a log that cannot be read lacks, shown by the line that comes closest to a step's."""

import re
from collections import Counter

from benchlog.masking import masked
from benchlog.model.skipping import NO_STEPS, SkipReason
from benchlog.read.infer.families import COUNTERS, DURATIONS, LEAST_LINES, SIGNS, Family, outline_of
from benchlog.read.infer.line_fields import places_in
from benchlog.wording import listing

_MOST_OUTLINES = 10
_LONGEST_LINE = 1000
_SHOWN_CHARS = 200


def quoted(line: str) -> str:
    return f"its likeliest line, `{masked(line.strip())[:_SHOWN_CHARS]}`,"


def _missing(family: Family) -> list[str]:
    needs = {
        "step or epoch": family.has(*COUNTERS),
        "time or rate": family.has("rate", *DURATIONS),
        "sign of training": family.trains or family.has(*SIGNS),
    }
    return [need for need, is_met in needs.items() if not is_met]


def why_no_steps(text: str) -> SkipReason:
    """Names the recurring line with numbers that lacks the least, and what that is."""
    lines = [line for line in text.split("\n") if len(line) <= _LONGEST_LINE and re.search(r"\d", line)]
    outlines = list(map(outline_of, lines))
    examples = dict(zip(outlines, lines, strict=True))
    common = Counter(outlines).most_common(_MOST_OUTLINES)
    recurring = [examples[outline] for outline, count in common if count >= LEAST_LINES]
    if not recurring:
        return SkipReason(NO_STEPS, "no line with a number comes three times")
    families = [Family(line, places_in(line), []) for line in recurring]
    family = min(families, key=lambda one: (len(_missing(one)), one.evaluates))
    if family.evaluates and family.has(*SIGNS, "evaluation"):
        problem = "seems to evaluate"
    elif missing := _missing(family):
        problem = f"has {listing(f'no {need}' for need in missing)}"
    else:
        problem = "seems to do other work than training"
    return SkipReason(NO_STEPS, f"{quoted(family.line)} {problem}", quotes_a_line=True)
