"""Results that are held against each other."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from benchlog.analyze.verdicts.compare import changes
from benchlog.analyze.verdicts.sides import Side, in_order_of_time
from benchlog.analyze.verdicts.terms import Terms, check_rules, terms_of
from benchlog.analyze.verdicts.trends import trends
from benchlog.errors import BenchlogError
from benchlog.model.fleet import THRESHOLD_PERCENT, Member, members_by_verdict
from benchlog.model.metric_lookup import metric_named, stand_ins_among
from benchlog.model.metrics import Metric
from benchlog.model.notes import OF_SPEEDUPS
from benchlog.model.results import Config
from benchlog.model.verdicts import Change, ConfigTrend
from benchlog.pipeline.gather import check_usable, gather_sides
from benchlog.pipeline.inputs import STDIN, Inputs, opened
from benchlog.pipeline.pool import Workers
from benchlog.results import Comparison, Outliers, Results, Trend, side_of, warnings_of
from benchlog.settings import ANY_METRIC, GATE_CHECKS, Options, checked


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
    """Whether `--strict` fails a gate. The warnings of speedups do not count, since no gate shows or uses those."""
    if not any(results.settings.strict for results in sides):
        return False
    of_sides = (note for results in sides for note in warnings_of(results) if note.code not in OF_SPEEDUPS)
    return any(of_sides) or any(note.is_warning for row in rows for note in row.notes)


def _terms(sides: Sequence[Side], asked: Options, look_up: Callable[[str, Sequence[Config]], Metric]) -> Terms:
    """Checks the `metric` and the `threshold` that were asked for. Saved results hold no rules with thresholds."""
    options = checked(asked, checks=GATE_CHECKS)
    configs = [config for side in sides for config in side.configs]
    settings = sides[-1].settings._replace(runs=sides[0].settings.runs + sides[-1].settings.runs)
    check_rules(settings, configs)
    names, thresholds = options.get("metric", ()), options.get("threshold", {})
    stand_ins = stand_ins_among(configs) if len(sides) > 1 else []  # `outliers` says what it leaves out
    return terms_of(names, thresholds, settings, lambda name: look_up(name, configs), stand_ins)


def comparison_of(old: Results, new: Results, asked: Options) -> Comparison:
    sides = side_of(old), side_of(new)
    terms = _terms(sides, asked, partial(metric_named, flag="--metric"))
    rows = changes(*sides, terms)
    return Comparison(
        tuple(terms.metrics), terms.thresholds.get(ANY_METRIC), tuple(rows), _fails_strict([old, new], rows)
    )


def trend_of(points: Sequence[Results], asked: Options) -> Trend:
    if len(points) < 2:
        raise BenchlogError("a trend needs at least two points. Give a PATH for each, the oldest first.")
    sides, reordered = in_order_of_time(list(map(side_of, points)))
    terms = _terms(sides, asked, partial(metric_named, flag="--metric"))
    rows = trends(sides, terms, reordered)
    names = tuple(side.name for side in sides)
    return Trend(
        tuple(terms.metrics), terms.thresholds.get(ANY_METRIC), names, tuple(rows), _fails_strict(points, rows)
    )


def outliers_of(results: Results, across: str, asked: Options) -> Outliers:
    from benchlog.analyze.verdicts.outliers.absent import absent_configs  # the gates and diff need none of these
    from benchlog.analyze.verdicts.outliers.members import fleet_of, metric_of_runs

    terms = _terms([side_of(results)], asked, metric_of_runs)
    configs = [*results.configs, *absent_configs(results.configs, results.skipped, across, results.settings)]
    fleets = tuple(fleet_of(configs, across, metric, terms) for metric in terms.metrics.values())
    members = members_by_verdict(fleets)
    return Outliers(
        across=across,
        metrics=tuple(fleet.metric.name for fleet in fleets),
        threshold=terms.thresholds.get(ANY_METRIC, THRESHOLD_PERCENT),
        members=tuple(members),
        notes=tuple(dict.fromkeys(note for fleet in fleets for note in fleet.notes)),
        fleets=fleets,
        fails_strict=_fails_strict([results], members),
    )
