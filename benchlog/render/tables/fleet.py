"""The table of `outliers`, which leads with the names."""

from collections import Counter
from collections.abc import Sequence

from benchlog import stats
from benchlog.model.fleet import BLAMED, Fleet, Member, MemberVerdict, Workload
from benchlog.render.tables import flat
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.footnotes import RowNotes, gathered
from benchlog.render.tables.names import Names, names_of
from benchlog.render.tables.table import Column, Line, Table, each, words
from benchlog.render.tables.verdicts import passed_or_failed
from benchlog.render.tables.views import View
from benchlog.wording import counted, joined, listing, printable

_MOST_OK_ROWS = 10
_MOST_NAMED = 50


def workload_names(fleet: Fleet) -> Names:
    """What all the workloads share, and a name for each."""
    return names_of([workload.labels for workload in fleet.workloads]) if fleet.workloads else Names("", [])


def named_members(fleet: Fleet) -> dict[MemberVerdict, str]:
    """Words the members of each verdict other than `ok`."""
    names = stats.grouped((member.verdict, printable(member.name)) for member in fleet.members)
    return {verdict: listing(own, _MOST_NAMED) for verdict, own in names.items() if verdict != "ok"}


def headline(fleet: Fleet) -> list[str]:
    names = named_members(fleet)
    is_blamed = any(member.verdict in BLAMED for member in fleet.members)
    none_found = [] if is_blamed else [printable(f"No {fleet.across} is slow or failing")]
    return [*none_found, *(f"{verdict.capitalize()}: {own}" for verdict, own in names.items())]


def outcome(fleet: Fleet, *, passed: bool) -> str:
    verdicts = Counter(member.verdict for member in fleet.members)
    result = passed_or_failed(passed=passed, is_blamed=not verdicts.keys().isdisjoint(BLAMED))
    counts = listing(f"{count:,} {verdict}" for verdict, count in verdicts.items())
    extent = f"{counted(len(fleet.members), 'member')} in {counted(len(fleet.workloads), 'workload')}"
    return printable(f"The check of {fleet.metric.name} across {fleet.across} {result}. Of {extent}: {counts}")


def _caption(fleet: Fleet, hidden: int, *, passed: bool) -> str:
    sentences = [
        f"{outcome(fleet, passed=passed)}.",
        "The figures are those of a member's worst workload.",
        f"Slow is over {100 * fleet.threshold:g}% worse than the median, and beyond the noise.",
        f"--format csv has the {counted(hidden, 'row')} left out, all ok." if hidden else "",
    ]
    return joined(" ", *sentences)


def _columns(fleet: Fleet, members: Sequence[Member]) -> list[Column]:
    figure = figure_column(fleet.metric.name, {fleet.metric.name: fleet.metric})
    units = {member.unit for member in members} - {None}
    title = units.pop() if len(units) == 1 and fleet.metric.name == "throughput" else figure.title
    whole = each("{:,}".format)
    columns = [
        Column("name", printable(fleet.across), words, numeric=False),
        Column("verdict", "verdict", words, numeric=False),
        Column("workload", "workload", words, numeric=False),
        Column("value", printable(str(title)), figure.cells),
        Column("median", "median", figure.cells),
        *([Column("its_unit", "unit", words, numeric=False)] if len(units) > 1 else []),
        Column("gap", "gap", each("{:+z.1%}".format)),
        Column("slow_in", "slow in", words),
        Column("runs", "runs", whole),
        Column("failed", "failed", whole),
    ]
    return [column._replace(optional=True) for column in columns]


def _row(member: Member, named: Sequence[tuple[Workload, str]]) -> flat.Row:
    """Makes a member's row.

    A failing one shows the workloads that it failed in, and any other the figures of its worst.
    """
    row = {"name": member.name, "verdict": member.verdict, "runs": member.runs, "failed": member.failed}
    if member.verdict == "failing":
        failed_in = (name for workload, name in named if name and workload.failures[member.name])
        return (
            dict.fromkeys(("value", "median", "its_unit", "gap", "slow_in"))
            | row
            | {"workload": listing(failed_in, 2) or None}
        )
    standings = [workload.standings[member.name] for workload, _ in named if member.name in workload.standings]
    slow = sum(standing.is_slow for standing in standings)
    return row | {
        "workload": next((name for workload, name in named if workload.labels == member.worst), "") or None,
        "value": member.value,
        "median": member.median,
        "its_unit": member.unit,
        "gap": member.relative and member.relative - 1,
        "slow_in": f"{slow} of {len(standings)}" if slow else None,
    }


def members_view(fleet: Fleet, *, passed: bool, in_full: bool = False) -> View:
    """Makes the table of members. Unless `in_full`, it has only the worst of those that are ok."""
    doubtful = sum(member.verdict != "ok" for member in fleet.members)
    shown = fleet.members if in_full else fleet.members[: doubtful + _MOST_OK_ROWS]
    shared, own_names = workload_names(fleet)
    named = list(zip(fleet.workloads, own_names, strict=True))
    notes = [RowNotes(member.name, member.notes) for member in fleet.members]
    footnotes = gathered(notes)
    lines = [Line(_row(member, named), marks) for member, marks in zip(shown, footnotes.marks, strict=False)]
    table = Table(
        columns=_columns(fleet, shown),
        lines=lines,
        caption=_caption(fleet, len(fleet.members) - len(shown), passed=passed),
        footnotes=[*footnotes.footnotes, *gathered([RowNotes("", fleet.notes)]).footnotes],
        headline=headline(fleet),
        heading=shared,
    )
    return View(flat.of_members(fleet.members), table, notes)
