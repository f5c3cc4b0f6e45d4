"""From what a header prints to one value for each name of each dump."""

import re
from collections.abc import Iterable, Iterator

from benchlog import stats
from benchlog.model.evidence import Dump
from benchlog.read.dumps.reader import PrintedDump, printed_dumps
from benchlog.read.dumps.settings import Setting, unquoted

_LEAST_INDENTED_ROWS = 3  # a judgement: one or two indented lines are a message
_MOST_VALUES_IN_PROSE = 2  # a judgement: a setting may be stated for training and for evaluation
_LONGEST_NAME = 500  # far beyond any setting's, with its sections
_LOSS = re.compile(r"(?:^|[_/.])loss$")
_MEASURED = re.compile(r"-?\d+\.\d{2,}(?:e-?\d+)?")


def _settings_of(dump: PrintedDump) -> list[Setting]:
    """Picks the settings of a dump.

    A step's record has none, and DLLogger's JSON has them in the `data` of one kind of entry.
    """
    settings = [one.setting._replace(value=unquoted(one.setting.value)) for one in dump.settings]
    if dump.shape != "literal":
        return settings
    values = {one.name: one.value for one in settings}
    if values.keys() >= {"elapsedtime", "type"}:
        parameters = [one for one in settings if values.get("step") == "PARAMETER" and one.section]
        return [one._replace(section=one.section.partition(".")[2]) for one in parameters]
    is_record = any(_LOSS.search(name) and _MEASURED.fullmatch(value) for name, value in values.items())
    return [] if is_record else settings


def _values(settings: Iterable[Setting]) -> dict[str, list[str]]:
    grouped = stats.grouped((one.name, one.value) for one in settings if len(one.name) <= _LONGEST_NAME)
    return {name: list(dict.fromkeys(values)) for name, values in grouped.items()}


def _dumps(text: str) -> Iterator[Dump]:
    for printed in printed_dumps(text):
        values = _values(_settings_of(printed))
        is_prose = printed.shape == "prose" or (printed.shape == "indented" and len(values) < _LEAST_INDENTED_ROWS)
        if is_prose:  # a name that has ever new values there is measured, or is each rank's own
            steady = {name: sorted(own) for name, own in values.items() if len(own) <= _MOST_VALUES_IN_PROSE}
            yield Dump(printed.title, "prose", {name: ", ".join(own) for name, own in steady.items()})
        elif printed.shape == "indented":  # the items of a list
            yield Dump(printed.title, printed.shape, {name: ", ".join(own) for name, own in values.items()})
        else:
            yield Dump(printed.title, printed.shape, {name: own[-1] for name, own in values.items()})


def dumps_of(text: str) -> list[Dump]:
    """Reads all the dumps of settings in a text, in their order."""
    return [dump for dump in _dumps(text) if dump.values]
