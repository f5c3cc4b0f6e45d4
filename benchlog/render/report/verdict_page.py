"""The pages of `compare` and `trend`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.verdicts.gate import SINGLE_RUN_THRESHOLD, THRESHOLD
from benchlog.model import labels
from benchlog.model.verdicts import FAILING_VERDICTS, Change, ConfigTrend
from benchlog.render.plots.histories import histories
from benchlog.render.plots.tags import tag_of
from benchlog.render.report import charts, summary
from benchlog.render.report.page import Finding, Page, Recipe, html
from benchlog.render.report.pictures import pictures_of
from benchlog.render.report.sections import Choice, Detail, row_anchor, sections_of
from benchlog.render.tables.footnotes import doubt_in_words
from benchlog.render.tables.names import names_of
from benchlog.render.tables.points import short_names
from benchlog.render.tables.verdicts import Rows, by_metric, configs_in
from benchlog.render.tables.views import View
from benchlog.wording import counted, joined, listing

_MAIN_KEYS = ("change", "verdict", "latest", "old", "new")
_LOST = ("missing", "failed")
_LONGEST_SUBJECT = 80
_MOST_SHIFTS_NAMED = 10
_ON_HIDDEN_LOSSES = (
    "With no --metric, so does a slower load-bound server, and a collective that lost much at large messages."
)
_COMPARE_METHOD = (
    "Each side's figure is the geometric mean of its runs.",
    "A change counts where it is beyond the threshold and beyond the noise between runs, which the configs share.",
    "The gate fails on a config that regressed, failed or is missing.",
    _ON_HIDDEN_LOSSES,
)
_TREND_METHOD = (
    "Each history is split into levels where it shifts by more than its noise.",
    "The latest level is judged against the first, and against the best that lasted three points.",
    "The gate fails on a config that regressed, or that failed or is missing at the last point.",
    _ON_HIDDEN_LOSSES,
)


class Gate(NamedTuple):
    """What was held against what, and how it ended."""

    points: Sequence[str]
    """The oldest first. A comparison has two."""
    passed: bool


def _terms(rows: Rows, recipe: Recipe) -> Iterator[Finding]:
    default = f"{THRESHOLD:.0%}, or {SINGLE_RUN_THRESHOLD:.0%} where a side has a single run"
    limits = []
    for metric, own in by_metric(rows).items():
        usual, *others = (percent for percent, _ in Counter(row.threshold for row in own).most_common())
        limit = default if usual is None else f"{usual:g}%"
        limits.append((joined("; ", limit, "some rows have their own" if others else ""), metric))
    for limit, metrics in stats.grouped(limits).items():
        yield Finding("Threshold", f"A change in {listing(metrics, conjunction='or')} counts beyond {limit}")
    yield from summary.chosen_by(recipe.settings)


def _since(row: Change | ConfigTrend, points: Sequence[str]) -> str:
    """Names the point of a trend from which a row has changed, or has had no figure: `since 2025-03-05`."""
    if not isinstance(row, ConfigTrend):
        return ""
    if row.verdict in _LOST:
        known = [index for index, value in enumerate(row.values) if value is not None]
        point = points[known[-1] + 1] if known and row.values[-1] is None else None
    else:
        alike = [shift for shift in row.shifts if shift.change * (row.change or 0) > 0]
        shift = row.loss or max(alike, key=lambda shift: abs(shift.change), default=None)
        point = shift.point if shift else None
    return f"since {short_names(points)[point]}" if point else ""


def _changes(view: View, rows: Rows, points: Sequence[str]) -> Iterator[Finding]:
    """Names the largest loss and the largest gain of each metric, and in a trend, of each point that brought one."""
    _, names = names_of([row.labels for row in rows])
    groups = [line.group for line in view.table.lines]
    hidden = {index: one for index, row in enumerate(rows) for one in row.notes if one.code == "hidden-loss"}
    for index, loss in hidden.items():
        yield Finding("Hidden loss", loss.seen.removesuffix("."), row_anchor(index), is_bad=True, about=names[index])
    for lead, verdict in {"Worst": "regressed", "Best": "improved"}.items():
        changed = (
            index for index, row in enumerate(rows) if row.verdict == verdict and row.change and index not in hidden
        )
        cases = stats.grouped(((groups[index], _since(rows[index], points)), index) for index in changed)
        largest = [max(indices, key=lambda index: abs(rows[index].change or 0)) for indices in cases.values()]
        for index in sorted(largest, key=lambda index: (groups.index(groups[index]), -abs(rows[index].change or 0))):
            text = joined(", in ", joined(" ", f"{rows[index].change:+.1%}", _since(rows[index], points)), names[index])
            doubt = doubt_in_words(rows[index].notes)
            yield Finding(lead, text, row_anchor(index), verdict == "regressed", doubt, about=groups[index])
    if lost := [index for index, row in enumerate(rows) if row.verdict in _LOST]:
        fates = (joined(" ", rows[index].verdict, _since(rows[index], points)) for index in lost)
        cases_of_loss = (joined(" ", names[index], f"({fate})") for index, fate in zip(lost, fates, strict=True))
        yield Finding("Lost", listing(dict.fromkeys(cases_of_loss), 3), row_anchor(lost[0]), is_bad=True)
    for group, closing in view.table.closings.items():
        yield Finding("Overall", f"The geometric mean of the changes is {closing['change']:+.1%}", about=group)
    yield summary.doubts([row.notes for row in rows], "row" if any(groups) else "config")


def _page(
    what: str, view: View, rows: Rows, details: Sequence[Detail], sides: Sequence[Finding], gate: Gate, recipe: Recipe
) -> Page:
    shared, _ = names_of([row.labels for row in rows])
    subject = shared if 0 < len(shared) <= _LONGEST_SUBJECT else configs_in(rows)
    verdict = Finding("Verdict", view.table.caption.removesuffix("."), is_bad=not gate.passed)
    return Page(
        title=f"{what} of {subject}: {'passed' if gate.passed else 'failed'}",
        findings=[verdict, *sides, *_terms(rows, recipe), *_changes(view, rows, gate.points)],
        sections=sections_of(view.table, details, Choice(_MAIN_KEYS)),
        table=view.table,
        recipe=recipe,
    )


def _detail(row: Change | ConfigTrend) -> Detail:
    return Detail(
        labels={"metric": row.metric} | row.labels | {"verdict": row.verdict},
        facts=labels.describe(row.labels),
        notes=row.notes,
        is_bad=row.verdict in FAILING_VERDICTS,
        is_doubtful=bool(summary.doubts_of_row(row.notes)),
    )


def _of_change(row: Change) -> Detail:
    detail = _detail(row)
    return detail._replace(
        facts=joined(": ", detail.facts, f"{counted(row.old_runs, 'old run')} and {row.new_runs:,} new")
    )


def of_changes(view: View, rows: Sequence[Change], gate: Gate, recipe: Recipe) -> str:
    sides = [Finding(lead, name) for lead, name in zip(("Old", "New"), gate.points, strict=True)]
    page = _page("Comparison", view, rows, list(map(_of_change, rows)), sides, gate, recipe)
    return html(page._replace(method=_COMPARE_METHOD))


def _of_trend(row: ConfigTrend, names: Mapping[str, str]) -> Detail:
    shifts = listing((f"{shift.change:+.1%} at {names[shift.point]}" for shift in row.shifts), _MOST_SHIFTS_NAMED)
    detail = _detail(row)
    facts = joined(": ", detail.facts, shifts or "no shift")
    return detail._replace(facts=facts, chart=charts.history(row.values), tag=tag_of(row))


def of_trends(view: View, rows: Sequence[ConfigTrend], gate: Gate, recipe: Recipe) -> str:
    names = short_names(gate.points)
    sides = [Finding("First", gate.points[0]), Finding("Latest", gate.points[-1])]
    page = _page("Trend", view, rows, [_of_trend(row, names) for row in rows], sides, gate, recipe)
    return html(page._replace(pictures=[pictures_of(histories(rows, gate.points))], method=_TREND_METHOD))
