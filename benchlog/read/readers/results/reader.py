"""A file's sets of fields to a reading for each result."""

import os
import re
import zlib
from collections.abc import Iterator
from functools import cache

import numpy as np
from msgspec.structs import replace

from benchlog import units
from benchlog.masking import masked, masked_value
from benchlog.model.evidence import Dump
from benchlog.model.fields import chosen_among
from benchlog.model.metrics import Metric
from benchlog.model.notes import Note, note
from benchlog.model.readings import Ending, Meaning, Phase, Reading, Stated, StatedFigure, Summary
from benchlog.model.skipping import SkipReason
from benchlog.model.traits import of_unit
from benchlog.read.infer.deduction import CannotInfer
from benchlog.read.infer.names import words_of
from benchlog.read.infer.proof import SLOWEST_USUAL_STEP_S
from benchlog.read.readers.base import Reader, Request
from benchlog.read.readers.results.columns import columns_of
from benchlog.read.readers.results.facts import FactsOfRows
from benchlog.read.readers.results.figure import Figure
from benchlog.read.readers.results.roles import Roles, roles_of
from benchlog.read.readers.results.sets import FieldSets
from benchlog.read.readers.results.sources import SPEEDS, wanted_by, ways_to_see
from benchlog.read.text.numbers import usable
from benchlog.read.text.words import FORWARD_ONLY
from benchlog.wording import clipped

_USES = {"throughput": "rate", "step_time": "step time", "epoch_time": "time of an epoch", "run_time": "run's time"}
_LABEL_ROLES = {
    "device_batch": "the label batch_size, one GPU's",
    "gpus_per_node": "the GPUs of a node",
    **dict.fromkeys(("accumulation", "epochs", "data_size"), "how much work is done"),
}
_OUT_OF_MEMORY = r"(?i)(?<![a-z])oom(?![a-z])|out.?of.?memory"
_CAUSE_CHARS = 200  # two lines of a terminal


def _unlikeliness(roles: Roles) -> tuple[bool, bool]:
    """Prefers the items of a list to the object around it where they differ in size, or alone have a rate."""
    size = roles.labels.get("gpus")
    return not size or len(size.values) < 2, not roles.figure or not of_unit(roles.figure.unit).counts_work


def _phase_of(figure: Figure | None) -> Phase:
    return "eval" if figure and re.search(FORWARD_ONLY, words_of(figure.column.name)) else "train"


def _step_time_s(roles: Roles, row: int) -> float | None:
    times = (one.stated(row) for one in roles.speeds if one.speed.role == "step_time")
    from_rates = (1 / one.stated(row) for one in roles.speeds if one.speed.unit == units.STEPS)
    return next(filter(usable, (*times, *from_rates)), None)


def _summary(roles: Roles, row: int, position: int) -> Summary:
    figure = roles.figure
    if not figure or roles.failure(row) or not usable(rate := figure.rate(row)):
        return Summary({}, {}, position)
    step_time_s = 1 / rate if figure.unit == units.STEPS else _step_time_s(roles, row)
    latency_ms = {name: one.numbers[row] * own.seconds * 1000 for name, (one, own) in roles.latencies.items()}
    if not of_unit(figure.unit).times_steps:
        latency_ms = {"mean": 1000 / rate}
    elif step_time_s and not latency_ms:
        latency_ms = {"mean": 1000 * step_time_s}
    latency_ms = {name: value for name, value in latency_ms.items() if usable(value)}
    return Summary({"sustained": rate}, latency_ms, position, step_time_s=step_time_s)


def _stated_figures(roles: Roles, row: int) -> tuple[StatedFigure, ...]:
    return tuple(
        StatedFigure(one.speed.role != "throughput", value, one.column.last_digit(row) * (one.speed.seconds or 1.0))
        for one in roles.speeds
        if usable(value := one.stated(row))
    )


def _fault(failure: str, position: int) -> Ending:
    cause = clipped(masked_value("", " ".join(failure.split())), _CAUSE_CHARS)
    return Ending(position, "ran out of memory" if re.search(_OUT_OF_MEMORY, cause) else f"failed ({cause})", cause)


def _metrics(roles: Roles) -> dict[Metric, list[float]]:
    numbers = {column.name: column for column in roles.columns}
    return {one.metric: one.scaled(np.array(numbers[one.name].numbers)).tolist() for one in roles.metrics}


def _how(figure: Figure) -> str:
    title = f"'{masked(figure.column.name)}'"
    if figure.counted:
        return f"'{masked(figure.counted.name)}' ÷ {title} as the rate"
    in_seconds = " in seconds" if figure.speed.role != "throughput" and not figure.speed.seconds else ""
    return f"{title} as the {_USES[figure.speed.role]}{in_seconds}"


