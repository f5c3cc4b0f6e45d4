"""The two sides of a comparison."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

from benchlog import labels
from benchlog.analyze.compare import changes
from benchlog.errors import BenchlogError, unknown
from benchlog.model import Config
from benchlog.pipeline.gather import STDIN, check_usable, gather, opened
from benchlog.pipeline.pool import Progress
from benchlog.results import Comparison, Results
from benchlog.settings import METRICS, Options


def read_sides(old: str, new: str, options: Options, progress: Progress | None) -> tuple[Results, Results]:
    """Each side is labelled relative to its own PATH."""
    if old == new == STDIN:
        raise BenchlogError("only one side can be standard input. Save the other to a file.")
    with opened([old], options) as before, opened([new], options) as after:
        saved = [*before.saved, *after.saved]
        first, second = (gather(side, options, beside=saved, progress=progress) for side in (before, after))
        check_usable(before, first)
        if not saved and not any(map(os.path.isdir, (old, new))):  # the names of two logs, such as old.log and new.log
            return _nameless(first), _nameless(second)
        return first, second


def _nameless(results: Results) -> Results:
    configs: Sequence[Config] = [
        replace(config, labels=labels.without(config.labels, ("model", "variant"))) for config in results.configs
    ]
    return replace(results, configs=tuple(configs))


def compared(old: Results, new: Results, metric: str, threshold: float | None) -> Comparison:
    """`threshold` is in percent."""
    if metric not in METRICS:
        raise BenchlogError(unknown("metric", str(metric), METRICS))
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold < math.inf):
        raise BenchlogError(f"--threshold must be a percentage of 0 or more, such as 2, not {threshold!r}.")
    for what, before, after in (
        ("window", old.settings.cut_for(), new.settings.cut_for()),
        ("--stat", old.settings.stat, new.settings.stat),
        ("--as-logged", old.settings.as_logged, new.settings.as_logged),
    ):
        if before != after:
            raise BenchlogError(f"the sides differ in their {what}: {before} and {after}. Parse both the same way.")
    rows = changes(old.configs, new.configs, metric, None if threshold is None else threshold / 100)
    return Comparison(metric, threshold, tuple(rows))
