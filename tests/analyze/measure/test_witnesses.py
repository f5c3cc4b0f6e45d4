from datetime import datetime, timedelta

import pytest
from builders import context, reading, said, timeline, windowed
from helpers import arcface, cli, codes, one_run, steady
from pytest import approx

from benchlog.analyze.measure.clock import ClockedSpans
from benchlog.analyze.measure.scale import Scale
from benchlog.analyze.measure.witnesses import check_claim, check_clock, check_step_time, check_summary, micro_steps
from benchlog.model.readings import Claim


def test_a_run_lists_the_witnesses_that_agree():
    run = one_run(arcface(steady()))
    assert (run.measured_by, run.checked_by) == ("rate", ("step_time", "clock"))
    assert "clock agrees" in cli("explain", run.path).stdout
    assert one_run(arcface(steady(), clock=1.5)).checked_by == ("step_time",)


def test_a_total_that_disagrees():
    lines = "".join(f"| epoch 1 step {n} | ms/batch 400.0 | tok/s 50000 | loss 6.5 |\n" for n in range(1, 30))
    assert one_run(lines + "Training throughput: 50000 tok/s\n").checked_by == ("total",)
    assert codes(one_run(lines + "Training throughput: 200000 tok/s\n")) == {"witness-mismatch"}


def test_the_total_shows_a_line_to_be_one_workers():
    lines = "".join(f"{n}0\timages/sec: 300.0 +/- 0.0 (jitter = 0.0)\t7.8\n" for n in range(1, 11))
    run = one_run(lines + "total images/sec: 1200.00\n", "net_4gpu.log")
    assert (run.throughput["sustained"], run.checked_by) == (approx(1200), ("total",))


def test_inferred_lines_confirm_a_summary_and_do_not_replace_it():
    lines = "".join(f"{{'loss': 1.5, 'step': {n}0, 'samples/s': 33.0}}\n" for n in range(1, 9))
    run = one_run(lines + "{'train_runtime': 9.0, 'train_samples_per_second': 32.0}\n")
    assert (run.throughput["sustained"], run.checked_by) == (32, ("rate",))


def test_the_clock_shows_micro_steps():
    header = " train_batch_size ..... 64\n gradient_accumulation_steps ..... 4\n"
    lines = [f"[2024-01-01 00:{n // 6:02}:{n % 6}0,000] 0/{80 * n}, CurrSamplesPerSec=128.0\n" for n in range(1, 40)]
    run = one_run([header, *lines])
    assert (run.checked_by, codes(run)) == (("clock",), set())


ONLY_A_RATE = {"rate": 8, "step_time_s": None, "rate_context": context({"global_batch": 8})}


def outcome(check):
    """True or None as the check says, the code of its warning where it disagrees, or `absent`."""
    if not check:
        return "absent"
    assert (check.agrees is False) == bool(check.warning)
    return check.warning.code if check.warning else check.agrees


@pytest.mark.parametrize(
    ("elapsed_s", "error_s", "result"),
    [
        pytest.param(109, 0, True, id="9% longer"),
        pytest.param(91, 0, True, id="9% shorter"),
        pytest.param(111, 0, "clock-mismatch", id="11% longer"),
        pytest.param(89, 0, "clock-mismatch", id="11% shorter"),
        pytest.param(120, 20, None, id="within the error of a coarse clock"),
        pytest.param(120, 19, "clock-mismatch", id="beyond that error"),
        pytest.param(5, 0, "clock-mismatch", id="twenty times shorter"),
        pytest.param(4.9, 0, "absent", id="lines that a buffer held back"),
    ],
)
def test_the_clock(elapsed_s, error_s, result):
    assert outcome(check_clock(ClockedSpans(100, elapsed_s, error_s, 1), windowed([1] * 3))) == result


def test_what_the_clock_says():
    logged = check_clock(ClockedSpans(100, 150, 0, 1), windowed([1] * 3))
    assert said(logged.warning) == ("By its step times, the steps took 100.0 s; by its clock, 150.0 s (1.50×).", 2)
    assert check_clock(ClockedSpans(100, 2, 0, 1), windowed([1] * 3, **ONLY_A_RATE)).says.startswith(
        "By its rate and batch"
    )


@pytest.mark.parametrize(
    ("claimed_s", "facts", "passes"),
    [
        pytest.param(400, {"accumulation": 4}, 4, id="exactly four micro-steps"),
        pytest.param(439, {"accumulation": 4}, 4, id="just within the tolerance"),
        pytest.param(441, {"accumulation": 4}, 1, id="just beyond it"),
        pytest.param(161, {"accumulation": 4}, 4, id="nearer to four than to one"),
        pytest.param(159, {"accumulation": 4}, 1, id="nearer to one"),
        pytest.param(200, {}, 1, id="no accumulation in the header"),
    ],
)
def test_micro_steps(claimed_s, facts, passes):
    spans = ClockedSpans(claimed_s, 100, 0, 0)
    assert micro_steps(spans, timeline([1], **ONLY_A_RATE), context({}, facts)) == passes
    assert micro_steps(spans, timeline([1]), context({}, facts)) == 1


