"""What one file or folder name says: labels, repeat marks, and the words that are left."""

import re
from functools import cache, lru_cache

from msgspec import Struct

from benchlog.model.labels import Labels, typed

PRECISION = r"(?:pure[_-])?(?:fp16|bf16)|fp32|fp64|tf32|(?:mx|nv)?fp[48]|int[48]|b?float(?:16|32)|amp"
_N = r"[1-9][0-9]{0,7}"
_DEVICE = (
    r"[vp]100s?|[ah][18]00|h200|g?b[123]00|gh200|a[456]000|rtx[_-]?a?\d{4}(?:ti)?|mi[1-3]\d[05][ax]?|l40s|a10g"
    r"|(?-i:T4|L4|L20|L40|A10|A30|A40|H20|K80)"  # in lower case, these are more often hyperparameters
)
_NOT_NEGATED = r"(?<!(?<![a-z])no[-_])(?<!(?<![a-z])non[-_])(?<!without[-_])(?<!disable[-_])"
_NOT_SWITCHED_OFF = r"(?![-_=](?:off|false|disabled)(?![a-z]))"
_TIME = r"(?:[01]\d|2[0-3])[-_:.h]?[0-5]\d(?:[-_:.m]?[0-5]\d(?:[.,]\d{3,6})?)?z?"
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"

# In order of precedence. A group is named after its label; `each` is the GPUs of one node.
_TOKENS = (
    rf"(?P<repeat>(?:20\d\d[-_.]?{_MONTH}[-_.]?{_DAY}|{_DAY}[-_.]{_DAY}[-_.]20\d\d)[-_t. ]?{_TIME}"
    rf"|[12]\d{_MONTH}{_DAY}[-_]?[0-2]\d[0-5]\d[0-5]\d|1[5-9]\d{{8}})",
    r"(?:id|run|trial|seed|rep|repeat)[=_-]?(?P<repeat>[0-9]+)",
    rf"(?P<nodes>{_N})n(?P<each>{_N})g",
    rf"n(?P<nodes>{_N})c(?P<gpus>{_N})",
    rf"(?P<gpus>{_N})(?:x?gpus?|[_-]gpus|cards?)",
    rf"(?:(?:n|num)_?gpus?[=_-]?|gpus[=_-]?|gpu=?)(?P<gpus>{_N})",
    rf"(?P<gpus>{_N})xb(?![123]00(?![0-9]))(?P<batch_size>{_N})",  # 8xB200 are GPUs
    rf"(?:(?P<gpus>{_N})x)?(?P<device>{_DEVICE})",
    rf"(?P<nodes>{_N})(?:nodes?|[_-]nodes)",
    rf"n?nodes[=_-]?(?P<nodes>{_N})",
    rf"(?:gbsz?|global[_-]?batch(?:[_-]?size)?)[=_-]?(?P<global_batch>{_N})",
    rf"(?:mbs|lbs|micro[_-]?batch(?:[_-]?size)?)[=_-]?(?P<batch_size>{_N})",
    rf"(?:bsz?|bz|batch(?:[_-]?size)?)[=_-]?(?P<batch_size>{_N})",
    rf"seq(?:[_-]?len(?:gth)?)?[=_-]?(?P<seq_len>{_N})",
    rf"(?P<parallel>(?:[tpdcev]p{_N})+)",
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
    rf"tp[=_-](?P<tp>{_N})",
    r"(?=[a-f]*[0-9])(?=[0-9]*[a-f])[0-9a-f]{7,40}$",  # a hash says nothing
)
_GAP = "\0"
_SUFFIXES = re.compile(r"(?:[._-]logs?|\.(?:txt|out|err|jsonl?|[ct]sv|stdout|stderr))+$", re.IGNORECASE)
_GENERIC = re.compile(
    r"train(?:ing)?|eval|val|test|runs?|logs?|logfile|std(?:out|err)|out(?:puts?)?|err|results?|reports?|console"
    r"|slurm|nohup|jobs?|worker(?:log)?|bench(?:marks?)?|perf|throughput|metrics|dllogger|txt|jsonl?|tensorboard|events",
    re.IGNORECASE,
)


class Name(Struct, frozen=True):
    labels: Labels
    marks: tuple[str, ...]
    words: str
    """What is left, unless all of it is generic."""
    can_be_model: bool


@cache
def _patterns(is_serving: bool) -> list[re.Pattern[str]]:
    """The patterns of tokens, each of which must stand alone: `fp16x` and `bs0.5` hold none."""
    marks, others = _TOKENS[:2], _TOKENS[2:]
    tokens = (*marks, *_SERVING_TOKENS, *others) if is_serving else _TOKENS
    return [re.compile(rf"(?<![^\W_])(?ai:{token})(?![^\W_]|\.[0-9](?![0-9]))") for token in tokens]


def _labels_of(match: re.Match[str]) -> Labels:
    groups = {name: text for name, text in match.groupdict().items() if text}
    if "each" in groups:
        groups["gpus"] = str(int(groups["nodes"]) * int(groups.pop("each")))
    if "request_rate" in groups:
        groups["request_rate"] = f"{float(groups['request_rate']):g}"
    if "parallel" in groups:
        groups = dict(re.findall(r"([a-z]+)([0-9]+)", groups["parallel"].lower()))
    return {name: typed(name, text if name == "repeat" else text.replace("-", "_")) for name, text in groups.items()}


class _Tokens:
    """Gathers the tokens that are taken out of a name."""

    def __init__(self) -> None:
        self.labels: Labels = {}
        self.marks: list[str] = []

    def take(self, match: re.Match[str]) -> str:
        """Returns what is left in its place."""
        given = _labels_of(match)
        if "repeat" in given:
            self.marks.append(str(given.pop("repeat")))
        if "precision" in given and "precision" in self.labels:
            earlier, precision = str(self.labels["precision"]), str(given.pop("precision"))
            if f"_{precision}_" not in f"_{earlier}_":
                self.labels["precision"] = f"{earlier}_{precision}"
        clashes = {name for name, value in given.items() if self.labels.get(name, value) != value}
        if clashes - {"gpus"}:  # a second GPU count describes the machine: 8xH100_gpu1
            return match[0]
        self.labels = given | self.labels
        return _GAP


def _words_of(text: str) -> list[str]:
    return [word for word in re.split(r"[-_ .]", text) if word]


@lru_cache(maxsize=4096)
def read_name(name: str, is_serving: bool = False) -> Name:
    tokens = _Tokens()
    rest = _SUFFIXES.sub("", name)
    if not _GENERIC.fullmatch(rest):
        for pattern in _patterns(is_serving):
            rest = pattern.sub(tokens.take, rest)
    rest = re.sub(rf"[-_. ,]*{_GAP}", "", rest).strip("-_. ,")
    telling_words = [word for word in _words_of(rest) if not _GENERIC.fullmatch(word)]
    stem = _words_of(rest.partition(".")[0])
    has_generic_stem = bool(stem) and all(_GENERIC.fullmatch(word) for word in stem)
    can_be_model = not has_generic_stem and not all(word.isdecimal() for word in telling_words)
    return Name(tokens.labels, tuple(tokens.marks), rest if telling_words else "", can_be_model)
