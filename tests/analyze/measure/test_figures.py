import numpy as np
from helpers import codes, megatron, one_run
from pytest import approx


def test_the_first_step_the_loss_and_the_memory():
    run = one_run(megatron(np.array([60000] + [1000] * 39)), "a.log")
    assert (run.metrics, codes(run)) == ({"first_step_s": approx(60, rel=0.01), "loss": 2.5}, set())
