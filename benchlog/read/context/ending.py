"""How a log ends: in an error, by a signal, or quietly."""

import os
import re
from collections.abc import Iterator

from benchlog import limits
from benchlog.files import uncompressed
from benchlog.formats.patterns import alternatives, builtin_matches
from benchlog.masking import masked, masked_around
from benchlog.model.readings import Ending
from benchlog.read.text.datasets import starts_like_data
from benchlog.read.text.log import Block, LogText, ends_of
from benchlog.read.text.outlines import finder_of, with_zeros
from benchlog.read.text.remembering import remembered

_STOPPED = (
    r"Terminating with signal|DUE TO TIME LIMIT|CANCELLED AT|DUE TO PREEMPTION|death signal|SignalException"
    r"|KeyboardInterrupt|Termination signal|killed by signal: Terminated|Received SIGTERM|\d Terminated  |: Terminated$"
)
# `vm.oom_kill_allocating_task` is a setting of the kernel.
_MEMORY = (
    r"(?<!ran )[Oo]ut [Oo]f [Mm]emory|OutOfMemory|ResourceExhaustedError|RESOURCE_EXHAUSTED|oom[-_]kill(?!_)|OOMKilled"
)
_NCCL = r"NCCL (?:error|failure)|nccl[A-Z][A-Za-z]{1,20}Error|Watchdog caught collective operation timeout"
_KILLED = r"\d Killed\b|(?:^|: )Killed\b *(?:$|\()|signal 9 \(Killed\)|exitcode: -9\b|SIGKILL\) received"
_FATAL_SIGNAL = "|".join(
    rf"(?:^|\d |: ){name}(?: *$|  | \(core)"
    for name in ("Aborted", "Bus error", "Illegal instruction", "Floating point exception")
)
_CUDA = r"CUDA error: (?!Failed call to cuInit)"  # which TensorFlow prints where it finds no GPU, and goes on
_CRASH = (
    rf"Traceback \(most recent call last\)|Segmentation fault|{_CUDA}|terminate called |\(core dumped\)"
    rf"|{_FATAL_SIGNAL}"
    r"|Fatal Python error|failed \(exitcode: (?!-15|-2\b)|srun: error: .{0,200}Exited with exit code (?!143|130)"
    r"|exited on signal (?:4|6|7|8|11)\b|\bCheck failed: |Test (?:CUDA|HIP) failure"
)
_EVENT = f"{_STOPPED}|{_MEMORY}|{_NCCL}|{_KILLED}|{_CRASH}"
_SURVIVED = r"Exception ignored|--- Logging error ---"
_EXCEPTION = r"(?m)(?:Error|Exception|Interrupt)(?::|$)"
_LOST_PEER = r"[Cc]onnection|Broken ?[Pp]ipe|Dist"
_TORCHRUN_STOPPED = r"(?s)Root Cause(?:(?!exitcode).)*exitcode *: -(?:15|2)\b"
_NAN_LOSS = r"""(?i)loss\w{0,20}["']? {0,4}[:=]? {0,8}["']?-?nan\b"""
_TRACEBACK_CHARS = 20_000  # a judgement: room for a deep traceback that other ranks print into
_TAIL_CHARS = 1 << 16  # a judgement: room for the tracebacks of several ranks
_CAUSE_CHARS = 200  # two lines of a terminal

_SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".ipynb", ".sh", ".bash", ".sbatch", ".c", ".cc", ".cpp", ".cu", ".h", ".rs", ".go", ".js"),
    *(".md", ".rst", ".tex", ".html", ".yaml", ".yml", ".toml", ".cfg", ".ini", ".patch", ".diff"),
)
_PROSE_NAMES = (
    r"(?i)(?:readme|news|notes?|changelog|changes|todo|faq|issues?|troubleshooting|license|makefile|dockerfile)\b"
)
_SOURCE_START = r"#!|(?:#.*\n|\s)*(?:import \w+|from [\w.]+ import |#include )"
# A quotation has a quote or a comment sign in front of it, or stands in a sentence.
_QUOTED = r"""(?:["'`]|^\s*[#>]|^\s*[-*+] .*|\b(?:if|when|saw|see|got|get|says?|avoid|may|can|could)\b.*)[ (]*$"""

_ERROR_LEAD = r"(?i)error|fatal|cuda|\bhip\b|\bgpu|exception|oom|kernel|slurm|: $|\] $"

_plain_texts_in = finder_of(alternatives(_EVENT).values())


