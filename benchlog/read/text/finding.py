"""The lines of a block in which a text or a pattern is found."""

from collections.abc import Callable, Iterator

from benchlog.formats.patterns import Pattern


def match_start(pattern: Pattern, text: str, start: int) -> int:
    """Finds a pattern as `str.find` finds a text, short of the last newline."""
    match = pattern.search(text, start, len(text) - 1)
    return match.start() if match else -1


def lines_found(text: str, search: Callable[[int], int], start: int = 0) -> Iterator[tuple[int, int]]:
    """The span of each line in which `search`, which works as `text.find` does, finds something.

    `text` ends with a newline.
    """
    stop = start - 1
    while stop + 1 < len(text) and (found := search(stop + 1)) >= 0:
        stop = text.find("\n", found)
        yield text.rfind("\n", 0, found) + 1, stop
