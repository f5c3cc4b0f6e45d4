"""Results as rows of unrounded values: what CSV, DataFrames and every table are made from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from benchlog.errors import BenchlogError, unknown
from benchlog.labels import in_order
from benchlog.model import Change, Config, Figures, Note, Run
from benchlog.render.document import record_lists

Row = dict[str, Any]


class Flat(NamedTuple):
    labels: list[str]
    figures: list[str]
    """Every column that is no label."""
    rows: Iterable[Row]

    @property
    def names(self) -> list[str]:
        return [*self.labels, *self.figures]

    def only(self, columns: Sequence[str]) -> "Flat":
        """The labels stay, unless `columns` names some of them."""
        for name in columns:
            if name not in self.names:
                raise BenchlogError(f"--columns: {unknown('column', name, self.names)}")
        wanted = list(dict.fromkeys(columns))
        labels = [name for name in wanted if name in self.labels] or self.labels
        return Flat(labels, [name for name in wanted if name not in self.labels], self.rows)


def _flat(items: Sequence[Run | Config | Change], figures: list[Row], others: Iterable[str] = ()) -> Flat:
    """A label named like a figure gets a prefix, so that neither hides the other."""
    taken = {*figures[0], *others}
    names = in_order({name for item in items for name in item.labels})
    keys = {name: f"label_{name}" if name in taken else name for name in names}
    rows = [
        {key: item.labels.get(name) for name, key in keys.items()} | own
        for item, own in zip(items, figures, strict=True)
    ]
    return Flat(list(keys.values()), list(figures[0]), rows)


def _measures(throughput: Figures, latency_ms: Figures) -> Row:
    return {
        **{f"throughput_{name}": value for name, value in throughput.items()},
        **{f"latency_{name}_ms": value for name, value in latency_ms.items()},
    }


def _codes(notes: Iterable[Note]) -> str:
    return " ".join(dict.fromkeys(note.code for note in notes))


def _interval(name: str, bounds: tuple[float, float] | None) -> Mapping[str, float | None]:
    return dict(zip((f"{name}_low", f"{name}_high"), bounds or (None, None), strict=True))


def _config(config: Config) -> Row:
    stdev, mean = config.throughput["stdev"], config.throughput["mean"]
    return {
        **{name: getattr(config, name) for name in ("runs", "unit", "stat")},
        **_measures(config.throughput, config.latency_ms),
        "spread": stdev / mean if mean and stdev is not None else None,
        **{name: getattr(config, name) for name in ("throughput_per_gpu", "tflops_per_gpu", "mfu", "baseline")},
        "scaling": config.scaling,
        "speedup": config.speedup,
        **_interval("speedup_ci95", config.speedup_ci95),
        **{name: getattr(config, name) for name in ("efficiency", "phase", "scope")},
        "notes": _codes(config.all_notes()),
    }


def _run(run: Run) -> Row:
    return {
        **{name: getattr(run, name) for name in ("repeat", "status", "unit")},
        "records": run.window.records,
        "window_start": run.window.start,
        "window_stop": run.window.stop,
        **_measures(run.throughput, run.latency_ms),
        **{name: getattr(run, name) for name in ("tflops_per_gpu", "mfu", "format", "phase", "scope", "basis", "path")},
        "notes": _codes(run.notes),
    }


def _change(row: Change) -> Row:
    return {
        **{name: getattr(row, name) for name in ("phase", "unit", "old", "new", "old_runs", "new_runs", "change")},
        **_interval("ci95", row.ci95),
        "p_value": row.p_value,
        "verdict": row.verdict,
        "notes": _codes(row.notes),
    }


def of_configs(configs: Sequence[Config]) -> Flat:
    return _flat(configs, [_config(config) for config in configs])


def of_runs(runs: Sequence[Run]) -> Flat:
    return _flat(runs, [_run(run) for run in runs])


def of_changes(rows: Sequence[Change]) -> Flat:
    return _flat(rows, [_change(row) for row in rows])


def with_records(runs: Sequence[Run]) -> list[Run]:
    """The runs that have records. It is an error if the records were not kept."""
    if any(run.window.records and not run.records for run in runs):
        raise BenchlogError("these results hold no records. Parse the logs with --records (records=True in Python).")
    return [run for run in runs if run.records]


def of_records(runs: Sequence[Run]) -> Flat:
    """Its rows are made as they are read, once."""
    with_records(runs)
    own = ["record", "step", "throughput", "latency_ms", "in_window"]
    heads = _flat(runs, [{"repeat": run.repeat, "path": run.path, "unit": run.unit} for run in runs], own)

    def rows() -> Iterator[Row]:
        for run, head in zip(runs, heads.rows, strict=True):
            lists = record_lists(run.records).values() if run.records else ()
            for index, values in enumerate(zip(*lists, strict=True)):
                yield head | dict(zip(own, (index, *values, run.window.start <= index < run.window.stop), strict=True))

    return Flat(heads.labels, heads.figures + own, rows())
