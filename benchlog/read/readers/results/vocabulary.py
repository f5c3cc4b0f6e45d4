"""What the name of a result's field suggests. It adds to inference's vocabulary what only finished results have."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from benchlog import units
from benchlog.read.infer.names import STEP, quantity_of, seconds_in, words_of

SpeedRole = Literal["throughput", "step_time", "epoch_time", "run_time"]

_DOT = r"\.(?=[^\s.])"  # which parts nested names. That of `No. of GPUs` does not
_PLAIN_SECTION = (
    r"summary|results?|metrics?|stats|statistics|perf(?:ormance)?|timings?|runtime|bench(?:marks?)?|runs?|final"
    r"|measure(?:d|ments?)|aggregated?"
)
_SECTION_OF_SETTINGS = r"config\w*|cfg|args|arguments|\w*param(?:eter)?s|settings|setup|options"
_SECTION_OF_THE_MACHINE = r"env\w*|sys\w*|hardware|machine|host\w*|platform|provenance|slurm"
_SECTION_OF_THE_RUN = rf"{_SECTION_OF_SETTINGS}|{_PLAIN_SECTION}|train\w*|experiment|distributed"

# The words that do not change what a time or a rate is of. The last are a logger's.
_PLAIN = frozenset(
    [
        "avg",
        "average",
        "mean",
        "median",
        "value",
        "per",
        "of",
        "the",
        "in",
        "for",
        "is",
        "was",
        "all",
        "total",
        "overall",
        "global",
        "aggregate",
        "final",
        "measured",
        "actual",
        "train",
        "training",
        "trained",
        "inference",
        "e",
        "end",
        "to",
        "completed",
        "complete",
        "finished",
        "done",
        "info",
        "root",
        "main",
        "trainer",
    ]
)
_OF_A_TIME = frozenset(
    [
        "time",
        "times",
        "timing",
        "duration",
        "elapsed",
        "runtime",
        "walltime",
        "wall",
        "wallclock",
        "clock",
        "run",
        "job",
        "exec",
        "execution",
        "took",
        "taken",
        "spent",
        "used",
        "cost",
    ]
)
_NO_FIGURE = (
    r"\b(?:min|minimum|max|maximum|peak|best|worst|st(?:an)?d\w*|var|variance|ci|cv|err|error|target|goal|ideal"
    r"|theoretical|predicted|projected|baseline|reference|warm ?up|first|last|ratio|speedup|gain|change|delta|pct"
    r"|efficiency|data\w*|\w*load\w*|io|count)\b"
)
_RATE_OF_SOMETHING_ELSE = r"\bper (?!(?:s|secs?|seconds?|gpu|device|dev|chip|rank|card|core|worker)\b)"
_OF_ONE_DEVICE = r"\b(?:(?:per|s|sec|second) (?:gpu|device|dev|chip|card|core|worker)|rank|local|tgs)\b"
_OF_THE_JOB = r"\b(?:total|global|aggregated?|cluster)\b"
_OF_A_RATE = rf"{_OF_ONE_DEVICE}|\b(?:throughput|speed|[a-z]ps|\w+ per (?:s|secs?|seconds?)|\w+ (?:s|sec))\b"
_REQUESTS = (
    r"\b(?:requests?|reqs?|query|queries) (?:(?:per )?(?:s|secs?|seconds?)|throughput)\b"
    r"|\b(?:achieved|actual|throughput) [qr]ps\b"
)
_OTHER_WORK = r"\bthroughput (?![kmgt]i?b\b|\w*bytes|\w*flops?)(\w+) per (?:s|secs?|seconds?)$"
_PERCENTILE = r"(?<![a-z\d])(?:p(\d\d)|(\d\d)(?:th|%))(?![\d.])"

# The fields that are labels wherever they stand. Of several for one label, the first pattern's wins.
_GPUS = r"(?:gpus?|devices|accelerators|hardware)"
_COUNT_OF = r"(?:num|n|no|nb|number|total)(?: of)? ?"
_BATCH = r"(?:batch(?: ?size)?|bsz?)"
_LENGTH = r"len(?:gth)?"
_LABELS = (
    ("gpus", r"world ?size"),
    ("gpus", rf"{_COUNT_OF}{_GPUS}(?: used)?|(?:gpu|device) (?:count|num)|gpus used"),
    ("gpus", r"gpus"),
    ("nodes", rf"(?:{_COUNT_OF})?nodes|node count"),
    ("gpus_per_node", rf"(?:{_COUNT_OF})?(?:gpus?|nprocs?) per node"),
    ("global_batch", rf"(?:global|effective|eff|total)(?: train)? {_BATCH}|{_BATCH} (?:global|total)|gbs"),
    ("device_batch", rf"(?:(?:train )?micro|local|per (?:gpu|device|rank)(?: train)?) ?{_BATCH}|mbs"),
    ("device_batch", rf"(?:(?:train )?micro )?{_BATCH} per (?:gpu|device|rank)"),
    ("batch_size", rf"(?:train )?{_BATCH}"),
    ("accumulation", r"(?:grad\w* )?accum\w*(?: steps)?"),
    ("seq_len", rf"(?:max )?(?:seq|sequence|context|ctx) ?{_LENGTH}"),
    ("input_len", rf"(?:input|prompt) {_LENGTH}|isl"),
    ("output_len", rf"(?:output|gen\w*) {_LENGTH}|osl"),
    ("length", rf"input output {_LENGTH}"),
    ("image_size", r"(?:image|img) size"),
    ("tp", r"tp(?: size)?|tensor(?: model)? parallel(?: size)?"),
    ("pp", r"pp(?: size)?|pipeline(?: model)? parallel(?: size)?"),
    ("model", r"model(?: (?:name|id|name or path))?|arch(?:itecture)?"),
    ("model_size", r"model size"),
    ("dataset", r"data ?set(?: name)?"),
    ("precision", r"precision|dtype|mixed precision"),
    ("device", r"(?:gpu|device|hardware|accelerator)(?: ?(?:name|type|model))?"),
    ("framework", r"framework"),
    ("epochs", rf"(?:{_COUNT_OF})?(?:train )?epochs"),
    ("data_size", r"(?:train\w*|data ?set) (?:set )?size"),
    ("data_size", rf"(?:{_COUNT_OF})?(?:train )?(?:samples|examples|images|tokens)"),
)


class Speed(NamedTuple):
    """What a field says of the speed, by its name and its unit."""

    role: SpeedRole
    unit: str = ""
    """The unit of a rate. Empty where it has none."""
    seconds: float | None = None
    """The seconds in one unit of a time. None where it has none."""
    scope: Literal["global", "device"] | None = None
    """Whose rate it is, where the name says so."""
    is_per_node: bool = False
    is_of_training: bool = False
    has_own_words: bool = False
    """Whether a rate's name says more, as `cached_tokens_per_sec` does."""
    is_vague: bool = False
    """Whether things other than benchmarks have this name, as they have `speed`, `fps` and `duration`."""


