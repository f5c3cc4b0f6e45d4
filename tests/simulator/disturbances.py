"""What life does to a log. Each takes a printout and a seeded `Random`, and returns a printout."""

import random
import re
from dataclasses import replace
from datetime import datetime, time, timedelta, timezone

from helpers import CRASH

from simulator.printing import STAMP, Line

SPELLINGS = {
    "iso with a zone": "{now:%Y-%m-%dT%H:%M:%S.%f}+01:00",
    "whole seconds": "{now:%Y/%m/%d %H:%M:%S}",
    "time of day": "{now:%H:%M:%S}",
    "month first": "{now:%m/%d/%Y %H:%M:%S}",
    "day first": "{now:%d.%m.%Y %H:%M:%S}",
    "no year": "{now:%m/%d %H:%M:%S}",
    "glog": "I{now:%m%d %H:%M:%S.%f}",
    "ctime": "{now:%a %b %d %H:%M:%S %Y}",
    "unix time": "{unix:.3f}",
    "day first with slashes": "{now:%d/%m/%Y %H:%M:%S}",
    "unix time in ms": "{unix_ms}",
    "unix time in ns": "{unix_ms}000000",
    "am and pm": "{now:%m/%d/%Y %I:%M:%S %p}",
}
WITHOUT_SECONDS = "{now:%d/%m/%Y %H:%M}"
KEY = "hunter2"
PREFIXES = ["[default{rank}]:", "{rank}: ", "[1,{rank}]<stdout>:", "worker-{rank}-1  | ", "(Worker pid=41{rank}) "]
CHATTER = [
    "node1:4711:4712 [0] NCCL INFO Channel 03/0 : 2[3000] -> 3[4000] via P2P/IPC",
    "UserWarning: TypedStorage is deprecated (line 17)",
    "wandb: 12.5 MB of 40.0 MB uploaded",
]


def has_stamps(printout):
    return any(STAMP in line.text for line in printout.lines if line.is_step)