def _described(roles: Roles) -> dict[str, str]:
    """Words each field's role, for `explain`. A later entry wins."""
    described = {one.name: "says whether it failed" for one in roles.outcomes}
    described |= {one.name: "a repeat mark" for one in roles.marks}
    described |= {roles.name.name: "its name"} if roles.name else {}
    described |= {one.name: f"the metric {one.metric.name}" for one in roles.metrics}
    described |= {one.name: f"the {figure} of latency_ms" for figure, (one, _) in roles.latencies.items()}
    described |= {one.name: _LABEL_ROLES.get(label, f"the label {label}") for label, one in roles.labels.items()}
    described |= {one.name: f"the label {label}" for label, one in roles.wanted.items()}
    if figure := roles.figure:
        described |= {figure.column.name: f"the {_USES[figure.speed.role]}, for the figure"}
        described |= {figure.counted.name: "the work in that time"} if figure.counted else {}
    return described


class FileReader(Reader):
    def _best(self) -> tuple[FieldSets, Roles] | None:
        file_name, understood = os.path.basename(self.log.path), []
        choices = [one for one in self.settings.choices if one.role in _USES]
        if self.settings.choices and not choices:
            return None
        for found in ways_to_see(self.log, wanted_by(choices) if choices else SPEEDS):
            columns = columns_of(found)
            chosen = chosen_among([*self.settings.wanted_labels, *choices], (one.name for one in columns))
            self.chosen_roles |= {choice.role for choice in chosen.values()}
            try:
                if found.sets and (roles := roles_of(found, columns, chosen, file_name, self.settings)):
                    understood.append((found, roles))
            except CannotInfer as error:
                self.skip_reason = self.skip_reason or SkipReason(f"it {error}")
        return min(understood, key=lambda pair: _unlikeliness(pair[1]), default=None)

    def _notes(self, figure: Figure) -> Iterator[Note]:
        if self.settings.choices:
            return
        yield note("inferred", f"It was read with {_how(figure)}.", advice="--field names another.")
        is_slow = any(value > SLOWEST_USUAL_STEP_S for value in figure.column.numbers)
        if figure.speed.role == "step_time" and not figure.speed.seconds and is_slow:
            advice = f"Settle it with --field step_time={masked(figure.column.name)}:ms."
            yield note("unconfirmed", "Its step time has no unit.", self.log.path, advice=advice)

    def _results(self, found: FieldSets, roles: Roles) -> Iterator[Reading]:
        figure = roles.figure
        request, notes = Request(_phase_of(figure)), list(self._notes(figure)) if figure else []
        reasons = [f"the figure: {_how(figure)}"] if figure else []
        facts, metrics = FactsOfRows(roles, is_log=found.is_log), _metrics(roles)
        described = _described(roles) if self.settings.lists_fields else {}
        shape = zlib.crc32(" ".join(sorted(one.name for one in roles.columns)).encode(errors="replace"))

        @cache
        def meaning(shares_a_batch: bool) -> Meaning:
            scope = figure and figure.speed.scope
            return replace(
                self.format.meaning(),
                unit=figure.unit if figure else "",
                scope=scope or "global",
                scope_is_guess=not scope,
                is_per_node=bool(figure and figure.speed.is_per_node),
                counts_updates=True,
                is_chosen=bool(self.settings.choices),
                batch_is_per_device="device_batch" in roles.labels and not shares_a_batch,
            )

        for row, (position, cells) in enumerate(found.sets):
            failure = roles.failure(row)
            if figure and figure.column.name not in cells and not failure:  # a line of JSON that holds something else
                continue
            summary = _summary(roles, row, min(position, self.log.size - 1))
            if found.is_log:
                reading = self.reading_of_summary(request, summary, found.earlier)
            else:
                reading = self.new_reading(request)
                reading.summary, reading.bad_lines = summary, list(found.bad_lines)
                reading.may_be_quoted = False
            reading.meaning = meaning("device_batch" in roles.labels and facts.splits_the_model(row))
            reading.facts |= facts.of_row(row)
            reading.name = facts.text(roles.name, row) if roles.name else ""
            reading.fault = _fault(failure, summary.position) if failure else None
            if summary.throughput:
                reading.notes, reading.reasons = notes, reasons
                reading.metrics = {metric: own[row] for metric, own in metrics.items() if usable(own[row])}
                reading.stated = Stated(_stated_figures(roles, row), shape, reading.meaning.is_chosen)
            reading.roles = described
            if self.settings.dumps:
                reading.evidence.dumps = self._dumps(found, roles, row)
            yield reading

    def _dumps(self, found: FieldSets, roles: Roles, row: int) -> list[Dump]:
        """Gives a result's settings, for `diff`."""
        from benchlog.read.dumps.values import dumps_of  # few commands need its patterns

        if found.is_log:
            return dumps_of(self.log.between(0, found.sets[row].position))
        settings = (one for one in roles.columns if not roles.is_measured(one))
        return [Dump("", "literal", {one.name: one.cells[row] for one in settings if one.cells[row]})]

    def readings(self, request: Request) -> list[Reading]:
        best = self._best()
        if not best or self.settings.phase not in (None, _phase_of(best[1].figure)):
            return []
        readings = list(self._results(*best))
        if any(one.fault or one.stated for one in readings):
            return readings
        if best[1].figure:
            self.skip_reason = SkipReason(f"it has no usable value in '{masked(best[1].figure.column.name)}'")
        return []
