"""Results that are held against each other."""

import math
from collections.abc import Sequence
from contextlib import ExitStack

from benchlog.analyze.verdicts.compare import changes
from benchlog.analyze.verdicts.pairing import Side
from benchlog.analyze.verdicts.trends import trends
from benchlog.errors import BenchlogError
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.results import metric_named
from benchlog.pipeline.gather import check_usable, gather
from benchlog.pipeline.inputs import STDIN, opened
from benchlog.pipeline.pool import Workers
from benchlog.pipeline.saved import flag_of
from benchlog.results import Comparison, Results, Trend
from benchlog.settings import Options

_MUST_AGREE = ("stat", "as_logged", "scope", "unit", "pattern")


def read_sides(paths: Sequence[str], options: Options, workers: Workers) -> list[Results]:
    """Each side is labelled relative to its own PATH. A ranking would hide configs from the gate, so there is none."""
    options = {key: value for key, value in options.items() if key not in ("metric", "sort", "top")}
    if paths.count(STDIN) > 1:
        raise BenchlogError("only one side can be standard input. Save the other to a file.")
    with ExitStack() as stack:
        all_inputs = [stack.enter_context(opened([path], options)) for path in paths]
        first_saved = [document for inputs in all_inputs for document in inputs.saved][:1]
        sides = [gather(inputs, options, workers, beside=first_saved) for inputs in all_inputs]
        check_usable(all_inputs[0], sides[0])
        return sides


def check_read_alike(old: Results, new: Results) -> None:
    methods = {"window": (old.settings.cut_for(), new.settings.cut_for())}
    methods |= {flag_of(key): (getattr(old.settings, key), getattr(new.settings, key)) for key in _MUST_AGREE}
    for what, (before, after) in methods.items():
        if before != after:
            raise BenchlogError(
                f"the sides differ in their {what}: {before or 'none'} in {old.origin.name} and {after or 'none'} in "
                f"{new.origin.name}. Parse both the same way."
            )


def as_fraction(threshold: float | None) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
        raise BenchlogError(f"--threshold must be a percentage of 0 or more, such as 2, not {threshold!r}.")
    return threshold / 100


def _side(results: Results) -> Side:
    origin = results.origin
    return Side(results.configs, results.skipped, results.settings, origin.root, origin.is_one_log)


def _metric(name: str, sides: Sequence[Results]) -> tuple[str, Metric]:
    """With the name to report: the one given, unless another metric stands in for the throughput."""
    metric = metric_named(name, [config for results in sides for config in results.configs], "--metric")
    return metric.name if name == THROUGHPUT.name else name, metric


def comparison_of(old: Results, new: Results, metric: str, threshold: float | None) -> Comparison:
    """`threshold` is in percent."""
    name, definition = _metric(metric, [old, new])
    check_read_alike(old, new)
    return Comparison(name, threshold, tuple(changes(_side(old), _side(new), definition, as_fraction(threshold))))


def trend_of(points: Sequence[Results], metric: str, threshold: float | None) -> Trend:
    """`threshold` is in percent."""
    if len(points) < 2:
        raise BenchlogError("a trend needs at least two points. Give a PATH for each, the oldest first.")
    name, definition = _metric(metric, points)
    for results in points[1:]:
        check_read_alike(points[0], results)
    names = tuple(results.origin.name for results in points)
    return Trend(
        name, threshold, names, tuple(trends(list(map(_side, points)), names, definition, as_fraction(threshold)))
    )
