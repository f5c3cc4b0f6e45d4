"""The tables of `compare` and `trend`."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from benchlog import stats
from benchlog.model import labels
from benchlog.model.fleet import Member
from benchlog.model.traits import TIMES_SHOWN, of_unit
from benchlog.model.verdicts import FAILING_VERDICTS, Change, ConfigTrend, geomean_of
from benchlog.render.tables import flat
from benchlog.render.tables.footnotes import RowNotes, gathered
from benchlog.render.tables.points import short_names
from benchlog.render.tables.table import BARS, Line, Table, quantities
from benchlog.render.tables.views import View, default_columns, row_names, table_of
from benchlog.wording import counted, listing, printable

_TIME_KEYS = [metric.name for metric in TIMES_SHOWN]
_SPARKLINE_CHARS = 24
_LEAST_SPARKLINE_RANGE = 0.1

Rows = Sequence[Change | ConfigTrend]
Judged = TypeVar("Judged", bound=Change | ConfigTrend | Member)


class _ShownShift(NamedTuple):
    change: float
    text: str


def passed_or_failed(*, passed: bool, is_blamed: bool) -> str:
    """Words the outcome of a gate. `is_blamed` says whether a row's verdict fails it; if not, only `--strict` can."""
    if passed:
        return "passed"
    return "FAILED" if is_blamed else "FAILED for its warnings, under --strict"


def by_metric(rows: Sequence[Judged]) -> dict[str, list[Judged]]:
    return stats.grouped((row.metric, row) for row in rows)


def configs_in(rows: Rows) -> str:
    """Words how many configs there are. Each has a row for every metric that applies to it."""
    configs: Counter[object] = Counter()
    for own in by_metric(rows).values():
        configs |= Counter((row.phase, *row.labels.items()) for row in own)
    return counted(configs.total(), "config")


def counts_of(rows: Sequence[Change | ConfigTrend | Member]) -> str:
    """Words how many rows have each verdict, for each metric if there are several. What fails comes first."""
    failing_first = sorted(rows, key=lambda row: row.verdict not in FAILING_VERDICTS)
    counts = {
        metric: listing(f"{count:,} {verdict}" for verdict, count in Counter(row.verdict for row in own).items())
        for metric, own in by_metric(failing_first).items()
    }
    return "; ".join(f"{own} in {metric}" if len(counts) > 1 else own for metric, own in counts.items())


def _caption(subject: str, rows: Rows, *, passed: bool) -> str:
    outcome = passed_or_failed(passed=passed, is_blamed=any(row.verdict in FAILING_VERDICTS for row in rows))
    configs = configs_in(rows)
    return printable(f"{subject} {outcome}. Of {configs}: {counts_of(rows)}.")


def _table(shown: flat.Flat, rows: Rows, keys: Sequence[str], notes: list[RowNotes], caption: str) -> Table:
    """Makes a gate's table, with a group for each of several metrics. It shows each threshold that was given."""
    thresholds = {row.threshold for row in rows}
    if len(thresholds) == 1:
        caption += "" if None in thresholds else f" The threshold is {rows[0].threshold:g}%."
    else:
        keys = [*keys[: keys.index("verdict")], "limit", *keys[keys.index("verdict") :]]
        shown = replace(shown, rows=[own | {"limit": row.threshold} for own, row in zip(shown.rows, rows, strict=True)])
    table = table_of(shown, default_columns(shown, keys, {}, of_runs=False), gathered(notes), caption)
    if len(by_metric(rows)) == 1:
        return table
    return table._replace(lines=[line._replace(group=row.metric) for line, row in zip(table.lines, rows, strict=True)])


def _with_old_labels(line: Line, row: Change) -> Line:
    """Shows `1 → 2` for each label that the sides differ in."""
    if row.old_labels is None:
        return line
    names = labels.differing([row.old_labels, row.labels])
    changes = {name: f"{row.old_labels.get(name, 'none')} → {row.labels.get(name, 'none')}" for name in names}
    return line._replace(values=line.values | labels.only(changes, line.values))


