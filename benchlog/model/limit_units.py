"""The units that may follow the number of a limit, as in `throughput>10k`, `ttft_p99_ms<1s` or `efficiency<80%`.

`--where` and a page's filter both look them up here.
"""

from typing import NamedTuple

from benchlog import units
from benchlog.model.labels import MULTIPLES

_SHARES = ("efficiency", "spread", "mfu", "change", "ci95", "main_shift", "gap")
_RATIOS = ("speedup", "speedup_ci95")
_MOST_BARE_SHARE = 2  # a judgement: whoever types `efficiency<80` means 80%, and not 8,000%
_BYTES_BY_UNIT = {"mb": 1e6, "gb": 1e9, "mib": 2**20, "gib": 2**30}
_SECONDS_BY_UNIT = {unit: seconds for unit, seconds in units.SECONDS_BY_UNIT.items() if unit != "m"}  # or a million


class LimitUnits(NamedTuple):
    factors: dict[str, float]
    """What each suffix multiplies the number by. A suffix is in lower case, and has no space."""
    advice: str
    """Says how to write a limit, after the figure's name."""
    most_bare: float | None = None
    """A larger number needs a suffix."""

    def amount(self, number: float, suffix: str) -> float | None:
        """Converts a limit to the figure's own unit. None if the suffix does not fit."""
        factor = self.factors.get(suffix.lower().replace(" ", ""))
        if factor is None or (not suffix and abs(number) > (self.most_bare or abs(number))):
            return None
        return float(f"{number * factor:.15g}")  # or 7% would be a hair above 0.07


def _converting(sizes: dict[str, float], unit: str, examples: str) -> LimitUnits:
    factors = {suffix: size / sizes[unit.lower()] for suffix, size in sizes.items()}
    return LimitUnits({"": 1, **factors}, f"is in {unit}, and takes a unit such as {examples}")


def limit_units(name: str, unit: str) -> LimitUnits:
    """Lists the suffixes of a figure, whose values are in `unit`."""
    if name in _SHARES:
        return LimitUnits({"": 1, "%": 0.01}, "is a share, such as 80% or 0.8", _MOST_BARE_SHARE)
    if name in _RATIOS:
        return LimitUnits({"": 1, "x": 1, "×": 1}, "is a ratio, such as 2 or 2x")
    if unit.lower() in _SECONDS_BY_UNIT:
        return _converting(_SECONDS_BY_UNIT, unit, "us, ms, s, min or h")
    if unit.lower() in _BYTES_BY_UNIT:
        return _converting(_BYTES_BY_UNIT, unit, "MiB, GiB or GB")
    spellings = ("", unit.lower().replace(" ", ""))
    factors = {letter + spelling: factor for letter, factor in MULTIPLES.items() for spelling in spellings}
    return LimitUnits(factors, f"is {f'in {unit}' if unit else 'a number'}, such as 1500, 1.5k or 2M")
