"""The page of `outliers`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from benchlog import stats
from benchlog.analyze.verdicts.outliers.slowness import shortfall
from benchlog.model.fleet import BLAMED, Fleet, Member
from benchlog.model.notes import Note
from benchlog.render.plots.fleet import fleet_plot
from benchlog.render.plots.style import PAGE_INCHES
from benchlog.render.report import summary
from benchlog.render.report.page import Finding, Page, Recipe, html
from benchlog.render.report.pictures import pictures_of
from benchlog.render.report.sections import Choice, Detail, row_anchor, sections_of
from benchlog.render.tables.fleet import loose_ends, named_members, outcome, what_is_slow, workload_names
from benchlog.render.tables.table import quantities, with_notes
from benchlog.render.tables.views import View
from benchlog.wording import joined

_MOST_LISTED = 20
_METHOD = (
    "A workload is the runs that differ only in their members, and a test of several hosts counts for each of them.",
    "A member is slow where the median of its figures is worse than the members' by more than the threshold,",
    "and by more than the other members vary. Its tests with a slow partner do not count.",
    "It is failing where it left no figure, ran on fewer GPUs than they did, or has clearly more failed runs.",
)


def _doubts(member: Member) -> list[Note]:
    """Picks the warnings that make a member doubtful. Failed runs are none, since they are counted apart."""
    return summary.doubts_of_row(note for note in member.notes if note.code not in ("failed", "empty", "short"))


def _findings(view: View, fleets: Sequence[Fleet], recipe: Recipe, *, passed: bool) -> Iterator[Finding]:
    members = [member for fleet in fleets for member in fleet.members]
    verdicts = [member.verdict for member in members]
    for verdict, names in named_members(fleets).items():
        yield Finding(verdict.capitalize(), names, row_anchor(verdicts.index(verdict)), is_bad=True)
    yield Finding("Verdict", outcome(fleets, passed=passed), is_bad=not passed)
    yield Finding("Threshold", what_is_slow(fleets))
    yield from summary.chosen_by(recipe.settings)
    notes = stats.grouped((member.name, _doubts(member)) for member in members)
    of_members = summary.doubts([chain(*own) for own in notes.values()], "member")
    if counts := loose_ends(fleets):
        has_warnings = any(footnote.is_warning for footnote in view.table.footnotes)
        yield Finding("Doubtful", counts, "warnings" if has_warnings else "remarks", is_bad=True)
    if of_members.is_bad or not counts:
        yield of_members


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
        labels={fleet.across: member.name, "verdict": member.verdict, "metric": member.metric},
        facts=member.name,
        runs=rows if own else (),
        notes=member.notes,
        is_bad=member.verdict in BLAMED,
        is_doubtful=bool(_doubts(member)),
    )


def of_fleet(view: View, fleets: Sequence[Fleet], recipe: Recipe, *, passed: bool) -> str:
    """Writes the page of a fleet, with every case of every note. `view` must have a row for every member."""
    details = []
    for fleet in fleets:
        names = workload_names(fleet).own
        details += [_detail(member, fleet, names) for member in fleet.members]
    is_drawn = any(fleet.workloads for fleet in fleets)
    plots = [fleet_plot(fleets, PAGE_INCHES)._replace(title="Members and workloads")] if is_drawn else []
    page = Page(
        title=f"Outliers across {fleets[0].across}: {'passed' if passed else 'failed'}",
        findings=list(_findings(view, fleets, recipe, passed=passed)),
        sections=sections_of(view.table, details, Choice(("verdict", "gap", "failed"))),
        table=with_notes(view.table, "all"),
        recipe=recipe,
        pictures=list(map(pictures_of, plots)),
        method=_METHOD,
    )
    return html(page)
