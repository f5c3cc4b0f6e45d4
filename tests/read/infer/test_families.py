import pytest
from helpers import write

from benchlog.read.infer.families import Sample
from benchlog.read.text.log import LogText


def companions(every, count=20):
    """Of a step's line, where a line with a time follows each so many."""
    text = "".join(f"step {step}\n" + "train loss 0.5 time 1.5\n" * (step % every < 1) for step in range(count))
    path = str(write("a.log", text))
    log = LogText(path, path)
    list(log.blocks())
    sample = Sample(log)
    return [companion.family.line for companion in sample.companions(sample.leads("step")[0], "step")]


@pytest.mark.parametrize(("every", "expected"), [(1, ["train loss 0.5 time 1.5"]), (2, [])])
def test_a_companion_comes_with_most_steps(every, expected):
    assert companions(every) == expected
