"""What each command's table shows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from benchlog import labels
from benchlog.errors import BenchlogError, counted, listing, printable
from benchlog.model import Change, Config, Note, Run
from benchlog.render import flat
from benchlog.render.flat import Flat
from benchlog.render.footnotes import Notes, gathered
from benchlog.render.pivot import pivot
from benchlog.render.table import Cells, Column, Line, Table, each, quantities, words
from benchlog.settings import Settings

_whole = each("{:,}".format)
_LATENCIES = [f"latency_p{level}_ms" for level in (50, 90, 95, 99)]
_FIGURES: dict[str, tuple[str, Cells]] = {
    **{f"throughput_{name}": (name, quantities) for name in ("sustained", "mean", "median", "trimmed", "min", "max")},
    **{f"latency_{name}_ms": (f"{name} ms", quantities) for name in ("mean", "p50", "p90", "p95", "p99", "max")},
    **{
        name: (name.replace("_", " "), _whole) for name in ("runs", "records", "record", "step", "old_runs", "new_runs")
    },
    **{name: (name.replace("_", " "), quantities) for name in ("old", "new", "throughput", "latency_ms")},
    "window_start": ("from", _whole),
    "window_stop": ("to", _whole),
    "throughput_stdev": ("stdev", quantities),
    "throughput_per_gpu": ("per GPU", quantities),
    "tflops_per_gpu": ("TFLOP/s", each("{:,.1f}".format)),
    "spread": ("±", each("{:.1%}".format)),
    "mfu": ("MFU", each("{:.1%}".format)),
    "efficiency": ("efficiency", each("{:.0%}".format)),
    "speedup": ("speedup", each("{:,.2f}×".format)),
    "speedup_ci95": ("95% interval", each(lambda pair: f"{pair[0]:,.2f}–{pair[1]:,.2f}")),
    "speedup_ci95_low": ("95% low", each("{:,.2f}".format)),
    "speedup_ci95_high": ("95% high", each("{:,.2f}".format)),
    "change": ("change", each("{:+.1%}".format)),
    "ci95": ("95% interval", each(lambda pair: f"{pair[0]:+.1%} to {pair[1]:+.1%}")),
    "p_value": ("p", each(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}")),
}
_SAID_ONCE = ("unit", "phase", "stat", "format", "scope", "basis", "baseline", "path")
_AVERAGED = Note("Averaged records", "info", "Each covers several steps, so the percentiles understate the tail.")


class View(NamedTuple):
    flat: Flat
    """For CSV."""
    table: Table
    notes: Notes


def _column(key: str, is_label: bool) -> Column:
    if key in _FIGURES and not is_label:
        return Column(key, *_FIGURES[key])
    movable = (is_label and key != "topology") or key in _SAID_ONCE
    return Column(key, printable(labels.spoken(key)), words, numeric=False, is_label=movable, optional=is_label)


def _row_names(items: Sequence[Run | Config | Change]) -> list[str]:
    varying = {*labels.differing(item.labels for item in items), "topology"}
    return [labels.describe({k: v for k, v in item.labels.items() if k in varying}) for item in items]


def _table(source: Flat, figures: Sequence[Column], notes: Notes, caption: str, chosen: bool = False) -> Table:
    """Unless the user has `chosen` the columns, those without a value are left out, as are `nodes` and `gpus`."""
    rows = [dict(row) for row in source.rows]
    for row in rows:
        for name in ("speedup_ci95", "ci95"):
            row[name] = None if row.get(f"{name}_low") is None else (row[f"{name}_low"], row[f"{name}_high"])
    names = [name for name in source.labels if not (name in ("nodes", "gpus") and "topology" in source.labels)]
    if not chosen:
        figures = [one._replace(optional=one.key not in ("throughput_median", "speedup")) for one in figures]
        figures = [one for one in figures if one.key != "phase" or any(row["phase"] == "eval" for row in rows)]
    footnotes, marks = gathered(notes)
    lines = [Line(row, marks[index] if marks else ()) for index, row in enumerate(rows)]
    return Table([*(_column(name, True) for name in names), *figures], lines, caption, footnotes)


def _view(source: Flat, defaults: Sequence[str], columns: Sequence[str], notes: Notes, caption: str) -> View:
    source = source.only(columns) if columns else source
    figures = [_column(key, False) for key in (source.figures if columns else defaults)]
    return View(source, _table(source, figures, notes, caption, chosen=bool(columns)), notes)


def _window(settings: Settings) -> str:
    cut = settings.cut_for()
    ruled = any(rule.keys() - {"match", "labels"} for rule in settings.runs)
    text = "after automatic warm-up" if str(cut) == "--warmup auto" else f"with {cut}"
    return text + " or a [[runs]] window" * ruled + ", as logged" * settings.as_logged


def _shows_latency(keys: Sequence[str]) -> bool:
    return any(key.startswith("latency_p") for key in keys)


def _hides_tail(runs: Sequence[Run]) -> list[Note]:
    return [_AVERAGED] * any(run.averaged and run.latency_ms["p50"] is not None for run in runs)


def runs_view(runs: Sequence[Run], settings: Settings, columns: Sequence[str] = ()) -> View:
    rates = dict.fromkeys(f"throughput_{name}" for name in (settings.stat, "sustained", "median"))
    defaults = ["phase", "unit", "repeat", "status", "records", "window_start", *rates, _LATENCIES[0], _LATENCIES[-1]]
    if any(run.figure("mean") and not run.throughput["sustained"] for run in runs):  # a summary has only a mean
        defaults.insert(-2, "throughput_mean")
    notes: Notes = [
        (name, [*run.notes, *_hides_tail([run] * _shows_latency(columns or defaults))])
        for name, run in zip(_row_names(runs), runs, strict=True)
    ]
    caption = f"Throughput and step time of each run, {_window(settings)}. " + '"from" is the first record that counts.'
    return _view(flat.of_runs(runs), list(dict.fromkeys(defaults)), columns, notes, caption)


def records_view(runs: Sequence[Run], columns: Sequence[str], with_table: bool) -> View:
    """The table holds every row in memory, which CSV has no need of."""
    source = flat.of_records(runs).only(columns) if columns else flat.of_records(runs)
    notes: Notes = list(zip(_row_names(runs), (run.notes for run in runs), strict=True))
    if not with_table:
        return View(source, Table([], []), notes)
    if not any(run.records for run in runs):
        raise BenchlogError("these logs have no records, only summaries or crashes. Leave out --records.")
    table = _table(source, [_column(key, False) for key in source.figures], [], "")
    return View(source, table._replace(footnotes=[one._replace(number=None) for one in gathered(notes)[0]]), notes)


def _pivoted(source: Flat, label: str, figures: Sequence[str], notes: Notes, caption: str) -> View:
    pivoted = pivot(source, label, figures)
    merged: Notes = [(notes[group[0]][0], [n for index in group for n in notes[index][1]]) for group in pivoted.sources]
    columns = [_column(key, False) for key in pivoted.flat.figures if key not in pivoted.origins]
    for key, (value, figure) in pivoted.origins.items():
        plain = _column(figure, False)
        title = printable(value) if figure == figures[0] else plain.title
        columns.append(plain._replace(key=key, title=title, is_label=False))
    table = _table(pivoted.flat, columns, merged, caption, chosen=True)
    # The cases keep the name of their own config, which the row alone no longer gives.
    cases = {own.title: own for own in gathered(notes)[0]}
    footnotes = [cases[own.title]._replace(number=own.number) for own in table.footnotes]
    return View(pivoted.flat, table._replace(footnotes=footnotes), notes)


def configs_view(
    configs: Sequence[Config], settings: Settings, speedups: bool, columns: Sequence[str] = (), by: str | None = None
) -> View:
    """`by` is the label to pivot on."""
    caption = f"{settings.stat.capitalize()} throughput {_window(settings)}"
    baselines = list(dict.fromkeys(config.baseline for config in configs if config.baseline))
    if speedups:
        defaults = ["throughput_median", "spread", "throughput_per_gpu", "speedup", "speedup_ci95", "efficiency"]
        defaults = ["baseline"] * (len(baselines) > 1) + ["runs", *defaults]
        scaled = dict.fromkeys(one.scaling for one in configs if one.base and one.labels != one.base.labels)
        kinds = [] if None in scaled else [f"{kind} scaling" for kind in scaled]
        defaults += ["scaling"] * (len(kinds) > 1)
        against = f" Speedup is over {listing(baselines).replace(' and ', ' or ')}" if baselines else ""
        caption += f", the median over runs.{against}{f' ({listing(kinds)})' * bool(kinds)}{'.' * bool(against)}"
    else:
        defaults = ["runs", "throughput_mean", "throughput_median", "spread", *_LATENCIES, "tflops_per_gpu", "mfu"]
        caption += ", the median over runs." if by else ". Mean and median are over the runs of a row."
    source = flat.of_configs(configs)
    figures = source.only(columns).figures if columns else []
    figures = figures or (["throughput_median", *["speedup"] * speedups] if by else [] if columns else defaults)
    notes: Notes = [
        (name, [*config.all_notes(), *_hides_tail(config.used if _shows_latency(figures) else ())])
        for name, config in zip(_row_names(configs), configs, strict=True)
    ]
    if by:
        shown = f" Cells show {figures[0]}." if columns else ""
        return _pivoted(source, by, figures, notes, caption + shown)
    return _view(source, ["phase", "unit", *defaults], columns, notes, caption)


def changes_view(rows: Sequence[Change], metric: str, passed: bool) -> View:
    tally = listing(f"{count} {verdict}" for verdict, count in Counter(row.verdict for row in rows).most_common())
    caption = f"The gate on {metric} {'passed' if passed else 'FAILED'}. Of {counted(len(rows), 'config')}: {tally}."
    notes: Notes = list(zip(_row_names(rows), (row.notes for row in rows), strict=True))
    defaults = ["phase", "unit", "old", "new", "change", "ci95", "p_value", "verdict"]
    return _view(flat.of_changes(rows), defaults, (), notes, caption)


def listing_view(rows: list[flat.Row], caption: str) -> View:
    """A table of plain text."""
    names = list(rows[0])
    columns = [Column(name, name, words, numeric=False) for name in names]
    return View(Flat([], names, rows), Table(columns, [Line(row) for row in rows], caption), [])
