"""What each command's table shows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from benchlog.analyze.configs.baselines import Baseline
from benchlog.analyze.configs.ranking import figure_named
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.metric_lookup import definitions_of, known_metrics, metric_named, or_stand_in, stand_ins_among
from benchlog.model.metrics import RUN_TIME, SCORE, THROUGHPUT, TIME_TO_TRAIN, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run
from benchlog.model.traits import TIMES_SHOWN, of_unit
from benchlog.model.verdicts import Change, ConfigTrend
from benchlog.render.tables import captions, flat
from benchlog.render.tables.columns import figure_column, label_column
from benchlog.render.tables.flat import Flat, Row
from benchlog.render.tables.footnotes import Gathered, RowNotes, gathered
from benchlog.render.tables.pivot import pivot, with_geomean
from benchlog.render.tables.shown import as_shown, led_by_scores, shown_metric, with_telling_percentiles
from benchlog.render.tables.table import Column, Line, Table, words
from benchlog.settings import Settings
from benchlog.wording import counted, printable

SCALING_FACTOR = "scaling_factor"
"""The fact by which an MLPerf score differs from the times beside it."""
_PERCENTILES = [f"latency_p{level}_ms" for level in (50, 90, 95, 99)]
_COUNTS = ("runs", "old_runs", "new_runs", "records", "window_start", "window_stop")
_AVERAGED = note("averaged", "Each covers several steps, so the percentiles understate the tail.")


class View(NamedTuple):
    flat: Flat
    """For CSV."""
    table: Table
    notes: list[RowNotes]


def row_names(items: Sequence[Run | Config | Change | ConfigTrend]) -> list[str]:
    telling = {*labels.differing(item.labels for item in items), "topology"}
    return [labels.describe(labels.only(item.labels, telling)) for item in items]


def _with_intervals(row: Row) -> Row:
    bounds = {name: (row.get(f"{name}_low"), row.get(f"{name}_high")) for name in ("speedup_ci95", "ci95")}
    return row | {name: None if None in pair else pair for name, pair in bounds.items()}


def _label_columns(source: Flat) -> list[Column]:
    """Makes the columns of labels. `nodes` and `gpus` get none, since the topology says the same."""
    hidden = ["nodes", "gpus"] if "topology" in source.labels else []
    return [label_column(name) for name in source.labels if name not in hidden]


def table_of(source: Flat, figures: Sequence[Column], notes: Gathered, caption: str) -> Table:
    rows = [_with_intervals(row) for row in source.rows]
    keys = [column.key for column in figures if column.numeric and column.key not in _COUNTS]
    lines = [
        Line(row, notes.marks[index] if notes.marks else (), has_figures=any(row[key] is not None for key in keys))
        for index, row in enumerate(rows)
    ]
    return Table([*_label_columns(source), *figures], lines, caption, notes.footnotes)


def default_columns(source: Flat, keys: Sequence[str], metrics: Mapping[str, Metric], *, of_runs: bool) -> list[Column]:
    """Makes columns that are left out where they have no value. The phase of training is left out too."""
    if not flat.shows_phase(source.rows):
        keys = [key for key in keys if key != "phase"]
    always_shown = ["throughput_median"] if all(row["unit"] or not row["phase"] for row in source.rows) else []
    columns = (figure_column(key, metrics, of_runs=of_runs) for key in dict.fromkeys(keys))
    return [column._replace(optional=of_runs or column.key not in always_shown) for column in columns]


def _hidden_tail(runs: Sequence[Run], keys: Sequence[str]) -> list[Note]:
    shows_percentiles = any(key.startswith("latency_p") for key in keys)
    of_steps = [run for run in runs if of_unit(run.unit).times_steps]
    if shows_percentiles and any(run.averaged and run.latency_ms["p50"] is not None for run in of_steps):
        return [_AVERAGED]
    return []


def _default_run_keys(runs: Sequence[Run], stat: str) -> list[str]:
    rates = [f"throughput_{name}" for name in (stat, "sustained", "median")]
    if any(run.throughput["mean"] and not run.throughput["sustained"] for run in runs):  # a summary has only a mean
        rates.append("throughput_mean")
    window = ["records", "window_start"] if any(run.window.records for run in runs) else []
    metrics = [key for key in own_keys(runs) if any(key in run.metrics for run in runs)]
    return ["phase", "unit", "repeat", "status", *window, *rates, *metrics, "latency_p50_ms", "latency_p99_ms"]


def _failures_view(runs: Sequence[Run]) -> View:
    source = flat.of_runs(runs)
    figures = default_columns(source, ["repeat", "cause", "failed_at"], {}, of_runs=True)
    notes = [RowNotes(name, run.notes) for name, run in zip(row_names(runs), runs, strict=True)]
    return View(source, table_of(source, figures, Gathered([], []), f"{counted(len(runs), 'run')} failed."), notes)


def runs_view(runs: Sequence[Run], settings: Settings, columns: Sequence[str] = ()) -> View:
    if not columns and settings.where.get("status") == ["failed"]:
        return _failures_view(runs)
    source, metrics = flat.of_runs(runs), definitions_of(runs)
    if columns:
        source = shown = source.only(columns)
        figures = [figure_column(key, metrics, of_runs=True) for key in source.figures]
    else:
        runs = [with_telling_percentiles(run, [run]) for run in runs]
        shown = flat.of_runs(runs)
        figures = default_columns(shown, _default_run_keys(runs, settings.stat), metrics, of_runs=True)
    keys = [column.key for column in figures]
    notes = [
        RowNotes(name, [*run.notes, *_hidden_tail([run], keys)])
        for name, run in zip(row_names(runs), runs, strict=True)
    ]
    return View(source, table_of(shown, figures, gathered(notes), captions.of_runs(runs, settings)), notes)


def records_view(runs: Sequence[Run], columns: Sequence[str], *, with_table: bool) -> View:
    """Makes the view of `--records`. CSV needs no table, which would hold every row in memory."""
    source = flat.of_records(runs).only(columns) if columns else flat.of_records(runs)
    notes = [RowNotes(name, run.notes) for name, run in zip(row_names(runs), runs, strict=True)]
    if not with_table:
        return View(source, Table([], []), notes)
    if not any(run.records for run in runs):
        raise BenchlogError("these logs have no records, only summaries or crashes. Leave out --records.")
    unnumbered = [replace(footnote, number=None) for footnote in gathered(notes).footnotes]
    figures = [figure_column(key, {}) for key in source.figures]
    return View(source, table_of(source, figures, Gathered(unnumbered, []), ""), notes)


def _speedup_keys(configs: Sequence[Config], metric: Metric) -> list[str]:
    figures = [key_of(metric)]
    if metric == THROUGHPUT:
        figures += [*(time.name for time in (*stand_ins_among(configs), *TIMES_SHOWN)), "spread", "throughput_per_gpu"]
    keys = ["runs", *figures, "speedup", "speedup_ci95", "efficiency"]
    if len(captions.baselines(configs)) > 1:
        keys.insert(0, "baseline")
    if len(captions.scalings(configs)) > 1:
        keys.append("scaling")
    return keys


def key_of(metric: Metric) -> str:
    return "throughput_median" if metric == THROUGHPUT else metric.name


def own_keys(runs: Sequence[Run]) -> list[str]:
    """The keys of the metrics that ask for a column. A count of failures has one where there are any."""
    metrics = definitions_of(runs)
    keys = sorted((name for name, metric in metrics.items() if metric.column), key=lambda name: metrics[name].column)
    return [*keys, "failed"] if any(run.metrics.get("failed") for run in runs) else keys


def _figure_keys(configs: Sequence[Config]) -> list[str]:
    keys = ["runs", "throughput_median", "throughput_mean", "spread"]
    if all(config.runs < 3 for config in configs):  # the mean of two is their median
        keys.remove("throughput_mean")
    keys += [metric.name for metric in stand_ins_among(configs)]
    keys += own_keys([run for config in configs for run in config.members])
    if not all(config.traits.has_load for config in configs if config.runs):
        keys += _PERCENTILES
    return [*keys, "tflops_per_gpu", "mfu"]


def choosing_keys(configs: Sequence[Config], settings: Settings) -> list[str]:
    """The figures that configs are sorted or limited by."""
    names = [*filter(None, [settings.ranks_by]), *(bound.name for bound in settings.bounds())]
    return [key_of(figure_named(name, configs, "--metric")) for name in names]


def asked_keys(configs: Sequence[Config], settings: Settings) -> list[str]:
    """The figures that the options name."""
    main = key_of(figure_named(settings.metric, configs, "--metric"))
    return [*(f"throughput_per_{name}" for name in settings.per), main, *choosing_keys(configs, settings)]


def _config_notes(configs: Sequence[Config], keys: Sequence[str]) -> list[RowNotes]:
    shows_speedups = "speedup" in keys or "efficiency" in keys
    rows = []
    for name, config in zip(row_names(configs), configs, strict=True):
        notes = [
            one for one in config.all_notes() if shows_speedups or one.code not in ("doubtful-baseline", "equal-work")
        ]
        rows.append(RowNotes(name, [*notes, *_hidden_tail(config.used, keys)]))
    return rows


def _contest(config: Config) -> str:
    return labels.describe(labels.only(config.labels, ("model", "scenario"))) if config.traits.has_scenarios else ""


def default_view(
    configs: Sequence[Config],
    keys: Sequence[str],
    caption: str,
    *,
    is_ranked: bool = False,
    without: Sequence[str] = (),
) -> View:
    """A view with those columns that have something to say. `without` has codes of notes to leave out."""
    source = flat.of_configs(configs)
    keys = [key for key in keys if key in source.figures or key == "speedup_ci95"]
    if SCORE.name in keys and TIME_TO_TRAIN.name in keys:
        keys.insert(keys.index(TIME_TO_TRAIN.name) + 1, SCALING_FACTOR)
        factors = [{SCALING_FACTOR: config.members[0].facts.get(SCALING_FACTOR)} for config in configs]
        source = replace(source, rows=[row | factor for row, factor in zip(source.rows, factors, strict=True)])
    if all(config.runs <= 1 for config in configs):
        keys = [key for key in keys if key != "runs"]
    if len({config.scope for config in configs if config.scope}) > 1:
        keys = ["scope", *keys]
    figures = default_columns(source, ["phase", "unit", *keys], known_metrics(configs), of_runs=False)
    if not any(key.startswith(THROUGHPUT.name) and any(row[key] for row in source.rows) for key in keys):
        figures = [column for column in figures if column.key != "unit" or RUN_TIME.name not in keys]
    notes = _config_notes(configs, [column.key for column in figures])
    notes = [replace(row, notes=[one for one in row.notes if one.code not in without]) for row in notes]
    table = table_of(source, figures, gathered(notes), caption)
    if is_ranked:
        labelled = [one._replace(is_label=one.is_label or one.key == "topology") for one in table.columns]
        table = table._replace(columns=labelled)
    else:
        lines = (line._replace(contest=_contest(config)) for line, config in zip(table.lines, configs, strict=True))
        table = table._replace(lines=list(lines))
    return View(source, table, notes)


def configs_view(configs: Sequence[Config], settings: Settings, columns: Sequence[str] = (), *, speedups: bool) -> View:
    view = _shown_view(as_shown(configs, settings), settings, columns, speedups=speedups)
    source = flat.of_configs(configs)
    return view._replace(flat=source.only(columns) if columns else source)


def _shown_view(configs: Sequence[Config], settings: Settings, columns: Sequence[str], *, speedups: bool) -> View:
    configs = led_by_scores(configs, [*asked_keys(configs, settings), *columns])
    caption = captions.of_configs(configs, settings, speedups=speedups)
    if not columns:
        metric = metric_named(settings.metric, configs, "--metric")
        keys = _speedup_keys(configs, metric) if speedups else _figure_keys(configs)
        asked = asked_keys(configs, settings)
        if not set(asked) & set(_PERCENTILES):
            configs = [with_telling_percentiles(config, config.used) for config in configs]
        if shown_metric(metric, configs) == RUN_TIME and not settings.ranks_by:  # nobody thinks in runs a second
            keys = [key for key in keys if key not in ("throughput_median", "throughput_mean")]
            asked = [key for key in asked if key != "throughput_median"]
        return default_view(configs, [*keys, *asked], caption, is_ranked=bool(settings.ranks_by))
    source = flat.of_configs(configs).only(columns)
    metrics = known_metrics(configs)
    shows_a_rate = any(key.startswith(THROUGHPUT.name) for key in source.figures)
    keys = ["unit", *source.figures] if shows_a_rate and "unit" not in source.figures else source.figures
    figures = [figure_column(key, metrics) for key in keys]
    notes = _config_notes(configs, source.figures)
    return View(source, table_of(source, figures, gathered(notes), caption), notes)


def _with_stand_ins(source: Flat, configs: Sequence[Config], metric: Metric) -> Flat:
    """Fills a pivot's one figure with the latency of each config that goes by one."""
    rows = []
    for row, config in zip(source.rows, configs, strict=True):
        own = or_stand_in(metric, [config])
        rows.append(row if own == metric else row | {key_of(metric): config.value(own.name), "unit": own.unit})
    return replace(source, rows=rows)


