"""Results as rows of unrounded values: what CSV, DataFrames and every table are made from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from benchlog.errors import BenchlogError
from benchlog.model.fleet import Member
from benchlog.model.labels import describe, names_in
from benchlog.model.notes import Note
from benchlog.model.results import Config, Figures, Run
from benchlog.model.traits import is_evaluation
from benchlog.model.verdicts import Change, ConfigTrend
from benchlog.render.tables.footnotes import place
from benchlog.store.document import stored_records
from benchlog.wording import unknown

Row = dict[str, Any]
TEXT_COLUMNS = (
    *("unit", "baseline", "scaling", "phase", "scope", "repeat", "format", "basis"),
    *("measured_by", "cause", "failed_at", "worst"),
)
"""The columns other than labels that hold text and may be empty."""
IS_EVALUATION = "is evaluation"
"""The key of what a row knows beside its columns."""
_SHORT_NAMES = {"throughput": "throughput_median"}
_RECORD_COLUMNS = ("record", "step", "throughput", "latency_ms", "in_window")


class Flat(Struct, frozen=True):
    labels: list[str]
    figures: list[str]
    """Every column that is no label."""
    rows: Iterable[Row]

    @property
    def names(self) -> list[str]:
        return [*self.labels, *self.figures]

    def only(self, columns: Sequence[str]) -> "Flat":
        """Keeps these columns. The labels stay too, unless `columns` names some of them."""
        columns = [name if name in self.names else _SHORT_NAMES.get(name, name) for name in columns]
        for name in columns:
            if name not in self.names:
                raise BenchlogError(f"--columns: {unknown('column', name, self.names)}")
        wanted = list(dict.fromkeys(columns))
        labels = [name for name in wanted if name in self.labels] or self.labels
        return Flat(labels, [name for name in wanted if name not in self.labels], self.rows)


def shows_phase(rows: Iterable[Row]) -> bool:
    return any(row[IS_EVALUATION] for row in rows)


def _flat(
    items: Sequence[Run | Config | Change | ConfigTrend],
    figures: Sequence[Row],
    extras: Sequence[Row] = (),
    taken: Iterable[str] = (),
) -> Flat:
    """Makes rows of labels and figures.

    Where names clash, one of the `figures` wins over a label, and both over the `extras`.
    """
    figure_names = list(figures[0])
    reserved = {*figure_names, *taken}
    label_keys = {name: f"label_{name}" if name in reserved else name for name in names_in(one.labels for one in items)}
    extra_keys = {
        name: f"metric_{name}" if name in reserved or name in label_keys else name for row in extras for name in row
    }
    rows = []
    for index, item in enumerate(items):
        row = {key: item.labels.get(name) for name, key in label_keys.items()} | figures[index]
        row[IS_EVALUATION] = is_evaluation(item.phase, item.kind)
        rows.append(row | {key: extras[index].get(name) for name, key in extra_keys.items()})
    return Flat(list(label_keys.values()), [*figure_names, *extra_keys.values()], rows)


def _fields(item: object, *names: str) -> Row:
    return {name: getattr(item, name) for name in names}


def _measures(throughput: Figures, latency_ms: Figures) -> Row:
    return {
        **{f"throughput_{name}": value for name, value in throughput.items()},
        **{f"latency_{name}_ms": value for name, value in latency_ms.items()},
    }


def _codes(notes: Iterable[Note]) -> str:
    return " ".join(dict.fromkeys(note.code for note in notes))


def _interval(name: str, bounds: tuple[float, float] | None) -> Mapping[str, float | None]:
    low, high = bounds or (None, None)
    return {f"{name}_low": low, f"{name}_high": high}


def _metrics(items: Sequence[Run | Config]) -> list[Row]:
    names = sorted({name for item in items for name in item.metrics})
    return [{name: item.metrics.get(name) for name in names} for item in items]


def _config(config: Config) -> Row:
    return {
        **_fields(config, "runs", "unit", "stat"),
        **_measures(config.throughput, config.latency_ms),
        "spread": config.spread,
        **_fields(config, "throughput_per_gpu", "tflops_per_gpu", "mfu", "baseline", "scaling", "speedup"),
        **_interval("speedup_ci95", config.speedup_ci95),
        **_fields(config, "efficiency", "phase", "scope"),
        "notes": _codes(config.all_notes()),
    }


def _run(run: Run) -> Row:
    return {
        **_fields(run, "repeat", "status", "unit"),
        "records": run.window.records,
        "window_start": run.window.start,
        "window_stop": run.window.stop,
        **_measures(run.throughput, run.latency_ms),
        **_fields(run, "tflops_per_gpu", "mfu", "format", "phase", "scope", "basis", "path"),
        "notes": _codes(run.notes),
    }


def _provenance(run: Run) -> Row:
    failure = next((note for note in run.notes if note.code == "failed"), None)
    return {
        "measured_by": run.measured_by,
        "checked_by": " ".join(run.checked_by),
        "cause": run.cause or (failure and failure.finding),
        "failed_at": failure and place(failure),
    }


def _metric(rows: Sequence[Change | ConfigTrend | Member]) -> tuple[str, ...]:
    """Names the column of a gate's metric, which only a gate on several has."""
    return ("metric",) if len({row.metric for row in rows}) > 1 else ()


