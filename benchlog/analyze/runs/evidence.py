"""A run's settings, timers and clues, from those of its files."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from benchlog.analyze.measure.timers import WindowPlace, timers_in
from benchlog.model.evidence import DATA, Clue, Dump, Evidence, Sighting, Timers
from benchlog.model.labels import Labels, count
from benchlog.model.metrics import DATA_TIME
from benchlog.model.readings import Reading, UnmeasuredFile
from benchlog.model.results import Run

_MOST_GPUS_OF_A_NODE = 8  # as most nodes have. It only decides whether a clue about the network applies
_UNLESS_ON_ONE_NODE = " On one node that is harmless, and the count of nodes is unknown."

Part = Reading | UnmeasuredFile


def _in_effect(dumps: Iterable[Dump]) -> tuple[Dump, ...]:
    """Keeps the dumps of settings that were in effect.

    One goes if a later one repeats most of its names, as a rerun's does.
    """
    later_names: set[tuple[str, str]] = set()
    kept = []
    for dump in reversed(list(dumps)):
        names = {(dump.shape, name) for name in dump.values}
        is_repeated = dump.shape not in ("prose", "environment") and len(names & later_names) > len(names) / 2
        if not is_repeated:
            kept.append(dump)
            later_names |= names
    return tuple(reversed(kept))


def _timers(run: Run, lead: Part, place: WindowPlace | None) -> Timers:
    """Averages a run's timers.

    The step lines' own data time wins over a timer's, since its running average has been undone.
    """
    step_ms = run.latency_ms["mean"]
    if not place or not step_ms:
        return Timers()
    steps = run.window.steps or run.window.stop - run.window.start
    timers = timers_in(lead.evidence.timers, place, step_ms, steps)
    if DATA_TIME in run.definitions:
        return replace(timers, ms=timers.ms | {DATA: run.metrics[DATA_TIME.name]})
    return timers


def _has_several_nodes(labels: Labels, parts: Sequence[Part]) -> bool | None:
    shown = max((part.evidence.nodes or 0 for part in parts), default=0)
    if nodes := count(labels, "nodes") or shown:
        return nodes > 1
    return True if (count(labels, "gpus") or 0) > _MOST_GPUS_OF_A_NODE else None


def _end_of_warmup(part: Part, lead: Part, place: WindowPlace | None) -> float:
    """Finds the position at which warm-up ends in one of a run's files.

    In another rank's, that is after as many records.
    """
    if not place or not isinstance(part, Reading) or not isinstance(lead, Reading) or not part.ranks:
        return 0
    if part is lead:
        return max(place.before, lead.attempts.first_step)
    own = part.ranks[0].position
    records = np.count_nonzero(lead.ranks[0].position <= place.before)
    return float(own[np.clip(records - 1, 0, len(own) - 1)])


def _clue(sighting: Sighting, part: Part, labels: Labels, warmup: float, several_nodes: bool | None) -> Clue | None:
    positions, remedy = sighting.positions, sighting.remedy
    if sighting.when == "after-warmup":
        positions = [position for position in positions if position > warmup]
    if sighting.when == "several-gpus" and count(labels, "gpus") == 1:
        return None
    if sighting.when == "several-nodes":
        if several_nodes is False:
            return None
        remedy += "" if several_nodes else _UNLESS_ON_ONE_NODE
    if not positions:
        return None
    return Clue(sighting.code, part.source.path, part.source.line_number(positions[0]), f"{sighting.seen} {remedy}")


def _clues(run: Run, parts: Sequence[Part], place: WindowPlace | None) -> Iterator[Clue]:
    """Gives one clue for each code, at the first line that shows it."""
    several_nodes = _has_several_nodes(run.labels, parts)
    codes = set()
    for part in parts:
        warmup = _end_of_warmup(part, parts[0], place)
        for sighting in part.evidence.sightings:
            if sighting.code not in codes and (clue := _clue(sighting, part, run.labels, warmup, several_nodes)):
                codes.add(clue.code)
                yield clue


def with_evidence(run: Run, parts: Sequence[Part], place: WindowPlace | None = None) -> Run:
    """Adds the settings, timers and clues of a run's files.

    The first of `parts` is that of the file with the figures.
    """
    dumps = _in_effect(dump for part in reversed(parts) for dump in part.evidence.dumps)
    return replace(run, evidence=Evidence(dumps, _timers(run, parts[0], place), tuple(_clues(run, parts, place))))