def _as_times(unit: str | None, *rates: float | None) -> flat.Row:
    """Shows rates of epochs as their seconds, as in `40.00 → 38.10`."""
    seconds = " → ".join(quantities([1 / rate if rate else None for rate in rates]))
    return {metric.name: seconds if metric == of_unit(unit).shown_as else None for metric in TIMES_SHOWN}


def changes_view(rows: Sequence[Change], *, passed: bool) -> View:
    source = flat.of_changes(rows)
    epoch_times = [_as_times(row.unit, row.old, row.new) for row in rows]
    shown = replace(source, rows=[own | times for own, times in zip(source.rows, epoch_times, strict=True)])
    keys = ["phase", "unit", "old", "new", *_TIME_KEYS, "change", "ci95", "p_value", "verdict"]
    notes = [RowNotes(name, row.notes) for name, row in zip(row_names(rows), rows, strict=True)]
    caption = _caption(f"The gate on {listing(by_metric(rows))}", rows, passed=passed)
    if any(max(row.old_runs, row.new_runs) > 1 for row in rows):
        caption += " Old and new are geometric means of the runs."
    table = _table(shown, rows, keys, notes, caption)
    table = table._replace(lines=[_with_old_labels(line, row) for line, row in zip(table.lines, rows, strict=True)])
    closings = {}
    for group, own in stats.grouped((line.group, row) for line, row in zip(table.lines, rows, strict=True)).items():
        has_several_changes = sum(row.comparable and row.change is not None for row in own) > 1
        if has_several_changes and (geomean := geomean_of(own)) is not None:
            closings[group] = {"name": "geomean", "change": geomean}
    return View(source, table._replace(closings=closings), notes)


def sparkline(values: Sequence[float | None]) -> str:
    """Draws a history in text, at least 10% high so that noise looks flat. A dot is a point without a figure."""
    size = -(-len(values) // _SPARKLINE_CHARS)
    chunks = [values[max(0, stop - size) : stop] for stop in reversed(range(len(values), 0, -size))]
    known_chunks = [[value for value in chunk if value is not None] for chunk in chunks]
    means = [sum(chunk) / len(chunk) if chunk else None for chunk in known_chunks]
    known = [mean for mean in means if mean is not None] or [0.0]
    middle = (min(known) + max(known)) / 2
    height = max(max(known) - min(known), _LEAST_SPARKLINE_RANGE * abs(middle)) or 1
    return "".join("·" if mean is None else BARS[round(((mean - middle) / height + 0.5) * 7)] for mean in means)


def _history(row: ConfigTrend, names: dict[str, str]) -> flat.Row:
    main = row.loss or max(row.shifts, key=lambda shift: abs(shift.change), default=None)
    others = f" (of {len(row.shifts)})" if len(row.shifts) > 1 else ""
    return {
        "history": sparkline(row.values),
        "latest": row.values[-1],
        **_as_times(row.unit, row.values[-1]),
        "main_shift": main and _ShownShift(main.change, f"{main.change:+.1%} at {names[main.point]}{others}"),
    }


def trends_view(rows: Sequence[ConfigTrend], points: Sequence[str], *, passed: bool) -> View:
    source, names = flat.of_trends(rows, points), short_names(points)
    shown = replace(source, rows=[own | _history(row, names) for own, row in zip(source.rows, rows, strict=True)])
    keys = ["phase", "unit", "history", "latest", *_TIME_KEYS, "change", "verdict", "main_shift"]
    notes = [RowNotes(name, row.notes) for name, row in zip(row_names(rows), rows, strict=True)]
    extent = f"{len(points)} points, {names[points[0]]} to {names[points[-1]]}"
    caption = _caption(f"The trend of {listing(by_metric(rows))} over {extent},", rows, passed=passed)
    return View(source, _table(shown, rows, keys, notes, caption), notes)
