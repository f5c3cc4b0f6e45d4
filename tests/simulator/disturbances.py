"""What life does to a log. Each takes a printout and a seeded `Random`, and returns a printout."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta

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
    "am and pm": "{now:%m/%d/%Y %I:%M:%S %p}",
}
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
        return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";") if printout.name.endswith(".csv") else text)

    return replace(printout, lines=[replace(line, text=with_commas(line.text)) for line in printout.lines])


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
}
OF_LOGS = {"prefixes": prefixes, "chatter": chatter, "interleaving": interleaving}
OF_ANY_FILE = {"decimal comma": decimal_comma, "cut": cut, "windows": windows}
DISTURBANCES = OF_STAMPS | OF_LOGS | OF_ANY_FILE
HARMLESS = DISTURBANCES.keys() - {"summer time begins", "summer time ends", "interleaving", "decimal comma", "cut"}
"""Those that lose nothing, so that the figure must be right with no warning."""
