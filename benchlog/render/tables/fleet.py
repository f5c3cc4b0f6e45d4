"""The table of `outliers`, which leads with the names."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.model import labels
from benchlog.model.fleet import BLAMED, Fleet, Member, MemberVerdict, Workload, members_by_verdict
from benchlog.render.tables import flat
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.footnotes import RowNotes, gathered
from benchlog.render.tables.names import Names, names_of
from benchlog.render.tables.table import Column, Line, Table, each, quantities, words
from benchlog.render.tables.verdicts import counts_of, passed_or_failed
from benchlog.render.tables.views import View
from benchlog.wording import counted, joined, listing, printable

_MOST_OK_ROWS = 10
_MOST_NAMED = 50


def workload_names(fleet: Fleet) -> Names:
    """What all the workloads share, and a name for each. The phase is named only where it tells them apart."""
    group = [workload.labels for workload in fleet.workloads]
    if not group:
        return Names("", [])
    return names_of(group if "phase" in labels.differing(group) else [labels.without(one, ["phase"]) for one in group])


def named_members(fleets: Sequence[Fleet]) -> dict[MemberVerdict, str]:
    """Words the members of each verdict other than `ok`. `fleets` has one for each metric."""
    names = stats.grouped((member.verdict, printable(member.name)) for member in members_by_verdict(fleets))
    return {verdict: listing(dict.fromkeys(own), _MOST_NAMED) for verdict, own in names.items() if verdict != "ok"}


def loose_ends(fleets: Sequence[Fleet]) -> str:
    """Counts what no verdict tells of: `20 crashes and 29 slow links`."""
    crashed, unfinished, left_out = map(max, zip(*(fleet.tally for fleet in fleets), strict=True))
    links = sum(note.code == "slow-link" for fleet in fleets for note in fleet.notes)
    ahead = {
        one.name for fleet in fleets for one in fleet.members if any(note.code == "far-above" for note in one.notes)
    }
    counts = (
        (crashed, f"{crashed:,} {'crash' if crashed == 1 else 'crashes'}"),
        (unfinished, counted(unfinished, "unfinished run")),
        (links, counted(links, "slow link")),
        (len(ahead), f"{counted(len(ahead), 'member')} far above the median"),
        (left_out, f"{counted(left_out, 'run')} left out"),
    )
    return listing(text for count, text in counts if count)


def headline(fleets: Sequence[Fleet]) -> list[str]:
    names = named_members(fleets)
    judged = "that was judged " if "inconclusive" in names else ""
    none_found = (
        [printable(f"No {fleets[0].across} {judged}is slow or failing")] if names.keys().isdisjoint(BLAMED) else []
    )
    first, *others = *none_found, *(f"{verdict.capitalize()}: {own}" for verdict, own in names.items())
    return [joined(". In all: ", first, loose_ends(fleets)), *others]


def outcome(fleets: Sequence[Fleet], *, passed: bool) -> str:
    members = [member for fleet in fleets for member in fleet.members]
    result = passed_or_failed(passed=passed, is_blamed=any(member.verdict in BLAMED for member in members))
    workloads = max(len(fleet.workloads) for fleet in fleets)
    extent = f"{counted(len(fleets[0].members), 'member')} in {counted(workloads, 'workload')}"
    subject = f"The check of {listing(fleet.metric.name for fleet in fleets)} across {fleets[0].across}"
    return printable(f"{subject} {result}. Of {extent}: {counts_of(members)}")


def what_is_slow(fleets: Sequence[Fleet]) -> str:
    limits = {fleet.metric.name: f"{100 * fleet.threshold:g}%" for fleet in fleets}
    is_one_limit = len(set(limits.values())) == 1
    limit = listing(dict.fromkeys(own if is_one_limit else f"{own} in {name}" for name, own in limits.items()))
    has_rules = any(
        one.threshold != fleet.threshold for fleet in fleets for own in fleet.workloads for one in own.trials
    )
    or_a_rules = ", or a [[runs]] rule's threshold," if has_rules else ""
    return printable(f"Slow is over {limit}{or_a_rules} worse than the median of the members, and beyond the noise")


def _caption(fleets: Sequence[Fleet], hidden: int, *, passed: bool) -> str:
    sentences = [
        f"{outcome(fleets, passed=passed)}.",
        "The figures are those of a member's worst workload.",
        f"{what_is_slow(fleets)}.",
        f"--format csv has the {counted(hidden, 'row')} left out, all ok." if hidden else "",
    ]
    return joined(" ", *sentences)


def _columns(fleets: Sequence[Fleet], lines: Sequence[Line]) -> list[Column]:
    fleet = fleets[0]
    figure = figure_column(fleet.metric.name, {fleet.metric.name: fleet.metric})
    if len(fleets) > 1:
        figure = Column("value", "figure", quantities)
    units = {line.values["its_unit"] for line in lines} - {None}
    title = units.pop() if len(units) == 1 and figure.key == "throughput" else figure.title
    whole = each("{:,}".format)
    columns = [
        Column("name", printable(fleet.across), words, numeric=False),
        Column("verdict", "verdict", words, numeric=False),
        Column("workload", "workload", words, numeric=False),
        Column("value", printable(str(title)), figure.cells),
        Column("median", "median", figure.cells),
        *([Column("its_unit", "unit", words, numeric=False)] if len(units) > 1 or len(fleets) > 1 else []),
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


def members_view(fleets: Sequence[Fleet], *, passed: bool, in_full: bool = False) -> View:
    """Makes the table of members, with a group for each of several metrics.

    Unless `in_full`, it has only the worst of those that are ok.
    """
    members = [member for fleet in fleets for member in fleet.members]
    notes = [RowNotes(member.name, member.notes) for member in members]
    footnotes = gathered(notes)
    marks = dict(zip(map(id, members), footnotes.marks, strict=True))
    lines = []
    for fleet in fleets:
        doubtful = sum(member.verdict != "ok" for member in fleet.members)
        shown = fleet.members if in_full else fleet.members[: doubtful + _MOST_OK_ROWS]
        named = list(zip(fleet.workloads, workload_names(fleet).own, strict=True))
        group = fleet.metric.name if len(fleets) > 1 else ""
        lines += [Line(_row(member, named), marks[id(member)], group=group) for member in shown]
    of_no_member = RowNotes("", list(dict.fromkeys(note for fleet in fleets for note in fleet.notes)))
    shared = {workload_names(fleet).shared for fleet in fleets}
    table = Table(
        columns=_columns(fleets, lines),
        lines=lines,
        caption=_caption(fleets, len(members) - len(lines), passed=passed),
        footnotes=[*footnotes.footnotes, *(replace(one, number=None) for one in gathered([of_no_member]).footnotes)],
        headline=headline(fleets),
        heading=shared.pop() if len(shared) == 1 else "",
    )
    return View(flat.of_members(members), table, [*notes, of_no_member])