def parts_of(name: str) -> list[str]:
    """Splits a nested name into its sections and its last part."""
    return re.split(_DOT, name)


def last_words(name: str) -> str:
    return words_of(parts_of(name)[-1])


def _in_sections(name: str, pattern: str) -> list[bool]:
    return [bool(re.fullmatch(pattern, section.lower())) for section in parts_of(name)[:-1]]


def is_of_the_run(name: str) -> bool:
    """Whether a field stands at the top or among the run's settings, and not among the facts of the machine."""
    return all(_in_sections(name, _SECTION_OF_THE_RUN))


def is_of_the_machine(name: str) -> bool:
    return any(_in_sections(name, _SECTION_OF_THE_MACHINE))


@lru_cache(maxsize=4096)
def telling_words(name: str) -> str:
    """Spells a name as plain words, without the sections that say nothing, such as `summary`."""
    *sections, last = parts_of(name)
    return words_of(" ".join([*(one for one in sections if not re.fullmatch(_PLAIN_SECTION, one.lower())), last]))


def _rate(words: str) -> Speed | None:
    words = re.sub(r"\b(?:avg|average|mean|median|value|measured)\b ?", "", words).strip()
    if re.search(f"{_NO_FIGURE}|{_RATE_OF_SOMETHING_ELSE}", words):
        return None
    quantity = quantity_of(re.sub(r" per (?:gpu|device|rank)$|(?<=throughput) (?:global|total)$", "", words))
    if quantity.role == "evaluation":
        return None
    if re.search(_REQUESTS, words):
        unit = units.REQUESTS
    elif quantity.role in ("rate", "other_rate"):
        counted = re.search(r"(\w+) throughput$", words)  # as in `token_throughput`
        unit = quantity.unit or (counted and units.of_noun(counted[1])) or ""
    elif other := re.search(_OTHER_WORK, words):
        unit = units.spell(other[1])
    else:
        return None
    speed = Speed(
        "throughput",
        unit,
        is_per_node=quantity.is_per_node,
        is_of_training="train" in words,
        has_own_words=not _PLAIN.issuperset(re.sub(_OF_A_RATE, "", words).split()),
        is_vague=not re.search(r"throughput|\b(?:s|secs?|seconds?)\b", words),
    )
    if re.search(_OF_ONE_DEVICE, words):
        return speed._replace(scope="device")
    return speed._replace(scope="global") if re.search(_OF_THE_JOB, words) else speed


