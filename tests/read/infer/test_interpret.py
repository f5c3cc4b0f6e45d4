import math

import numpy as np
import pytest
from builders import field
from helpers import codes, one_run
from pytest import approx

from benchlog.read.infer.counting import UNNAMED_PRIORITY, Field
from benchlog.read.infer.deduction import CannotInfer, Rows
from benchlog.read.infer.interpret import interpret, shows_training
from benchlog.read.infer.names import Quantity

STEPS = np.arange(1.0, 31)
JITTER = np.random.default_rng(0).normal(1, 0.05, 30)
RUNNING = (20 + np.cumsum(JITTER)) / STEPS
CLOCK = {"total time s": np.round(np.cumsum(2 * JITTER), 3)}


def interpreted(columns, pauses=(), *others):
    named = {"loss": 2.5} | columns
    fields = [field(name, np.broadcast_to(values, 30)) for name, values in named.items()]
    return interpret(Rows(STEPS, [*fields, *others], np.isin(STEPS, pauses)))


@pytest.mark.parametrize(
    ("names", "shows"),
    [
        (["loss"], True),
        (["lr"], True),
        (["epoch", "step"], True),
        (["step", "img/s"], True),
        (["step", "step time"], True),
        (["epoch"], False),
        (["img/s"], False),
        (["step", "speed"], False),
        (["step", "time"], False),
        (["step", "tokens"], False),
    ],
)
def test_what_shows_training(names, shows):
    assert shows_training([field(name, [1]) for name in names]) == shows


@pytest.mark.parametrize(
    ("columns", "used", "basis", "doubt"),
    [
        pytest.param({"img/s": JITTER}, "rate", "interval", None, id="a rate"),
        pytest.param({"img/s": 1 / RUNNING}, "rate", "running", None, id="a running rate"),
        pytest.param(
            {"speed": JITTER}, "rate", "interval", "has no unit, and was taken for samples", id="a rate without a unit"
        ),
        pytest.param(
            {"speed": JITTER, "time": JITTER}, "step_time_s", "interval", None, id="a time beside such a rate"
        ),
        pytest.param({"time": RUNNING}, "step_time_s", "running", None, id="a running time"),
        pytest.param({"time": RUNNING, "img/s": JITTER}, "rate", "interval", None, id="a rate beside a running time"),
        pytest.param(
            {"time": RUNNING, "img/s": 1 / RUNNING}, "rate step_time_s", "running", None, id="a running rate and time"
        ),
        pytest.param({"time": 20}, "step_time_s", "interval", None, id="20 without a unit"),
        pytest.param({"time": 20.1}, "step_time_s", "interval", "was taken for seconds", id="over 20 without a unit"),
        pytest.param({"time ms": 300}, "step_time_s", "interval", None, id="a time in ms"),
        pytest.param({"it/s": 300, "data time": 1}, "step_time_s", "interval", None, id="steps a second"),
        pytest.param(
            {"step": 2 * STEPS, "time": JITTER},
            "step_time_s",
            "interval",
            "was taken for the time of a step",
            id="a plain time on every second step",
        ),
        pytest.param(
            {"step": 2 * STEPS, "it/s": JITTER},
            "step_time_s",
            "interval",
            None,
            id="steps a second on every second step",
        ),
        pytest.param(
            {"step": 2 * STEPS, "step time": JITTER},
            "step_time_s",
            "interval",
            None,
            id="a step time on every second step",
        ),
        pytest.param(
            {"step": 2 * STEPS, "time": JITTER, "data time": 0.1},
            "step_time_s data_time_s",
            "interval",
            None,
            id="a plain time beside the loader's",
        ),
        pytest.param(
            CLOCK | {"step time": 2 * JITTER},
            "step_time_s clock_s",
            "interval",
            None,
            id="a step time that the clock confirms",
        ),
        pytest.param(
            CLOCK | {"step time": JITTER},
            "clock_s",
            "interval",
            "Its clock gives 2.00× the step time in 'step time'",
            id="one that it contradicts",
        ),
        pytest.param(CLOCK | {"time": JITTER}, "clock_s", "interval", None, id="a plain time that it contradicts"),
        pytest.param(CLOCK | {"avg step time": JITTER}, "clock_s", "interval", None, id="a mean that it contradicts"),
        pytest.param({"t": 2e9 + 7 * STEPS}, "clock_s", "interval", None, id="Unix time under a vague name"),
        pytest.param(
            {"t": 7 * STEPS, "img/s": JITTER}, "rate", "interval", None, id="other numbers under a vague name"
        ),
        pytest.param({"time": 1e6, "img/s": JITTER}, "rate", "interval", None, id="a time too large for a step"),
    ],
)
def test_what_gives_the_speed(columns, used, basis, doubt):
    found, deduction = interpreted({"step": STEPS} | columns)
    assert [
        name for name in ("rate", "step_time_s", "data_time_s", "clock_s") if getattr(found, name) is not None
    ] == used.split()
    assert deduction.meaning.basis == basis
    assert [doubt in one for one in deduction.doubts] == [True] * bool(doubt)