def _change(row: Change) -> Row:
    return {
        **_fields(row, "phase", "unit", "old", "new", "old_runs", "new_runs", "change"),
        **_interval("ci95", row.ci95),
        **_fields(row, "p_value", "verdict"),
        "notes": _codes(row.notes),
    }


def of_configs(configs: Sequence[Config]) -> Flat:
    return _flat(configs, [_config(config) for config in configs], _metrics(configs))


def of_runs(runs: Sequence[Run]) -> Flat:
    extras = [_provenance(run) | metrics for run, metrics in zip(runs, _metrics(runs), strict=True)]
    return _flat(runs, [_run(run) for run in runs], extras)


def of_changes(rows: Sequence[Change]) -> Flat:
    metric = _metric(rows)
    return _flat(rows, [_fields(row, *metric) | _change(row) for row in rows])


def of_trends(rows: Sequence[ConfigTrend], points: Sequence[str]) -> Flat:
    """Makes a row for each history, with a column for each point after the others."""
    metric = _metric(rows)
    figures = [
        {
            **_fields(row, *metric, "phase", "unit", "change", "verdict"),
            "shifts": "; ".join(f"{shift.point} {shift.change:+.1%}" for shift in row.shifts),
            "notes": _codes(row.notes),
        }
        for row in rows
    ]
    is_repeated = len(set(points)) < len(points)
    names = [f"{name} ({number})" if is_repeated else name for number, name in enumerate(points, 1)]
    return _flat(rows, figures, [dict(zip(names, row.values, strict=True)) for row in rows])


def of_members(members: Sequence[Member]) -> Flat:
    metric = _metric(members)
    rows = [
        {
            **_fields(member, "name", *metric, "verdict", "relative"),
            "worst": None if member.worst is None else describe(member.worst),
            **_fields(member, "runs", "failed", "value", "median", "unit"),
            "notes": _codes(member.notes),
        }
        for member in members
    ]
    return Flat([], list(rows[0]), rows)


def with_records(runs: Sequence[Run]) -> list[Run]:
    """Picks the runs that have records. It is an error if the records were not kept."""
    if any(run.window.records and not run.records for run in runs):
        raise BenchlogError("these results hold no records. Parse the logs with --records (records=True in Python).")
    return [run for run in runs if run.records]


def _record_rows(run: Run) -> Iterator[Row]:
    if not run.records:
        return
    stored = stored_records(run.records)
    for index, values in enumerate(zip(stored.step, stored.throughput, stored.latency_ms, strict=True)):
        is_in_window = run.window.start <= index < run.window.stop
        yield dict(zip(_RECORD_COLUMNS, (index, *values, is_in_window), strict=True))


def of_records(runs: Sequence[Run]) -> Flat:
    """Makes a row for each record, as it is read. The rows can be read once."""
    with_records(runs)
    heads = _flat(runs, [_fields(run, "repeat", "path", "unit") for run in runs], taken=_RECORD_COLUMNS)
    rows = (head | row for run, head in zip(runs, heads.rows, strict=True) for row in _record_rows(run))
    return Flat(heads.labels, [*heads.figures, *_RECORD_COLUMNS], rows)
