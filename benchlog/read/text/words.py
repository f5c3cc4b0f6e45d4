"""The words by which a log says that it evaluates, saves or fails, written for a fast search."""

EVALUATION = r"(?:[Ee]val|EVAL|[Tt]est|TEST)(?<![A-Za-z]{5})|(?:[Vv]al|VAL)(?<![A-Za-z]{4})(?![uU])"
"""The start of a word such as `val`, `Validation` or `testing`."""
PAUSE = rf"{EVALUATION}|[Ss]av(?:e|ing)|SAV(?:E|ING)|[Cc]heckpoint|[Ss]napshot"
TRACEBACK = "Traceback (most recent call last)"
