"""The page of `outliers`."""

from collections.abc import Iterator

from benchlog.analyze.verdicts.outliers.slowness import shortfall
from benchlog.model.fleet import BLAMED, Fleet, Member
from benchlog.model.notes import Note
from benchlog.render.plots.fleet import fleet_plot
from benchlog.render.plots.layout import PAGE_INCHES
from benchlog.render.report import summary
from benchlog.render.report.page import Finding, Page, Recipe, html
from benchlog.render.report.pictures import pictures_of
from benchlog.render.report.sections import Choice, Detail, row_anchor, sections_of
from benchlog.render.tables.fleet import named_members, outcome, workload_names
from benchlog.render.tables.table import quantities
from benchlog.render.tables.views import View
from benchlog.wording import joined

_MOST_LISTED = 20
_METHOD = (
    "A workload is the runs that differ only in their members, and a test of several hosts counts for each of them.",
    "A member is slow where the median of its figures is worse than the workload's by more than the threshold,",
    "and by more than the other members vary. It is failing where it has clearly more failed runs than they have.",
)


def _doubts(member: Member) -> list[Note]:
    """Picks the warnings that make a member doubtful. Failed runs are none, since they have a column of their own."""
    return summary.doubts_of_row(note for note in member.notes if note.code not in ("failed", "empty", "short"))


def _findings(fleet: Fleet, recipe: Recipe, *, passed: bool) -> Iterator[Finding]:
    verdicts = [member.verdict for member in fleet.members]
    for verdict, names in named_members(fleet).items():
        yield Finding(verdict.capitalize(), names, row_anchor(verdicts.index(verdict)), is_bad=True)
    yield Finding("Verdict", outcome(fleet, passed=passed), is_bad=not passed)
    yield Finding("Threshold", f"Slow is over {100 * fleet.threshold:g}% worse than the median, and beyond the noise")
    yield from summary.chosen_by(recipe.settings)
    yield summary.doubts(list(map(_doubts, fleet.members)), "member")


def _detail(member: Member, fleet: Fleet, names: list[str]) -> Detail:
    """Lists a member's workloads, the worst first."""
    own = [(one, name) for one, name in zip(fleet.workloads, names, strict=True) if member.name in one.standings]
    own.sort(key=lambda pair: -shortfall(pair[0].standings[member.name].relative, fleet.metric.better))
    rows = [["workload", "gap", "figure against the median"]]
    for workload, name in own[:_MOST_LISTED]:
        standing = workload.standings[member.name]
        figures = joined(" ", " against ".join(quantities([standing.value, workload.median])), workload.unit)
        rows.append([name or "all runs", f"{standing.relative - 1:+z.1%}" + ", slow" * standing.is_slow, figures])
    if len(own) > _MOST_LISTED:
        rows.append([f"and {len(own) - _MOST_LISTED} more"])
    return Detail(
        labels={fleet.across: member.name, "verdict": member.verdict},
        facts=member.name,
        runs=rows if own else (),
        notes=member.notes[:_MOST_LISTED],
        is_bad=member.verdict in BLAMED,
        is_doubtful=bool(_doubts(member)),
    )


def of_fleet(view: View, fleet: Fleet, recipe: Recipe, *, passed: bool) -> str:
    """Writes the page of a fleet. `view` must have a row for every member."""
    names = workload_names(fleet).own
    details = [_detail(member, fleet, names) for member in fleet.members]
    plots = [fleet_plot(fleet, PAGE_INCHES)._replace(title="Members and workloads")] if fleet.workloads else []
    footnotes = [one if one.number else one.without_way_to_more() for one in view.table.footnotes]  # no row has those
    page = Page(
        title=f"Outliers across {fleet.across}: {'passed' if passed else 'failed'}",
        findings=list(_findings(fleet, recipe, passed=passed)),
        sections=sections_of(view.table, details, Choice(("verdict", "gap", "failed"))),
        table=view.table._replace(footnotes=footnotes),
        recipe=recipe,
        pictures=list(map(pictures_of, plots)),
        method=_METHOD,
    )
    return html(page)