@pytest.mark.parametrize(
    ("rate", "labels", "meaning", "scope", "result"),
    [
        (54, {"global_batch": 100}, {}, "global", True),
        (56, {"global_batch": 100}, {}, "global", None),
        (61, {"global_batch": 100}, {}, "global", "witness-mismatch"),
        (29, {"global_batch": 100}, {}, "global", "witness-mismatch"),
        (29, {"global_batch": 10, "seq_len": 10}, {"unit": "tokens/s"}, "global", "witness-mismatch"),
        (29, {"batch_size": 25, "gpus": 4}, {}, "global", None),
        (50, {"batch_size": 25, "gpus": 4}, {"check_scope": True}, "global", True),
        (29, {"batch_size": 25, "gpus": 4}, {"check_scope": True}, "global", "witness-mismatch"),
        (29, {"batch_size": 25, "gpus": 4}, {"check_scope": True, "unit": "tokens/s"}, "global", None),
        (50, {"batch_size": 100, "gpus": 4}, {"check_scope": True}, "device", True),
        (50, {"global_batch": 100}, {}, "device", "absent"),
        (50, {"gpus": 4}, {"check_scope": True}, "global", "absent"),
        (None, {"global_batch": 100}, {}, "global", "absent"),
    ],
)
def test_rate_times_step_time_against_the_batch(rate, labels, meaning, scope, result):
    assert (
        outcome(check_step_time(windowed([2] * 3, rate=rate), context(labels, **meaning), Scale("", scope))) == result
    )


@pytest.mark.parametrize(
    ("by_clock", "witness", "source"), [(False, "step_time", "logged"), (True, "clock", "clock's")]
)
def test_what_a_step_time_says(by_clock, witness, source):
    run = windowed([2] * 3, 1, rate=600, by_clock=by_clock)
    check = check_step_time(run, context({"global_batch": 100}), Scale("", "global", conversion=4))
    seen = f"The figure is 3.00× what global batch 100 ÷ the {source} step time gives."
    assert (check.witness, said(check.warning)) == (witness, (seen, 2))


def checked(claim, scale=None, rates=(100, 50, 200), rate=100):
    scale = scale or Scale("images/s", "global")
    figures = {"sustained": rate, "median": rate and 2 * rate}, {"p50": 50, "mean": None}
    return check_claim(claim, *figures, scale, rates=rates, file="a.log")


@pytest.mark.parametrize(
    ("rate", "includes_pauses", "result"),
    [
        (109, False, True),
        (111, False, None),
        (45, False, None),
        (44, False, "witness-mismatch"),
        (0.5, True, None),
        (219, True, None),
        (221, True, "witness-mismatch"),
    ],
)
def test_a_closing_rate(rate, includes_pauses, result):
    assert outcome(checked(Claim.closing(rate, includes_pauses=includes_pauses))) == result


def test_a_closing_rate_is_the_jobs_and_is_converted():
    claim = Claim.closing(26, includes_pauses=False)
    assert (
        checked(claim, Scale("tokens/s", "global", 8, 4)).says == "The log's total is 104 tokens/s, 1.04× the figure."
    )
    assert (checked(claim, Scale("", "device")), checked(claim, rates=[])) == (None, None)


@pytest.mark.parametrize(
    ("values", "result"),
    [
        ({"rate": 54}, True),
        ({"rate": 56}, None),
        ({"rate": 100}, True),
        ({"rate": 0.25}, None),
        ({}, "absent"),
        ({"step_time_s": 0.054}, True),
        ({"step_time_s": 0.056}, None),
    ],
)
def test_any_other_claim_can_only_confirm(values, result):
    assert outcome(checked(Claim("rate", "the bar", **values), Scale("images/s", "global", 2))) == result


def test_what_a_claim_says():
    assert checked(Claim("rate", "the bar", step_time_s=2)).says == "By the bar: 2,000 ms a step."
    assert checked(Claim("rate", "the bar", rate=5), rate=None) is None


NANOCHAT = "Total batch size 4,000 => gradient accumulation steps: 4"


@pytest.mark.parametrize(
    ("header", "logged", "options", "rate", "warnings"),
    [
        (NANOCHAT, "500 tok/s", {}, 2000, set()),
        (NANOCHAT, "500 tok/s", {"as_logged": True}, 500, {"witness-mismatch"}),
        (NANOCHAT, "2000 tok/s", {}, 2000, set()),
        (NANOCHAT, "250 tok/s", {}, 250, {"witness-mismatch"}),
        ("TOKENS PER STEP: 4,000", "500 tok/s", {}, 500, {"witness-mismatch"}),
        ("tokens per step: 4,000\nusing 4 gpus", "500 tok/s", {}, 2000, set()),
        ("global_batch_size=4000", "500 img/s", {}, 500, {"witness-mismatch"}),
        ("global_batch_size=4000", "500 tok/s", {}, 500, set()),
    ],
)
def test_rate_times_step_time_against_the_stated_work(header, logged, options, rate, warnings):
    lines = (f"step {step} | loss 2.5 | dt 2000ms | {logged}\n" for step in range(1, 30))
    run = one_run([f"{header}\n", *lines], "net.log", **options)
    assert (run.throughput["sustained"], codes(run)) == (approx(rate), warnings)


