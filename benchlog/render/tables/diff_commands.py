"""The `benchlog diff` commands that a table leads to: for a regression, a poor speedup and noisy repeats."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from benchlog.analyze.verdicts.diff.choosing import as_flags, where_for
from benchlog.analyze.verdicts.sides import Side
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.results import Config, Run
from benchlog.model.verdicts import Change, ConfigTrend
from benchlog.render.tables.invocation import Invocation
from benchlog.render.tables.views import View

_MOST_COMMANDS = {"none": 0, "brief": 3, "all": 20}
_POOR_EFFICIENCY = 0.7  # a judgement: from here down, a diff is worth suggesting
_OF_READING = (
    *("warmup", "until", "steps", "phase", "stat", "as_logged", "unit", "layout", "set", "label", "field"),
    *("log_format", "pattern", "scope", "encoding", "settings"),
)
_OF_POOLING = ("by", "ignore")


def with_commands(view: View, commands: Iterable[str], amount: str) -> View:
    """Ends a table with as many of the commands as `--notes` asks for."""
    return view._replace(
        table=view.table._replace(commands=list(dict.fromkeys(islice(commands, _MOST_COMMANDS[amount]))))
    )


def _only(flags: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if name in names}


def _by_speed(config: Config) -> list[Run]:
    return sorted(config.used, key=lambda run: run.figure(config.stat) or 0)


def _typical(config: Config) -> Run:
    return _by_speed(config)[len(config.used) // 2]


class DiffCommands:
    """Words `benchlog diff` commands.

    `flags` are those that the present command was given, which the new one repeats.
    """

    def __init__(self, sides: Sequence[Side], flags: Mapping[str, Any]) -> None:
        self._sides = sides
        self._flags = flags
        self._results_by_path = Counter(run.path for side in sides for one in side.configs for run in one.members)

    def _of_runs(self, a: Run, b: Run) -> Iterator[str]:
        """Words the command for two runs. There is none for one of a file's many results, which no path can name."""
        if self._results_by_path[a.path] == self._results_by_path[b.path] == 1:
            yield Invocation([a.path, b.path], _only(self._flags, _OF_READING)).command("diff")

    def _of_configs(self, a: Config, old: Side, b: Config, new: Side) -> Iterator[str]:
        """Words the command for two configs.

        It names their folders, so that repeats show what is noise, if a `--where` can choose.
        """
        where = where_for([(b, new.configs), (a, old.configs)])
        if where is None:
            yield from self._of_runs(_typical(a), _typical(b))
            return
        asked = {name: values for name, values in new.settings.wanted_values().items() if name not in where}
        tests = [flag for name, values in asked.items() for value in values for flag in as_flags({name: value})]
        flags = _only(self._flags, (*_OF_READING, *_OF_POOLING))
        yield Invocation([old.name, new.name], flags).command("diff", *tests, *as_flags(where))

    def _of_row(self, row: Change | ConfigTrend, old_labels: Labels, old: Side, new: Side) -> Iterator[str]:
        if not old.are_logs_at_hand or not new.are_logs_at_hand:
            return
        a, b = _config_of(old, old_labels, row), _config_of(new, row.labels, row)
        if a and b:
            yield from self._of_configs(a, old, b, new)

    def for_noisy_repeats(self) -> Iterator[str]:
        """Suggests a diff of each noisy config's fastest run against its slowest."""
        for config in (config for side in self._sides if side.are_logs_at_hand for config in side.configs):
            if any(note.code == "noisy-repeats" for note in config.notes):
                slowest, *_, fastest = _by_speed(config)
                yield from self._of_runs(fastest, slowest)

    def for_poor_speedups(self) -> Iterator[str]:
        """Suggests a diff of each poorly scaling config against its baseline, the least efficient first."""
        configs = [config for side in self._sides if side.are_logs_at_hand for config in side.configs]
        for config in sorted(configs, key=lambda config: config.efficiency or 0):
            is_implausible = any(note.code == "implausible-speedup" for note in config.notes)
            if config.base and config.efficiency and (config.efficiency < _POOR_EFFICIENCY or is_implausible):
                yield from self._of_runs(_typical(config.base), _typical(config))

    def for_changes(self, rows: Sequence[Change]) -> Iterator[str]:
        """Suggests a diff for each regression, the largest first."""
        for row in sorted(rows, key=lambda row: -abs(row.change or 0)):
            if row.verdict == "regressed":
                yield from self._of_row(row, row.old_labels or row.labels, *self._sides)

    def for_trends(self, rows: Sequence[ConfigTrend], points: Sequence[str]) -> Iterator[str]:
        """Suggests a diff of the point where a loss came against the last point before it that has a figure."""
        by_name = {side.name: side for side in self._sides}
        for row in sorted(rows, key=lambda row: -abs(row.change or 0)):
            if row.loss:
                stop = points.index(row.loss.point)
                before = [point for point, value in zip(points[:stop], row.values, strict=False) if value is not None]
                for point in before[-1:]:
                    yield from self._of_row(row, row.labels, by_name[point], by_name[row.loss.point])
            elif row.verdict == "regressed":  # by a hidden loss
                first = next(point for point, value in zip(points, row.values, strict=True) if value is not None)
                yield from self._of_row(row, row.labels, by_name[first], by_name[points[-1]])


def _config_of(side: Side, wanted: Labels, row: Change | ConfigTrend) -> Config | None:
    """Finds the config of a row: the one with its labels and the fewest others.

    A row of two single logs lacks their names.
    """
    alike = [one for one in side.configs if one.used and one.phase == row.phase]
    alike = [one for one in alike if labels.only(one.labels, wanted) == wanted]
    return min(alike, key=lambda one: len(one.labels), default=None)
