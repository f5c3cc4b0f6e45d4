"""Which of a config's labels and words say only how its work is spread over GPUs, as `ddp` and `single` do."""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

from benchlog.model import labels
from benchlog.model.labels import Value

# The ways to spread one workload. Words that change the work too, such as `amp` or `checkpointing`, are none.
_SPREAD = (
    r"[fh]sdp[12]?|ddp|[dtp]p|zero(?! shot)(?: ?stage)?(?: ?[0-3])?|deepspeed(?: (?:z|stage) ?[0-3])?|horovod|hvd"
    r"|(?:distributed ?)?(?:(?:data|tensor|model|pipeline) ?)?parallel(?:ism)?|dist(?:ributed)?|accelerate|megatron"
    r"|(?:full|hybrid|no) shard|shard grad op|shard(?:ed|ing)|(?:cpu )?offload|mirrored|nccl|gloo|multi(?: ?gpus?)?"
)
# What people call the run that is not spread.
_ALONE = (
    rf"(?:no|non|without) ?(?!shard\b)(?:{_SPREAD})|single(?: ?(?:gpu|device|card))?|serial|baseline|base|none|local"
)
_WORD = rf"\b(?:(?P<alone>{_ALONE})|(?P<spread>{_SPREAD}))\b(?!\.\d)|(?P<other>\S+)"
_SWITCHED_OFF = ("0", "1", "false", "no", "off")  # as in `tp=1` and `ddp=false`
# The labels of which any value says how the work is spread.
_OF_SPREADING = (
    r"[dtpcev]p|mesh|ranks(?:_per_node)?|zero(?:_stage)?|(?:use_)?(?:ddp|fsdp|distributed)"
    r"|(?:\w+_)?(?:strategy|parallelism|sharding)(?:_\w+)?|parallel(?:_mode|_type)?"
)
OF_THE_BATCH = ("batch_size", "accumulation")
"""These may follow the size, so they are held against each other and are no part of the work's key."""


class _Words(NamedTuple):
    alone: frozenset[str]
    spread: frozenset[str]
    others: tuple[str, ...]


@lru_cache(maxsize=4096)
def _words_of(text: str) -> _Words:
    matches = list(re.finditer(_WORD, " ".join(re.findall(r"[^\W_]+(?:\.[0-9]+)*|[^\w\s/+,.()-]", text.lower()))))
    alone, spread, others = (
        [one[0] for one in matches if one.lastgroup == kind] for kind in ("alone", "spread", "other")
    )
    return _Words(frozenset(alone), frozenset(spread), tuple(others))


@lru_cache(maxsize=256)
def _says_how(name: str) -> bool:
    return bool(re.fullmatch(_OF_SPREADING, name))


class Spreading(NamedTuple):
    """A series' labels, parted into what it does and how that is spread."""

    work: Hashable
    """A key of all its other labels and words."""
    alone: frozenset[str]
    """Its words such as `single` and `base`."""
    spread: frozenset[str]
    """Its words such as `ddp`, and its labels such as `tp=2`."""

    def may_be_baseline_of(self, series: "Spreading") -> bool:
        """Whether it lacks only the other's ways of spreading. `bert_base` is a model, but beside `bert_ddp`."""
        if "base" in self.alone - series.alone and not series.spread:
            return False
        return self.spread <= series.spread and series.alone <= self.alone


def spreading_of(own: Mapping[str, Value]) -> Spreading:
    """Reads labels other than those of the size. A count of replicas, `dp`, shows that the work is spread."""
    texts = {"": labels.words(own)} | labels.without(own, (*labels.MADE_OF_WORDS, *OF_THE_BATCH))
    work = []
    alone: set[str] = set()
    spread: set[str] = set()
    for label, value in texts.items():
        words = _words_of(str(value))
        if not _says_how(label):
            alone |= words.alone
            spread |= words.spread
            work += [(label, words.others)] if words.others else []
        elif labels.folded(value) not in _SWITCHED_OFF and (words.spread or not words.alone):
            spread.add(f"{label}={value}")
    return Spreading(tuple(work), frozenset(alone), frozenset(spread))
