import os
import pty
import subprocess
import sys

import click
import pytest
from helpers import FIXTURES, MAIN, arcface_run, cli, error_of, python, steady, write

import benchlog
from benchlog.cli import cli as commands

HEAVY = {"pandas", "scipy", "matplotlib", "jinja2", "torch", "tensorboardX", "regex", "xopen", "multiprocessing"}


def imported(*args):
    lines = python("-X", "importtime", *args).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize(
    ("args", "needed", "absent"),
    [
        (["-m", "benchlog", "--help"], "click", {"numpy", "rich"}),
        (["-m", "benchlog", "table", "--help"], "click", {"numpy", "rich"}),
        (["-m", "benchlog", "parse", FIXTURES], "numpy", {"rich"}),
        (["-m", "benchlog", "table", FIXTURES, "--pivot", "topology"], "rich", {"rich.text", "rich.console"}),
        (["-m", "benchlog", "speedup", FIXTURES, "--format", "json"], "numpy", {"rich"}),
        (["-m", "benchlog", "compare", FIXTURES, FIXTURES, "--format", "json"], "numpy", {"rich"}),
        (["-c", "import benchlog.record"], "numpy", {"click", "rich"}),
    ],
)
def test_what_is_imported(args, needed, absent):
    modules = imported(*args)
    assert needed in modules
    assert modules & (HEAVY | absent) == set()


def test_an_event_file_is_read_without_its_writers_library():
    from tensorboardX import SummaryWriter

    with SummaryWriter("logs") as writer:
        for step in range(12):
            writer.add_scalar("loss", 0, step, 1.7e9 + step / 4)
    assert imported("-m", "benchlog", "parse", "logs") & HEAVY == set()
    (run,) = benchlog.parse("logs").runs
    assert (run.figure("sustained"), run.metrics["loss"]) == (4, 0)


def test_a_closed_pipe():
    arcface_run(steady())
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "benchlog", "table"], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_terminal_gets_a_table_and_a_progress_bar():
    script = write("go.py", f"import benchlog.cli.session as c\nc.POOL_PAYS_BYTES = 0\n{MAIN}")
    arcface_run(steady())
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([sys.executable, script, "parse"], stdout=theirs, stderr=theirs, env=environment, check=True)
    screen = os.read(ours, 1 << 16).decode()
    assert all(words in screen for words in ("Reading logs", "sustained"))
    assert python(script, "parse").stderr == ""


@pytest.mark.parametrize(
    ("variables", "is_styled"),
    [({"TERM": "xterm"}, True), ({"TERM": "xterm", "NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_a_terminal_gets_styles_unless_it_wants_none(variables, is_styled):
    arcface_run(steady())
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": ""} | variables
    subprocess.run([sys.executable, "-m", "benchlog", "table"], stdout=theirs, env=environment, check=True)
    screen = os.read(ours, 1 << 16).decode().replace("\r\n", "\n")
    assert ("\x1b[2m" in screen) == is_styled
    assert click.unstyle(screen) == cli("table").stdout


def test_strict():
    assert "1n8g" in cli("table", FIXTURES, "--strict", status=1).stdout
    cli("table", FIXTURES, "--strict", "--where", "topology=1n1g")


@pytest.mark.parametrize("command", ["", *commands.commands])
def test_help_has_an_example(command):
    assert f"benchlog {command}" in cli(*command.split(), "--help").stdout.partition("Example:")[2]


def test_version_and_completion():
    assert benchlog.__version__ in python("-m", "benchlog", "--version").stdout
    words = {"_BENCHLOG_COMPLETE": "bash_complete", "COMP_WORDS": "benchlog table --stat tr", "COMP_CWORD": "3"}
    assert python("-m", "benchlog", env=os.environ | words).stdout.strip() == "plain,trimmed"


def in_a_shell(command):
    command = command.replace("benchlog", f"{sys.executable} -m benchlog")
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, timeout=120, check=False)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("benchlog table logs >&-", 2),
        ("benchlog table logs >/dev/full", 2),
        ("benchlog table logs 2>/dev/full", 0),
        ("benchlog table typo 2>/dev/full", 2),
        ("benchlog table --typo 2>/dev/full", 2),
        ("mkdir gone; cd gone; rmdir ../gone; benchlog table ../logs", 2),
    ],
)
def test_status_1_is_only_for_the_gate(command, status):
    arcface_run(steady())
    write("logs/other.log", "no steps\n")
    done = in_a_shell(command)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)


@pytest.mark.parametrize(
    "where", ["benchlog.read.readers.base.last_attempt", "benchlog.analyze.configs.rows.configs_of"]
)
def test_a_bug_does_not_pass_as_a_bad_file(where, monkeypatch):
    monkeypatch.setattr(where, lambda *_, **__: {}["step"])
    assert "a bug in benchlog" in error_of("table", FIXTURES, "--jobs", 1)


def test_help_groups_the_commands_by_their_question():
    groups = [group.splitlines() for group in cli("--help").stdout.split("\n\n")[-7:]]
    listed = {question: [line.split()[0] for line in lines] for question, *lines in groups}
    assert [listed[question] for question in list(listed)[1:5]] == [
        ["speedup"],
        ["compare", "trend"],
        ["diff"],
        ["outliers"],
    ]
    assert list(listed)[1:5] == ["How does it scale?", "Did it regress?", "Why is it slower?", "Which node is slow?"]
    assert listed["Other commands:"][-1] == "extract"
