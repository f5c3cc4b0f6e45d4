"""What the name and the unit of a number suggest that it is."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from benchlog import units
from benchlog.read.text.words import EVALUATION, FORWARD_ONLY, OUTSIDE_A_STEP
from benchlog.units import SECONDS_BY_UNIT

Role = Literal[
    "step",
    "epoch",
    "work",
    "time",
    "part_time",
    "data_time",
    "epoch_time",
    "rate",
    "other_rate",
    "loss",
    "training",
    "reward",
    "evaluation",
    "none",
]
"""`work` counts samples or tokens, and `part_time` is of a known part of a step, such as the backward pass.

`other_rate` is not the training's present one, but a loader's, an inference's or the best so far.
`training`, `reward` and `evaluation` only show what is going on.
"""
Covers = Literal["step", "interval", "run", "date", "unknown"]
"""`date` is for a name so vague that it is a time only if its values are dates. `AP-date` is about fruit."""

TIME_ROLES = ("time", "part_time", "data_time", "epoch_time")
STEP = r"(?:steps?|its?|itr|iters?|iterations?|batch(?:es)?|minibatch|updates?)"
_WORK = (
    r"(?:samples?|examples?|ex|im|imgs?|images?|tok|toks|tokens?|words?|seqs?|sequences?|sentences|instances|frames"
    r"|timesteps|env(?:ironment)? steps)"
)
_DEVICE = r"(?:gpu|device|dev|chip|rank|card|core|worker)"
_SECOND = r"(?:s|secs?|seconds?)"
_WORK_RATE = rf"\b({_WORK})(?: (?:per )?{_DEVICE})?(?: per)? {_SECOND}\b"
_STEP_RATE = rf"\b(?:{STEP} per|steps|iters|it) {_SECOND}\b"
_SHORT_RATES = {
    **dict.fromkeys(("ips", "fps"), "images/s"),
    **dict.fromkeys(("tps", "tgs"), units.TOKENS),
    "wps": "words/s",
    "ups": units.STEPS,
}
_FORECAST = r"\b(?:eta|etc|remain\w*|left|estimated?|est|finish(?:es|ing)?|completion|limit|timeout|budget|expected)\b"
_PART_OF_STEP = (
    r"\b(?:forward|fwd|backward|bwd|optim\w*|opt|comm\w*|reduce|sync|wait\w*|model|net|loss|log\w*|gen\w*|gc)\b"
)
_LOADING = r"\b(?:data\w*|reader|load\w*|io)\b"
_NOT_THE_PRESENT = r"\b(?:best|worst|peak|max(?:imum)?|^min(?= \w)|minimum|fastest|slowest|target|std\w*|theoretical)\b"
_NO_STEPS_TIME = rf"{OUTSIDE_A_STEP}|{_NOT_THE_PRESENT}|\bstart\b"
# A loader or an inference is often many times quicker than the training, and a best value always a little.
_OF_ANOTHER_RATE = (
    rf"{_LOADING}|{FORWARD_ONLY}|{_NOT_THE_PRESENT}|\b(?:min|disk|read|\w*fetch\w*|preproc\w*|tokeniz\w*)\b"
)
_SHARE_OR_SIZE = r"\b(?:share|ratio|frac\w*|factor|mem|memory|[kmg]i?b|bytes|[mg]hz|count)\b"
_SCALED = r"(?i)%|percent|(?<![a-z])pct|[x×] ?10"  # as in `Training tokens per second (%)` and `tok/s (x1000)`
_OF_THE_JOB = r"\b(?:global|total|aggregate|cluster)\b"
_OF_A_SHARE_OF_THE_JOB = r"\b(?:local|node|host|replica)\b"
PER_NODE = rf"\b(?:per|each|{_SECOND}) node\b"
PER_DEVICE = rf"\bper {_DEVICE}\b"
EXTREME = rf"{_NOT_THE_PRESENT}|\bmin\b"
QUALIFIER = rf"{PER_DEVICE}|{PER_NODE}|{_OF_THE_JOB}|{EXTREME}"
_OF_A_WHOLE_STEP = r"\b(?:steps?|its?|itr|iters?|iterations?|(?:mini)?batch(?:es)?|loop|cycle|round|end to end|e e)\b"
_TIME = (
    r"\b(?:\w*time|timing|timestamp|ts|elapsed|dt|bt|duration|took|taken|used|spent|cost|wall\w*|clock|latency"
    r"|^t(?= epoch| train))\b"
)
_MAY_BE_NO_TIME = r"(?:used|spent|taken|cost|clock)"
# Words that stand in front of a time, as in `done, timer: 0.8`, and do not say what it times.
_SAYING_NOTHING = (
    r"\b(?:complete\w*|finished|done|end\w*|exec\w*|[cg]pu|timer|speed|info|root|this|the|was|for|\w\w?)\b"
)
_WHOLE_RUN = r"\b(?:total|cum\w*|runtime|wall\w*|timestamp|datetime|date|ts|clock|since|relative)\b"
MEAN = r"\b(?:avg|average|mean|running|overall|smoothed|ema)\b"
# The first that fits gives the priority.
_COUNTERS = (
    r"(?:global|optim\w*|opt) (?:steps?|iter\w*)$|\bupdates?$|^global step per max steps$",
    r"\bsteps?(?: (?:id|idx|num))?$",
    r"\b(?:it|itr|iters?|iterations?)(?: (?:id|idx|num))?$|^up$",
    r"\b(?:mini)?batch(?:es)?(?: (?:id|idx|num|no))?$",
)
_NO_COUNTER = r"\b(?:total|max|warmup|per|skipped|nan|accum\w*|size|best|global batch)\b"
_TRAINING = (
    r"\b(?:lr|learning rate|acc|accuracy|ppl|perplexity|gnorm|grad norm|mfu|bpb|nll|cross entropy|ce|xent|r?mse|elbo"
    r"|train\w* error)\b"
)
_TORCHTITANS_RATE = r"(?:train/)?throughput[(_]tps[)_]"
_SOURCE_FILE = r"\w\.(?:py|cc|cpp|cu|go|rs)$"
_OF_TRAINING = r"(?i)(?<!s)(?<!pre)train|pretrain(?!ed)|fine.?tun|(?<![a-z])sft(?![a-z])|(?:global|total|max).step"
_REWARD = r"\b(?:rewards?|rew|(?:episod\w+|ep|mean|average|avg) returns?)\b"
_OF_A_PART = r"\b(?:gen|generat\w+|rollout|actor|critic|decode|prefill|forward|backward|fwd|bwd|logprobs?)\b"
_GROUP_OF_COUNTS = r"^time/(?=\w*(?:iterations|episodes|steps|updates|epochs)$)"  # unlike `time/step`
_BEFORE_A_PLAIN_RATE = -1  # beside a global rate, a plain one is that of one GPU
_COST = r"(?:(?:train|training|avg|average) )?cost"
_DATE = r"t|now|utc|unix|(?:created|logged|updated|recorded) at|.*\bdate\b.*"


class Quantity(NamedTuple):
    """What a number seems to be, by its name and its unit alone."""

    role: Role
    priority: int = 0
    """Among the numbers of one role, the lowest is the likeliest to be the one wanted."""
    unit: str = ""
    """The unit of a rate, or of the rate that a count of work gives. Empty where the log does not say."""
    seconds: float | None = None
    """For a time, the seconds in one of its units: 0.001 for `ms`. None where the log does not say."""
    covers: Covers = "unknown"
    is_mean: bool = False
    is_per_device: bool = False
    is_per_node: bool = False
    is_of_the_job: bool = False
    """Whether a rate's name says that it is the whole job's, as `global tokens/sec` does."""
    may_be_part: bool = False
    """Whether a time's name has a word of its own, as `rollout_time` has, so that it may be only a part of the step."""
    chosen_as: str = ""
    """The role that `--field` gives it."""


