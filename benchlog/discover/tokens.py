"""What one file or folder name says: labels, repeat marks, and the words that are left."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec import Struct

from benchlog import unix_time
from benchlog.model.labels import Labels, count, typed, without
from benchlog.model.naming import GAP, Span

PRECISION = r"(?:pure[_-])?(?:fp16|bf16)|fp32|fp64|tf32|(?:mx|nv)?fp[48]|int[48]|b?float(?:16|32)|amp"
_N = r"[1-9][0-9]{0,7}"
_PLAIN_DEVICE = (
    r"[vp]100s?|[ah][18]00|h200|g?b[123]00|gh200|a[456]000|rtx[_-]?a?\d{4}(?:ti)?|mi[1-3]\d[05][ax]?|l40s|a10g"
)
DEVICE = rf"{_PLAIN_DEVICE}|(?-i:T4|L4|L20|L40|A10|A30|A40|H20|K80)"  # in lower case, these are hyperparameters
# A bare 3090 may be any number.
_COUNTED_DEVICE = rf"(?:[dh]gx)?(?P<device>{DEVICE}|[1-5]0[5-9]0(?:ti)?)(?:sxm[2-6]?|pcie|nvl)?"
_BATCH = r"(?:bsz?|bz|batch(?:[_-]?size)?)"
_NOT_NEGATED = r"(?<!(?<![a-z])no[-_])(?<!(?<![a-z])non[-_])(?<!without[-_])(?<!disable[-_])"
_NOT_SWITCHED_OFF = r"(?![-_=](?:off|false|disabled)(?![a-z]))"
_TIME = r"(?:[01]\d|2[0-3])[-_:.h]?[0-5]\d(?:[-_:.m]?[0-5]\d(?:[.,]\d{3,6})?)?z?"
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"

# What a count is of, by the word that stands beside it. The word may come before or after the number.
_GPU = r"(?:[gnhx]pu|dcu|gcd|card)"
_PER_NODE = r"(?:[_-]?per[_-]?node|pn)"
_COUNTED = {
    "gpus_per_node": rf"(?:{_GPU}s?|n?procs?){_PER_NODE}",
    "ranks_per_node": rf"(?:ranks?|n?tasks?){_PER_NODE}",
    "gpus": rf"{_GPU}s?|devices",
    "nodes": r"nodes?",
    "ranks": r"ranks",
}
_KEY = "|".join(_COUNTED.values())
_PLURAL_KEY = rf"{_COUNTED['gpus_per_node']}|{_COUNTED['ranks_per_node']}|{_GPU}s|devices|nodes|ranks"
_LEADING_KEY = rf"(?:(?:n|num)_?(?:{_KEY})|{_PLURAL_KEY}|world[_-]?size)[=_-]?|(?:gpu|world)=?"
_NO_COUNT = rf"(?![_-](?:{_PLURAL_KEY})(?![a-z]|[=_-]?[0-9]))"  # as 4 is in run_4_gpus, but not in run_4_gpus_8
_NUMBER_WORDS = {"single": "1", "one": "1", "dual": "2", "two": "2", "four": "4", "eight": "8"}
_NUMBER_WORD = "|".join(_NUMBER_WORDS)

# A year stops short of 2048, which is a length.
# In order of precedence. A group is named after its label, or holds a chain of numbers and their keys.
_TOKENS = (
    rf"(?P<repeat>(?:20[0-3]\d[-_.]?{_MONTH}[-_.]?{_DAY}|{_DAY}[-_.]{_DAY}[-_.]20\d\d)[-_t. ]?{_TIME}"
    rf"|[12]\d{_MONTH}{_DAY}[-_]?[0-2]\d[0-5]\d[0-5]\d|{unix_time.SECONDS_PATTERN})",
    rf"(?:id|run|trial|seed|rep|repeat)[=_-]?(?P<repeat>[0-9]+){_NO_COUNT}",
    rf"(?P<nodes>{_N})n(?P<gpus_per_node>{_N})g",
    rf"n(?P<nodes>{_N})c(?P<gpus>{_N})",
    rf"(?P<nodes>{_N})x(?P<gpus_per_node>[1-8])(?:x?gpus?|x(?P<device>{DEVICE}))",
    rf"(?P<numbers_first>(?:{_N}x?(?:{_KEY}))+|(?:{_NUMBER_WORD})[_-]?(?:{_KEY})(?![_-](?:vs|and|to)[_-]))",
    rf"(?:gbsz?|(?:global|total|eff(?:ective)?)[_-]?{_BATCH})[=_-]?(?P<global_batch>{_N}){_NO_COUNT}",
    rf"(?:mbs|lbs|micro[_-]?batch(?:[_-]?size)?)[=_-]?(?P<batch_size>{_N}){_NO_COUNT}",
    rf"{_BATCH}[=_-]?(?P<batch_size>{_N}){_NO_COUNT}",
    rf"(?:grad(?:ient)?[_-]?)?accum(?:ulation)?(?:[_-]?steps)?[=_-]?(?P<accumulation>{_N}){_NO_COUNT}",
    rf"seq(?:[_-]?len(?:gth)?)?[=_-]?(?P<seq_len>{_N}){_NO_COUNT}",
    rf"(?P<numbers_first>{_N}[_-](?:{_PLURAL_KEY}))|(?P<keys_first>(?:(?:{_LEADING_KEY}){_N})+)",
    rf"(?P<gpus>{_N})xb(?![123]00(?![0-9]))(?P<batch_size>{_N})",  # 8xB200 are GPUs
    rf"(?P<gpus>{_N})(?:x|_x_){_COUNTED_DEVICE}",
    rf"{_COUNTED_DEVICE}(?:[_-]?x|_x_)(?P<gpus>[1-9][0-9]?)",
    rf"(?P<gpus>[1-9][0-9]?)(?P<device>{_PLAIN_DEVICE})",
    rf"(?P<device>{DEVICE})",
    rf"(?P<keys_first>(?:[tpdcev]p{_N})+|[tpd]p[=_-][1-9][0-9]{{0,2}})",
    rf"{_NOT_NEGATED}(?P<precision>{PRECISION}){_NOT_SWITCHED_OFF}",
    r"(?P<mode>static|dynamic)",
    r"(?P<framework>(?:py)?torch|tensorflow|tf|mxnet|paddle(?:paddle)?|oneflow|jax|mindspore)",
)
_RATE = r"[0-9]+(?:\.[0-9]+)?|inf"
_SERVING_TOKENS = (
    rf"(?:c|con|conc|(?:max[_-]?)?concurrency|mc)[=_-]?(?P<concurrency>{_N})",
    rf"(?P<request_rate>{_RATE})(?:qps|rps)",
    rf"(?:qps|rps|rr|(?:req(?:uest)?[_-]?)?rate)[=_-]?(?P<request_rate>{_RATE})",
    rf"(?:i|in|isl)(?P<input_len>{_N})(?:o|out|osl)(?P<output_len>{_N})",
    rf"(?:(?:in|isl|input(?:[_-]?len)?)[=_-]?|i)(?P<input_len>{_N})",
    rf"(?:(?:out|osl|output(?:[_-]?len)?)[=_-]?|o)(?P<output_len>{_N})",
    r"(?=[a-f]*[0-9])(?=[0-9]*[a-f])[0-9a-f]{7,40}$",  # a hash says nothing
)
_CHAINS = {
    "numbers_first": re.compile(rf"(?ai)(?P<number>[0-9]+|{_NUMBER_WORD})(?P<key>[^0-9]+)"),
    "keys_first": re.compile(r"(?P<key>[^0-9]+)(?P<number>[0-9]+)"),
}
_SUFFIXES = re.compile(
    r"(?:[._-]logs?|(?:profile_export)?_(?:aiperf|genai_perf)|\.(?:txt|out|err|jsonl?|[ct]sv|stdout|stderr))+$",
    re.IGNORECASE,
)
_GENERIC = re.compile(
    r"train(?:ing)?|eval|val|test|runs?|logs?|logfile|std(?:out|err)|out(?:puts?)?|err|results?|reports?|console"
    r"|slurm|nohup|jobs?|worker(?:log)?|bench(?:marks?)?|perf|throughput|metrics|dllogger|txt|jsonl?|tensorboard|events",
    re.IGNORECASE,
)
TASK = re.compile(r"sft|dpo|finetun(?:e|ing)|pretrain(?:ing)?|infer(?:ence)?|trainer|state|main", re.IGNORECASE)


class Token(NamedTuple):
    """A part of a name that has a known meaning, such as `bs256` or `4n8g`."""

    span: Span
    labels: Labels
    """Its labels as they are written, so with `gpus_per_node` and `repeat`."""
    places: dict[str, Span]
    """Where each label's value stands."""


