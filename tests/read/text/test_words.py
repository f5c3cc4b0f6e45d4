import re

import pytest
from helpers import codes, one_run
from pytest import approx

from benchlog.read.text.words import EVALUATION, OTHER_WORK, speaks_of

HOSTS = ["testbed01", "eval-cluster-3", "gpu-test-2", "checkpoint-node1", "upload7x"]
PREFIXES = ["{stamp} {host} INFO", "{host}: {stamp}", "{stamp} {host} python[7]:", "{stamp} INFO [{host}]"]


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_hosts_name_neither_hides_the_training_nor_its_pauses(host, prefix):
    def line(seconds, text):
        return f"{prefix.format(stamp=f'10:{seconds // 60:02}:{seconds % 60:02}.125', host=host)} {text}\n"

    lines = [line(5 * n + 100 * (n > 20), f"step {10 * n} loss 1.5") for n in range(1, 41)]
    lines.insert(20, line(200, "validation done"))
    run = one_run(lines)
    assert (run.latency_ms["mean"], run.window.records, codes(run)) == (approx(500), 38, set())


@pytest.mark.parametrize(
    ("line", "evaluates"),
    [
        pytest.param("10:00:00 testbed INFO step 5", False, id="a host without a digit"),
        pytest.param("test01: step 5", False, id="a host as pdsh prints it"),
        pytest.param("/home/me/eval.py:12 step 5", False, id="a source file"),
        pytest.param("latest value 5", False, id="inside other words"),
        pytest.param("10:00:00 - eval - INFO - step 5", True, id="a logger"),
        pytest.param("10:00:00 d2.evaluation.evaluator INFO: done", True, id="a logger with dots"),
        pytest.param("lib/eval.py:12: UserWarning: slow", True, id="the file of a warning"),
        pytest.param("10:00:00 val2017 loss 0.5", True, id="a data set"),
        pytest.param("test-top1 0.91 loss 0.5", True, id="a figure's name"),
        pytest.param("10:00:00 testbed01 INFO Validation loss 0.5", True, id="behind a host"),
    ],
)
def test_only_the_message_evaluates(line, evaluates):
    assert speaks_of(EVALUATION, line) == evaluates


@pytest.mark.parametrize("text", ["Map", "Tokenizing train set", "LR SEARCH", "Computing norms", "processed 100"])
def test_other_work(text):
    assert re.search(OTHER_WORK, text)


@pytest.mark.parametrize(
    "text", ["research", "tokens/s 900", "compute time 0.1", "reader_cost 1", "map: 0.4", "offload"]
)
def test_no_other_work(text):
    assert not re.search(OTHER_WORK, text)


def test_a_bar_behind_a_hosts_name_trains():
    draw = "testbed01: Training research model: 9%|#| {0}/600 [00:{1:02}<00:00,  2.00it/s, loss=1.5]\n"
    assert one_run(draw.format(2 * n, n) for n in range(1, 60)).throughput["sustained"] == approx(2)