@pytest.mark.parametrize(
    ("closing", "warnings"),
    [
        pytest.param(40, set(), id="lower for its set-up"),
        pytest.param(79, set(), id="under a quarter higher"),
        pytest.param(81, {"witness-mismatch"}, id="over a quarter higher"),
    ],
)
def test_a_closing_rate_against_the_bar(closing, warnings):
    draws = (f"Iteration: 50%|## | {2 * second}/100 [00:{second:02}<00:10,  2.00it/s]\n" for second in range(1, 50))
    summary = f"DLL 2025-03-04 10:00:00.000000 -  train_throughput : {closing}\n"
    assert codes(one_run([*draws, summary], "net_gbs32.log")) == warnings


def test_a_closing_latency_is_checked_by_the_bar_where_no_batch_is_known():
    draws = (f"Iteration: 50%|## | {2 * second}/100 [00:{second:02}<00:10,  2.00it/s]\n" for second in range(1, 50))
    summary = "DLL 2025-03-04 10:00:00.000000 -  throughput_train : 64  latency_train_mean : 500\n"
    assert one_run([*draws, summary], "net.log").checked_by == ("step_time",)


@pytest.mark.parametrize(
    ("rate", "scope", "agrees"),
    [
        pytest.param(100, "global", True, id="equal"),
        pytest.param(50, "global", None, id="half as high"),
        pytest.param(125, "global", None, id="a quarter higher"),
        pytest.param(126, "global", False, id="over a quarter higher"),
        pytest.param(200, "device", "", id="the rate of one GPU"),
    ],
)
def test_a_closing_rate_may_lie_below_its_steps_and_hardly_above(rate, scope, agrees):
    lead = reading(claims=[Claim("bar", "the bar", step_time_s=0.5)])
    known = context({"global_batch": 50}, unit="samples/s")
    check = check_summary(lead, {"sustained": rate, "mean": rate}, known, Scale("samples/s", scope))
    assert (check.agrees if check else "") == agrees


def test_a_closing_rate_is_not_checked_without_a_batch():
    lead = reading(claims=[Claim("bar", "the bar", step_time_s=0.5)])
    assert check_summary(lead, {"sustained": 100}, context(unit="samples/s"), Scale("samples/s", "global")) is None


def maxtext(logged_s, gaps_s, between=""):
    """Each device does 1,000 tokens and 100 TFLOP a step. With no gaps, the lines have no timestamps."""
    text, now = "Num_devices: 8, shape (1, 8)\n", datetime(2025, 3, 4, 9)
    for step, gap_s in enumerate(gaps_s or [0] * 30):
        now += timedelta(seconds=gap_s)
        text += f"I{now:%m%d %H:%M:%S.%f} " if gaps_s else ""
        text += f"completed step: {step}, seconds: {logged_s:.3f}, TFLOP/s/device: {100 / logged_s:.3f}, "
        text += f"Tokens/s/device: {1000 / logged_s:.3f}, total_weights: 8000, loss: 2.5{between}\n"
    return one_run(text, "a.log")


@pytest.mark.parametrize(("logged_s", "step_s"), [(0.002, 1), (0.099, 1), (0.101, 0.101)])
def test_timestamps_that_are_ten_times_slower_give_the_figure(logged_s, step_s):
    run = maxtext(logged_s, [1] * 30)
    assert (run.figure("sustained"), run.tflops_per_gpu) == pytest.approx((8000 / step_s, 100 / step_s))
    assert (run.measured_by == "clock", "clock" in run.checked_by) == (step_s == 1, False)
    assert codes(run) == {"clock-mismatch"}


def test_one_long_standstill_does_not_replace_a_sound_timer():
    run = maxtext(1, [1] * 15 + [3000] + [1] * 14)
    assert (run.figure("sustained"), codes(run)) == (pytest.approx(8000), {"clock-mismatch"})


def test_an_evaluation_between_all_lines_explains_a_slower_clock():
    assert codes(maxtext(1, [2] * 30, between="\nSaving checkpoint")) == set()
    assert codes(maxtext(1, [2] * 30, between=", last_eval: 2.6")) == {"clock-mismatch"}


@pytest.mark.parametrize(("logged_s", "warnings"), [(0.009, {"impossible-flops"}), (0.011, set())])
def test_a_figure_that_no_device_reaches(logged_s, warnings):
    assert codes(maxtext(logged_s, None)) == warnings
