"""A name split into fields: those that may count GPUs or nodes, and its other numbers."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from benchlog.discover.tokens import DEVICE, Name, Token, read_name
from benchlog.model.naming import GAP, Span, blanked

DEGREES = ("dp", "tp", "pp", "cp")
"""The kinds of parallelism whose product is the GPU count."""
BESIDE_DEVICE = ("#x", "x#")
# A number beside one of these words is a setting, or tells experiments apart.
SETTING = re.compile(
    r"(?:step|iter|iteration|epoch|ep|checkpoint|ckpt|vocab|token|sample|prompt|byte|param|size|len|length|seq|ctx"
    r"|context|dim|hidden|batch|port|zero|stage|phase|fold|split|shard|part|layer|depth|level|exp|experiment|case"
    r"|config|version|model|task|node|host|rank|gpu|device|worker|thread|accum|[tpdce]p|[a-df-ik-np-qs-z])s?"
)

_START = r"(?<![^\W_])(?<![0-9]\.)"
_AFTER_KEY = r"(?<![^\W_])"
_END = r"(?![^\W_]|\.[0-9](?![0-9]))"
_NUMBER = r"(?P<number>[0-9]{1,6})"
_PART = r"(?P<part>[a-z]+[0-9]{3,4}[a-z]{0,3}|(?:titan|quadro|tesla|radeon|gaudi)[a-z0-9]*)"
# What each short key may count. `sharded` stands for a parallelism that does not tell the GPUs.
_SHORT_KEYS = {
    "gpus": ("g", "w", "p", "ws", "np", "proc", "nproc", "ppn", "gpu", "ranks", "world"),
    "nodes": ("n", "N", "nn", "node"),
    "dp": ("ddp",),
    "sharded": ("fsdp", "hsdp", "sp"),
}
_LABELS = {key: label for label, keys in _SHORT_KEYS.items() for key in keys}
_AS_IN_TOKENS = {"card": "gpu", "device": "gpu", "rank": "ranks"}  # so that 1_card is a sibling of 2_cards
_KEYS_FIRST = "|".join(key for key in _LABELS if key not in ("p", "ranks"))
_SHORT = re.compile(
    rf"{_AFTER_KEY}(?P<key>gpus?[_-]n|n?procs|{_KEYS_FIRST})[=_-]?{_NUMBER}{_END}"
    rf"|{_START}(?P<before>[0-9]{{1,6}})(?P<after>[gpn]|[_ -]?(?:gpu|card|device|node|rank|proc(?:s|esses)?)){_END}"
    rf"|(?<![0-9.])(?P<glued_before>[0-9]{{1,3}})gpus?(?!s?[0-9])|gpus?(?P<glued_after>[0-9]{{1,3}}){_END}",
    re.IGNORECASE | re.ASCII,
)
# Two counts in one field, the nodes first.
_PAIRS = {
    ("n#", "g#"): re.compile(r"(?i)(?<![a-z])(?P<first>n([0-9]{1,6}))(?P<second>g([0-9]{1,6}))(?![0-9])"),
    ("#x#", "#x#"): re.compile(rf"{_AFTER_KEY}(?P<first>([0-9]{{1,4}})x)(?P<second>([1-8])){_END}"),
}
_TIMES = {
    "#x": re.compile(rf"(?i){_START}(?P<number>[1-9][0-9]?)(?:x[_-]?|_x_)(?:(?=(?:{DEVICE}){_END})|{_PART}{_END})"),
    "x#": re.compile(rf"(?i){_AFTER_KEY}{_PART}[_-]x[_-]?(?P<number>[1-9][0-9]?){_END}"),
}
_OTHER_NUMBER = re.compile(r"(?:(?P<key>[A-Za-z]+)(?P<gap>[=_.-]?))?(?P<number>[0-9]+)")
_SEPARATORS = "-_. ,"
_TOKEN_KEYS = {"gpus": "gpu", "nodes": "node", "gpus_per_node": "gpn", "ranks": "ranks", "ranks_per_node": "ppn"}


class CountField(NamedTuple):
    """A field that counts GPUs, nodes or a parallelism, or may do so."""

    label: str
    key: str
    """How it is spelled, with `#` for the number: `g#`, `#gpu`, or `#x` before a device."""
    digits: str
    span: Span
    place: Span
    """Where its digits stand in the name."""
    is_explicit: bool = False
    """Whether it is a count even without siblings, as `8gpus` is and `g8` is not."""
    device: Span | None = None
    """Where the device stands, in a field such as `2x3090`."""
    rival: "CountField | None" = None
    """The number on the other side of its key, as 4 in `resnet_50_gpus_4`."""

    @property
    def value(self) -> int:
        return int(self.digits)


class NumberField(NamedTuple):
    """Any other number in a name, which may be a job's id, a repeat's index or a batch."""

    key: str
    """The word before it, in lower case."""
    digits: str
    span: Span
    """Where it stands, with its key if nothing parts them."""
    place: Span
    before: str
    after: str
    """`before` and `after` are the rest of the name on each side, with gaps for its tokens and counts."""

    @property
    def is_glued(self) -> bool:
        return self.span != self.place


class Fields(NamedTuple):
    counts: tuple[CountField, ...]
    numbers: tuple[NumberField, ...]
    shape: tuple[str, ...]
    """Its words and the kinds of its tokens, with `#` for each number. Counts and repeat marks are left out."""


def _rival(token: Token, label: str, rest: str) -> CountField | None:
    (_, end), (_, digits_end) = token.span, token.places[label]
    match = re.compile(rf"[_-]{_NUMBER}{_END}").match(rest, end)
    if not match or digits_end == end:
        return None
    return CountField(label, f"{_TOKEN_KEYS[label]}#", match["number"], (digits_end, match.end()), match.span("number"))


def _of_token(token: Token, name: str, rest: str) -> Iterator[CountField]:
    device = token.places.get("device")
    for label, place in token.places.items():
        digits = str(token.labels[label])
        is_first = place[1] < token.span[1]
        if label in (*DEGREES, "ep"):
            yield CountField(
                "sharded" if label == "ep" else label, f"{label}#", digits, token.span, place, is_explicit=True
            )
        elif label == "gpus" and device:
            yield CountField(
                label, "#x" if is_first else "x#", digits, token.span, place, is_explicit=True, device=device
            )
        elif label == "gpus" and "nodes" in token.places:  # N2C8, whose C is the total
            yield CountField(label, "world#", digits, token.span, place, is_explicit=True)
        elif label in _TOKEN_KEYS:
            key = f"#{_TOKEN_KEYS[label]}" if is_first else f"{_TOKEN_KEYS[label]}#"
            is_apart = name[place[1] : place[1] + 1] in ("_", "-")
            rival = _rival(token, label, rest) if is_apart else None
            is_of_ranks = label.startswith("ranks")  # there may be several to a GPU, or no GPU
            counted = "nodes" if label == "nodes" else "gpus"
            yield CountField(counted, key, digits, token.span, place, is_explicit=not is_of_ranks, rival=rival)


def _of_short_key(match: re.Match[str]) -> CountField:
    for group, key in (("glued_before", "#gpu"), ("glued_after", "gpu#")):
        if match[group]:
            return CountField("gpus", key, match[group], match.span(), match.span(group))
    word = (match["key"] or match["after"]).strip(_SEPARATORS)
    if word != "N":  # which Slurm tells from n
        word = re.sub(r"(?<=gpu|roc).+", "", word.lower())
    word = _AS_IN_TOKENS.get(word, word)
    key, group = (f"{word}#", "number") if match["key"] else (f"#{word}", "before")
    return CountField(_LABELS[word], key, match[group], match.span(), match.span(group))


def _blanked(text: str, counts: list[CountField]) -> str:
    return blanked(text, (count.span for count in counts))


def _short_counts(name: str, rest: str) -> list[CountField]:
    counts = []
    for key, pattern in _TIMES.items():
        for match in pattern.finditer(name, 0, len(rest)):
            part = match.span("part") if match["part"] else None
            if GAP not in rest[slice(*match.span())]:
                counts.append(CountField("gpus", key, match["number"], match.span(), match.span("number"), device=part))
    for (nodes_key, gpus_key), pattern in _PAIRS.items():
        for match in pattern.finditer(_blanked(rest, counts)):
            counts.append(CountField("nodes", nodes_key, match[2], match.span("first"), match.span(2)))
            counts.append(CountField("gpus", gpus_key, match[4], match.span("second"), match.span(4)))
    return [*counts, *map(_of_short_key, _SHORT.finditer(_blanked(rest, counts)))]


def _numbers(rest: str) -> Iterator[NumberField]:
    for match in _OTHER_NUMBER.finditer(rest):
        place = match.span("number")
        span = match.span() if match["key"] and not match["gap"] else place
        yield NumberField(
            (match["key"] or "").lower(), match["number"], span, place, rest[: place[0]], rest[place[1] :]
        )


def _shape(read: Name, rest: str) -> tuple[str, ...]:
    words = ["#" if word.isdecimal() else word for word in re.findall(r"[0-9]+|[^\W\d_]+", rest.lower())]
    kinds = sorted(read.labels.keys() - _TOKEN_KEYS.keys() - {"device"})
    return (*words, *kinds)


@lru_cache(maxsize=4096)
def fields_of(name: str) -> Fields:
    read = read_name(name)
    counts = [count for token in read.tokens for count in _of_token(token, name, read.rest)]
    counts = sorted([*counts, *_short_counts(name, read.rest)], key=lambda count: count.place)
    rest = _blanked(read.rest, counts)
    return Fields(tuple(counts), tuple(_numbers(rest)), _shape(read, rest))


def are_neighbours(name: str, one: CountField, other: CountField) -> bool:
    first, second = sorted([one.span, other.span])
    return not name[first[1] : second[0]].strip(_SEPARATORS)


def scheme_of(name: str) -> frozenset[str]:
    """Says how a name spells its size: `gpt_gpu8` and `bert_gpu1` do so alike, and `gpt_N1C8` in another way."""
    counts = [count for count in fields_of(name).counts if count.label in ("gpus", "nodes")]
    explicit = [count for count in counts if count.is_explicit]
    return frozenset(count.key for count in explicit or counts)
