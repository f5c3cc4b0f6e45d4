"""A verdict on each member of a fleet."""

from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.verdicts.outliers import remarks
from benchlog.analyze.verdicts.outliers.failures import failing_members
from benchlog.analyze.verdicts.outliers.peers import (
    Peer,
    entries_of,
    has_failed,
    members_of,
    most_peers,
    with_peers_by_name,
    workloads_of,
)
from benchlog.analyze.verdicts.outliers.slowness import all_judged, shortfall
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.fleet import HOST, LEAST_MEMBERS, Fleet, Member, MemberVerdict, Trial, Workload
from benchlog.model.metrics import OF_CONFIGS, SCORE, TIME_TO_TRAIN, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run, metric_named
from benchlog.wording import counted, joined, listing, unknown

_LAYOUT = "If the names hold the hosts, read them with a layout such as --layout '{model}_{host}.log'."


def _metric(name: str, configs: Sequence[Config]) -> Metric:
    if name in OF_CONFIGS:
        raise BenchlogError(f"--metric: no single run has a {name}. Give a figure such as throughput.")
    metric = metric_named(name, configs, "--metric")
    return TIME_TO_TRAIN if metric == SCORE else metric


def _other_labels(configs: Sequence[Config], across: str, metric: Metric) -> str:
    """Names the labels that do give peers."""
    names = [name for name in labels.differing(config.labels for config in configs) if name != across]
    working = [name for name in names if workloads_of(entries_of(configs, name, metric, ()), metric)]
    return f"Try {listing((f'--across {name}' for name in working), 3, 'or')}." if working else ""


def _no_peers(configs: Sequence[Config], entries: Sequence[Peer], across: str, metric: Metric) -> BenchlogError:
    runs = [run for config in configs for run in config.members]
    other_labels = _other_labels(configs, across, metric)
    if not any(members_of(run, across) for run in runs):
        if across != HOST:
            return BenchlogError(f"--across: {unknown('label', across, labels.names_in(run.labels for run in runs))}")
        return BenchlogError(joined(" ", "no run has a host, so there are no peers.", other_labels, _LAYOUT))
    if not any(entry.trial.figure for entry in entries):
        return BenchlogError(f"no ok run has a {metric.name}, so there are no peers. `benchlog parse` shows each run.")
    most = most_peers(entries)
    seen = f"at most {most:,} share their other labels" if most < LEAST_MEMBERS else "these always ran together"
    differing = listing(labels.differing(entry.labels for entry in entries if entry.trial.figure), 4)
    ignoring = f"The runs differ in {differing}; --ignore leaves a label out." if differing else ""
    ways_out = [other_labels, ignoring] if most < LEAST_MEMBERS else ["Run the test on each alone, or on pairs."]
    problem = f"too few peers across {across}: a workload needs {LEAST_MEMBERS} members, and {seen}."
    return BenchlogError(joined(" ", problem, *ways_out))


def _member(name: str, runs: Sequence[Run], workloads: Sequence[Workload], metric: Metric) -> Member:
    """Judges one member by its speed. `workloads` are those in which it has a figure."""
    member = Member(name=name, verdict="inconclusive", runs=len(runs), failed=sum(map(has_failed, runs)))
    if not workloads:
        return member
    slow_in = [one for one in workloads if one.standings[name].is_slow]
    worst = max(slow_in or workloads, key=lambda one: shortfall(one.standings[name].relative, metric.better))
    standing = worst.standings[name]
    figures = {"relative": standing.relative, "value": standing.value, "median": worst.median, "unit": worst.unit}
    member = replace(member, verdict="slow" if slow_in else "ok", worst=worst.labels, **figures)
    if standing.is_beyond_threshold and not slow_in:
        return replace(member, notes=(note("within-noise", "The gap is beyond the threshold."),))
    return member


def _with_doubts(member: Member, trials: Sequence[Trial], partners: Note | None) -> Member:
    notes = [*member.notes, *remarks.doubts_of(trials), *filter(None, [partners])]
    if member.verdict == "inconclusive":
        path = trials[0].run.path if trials else None
        notes.append(note("no-peers", f"{member.name} has no figure in any workload.", path))
    return replace(member, notes=tuple(notes))


def _order(member: Member, metric: Metric) -> tuple[object, ...]:
    gap = shortfall(member.relative, metric.better) if member.relative else 0
    badness = member.failed / member.runs if member.verdict == "failing" else gap
    return get_args(MemberVerdict).index(member.verdict), -badness, labels.natural(member.name)


def _left_out(configs: Sequence[Config], entries: Sequence[Peer], workloads: Sequence[Workload]) -> Iterator[Note]:
    judged = {id(trial.run) for workload in workloads for trial in workload.trials}
    judged.update(id(entry.trial.run) for entry in entries if not entry.trial.figure)
    if others := [run for config in configs for run in config.members if id(run) not in judged]:
        seen = f"Left out for want of a member, a figure or peers: {counted(len(others), 'run')}, such as this."
        yield note("not-judged", seen, others[0].path)


def fleet_of(
    configs: Sequence[Config], across: str, metric_name: str, threshold: float, descriptive: Sequence[str] = ()
) -> Fleet:
    """Judges every member, such as each host.

    `threshold` is a fraction, and peers may differ in the `descriptive` labels.
    """
    metric = _metric(metric_name, configs)
    entries = with_peers_by_name(entries_of(configs, across, metric, descriptive))
    trials = [entry.trial for entry in entries]
    workloads = all_judged(workloads_of(entries, metric), metric.better, threshold)
    slow = {name for workload in workloads for name, standing in workload.standings.items() if standing.is_slow}
    runs = stats.grouped((name, run) for one in configs for run in one.members for name in members_of(run, across))
    failing = failing_members(trials, slow) if trials and len(runs) >= LEAST_MEMBERS else set()
    if not workloads and not failing:
        raise _no_peers(configs, entries, across, metric)

    own_trials = stats.grouped((name, trial) for trial in trials for name in trial.members)
    own_workloads = stats.grouped((name, workload) for workload in workloads for name in workload.standings)
    partners = remarks.on_partners(trials, slow | failing)
    members = []
    for name, own_runs in runs.items():
        member = _member(name, own_runs, own_workloads[name], metric)
        member = replace(member, verdict="failing", notes=()) if name in failing else member
        members.append(_with_doubts(member, own_trials[name], partners.get(name)))
    return Fleet(
        across=across,
        metric=metric,
        threshold=threshold,
        members=tuple(sorted(members, key=lambda member: _order(member, metric))),
        workloads=tuple(workloads),
        notes=(*remarks.on_links(workloads, metric.better, threshold), *_left_out(configs, entries, workloads)),
    )
