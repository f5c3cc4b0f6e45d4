"""The report of results."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog.analyze.verdicts.sides import identity
from benchlog.model import labels
from benchlog.model.metric_lookup import known_metrics, metric_named
from benchlog.model.metrics import PER_GPU, SCORE, THROUGHPUT, TIME_TO_TRAIN
from benchlog.model.results import Config, Run
from benchlog.model.skipping import Skipped
from benchlog.model.traits import TIMES_SHOWN, of_unit
from benchlog.render.plots.kinds import plots_of_a_page
from benchlog.render.plots.tags import tag_of
from benchlog.render.report import charts, summary
from benchlog.render.report.page import Page, Recipe, html
from benchlog.render.report.pictures import pictures_of
from benchlog.render.report.sections import Choice, Detail, figure_name, sections_of
from benchlog.render.report.series import series_plots
from benchlog.render.tables import captions, views
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.footnotes import Footnote, RowNotes, gathered
from benchlog.render.tables.shown import as_shown, led_by_scores, shown_metric, with_telling_percentiles
from benchlog.render.tables.table import quantities
from benchlog.settings import Settings
from benchlog.wording import joined

_POINTS_ON_A_PAGE = 150_000
_MOST_RUNS_LISTED = 20
_STATS = {
    "sustained": "its sustained throughput: the work in the window over the time that it took",
    "mean": "the mean of the rates in its window",
    "median": "the middle rate in its window",
    "trimmed": "the mean rate in its window, without the highest and the lowest records",
}


def _number(value: float | None) -> str:
    return quantities([value])[0]


def _runs(runs: Sequence[Run], stat: str) -> list[list[str]]:
    rate = next((run.unit for run in runs if run.unit), None) or "throughput"
    times = (*TIMES_SHOWN, TIME_TO_TRAIN)
    rows = [["run", "status", rate, "p50 ms", *(time.heading for time in times), "checked by"]]
    for run in runs[:_MOST_RUNS_LISTED]:
        step_ms = run.latency_ms["p50"] if of_unit(run.unit).times_steps else None
        figures = (run.figure(stat), step_ms, *(run.metrics.get(time.name) for time in times))
        rows.append([run.path, run.status, *map(_number, figures), ", ".join(run.checked_by) or "–"])
    filled = [index for index in range(len(rows[0])) if any(row[index] != "–" for row in rows[1:])]
    table = [[row[index] for index in filled] for row in rows]
    if len(runs) > _MOST_RUNS_LISTED:
        table.append([f"and {len(runs) - _MOST_RUNS_LISTED} more"])
    return table


def _detail(config: Config, series: charts.Bars | None, buckets: int, without: Sequence[str]) -> Detail:
    of_listed_runs = (note for run in config.members[:_MOST_RUNS_LISTED] for note in run.notes)
    notes = dict.fromkeys([*config.notes, *of_listed_runs, *(note for note in config.all_notes() if note.is_warning)])
    return Detail(
        labels=config.shown_labels,
        facts=labels.describe(config.shown_labels),
        runs=_runs(config.members, config.stat),
        series=series,
        chart=charts.timeline(config.members, buckets) or charts.bandwidths(config.curve),
        notes=[note for note in notes if note.code not in without],
        is_bad=not config.runs,
        is_doubtful=bool(summary.doubts_of_row(config.all_notes())),
        tag=tag_of(config),
    )


def _with_system(config: Config) -> Config:
    """Names the system of an MLPerf result, which is a label only where it tells two results apart."""
    submitted = (run for run in config.members if run.traits.is_scored or run.traits.has_scenarios)
    systems = {str(run.facts["system"]) for run in submitted if "system" in run.facts}
    if len(systems) != 1:
        return config
    named = labels.completed({"system": systems.pop()} | config.labels)
    return replace(config, labels=named, base=config.base and _with_system(config.base))


def _keys(configs: Sequence[Config], settings: Settings) -> list[str]:
    own = views.own_keys([run for config in configs for run in config.members])
    latencies = [] if all(config.traits.has_load for config in configs) else ["latency_p50_ms", "latency_p99_ms"]
    speedups = ["speedup", "efficiency"] if any(config.speedup for config in configs) else []
    asked = views.asked_keys(configs, settings)
    return [*asked, "throughput_median", "spread", *own, *speedups, *latencies, "tflops_per_gpu", "mfu", "runs"]


def _choice(configs: Sequence[Config], settings: Settings) -> Choice:
    metrics = known_metrics(configs)
    main = views.key_of(shown_metric(metric_named(settings.metric, configs, "--metric"), configs))
    main_keys = [
        main,
        *views.choosing_keys(configs, settings),
        SCORE.name,
        "speedup",
        "ttft_p99_ms",
        TIME_TO_TRAIN.name,
    ]
    of_speedups = ["speedup", "speedup_ci95", "efficiency", "baseline", "scaling"]
    keys = [main, "throughput_median", "spread", PER_GPU.name, *of_speedups, *metrics, views.SCALING_FACTOR, "runs"]
    listed = [figure_column(key, metrics) for key in keys if key != THROUGHPUT.name]
    return Choice(main_keys, listed, metrics)


def _method(configs: Sequence[Config], settings: Settings) -> list[str]:
    method = ["A config is the runs with equal labels. Failed and short runs are left out where others remain."]
    if any(run.window.records for config in configs for run in config.members):
        method.append(
            f"A run stands for {_STATS[settings.stat]}. The window is taken {captions.window_words(settings)}."
        )
        if settings.cut_for().is_automatic:
            method.append(
                "Warm-up ends where step times first stay near the middle step time of the run's second half."
            )
    return method


def _warnings_left_out(shown: Sequence[Config], everything: Sequence[Config]) -> list[Footnote]:
    """Gathers the warnings that the summary counts and that no row has, each with the name of its config."""
    in_rows = {(identity(config.members[0]), note) for config in shown for note in config.all_notes()}
    cases = [
        RowNotes(name, [replace(note, seen=joined(": ", note.file and name, note.finding))])
        for name, config in zip(views.row_names(everything), everything, strict=True)
        for note in summary.doubts_of_row(config.all_notes())
        if (identity(config.members[0]), note) not in in_rows
    ]
    return [replace(footnote.in_full(), number=None) for footnote in gathered(cases).footnotes]


def of_configs(configs: Sequence[Config], cuts: summary.Cuts, skipped: Sequence[Skipped], recipe: Recipe) -> str:
    settings = recipe.settings
    ordered = led_by_scores(as_shown(configs, settings), views.asked_keys(configs, settings))
    ordered = [_with_system(with_telling_percentiles(config, config.used)) for config in ordered]
    cuts = summary.Cuts(*([_with_system(config) for config in as_shown(own, settings)] for own in cuts))
    caption = captions.of_configs(ordered, settings, speedups=True)
    without = () if any(config.speedup for config in configs) else ("no-baseline",)
    view = views.default_view(ordered, _keys(ordered, settings), caption, without=without)
    table = view.table._replace(columns=[column._replace(optional=True) for column in view.table.columns])
    buckets = max(10, min(150, _POINTS_ON_A_PAGE // (2 * charts.MOST_RUNS * len(configs))))
    in_series = zip(ordered, series_plots(ordered, settings), strict=True)
    details = [_detail(config, series, buckets, without) for config, series in in_series]
    page = Page(
        title=summary.title_of([*ordered, *cuts.below_top]),
        findings=summary.findings(ordered, cuts, settings),
        sections=sections_of(table, details, _choice(configs, settings)),
        table=table,
        recipe=recipe,
        asked=list(map(figure_name, views.choosing_keys(configs, settings))),
        pictures=list(map(pictures_of, plots_of_a_page(configs, settings))),
        method=_method(configs, settings),
        warnings_left_out=_warnings_left_out(ordered, cuts.everything),
        skipped=skipped,
    )
    return html(page)