class Name(Struct, frozen=True):
    """What one file or folder name says: `bert_fp16_run2.log` has a precision, the mark 2 and the word `bert`."""

    labels: Labels
    marks: tuple[str, ...]
    words: str
    """The words that no token explains. Empty if all are generic, as `train` and `log` are."""
    can_be_model: bool
    is_task: bool
    """Whether the words say only what was done, as `sft` does."""
    tokens: tuple[Token, ...]
    rest: str
    """The name without its suffixes, and with a `GAP` for each character of a token."""


@cache
def _patterns(is_serving: bool, with_devices: bool) -> list[re.Pattern[str]]:
    """The patterns of tokens, each of which must stand alone: `fp16x` and `bs0.5` hold none."""
    marks, others = _TOKENS[:2], _TOKENS[2:]
    tokens = (*marks, *_SERVING_TOKENS, *others) if is_serving else _TOKENS
    wanted = [token for token in tokens if with_devices or "<device>" not in token]
    return [re.compile(rf"(?<![^\W_])(?ai:{token})(?![^\W_]|\.[0-9](?![0-9]))") for token in wanted]


@lru_cache(maxsize=256)
def _label_of_key(key: str) -> str:
    if "world" in key:
        return "gpus"
    return next((name for name, words in _COUNTED.items() if re.search(words, key)), key.rstrip("=_-"))


