"""Telling a data set from a text log by its start, so that it need not be searched to its end."""

import re

_SAMPLE_CHARS = 16384  # a judgement: room for twenty long rows
CONTROL_BYTE = r"[\x01-\x07\x0e-\x1a\x1c-\x1f]"
"""Those that no terminal program prints, as it does tabs, backspaces and escapes."""
_OTHER_BYTES = re.sub(CONTROL_BYTE.encode(), b"", bytes(range(256)))
# Random bytes have 9%. Text in another encoding, such as YOLOX's table in GBK, has none.
_LEAST_SHARE_OF_CONTROLS = 0.01
# Containers and log shippers wrap each line of a text log in JSON.
_WRAPPED_LOG = r'"(?:log|msg|message)"\s*:(?=.*"(?:stream|level|levelname|severity)"\s*:)|"(?:stream|level)"\s*:'
_HEADER_CELL = r'"?[^\W\d][\w ./%()\[\]@:-]{0,60}"?|'
DELIMITERS = (",", "\t", ";")


def is_binary(head: str) -> bool:
    """Whether text is mostly control bytes. NUL is none: rotation leaves holes, and UTF-16 is half NUL."""
    sample = head[:_SAMPLE_CHARS].replace("\0", "")
    controls = len(sample.encode(errors="replace").translate(None, _OTHER_BYTES))
    is_mostly_stray = controls + sample.count("\ufffd") > max(100, len(sample) / 4)
    return is_mostly_stray and controls > _LEAST_SHARE_OF_CONTROLS * len(sample)


def is_json(head: str) -> bool:
    if not re.match(r'\[?\s*\{\s*"', head.lstrip()[:200]):
        return False
    lines = head[:_SAMPLE_CHARS].lstrip().split("\n")[:20]
    if re.search(_WRAPPED_LOG, lines[0]):
        return False
    return all(re.match(r'\s*(?:[\[\]{}"\d-]|true|false|null|$)', line) for line in lines)


def _has_values(line: str) -> bool:
    """Whether a line has fields such as `loss 2.5`, which many logs part with tabs or commas."""
    return bool(re.search(r"[ :]\d+\.\d", line))


def is_delimited(head: str, name: str) -> bool:
    if name.lower().endswith((".csv", ".tsv")):
        return True
    first, *rest = head[:_SAMPLE_CHARS].split("\n", 21)[:21]
    if len(rest) < 20:
        return False
    for delimiter in DELIMITERS:
        cells = first.split(delimiter)
        if len(cells) < 2 or any(row.count(delimiter) < len(cells) - 1 for row in rest[:-1]):
            continue
        is_numeric = not re.search(r"[^-+.\deE\s,;]", first)
        if is_numeric or (all(re.fullmatch(_HEADER_CELL, cell) for cell in cells) and not _has_values(first)):
            return True
    return False


def starts_like_data(head: str, name: str) -> bool:
    return is_binary(head) or is_json(head) or is_delimited(head, name)
