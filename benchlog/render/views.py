"""What each command's table shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.metrics import Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Change, Config, Run, definitions_of
from benchlog.render import flat
from benchlog.render.columns import figure_column, label_column
from benchlog.render.flat import Flat, Row
from benchlog.render.footnotes import Gathered, RowNotes, gathered
from benchlog.render.pivot import pivot
from benchlog.render.table import Column, Line, Table, words
from benchlog.settings import Settings
from benchlog.wording import counted, listing, printable

_PERCENTILES = [f"latency_p{level}_ms" for level in (50, 90, 95, 99)]
_ALWAYS_SHOWN = ("throughput_median", "speedup")
_AVERAGED = note("averaged", "Each covers several steps, so the percentiles understate the tail.")
_STAT_WORDS = {"sustained": "Sustained", "mean": "Mean", "median": "P50", "trimmed": "Trimmed"}


class View(NamedTuple):
    flat: Flat
    """For CSV."""
    table: Table
    notes: list[RowNotes]


def row_names(items: Sequence[Run | Config | Change]) -> list[str]:
    telling = {*labels.differing(item.labels for item in items), "topology"}
    return [labels.describe(labels.only(item.labels, telling)) for item in items]


def _with_intervals(row: Row) -> Row:
    bounds = {name: (row.get(f"{name}_low"), row.get(f"{name}_high")) for name in ("speedup_ci95", "ci95")}
    return row | {name: None if None in pair else pair for name, pair in bounds.items()}


def _label_columns(source: Flat) -> list[Column]:
    """The topology says what `nodes` and `gpus` say."""
    hidden = ("nodes", "gpus") if "topology" in source.labels else ()
    return [label_column(name) for name in source.labels if name not in hidden]


def _table(source: Flat, figures: Sequence[Column], notes: Gathered, caption: str) -> Table:
    rows = [_with_intervals(row) for row in source.rows]
    lines = [Line(row, notes.marks[index] if notes.marks else ()) for index, row in enumerate(rows)]
    return Table([*_label_columns(source), *figures], lines, caption, notes.footnotes)


def _default_columns(
    source: Flat, keys: Sequence[str], metrics: Mapping[str, Metric], *, of_runs: bool
) -> list[Column]:
    """Those without a value are left out, and so is the phase of training."""
    if not any(row["phase"] == "eval" for row in source.rows):
        keys = [key for key in keys if key != "phase"]
    columns = (figure_column(key, metrics, of_runs=of_runs) for key in dict.fromkeys(keys))
    return [column._replace(optional=of_runs or column.key not in _ALWAYS_SHOWN) for column in columns]


def window_words(settings: Settings) -> str:
    cut = settings.cut_for()
    text = "after automatic warm-up" if cut.is_automatic and cut.until is None else f"with {cut}"
    if any(rule.keys() - {"match", "labels"} for rule in settings.runs):
        text += " or a [[runs]] window"
    return f"{text}, as logged" if settings.as_logged else text


def _hidden_tail(runs: Sequence[Run], keys: Sequence[str]) -> list[Note]:
    shows_percentiles = any(key.startswith("latency_p") for key in keys)
    if shows_percentiles and any(run.averaged and run.latency_ms["p50"] is not None for run in runs):
        return [_AVERAGED]
    return []


def _default_run_keys(runs: Sequence[Run], stat: str) -> list[str]:
    rates = [f"throughput_{name}" for name in (stat, "sustained", "median")]
    if any(run.throughput["mean"] and not run.throughput["sustained"] for run in runs):  # a summary has only a mean
        rates.append("throughput_mean")
    return ["phase", "unit", "repeat", "status", "records", "window_start", *rates, "latency_p50_ms", "latency_p99_ms"]


def runs_view(runs: Sequence[Run], settings: Settings, columns: Sequence[str] = ()) -> View:
    source, metrics = flat.of_runs(runs), definitions_of(runs)
    if columns:
        source = source.only(columns)
        figures = [figure_column(key, metrics, of_runs=True) for key in source.figures]
    else:
        figures = _default_columns(source, _default_run_keys(runs, settings.stat), metrics, of_runs=True)
    keys = [column.key for column in figures]
    notes = [
        RowNotes(name, [*run.notes, *_hidden_tail([run], keys)])
        for name, run in zip(row_names(runs), runs, strict=True)
    ]
    caption = f'Throughput and step time of each run, {window_words(settings)}. "from" is the first record that counts.'
    return View(source, _table(source, figures, gathered(notes), caption), notes)


def records_view(runs: Sequence[Run], columns: Sequence[str], *, with_table: bool) -> View:
    """The table holds every row in memory, which CSV has no need of."""
    source = flat.of_records(runs).only(columns) if columns else flat.of_records(runs)
    notes = [RowNotes(name, run.notes) for name, run in zip(row_names(runs), runs, strict=True)]
    if not with_table:
        return View(source, Table([], []), notes)
    if not any(run.records for run in runs):
        raise BenchlogError("these logs have no records, only summaries or crashes. Leave out --records.")
    unnumbered = [footnote._replace(number=None) for footnote in gathered(notes).footnotes]
    figures = [figure_column(key, {}) for key in source.figures]
    return View(source, _table(source, figures, Gathered(unnumbered, []), ""), notes)


def _speedup_keys(configs: Sequence[Config]) -> list[str]:
    keys = ["runs", "throughput_median", "spread", "throughput_per_gpu", "speedup", "speedup_ci95", "efficiency"]
    if len(_baselines(configs)) > 1:
        keys.insert(0, "baseline")
    if len(_scalings(configs)) > 1:
        keys.append("scaling")
    return keys


def _baselines(configs: Sequence[Config]) -> list[str]:
    return list(dict.fromkeys(config.baseline for config in configs if config.baseline))


def _scalings(configs: Sequence[Config]) -> list[str]:
    """None unless it is known for every row that has a speedup."""
    kinds = dict.fromkeys(one.scaling for one in configs if one.base and one.labels != one.base.labels)
    return [] if None in kinds else [f"{kind} scaling" for kind in kinds]


def _figure_keys(configs: Sequence[Config]) -> list[str]:
    keys = ["runs", "throughput_median", "throughput_mean", "spread", *_PERCENTILES, "tflops_per_gpu", "mfu"]
    if all(config.runs < 3 for config in configs):  # the mean of two is their median
        keys.remove("throughput_mean")
    return keys


def _configs_caption(configs: Sequence[Config], settings: Settings, *, speedups: bool) -> str:
    caption = f"{_STAT_WORDS[settings.stat]} throughput {window_words(settings)}"
    caption += ", the median over runs." if any(config.runs > 1 for config in configs) else "."
    if speedups and (baselines := _baselines(configs)):
        scalings = f" ({listing(_scalings(configs))})" if _scalings(configs) else ""
        caption += f" Speedup is over {listing(baselines, conjunction='or')}{scalings}."
    return caption


def _config_notes(configs: Sequence[Config], keys: Sequence[str]) -> list[RowNotes]:
    return [
        RowNotes(name, [*config.all_notes(), *_hidden_tail(config.used, keys)])
        for name, config in zip(row_names(configs), configs, strict=True)
    ]


def _metrics_of(configs: Sequence[Config]) -> dict[str, Metric]:
    return definitions_of(run for config in configs for run in config.members)


def configs_view(configs: Sequence[Config], settings: Settings, columns: Sequence[str] = (), *, speedups: bool) -> View:
    source, metrics = flat.of_configs(configs), _metrics_of(configs)
    if columns:
        source = source.only(columns)
        figures = [figure_column(key, metrics) for key in source.figures]
    else:
        keys = _speedup_keys(configs) if speedups else _figure_keys(configs)
        if all(config.runs == 1 for config in configs):
            keys.remove("runs")
        figures = _default_columns(source, ["phase", "unit", *keys], metrics, of_runs=False)
    notes = _config_notes(configs, [column.key for column in figures])
    caption = _configs_caption(configs, settings, speedups=speedups)
    return View(source, _table(source, figures, gathered(notes), caption), notes)


def pivot_view(
    configs: Sequence[Config], settings: Settings, label: str, columns: Sequence[str] = (), *, speedups: bool
) -> View:
    source, metrics = flat.of_configs(configs), _metrics_of(configs)
    chosen = source.only(columns).figures if columns else []
    keys = chosen or (["throughput_median", "speedup"] if speedups else ["throughput_median"])
    pivoted = pivot(source, label, keys)
    figures = [figure_column(key, metrics) for key in pivoted.flat.figures if key not in pivoted.origins]
    for key, origin in pivoted.origins.items():
        plain = figure_column(origin.figure, metrics)
        title = printable(origin.value) if origin.figure == keys[0] else plain.title
        figures.append(plain._replace(key=key, title=title, is_label=False))
    notes = _config_notes(configs, keys)
    caption = _configs_caption(configs, settings, speedups=speedups)
    if chosen:
        caption += f" Cells show {keys[0]}."
    return View(pivoted.flat, _table(pivoted.flat, figures, gathered(notes, groups=pivoted.sources), caption), notes)


def _with_old_labels(line: Line, row: Change) -> Line:
    """`1 → 2` for each label that the sides differ in."""
    if row.old_labels is None:
        return line
    names = labels.differing([row.old_labels, row.labels])
    changes = {name: f"{row.old_labels.get(name, 'none')} → {row.labels.get(name, 'none')}" for name in names}
    return line._replace(values=line.values | labels.only(changes, line.values))


def tally(verdicts: Sequence[str]) -> str:
    counts = listing(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
    return f"Of {counted(len(verdicts), 'config')}: {counts}."


def changes_view(rows: Sequence[Change], metric: str, *, passed: bool) -> View:
    source = flat.of_changes(rows)
    keys = ["phase", "unit", "old", "new", "change", "ci95", "p_value", "verdict"]
    notes = [RowNotes(name, row.notes) for name, row in zip(row_names(rows), rows, strict=True)]
    caption = (
        f"The gate on {printable(metric)} {'passed' if passed else 'FAILED'}. {tally([row.verdict for row in rows])}"
    )
    table = _table(source, _default_columns(source, keys, {}, of_runs=False), gathered(notes), caption)
    lines = [_with_old_labels(line, row) for line, row in zip(table.lines, rows, strict=True)]
    return View(source, table._replace(lines=lines), notes)


def listing_view(rows: list[Row], caption: str) -> View:
    """A table of plain text."""
    names = list(rows[0])
    columns = [Column(name, name, words, numeric=False) for name in names]
    return View(Flat([], names, rows), Table(columns, [Line(row) for row in rows], caption), [])
