"""The fields that the user names with `--field`, which take the place of inference's guesses."""

import re
from collections.abc import Sequence

from benchlog import units
from benchlog.model.fields import Choice
from benchlog.read.infer.counting import Field
from benchlog.read.infer.names import PER_DEVICE, PER_NODE, Quantity, quantity_of, seconds_in, words_of

_FIRST = -9  # a priority before any that names.py gives
_SPEEDS = ("rate", "time", "epoch_time", "part_time")
# For each role, the roles of the guesses that would compete with it. A rate leaves the times, which are its witnesses.
_RIVALS = {
    "throughput": ("rate", "work"),
    "step_time": (*_SPEEDS, "work"),
    "epoch_time": (*_SPEEDS, "work", "step"),
    "clock": _SPEEDS,
    "step": ("step",),
    "epoch": ("epoch",),
}


def _rate(choice: Choice, name: str, unit: str) -> Quantity:
    """Takes the unit from the choice, or else from the name and the line. Without any, the rate counts items."""
    words = words_of(f"{name} {unit}")
    guessed = quantity_of(name, unit)
    counted = re.search(r"(\w+)(?: per (?:gpu|device))? per (?:s|secs?|seconds?)\b", words)
    own_unit = (
        (guessed.role in ("rate", "other_rate") and guessed.unit)
        or (counted and units.spell(counted[1]))
        or units.ITEMS
    )
    says_per_device = bool(re.search(PER_DEVICE, words))
    is_per_device = choice.is_per_device if choice.unit else says_per_device
    return Quantity(
        "rate",
        _FIRST,
        choice.rate_unit or own_unit,
        is_per_device=is_per_device,
        is_per_node=not choice.unit and bool(re.search(PER_NODE, words)),
        is_of_the_job=bool(choice.unit) and not is_per_device,
    )


def chosen_quantity(choice: Choice, name: str, unit: str = "") -> Quantity:
    """Says what a chosen field is. `name` and `unit` are as the file has them. A time with no unit is in seconds."""
    seconds = choice.seconds or seconds_in(words_of(name), words_of(unit)) or 1.0
    by_role = {
        "step_time": Quantity("time", _FIRST, seconds=seconds, covers="step"),
        "clock": Quantity("time", _FIRST, seconds=seconds, covers="run"),
        "epoch_time": Quantity("epoch_time", _FIRST, seconds=seconds),
        "run_time": Quantity("none", seconds=seconds),
        "step": Quantity("step", _FIRST),
        "epoch": Quantity("epoch", _FIRST),
    }
    quantity = _rate(choice, name, unit) if choice.role == "throughput" else by_role[choice.role]
    return quantity._replace(chosen_as=choice.role)


def without_rivals(fields: Sequence[Field]) -> list[Field]:
    """Leaves out the guesses that could win over a chosen field."""
    beaten = {role for field in fields for role in _RIVALS.get(field.quantity.chosen_as, ())}
    return [field for field in fields if field.quantity.chosen_as or field.quantity.role not in beaten]