TIMESTAMP = Quantity("time", seconds=1.0, covers="run")


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """Spells a name as plain words: `train/tokensPerSec` gives `train tokens per sec`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower().replace("μ", "µ")  # Greek mu, to the micro sign
    spaced = re.sub(rf"/ ?(?=(?:{_SECOND}|{_DEVICE}|max_steps)(?![a-z]))", " per ", spaced)
    above = rf"(?:time|cost|{_WORK}|(?<![a-z])(?:m?{_SECOND}))\)? ?"
    spaced = re.sub(rf"({above})/ ?(?=(?:{STEP}|{_WORK}|epoch)(?![a-z]))", r"\1 per ", spaced)
    return " ".join(re.findall(r"[a-zµ]+", spaced))


def _rate(words: str) -> Quantity | None:
    unit = None
    if match := re.search(_WORK_RATE, words):
        unit = units.spell(match[1])
    elif re.search(_STEP_RATE, words):
        unit = units.STEPS
    elif short := next((word for word in words.split() if word in _SHORT_RATES), None):
        unit = _SHORT_RATES[short]
    elif re.search(r"\b(?:throughput|speed|sps)$", words):
        unit = ""
    if unit is None:
        return None
    if re.search(rf"\b(?:k|m|thousands?|millions?)\b|{_OF_A_PART}", words):
        return Quantity("none")
    if re.search(_OF_ANOTHER_RATE, words):
        return Quantity("other_rate", unit=unit)
    is_per_device = bool(re.search(rf"\b(?:{_DEVICE}|tgs)\b", words))
    is_mean = bool(re.search(MEAN, words))
    counts_work = unit not in ("", units.STEPS)  # in `global_step/sec`, the word belongs to the counter
    is_a_share = is_per_device or bool(re.search(_OF_A_SHARE_OF_THE_JOB, words))
    if counts_work and re.search(_OF_THE_JOB, words) and not is_a_share and not is_mean:
        return Quantity("rate", _BEFORE_A_PLAIN_RATE, unit, is_of_the_job="global" in words.split())
    is_per_node = not is_per_device and bool(re.search(PER_NODE, words))
    priority = 2 * is_a_share + is_mean
    return Quantity("rate", priority, unit, is_mean=is_mean, is_per_device=is_per_device, is_per_node=is_per_node)


def seconds_in(words: str, unit_words: str) -> float | None:
    """Finds the seconds in a time's unit. In a name, `min`, `m` and `h` count only behind a word for time."""
    if unit_words:
        return SECONDS_BY_UNIT.get(unit_words.split()[0])
    for word in words.split():
        if word not in SECONDS_BY_UNIT:
            continue
        if SECONDS_BY_UNIT[word] <= 1 or word in ("minutes", "hours") or re.search(rf"{_TIME}.* {word}$", words):
            return SECONDS_BY_UNIT[word]
    return None


