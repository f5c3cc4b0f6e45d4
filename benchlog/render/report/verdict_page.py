"""The pages of `compare` and `trend`."""

from collections.abc import Iterator, Sequence

from benchlog.model import labels
from benchlog.model.results import FAILING_VERDICTS, Change, ConfigTrend
from benchlog.render.plots.histories import histories
from benchlog.render.report import charts, summary
from benchlog.render.report.page import Detail, Finding, Page, Recipe, html, row_anchor, sections_of
from benchlog.render.report.pictures import pictures_of
from benchlog.render.tables.names import names_of
from benchlog.render.tables.table import quantities
from benchlog.render.tables.views import View
from benchlog.wording import counted, joined, listing

_MAIN_KEYS = ("change", "verdict")
_MOST_SHIFTS_NAMED = 10
_COMPARE_METHOD = (
    "Each side's figure is the geometric mean of its runs.",
    "A change counts where it is beyond the threshold and beyond the noise between runs, which the configs share.",
    "The gate fails on a config that regressed, failed or is missing.",
)
_TREND_METHOD = (
    "Each history is split into levels where it shifts by more than its noise.",
    "The latest level is judged against the first, and against the best that lasted three points.",
    "The gate fails on a config that regressed, or that failed or is missing at the last point.",
)

Rows = Sequence[Change | ConfigTrend]


def _findings(view: View, rows: Rows, *, passed: bool) -> Iterator[Finding]:
    _, names = names_of([row.labels for row in rows])
    failing = [index for index, row in enumerate(rows) if row.verdict in FAILING_VERDICTS]
    yield Finding("Verdict", view.table.caption.removesuffix("."), is_bad=not passed)
    for verdict in ("regressed", "improved"):
        if changed := [index for index, row in enumerate(rows) if row.verdict == verdict and row.change]:
            index = max(changed, key=lambda index: abs(rows[index].change or 0))
            text = joined(", in ", f"{rows[index].change:+.1%}", names[index])
            lead = "Worst" if verdict == "regressed" else "Best"
            yield Finding(lead, text, row_anchor(index), is_bad=verdict == "regressed")
    if lost := [index for index in failing if rows[index].verdict != "regressed"]:
        text = listing((joined(" ", names[index], f"({rows[index].verdict})") for index in lost), 3)
        yield Finding("Lost", text, row_anchor(lost[0]), is_bad=True)
    if view.table.closing:
        yield Finding("Overall", f"The geometric mean of the changes is {view.table.closing['change']:+.1%}")
    yield summary.doubts([line.marks for line in view.table.lines], view.table.footnotes)


def _page(what: str, view: View, rows: Rows, details: Sequence[Detail], recipe: Recipe, *, passed: bool) -> Page:
    shared, _ = names_of([row.labels for row in rows])
    outcome = "passed" if passed else "failed"
    title = f"{what} of {shared[:80] or counted(len(rows), 'config')}: {outcome}"
    findings = list(_findings(view, rows, passed=passed))
    return Page(title, findings, sections_of(view.table, details), _MAIN_KEYS, view.table, recipe)


def _of_change(row: Change) -> Detail:
    old, new = quantities([row.old, row.new])
    sides = [["side", "figure", "runs"], ["old", old, str(row.old_runs)], ["new", new, str(row.new_runs)]]
    return Detail(labels.describe(row.labels), sides, notes=row.notes, is_bad=row.verdict in FAILING_VERDICTS)


def of_changes(view: View, rows: Sequence[Change], recipe: Recipe, *, passed: bool) -> str:
    page = _page("Comparison", view, rows, list(map(_of_change, rows)), recipe, passed=passed)
    return html(page._replace(method=_COMPARE_METHOD))


def _of_trend(row: ConfigTrend) -> Detail:
    shifts = listing((f"{shift.change:+.1%} at {shift.point}" for shift in row.shifts), _MOST_SHIFTS_NAMED)
    chart, caption = charts.history(row.values)
    facts = joined(": ", labels.describe(row.labels), shifts or "no shift")
    return Detail(facts, chart=chart, chart_caption=caption, notes=row.notes, is_bad=row.verdict in FAILING_VERDICTS)


def of_trends(
    view: View, rows: Sequence[ConfigTrend], points: Sequence[str], metric: str, recipe: Recipe, *, passed: bool
) -> str:
    picture = pictures_of(histories(rows, points, metric))
    page = _page("Trend", view, rows, list(map(_of_trend, rows)), recipe, passed=passed)
    return html(page._replace(pictures=[picture], method=_TREND_METHOD))
