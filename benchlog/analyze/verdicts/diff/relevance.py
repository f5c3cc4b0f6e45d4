"""Which differing settings are noise, and which are the likeliest to change a run's speed."""

import re
from enum import IntEnum
from functools import lru_cache

from benchlog import unix_time


class Relevance(IntEnum):
    LIKELY = 0
    FOLLOWS = 1
    """It matters, but mostly follows from another setting."""
    UNKNOWN = 2
    UNLIKELY = 3


# These are searched in a name's words, such as `zero config offload param`.
_LIKELY = (
    r"\b(?:batch|bs|bsz|[gm]bs|accum\w*|seq\w*|(?:max|context|block) (?:\w+ )?(?:len|length|size)|packing|pad\w*"
    r"|(?:image|img|input|crop) (?:size|shape)|resolution|parallel\w*|[tpce]p|shard\w*|reshard|zero|stage|fsdp\d?|ddp"
    r"|deepspeed|strategy|offload\w*|recompute|checkpointing|remat\w*|amp|[bf]p\d+|bf\d+|bfloat\d+|tf\d+|half|\w*dtype"
    r"|precision|quant\w*|bits?|attn|attention|flash|sdpa|impl\w*|backend|kernels?|fus(?:ed?|ion)|liger|compile\w*|jit"
    r"|graphs?|static|eager|xla|cudnn|benchmark|channels last|(?:memory|data) format|workers?|threads|prefetch|pin|dali"
    r"|overlap|bucket|sync\w*|nccl|profil\w*|debug|determin\w*|anomaly|blocking|alloc|layers?|hidden|heads|experts"
    r"|model|arch|backbone|lora|optimizer|optim|script|version|torch|pytorch|cuda|driver|gpus?|devices?|n?nodes|nproc"
    r"|concurrency|request rate|cache)\b"
)
_FOLLOWS = r"\b(?:data parallel|dp|world size|global|total|effective|expert tensor|bucket size)\b"
_UNLIKELY = (
    r"\b(?:lr|learning rate|decay|momentum|betas?\d?|eps|epsilon|warmup|schedul\w*|epochs?|dropout|smoothing|clip\w*"
    r"|loss scal\w+|scale|eval\w*|val|valid\w*|test|(?:max|total|train\w*|optimization) (?:steps?|iters?)|init std)\b"
    r"|\b(?:token|key|secret|password)$"
)
_OF_THE_RUN_ITSELF = (
    r"\b(?:seeds?|ports?|addr|address|hosts?|hostname|nodelist|nodename|ips?|endpoints?|master|ids?|uuid|[pu]id|jobid"
    r"|procid|date|datetime|timestamp|(?:start|end) time|user|username|pod|wandb|mlflow|comet|ssh|tty|pwd|oldpwd|job"
    r"|experiment|exp|project|entity|tags?|notes?|comment|description|suffix|world info|sock)$"
    r"|\b(?:run|exp|experiment|job|project|task|session|wandb|pod|group|host) (?:name|group|tags?|notes)$"
    r"|^(?:name|wandb(?: .*)?|pmix .*|slurm (?!nnodes|ntasks|gpus|cpus).*)$"
    r"|^(?:(?:.* )?(?:local|global|node|process|machine|dp) )?rank$"
)
_SECTIONS_OF_NOISE = r"\b(?:wandb|mlflow|comet|timestamp)\b"
_OF_AN_OUTPUT = r"\b(?:out|outputs?|save\w*|logs?|logging|ckpt|checkpoints?|work|results?|tensorboard|cache)\b"
_OF_A_PATH = r"\b(?:dirs?|directory|folder|paths?|root|prefix|url|uri|file|filename|logdir|outputs?|out)$"
_OF_A_MODEL = r"\b(?:model|config|cfg|pretrained|tokenizer|recipe|script|deepspeed|weights|arch|engine)\b"
_OF_DEVICES = r"\b(?:visible devices|gpu|device)$"
_MEASURED = (
    r"^total \w+ tokens$|^completed$|"
    r"\b(?:ms|throughput|goodput|latency|duration|elapsed|runtime|per s(?:ec|econd)?|ttfts|itls|texts|lens)$"
)
_MEASURED_IN_PROSE = (
    r"\b(?:time|took|seconds|memory|mem|mb|gb|gib|used|free|allocated|reserved|percent|loss|acc|accuracy|rank|eta"
    r"|step|iter|iteration|epoch|warning|error|note|reward|rew|mean|avg|fps|speed|throughput)\b"
)
_PATH = re.compile(
    r"""(?<![^\s'"=,:\[(])(?:~|\.{1,2}|[A-Za-z]:|\w++:/)?[/\\][^\s'",\])]++"""
    r"""|(?<![\w./-])[\w.-]++(?:/[\w.=+-]*+){2,}+"""
)
_ADDRESS = re.compile(
    r"0x[0-9a-f]{6,}+|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?::\d++|(?![\d.+]))|(?<=localhost):\d++|(?<=cuda:)\d++"
    r"|\[[\w:.%-]*+\]:\d++|\b(?:tcp|https?)://[\w.-]++:\d++$"
)
_DATE_OR_ID = re.compile(
    rf"(?<!\d)(?:20\d\d[-_/]?[01]\d[-_/]?[0-3]\d|\d\d:\d\d:\d\d|{unix_time.SECONDS_PATTERN})"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_VERSION = re.compile(r"v?\d+\.\d")
_NUMBER_OR_SWITCH = re.compile(r"(?i)-?[\d.]+(?:e-?\d+)?|true|false")
_FINE_DECIMAL = re.compile(r"(?<![\w.])\d++\.\d{2,}+(?![.+\d])")


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """`Train.numWorkers` gives `train num workers`."""
    return " ".join(re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()))


