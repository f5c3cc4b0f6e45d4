import pytest
from helpers import one_run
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
