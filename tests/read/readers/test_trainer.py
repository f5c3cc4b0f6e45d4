import pytest
from helpers import codes, one_run
from pytest import approx


def test_trainer_summary():
    log = "{'eval_samples_per_second': 90.0}\n{'train_runtime': 10.0, 'train_samples_per_second': 30.5}\n"
    run = one_run(log + "  train_samples_per_second =     30.5\n")
    assert (run.figure("median"), run.reported["train_runtime"]) == (30.5, 10)
    assert one_run(log, phase="eval").figure("sustained") == 90


@pytest.mark.parametrize(
    ("header", "seconds", "steps_a_second", "step_s"),
    [
        ("", 1000, 0.25, 4),
        ("", 1000, 0.021, 1 / 0.021),
        ("", 1000, 0.019, None),
        ("Total optimization steps = 100\n", 30_000, 0.003, 300),
        ("Total optimization steps = 400\nContinuing training from global step 300\n", 50, 8, 0.5),
    ],
)
def test_the_closing_figure_gives_a_step_time(header, seconds, steps_a_second, step_s):
    closing = {"train_runtime": seconds, "train_samples_per_second": 30.0, "train_steps_per_second": steps_a_second}
    assert one_run(f"{header}{closing}\n").latency_ms["mean"] == (step_s and approx(1000 * step_s))


def planned_run(epoch, *, examples=3200, epochs=10, steps=1000, resumed=""):
    header = (
        f"Num examples = {examples:,}\nNum Epochs = {epochs}\nTotal train batch size (w. parallel) = 32\n"
        f"Total optimization steps = {steps:,}\n{resumed}"
    )
    rates = {"train_runtime": 100.0, "train_samples_per_second": 0.32 * steps, "train_steps_per_second": steps / 100}
    return one_run(f"{header}{rates | {'epoch': epoch}}\n")


def test_a_run_that_stopped_early_did_not_do_the_planned_work():
    run = planned_run(4.0)
    assert (run.throughput["sustained"], run.latency_ms["mean"]) == approx((4 * 3200 / 100, 100_000 / 400))
    assert (codes(run), codes(run, "info")) == (set(), {"corrected", "summary"})


def test_a_resumed_run_that_stopped_early_did_only_the_steps_between():
    run = planned_run(4.0, resumed="Continuing training from global step 300\n")
    assert run.throughput["sustained"] == approx(100 * 32 / 100)


@pytest.mark.parametrize(
    ("epoch", "plan"),
    [
        (10.0, {}),
        (33.33, {"examples": 48, "epochs": 50, "steps": 50}),
        (9.2, {"examples": 131, "steps": 46}),
        (0.03, {"examples": 1_000_000, "epochs": 1}),
        (3.0, {"examples": 640, "epochs": 3, "steps": 480}),
    ],
    ids=["whole epochs", "steps rounded down", "steps rounded up", "max_steps", "repeated examples"],
)
def test_a_run_that_kept_to_its_plan_keeps_its_rate(epoch, plan):
    run = planned_run(epoch, **plan)
    assert (run.throughput["sustained"], codes(run)) == (run.reported["train_samples_per_second"], set())


@pytest.mark.parametrize(("epoch", "plan"), [(0.03, {}), (0.25, {"examples": 64_000, "epochs": 1})])
def test_an_early_stop_at_an_uncertain_step_is_a_warning(epoch, plan):
    assert codes(planned_run(epoch, **plan)) == {"unconfirmed"}


@pytest.mark.parametrize(("steps", "warnings"), [(400, set()), (1000, {"witness-mismatch"})])
def test_the_closing_rate_of_an_early_stop_is_not_held_against_the_bar(steps, warnings):
    draws = (
        f"\r{n // 10:3}%|#| {n}/1000 [{n // 240:02}:{n // 4 % 60:02}<00:09,  4.00it/s]" for n in range(0, steps + 1, 4)
    )
    closing = {"train_runtime": 100.0, "train_samples_per_second": 320.0, "train_steps_per_second": 10.0}
    run = one_run(f"{''.join(draws)}\n{closing}\n")
    assert (run.throughput["sustained"], codes(run)) == (approx(4 * 32), warnings)