def _own_words(name: str) -> str:
    """The words of a setting's own name, without its sections: `num workers` for `train.loader.numWorkers`."""
    return words_of(name.rpartition(".")[2])


def relevance_of(name: str) -> Relevance:
    """Says how likely a setting is to change the speed, by its own name or else by that of its section."""
    if re.search(_UNLIKELY, words_of(name)) and not re.search(r"version", name):
        return Relevance.UNLIKELY
    if not re.search(_LIKELY, words_of(name)):
        return Relevance.UNKNOWN
    is_by_section = not re.search(_LIKELY, _own_words(name))
    return Relevance.FOLLOWS if is_by_section or re.search(_FOLLOWS, _own_words(name)) else Relevance.LIKELY


def _names_a_model(words: str) -> bool:
    return bool(re.search(_OF_A_MODEL, words)) and not re.search(_OF_AN_OUTPUT, words)


def _is_version(name: str, value: str) -> bool:
    """Whether a value is a version, which must not be dropped for looking like an address or a date."""
    return bool(_VERSION.match(value)) and (not _ADDRESS.fullmatch(value) or "version" in words_of(name))


def _without_noise(name: str, value: str) -> str:
    """Strips a value of its paths and addresses, and spells it in one way.

    One with a date only names the run, and goes.
    """
    if _NUMBER_OR_SWITCH.fullmatch(value):
        return re.sub(r"\.0+$", "", value.lower())
    if _is_version(name, value):
        return value
    if _names_a_model(_own_words(name)):
        return _ADDRESS.sub("", value)
    value = _ADDRESS.sub("", _PATH.sub("", value))
    return "" if _DATE_OR_ID.search(value) else value


def _are_as_many_devices(name: str, values: list[str]) -> bool:
    is_of_devices = re.search(_OF_DEVICES, _own_words(name)) and all(re.fullmatch(r"[\d, ]+", one) for one in values)
    return bool(is_of_devices) and len(values) == 2 and values[0].count(",") == values[1].count(",")


def _is_of_the_run_itself(name: str) -> bool:
    """Whether a setting only identifies the run, as `run_name` does and `model_id` does not.

    A bare `name` goes by its section.
    """
    section, own = words_of(name.rpartition(".")[0]), _own_words(name)
    if section and own in ("name", "id", "rank"):
        return bool(re.search(_OF_THE_RUN_ITSELF, section) or re.search(r"\b(?:run|log\w*|dist\w*)$", section))
    is_of_an_input = re.search(r"\b(?:model|tokenizer|dataset|image) (?:id|tag)$", own)
    return bool(re.search(_OF_THE_RUN_ITSELF, own) or re.search(_SECTIONS_OF_NOISE, section)) and not is_of_an_input


def is_measured(name: str) -> bool:
    """Whether a name is that of a result, which a serving benchmark saves among its settings."""
    return bool(re.search(_MEASURED, _own_words(name)))


def _says_nothing(name: str, values: list[str]) -> bool:
    return _is_of_the_run_itself(name) or is_measured(name) or _are_as_many_devices(name, values)


def names_an_input(name: str, a: str | None, b: str | None) -> bool:
    """Whether a difference is in something that a run read, such as its data folder or its container image."""
    values = [value for value in (a, b) if value is not None]
    if _says_nothing(name, values) or re.search(_OF_AN_OUTPUT, words_of(name)):
        return False
    rests = [_ADDRESS.sub("", value) for value in values]
    return len(set(rests)) == len(rests) and any(_PATH.search(rest) or _DATE_OR_ID.search(rest) for rest in rests)


def is_noise(name: str, a: str | None, b: str | None) -> bool:
    """Whether a difference says only where, when and under which name a run ran, or is one of its results."""
    own, values = _own_words(name), [value for value in (a, b) if value is not None]
    if all(value.lower() in ("true", "false") for value in values):
        return len(values) == 2 and values[0].lower() == values[1].lower()
    if _says_nothing(name, values):
        return True
    if re.search(_OF_A_PATH, own) and not _names_a_model(own) and not all(map(_NUMBER_OR_SWITCH.fullmatch, values)):
        return True
    rests = [_without_noise(name, value) for value in values]
    if len(rests) == 2:
        return rests[0] == rests[1]
    return bool(re.search(r"\w", values[0])) and not re.search(r"\w", rests[0])


def is_measured_in_prose(name: str, a: str, b: str) -> bool:
    """Whether a line by itself reports how the run went, as `Compilation time: 0.063 seconds` does."""
    if "version" in words_of(name):
        return not _VERSION.match(a)
    return bool(re.search(_MEASURED_IN_PROSE, words_of(name)) or _FINE_DECIMAL.search(a) or _FINE_DECIMAL.search(b))
