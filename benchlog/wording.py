"""Wording that messages, notes and tables share."""

import os
from collections.abc import Iterable

_PLAIN_BYTES = frozenset(range(ord(" "), ord("~") + 1)) - set(b"'\\")


def listing(items: Iterable[object], most: int = 8, conjunction: str = "and") -> str:
    """Words items as `a, b and c`, cut short after `most`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def joined(separator: str, *parts: str | None) -> str:
    """Joins the parts that are not empty."""
    return separator.join(part for part in parts if part)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def flag_of(key: str) -> str:
    """The flag of a setting: `log_format` is `--log-format`."""
    return "--" + key.replace("_", "-")


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Says that `name` is not known, and suggests the nearest name that is."""
    import difflib

    choices = sorted(set(known))
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"unknown {kind} {name!r}. Did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}. Known: {listing(choices, 30) or 'none'}."


def printable(text: str) -> str:
    """Spells out control characters and undecodable bytes, so that none reaches a terminal or a page."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _for_a_shell(word: str) -> str:
    import shlex

    if word.isprintable():
        return shlex.quote(word)
    plain = (chr(byte) if byte in _PLAIN_BYTES else f"\\x{byte:02x}" for byte in os.fsencode(word))
    return f"$'{''.join(plain)}'"


def shell_words(words: Iterable[str]) -> str:
    r"""Joins words so that they can be pasted into a shell. One with a control character is spelled as `$'a\x0ab'`."""
    return " ".join(map(_for_a_shell, words))
