"""benchlog as a process: imports, workers, signals, pipes and output files."""

import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from dask.distributed import Client, LocalCluster
from helpers import FIXTURES, arcface_run, cli, error_of, python, steady, write

import benchlog
from benchlog.cli import cli as commands

HEAVY = {"pandas", "scipy", "matplotlib", "jinja2", "torch", "regex", "xopen", "multiprocessing"}
MAIN = "from benchlog.__main__ import main\nif __name__ == '__main__':\n    main()"


def imported(*args):
    lines = python("-X", "importtime", *args).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize(
    ("args", "needed", "absent"),
    [
        (["-m", "benchlog", "--help"], "click", {"numpy", "rich"}),
        (["-m", "benchlog", "table", "--help"], "click", {"numpy", "rich"}),
        (["-m", "benchlog", "parse", FIXTURES], "numpy", {"rich"}),
        (["-m", "benchlog", "table", FIXTURES, "--pivot", "topology"], "rich", set()),
        (["-c", "import benchlog.record"], "numpy", {"click", "rich"}),
    ],
)
def test_what_is_imported(args, needed, absent):
    modules = imported(*args)
    assert needed in modules
    assert modules & (HEAVY | absent) == set()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_same_bytes_from_a_pool(method):
    script = write("go.py", f"import multiprocessing as m\nm.set_start_method({method!r}, force=True)\n{MAIN}")
    assert python(script, "parse", FIXTURES, "--jobs", 3).stdout == cli("parse", FIXTURES, "--jobs", 1).stdout


def test_a_worker_that_dies():
    script = write("go.py", f"import os, benchlog.pipeline.job as job\njob.read_file = lambda *_: os._exit(9)\n{MAIN}")
    done = python(script, "parse", FIXTURES, "--jobs", 2)
    assert (done.returncode, done.stderr) == (2, "Error: a worker died, perhaps for want of memory. Try --jobs 1.\n")


def test_any_executor():
    expected = benchlog.parse(FIXTURES).to_dict()
    with ThreadPoolExecutor(2) as threads:
        assert benchlog.parse(FIXTURES, executor=threads).to_dict() == expected
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert benchlog.parse(FIXTURES, executor=client.get_executor(pure=False)).to_dict() == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c(jobs):
    interrupt = "lambda *_: (os.killpg(0, 2), time.sleep(9))"
    script = write("go.py", f"import os, time, benchlog.pipeline.job as job\njob.read_file = {interrupt}\n{MAIN}")
    listening = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    done = python(script, "parse", FIXTURES, "--jobs", jobs, "-o", "out.json", **listening)
    assert (done.returncode, done.stderr, os.listdir()) == (130, "", ["go.py"])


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


def test_output_files():
    log = arcface_run(steady())
    cli("table", "-o", "out/a.md")
    before = Path("out/a.md").read_text()
    assert "| topology" in before
    assert "typo does not exist" in error_of("table", "typo", "-o", "out/a.md")
    assert "cannot write" in error_of("table", "-o", "out/a.md/b")
    assert "one of the inputs" in error_of("table", "-o", log)
    assert (os.listdir("out"), Path("out/a.md").read_text()) == (["a.md"], before)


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


def test_no_worker_outlives_a_sigterm():
    hang = "lambda *_: (os.kill(os.getppid(), 15), time.sleep(600))"
    script = write("go.py", f"import os, time, benchlog.pipeline.job as job\njob.read_file = {hang}\n{MAIN}")
    # The workers hold the pipes, so this returns only once they are gone.
    assert python(script, "parse", FIXTURES, "--jobs", 2).returncode == -signal.SIGTERM


@pytest.mark.parametrize("where", ["benchlog.read.readers.base.last_attempt", "benchlog.pipeline.gather.configs_of"])
def test_a_bug_does_not_pass_as_a_bad_file(where, monkeypatch):
    monkeypatch.setattr(where, lambda *_, **__: {}["step"])
    assert "a bug in benchlog" in error_of("table", FIXTURES, "--jobs", 1)


@pytest.mark.parametrize(
    "row", [b'{"text": "a b c"}\n', b"1,2.5,3\n", bytes(range(1, 32))], ids=["json", "csv", "binary"]
)
def test_a_data_set_is_told_by_its_start(row):
    arcface_run(steady())
    write("logs/data", row * (1_000_000 // len(row)) + b"\nips: 5 images/s\n")
    assert [entry.reason for entry in benchlog.parse().skipped] == ["a data set, by its start"]


def test_saved_results_over_the_limit_are_refused_unread():
    with open("big.json", "wb") as file:
        file.write(b'{"schema_version": 1,')
        file.truncate((1 << 30) + 1)
    assert "over the limit of 1 GB" in error_of("table", "big.json")
