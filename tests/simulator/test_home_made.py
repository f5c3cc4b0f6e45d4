"""Whatever else a home-made step line holds, its figure is right or refused. No warning excuses a wrong one."""

import pytest
from helpers import EXAMPLES, one_run
from pytest import approx

import benchlog
from benchlog import units
from simulator.home_made import home_made_log
from simulator.job import random_job

LINES_A_CASE = 50
LEAST_SHARE_READ = 0.75
"""Refusing everything would be no success. About a tenth of the lines have rivals that nothing decides."""


@pytest.mark.parametrize("case", range(EXAMPLES // 6))
def test_the_figure_is_right_or_refused(case):
    read = 0
    for job in map(random_job, range(case * LINES_A_CASE, (case + 1) * LINES_A_CASE)):
        text = home_made_log(job)
        try:
            run = one_run(text, "train.log")
        except benchlog.BenchlogError:
            continue
        read += 1
        line = text.splitlines()[-1]
        assert run.figure("sustained") == approx(job.true_rate(units.kind(run.unit)), rel=0.03), line
        assert run.latency_ms["mean"] in (None, approx(1000 * job.step_s, rel=0.03)), line
    assert read >= LEAST_SHARE_READ * LINES_A_CASE