def _covers(words: str) -> Covers:
    if re.search(rf"\b(?:{STEP}|(?:step|iter|batch)time|dt|bt)\b", words):
        return "step"
    if re.search(_WHOLE_RUN, words):
        return "run"
    return "interval" if re.search(r"\b(?:elapsed|took|taken|used|spent|interval|duration)\b", words) else "unknown"


def _time(words: str, unit_words: str) -> Quantity | None:
    seconds = seconds_in(words, unit_words)
    if seconds is None and not re.search(_TIME, words) and words != "data":
        return None
    if seconds is None and re.search(_SHARE_OR_SIZE, words):
        return None
    if re.search(_LOADING, words):
        return Quantity("data_time", seconds=seconds)
    if re.search(_NO_STEPS_TIME, words):
        return Quantity("none")
    names_an_epoch = re.search(r"\bepochs?(?:time)?\b", f"{words} {unit_words}")
    if names_an_epoch and not re.search(rf"\b{STEP}\b|{_PART_OF_STEP}", f"{words} {unit_words}"):
        return Quantity("epoch_time", seconds=seconds, is_mean=bool(re.search(MEAN, words)))
    if re.search(rf"\bper (?:{_WORK}|{_SECOND}|k[a-z]+)\b", f"{words} {unit_words}"):
        return Quantity("none")
    if re.search(_PART_OF_STEP, words):
        return Quantity("part_time", seconds=seconds)
    covers = _covers(f"{words} {unit_words}")
    is_mean = bool(re.search(MEAN, words))
    return Quantity("time", 2 * (covers != "step") + is_mean, seconds=seconds, covers=covers, is_mean=is_mean)


def _count(words: str) -> Quantity | None:
    if re.search(r"\b(?:ep|epo?chs?)$", words) and not re.search(_NO_COUNTER, words):
        return Quantity("epoch", priority=words.endswith("ep"))  # which may count episodes
    if match := re.search(rf"\b({_WORK})(?: (?:seen|processed|consumed|trained|total))?$", words):
        return Quantity("work", unit=units.spell(match[1]))
    for priority, pattern in enumerate(_COUNTERS):
        if re.search(pattern, words) and (not priority or not re.search(_NO_COUNTER, words)):
            return Quantity("step", priority)
    return None


