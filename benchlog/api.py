"""The Python API. It prints nothing, and the commands go through the same functions."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from benchlog.errors import BenchlogError
from benchlog.pipeline.gather import check_usable, gather
from benchlog.pipeline.inputs import Inputs, opened
from benchlog.pipeline.pool import Workers
from benchlog.results import Comparison, Diff, Outliers, Results, Trend, warnings_of
from benchlog.settings import Options, gather_options
from benchlog.store.load import read_document

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | os.PathLike[str]
Metrics = str | Sequence[str] | None
"""Without any, a gate is on the throughput and on the losses that this cannot show."""
Threshold = float | Mapping[str, float] | Sequence[float | str] | None
"""In percent: `2`, `{"ttft_p99_ms": 10}` for one metric, or both as `[2, "ttft_p99_ms=10"]`."""


def read(paths: Iterable[Path], options: Options, workers: Workers, *, speedups: bool) -> Results:
    """Does what `parse` does, with options that are already checked. The commands call this; it is not public."""
    with opened([os.fspath(path) for path in paths], options) as inputs:
        results = gather(inputs, options, workers, speedups=speedups)
        check_usable(inputs, results)
        return results


def _in_this_process(options: dict[str, Any]) -> Options:
    """Checks the API's options. Unlike the commands, it starts no process and keeps no cache unless it is asked to."""
    return gather_options(options | {"jobs": options.get("jobs") or 1, "cache": options.get("cache") or False})


def _listed(paths: Path | Iterable[Path] | None) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
    if paths is not None and not given:
        raise BenchlogError("the list of paths is empty. Give at least one folder or file.")
    return given


def _apply_strict(results: Results) -> None:
    if results.settings.strict and (warning := next(warnings_of(results), None)):
        raise BenchlogError(f"strict is set, and there is a warning: {warning.code}: {warning.message}")


def parse(paths: Path | Iterable[Path] | None = None, *, executor: "Executor | None" = None, **options: Any) -> Results:
    """Read logs or saved results.

    `options` are the shared options of the commands, by name: `warmup=50`, `set={"gpus": 8}`, `by=["model"]`.
    `baseline` (`"auto"` for the fewest GPUs) gives the results of `benchlog speedup`, `records=True` keeps every
    record, and `strict=True` raises on a warning. It starts no process unless `jobs` asks for more than one, and
    keeps no cache without `cache=True`.
    """
    given = _listed(paths)
    results = read(given, _in_this_process(options), Workers(executor), speedups=options.get("baseline") is not None)
    _apply_strict(results)
    return results


def load(path: Path) -> Results:
    """Read a saved results document."""
    saved = read_document(os.fspath(path), os.fspath(path))
    return gather(Inputs([saved.path], [], [], [saved]), {}, Workers(), speedups=saved.from_speedup)


def compare(old: Results, new: Results, *, metric: Metrics = None, threshold: Threshold = None) -> Comparison:
    """The regression gate. `threshold` is in percent: by default 2, or 5 where a side has a single run."""
    if not (isinstance(old, Results) and isinstance(new, Results)):
        raise BenchlogError("compare takes two results. Get them from benchlog.parse or benchlog.load.")
    from benchlog.pipeline.sides import comparison_of

    return comparison_of(old, new, {"metric": metric, "threshold": threshold})


def diff(a: Path, b: Path, *, all: bool = False, **options: Any) -> Diff:
    """Why B is slower than A. Each is a log, or a folder that holds one config after `where`.

    `all` lists every setting that differs. `options` are those of `parse`.
    """
    if not isinstance(a, str | os.PathLike) or not isinstance(b, str | os.PathLike):
        raise BenchlogError("diff takes two paths of logs, since results hold no settings or timers.")
    from benchlog.pipeline.diff import diff_of, read_two_sides

    sides = read_two_sides(os.fspath(a), os.fspath(b), _in_this_process(options), Workers())
    for results in sides:
        _apply_strict(results)
    return diff_of(sides, in_full=all)


def trend(
    points: Iterable[Results | Path], *, metric: Metrics = None, threshold: Threshold = None, **options: Any
) -> Trend:
    """The gate on a history, the oldest point first. A point is results, or a path that is read with `options`."""
    from benchlog.pipeline.sides import read_sides, trend_of

    given = [points] if isinstance(points, str | os.PathLike | Results) else list(points)
    paths = [os.fspath(point) for point in given if not isinstance(point, Results)]
    checked = _in_this_process(options) if paths or options else {}
    from_paths = iter(read_sides(paths, checked, Workers()) if paths else ())
    all_points = [point if isinstance(point, Results) else next(from_paths) for point in given]
    return trend_of(all_points, {"metric": metric, "threshold": threshold})


def outliers(
    fleet: Results | Path | Iterable[Path] | None = None,
    *,
    across: str = "host",
    metric: Metrics = None,
    threshold: Threshold = None,
    **options: Any,
) -> Outliers:
    """Which values of the label `across` are slower than their peers, or fail more often.

    `fleet` is results, or paths that are read with `options`. `threshold` is in percent, by default 5.
    """
    from benchlog.pipeline.sides import outliers_of, without_ranking

    if not isinstance(fleet, Results):
        fleet = read(_listed(fleet), without_ranking(_in_this_process(options)), Workers(), speedups=False)
    elif options:
        raise BenchlogError(f"these results are already read. Give {min(options)} to benchlog.parse.")
    return outliers_of(fleet, across, {"metric": metric, "threshold": threshold})
