"""Which field of a result gives its speed, and whether the fields are a result at all."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, cast, get_args

from benchlog import agreement, units
from benchlog.masking import masked
from benchlog.model.fields import Choice
from benchlog.read.infer.chosen import chosen_quantity
from benchlog.read.infer.deduction import CannotInfer
from benchlog.read.infer.names import STEP, quantity_of
from benchlog.read.readers.results.columns import Column
from benchlog.read.readers.results.sets import FieldSets
from benchlog.read.readers.results.vocabulary import Speed, SpeedRole, is_of_the_run, speed_of
from benchlog.read.text.numbers import usable
from benchlog.wording import listing, shell_words

_LONGEST_S = 1e8  # three years. A larger time is a date
_UNITS_OF_TIMES = {"step_time": units.STEPS, "epoch_time": units.EPOCHS, "run_time": units.RUNS}
_ALL_OF = r"(?:(?:total|num|n|number of|measured) )*"
_WORK = r"(samples|examples|images|tokens|sequences)"
_DONE = r"(?:processed|seen|consumed|trained|generated)"
_LEAST_RISING_SHARE = 0.5  # a judgement: in a table of several runs, a counter falls where each begins
_RANK = r"(?:global |local )?rank"


class Figure(NamedTuple):
    """A field that gives a speed."""

    column: Column
    speed: Speed
    counted: Column | None = None
    """For a time, the count of the samples, tokens or steps that were done in it."""

    @property
    def unit(self) -> str:
        if self.counted:
            work = re.search(_WORK, self.counted.words)
            return units.spell(work[1]) if work else units.STEPS
        return _UNITS_OF_TIMES.get(self.speed.role) or self.speed.unit or units.ITEMS

    def stated(self, row: int) -> float:
        """The rate, or the time in seconds, that one result states. NaN where it has none."""
        value = self.column.numbers[row] * (self.speed.seconds or 1)
        return value if usable(value) else math.nan

    def rate(self, row: int) -> float:
        if self.speed.role == "throughput":
            return self.stated(row)
        return (self.counted.numbers[row] if self.counted else 1) / self.stated(row)


def _speed_of(column: Column, names: Sequence[str]) -> Speed | None:
    """Guesses what a column is by its name, and drops the guess where its values or its neighbours contradict it."""
    speed = speed_of(column.name, column.unit)
    if not speed or (column.values and not column.is_numeric):
        return None
    if speed.role == "throughput":
        return speed
    is_minimum = "min" in column.words.split() and (
        column.words == "min" or re.sub("min$", "max", column.name) in names
    )
    is_date = any(value * (speed.seconds or 1) > _LONGEST_S for value in column.numbers)
    is_time_of_day = column.words == "time" and any(":" in value for value in column.values)
    return None if is_minimum or is_date or is_time_of_day else speed


def speeds_in(columns: Sequence[Column]) -> list[Figure]:
    names = [column.name for column in columns]
    return [Figure(column, speed) for column in columns if (speed := _speed_of(column, names))]


def chosen_figure(column: Column, choice: Choice) -> Figure:
    quantity = chosen_quantity(choice, column.name, column.unit)
    speed = Speed(cast(SpeedRole, choice.role), quantity.unit, quantity.seconds, is_per_node=quantity.is_per_node)
    if quantity.is_per_device or quantity.is_of_the_job:
        return Figure(column, speed._replace(scope="device" if quantity.is_per_device else "global"))
    guessed = speed_of(column.name, column.unit)
    if guessed and guessed.role == speed.role == "throughput":
        speed = speed._replace(unit=guessed.unit or speed.unit, scope=guessed.scope)
    return Figure(column, speed)


def _counts_for(time: Figure, columns: Sequence[Column], has_epochs: bool) -> Iterator[Column]:
    """Finds the counts of what was done in a time, samples and tokens before steps.

    Beside a count of epochs, `num_samples` and `steps` may be those of one.
    """
    patterns = []
    if time.speed.role == "epoch_time":
        patterns = [rf"{_WORK} per epoch"]
    elif time.speed.role == "run_time":
        patterns = [rf"{_ALL_OF}(?:{_WORK} {_DONE}|{_DONE} {_WORK})"]
        patterns += [] if has_epochs else [_ALL_OF + _WORK, rf"{_ALL_OF}(?:train )?(?:steps|iters|iterations)"]
    for pattern in patterns:
        fitting = (one for one in columns if re.fullmatch(pattern, one.words))
        yield from (one for one in fitting if one.is_numeric and is_of_the_run(one.name))


def _priority(figure: Figure) -> tuple[object, ...]:
    """Sorts the likeliest figure first. Those with an equal priority are rivals."""
    speed = figure.speed
    is_work = figure.unit not in _UNITS_OF_TIMES.values()
    return (
        not any(map(usable, figure.column.numbers)),
        not is_work,
        get_args(SpeedRole).index(speed.role),
        speed.scope == "device",
        speed.has_own_words,
        figure.column.depth,
        speed.scope != "global",
        speed.role == "throughput" and not speed.unit,
        not speed.is_of_training,
        speed.is_vague,
        bool(re.search("(?i)median|p50", figure.column.name)),
    )


def _are_rivals(best: Figure, other: Figure) -> bool:
    """Whether nothing decides between two figures that differ. Samples, tokens and steps count the same work."""
    kinds = {units.kind(best.unit), units.kind(other.unit)}
    if len(kinds) > 1:
        are_rates = best.speed.role == other.speed.role == "throughput" and any(map(usable, other.column.numbers))
        return (
            are_rates
            and not kinds <= {units.SAMPLES, units.TOKENS, units.STEPS, units.ITEMS}
            and units.ITEMS not in kinds
        )
    ratios = (other.rate(row) / best.rate(row) for row in range(len(best.column.cells)))
    return _priority(best) == _priority(other) and any(ratio > 0 and not agreement.is_near(ratio) for ratio in ratios)


def best_figure(speeds: Sequence[Figure], columns: Sequence[Column], has_epochs: bool, unit: str | None) -> Figure:
    """Chooses among rates and times. Of equals, the one in the `unit` that `--unit` asks for wins."""
    figures = [one._replace(counted=next(_counts_for(one, columns, has_epochs), None)) for one in speeds]
    best = min(figures, key=lambda one: (_priority(one), units.kind(one.unit) != f"{unit}/s"))
    if rivals := [one for one in figures if one is not best and _are_rivals(best, one)]:
        flags = (shell_words(["--field", f"{one.speed.role}={masked(one.column.name)}"]) for one in (best, *rivals))
        raise CannotInfer(f"has several fields that could be the figure; give {listing(flags, 4, conjunction='or')}")
    return best


def _is_measured(figure: Figure, found: FieldSets) -> bool:
    """Whether a vague name's values look measured. A setting, such as `duration: 60`, is one whole number."""
    return found.is_log or len(figure.column.values) > 1 or figure.column.has_fractions


