import re

import click
import pytest
from helpers import cli

from benchlog.cli import cli as commands

READING_LOGS = sorted(set(commands.commands) - {"extract", "formats"})


def groups(command):
    """The flags under each heading."""
    blocks = re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", cli(command, "--help").stdout)
    return {title: re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text) for title, text in blocks}


@pytest.mark.parametrize("command", READING_LOGS)
def test_every_option_stands_once_in_a_short_group(command):
    listed = groups(command).values()
    flags = [param.opts[-1] for param in commands.commands[command].params if isinstance(param, click.Option)]
    assert sorted(flag for own in listed for flag in own) == sorted([*flags, "--help"])
    assert max(map(len, listed)) < 10


@pytest.mark.parametrize(
    ("command", "first"),
    [("speedup", ["--baseline", "--metric"]), ("compare", ["--metric", "--threshold"]), ("diff", ["--all"])],
)
def test_a_commands_own_options_come_first(command, first):
    assert next(iter(groups(command).values())) == first
