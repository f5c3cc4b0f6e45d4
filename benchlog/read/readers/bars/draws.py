"""The draws of progress bars in a log: tqdm's, Ultralytics' and rich's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, dropwhile, groupby, islice, pairwise
from typing import NamedTuple

import numpy as np

from benchlog.limits import check_count
from benchlog.masking import masked
from benchlog.read.text.log import Block, LogText
from benchlog.read.text.numbers import number, numbers
from benchlog.read.text.outlines import with_zeros
from benchlog.read.text.remembering import remembered
from benchlog.read.text.timestamps import clock_column
from benchlog.read.text.words import EVALUATION, PAUSE, message_of, speaks_of
from benchlog.stats import Flags, Floats

BYTES = r"[kmg]?i?b|bytes?"
_SCALED = r"[0-9]{1,15}+(?:\.[0-9]{1,2}+)?+[kM]?+"
_RATE = r"(?P<rate>[0-9.]++(?:[kM](?=[a-z]{2}))?+|\?) ?+(?P<unit>[A-Za-z/]++)"
_ELAPSED = r"(?P<elapsed>[0-9][0-9:.]*+s?+)"
_COUNT = rf"(?P<done>{_SCALED})/(?P<total>(?:{_SCALED})?+)\??+"
_REST = r"(?P<rest>[^\]\n]*+)"
_NOUNS_WITHOUT_A_TOTAL = ("it", "iter", "batch", "batches", "step", "steps", "epoch")
# By a text that only that style has. The outer group is the whole draw but for its description.
_STYLES = {
    "| ": rf"(\| *+{_COUNT} \[{_ELAPSED}<[^,\]\n]*+, *+{_RATE}{_REST})",
    **{
        f"{noun} [": rf"((?<![\d/.])(?P<done>{_SCALED})(?P<total>){noun} \[{_ELAPSED}, *+{_RATE}{_REST})"
        for noun in _NOUNS_WITHOUT_A_TOTAL
    },
    "% ": rf"( (?<=% ){_COUNT} \[{_ELAPSED}<[^,\]\n]*+, *+{_RATE}{_REST})",
    " • ": rf"([━─╸╺ ] {_COUNT} ++{_ELAPSED} • \S++ ++{_RATE}{_REST})",
    "━": rf"([━─╸][━─╸]*+ {_COUNT} {_RATE} {_ELAPSED}(?P<rest>))",
}
# Without these, all that one bar prints before its counts looks the same.
_CHANGING_BYTES = b"0123456789.-+ #" + bytes(range(128, 256))
_VALUES = r"[\w/@]+ ?(?:=|: ) ?[-+\d.e]+|[^A-Za-z]+"
_COUNTER = r"(?i)\b(epoch|step|iter)\w*\W*\d"
_EPOCH = re.compile(r"(?i)\bep(?:och)?\W{0,4}(\d{1,9})|^ *(\d{1,9})/\d+ +[\d.]+G? ")
_LINE_WITH_A_LOSS = r"(?m)^(.*?oss)\w*\W{1,6}\d.*"
_LONGEST_DESCRIPTION = 400  # a wide terminal draws a long bar. At 200, a public log's training bar loses its name
_MOST_PRINTED = 20  # a few lines show whether a bar trains, and more would only take memory


class BarId(NamedTuple):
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
    """The draws of a bar, as columns.

    A draw is one printing of it, such as `20%|## | 100/500 [00:25<01:40, 4.00it/s]`.
    """

    position: Floats
    done: Floats
    elapsed_s: Floats
    shown_s: Floats
    """The time of one count, by the rate that is shown."""
    epoch: Floats
    has_loss: Floats
    has_validation: Floats

    def select(self, which: Flags) -> "Draws":
        return Draws(*(column[which] for column in self))


class PrintedLine(NamedTuple):
    position: int
    line: str


class _Split(NamedTuple):
    """A block's draws. Each has a lead: the text since the draw before, which ends with its description."""

    leads: list[str]
    texts: dict[str, list[str]]
    starts: Floats
    """Of each lead, and of the text after the last draw."""
    tail: str