@pytest.mark.parametrize(("name", "value"), [("data time", 30), ("data time s", 0.03)])
def test_the_loaders_time_is_scaled_as_the_steps(name, value):
    found, _ = interpreted({"step": 10 * STEPS, "elapsed ms": 500, name: value})
    assert (found.step_time_s[0], found.data_time_s[0]) == approx((0.05, 0.003))


def test_a_loaders_time_beside_short_steps():
    found, _ = interpreted({"step": STEPS, "step time": 0.5, "data time": 0.1})
    assert found.data_time_s[0] == approx(0.1)


def test_a_value_that_would_overflow_does_not_spoil_a_clock():
    found, deduction = interpreted({"step": STEPS, "time": [*7 * STEPS[:29], 1e200]})
    assert (found.clock_s[-1], deduction.doubts) == (7 * 29, [])


def test_a_mean_that_the_clock_confirms_is_a_claim():
    found, deduction = interpreted({"step": STEPS, "avg step time": [*[2] * 29, 2.01]} | CLOCK)
    assert (found.step_time_s, [claim.step_time_s for claim in deduction.claims]) == (None, [2.01])


@pytest.mark.parametrize(
    ("name", "facts"), [("tok/s", {"tokens_per_step": 64}), ("img/s", {"samples_per_update": 64}), ("tok/s/gpu", {})]
)
def test_a_mean_since_the_start_gives_the_work_of_a_step(name, facts):
    elapsed_s = 50 + 2 * STEPS
    found, deduction = interpreted({"step": STEPS, "total time s": elapsed_s, name: 64 * STEPS / elapsed_s})
    assert (deduction.facts, found.rate is None) == (facts, bool(facts))


@pytest.mark.parametrize(("name", "scope"), [("tok/s", ("global", True)), ("tok/s/gpu", ("device", False))])
def test_the_scope_of_a_rate(name, scope):
    meaning = interpreted({"step": STEPS, name: JITTER})[1].meaning
    assert (meaning.unit, meaning.scope, meaning.scope_is_guess) == ("tokens/s", *scope)


def test_a_counter_of_work_or_of_epochs():
    found, deduction = interpreted({"tokens": 64 * STEPS, "tok/s": JITTER} | CLOCK)
    assert (found.rate, deduction.meaning.counts_work, deduction.meaning.unit) == (None, True, "tokens/s")
    for counter in ({"tokens": 64 * STEPS}, {"epoch": STEPS} | CLOCK):
        found, _ = interpreted(counter | {"tok/s": JITTER})
        assert (found.step, found.clock_s, found.rate.tolist()) == (None, None, JITTER.tolist())


@pytest.mark.parametrize(
    ("steps", "total", "facts", "doubts"),
    [
        pytest.param(STEPS, 99, {"total_steps": 99}, 1, id="rising by one to a total"),
        pytest.param(2 * STEPS, None, {}, 0, id="rising by two"),
        pytest.param(np.tile(STEPS[:10], 3), 11, {"epoch_steps": 11}, 0, id="starting over, with a total"),
        pytest.param(np.tile(STEPS[:10], 3), None, {"epoch_steps": 10}, 0, id="starting over, without a total"),
    ],
)
def test_a_counter_without_a_name(steps, total, facts, doubts):
    _, deduction = interpreted(
        {"img/s": JITTER}, (), field("", steps, total=total)._replace(quantity=Quantity("step", UNNAMED_PRIORITY))
    )
    assert (deduction.facts, len(deduction.doubts)) == (facts, doubts)