def _middle(printout, choose):
    return choose.randrange(len(printout.lines) * 2 // 5, len(printout.lines) * 3 // 5 + 1)


def _shifted(lines, shift):
    return [replace(line, now=line.now + shift) for line in lines]


def _passing(printout, choose, hour):
    """The same job, started so that it passes this hour on the way."""
    now = printout.lines[_middle(printout, choose)].now
    return replace(printout, lines=_shifted(printout.lines, datetime.combine(now.date(), time(hour)) - now))


def spelled(name, hour):
    return lambda printout, choose: replace(_passing(printout, choose, hour), spelling=SPELLINGS[name])


def clocks_change(hours):
    def disturb(printout, choose):
        at = _middle(printout, choose)
        return replace(printout, lines=printout.lines[:at] + _shifted(printout.lines[at:], timedelta(hours=hours)))

    return disturb


def summer_time_with_offsets(printout, choose):
    changed, at = clocks_change(1)(printout, random.Random(0)), _middle(printout, random.Random(0))
    zones = [timezone(timedelta(hours=1 + (index >= at))) for index in range(len(changed.lines))]
    lines = [replace(line, now=line.now.replace(tzinfo=zone)) for line, zone in zip(changed.lines, zones, strict=True)]
    return replace(printout, lines=lines, spelling="{now:%Y-%m-%dT%H:%M:%S.%f%z}")


def without_seconds(printout, choose):
    return replace(_passing(printout, choose, 0), spelling=WITHOUT_SECONDS)


def shipper(printout, choose):
    """A log shipper gets all the lines at once, and stamps each."""

    def edit(text):
        return "".join(f"2025-03-05T11:00:00.{n:07}Z {line}\n" for n, line in enumerate(text.splitlines()))

    return replace(printout, edit=edit)


def blocks(printout, choose):
    """A second rank prints the same lines, and each writes when its buffer is full."""
    first = next(index for index, line in enumerate(printout.lines) if line.is_step)
    lines, size = printout.lines[:first], choose.randrange(4, 9)
    for start in range(first, len(printout.lines), size):
        lines += printout.lines[start : start + size] * 2
    return replace(printout, lines=lines)


def keys(printout, choose):
    """The job echoes its command, and crashes with it."""
    command = f"train.py --steps 100 --lr 0.1 --hf_token {KEY}"
    lines = [replace(line, text=f"{line.text} api_key={KEY}") if line.is_step else line for line in printout.lines]
    crash = Line(lines[-1].now, CRASH.replace("bad shape", command))
    return replace(printout, lines=[Line(lines[0].now, command), *lines[: len(lines) * 3 // 4], crash])


def prefixes(printout, choose):
    return replace(printout, prefix=choose.choice(PREFIXES))


def chatter(printout, choose):
    """Other processes print between the lines."""
    lines = list(printout.lines)
    for _ in range(20):
        at = choose.randrange(len(lines))
        lines.insert(at, Line(lines[at].now, choose.choice(CHATTER)))
    return replace(printout, lines=lines)


def interleaving(printout, choose):
    """Other processes print into the middle of a few lines."""

    def edit(text):
        for _ in range(3):
            at = choose.randrange(len(text) // 4, len(text))
            text = f"{text[:at]}{choose.choice(CHATTER)}\n{text[at:]}"
        return text

    return replace(printout, edit=edit)


def decimal_comma(printout, choose):
    """As a program prints under a German locale, or a spreadsheet saves there."""

    def with_commas(text):
        text = text.replace(",", ";") if printout.name.endswith(".csv") else text
        return re.sub(r"(?<=\d)(?<!:\d\d:\d\d)[.,](?=\d)", lambda mark: "," if mark[0] == "." else ".", text)

    return replace(printout, lines=[replace(line, text=with_commas(line.text)) for line in printout.lines])


def spaced_thousands(printout, choose):
    def spaced(line):
        return replace(line, text=re.sub(r"(?<=\d),(?=\d{3}\b)", " ", line.text)) if line.is_step else line

    return replace(printout, lines=list(map(spaced, printout.lines)))


def spreadsheet(printout, choose):
    """A title, capitals, an empty column, and no final newline."""

    def edit(text):
        header, *rows = text.splitlines()
        return ",\r\n".join(["Results,,,", header.upper(), *rows])

    return replace(printout, edit=edit)


def a_column_more(printout, choose):
    """A later version of the program appends its rows, with one more cell in the middle."""
    at = _middle(printout, choose)
    later = [replace(line, text=line.text.replace(",", ",7,", 1)) for line in printout.lines[at:]]
    return replace(printout, lines=printout.lines[:at] + later)


def cut(printout, choose):
    """The file was copied while it was being written."""
    return replace(printout, edit=lambda text: text[: choose.randrange(len(text) // 2, len(text))])


def windows(printout, choose):
    return replace(printout, edit=lambda text: "\ufeff" + text.replace("\n", "\r\n"))


OF_STAMPS = {
    **{name: spelled(name, hour=13) for name in SPELLINGS},
    **{f"{name} at midnight": spelled(name, hour=0) for name in SPELLINGS},
    "summer time begins": clocks_change(1),
    "summer time ends": clocks_change(-1),
    "summer time with offsets": summer_time_with_offsets,
    "without seconds": without_seconds,
}
OF_LOGS = {"prefixes": prefixes, "chatter": chatter, "interleaving": interleaving, "blocks": blocks, "keys": keys}
OF_STAMPED_LOGS = {"shipper": shipper}
OF_INFERRED_LINES = {"spaced thousands": spaced_thousands}
OF_CSV = {"spreadsheet": spreadsheet, "a column more": a_column_more}
OF_ANY_FILE = {"decimal comma": decimal_comma, "cut": cut, "windows": windows}
DISTURBANCES = OF_STAMPS | OF_LOGS | OF_STAMPED_LOGS | OF_INFERRED_LINES | OF_CSV | OF_ANY_FILE
_LOSING = {"summer time begins", "summer time ends", "without seconds", "interleaving", "cut", "keys", "a column more"}
HARMLESS = DISTURBANCES.keys() - _LOSING
"""Those that lose nothing, so that the figure must be right with no warning."""
