"""The settings that differ between two sides, the likeliest first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from benchlog import stats
from benchlog.analyze.verdicts.diff.relevance import (
    Relevance,
    is_measured,
    is_measured_in_prose,
    is_noise,
    names_an_input,
    relevance_of,
    words_of,
)
from benchlog.masking import masked, masked_value
from benchlog.model.difference import SettingChange
from benchlog.model.evidence import Dump, Shape
from benchlog.wording import counted

_MOST_LISTED = 10  # so that the answer fits a screen
_MOST_LONE_DUMPS = 3  # likewise
_MOST_KEYS_OF_A_LONE_DUMP = 3  # so few keys are as well shown one by one
_SHARE_OF_A_LONE_DUMP = 0.8  # a judgement: other dumps repeat a few of its keys
_LEAST_KEYS_BEYOND_A_CUT = 10  # a judgement: fewer may be settings that a new version added
_SETTINGS_OF_A_FULL_DUMP = 20  # a judgement: fewer come from a banner or a command line
_MOST_OF_ONE_SECTION = 3  # so that one section does not fill the list
_SWITCHED_OFF = ("", "none", "null", "false", "0", "0.0", "[]", "{}", "dict()")
_FILLERS = frozenset(("config", "cfg", "json", "args", "use", "enable", "enabled"))


class _Key(NamedTuple):
    shape: Shape
    spelling: str
    """The name as any dump would spell it: `--micro-batch` is `micro_batch`."""


def _key(dump: Dump, name: str) -> _Key:
    return _Key(dump.shape, name.replace("-", "_"))


class _Logged(Struct):
    """The settings of one side."""

    dumps: Sequence[Dump]
    names: dict[_Key, str]
    values: dict[_Key, str]
    by_spelling: dict[str, str]
    """The values from all dumps by their spelling, without those found in prose."""
    sections: set[str]
    unsteady: set[str]
    """The spellings in which its own repeats differ."""

    def value(self, key: _Key) -> str | None:
        """Looks up a setting in a dump of the same shape, or else in any."""
        return self.values.get(key, self.by_spelling.get(key.spelling))


def _values(dumps: Sequence[Dump]) -> dict[_Key, str]:
    return {_key(dump, name): value for dump in dumps for name, value in dump.values.items()}


def _sections(spelling: str) -> list[str]:
    return [spelling[:index] for index, sign in enumerate(spelling) if sign == "."]


def _logged(runs: Sequence[Sequence[Dump]]) -> _Logged:
    """Gathers a side's settings from the run that prints most.

    Those that differ between its repeats are marked as unsteady.
    """
    each = list(map(_values, runs))
    dumps, values = max(zip(runs, each, strict=True), key=lambda run: len(run[1]))
    unsteady = set()
    for other in each:
        shapes = {key.shape for key in other}
        unsteady |= {key.spelling for key, _ in values.items() ^ other.items() if key.shape in shapes}
    return _Logged(
        dumps=dumps,
        names={_key(dump, name): name for dump in dumps for name in dump.values},
        values=values,
        by_spelling={key.spelling: value for key, value in values.items() if key.shape != "prose"},
        sections={section for key in values for section in _sections(key.spelling)},
        unsteady=unsteady,
    )


class _Change(Struct, frozen=True):
    key: _Key
    name: str
    a: str | None
    b: str | None

    def shown(self) -> SettingChange:
        a, b = (value and masked_value(self.name, value) for value in (self.a, self.b))
        return SettingChange(masked(self.name), a, b)

    @property
    def is_one_sided(self) -> bool:
        return self.a is None or self.b is None


def _changes(a: _Logged, b: _Logged) -> Iterator[_Change]:
    for key, name in (b.names | a.names).items():
        if a.value(key) != b.value(key):
            yield _Change(key, name, a.value(key), b.value(key))


def _unmatched_part(dump: Dump, other: _Logged) -> list[_Key]:
    """Finds the keys of a dump that the other side lacks as a whole, or from where its copy is cut off."""
    keys = [_key(dump, name) for name in dump.values]
    lacking = [key for key in keys if other.value(key) is None]
    if len(lacking) > max(_MOST_KEYS_OF_A_LONE_DUMP, _SHARE_OF_A_LONE_DUMP * len(keys)):
        return lacking
    end = list(takewhile(lambda key: other.value(key) is None, reversed(keys)))
    return end if len(end) >= _LEAST_KEYS_BEYOND_A_CUT and dump.shape != "command" else []


def _lone_dumps(own: _Logged, other: _Logged) -> dict[str, list[_Key]]:
    """Finds the dumps that only this side prints, by their titles. Each is shown as one line."""
    parts = ((dump, _unmatched_part(dump, other)) for dump in own.dumps if dump.shape != "prose")
    return stats.grouped(
        (dump.title if len(keys) > _SHARE_OF_A_LONE_DUMP * len(dump.values) else f"the end of {dump.title}", key)
        for dump, keys in parts
        for key in keys
    )


def _is_unsteady(change: _Change, a: _Logged, b: _Logged) -> bool:
    return change.key.spelling in a.unsteady or change.key.spelling in b.unsteady


def _is_noise(change: _Change, a: _Logged, b: _Logged) -> bool:
    if _is_unsteady(change, a, b) or is_noise(change.name, change.a, change.b):
        return True
    if change.a is None or change.b is None:  # a section that is `None` on one side shows in the keys of the other
        return change.key.shape == "prose" or change.key.spelling in (a if change.a is None else b).sections
    if change.key.shape != "prose":
        return False
    have_dumps = min(len(a.by_spelling), len(b.by_spelling)) >= _SETTINGS_OF_A_FULL_DUMP
    is_beside_the_point = have_dumps and relevance_of(change.name) > Relevance.FOLLOWS
    return is_beside_the_point or is_measured_in_prose(change.name, change.a, change.b)


def _is_a_setting(change: _Change) -> bool:
    """Whether it is more than a result, or a line that only one log has."""
    if change.key.shape != "prose":
        return not is_measured(change.name)
    return change.a is not None and change.b is not None and not is_measured_in_prose(change.name, change.a, change.b)


def _is_an_input(change: _Change, a: _Logged, b: _Logged) -> bool:
    """Whether a change that passes for noise may still be the cause, where nothing else differs."""
    if _is_unsteady(change, a, b) or not _is_a_setting(change):
        return False
    return names_an_input(change.name, change.a, change.b)


def _likelihood(change: _Change) -> tuple[int, ...]:
    """A sort key that puts the likeliest cause first.

    A key that one side lacks and the other has off is mostly a new default.
    """
    is_default = change.is_one_sided and (change.a or change.b or "").lower() in _SWITCHED_OFF
    relevance = Relevance.UNLIKELY if is_default else relevance_of(change.name)
    return relevance, change.key.shape == "prose", is_default, change.name.count(".")


def _in_order(changes: Sequence[_Change]) -> list[_Change]:
    """Sorts changes, the likeliest cause first.

    A section that only one side has gives just a few keys before the others.
    """
    first: list[_Change] = []
    later: list[_Change] = []
    counts: Counter[str] = Counter()
    for change in sorted(changes, key=_likelihood):
        section = change.name.rpartition(".")[0] if change.is_one_sided else ""
        counts[section] += 1
        (later if section and counts[section] > _MOST_OF_ONE_SECTION else first).append(change)
    return first + later


def _is_echo(change: _Change, earlier: _Change) -> bool:
    """Whether it is the same change again, as in the command and then in the table of arguments."""
    if [str(value).lower() for value in (change.a, change.b)] != [str(one).lower() for one in (earlier.a, earlier.b)]:
        return False
    words, earlier_words = (set(words_of(one.name).split()) - _FILLERS for one in (change, earlier))
    if "prose" in (change.key.shape, earlier.key.shape) and change.key.shape != earlier.key.shape:
        return bool(words & earlier_words)
    are_neighbours = change.key.shape == earlier.key.shape and "." not in change.name + earlier.name
    return not are_neighbours and bool(words and earlier_words) and (words <= earlier_words or earlier_words <= words)


class SettingChanges(NamedTuple):
    listed: list[SettingChange]
    hidden: int
    noise: int
    compared: int
    names_of_noise: tuple[str, ...] = ()


def _line_of_lone_dump(title: str, keys: Sequence[_Key], telling: Sequence[_Change], *, is_of_a: bool) -> SettingChange:
    """Sums up a dump that only one side prints: the count of its settings, and the likeliest cause among them."""
    text, own = counted(len(keys), "setting"), set(keys)
    if likeliest := next((change.shown() for change in telling if change.key in own), None):
        text += f", such as {likeliest.name}={likeliest.a if is_of_a else likeliest.b}"
    return SettingChange(masked(title), text if is_of_a else None, None if is_of_a else text)


class _Listing(NamedTuple):
    changes: list[_Change]
    beyond: int


def _first(changes: Sequence[_Change], most: int) -> _Listing:
    """Lists the first changes that do not repeat each other, and counts the further ones."""
    listed: list[_Change] = []
    beyond = 0
    for change in changes:
        if any(_is_echo(change, earlier) for earlier in listed):
            continue
        if len(listed) < most:
            listed.append(change)
        else:
            beyond += 1
    return _Listing(listed, beyond)


def setting_changes(
    runs_of_a: Sequence[Sequence[Dump]], runs_of_b: Sequence[Sequence[Dump]], *, in_full: bool
) -> SettingChanges:
    """Compares the settings of two sides, given the dumps of each run.

    Values are compared as logged, and masked afterwards.
    """
    a, b = _logged(runs_of_a), _logged(runs_of_b)
    compared = sum(b.value(key) is not None for key in a.values)
    changes = list(_changes(a, b))
    telling = _in_order([change for change in changes if not _is_noise(change, a, b)])
    telling = telling or _in_order([change for change in changes if _is_an_input(change, a, b)])
    if in_full:
        everything = dict.fromkeys([*telling, *_in_order(changes)])
        return SettingChanges([change.shown() for change in everything], 0, 0, compared)
    lone_dumps = [(*dump, own is a) for own, other in ((b, a), (a, b)) for dump in _lone_dumps(own, other).items()]
    dump_lines = [
        _line_of_lone_dump(title, keys, telling, is_of_a=is_of_a)
        for title, keys, is_of_a in lone_dumps[:_MOST_LONE_DUMPS]
    ]
    of_lone_dumps = {key for _, keys, _ in lone_dumps for key in keys}
    listed, beyond = _first([one for one in telling if one.key not in of_lone_dumps], _MOST_LISTED - len(dump_lines))
    hidden = len(changes) - len(listed)
    noise = hidden - beyond - len(of_lone_dumps)
    shown = [*(change.shown() for change in listed), *dump_lines]
    names_of_noise = () if shown else tuple(dict.fromkeys(masked(one.name) for one in changes if _is_a_setting(one)))
    return SettingChanges(shown, hidden, noise, compared, names_of_noise)
