"""From runs to the rows of a table: pooling, speedups, and then what `--where` and `--top` keep."""

from collections.abc import Sequence
from typing import NamedTuple

from benchlog.analyze.configs.derived import with_derived_metrics
from benchlog.analyze.configs.joining import SchemeOf
from benchlog.analyze.configs.pooling import configs_of, pooled_labels
from benchlog.analyze.configs.ranking import ranked, within
from benchlog.analyze.configs.selection import in_order, keep_wanted
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.model import labels
from benchlog.model.results import Config, Run
from benchlog.settings import Settings


class Rows(NamedTuple):
    runs: Sequence[Run]
    """Those of the configs that are shown."""
    shown: Sequence[Config]
    below_top: Sequence[Config]
    beyond_bounds: Sequence[Config]
    """The configs that fail a limit such as `ttft_p99_ms<500`."""


def _others(everything: Sequence[Config], kept: Sequence[Config]) -> list[Config]:
    kept_ids = set(map(id, kept))
    return [config for config in everything if id(config) not in kept_ids]


def _series_key(config: Config) -> int:
    """A key that a config shares with its baseline, and with all others that have that baseline."""
    return id((config.base or config).members[0])


def _chosen_rows(
    runs: Sequence[Run], settings: Settings, scheme_of: SchemeOf, *, in_full: bool
) -> tuple[list[Run], list[Config]]:
    """Keeps the rows that `--where` names by their labels.

    With `in_full`, each keeps its baseline, whether that is named or not. The speedups are worked out again among the
    series of those rows alone, so that `--where` can settle which of two relatives lends a baseline.
    """
    whole = with_speedups(configs_of(runs, settings), settings, in_full=False, scheme_of=scheme_of)
    wanted = keep_wanted(runs, settings, whole)
    wanted_ids = set(map(id, wanted))
    rows = [config for config in whole if any(id(run) in wanted_ids for run in config.members)]
    renamed = {name for config in rows if config.joined for name in labels.differing([config.joined, config.labels])}
    if not in_full and renamed.isdisjoint(settings.wanted_values()):
        return wanted, with_speedups(configs_of(wanted, settings), settings, in_full=False)
    series = set(map(_series_key, rows))
    beside = [run for config in _others(whole, rows) if _series_key(config) in series for run in config.members]
    configs = with_speedups(configs_of([*wanted, *beside], settings), settings, in_full=in_full, scheme_of=scheme_of)
    return wanted, [config for config in configs if id(config.members[0]) in wanted_ids]


def rows_of(runs: Sequence[Run], settings: Settings, scheme_of: SchemeOf, *, in_full: bool) -> Rows:
    """Makes the rows. `in_full` adds the intervals, joins and hints that only `speedup` reports.

    A test of `--where` that no row's label can answer, such as `status=ok`, leaves runs out before they are pooled.
    """
    tests = settings.wanted_values()
    of_rows = {name for run in runs for name in pooled_labels(run.labels, settings)} if tests else set()
    of_runs = {name: values for name, values in tests.items() if name not in of_rows}
    runs = in_order(keep_wanted(runs, settings._replace(where=of_runs)))
    runs = [with_derived_metrics(run, settings) for run in runs]
    if len(of_runs) < len(tests):
        runs, configs = _chosen_rows(runs, settings, scheme_of, in_full=in_full)
    else:
        pooled = configs_of(runs, settings)
        configs = with_speedups(pooled, settings, in_full=in_full, scheme_of=scheme_of if in_full else None)
    kept = within(configs, settings.bounds())
    shown = ranked(kept, settings)
    if settings.ranks_by or settings.bounds():
        runs = [run for config in shown for run in config.members]
    return Rows(runs, shown, _others(kept, shown), _others(configs, kept))
