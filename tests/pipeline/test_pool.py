import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from dask.distributed import Client, LocalCluster
from helpers import FIXTURES, MAIN, cli, python, write

import benchlog


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_same_bytes_from_a_pool(method):
    script = write("go.py", f"import multiprocessing as m\nm.set_start_method({method!r}, force=True)\n{MAIN}")
    assert python(script, "parse", FIXTURES, "--jobs", 3).stdout == cli("parse", FIXTURES, "--jobs", 1).stdout


def test_a_worker_that_dies():
    script = write("go.py", f"import os, benchlog.pipeline.job as job\njob.read_files = lambda *_: os._exit(9)\n{MAIN}")
    done = python(script, "parse", FIXTURES, "--jobs", 2)
    assert (done.returncode, done.stderr) == (2, "Error: a worker died, perhaps for want of memory. Try --jobs 1.\n")


def test_any_executor():
    expected = benchlog.parse(FIXTURES).to_dict()
    with ThreadPoolExecutor(2) as threads:
        assert benchlog.parse(FIXTURES, executor=threads).to_dict() == expected
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert benchlog.parse(FIXTURES, executor=client.get_executor(pure=False)).to_dict() == expected


WHILE_READING = "job.read_files = lambda *_: (os.killpg(0, 2), time.sleep(9))"
# Only the first worker sends it. A second Ctrl-C may cut the pool's shutdown short, and Python then prints a traceback.
WHILE_A_WORKER_STARTS = """forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1), after_in_child=lambda: forks or os.killpg(0, 2))"""


# The parent hears it first, and the workers die just before it shuts the pool down.
BEFORE_THE_WORKERS_DIE = """import benchlog.pipeline.pool as pool
from concurrent.futures import ProcessPoolExecutor
pool._TASK_BYTES = 1
shutdown = ProcessPoolExecutor.shutdown
ProcessPoolExecutor.shutdown = lambda *args, **options: (time.sleep(1), shutdown(*args, **options))
first = open("first", "w").name
def read_files(*_):
    time.sleep(0.3)
    with contextlib.suppress(FileNotFoundError):
        os.remove(first)
        os.kill(os.getppid(), 2)
    time.sleep(0.2)
    os.kill(os.getpid(), 2)
job.read_files = read_files"""
# A worker that died here would leave the parent waiting for the rest of the message.
WHILE_A_WORKER_ANSWERS = """from multiprocessing.connection import Connection
parent, send, first = os.getpid(), Connection._send, open("first", "w").name
def send_in_halves(self, message):
    send(self, message[:10])
    with contextlib.suppress(FileNotFoundError):
        if os.getpid() != parent:
            os.remove(first)
            os.killpg(0, 2)
    send(self, message[10:])
Connection._send = send_in_halves"""


@pytest.mark.parametrize(
    ("jobs", "interrupt"),
    [
        pytest.param(1, WHILE_READING, id="without a pool"),
        pytest.param(2, WHILE_READING, id="while the workers read"),
        pytest.param(2, WHILE_A_WORKER_STARTS, id="while a worker starts"),
        pytest.param(2, BEFORE_THE_WORKERS_DIE, id="before the workers die"),
        pytest.param(2, WHILE_A_WORKER_ANSWERS, id="while a worker answers"),
    ],
)
def test_ctrl_c(jobs, interrupt):
    script = write("go.py", f"import contextlib, os, time, benchlog.pipeline.job as job\n{interrupt}\n{MAIN}")
    listening = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    done = python(script, "parse", FIXTURES, "--jobs", jobs, "-o", "out.json", **listening)
    assert (done.returncode, done.stderr, os.listdir()) == (130, "", ["go.py"])


def test_no_worker_outlives_a_sigterm():
    hang = "lambda *_: (os.kill(os.getppid(), 15), time.sleep(600))"
    script = write("go.py", f"import os, time, benchlog.pipeline.job as job\njob.read_files = {hang}\n{MAIN}")
    # The workers hold the pipes, so this returns only once they are gone.
    assert python(script, "parse", FIXTURES, "--jobs", 2).returncode == -signal.SIGTERM
