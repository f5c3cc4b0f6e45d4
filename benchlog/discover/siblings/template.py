"""A guess, as a template that `--layout` accepts."""

import re

from benchlog.discover.siblings.paths import SplitPath
from benchlog.discover.tokens import read_name
from benchlog.model.naming import GAP

_WORDS = re.compile(rf"[^-_. ,{GAP}](?:[^{GAP}]*[^-_. ,{GAP}])?")


def template_of(path: SplitPath) -> str:
    """Covers the names from the outermost that has a guess. Words are the model, then the variant, and then `*`."""
    outermost = min((depth for depth, _ in path.places), default=len(path.names) - 1)
    labels_of_words = ["{model}", "{variant}"]
    templates = []
    for depth, read in reversed(list(enumerate(path.remainders()))[outermost:]):
        places = {place: f"{{{label}}}" for token in read.tokens for label, place in token.places.items()}
        places |= {place: f"{{{label}}}" for (at, place), label in path.places.items() if at == depth}
        for match in _WORDS.finditer(read.rest):
            if read.words and read_name(match[0]).words:
                places[match.span()] = labels_of_words.pop(0) if labels_of_words and read.can_be_model else "*"
        template = re.sub(r"[{}]", "*", path.names[depth])
        for (start, end), text in sorted(places.items(), reverse=True):
            template = template[:start] + text + template[end:]
        templates.append(template)
    return "/".join(reversed(templates))
