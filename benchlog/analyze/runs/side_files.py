"""Metrics tables and event files, which are witnesses of the run beside or above them where they show the same."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from benchlog import units
from benchlog.analyze.configs.pooling import figure_kind
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.facts import Source
from benchlog.model.records import Records
from benchlog.model.results import CrossCheck, Run

_SAME_SPEED = 0.05
_SAME_SPEED_AND_NAME = 0.1
_SAME_LENGTH = 0.1
_LEAST_SHARE_IN_STEPS = 0.2


def attempt_numbers(files: Sequence[Records]) -> list[int]:
    """A file whose steps go on is of the same attempt. One that begins them again after the last has ended is not."""

    def clock_s(index: int, end: int) -> float:
        values = files[index].clock_s
        return index if values is None else float(values[end])

    numbers, number = [0] * len(files), 0
    first = previous = None
    for index in sorted(range(len(files)), key=lambda index: clock_s(index, 0)):
        if first is None or previous is None:
            first = index
        elif files[index].order()[0] <= files[first].order()[0] and clock_s(index, 0) > clock_s(previous, -1):
            number, first = number + 1, index
        numbers[index], previous = number, index
    return numbers


def _folder(run: Run) -> str:
    if run.path in run.files:
        return os.path.dirname(run.path)
    return "" if run.path == os.curdir else run.path


def _folders_above(run: Run) -> Iterator[str]:
    folder = _folder(run)
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _speed_gap(host: Run, side: Run, steps_ratio: float) -> float:
    """One of them may count micro-batches where the other counts updates."""
    pairs = [(host.latency_ms[name], side.latency_ms[name]) for name in ("p50", "mean")]
    ratios = [own * steps_ratio / other for own, other in pairs if own and other]
    if not ratios and figure_kind(host) == figure_kind(side):
        ratios = [(host.figure("median") or 0) / (side.figure("median") or 1)]
    return min((abs(ratio - 1) for ratio in ratios), default=1)


def _summary_share(host: Candidate, side: Run) -> float | None:
    """The share of a summary's time that the side file's steps account for."""
    samples = host.extent and host.extent.samples_of_step
    step_ms, rate = side.latency_ms["mean"], host.run.figure("sustained")
    if not samples or not step_ms or not rate or host.run.unit != units.SAMPLES:
        return None
    return step_ms / 1000 * rate / samples


def _distance(host: Candidate, side: Candidate) -> float | None:
    """How far their speeds are apart, or None where they are of different runs."""
    if not host.extent or not side.extent or not side.extent.last_step or host.run.format == side.run.format:
        return None
    if any(host.facts.of(Source.PATH).get(name, value) != value for name, value in side.facts.of(Source.PATH).items()):
        return None
    length = (host.extent.last_step or side.extent.last_step) / side.extent.last_step
    if share := _summary_share(host, side.run):
        is_plausible = _LEAST_SHARE_IN_STEPS <= share <= 1 + _SAME_SPEED and abs(length - 1) <= _SAME_LENGTH
        return abs(share - 1) if is_plausible else None
    steps_ratio = max(1, round(length)) if length >= 1 else 1 / round(1 / length)
    gap = _speed_gap(host.run, side.run, steps_ratio)
    most = _SAME_SPEED_AND_NAME if host.facts.of(Source.WORDS) == side.facts.of(Source.WORDS) else _SAME_SPEED
    return gap if gap <= most and abs(length / steps_ratio - 1) <= _SAME_LENGTH else None


def _with_steps_of(host: Run, side: Run, samples_of_step: float) -> Run:
    """The side file's steps in place of a summary that includes evaluation."""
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
    run = replace(host.run, files=(*host.run.files, *side.files))
    samples = host.extent and host.extent.samples_of_step
    if samples and run.basis == "summary" and _summary_share(host, side):
        return replace(host, run=_with_steps_of(run, side, samples))
    if run.trace and side.measured_by:
        says = f"{side.path} shows the same steps, at {side.figure('median'):,.5g} {side.unit}."
        checks = (*run.trace.checks, CrossCheck(side.measured_by, says, True))
        run = replace(run, trace=replace(run.trace, checks=checks))
    witnesses = dict.fromkeys((*run.checked_by, side.measured_by, *side.checked_by))
    return replace(host, run=replace(run, checked_by=tuple(one for one in witnesses if one and one != run.measured_by)))


def with_side_files(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A run takes one file of each format, the nearest in speed. A table may take an event file in its turn."""
    sides = [index for index, one in enumerate(candidates) if one.extent and one.extent.is_side_file]
    hosts_by_folder = defaultdict(list)
    for index, candidate in enumerate(candidates) if sides else ():
        hosts_by_folder[_folder(candidate.run)].append(index)
    is_side = set(sides)
    matches = sorted(
        (host in is_side, distance, host, side)
        for side in sides
        for folder in _folders_above(candidates[side].run)
        for host in hosts_by_folder[folder]
        if (distance := _distance(candidates[host], candidates[side])) is not None
    )
    result = dict(enumerate(candidates))
    formats_taken: dict[int, set[str | None]] = defaultdict(set)
    for _, _, host, side in matches:
        log_format = candidates[side].run.format
        if host in result and side in result and log_format not in formats_taken[host]:
            formats_taken[host].add(log_format)
            result[host] = _joined(result[host], result.pop(side).run)
    return list(result.values())