def _own_words_of_time(words: str) -> str:
    """The words that say what a time is of: `step` for `avg step time ms`, and none for `total time`."""
    own = (word for word in words.split() if word not in _PLAIN and word not in _OF_A_TIME)
    return " ".join(word for word in own if word not in units.SECONDS_BY_UNIT)


def _time(words: str, unit_words: str) -> Speed | None:
    """Reads the time of a step, an epoch or the run. One with any other word may be that of a part."""
    all_words = f"{words} {unit_words}".split()
    seconds, own = seconds_in(words, unit_words), _own_words_of_time(" ".join(all_words))
    if not (seconds or _OF_A_TIME.intersection(all_words) - {"run", "job", "used", "cost"}) or all_words[0] == "min":
        return None
    is_total, is_of_training = "total" in all_words, "train" in words
    if re.fullmatch(rf"{STEP}(?: latency)?", own) and not is_total:
        return Speed("step_time", seconds=seconds, is_of_training=is_of_training)
    if own == "epoch" and not is_total:
        return Speed("epoch_time", seconds=seconds, is_of_training=is_of_training)
    if own and not (own == "epochs" and "for" in all_words):
        return None
    is_whole = is_total or is_of_training
    may_be_of_a_step = re.search(r"\b(?:avg|average|mean|median)\b", words) or (seconds or 1) < 1
    if (may_be_of_a_step and not is_whole) or re.search(r"\bend time|\bfinished$", words):
        return None
    return Speed("run_time", seconds=seconds, is_of_training=is_of_training, is_vague=not is_whole)


def _without_median(name: str) -> str:
    return re.sub(r"(?i)(?<![a-z\d])p50(?!\d)", "median", name)


@lru_cache(maxsize=4096)
def speed_of(name: str, unit: str = "") -> Speed | None:
    """Guesses whether a field is a rate, or the time of a step, an epoch or the run. `unit` is that of its values."""
    name = _without_median(name)
    if any(_in_sections(name, _SECTION_OF_SETTINGS)) or re.search(_PERCENTILE, name.lower()) or unit == "%":
        return None
    words, unit_words = telling_words(name), words_of(unit)
    return _rate(f"{words} {unit_words}".strip()) or _time(words, unit_words)


class Latency(NamedTuple):
    figure: str
    """One of `LATENCY_FIGURES`, or a percentile that is not among them."""
    seconds: float
    is_of_step: bool


@lru_cache(maxsize=4096)
def latency_of(name: str, unit: str) -> Latency | None:
    """Reads a name such as `p99_step_ms` or `avg_latency_sec`. One without a unit gives none."""
    percentile = re.search(_PERCENTILE, name.lower())
    words = telling_words(re.sub(_PERCENTILE, "", name, flags=re.IGNORECASE))
    seconds = seconds_in(words, words_of(unit))
    own = _own_words_of_time(re.sub(r"\b(?:max|percentile)\b", "", words))
    is_of_step = bool(re.fullmatch(rf"{STEP}(?: latency)?", own))
    if not seconds or seconds > 1 or re.search(r"\b(?:min|total)\b", words):
        return None
    if not is_of_step and own not in ("latency", "request latency", "latency request"):
        return None
    if percentile:
        return Latency(f"p{percentile[1] or percentile[2]}", seconds, is_of_step)
    named = {"max": "max", "median": "p50"}
    return Latency(next((named[word] for word in words.split() if word in named), "mean"), seconds, is_of_step)


class KnownLabel(NamedTuple):
    priority: int
    label: str


@lru_cache(maxsize=4096)
def label_of(name: str) -> KnownLabel | None:
    """Finds the label that a field's name stands for: `gpus` for `Num of Hardware`."""
    words = last_words(name)
    if words == "name":  # as in `model.name`
        words = words_of(" ".join(parts_of(name)[-2:]))
    fitting = (KnownLabel(index, label) for index, (label, one) in enumerate(_LABELS) if re.fullmatch(one, words))
    return next(fitting, None)
