"""The draws of progress bars in a log: tqdm's, Ultralytics' and rich's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchlog.read.clocks import seconds_of
from benchlog.read.columns import check_count
from benchlog.read.infer.names import PAUSE
from benchlog.read.text import Block, LogText
from benchlog.stats import Floats

_RATE = r"(?P<rate>[\d.]++|\?) ?(?P<unit>[A-Za-z/]++)"
_ELAPSED = r"(?P<elapsed>\d[\d:.]*+s?)"
_COUNT = r"(?P<count>\d++)/(?P<total>\d++)"
_REST = r"(?P<rest>[^\]\n]*+)"
# By a text that only that style has.
_STYLES = {
    "| ": rf"\| *+{_COUNT} \[{_ELAPSED}<[^,\]\n]*+, *+{_RATE}{_REST}",
    "it [": rf"(?<![\d/])(?P<count>\d++)(?P<total>)it \[{_ELAPSED}, *+{_RATE}{_REST}",
    "━": rf"[━─╸] {_COUNT} {_RATE} {_ELAPSED}(?P<rest>)",
    " • ": rf"[━─╸╺ ] {_COUNT} ++{_ELAPSED} • \S++ ++{_RATE}{_REST}",
}
_VALUES = r"[\w/@]+ ?(?:=|: ) ?[-+\d.e]+|[^A-Za-z]+"
_EPOCH = re.compile(r"(?i)\bep(?:och)?\W{0,4}(\d{1,9})|^ *(\d{1,9})/\d+ +[\d.]+G? ")
_LONGEST_DESCRIPTION = 400


class Identity(NamedTuple):
    """What the draws of one bar share."""

    words: str
    total: int
    noun: str
    """What it counts, such as `it`."""


class Description(NamedTuple):
    words: str
    epoch: float
    has_loss: bool


class Draws(NamedTuple):
    position: Floats
    done: Floats
    elapsed_s: Floats
    shown_s: Floats
    """The time of one count, by the rate that is shown."""
    epoch: Floats
    has_loss: Floats
    has_validation: Floats


class Bars:
    def __init__(self) -> None:
        self._draws: dict[Identity, list[Floats]] = defaultdict(list)
        self._drawn_last: Identity | None = None
        self._count = 0
        self.pauses: list[int] = []
        self.printed: dict[Identity, list[str]] = defaultdict(list)
        """The first lines with a loss that were printed while each bar stood."""

    def __iter__(self) -> Iterator[Identity]:
        return iter(self._draws)

    def draws(self, *identities: Identity) -> Draws:
        rows = np.concatenate([part for identity in identities for part in self._draws[identity]])
        return Draws(*rows[np.argsort(rows[:, 0], kind="stable")].T)

    def _between(self, text: str, position: int) -> None:
        """Takes in what was printed between two draws."""
        if match := re.search(PAUSE, text):
            self.pauses.append(position + match.start())
        if self._drawn_last and len(self.printed[self._drawn_last]) < 20:
            lines = (line for line in text.split("\n") if "oss" in line and not re.search(PAUSE, line))
            self.printed[self._drawn_last] += [line[:200] for line in lines if re.search(r"oss\w*\W{1,6}\d", line)]

    def feed(self, block: Block) -> None:
        text = block.text
        found = [match for sign, style in _STYLES.items() if sign in text for match in re.finditer(style, text)]
        found.sort(key=re.Match.start)
        draws = defaultdict(list)
        done = 0
        for match in found:
            start, end = match.span()
            if start < done:
                continue
            line_start = text.rfind("\n", done, start) + 1 or done
            if line_start - done > 4:
                self._between(text[done:line_start], block.start + done)
            done = end
            count, total, elapsed, rate, unit, rest = match.group("count", "total", "elapsed", "rate", "unit", "rest")
            description = _described(_without_drawing(text[max(line_start, start - _LONGEST_DESCRIPTION) : start]))
            self._drawn_last = identity = _identity(description.words, total, unit)
            has_loss = description.has_loss or "oss" in rest
            values = (
                int(count[:15]),
                _seconds(elapsed),
                _shown_s(rate, unit),
                description.epoch,
                has_loss,
                "val" in rest,
            )
            draws[identity].append((block.start + start, *values))
        self._between(text[done:], block.start + done)
        for identity, rows in draws.items():
            self._draws[identity].append(np.array(rows, np.float64))
        self._count += len(found)
        check_count(self._count)


def _without_drawing(text: str) -> str:
    percent = text.rfind("%")
    if percent >= 0 and text[percent + 1 : percent + 2] in "| ":
        return text[:percent].rstrip("0123456789")
    return text.rstrip(" ━─╸╺")


@lru_cache(maxsize=256)
def _described(text: str) -> Description:
    epoch = _EPOCH.search(text)
    if epoch and epoch[2]:  # Ultralytics: the epoch, the memory and the losses, without names
        return Description("train", float(epoch[2]), has_loss=True)
    words = " ".join(re.sub(_VALUES, " ", re.sub(r"(?i)\b(epoch|step|iter)\w*\W*\d", r" \1 ", text)).lower().split())
    return Description(words, float(epoch[1]) if epoch else np.nan, "oss" in text)


@lru_cache(maxsize=256)
def _identity(words: str, total: str, unit: str) -> Identity:
    return Identity(words, int(total[:15] or 0), unit.removeprefix("s/").removesuffix("/s").lower())


_seconds = lru_cache(maxsize=256)(seconds_of)


@lru_cache(maxsize=4096)
def _shown_s(rate: str, unit: str) -> float:
    value = seconds_of(rate)
    if not value > 0:
        return np.nan
    return value if unit.startswith("s/") else 1 / value


def bars_in(log: LogText) -> Bars:
    bars = Bars()
    for block in log.each_block():
        bars.feed(block)
    return bars
