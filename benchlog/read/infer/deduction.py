"""The rows of numbers that a log is worked out from, and what is deduced of them on the way to records."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlog.model.evidence import LoggedTimers
from benchlog.model.facts import HeaderFacts, Source
from benchlog.model.notes import note
from benchlog.model.readings import Claim, Meaning, Reading
from benchlog.model.records import Records
from benchlog.read.infer import times
from benchlog.read.infer.chosen import without_rivals
from benchlog.read.infer.counting import Counting, Field
from benchlog.read.infer.metrics import metric_fields
from benchlog.read.infer.times import Clock
from benchlog.read.patterns.columns import usable_records
from benchlog.settings import Settings
from benchlog.stats import Flags, Floats, follows_any
from benchlog.wording import joined, listing

_SAY_IT = "`benchlog explain` lists its fields; name the right one with --field."


class CannotInfer(Exception):
    """The numbers do not show a speed. The message says what is missing: `has no step counter that rises`."""


class Use(StrEnum):
    """What a field is used as. The value is how a note says it."""

    COUNTER = "the counter"
    CLOCK = "the clock"
    RATE = "the rate"
    STEP_TIME = "the step time"
    EPOCH_TIME = "the time of an epoch"
    WORK = "the work"


class Rows(NamedTuple):
    """The recurring numbers of a log, as a table: a row for each step line, and a field for each number in it."""

    positions: Floats
    fields: Sequence[Field]
    after_pause: Flags
    says_training: bool = False
    """Whether the file's name or its words say that it trains."""
    has_ranks: bool = False
    """Whether each row names the rank that printed it."""
    wanted_unit: str | None = None
    """What `--unit` asks for: `samples` or `tokens`."""
    wants_timers: bool = False

    def as_asked(self, settings: Settings) -> "Rows":
        """Applies `--unit` and `--field`. Whoever names a field vouches that the log is a benchmark's."""
        asked = self._replace(wanted_unit=settings.unit, wants_timers=settings.clues)
        return asked._replace(fields=without_rivals(self.fields), says_training=True) if settings.choices else asked


class Deduction(Struct, kw_only=True):
    """What has been understood of a log's fields so far."""

    counting: Counting
    clock: Clock | None = None
    meaning: Meaning = Meaning()
    columns: dict[str, Floats] = {}
    facts: HeaderFacts = {}
    claims: list[Claim] = []
    timers: list[LoggedTimers] = []
    used: dict[Use, Field] = {}
    reasons: dict[str, str] = {}
    """For `explain`: where each thing comes from, and why."""
    rivals: dict[Use, list[Field]] = {}
    """The other fields that could have each use, and would give another figure."""
    assumptions: list[str] = []
    """What nothing confirms, though it is likely. `doubts` are the warnings."""
    doubts: list[str] = []
    validation: str = ""
    """What shows that an epoch's time includes validation."""

    def use(self, field: Field, use: Use, why: str = "") -> None:
        self.used[use] = field
        self.reasons[use] = joined(", ", field.title, why)

    def drop_rate(self) -> None:
        self.columns.pop("rate", None)
        self.used.pop(Use.RATE, None)
        self.reasons.pop(Use.RATE, None)
        self.meaning = replace(self.meaning, is_per_node=False)

    @property
    def rests_on_the_clock(self) -> bool:
        return not self.columns.keys() & {"rate", "step_time_s"}

    def check_used(self, fields: Sequence[Field]) -> None:
        """Refuses a figure that rests on a guess, where the user named a rate or a time."""
        for field in fields:
            if field.quantity.chosen_as not in ("", "step", "epoch") and self.rests_on_a_guess:
                raise CannotInfer(f"has no usable value in {field.title}")

    @property
    def rests_on_a_guess(self) -> bool:
        return not any(field.quantity.chosen_as for use, field in self.used.items() if use != Use.COUNTER)

    def describe(self, reading: Reading) -> None:
        """Adds all but the records to a reading."""
        path = reading.source.path
        chosen = any(field.quantity.chosen_as for field in self.used.values())
        reading.meaning = replace(self.meaning, is_chosen=chosen)
        reading.is_side_file &= not chosen  # a side file's figure would be dropped for its log's
        reading.roles = {field.name: str(use) for use, field in self.used.items()}
        reading.facts.fill(Source.HEADER, self.facts)
        reading.claims += self.claims
        reading.evidence.timers = self.timers
        reading.reasons = [f"{what}: {why}" for what, why in self.reasons.items()]
        used = listing(f"{field.title} as {use}" for use, field in self.used.items())
        reading.notes = [note("inferred", " ".join([f"It was read with {used}.", *self.assumptions]), path)]
        reading.notes += [note("with-validation", self.validation, path)] if self.validation else []
        reading.notes += [
            note("unconfirmed", doubt, path, advice=_SAY_IT) for doubt in self.doubts if self.rests_on_a_guess
        ]


def take_clock(deduction: Deduction, fields: Sequence[Field], *, is_alone: bool) -> Clock | None:
    """Chooses the best of the cumulative times as the clock, if any advances enough.

    `is_alone` says that nothing else in the log shows its speed.
    """
    counting = deduction.counting
    clock = times.best_clock(fields, counting)
    if not clock or (times.is_one_burst(clock) and not is_alone):
        return None
    deduction.rivals[Use.CLOCK] = times.rivals_of(clock, fields, counting)
    deduction.clock = clock
    deduction.use(clock.field, Use.CLOCK, "which grows with the counter")
    deduction.columns["clock_s"] = clock.seconds
    deduction.meaning = replace(deduction.meaning, clock_resolution_s=clock.resolution_s)
    if counting.after_pause.any():
        deduction.columns["after_pause"] = counting.after_pause.astype(np.float64)
    return clock


def measured_rows(rows: Rows, columns: dict[str, Floats]) -> Records:
    """Makes records of the rows that have the measure. A pause before any other row counts for the next."""
    positions, by_name = rows.positions, {field.name: field for field in reversed(rows.fields)}
    known = metric_fields((field.name, field.unit) for field in rows.fields)
    metrics = {one.metric: one.scaled(by_name[one.name].values) for one in known}
    pauses = positions[columns.pop("after_pause", np.zeros(len(positions))) > 0]
    if "step" in columns:
        columns = {name: np.where(np.isnan(columns["step"]), np.nan, values) for name, values in columns.items()}
    records = usable_records(positions, columns, metrics).records
    if not len(records):
        raise CannotInfer("has no usable number")
    if not len(pauses):
        return records
    return replace(records, after_pause=follows_any(pauses, records.position).astype(np.float64))
