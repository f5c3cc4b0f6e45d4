"""One setting as it was printed."""

from typing import NamedTuple

from benchlog.wording import joined


class Setting(NamedTuple):
    section: str
    """The names that it is nested in, joined by dots."""
    key: str
    value: str
    """With its quotes."""

    @property
    def name(self) -> str:
        return joined(".", self.section, self.key)


def unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] in "'\"" and text[-1] == text[0]
    return text[1:-1] if is_quoted else text
