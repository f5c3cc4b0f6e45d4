import numpy as np
import pytest
from builders import reading, records
from helpers import codes, note_of, one_run

from benchlog.analyze.runs.assembly import RunFiles, measured_run
from benchlog.model.facts import Facts, Source
from benchlog.model.metrics import MFU
from benchlog.model.naming import Naming
from benchlog.model.readings import Claim, Meaning, Summary
from benchlog.settings import Settings

STEPS = np.arange(1, 21)


def assembled(*readings, **options):
    return measured_run(RunFiles("a.log", ("a.log",), Naming(Facts(), (), False)), readings, [], Settings(**options))


def header(**values):
    return Facts.stating(Source.HEADER, values)


@pytest.mark.parametrize(
    ("scope", "ranks", "total", "gpus"),
    [
        ("device", 1, None, None),
        ("device", 2, None, 2),
        ("device", 1, 790, 8),
        ("device", 2, 10, 1),
        ("global", 2, None, None),
    ],
)
def test_summaries_count_the_gpus(scope, ranks, total, gpus):
    claims = [Claim.closing(total, includes_pauses=False)] if total else []
    summary = Summary({"sustained": 100}, {}, 0, ranks)
    assert (
        assembled(reading(summary=summary, meaning=Meaning(scope=scope), claims=claims)).run.labels.get("gpus") == gpus
    )


@pytest.mark.parametrize(
    ("batches", "given", "label"),
    [([32] * 20, {}, 32), ([32] * 10 + [64] * 10, {}, None), ([32] * 20, {"global_batch": 8}, 8)],
)
def test_the_label_is_the_windows_own_batch(batches, given, label):
    found = assembled(
        reading(records(step=STEPS, step_time_s=1, global_batch=batches), facts=header(global_batch=16)),
        set=given,
        warmup=0,
    )
    assert found.run.labels.get("global_batch") == label


@pytest.mark.parametrize(
    ("columns", "meaning", "source", "is_doubted"),
    [
        ({"rate": 8}, Meaning(scope="device"), Source.GUESS, True),
        ({"rate": 8}, Meaning(scope="device"), Source.HEADER, False),
        ({"rate": 8}, Meaning(), Source.GUESS, False),
        ({"step_time_s": 1}, Meaning(), Source.GUESS, True),
        ({"step_time_s": 1}, Meaning(accumulates=True), Source.GUESS, False),
    ],
)
def test_a_guessed_gpu_count_is_doubted_where_it_shapes_the_figure(columns, meaning, source, is_doubted):
    found = assembled(
        reading(
            records(step=STEPS, **columns), meaning=meaning, facts=Facts.stating(source, {"gpus": 4, "batch_size": 2})
        )
    )
    assert ("unconfirmed" in codes(found.run)) == is_doubted


@pytest.mark.parametrize(("mfu", "warned"), [(1, set()), (1.01, {"impossible-mfu"})])
def test_a_logged_mfu_above_one(mfu, warned):
    assert codes(assembled(reading(records(step=STEPS, rate=8), metrics={MFU: mfu})).run) == warned


@pytest.mark.parametrize(
    ("includes_pauses", "facts", "length"),
    [
        (True, header(total_steps=9, global_batch=4), (9, 4)),
        (True, header(samples_per_update=5), (0, 5)),
        (False, header(global_batch=4), (0, None)),
    ],
)
def test_the_length_of_a_summary(includes_pauses, facts, length):
    summary = Summary({"sustained": 100}, {}, 0, includes_pauses=includes_pauses)
    found = assembled(reading(summary=summary, facts=facts)).length
    assert (found.last_step, found.samples_of_step) == length


def test_only_another_witness_that_agrees_checks_a_run():
    def checked_by(clock_s):
        return assembled(reading(records(step=STEPS, step_time_s=1, clock_s=clock_s * STEPS))).run.checked_by

    assert (checked_by(1), checked_by(3)) == (("clock",), ())


def test_a_trace_is_kept_on_request():
    lead = reading(records(step=STEPS, rate=8), title="A toy")
    trace = assembled(lead, records=True, warmup=0).run.trace
    assert (trace.place, trace.line, trace.reasons["format"]) == ("a.log:1", "line 1", "toy (A toy); basis interval")
    assert assembled(lead).run.trace is None


def test_an_mfu_that_the_log_itself_disclaims():
    text = "Peak flops undefined for: Tiny X1, fallback to A100\nstep:  2  loss:  2.75  tps: 900  tflops: 156.00  mfu: 50.00%\n"
    assert "50% rests on the A100's" in note_of(one_run(text), "assumed-peak").seen
    run = one_run(text, set={"peak_tflops": 1560})
    assert (run.mfu, codes(run)) == (0.1, set())