def line_around(text: str, offset: int, before: int = _CAUSE_CHARS // 2, length: int = _CAUSE_CHARS) -> str:
    """Cuts the part of a line around an offset, masked, to show as a failure's cause."""
    start = text.rfind("\n", 0, offset) + 1
    line = text[start:].partition("\n")[0]
    return masked_around(line, offset - start, before=before, length=length).strip()


def _exception_line(text: str, start: int) -> str:
    """The line such as `ValueError: bad shape`, of the traceback that begins at `start`."""
    match = re.compile(_EXCEPTION).search(text, start, start + _TRACEBACK_CHARS)
    if not match:
        return ""
    name = re.split(r"[^\w]", text[max(start, match.start() - 80) : match.start()])[-1]
    return name + line_around(text, match.start(), before=0, length=160)


def _judged(block: Block, event: re.Match[str]) -> Ending:
    """Says what the line of a crash or a signal means: a stop, a lack of memory, an NCCL error or another exception."""
    text, offset = block.text, event.end() - 1
    position = block.start + offset
    following = text[event.start() : offset + _TRACEBACK_CHARS]
    is_traceback = event[0].startswith("Traceback")
    exception = _exception_line(text, offset) if is_traceback else ""
    cause = exception or line_around(text, offset)
    was_signalled = exception.startswith("ChildFailed") and re.search(_TORCHRUN_STOPPED, following)
    if was_signalled or re.search(_STOPPED, event[0]) or re.search(_STOPPED, exception):
        return Ending(position, None)
    if memory := next(iter(builtin_matches(_MEMORY, following)), None):
        is_named = re.search(_MEMORY, cause)
        return Ending(
            position, "ran out of memory", cause if is_named else line_around(text, event.start() + memory.start())
        )
    if re.search(_NCCL, event[0] + exception):
        return Ending(position, "hit an NCCL error", cause, may_be_secondary=True)
    if re.search(_KILLED, event[0]):
        return Ending(position, "was killed", cause, may_be_secondary=True)
    if exception:
        return Ending(position, f"raised {exception.rstrip('.: ')}", cause, bool(re.search(_LOST_PEER, exception)))
    if is_traceback:
        last_line = following.rstrip().rpartition("\n")[2].strip()
        return Ending(position, "ended in a traceback", masked(last_line)[:_CAUSE_CHARS])
    return Ending(position, f"crashed ({cause})", cause)


def _is_in_prose(lead: str, event: str) -> bool:
    """Whether an error is only quoted. `lead` is what stands before it in its line."""
    is_bare_phrase = event.lower() == "out of memory" and re.search(r"[a-z]", lead) and not re.search(_ERROR_LEAD, lead)
    return bool(is_bare_phrase or re.search(_QUOTED, lead))


@remembered
def _possible_events(outline: str) -> str:
    """Makes a pattern of the events that a line of this outline may hold. Empty for nearly all."""
    needed = _plain_texts_in(outline)
    possible = (one for one, own in alternatives(_EVENT).items() if own in needed) if needed else ()
    return "|".join(one for one in possible if re.search(r"\d", one) or re.search(one, outline))


def _events(log: LogText, start: int, stop: int) -> Iterator[tuple[Block, re.Match[str]]]:
    """Finds the events in a stretch of a log. Its text is put together only if a line may hold one."""
    block = None
    for position, line in log.lines_where(_possible_events, start, stop):
        block = block or log.stretches(start, stop)[0]
        pattern = re.compile(_possible_events(with_zeros(line)), re.MULTILINE)
        for event in pattern.finditer(block.text, position - start, position - start + len(line)):
            yield block, event


def _endings(log: LogText, start: int, stop: int, *, may_quote: bool = False) -> Iterator[Ending]:
    for span in ends_of(start, stop):
        for block, event in _events(log, *span):
            *earlier, lead = block.text[max(0, event.start() - 400) : event.start()].split("\n")
            if re.search(_SURVIVED, "".join(earlier[-1:]) + lead):
                continue
            if not (may_quote and _is_in_prose(lead, event[0])):
                yield _judged(block, event)


def ending_of(log: LogText, start: int, stop: int, *, may_quote: bool = False) -> Ending | None:
    """Finds the crash or the signal. The first decides, since errors that follow a signal are its effect."""
    return next(_endings(log, start, stop, may_quote=may_quote), None)


def _without_numbers(ending: Ending) -> str:
    return re.sub(r"0x[0-9a-f]+|\d+", "", ending.cause)


def ending_after_steps(log: LogText, first_step: int, last_step: int, stop: int) -> Ending | None:
    """Finds how an attempt ends, before the position `stop`. An error that it outlived between steps is no end."""
    first = ending_of(log, last_step, stop)
    if not first or not first.failure:
        return first
    outlived = {_without_numbers(one) for one in _endings(log, first_step, last_step) if one.failure}
    return next((one for one in _endings(log, last_step, stop) if _without_numbers(one) not in outlived), None)


def is_source_or_prose(log: LogText) -> bool:
    """Whether a file is source code or prose, which may quote a crash."""
    name = os.path.basename(uncompressed(log.path))
    if name.lower().endswith(_SOURCE_SUFFIXES) or re.match(_PROSE_NAMES, name):
        return True
    head = log.head(_TAIL_CHARS)
    is_script = "." not in name and re.match(_SOURCE_START, head[:4000])
    has_fences = "\n```" in head and not name.endswith((".log", ".out"))  # a model's samples in a log may have them
    return bool(is_script) or has_fences


def is_a_log(log: LogText) -> bool:
    """Whether a file is neither data, nor source code or prose. A `log.md` that is given by name is a log."""
    if starts_like_data(log.head(limits.DATA_SET_CHARS), log.path):
        return False
    is_markdown = log.path.endswith(".md") and not re.match(_PROSE_NAMES, os.path.basename(log.path))
    return (log.is_named and is_markdown) or not is_source_or_prose(log)


def is_code_or_guide(log: LogText) -> bool:
    """Whether a file may quote a result as an example. Other Markdown is where people keep their own.

    A notebook counts as code, since the cells of several experiments would be averaged as one run.
    """
    name = os.path.basename(uncompressed(log.path))
    is_code = name.lower().endswith(_SOURCE_SUFFIXES) and not name.lower().endswith(".md")
    return not log.is_named and (is_code or bool(re.match(_PROSE_NAMES, name)))


def ending_of_tail(log: LogText) -> Ending | None:
    """Finds how a file without steps ends."""
    return ending_of(log, max(0, log.size - _TAIL_CHARS), log.size, may_quote=True)


def has_nan_loss(line: str) -> bool:
    return "nan" in line.lower() and bool(re.search(_NAN_LOSS, line))
