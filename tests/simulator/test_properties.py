"""Undisturbed, the figure is right and has no warning. Disturbed, it is right, or warned of, or refused."""

import random
from dataclasses import replace

import pytest
from helpers import EXAMPLES, cli, codes
from pytest import approx

import benchlog
from benchlog import units
from benchlog.formats.registry import Formats
from benchlog.settings import Settings
from simulator import disturbances
from simulator.job import random_job
from simulator.printing import EventWriter
from simulator.writers import OF_EPOCHS, RESULTS, WRITERS

JOBS_A_CASE = EXAMPLES // 30
TOLERANCE = 0.02
WIDE_TOLERANCE = 0.05
OF_UNKNOWN_SCOPE = ("rate", "running rate", "rate of a micro-batch", "two rates")
"""Where each rank prints such a rate, nothing shows that it is the job's."""
FEATURES = {
    "plain": lambda job: job,
    "pauses": lambda job: replace(job, pauses=True),
    "ranks": lambda job: replace(job, gpus=max(job.gpus, 2), ranks=2),
    "restart": lambda job: replace(job, restarts=True),
}


def features_of(name):
    if name in RESULTS:
        return ["plain"]
    writer = WRITERS[name]
    possible = {"ranks": writer.is_log and writer.has_ranks, "pauses": name not in OF_EPOCHS}  # an epoch holds them
    return [feature for feature in FEATURES if possible.get(feature, True)]


def disturbances_of(name):
    writer = WRITERS[name]
    if isinstance(writer, EventWriter):
        return []
    names = list(disturbances.OF_ANY_FILE)
    if ".json" in writer.name:
        names.remove("decimal comma")
    if writer.is_log:
        names += disturbances.OF_LOGS
    if writer.is_log and ("bar" in writer.format or not writer.has_ranks):  # a bar goes to stderr, which has no buffer
        names.remove("blocks")
    if disturbances.has_stamps(writer.printout(random_job(0))):
        names += disturbances.OF_STAMPS
        names += disturbances.OF_STAMPED_LOGS if writer.is_log else []
    if writer.format == "lines":
        names += disturbances.OF_INFERRED_LINES
    if writer.name.endswith(".csv"):
        names += disturbances.OF_CSV
    return names


def cases(variations_of):
    for name in WRITERS:
        for variation in variations_of(name):
            yield pytest.param(name, variation, id=f"{name}, {variation}")


def jobs(name, variation):
    return [WRITERS[name].fitted(random_job(f"{name} {variation} {number}")) for number in range(JOBS_A_CASE)]


def figure_and_truth(run, job):
    if "time_to_train_min" in run.metrics:
        return run.metrics["time_to_train_min"], job.steps * job.step_s / 60
    if run.format == "vllm-latency":
        return run.latency_ms["mean"], 1000 * job.step_s
    return run.figure("sustained"), job.true_rate(units.kind(run.unit))


def test_every_format_has_a_writer():
    """Collectives have no steps, and their writer is in `collectives.py`."""
    of_jobs = {one.name for one in Formats(Settings()) if one.kind != "collective"}
    assert {writer.format for writer in WRITERS.values()} == of_jobs


@pytest.mark.parametrize(("name", "feature"), list(cases(features_of)))
def test_undisturbed_the_figure_is_right_and_has_no_warning(name, feature):
    writer = WRITERS[name]
    for number, job in enumerate(map(FEATURES[feature], jobs(name, feature))):
        writer.printout(job).save(number)
        (run,) = benchlog.parse(str(number)).runs
        figure, truth = figure_and_truth(run, job)
        assert (run.format, units.kind(run.unit), run.status) == (writer.format, writer.unit, "ok"), job
        assert figure == approx(truth, rel=TOLERANCE), job
        assert run.latency_ms["mean"] in (None, approx(1000 * job.record_s(run.unit), rel=TOLERANCE)), job
        has_a_rate_for_each_rank = job.ranks > 1 and name in OF_UNKNOWN_SCOPE
        assert codes(run) == (
            {"restart"} if job.restarts else {"unconfirmed"} if has_a_rate_for_each_rank else set()
        ), job


@pytest.mark.parametrize(("name", "disturbance"), list(cases(disturbances_of)))
def test_disturbed_the_figure_is_right_or_warned_of_or_refused(name, disturbance):
    disturb = disturbances.DISTURBANCES[disturbance]
    for number, job in enumerate(jobs(name, disturbance)):
        printout = disturb(WRITERS[name].printout(job), random.Random(job.seed))
        printout.save(number)
        try:
            (run,) = benchlog.parse(str(number)).runs
        except benchlog.BenchlogError as refusal:
            assert f"{printout.name}: " in str(refusal)  # noqa: PT017
            assert disturbance not in disturbances.HARMLESS, job
            continue
        figure, truth = figure_and_truth(run, job)
        if disturbance in disturbances.HARMLESS:
            assert (figure, codes(run)) == (approx(truth, rel=TOLERANCE), set()), job
        tolerance = WIDE_TOLERANCE if disturbance == "without seconds" else TOLERANCE
        assert codes(run) or figure in (None, approx(truth, rel=tolerance)), job


@pytest.mark.parametrize("name", [name for name, writer in WRITERS.items() if writer.is_log])
def test_no_key_leaves_a_log(name):
    job = jobs(name, "keys")[0]
    disturbances.keys(WRITERS[name].printout(job), None).save("logs")
    assert disturbances.KEY not in cli("parse").output + cli("explain").output


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in RESULTS])
def test_beside_a_second_job_the_figure_is_right_or_warned_of(name):
    writer = WRITERS[name]
    for number, job in enumerate(jobs(name, "a second job")):
        other = replace(job, step_s=job.step_s * random.Random(job.seed).uniform(1.15, 2))
        first, second = writer.printout(job), writer.printout(other)
        replace(first, lines=sorted(first.lines + second.lines, key=lambda line: line.now)).save(number)
        try:
            (run,) = benchlog.parse(str(number)).runs
        except benchlog.BenchlogError:
            continue
        truths = [approx(figure_and_truth(run, one)[1], rel=WIDE_TOLERANCE) for one in (job, other)]
        assert codes(run) or run.figure("sustained") in truths, job