@pytest.mark.parametrize(
    ("unpaused", "are_kept"),
    [pytest.param(2, False, id="two spans without a pause"), pytest.param(3, True, id="three spans without a pause")],
)
def test_pauses_after_nearly_every_line_stay_in_the_clock(unpaused, are_kept):
    found, deduction = interpreted({"step": STEPS, "t": 2e9 + 7 * STEPS}, STEPS[unpaused + 1 :])
    assert (found.after_pause is not None, bool(deduction.doubts)) == (are_kept, not are_kept)
    assert not are_kept or found.after_pause.tolist() == [0] * 4 + [1] * 26
    assert not interpreted({"step": STEPS, "img/s": JITTER} | CLOCK, STEPS)[1].doubts


@pytest.mark.parametrize(
    ("steps", "epochs", "rates", "are_kept"),
    [
        (STEPS, STEPS // 10, JITTER, True),
        (STEPS, STEPS, JITTER, False),
        (STEPS, STEPS // 10, 1 / RUNNING, False),
        (STEPS * 0 + 9, STEPS, JITTER, True),
    ],
)
def test_epochs_are_kept_where_they_divide_something(steps, epochs, rates, are_kept):
    assert (interpreted({"step": steps, "epoch": epochs, "img/s": rates})[0].epoch is not None) == are_kept


def test_rows_without_a_step_or_a_sound_value_are_left_out():
    found, _ = interpreted(
        {"step": [0, math.nan, *STEPS[2:]], "img/s": [*JITTER[:28], 1e200, 1e-200], "loss of all": 9}
    )
    assert found.position.tolist() == [1, *range(3, 29)]
    assert [values[0] for values in found.metrics.values()] == [2.5]


@pytest.mark.parametrize(
    ("columns", "lack"),
    [
        ({"img/s": 1}, "no step counter"),
        ({"step": STEPS}, "no timestamp"),
        ({"epoch": STEPS}, "no timestamp"),
    ],
)
def test_what_a_log_lacks(columns, lack):
    with pytest.raises(CannotInfer, match=lack):
        interpreted(columns)


@pytest.mark.parametrize(
    ("name", "devices", "rate", "warnings"),
    [
        ("throughput(tps)", 8, 8000, set()),
        ("throughput_tps_", 8, 8000, set()),
        ("throughput(tps)", 64, 64000, set()),
        ("throughput(tps)", 63, 1000, {"unknown-gpus"}),
        ("throughput(tps)", 7.5, 1000, {"unknown-gpus"}),
        ("tokens_per_sec", 1, 1000, set()),
        ("tokens_per_sec", 0.5, 1000, set()),
        ("tokens_per_sec", 8, 8000, set()),
        ("tokens_per_sec", 2.5, 1000, {"witness-mismatch"}),
    ],
)
def test_a_count_of_all_the_tokens_is_a_witness(name, devices, rate, warnings):
    rows = "".join(f"{step},2.5,{step * 2},1000,{step * 2000 * devices:.0f}\n" for step in range(1, 40))
    run = one_run(f"step,loss,elapsed_s,{name},n_tokens_seen\n{rows}", "m.csv")
    assert (run.throughput["sustained"], codes(run)) == (approx(rate), warnings)


def test_a_closing_rate_does_not_replace_the_steps():
    closing = {"step": STEPS, "train_samples_per_second": np.where(STEPS == 30, 9, math.nan)}
    assert len(interpreted(CLOCK | closing)[0]) == 30
    assert interpreted(closing)[0].rate.tolist() == [9]


@pytest.mark.parametrize(
    ("every", "slowness", "count"),
    [
        pytest.param(5, 2, 24, id="an evaluation before every fifth line"),
        pytest.param(6, 2, 30, id="before every sixth line"),
        pytest.param(5, 1.09, 30, id="an evaluation that costs only 9%"),
    ],
)
def test_many_times_that_include_an_evaluation_are_left_out(every, slowness, count):
    columns = {"step": STEPS, "step time": np.where(STEPS % every, 1, slowness)}
    assert len(interpreted(columns, STEPS[STEPS % every == 0])[0]) == count


@pytest.mark.parametrize(("epoch_of", "steps"), [(lambda step: step / 40, 40), (lambda step: 1 + step // 40, None)])
def test_only_a_fraction_of_epochs_gives_their_length(epoch_of, steps):
    run = one_run(f"epoch {epoch_of(step)} step {step} loss 1.5 step_time 0.5\n" for step in range(1, 4000))
    assert run.facts.get("epoch_steps") == steps


@pytest.mark.parametrize(
    ("samples", "may_count_epochs"),
    [
        pytest.param(0, True, id="no samples"),
        pytest.param(1, False, id="one sample a count"),
        pytest.param(4096, False, id="a large batch a count"),
        pytest.param(4097, True, id="more than any usual batch"),
    ],
)
def test_a_bare_counter_counts_steps_where_each_adds_a_batch(samples, may_count_epochs):
    counter = Field("", Quantity("step", priority=UNNAMED_PRIORITY), STEPS)
    _, deduction = interpreted({"samples": samples * STEPS, "time s": JITTER}, (), counter)
    assert deduction.meaning.may_count_epochs == may_count_epochs


def test_the_last_row_with_an_epoch_gives_the_epochs_length():
    epochs = np.where(STEPS < 30, STEPS / 8, math.nan)
    _, deduction = interpreted({"step": 100 * STEPS, "epoch": np.round(epochs * 1.0001, 5), "step time": JITTER})
    assert deduction.facts["epoch_steps"] == 800


@pytest.mark.parametrize(("step_s", "is_running"), [(RUNNING, True), (JITTER, False)])
def test_a_rate_is_called_a_running_mean_only_where_it_is_one(step_s, is_running):
    _, deduction = interpreted({"step": STEPS, "img/s": 64 / step_s})
    assert ("running mean" in deduction.reasons["the rate"]) == is_running


@pytest.mark.parametrize(("filler", "closing"), [(math.nan, 0.5), (0, 64)])
def test_a_rate_that_only_the_last_row_has_is_a_summary(filler, closing):
    records, _ = interpreted({"step": STEPS, "step time": JITTER, "img/s": np.where(STEPS < 30, filler, closing)})
    assert (len(records), records.rate) == (30, None)


def test_a_coarse_clock_is_no_doubt_beside_a_step_time():
    coarse = field("total time s", 60 * (STEPS // 6), resolution=60)
    assert interpreted({"step": STEPS, "step time s": 10 * JITTER}, (), coarse)[1].doubts == []


def test_a_score_for_a_class_called_date_is_no_clock():
    found, deduction = interpreted({"step": STEPS, "time": JITTER, "bbox/AP-date": 2.0 * STEPS})
    assert deduction.clock is None
    assert found.step_time_s == approx(JITTER)


@pytest.mark.parametrize(
    ("step_s", "basis"),
    [
        pytest.param(RUNNING, "interval", id="steps that really get steadier"),
        pytest.param(np.diff(RUNNING * STEPS, prepend=0), "running", id="a mean of uneven steps"),
    ],
)
def test_timestamps_say_whether_a_rate_that_settles_is_a_running_mean(step_s, basis):
    stamps = field("timestamp", np.round(np.cumsum(step_s), 3), is_stamp=True)
    _, deduction = interpreted({"step": STEPS, "img/s": 64 / RUNNING}, (), stamps)
    assert deduction.meaning.basis == basis


def test_a_global_rate_wins_over_a_plain_one_and_is_not_doubted():
    lines = (f"Step: {n} | Loss: 1.5 | Tokens per second: 500 | Global tokens/sec: 4000\n" for n in range(1, 40))
    run = one_run(lines, "net_8gpus.log")
    assert (run.throughput["sustained"], [note for note in run.notes if note.is_warning]) == (approx(4000), [])


@pytest.mark.parametrize("name", ["global avg tokens/s", "global tokens/s/gpu", "global_step/sec"])
def test_a_plain_rate_wins_where_global_does_not_mean_the_jobs_present_rate(name):
    found, _ = interpreted({"step": STEPS, name: 8 * JITTER, "tokens/s": JITTER})
    assert found.rate == approx(JITTER)


@pytest.mark.parametrize(("steps", "ending"), [(STEPS, "rises"), ((STEPS - 1) % 10 + 1, "rises within each epoch")])
def test_explain_says_whether_the_counter_starts_over(steps, ending):
    _, deduction = interpreted({"epoch": (STEPS - 1) // 10, "step": steps} | CLOCK)
    assert deduction.reasons["the counter"] == f"'step', which {ending}"
