"""Numbers that mark repeats: a job's id, or an index that counts up."""

import os
import re
from collections.abc import Hashable, Sequence

from benchlog import stats
from benchlog.discover.siblings.counting import are_consecutive
from benchlog.discover.siblings.fields import SETTING
from benchlog.discover.siblings.paths import NumberAt, SplitPath
from benchlog.discover.tokens import read_name
from benchlog.model.naming import NamePart, without_cuts

_LEAST_ID_DIGITS = 5  # four digits are as often a year, a batch or a length. Job ids in public studies have six or more
_LEAST_SHARE_OF_OWN_IDS = 0.9  # a judgement: now and then one job runs two configs
# `_1` and `_2` may be sizes. Public studies have three or five repeats, which a higher limit would split.
_LEAST_REPEATS = 3
_LEAST_CONFIGS = 2  # one config alone does not show a pattern: a public study's `1.out` to `9.out` differ in size
_LOG_SUFFIXES = (".", ".log", ".txt", ".out", ".err", ".o", ".e", ".stdout", ".stderr")
_KEYS_OF_IDS = ("job", "jobid", "j", "slurm", "pid", "o", "e")
_KEYS_OF_INDICES = ("r", "result")
_ALSO_BEFORE_IDS = r"exp|experiment|case|config|version|model|task|node|host|rank|gpu|device|worker"
_ROUND = (500, 512)  # steps and sizes are mostly multiples of these, and job ids seldom


def _take(path: SplitPath, found: NumberAt) -> None:
    path.marks.append(found.field.digits)
    path.take(found.depth, found.field.span, {"repeat": found.field.place})


def _is_whole_field(path: SplitPath, found: NumberAt) -> bool:
    """Whether a number is still unexplained, and is no part of a word or of a decimal fraction."""
    is_long = len(found.field.digits) >= _LEAST_ID_DIGITS  # so gpt2.108260 is no fraction, but v2.1 is
    is_fraction = re.search(r"(?:(?<![0-9])0|(?<![^\W_])[0-9])\.$" if is_long else r"[0-9]\.$", found.field.before)
    goes_on = re.match(r"[^\W_]|\.[0-9]", found.field.after)
    return not is_fraction and not goes_on and not path.is_taken(found.depth, found.field.place)


def _may_be_id(path: SplitPath, found: NumberAt) -> bool:
    number = found.field
    if len(number.digits) < _LEAST_ID_DIGITS or number.digits.startswith("0") or not _is_whole_field(path, found):
        return False
    if number.is_glued:
        return number.key in _KEYS_OF_IDS
    unit = re.match(r"[_-]([a-z]+s)(?![^\W_])", number.after.lower())
    is_setting = SETTING.fullmatch(number.key) and not re.fullmatch(_ALSO_BEFORE_IDS, number.key)
    return not is_setting and not (unit and SETTING.fullmatch(unit[1]))


def _names_a_config(path: SplitPath, ids: Sequence[NumberAt]) -> bool:
    """Whether a path has a word or a label besides its ids.

    `slurm-108260.out` has none, and is no repeat of another.
    """
    names = without_cuts(path.names, [*path.cuts, *(NamePart(depth, number.span) for depth, number in ids)])
    return bool(path.labels) or any(name.labels or re.search(r"[^\W\d_]", name.words) for name in map(read_name, names))


def _run_of(path: SplitPath, found: NumberAt) -> Hashable:
    """A key for the run that a path belongs to.

    A folder that has both the id and the size may hold several files of one run.
    """
    innermost_count = path.counts[0].depth if path.counts else len(path.names)
    return path.side, path.names[: max(found.depth, innermost_count) + 1]


def _are_ids(column: Sequence[tuple[SplitPath, NumberAt]]) -> bool:
    """Whether numbers are job ids: nearly each run has its own, and few are round, as steps and sizes are."""
    values = {int(found.field.digits) for _, found in column}
    runs = {_run_of(path, found) for path, found in column}
    own_ids = {(path.side, found.field.digits) for path, found in column}
    round_values = [value for value in values if any(value % step == 0 for step in _ROUND)]
    differ = len(values) > 1 and len(own_ids) >= _LEAST_SHARE_OF_OWN_IDS * len(runs)
    return differ and len(round_values) < len(values) / 2


def _suffix(path: SplitPath) -> str:
    """The type of a path's file. All logs are one type, whichever of a job's streams they hold."""
    suffix = re.sub(r"[0-9]", "", os.path.splitext(path.names[-1])[1])
    return "" if suffix in _LOG_SUFFIXES else suffix


def guess_job_ids(paths: Sequence[SplitPath]) -> None:
    """Marks as repeats the runs that differ only in a job's id, as `bert_108262` and `bert_108263` do."""
    places = []
    for path in paths:
        ids = [found for found in path.numbers if _may_be_id(path, found)]
        if ids and _names_a_config(path, ids):
            kind = path.signature, _suffix(path), *(found.depth for found in ids)
            places += [((kind, index), (path, found)) for index, found in enumerate(ids)]
    for column in filter(_are_ids, stats.grouped(places).values()):
        for path, found in column:
            _take(path, found)


def _index(path: SplitPath) -> NumberAt | None:
    """Finds a number that may count repeats: one after `r` or `result`, or a bare one at the end of the path."""
    if path.marks or not path.numbers or path.has_explicit_mark:
        return None
    whole = [found for found in path.numbers if _is_whole_field(path, found)]
    if keyed := [found for found in whole if found.field.key in _KEYS_OF_INDICES]:
        return keyed[-1]
    depth, number = last = path.numbers[-1]
    names_below = map(read_name, path.names[depth + 1 :])
    is_last = not number.after and not any(name.words or name.labels for name in names_below)
    is_bare = not number.is_glued and not SETTING.fullmatch(number.key)
    return last if last in whole and is_last and is_bare else None


def _counts_up(values: set[int]) -> bool:
    return min(values) <= 1 and are_consecutive(values)


def _values(members: Sequence[tuple[SplitPath, NumberAt]]) -> set[int]:
    return {int(found.field.digits) for _, found in members}


def _config(path: SplitPath, found: NumberAt) -> Hashable:
    return *without_cuts(path.names, [NamePart(found.depth, found.field.place)]), _suffix(path)


def guess_repeat_indices(paths: Sequence[SplitPath]) -> None:
    """Marks as repeats the runs that differ in an index from 0 or 1, as `bert_1` to `bert_3` do beside `gpt`'s."""
    indexed = [(path, found) for path in paths if (found := _index(path))]
    for relatives in stats.grouped(((path.signature, found.depth), (path, found)) for path, found in indexed).values():
        configs = stats.grouped((_config(*member), member) for member in relatives).values()
        repeated = [own for own in map(_values, configs) if _counts_up(own) and len(own) >= _LEAST_REPEATS]
        if len(repeated) < _LEAST_CONFIGS:
            continue
        for family in stats.grouped((path.shape, (path, found)) for path, found in relatives).values():
            if _counts_up(_values(family)):
                for path, found in family:
                    _take(path, found)
