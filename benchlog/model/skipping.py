"""The reasons to skip a file."""

from collections.abc import Iterable

from benchlog.model.results import Skipped

EMPTY = "empty"
NO_STEPS = "no known step lines"
DATA_SET = "a data set, by its start"
HIDDEN = "hidden; give it as a PATH to read it"
NOT_TEXT = "named as a checkpoint, trace, picture or archive"
REPEATS_OTHERS = "it repeats the results beside it"
TOO_LARGE = "too large for this machine's memory; split it"
FOREIGN = (EMPTY, NO_STEPS, DATA_SET, HIDDEN, NOT_TEXT)
"""The reasons to skip a file that shows no sign of being a run."""
PRINTED_NO_STEP = "It printed no known step line"
UNDECODED = "its text does not decode; give --encoding, such as utf-16"


def general_reason(reason: str) -> str:
    """A reason to skip a file, without what `NO_STEPS` goes on to say of that file."""
    return NO_STEPS if reason.startswith(NO_STEPS) else reason


def most_telling_first(entries: Iterable[Skipped]) -> list[Skipped]:
    """Puts first the files that did not decode, and then those whose reason quotes a line."""
    return sorted(entries, key=lambda entry: (UNDECODED not in entry.reason, "`" not in entry.reason))