def _value(name: str, text: str) -> str | int:
    if name == "request_rate":
        return f"{float(text):g}"
    return typed(name, text if name == "repeat" else text.replace("-", "_"))


def _tokens_of(match: re.Match[str]) -> Iterator[Token]:
    """The match as one token, or as a token for each link of a chain such as `2nodes8gpus`."""
    groups = {name: text for name, text in match.groupdict().items() if text}
    if match.lastgroup not in _CHAINS:
        labels = {name: _value(name, text) for name, text in groups.items()}
        yield Token(match.span(), labels, {name: match.span(name) for name in groups})
        return
    for link in _CHAINS[match.lastgroup].finditer(match.string, *match.span()):
        name = _label_of_key(link["key"].lower())
        number = _NUMBER_WORDS.get(link["number"].lower(), link["number"])
        yield Token(link.span(), {name: typed(name, number)}, {name: link.span("number")})


def with_total_gpus(labels: Labels) -> Labels:
    """Replaces `gpus_per_node` by the job's GPUs, where the nodes are known."""
    each, nodes = count(labels, "gpus_per_node"), count(labels, "nodes")
    if not each or not nodes:
        return labels
    return without(labels, ["gpus_per_node"]) | {"gpus": nodes * each}


class _Tokens:
    """Gathers the tokens that are taken out of a name."""

    def __init__(self) -> None:
        self.labels: Labels = {}
        self.marks: list[str] = []
        self.taken: list[Token] = []
        self.lists_devices = False

    def take(self, match: re.Match[str]) -> str:
        """Keeps a token, and returns the gap to leave in its place.

        One that contradicts an earlier token stays among the words.
        """
        tokens = list(_tokens_of(match))
        given = with_total_gpus({name: value for token in tokens for name, value in token.labels.items()})
        if "repeat" in given:
            self.marks.append(str(given.pop("repeat")))
        if "precision" in given and "precision" in self.labels:
            earlier, precision = str(self.labels["precision"]), str(given.pop("precision"))
            if f"_{precision}_" not in f"_{earlier}_":
                self.labels["precision"] = f"{earlier}_{precision}"
        clashes = {name for name, value in given.items() if self.labels.get(name, value) != value}
        self.lists_devices |= "device" in clashes
        if clashes - {"gpus"}:  # a second GPU count describes the machine: 8xH100_gpu1
            return match[0]
        self.labels = given | self.labels
        self.taken += tokens
        return GAP * len(match[0])


def _tokenized(stem: str, *, is_serving: bool, with_devices: bool = True) -> tuple[_Tokens, str]:
    """Takes the tokens out of a name. One that lists several devices gives none."""
    tokens, rest = _Tokens(), stem
    if not _GENERIC.fullmatch(stem):
        for pattern in _patterns(is_serving, with_devices):
            rest = pattern.sub(tokens.take, rest)
            if not rest.strip(GAP):  # as where the whole name is a timestamp
                break
    return _tokenized(stem, is_serving=is_serving, with_devices=False) if tokens.lists_devices else (tokens, rest)


def _words_of(text: str) -> list[str]:
    return [word for word in re.split(r"[-_ .]", text) if word]


@lru_cache(maxsize=4096)
def read_name(name: str, is_serving: bool = False) -> Name:
    tokens, rest = _tokenized(_SUFFIXES.sub("", name), is_serving=is_serving)
    words = re.sub(rf"[-_. ,]*\+?{GAP}", "", rest).strip("-_. ,")
    telling_words = [word for word in _words_of(words) if not _GENERIC.fullmatch(word)]
    stem = _words_of(words.partition(".")[0])
    has_generic_stem = bool(stem) and all(_GENERIC.fullmatch(word) for word in stem)
    names_nothing = all(word.isdecimal() or TASK.fullmatch(word) for word in telling_words)
    return Name(
        labels=tokens.labels,
        marks=tuple(tokens.marks),
        words=words if telling_words else "",
        can_be_model=not has_generic_stem and not names_nothing,
        is_task=bool(telling_words) and all(map(TASK.fullmatch, telling_words)),
        tokens=tuple(sorted(tokens.taken, key=lambda token: token.span)),
        rest=rest,
    )