def _split(style: str, block: Block) -> _Split:
    pattern = re.compile(style)
    parts = pattern.split(block.text)
    stride = pattern.groups + 1
    leads, wholes = parts[:-1:stride], parts[1::stride]
    lengths = np.fromiter(map(len, leads), np.int64) + np.fromiter(map(len, wholes), np.int64)
    texts = {name: parts[group::stride] for name, group in pattern.groupindex.items()}
    return _Split(leads, texts, block.start + np.append(0.0, np.cumsum(lengths)), parts[-1])


def _wordings(leads: Sequence[str]) -> list[bytes]:
    joined = "\r".join(leads).encode(errors="replace")  # no line of a block holds a CR
    return joined.translate(None, _CHANGING_BYTES).split(b"\r")


def _noun_of(unit: str) -> str:
    return unit.removeprefix("s/").removesuffix("/s").lower()


def _description(lead: str) -> Description:
    return _described(_without_drawing(lead.rpartition("\n")[2][-_LONGEST_DESCRIPTION:]))


def _looked_up(values: Mapping[str, float], texts: Sequence[str]) -> Floats:
    return np.fromiter(map(values.__getitem__, texts), np.float64, len(texts))


def _holding(word: str, texts: Sequence[str]) -> Floats:
    """Gives 1 for each text that holds the word, and 0 for the others."""
    return np.array([word in text for text in texts], np.float64)


def _validating(texts: Sequence[str]) -> Floats:
    """Gives 1 for each draw that shows an evaluation's figure, such as `val_loss=0.4`."""
    outlines = with_zeros("\n".join(texts)).split("\n")
    return _looked_up({outline: bool(re.search(EVALUATION, outline)) for outline in set(outlines)}, outlines)


def _stretch_ends(values: Sequence[object]) -> list[int]:
    """Where each stretch of equal values stops."""
    return list(accumulate(len(list(stretch)) for _, stretch in groupby(values)))


def _columns(split: _Split) -> Draws:
    """Reads the numbers of a block's draws. What their descriptions say is filled in later."""
    texts = split.texts
    rates = numbers(texts["rate"])
    rates[rates == 0] = np.nan
    clocks = list(set(texts["elapsed"]))
    seconds = dict(zip(clocks, clock_column([clocks]).tolist(), strict=True))
    is_inverted = {unit: unit.startswith("s/") for unit in set(texts["unit"])}
    return Draws(
        position=split.starts[1:] - 1,
        done=numbers(texts["done"]),
        elapsed_s=_looked_up(seconds, texts["elapsed"]),
        shown_s=np.where(_looked_up(is_inverted, texts["unit"]), rates, 1 / rates),
        epoch=np.full(len(rates), np.nan),
        has_loss=_holding("oss", texts["rest"]),
        has_validation=_validating(texts["rest"]),
    )


