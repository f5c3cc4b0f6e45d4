"""Whatever crashes in a study, no speedup and no verdict is wrong without a warning."""

import random
from dataclasses import replace

import pytest
from helpers import EXAMPLES, OOM, codes
from pytest import approx

import benchlog
from simulator.job import random_job
from simulator.printing import Line
from simulator.writers import WRITERS

SEEDS = range(EXAMPLES // 10)
WRITER = WRITERS["megatron"]


def save(job, folder, *, crashes):
    """A run that crashes does so in its slow first steps."""
    printout = WRITER.printout(replace(job, warmup_steps=job.log_every))
    if crashes:
        printout = replace(printout, lines=[*printout.lines[:2], Line(job.start, OOM)])
    printout.save(folder)
    return folder


@pytest.mark.parametrize("seed", SEEDS)
def test_crashed_nights_neither_hide_a_loss_nor_move_it(seed):
    choose, job = random.Random(seed), random_job(seed)
    loss_at, crashed = choose.randrange(5, 11), {1, *choose.sample(range(2, 12), 2)} - {4}
    slower = replace(job, step_s=1.12 * job.step_s)
    paths = [save(slower if night >= loss_at else job, f"n{night}", crashes=night in crashed) for night in range(1, 13)]
    limit = 0.95 * job.true_rate("samples/s")
    (row,) = benchlog.trend(
        sorted(paths), where=choose.choice([[], [f"throughput<{limit}"], [f"throughput>{limit}"]])
    ).trends
    first_seen = min(set(range(loss_at, 13)) - crashed)
    assert (row.verdict, row.change, row.loss.point) == ("regressed", approx(1 / 1.12 - 1, abs=0.01), f"n{first_seen}")
    assert {night for night, value in enumerate(row.values, 1) if value is None} == crashed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_speedup_is_right_or_warned_of(seed):
    choose, job = random.Random(seed), random_job(seed)
    crashed = set(choose.sample([1, 2, 4, 8], choose.randrange(3)))
    for gpus in (1, 2, 4, 8):
        save(replace(job, gpus=gpus), f"logs/{gpus}gpu", crashes=gpus in crashed)
    for config in benchlog.parse(baseline="auto").configs:
        is_doubtful = bool(crashed & {1, config.labels["gpus"]})
        assert bool(codes(config)) == is_doubtful
        assert is_doubtful or config.speedup == approx(config.labels["gpus"], rel=0.02)
