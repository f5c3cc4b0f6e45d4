"""What a log states wins over its name, and a log with several runs gives the figure of each."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest
from helpers import EXAMPLES, OOM, codes
from pytest import approx

import benchlog
from benchlog import units
from simulator import statements
from simulator.job import random_job
from simulator.printing import Line
from simulator.writers import STATED, WRITERS

SEEDS = range(EXAMPLES // 20)
IN_A_SWEEP = [name for name, writer in WRITERS.items() if writer.is_log and writer.format in ("lines", "bar", "keras")]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", STATED)
def test_a_name_that_the_log_contradicts_changes_no_figure(name, seed):
    writer = WRITERS[name]
    job = writer.fitted(random_job(f"{name} {seed}"))
    for number, file_name in enumerate(statements.names(job)):
        replace(writer.printout(job), name=file_name).save(number)
        (run,) = benchlog.parse(str(number)).runs
        assert run.figure("sustained") == approx(job.true_rate(units.kind(run.unit)), rel=0.02), file_name
        assert codes(run) <= ({"label-conflict"} if number else set()), file_name


def sweep(writer, jobs, crashes):
    """Prints the jobs one after another into one file. One of them dies before its first step."""
    lines, start = [], jobs[0].start
    for job in jobs:
        own = writer.printout(replace(job, start=start)).lines
        lines += [Line(start, statements.header(job)), *([Line(start, OOM)] if job is crashes else own)]
        start = lines[-1].now + timedelta(seconds=30)
    return replace(writer.printout(jobs[0]), name="sweep.log", lines=lines)


@pytest.mark.parametrize("name", [name for name in IN_A_SWEEP if name not in STATED])
def test_each_run_of_a_sweep_has_its_own_size_figure_and_fate(name):
    writer, choose = WRITERS[name], random.Random(name)
    job = replace(writer.fitted(random_job(name)), accumulation=1)
    jobs = [
        replace(job, gpus=gpus, step_s=job.step_s * choose.uniform(1, 1.5)) for gpus in choose.sample([1, 2, 4, 8], 4)
    ]
    crashes = choose.choice(jobs)
    sweep(writer, jobs, crashes).save("logs")
    runs = benchlog.parse("logs").runs
    assert sorted(run.labels["gpus"] for run in runs) == [1, 2, 4, 8]
    for job in jobs:
        (run,) = [run for run in runs if run.labels["gpus"] == job.gpus]
        doubts = {"unconfirmed"} if run.measured_by == "rate" else set()  # of whose rate it is
        assert (run.status, codes(run) - doubts) == (("failed", {"failed"}) if job is crashes else ("ok", set())), job
        assert job is crashes or run.figure("sustained") == approx(job.true_rate(units.kind(run.unit)), rel=0.02), job
