import pytest
from helpers import arcface, codes, one_run, steady
from pytest import approx


def test_time_between_epochs_is_no_clock_mismatch():
    second = arcface(steady()).replace("epoch: 0", "epoch: 1").replace(" 05:", " 06:")
    run = one_run(arcface(steady()) + second)
    assert (run.window.records, codes(run)) == (200, set())


@pytest.mark.parametrize(
    ("line", "evaluation"),
    [
        (" iter: {}  total_loss: 1.5  time: 0.2500  data_time: 0.01", "Start inference on 500 batches"),
        ("Iter(train) [{}/900]  time: 0.2500  data_time: 0.01", "Iter(val) [50/500]  time: 0.1000"),
    ],
)
def test_the_clock_leaves_out_an_evaluation_between_iterations(line, evaluation):
    text = ""
    for step in range(20, 401, 20):
        seconds = step // 4 + 60 * (step > 200)
        text += f"2025-03-04 10:{seconds // 60:02}:{seconds % 60:02} {line.format(step)}\n"
        text += f"{evaluation}\n" * (step == 200)
    run = one_run(text)
    assert (run.latency_ms["p50"], run.checked_by, codes(run)) == (approx(250), ("clock",), set())
