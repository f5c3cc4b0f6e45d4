"""Results that are held against each other."""

from collections.abc import Sequence
from contextlib import ExitStack

from benchlog.analyze.verdicts.compare import changes
from benchlog.analyze.verdicts.sides import as_fraction, in_order_of_time, metric_of
from benchlog.analyze.verdicts.trends import trends
from benchlog.errors import BenchlogError
from benchlog.model.fleet import Member
from benchlog.model.results import Change, ConfigTrend
from benchlog.pipeline.gather import check_usable, gather_sides
from benchlog.pipeline.inputs import STDIN, Inputs, opened
from benchlog.pipeline.pool import Workers
from benchlog.results import Comparison, Outliers, Results, Trend, side_of, warnings_of
from benchlog.settings import Options

_THRESHOLD_OF_OUTLIERS = 5.0  # in percent, as for single runs in the gate, since most members have one run


def without_ranking(options: Options) -> Options:
    """Drops `--metric`, `--sort` and `--top`, which would hide configs of a side from a gate."""
    return {key: value for key, value in options.items() if key not in ("metric", "sort", "top")}


def opened_sides(paths: Sequence[str], options: Options, stack: ExitStack) -> list[Inputs]:
    if paths.count(STDIN) > 1:
        raise BenchlogError("only one side can be standard input. Save the other to a file.")
    return [stack.enter_context(opened([path], options)) for path in paths]


def read_sides(paths: Sequence[str], options: Options, workers: Workers) -> list[Results]:
    """Reads each PATH as a side."""
    options = without_ranking(options)
    with ExitStack() as stack:
        all_inputs = opened_sides(paths, options, stack)
        sides = gather_sides(all_inputs, options, workers)
        check_usable(all_inputs[0], sides[0])
        return sides


def _fails_strict(sides: Sequence[Results], rows: Sequence[Change | ConfigTrend | Member]) -> bool:
    if not any(results.settings.strict for results in sides):
        return False
    return any(any(warnings_of(one)) for one in sides) or any(one.is_warning for row in rows for one in row.notes)


def comparison_of(old: Results, new: Results, metric: str, threshold_percent: float | None) -> Comparison:
    sides = side_of(old), side_of(new)
    name, definition = metric_of(metric, sides)
    rows = changes(*sides, definition, as_fraction(threshold_percent))
    return Comparison(name, threshold_percent, tuple(rows), _fails_strict([old, new], rows))


def trend_of(points: Sequence[Results], metric: str, threshold_percent: float | None) -> Trend:
    sides, reordered = in_order_of_time(list(map(side_of, points)))
    name, definition = metric_of(metric, sides)
    rows = trends(sides, definition, as_fraction(threshold_percent), reordered)
    return Trend(name, threshold_percent, tuple(side.name for side in sides), tuple(rows), _fails_strict(points, rows))


def outliers_of(results: Results, across: str, metric: str, threshold_percent: float | None) -> Outliers:
    from benchlog.analyze.verdicts.outliers.members import fleet_of  # the gates and diff need none of it

    percent = _THRESHOLD_OF_OUTLIERS if threshold_percent is None else threshold_percent
    threshold = as_fraction(percent) or 0
    fleet = fleet_of(results.configs, across, metric, threshold, results.settings.descriptive_labels)
    fails_strict = _fails_strict([results], fleet.members)
    return Outliers(across, fleet.metric.name, percent, fleet.members, fleet.notes, fleet, fails_strict)
