"""Where the prefixes of launchers and loggers end, so that a dump's line is left with its indentation."""

import re

from benchlog.read.text.timestamps import with_stamps_blanked

TASK_LABEL = re.compile(r" *+\d++: |(?=[a-z][\w.-]*\d)[\w.-]++: ")
"""What srun and pdsh put in front of a line. A setting such as `beta1: ` looks the same."""
LAUNCHERS_PREFIX = re.compile(
    r"(?:\[(?:default|rank)\d++\]:(?: (?=\S))?|\[[\d,]++\]<std\w++>:|\([\w.]++ pid=\d++[^)]{0,60}+\) )++"
)
"""Of torchrun, mpirun and Ray."""

# The pieces of a logger's prefix, in a line whose timestamps are NULs.
_LEVEL = r"(?:INFO|DEBUG|WARN(?:ING)?+|ERROR|CRITICAL)\b"
_PLACE_IN_SOURCE = r"\(?[\w./-]++(?<=\.py|\.cc|cpp)(?::\d++\]?| \d++\)|\[line:\d++\])"
_SURE_PIECE = rf"""\0++|\[(?:[^\]'",]|,(?! )){{0,100}}+\]|{_LEVEL}(?::[\w.]++(?=:))?|{_PLACE_IN_SOURCE}"""
_NAME_OF_LOGGER = rf"\w[\w.:<>-]*+(?= ++\0|(?<!:) ++(?:[-|] |{_LEVEL}|{_PLACE_IN_SOURCE}))"
_PIECE = rf"(?:{_SURE_PIECE}|{_NAME_OF_LOGGER}|std(?:out|err) [FP]\b)"
_LOGGERS_PREFIX = re.compile(rf" ?{_PIECE}(?::? *+(?:[-|] ++)?{_PIECE})*+(?::|(?: ?-| *+(?:[|:]|>>))(?= |$))? ?")
_HAS_SURE_PIECE = re.compile(_SURE_PIECE)
_LOGGERS_PREFIX_CHARS = 200  # bounds the work on a long line


def without_logger(line: str) -> str:
    """A line without the timestamps, level, name and place that a logger puts in front. Its indentation stays."""
    prefix = _LOGGERS_PREFIX.match(with_stamps_blanked(line[:_LOGGERS_PREFIX_CHARS], "\0"))
    return line[prefix.end() :] if prefix and _HAS_SURE_PIECE.search(prefix[0]) else line
