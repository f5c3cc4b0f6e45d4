"""Templates that read labels from the end of a path."""

import re
from functools import lru_cache

from msgspec import Struct

from benchlog.discover.tokens import PRECISION
from benchlog.errors import BenchlogError
from benchlog.model.labels import INTEGERS, POSITIVE_INTEGER_PATTERN, TOPOLOGY_PATTERN, Labels, typed

ARCFACE = "arcface_paddle_{model}_{mode}_{precision}_r{sample_ratio}_bz{batch_size}_{topology}_id{repeat}"
KNOWN = {
    "the ArcFace layout": ARCFACE,
    "the DLPerf layout": "{topology}/{model}_b{batch_size}_{precision}_{repeat}.log",
    "the Paddle TIPC layout": "{model}_bs{batch_size}_{precision}_{mode}_N{nodes}C{gpus}_log",
}
RANK = "rank"
"""Paths that differ only in the `{rank}` of a template are one run."""
_VALUES = {
    **dict.fromkeys((*INTEGERS, "gpus_per_node"), POSITIVE_INTEGER_PATTERN),
    "topology": TOPOLOGY_PATTERN,
    RANK: "[0-9]{1,9}",
    "precision": rf"(?ai:{PRECISION})|[^/]+?",
}
# The known layouts are tried on every path, so they must not take a word for a repeat or a mode.
_KNOWN_VALUES = _VALUES | {"repeat": "[0-9]+", "mode": "[^/_]+", "precision": rf"(?ai:{PRECISION})|[^/_]+"}


class Fit(Struct, frozen=True):
    match: re.Match[str]
    above: str
    """The part of the path that the template does not cover."""

    @property
    def labels(self) -> Labels:
        return {name: typed(name, text) for name, text in self.match.groupdict().items() if name != RANK}


@lru_cache(maxsize=16)
def compile_layout(template: str) -> re.Pattern[str]:
    values = _KNOWN_VALUES if template in KNOWN.values() else _VALUES
    pieces = re.split(r"\{([A-Za-z_][A-Za-z0-9_]*)\}", template.strip("/"))
    names = pieces[1::2]
    if not names or any("{" in text or "}" in text for text in pieces[::2]):
        raise BenchlogError(f"--layout {template!r} must name labels in braces, such as '{{model}}_N{{gpus}}.log'.")
    pattern = ""
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pattern += "[^/]*?".join(map(re.escape, re.split(r"\*+", piece)))
        elif piece in names[: index // 2]:
            pattern += f"(?P={piece})"
        else:
            pattern += f"(?P<{piece}>{values.get(piece, '[^/]+?')})"
    return re.compile(pattern)


def fit(template: str, path: str) -> Fit | None:
    """Reads labels from the end of an absolute path with forward slashes, if it fits the template."""
    above, *names = path.rsplit("/", template.strip("/").count("/") + 1)
    match = compile_layout(template).fullmatch("/".join(names))
    return Fit(match, above) if match else None