def is_result(figure: Figure, columns: Sequence[Column], found: FieldSets, has_size: bool) -> bool:
    """Whether fields are a result: they have a rate of work, or a time with a size or a sign of training."""
    speed = figure.speed
    if speed.is_vague and not _is_measured(figure, found):
        return False
    if speed.role == "throughput" and not speed.is_vague:
        return True
    has_signs = any(one.is_numeric and quantity_of(one.words).role in ("loss", "training") for one in columns)
    is_named_for_training = speed.is_of_training or speed.role in ("step_time", "epoch_time")
    return has_size or has_signs or is_named_for_training or found.shows_training


def _rises(column: Column) -> bool:
    moves = [later > earlier for earlier, later in pairwise(value for value in column.numbers if value >= 0)]
    return bool(moves) and sum(moves) >= _LEAST_RISING_SHARE * len(moves)


def has_steps(columns: Sequence[Column], labels: Mapping[str, Column], found: FieldSets) -> bool:
    """Whether rows count steps or epochs, so that they are no finished results. A lone row may be the first step."""
    for column in columns:
        if not re.fullmatch(rf"(?:global |train |time ?)?(?:{STEP}|epoch)(?<!s)(?: (?:id|idx|num))?", column.words):
            continue
        is_a_count = column not in labels.values() and column.is_numeric and found.are_rows
        if is_a_count and (len(found.sets) == 1 or _rises(column)):
            return True
    return False


def is_of_one_rank(columns: Sequence[Column], file_name: str) -> bool:
    """Whether each rank states a figure of its own, which may or may not be the job's. LoRA's rank is never 0."""
    ranks = next((one for one in columns if re.fullmatch(_RANK, one.words) and one.is_numeric and not one.depth), None)
    if not ranks:
        return False
    return (len(ranks.values) > 1 and 0 in ranks.numbers) or bool(re.match(r"rank[_-]?\d", file_name))