def pivot_view(
    configs: Sequence[Config], settings: Settings, label: str, columns: Sequence[str] = (), *, speedups: bool
) -> View:
    configs = led_by_scores(configs, [*asked_keys(configs, settings), *columns])
    if label in labels.TOPOLOGY:
        configs = [replace(config, labels=config.series_labels) for config in as_shown(configs, settings)]
    source, metrics = flat.of_configs(configs), known_metrics(configs)
    metric = shown_metric(metric_named(settings.metric, configs, "--metric"), configs)
    chosen = source.only(columns).figures if columns else []
    keys = chosen or ([key_of(metric), "speedup"] if speedups else [key_of(metric)])
    may_follow = settings.descriptive_labels
    if configs and all(label in config.traits.size_labels for config in configs):
        may_follow += configs[0].traits.size_labels
    pivoted = pivot(source if chosen else _with_stand_ins(source, configs, metric), label, keys, may_follow)
    caption = captions.of_configs(configs, settings, speedups=speedups)
    if chosen or metric != THROUGHPUT:
        caption += f" Cells show {keys[0]}."
    baseline = Baseline(settings)
    # Across sizes, or across the baseline's own label, the columns are no samples of one speedup.
    if "speedup" in chosen and label not in (*labels.TOPOLOGY, *baseline.names) and not baseline.scales:
        sound = [one if one.rests_on_ok_runs("speedup") else replace(one, speedup=None) for one in configs]
        pivoted, shared = with_geomean(pivoted, pivot(flat.of_configs(sound), label, keys, may_follow), "speedup")
        if shared * len(keys) < len(pivoted.origins):
            caption += f" The geomean is over the {counted(shared, 'column')} that every row has."
    shown_keys = [key for key in pivoted.flat.figures if key != "phase" or flat.shows_phase(source.rows)]
    figures = [figure_column(key, metrics) for key in shown_keys]
    for index, key in enumerate(shown_keys):
        if origin := pivoted.origins.get(key):
            plain = figure_column(origin.figure, metrics)
            title = printable(origin.value) if origin.figure == keys[0] else plain.title
            figures[index] = plain._replace(key=key, title=title, is_label=False)
    notes = _config_notes(configs, keys)
    return View(pivoted.flat, table_of(pivoted.flat, figures, gathered(notes, groups=pivoted.sources), caption), notes)


def listing_view(rows: list[Row], caption: str) -> View:
    """A table of plain text."""
    names = list(rows[0])
    columns = [Column(name, name, words, numeric=False) for name in names]
    return View(Flat([], names, rows), Table(columns, [Line(row) for row in rows], caption), [])
