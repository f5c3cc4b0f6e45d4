"""How a log ends: in an error, by a signal, or quietly."""

import re
from typing import NamedTuple

_STOPPED = (
    r"Terminating with signal|DUE TO TIME LIMIT|CANCELLED AT|death signal|SignalException|KeyboardInterrupt"
    r"|Termination signal|killed by signal: Terminated|Received SIGTERM"
)
_MEMORY = r"(?<!ran )[Oo]ut of memory|OutOfMemory|ResourceExhaustedError|RESOURCE_EXHAUSTED|oom[-_]kill"
_NCCL = r"NCCL (?:error|failure)|nccl[A-Z][A-Za-z]{1,20}Error|Watchdog caught collective operation timeout"
_CRASH = r"Traceback \(most recent call last\)|Segmentation fault|CUDA error: "
_EXCEPTION = r"(?m)(?:Error|Exception|Interrupt)(?::|$)"
_TRACEBACK_CHARS = 20_000
_NAN_LOSS = r"""(?i)loss\w{0,20}["']? {0,4}[:=]? {0,8}["']?-?nan\b"""


class Ending(NamedTuple):
    offset: int
    failure: str | None
    """What the run did, such as `ran out of memory`. None if it was stopped."""
    may_be_fallout: bool = False
    """A rank that loses its peers fails this way even when they were merely stopped."""


def _exception_line(text: str, start: int) -> str:
    end = re.compile(_EXCEPTION).search(text, start, start + _TRACEBACK_CHARS)
    if not end:
        return ""
    before = text[max(start, end.start() - 80) : end.start()]
    return re.split(r"[^\w]", before)[-1] + text[end.start() : end.start() + 160].partition("\n")[0].rstrip()


def _judge(text: str, start: int) -> tuple[str | None, bool]:
    line = text[start : start + 200].partition("\n")[0]
    exception = _exception_line(text, start) if line.startswith("Traceback") else ""
    following = text[start : start + _TRACEBACK_CHARS]
    by_torchrun = exception.startswith("ChildFailed") and re.search(r"(?s)Root Cause.*?exitcode *: (-?\d+)", following)
    if re.match(_STOPPED, line) or re.search(_STOPPED, exception) or (by_torchrun and by_torchrun[1] in ("-15", "-2")):
        return None, False
    if re.search(_MEMORY, following):
        return "ran out of memory", False
    if re.search(_NCCL, line + exception):
        return "hit an NCCL error", True
    if exception:
        return f"raised {exception.rstrip('.: ')}", bool(re.search("[Cc]onnection|Broken ?[Pp]ipe|Dist", exception))
    return "ended in a traceback" if line.startswith("Traceback") else f"crashed ({line.strip()})", False


def ending_of(excerpts: list[tuple[int, str]]) -> Ending | None:
    """The first event decides, since errors that follow a signal are its effect."""
    for offset, text in excerpts:
        for event in re.finditer("|".join((_STOPPED, _MEMORY, _NCCL, _CRASH)), text):
            before = text[max(0, event.start() - 400) : event.start()].split("\n")[-2:]
            if not re.search("Exception ignored|--- Logging error ---", "".join(before)):
                return Ending(offset + event.start(), *_judge(text, event.start()))
    return None


def has_nan_loss(line: str) -> bool:
    return "nan" in line.lower() and bool(re.search(_NAN_LOSS, line))