class Bars:
    """All the progress bars of a log, each with its draws."""

    def __init__(self) -> None:
        self._draws: dict[BarId, list[Floats]] = defaultdict(list)
        self._drawn_last: BarId | None = None
        self._count = 0
        self.pauses: list[int] = []
        self.printed: dict[BarId, list[PrintedLine]] = defaultdict(list)
        """The first lines with a loss that were printed while each bar stood."""

    def __iter__(self) -> Iterator[BarId]:
        return iter(self._draws)

    def draws(self, *bar_ids: BarId) -> Draws:
        for bar in bar_ids:
            if len(parts := self._draws[bar]) > 1:
                parts[:] = [np.concatenate(parts, axis=1)]
        if len(bar_ids) == 1:
            return Draws(*self._draws[bar_ids[0]][0])
        columns = np.concatenate([self._draws[bar][0] for bar in bar_ids], axis=1)
        return Draws(*columns[:, np.argsort(columns[0])])

    def _add_printed(self, block: Block) -> None:
        if any(speaks_of(PAUSE, outline) for outline in set(with_zeros(block.text).split("\n"))):
            self.pauses.append(block.start)
        if self._drawn_last and "oss" in block.text and len(self.printed[self._drawn_last]) < _MOST_PRINTED:
            losses = (match for match in re.finditer(_LINE_WITH_A_LOSS, block.text) if not speaks_of(PAUSE, match[1]))
            own = [PrintedLine(block.start + match.start(), match[0][:200]) for match in islice(losses, _MOST_PRINTED)]
            self.printed[self._drawn_last] += own

    def _add_stretch(self, split: _Split, columns: Floats, start: int, stop: int) -> None:
        """Adds draws that differ only in their numbers, by the descriptions of the first and the last."""
        draws = Draws(*columns[:, start:stop])
        first = _description(split.leads[start])
        draws.epoch[:] = first.epoch
        draws.has_loss[:] += first.has_loss
        if not math.isnan(first.epoch) and _description(split.leads[stop - 1]).epoch != first.epoch:
            draws.epoch[:] = [_description(lead).epoch for lead in split.leads[start:stop]]
        noun = _noun_of(split.texts["unit"][start])
        self._drawn_last = BarId(first.words, round(number(split.texts["total"][start] or 0)), noun)
        self._draws[self._drawn_last].append(columns[:, start:stop])

    def feed(self, block: Block, signs: Sequence[str] = tuple(_STYLES)) -> None:
        """Takes a block's draws in the first style that it has. The text between them goes on to the other styles."""
        signs = list(dropwhile(lambda sign: sign not in block.text, signs))
        if not signs:
            self._add_printed(block)
            return
        split = _split(_STYLES[signs[0]], block)
        if split.leads:
            self._count += len(split.leads)
            check_count(self._count)
            self._add_draws(split, signs[1:])
        self.feed(Block(int(split.starts[-1]), split.tail), signs[1:])

    def _add_draws(self, split: _Split, other_signs: Sequence[str]) -> None:
        """Gives each draw to its bar. What was printed before a draw belongs to the bar that was drawn before it."""
        columns, wordings = np.array(_columns(split)), _wordings(split.leads)
        parts = {wording: wording.rpartition(b"\n") for wording in set(wordings)}
        descriptions = {wording: description for wording, (_, _, description) in parts.items()}
        with_output = {wording for wording, (output, _, _) in parts.items() if output.strip(b"]\n<s:")}

        def add_output(indices: range) -> None:
            for index in indices:
                if wordings[index] in with_output:
                    self.feed(Block(int(split.starts[index]), split.leads[index].rpartition("\n")[0]), other_signs)

        edges = {0, *_stretch_ends(split.texts["total"])}
        if len(set(descriptions.values())) > 1:
            edges.update(_stretch_ends([descriptions[wording] for wording in wordings]))
        for start, stop in pairwise(sorted(edges)):
            add_output(range(start, start + 1))
            self._add_stretch(split, columns, start, stop)
            add_output(range(start + 1, stop))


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
    words = " ".join(re.sub(_VALUES, " ", re.sub(_COUNTER, r" \1 ", message_of(masked(text)))).lower().split())
    return Description(words, float(epoch[1]) if epoch else np.nan, "oss" in text)


@remembered
def _has_a_draw(outline: str) -> bool:
    """Whether a line draws a bar, other than a download's."""
    draws = (draw for sign, style in _STYLES.items() if sign in outline for draw in re.finditer(style, outline))
    return any(not re.fullmatch(BYTES, _noun_of(draw["unit"])) for draw in draws)


def bars_in(log: LogText) -> Bars:
    bars = Bars()
    if any(any(map(_has_a_draw, block.outlines)) for block in log.each_block()):
        for block in log.each_block():
            bars.feed(block)
    return bars
