"""The error that benchlog raises, and wording that its messages share."""

from collections.abc import Iterable


class BenchlogError(Exception):
    """Wrong usage or unusable input. The message names the thing and the way out."""


class UnreadableError(BenchlogError):
    """One file cannot be used. Inside a folder, that costs no other result."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """`a, b and c`, cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Says that `name` is not known, and suggests the nearest name that is."""
    import difflib

    choices = sorted(set(known))
    nearest = difflib.get_close_matches(name, choices, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {listing(choices, 30) or 'none'}."
    return f"unknown {kind} {name!r}. {hint}"


def printable(text: str) -> str:
    """Control characters and undecodable bytes are shown, and never sent to a terminal or a page."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