def _quantity(words: str, unit_words: str) -> Quantity:
    if re.search(_FORECAST, words):
        return Quantity("none")
    if re.search(EVALUATION, words):
        return Quantity("evaluation")
    if unit_words.partition(" ")[0] in SECONDS_BY_UNIT:
        return _time(words, unit_words) or Quantity("none")
    if quantity := _rate(f"{words} {unit_words}".strip()):
        return quantity
    if re.search(r"loss", words) and not re.search(r"\b(?:scale|scaler|weight|time)\b", words):
        return Quantity("loss", len(words))
    if re.search(_TRAINING, words) or re.fullmatch(_COST, words):
        return Quantity("training")
    if re.fullmatch(_DATE, words):
        return Quantity("time", 2, covers="date")
    otherwise = Quantity("reward" if re.search(_REWARD, words) else "none")
    return _time(words, unit_words) or _count(words) or otherwise


def as_mean(quantity: Quantity) -> Quantity:
    return quantity._replace(priority=quantity.priority + 1, is_mean=True)


def activity_in(name: str) -> str:
    """What a time's name says that it times, such as `rollout`. Empty where that is the step, or nothing."""
    words = words_of(name)
    if re.search(f"{_OF_A_WHOLE_STEP}|{_WHOLE_RUN}", words):
        return ""
    own = re.sub(rf"{_TIME}|{MEAN}|\b(?:per|in|perf|interval|cur\w*|last|real|run|job|session)\b", "", words).split()
    return " ".join(word for word in own if word not in SECONDS_BY_UNIT)


def names_other_work(name: str) -> bool:
    """Whether a time's name says that it times something other than the training, as `idle time` does."""
    activity = activity_in(name)
    return not re.search("train|epoch", activity) and bool(re.sub(_SAYING_NOTHING, "", activity).strip())


def _spends_something_else(name: str) -> bool:
    """Whether a name has only a word such as `used` for time, and says what is used: `cache_used`, `cost_usd`."""
    words = words_of(name)
    is_vague = re.search(_MAY_BE_NO_TIME, words) and not re.search(_TIME, re.sub(_MAY_BE_NO_TIME, "", words))
    return bool(is_vague) and names_other_work(name)


def _may_be_part(name: str) -> bool:
    """Whether a name such as `rollout_time` says what it times, other than training.

    In `timing_s/ref`, only `ref` counts.
    """
    identifier = re.sub(r" ?[(\[].*", "", name).rpartition(" ")[2]
    activity = activity_in(identifier.rpartition("/")[2])
    return not words_of(identifier).isalpha() and not re.fullmatch(r"(?:(?:train\w*|updates?) ?)*", activity)


@lru_cache(maxsize=1024)
def quantity_of(name: str, unit: str = "") -> Quantity:
    """Guesses what a number is by its name and its `unit`: `tokens_per_sec` is a rate, and `eta` nothing."""
    quantity = _quantity(words_of(re.sub(_GROUP_OF_COUNTS, "", name)), words_of(unit))
    if re.search(_SOURCE_FILE, name):  # and the number is its line
        return Quantity("none")
    if quantity.role in ("rate", *TIME_ROLES) and re.search(_SCALED, name):
        return Quantity("none")
    if name == "DT":  # the data's time, beside a `BT` for the batch's
        return Quantity("data_time", seconds=quantity.seconds)
    if re.fullmatch(_TORCHTITANS_RATE, name):
        return quantity._replace(is_per_device=True)
    several = re.search(rf"(?<![\d.])([1-9]\d{{0,8}})[ _]?{STEP}(?![a-z])", f"{name} {unit}".lower())
    epochs = re.search(r"(?<![\d.])([1-9]\d{0,8})[ _]?epochs?\b", f"{name} {unit}".lower())
    if epochs and quantity.role == "epoch_time":
        return quantity._replace(seconds=(quantity.seconds or 1) / int(epochs[1]))
    if several and quantity.role == "time":  # as in `time per 100 steps`
        return quantity._replace(seconds=(quantity.seconds or 1) / int(several[1]), covers="step")
    if quantity.role == "time" and not quantity.seconds and _spends_something_else(name):
        return Quantity("none")
    if quantity.role == "time" and quantity.covers in ("step", "unknown") and _may_be_part(name):
        return quantity._replace(priority=4 + quantity.is_mean, covers="unknown", may_be_part=True)
    return quantity


def says_training(file_name: str, *texts: str) -> bool:
    """Whether a file's name, or one of its lines or keys, says that it trains."""
    return any(re.search(_OF_TRAINING, text) for text in (file_name, *texts)) and not re.search(EVALUATION, file_name)
