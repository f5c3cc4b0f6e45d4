"""Side files: metrics tables and event files that repeat a log's run. They confirm that run, and are no second one."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from benchlog import restarts, stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.analyze.runs.same_run import distance, summary_share, times_steps
from benchlog.model.records import Records
from benchlog.model.results import CrossCheck, Run
from benchlog.model.traits import of_unit


def _starts_again(earlier: Records, later: Records) -> bool:
    """Whether a file begins another attempt than the one before it. Each new file announces a start."""
    goes_back = restarts.goes_back(np.array([earlier.order()[-1], later.order()[0]])).item()
    if earlier.clock_s is None or later.clock_s is None:
        return goes_back
    gap_s = later.clock_s[0] - earlier.clock_s[-1]
    is_long_gap = gap_s > restarts.long_gap_s(float(np.ptp(earlier.clock_s)) / max(1, len(earlier) - 1))
    return bool((goes_back and gap_s > 0) or is_long_gap)


def attempt_numbers(files: Sequence[Records]) -> list[int]:
    """Gives each event file the number of its attempt. Files that were written at the same time are of one."""
    starts_s = [0 if file.clock_s is None else file.clock_s[0] for file in files]
    numbers = [0] * len(files)
    for earlier, later in pairwise(np.argsort(starts_s, kind="stable")):
        numbers[later] = numbers[earlier] + _starts_again(files[earlier], files[later])
    return numbers


def folder_of(run: Run) -> str:
    if run.path in run.files:
        return os.path.dirname(run.path)
    return "" if run.path == os.curdir else run.path


def folders_above(run: Run) -> Iterator[str]:
    folder = folder_of(run)
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _with_steps_of(host: Run, side: Run, samples_of_step: float) -> Run:
    """Replaces a closing figure that includes evaluation by the speed of the side file's steps."""
    work_of_step = (side.throughput["sustained"] or 1) * (side.latency_ms["mean"] or 1) / 1000
    factor = samples_of_step / work_of_step
    history = side.records and side.records._replace(throughput=side.records.throughput * factor)
    trace = side.trace and host.trace and replace(side.trace, label_sources=host.trace.label_sources)
    if trace:
        rate = f"{samples_of_step:,g} samples a step, by {host.path}, ÷ the clock's time for a step"
        trace = replace(trace, reasons={**trace.reasons, "throughput": rate, "sustained": ""})
    notes = [note for note in (*host.notes, *side.notes) if note.code not in ("summary", "resumed", "unknown-batch")]
    return replace(
        host,
        format=side.format,
        basis=side.basis,
        window=side.window,
        throughput={name: value and value * factor for name, value in side.throughput.items()},
        latency_ms=side.latency_ms,
        measured_by=side.measured_by,
        notes=tuple(notes),
        records=history,
        trace=trace,
    )


def _joined(host: Candidate, side: Run) -> Candidate:
    """Adds a side file to the run that it repeats, as a witness or in place of a closing figure."""
    run = replace(host.run, files=(*host.run.files, *side.files))
    if times_steps(host) and not of_unit(side.unit).times_steps:  # epochs cannot check the time of a step
        return replace(host, run=run)
    samples = host.length.samples_of_step
    if samples and run.basis == "summary" and summary_share(host, side):
        return replace(host, run=_with_steps_of(run, side, samples))
    if run.trace and side.measured_by:
        says = f"{side.path} shows the same steps, at {side.figure('median'):,.5g} {side.unit}."
        checks = (*run.trace.checks, CrossCheck(side.measured_by, says, True))
        run = replace(run, trace=replace(run.trace, checks=checks))
    witnesses = dict.fromkeys((*run.checked_by, side.measured_by, *side.checked_by))
    return replace(host, run=replace(run, checked_by=tuple(one for one in witnesses if one and one != run.measured_by)))


def with_side_files(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Joins to each run one side file of each format, the nearest in speed. A table may take an event file too."""
    measured = ((index, one.run) for index, one in enumerate(candidates) if not one.run.is_stepless)
    hosts = ((folder_of(run), index) for index, run in measured if not run.traits.is_home_made)
    hosts_by_folder = stats.grouped(hosts)
    matches = sorted(
        ((candidates[host].is_side_file, bool(candidates[host].stated)), gap, host, side)
        for side, candidate in enumerate(candidates)
        if candidate.is_side_file
        for folder in folders_above(candidate.run)
        for host in hosts_by_folder[folder]
        if (gap := distance(candidates[host], candidate, "folder")) is not None
    )
    result = dict(enumerate(candidates))
    formats_taken: dict[int, set[str | None]] = defaultdict(set)
    for _, _, host, side in matches:
        log_format = candidates[side].run.format
        if host in result and side in result and log_format not in formats_taken[host]:
            formats_taken[host].add(log_format)
            if times_steps(result[side]) and not times_steps(result[host]):  # steps win
                result[side] = _joined(result[side], result.pop(host).run)
            else:
                result[host] = _joined(result[host], result.pop(side).run)
    return list(result.values())
