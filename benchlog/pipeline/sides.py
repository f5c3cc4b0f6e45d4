"""Results that are held against each other."""

import math
from collections.abc import Sequence
from contextlib import ExitStack

from benchlog.analyze.compare import changes
from benchlog.analyze.pairing import Side
from benchlog.errors import BenchlogError
from benchlog.pipeline.gather import check_usable, gather
from benchlog.pipeline.inputs import STDIN, opened
from benchlog.pipeline.pool import Workers
from benchlog.pipeline.saved import flag_of
from benchlog.results import Comparison, Results, metric_named
from benchlog.settings import Options

_MUST_AGREE = ("stat", "as_logged", "scope", "unit", "pattern")


def read_sides(paths: Sequence[str], options: Options, workers: Workers) -> list[Results]:
    """Each side is labelled relative to its own PATH."""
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
                f"the sides differ in their {what}: {before or 'none'} and {after or 'none'}. Parse both the same way."
            )


def as_fraction(threshold: float | None) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
        raise BenchlogError(f"--threshold must be a percentage of 0 or more, such as 2, not {threshold!r}.")
    return threshold / 100


def side_of(results: Results) -> Side:
    return Side(results.configs, results.skipped, results.settings, results.root, results.is_one_log)


def compared(old: Results, new: Results, metric: str, threshold: float | None) -> Comparison:
    """`threshold` is in percent."""
    definition = metric_named(metric, old, new)
    check_read_alike(old, new)
    rows = changes(side_of(old), side_of(new), definition, as_fraction(threshold))
    return Comparison(metric, threshold, tuple(rows))
