"""One spelling for each unit of throughput, and which units can be compared."""

import re
from functools import lru_cache

SAMPLES, TOKENS, STEPS = "samples/s", "tokens/s", "steps/s"

_SPELLINGS = {
    "images": ("image", "img", "imgs", "im"),
    "sequences": ("sequence", "seq", "seqs", "sentences"),
    "samples": ("", "none", "sample", "example", "examples", "instance", "instances"),
    "tokens": ("token", "tok", "toks"),
    "words": ("word",),
    "steps": ("step", "it", "iter", "iters", "batch", "batches"),
}
_NOUNS = {spelling: noun for noun, spellings in _SPELLINGS.items() for spelling in spellings}
_KINDS = {"images/s": SAMPLES, "sequences/s": SAMPLES, "words/s": TOKENS}


@lru_cache(maxsize=256)
def spell(unit: str | None) -> str:
    """`img/sec` is `images/s`; no unit is `samples/s`."""
    noun = re.sub(r"(/| per )s(ec(ond)?)?\.?$", "", (unit or "").strip().lower())
    return f"{_NOUNS.get(noun, noun)}/s"


def kind(unit: str | None) -> str | None:
    """The unit that stands for all those that count the same thing."""
    return _KINDS.get(unit or "", unit)
