"""The results that a gate holds against each other, and what they must have in common."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from benchlog.analyze.configs.ranking import none_within
from benchlog.errors import BenchlogError
from benchlog.model.labels import natural
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run
from benchlog.model.skipping import Skipped
from benchlog.settings import Settings
from benchlog.wording import flag_of

_MUST_AGREE = ("stat", "as_logged", "scope", "unit", "pattern")


class Side(NamedTuple):
    name: str
    configs: Sequence[Config]
    skipped: Sequence[Skipped]
    settings: Settings
    root: str | None
    """The folder that its runs' paths start with, where that is known."""
    is_one_log: bool
    """Whether it was given as a single file."""
    beyond_bounds: frozenset[Hashable] = frozenset()
    """The `identity` of each run whose config fails a limit of `--where`."""
    are_logs_at_hand: bool = False
    """False for saved results and standard input, which cannot be read again."""

    def meets(self, config: Config | None) -> bool:
        """Whether a config is there, and meets the thresholds. It may have been pooled anew from this side's runs."""
        return config is not None and any(identity(run) not in self.beyond_bounds for run in config.members)


def identity(run: Run) -> Hashable:
    """A key that tells a run from all others of its side."""
    return run.path, run.phase, *run.labels.items()


def check_any_meets(sides: Sequence[Side]) -> None:
    if not any(side.meets(config) for side in sides for config in side.configs):
        raise none_within([config for side in sides for config in side.configs], sides[-1].settings.bounds())


def check_read_alike(old: Side, new: Side) -> None:
    methods = {"window": (old.settings.cut_for(), new.settings.cut_for())}
    methods |= {flag_of(key): (getattr(old.settings, key), getattr(new.settings, key)) for key in _MUST_AGREE}
    for what, (before, after) in methods.items():
        if before != after:
            raise BenchlogError(
                f"the sides differ in their {what}: {before or 'none'} in {old.name} and {after or 'none'} in "
                f"{new.name}. Parse both the same way."
            )


def _are_in_the_shells_order(names: Sequence[str]) -> bool:
    """Whether names differ only in numbers, and are sorted as text. Some locales put `1` after `10`."""
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return False
    numbers = [re.findall(r"\d+", name) for name in names]
    if any(re.search(r"\.0\d", name) for name in names):  # 0.05 and 0.1 are no counts
        return False
    return numbers in (sorted(numbers), sorted(numbers, key=lambda own: [f"{number}~" for number in own]))


def in_order_of_time(points: Sequence[Side]) -> tuple[list[Side], Note | None]:
    """Puts `build2` before `build10`, where a glob has put it after. The note says so."""
    names = [point.name for point in points]
    ordered = sorted(points, key=lambda point: natural(point.name))
    moved = [(point.name, name) for point, name in zip(ordered, names, strict=True) if point.name != name]
    if not moved or not _are_in_the_shells_order(names):
        return list(points), None
    earlier, later = moved[0]
    return ordered, note("reordered", f"The points were put in the order of their numbers: {earlier} before {later}.")
