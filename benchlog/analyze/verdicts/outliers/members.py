"""A verdict on each member of a fleet."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.verdicts.outliers import remarks
from benchlog.analyze.verdicts.outliers.beside import with_hidden_losses
from benchlog.analyze.verdicts.outliers.failures import failing_members, short_of_gpus
from benchlog.analyze.verdicts.outliers.peers import (
    Peer,
    entries_of,
    has_failed,
    members_of,
    most_peers,
    threshold_of,
    with_peers_by_name,
    workloads_of,
)
from benchlog.analyze.verdicts.outliers.slowness import chance_for, judged, shortfall
from benchlog.analyze.verdicts.terms import Terms
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.fleet import HOST, LEAST_MEMBERS, VERDICTS, Fleet, Member, Tally, Workload
from benchlog.model.metric_lookup import metric_named
from benchlog.model.metrics import OF_CONFIGS, SCORE, TIME_TO_TRAIN, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run
from benchlog.wording import counted, joined, listing, unknown

_LAYOUT = "If the names hold the hosts, read them with a layout such as --layout '{model}_{host}.log'."


def metric_of_runs(name: str, configs: Sequence[Config]) -> Metric:
    if name in OF_CONFIGS:
        raise BenchlogError(f"--metric: no single run has a {name}. Give a figure such as throughput.")
    metric = metric_named(name, configs, "--metric")
    return TIME_TO_TRAIN if metric == SCORE else metric


def _other_labels(configs: Sequence[Config], across: str, metric: Metric, terms: Terms) -> str:
    """Names the labels that do give peers."""
    names = [name for name in labels.differing(config.labels for config in configs) if name != across]
    working = [name for name in names if workloads_of(entries_of(configs, name, metric, terms), metric)]
    return f"Try {listing((f'--across {name}' for name in working), 3, 'or')}." if working else ""


def _no_peers(
    configs: Sequence[Config], entries: Sequence[Peer], across: str, metric: Metric, terms: Terms
) -> BenchlogError:
    runs = [run for config in configs for run in config.members]
    other_labels = _other_labels(configs, across, metric, terms)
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
    member = Member(
        name=name, verdict="inconclusive", runs=len(runs), failed=sum(map(has_failed, runs)), metric=metric.name
    )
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


def _why_not_judged(name: str, runs: Sequence[Run], workloads: Sequence[Workload]) -> Note:
    if any(name in trial.members for workload in workloads for trial in workload.trials if trial.figure):
        seen = f"{name} is in every test, so nothing shows its own speed."
        return note("no-peers", seen, advice="Test some pairs without it.")
    return note("no-peers", f"{name} has no figure in any workload.", runs[0].path)


def _order(member: Member, metric: Metric) -> tuple[object, ...]:
    gap = shortfall(member.relative, metric.better) if member.relative else 0
    badness = member.failed / member.runs if member.verdict == "failing" else gap
    return VERDICTS.index(member.verdict), -badness, labels.natural(member.name)


def _on_the_rest(
    runs: Sequence[Run], entries: Sequence[Peer], workloads: Sequence[Workload], across: str
) -> tuple[Tally, list[Note]]:
    """Counts the runs that gave no verdict on speed. The notes tell of those left out, and of those of no member."""
    counted_ids = {id(trial.run) for workload in workloads for trial in workload.trials}
    counted_ids.update(id(entry.trial.run) for entry in entries if not entry.trial.figure)
    left_out = [run for run in runs if id(run) not in counted_ids]
    crashed = sum(run.status == "failed" or run.has_crashed_restart for run in runs)
    notes = remarks.warnings_of([run for run in left_out if not members_of(run, across)], [])
    if left_out:
        seen = f"Left out for want of a member, a figure or peers: {counted(len(left_out), 'run')}, such as this."
        notes.append(note("not-judged", seen, left_out[0].path))
    return Tally(crashed, sum(map(has_failed, runs)) - crashed, len(left_out)), notes


def all_judged(workloads: Sequence[Workload], metric: Metric, terms: Terms) -> list[Workload]:
    """Gives the members their standing in each workload."""
    chance = chance_for(workloads, len(terms.metrics))
    by_figure = [judged(workload, metric.better, chance) for workload in workloads]
    return [with_hidden_losses(one, terms, chance) for one in by_figure] if terms.seeks_hidden_losses else by_figure


def fleet_of(configs: Sequence[Config], across: str, metric: Metric, terms: Terms) -> Fleet:
    """Judges every member, such as each host, by one of the metrics of `terms`."""
    entries = with_peers_by_name(entries_of(configs, across, metric, terms))
    trials = [entry.trial for entry in entries]
    workloads = all_judged(workloads_of(entries, metric), metric, terms)
    slow = {name for workload in workloads for name, standing in workload.standings.items() if standing.is_slow}
    all_runs = [run for config in configs for run in config.members]
    runs = stats.grouped((name, run) for run in all_runs for name in members_of(run, across))
    lost_gpus = short_of_gpus(entries, workloads)
    is_a_fleet = trials and len(runs) >= LEAST_MEMBERS
    failing = (failing_members(trials, slow) | lost_gpus.keys()) - slow if is_a_fleet else set()
    if not workloads and not failing:
        raise _no_peers(configs, entries, across, metric, terms)

    own_configs = stats.grouped((name, entry.config) for entry in entries for name in entry.trial.members)
    own_workloads = stats.grouped((name, workload) for workload in workloads for name in workload.standings)
    which_metric = metric.name if len(terms.metrics) > 1 else ""
    on_standings = remarks.on_standings(workloads, which_metric)
    on_partners = remarks.on_partners(trials, slow | failing)
    members = []
    for name, own_runs in runs.items():
        member = _member(name, own_runs, own_workloads[name], metric)
        member = replace(member, verdict="failing", notes=()) if name in failing else member
        unjudged = _why_not_judged(name, own_runs, workloads) if member.verdict == "inconclusive" else None
        notes = (*member.notes, *on_standings[name], lost_gpus.get(name), unjudged, on_partners.get(name))
        members.append(replace(member, notes=(*filter(None, notes), *remarks.warnings_of(own_runs, own_configs[name]))))
    tally, on_the_rest = _on_the_rest(all_runs, entries, workloads, across)
    return Fleet(
        across=across,
        metric=metric,
        threshold=threshold_of(terms, metric),
        members=tuple(sorted(members, key=lambda member: _order(member, metric))),
        workloads=tuple(workloads),
        notes=(*remarks.on_links(workloads, metric.better, slow | failing, which_metric), *on_the_rest),
        tally=tally,
    )
