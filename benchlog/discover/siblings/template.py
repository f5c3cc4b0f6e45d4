"""A guess, as a template that `--layout` accepts."""

import re

from benchlog.discover.siblings.paths import SplitPath
from benchlog.discover.tokens import Name, read_name
from benchlog.model.labels import INTEGERS
from benchlog.model.naming import GAP, Span

_WORDS = re.compile(rf"[^-_. ,{GAP}](?:[^{GAP}]*[^-_. ,{GAP}])?")


class _Placeholders:
    """Hands out each label for one text only, since a template's `{label}` must match the same everywhere."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._of_words = ["{model}", "{variant}"]

    def of_label(self, label: str, text: str) -> str:
        if label in (*INTEGERS, "gpus_per_node") and not text.isdecimal():  # as in single_gpu
            return text
        if self._texts.setdefault(label, text) == text:
            return f"{{{label}}}"
        return "*" if label == "repeat" else text

    def of_words(self, name: Name) -> str:
        return self._of_words.pop(0) if self._of_words and name.can_be_model else "*"


def _telling_words(name: Name) -> list[Span]:
    return [match.span() for match in _WORDS.finditer(name.rest) if name.words and read_name(match[0]).words]


def template_of(path: SplitPath) -> str:
    """Words what was guessed of a path as a template: `{model}_g{gpus}.log`.

    It starts at the outermost name with a guess.
    """
    outermost = min((depth for depth, _ in path.places), default=len(path.names) - 1)
    placeholders = _Placeholders()
    templates = []
    for depth, remainder in reversed(list(enumerate(path.remainders()))[outermost:]):
        template = re.sub(r"[{}]", "*", path.names[depth])
        labels = {place: label for (at, place), label in path.places.items() if at == depth}
        for token in remainder.tokens:
            labels |= {place: label for label, place in token.places.items() if place not in labels}
        texts = {place: placeholders.of_label(label, template[slice(*place)]) for place, label in labels.items()}
        texts |= {place: placeholders.of_words(remainder) for place in _telling_words(remainder)}
        for (start, end), text in sorted(texts.items(), reverse=True):
            template = template[:start] + text + template[end:]
        templates.append(template)
    return "/".join(reversed(templates))
