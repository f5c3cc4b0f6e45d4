import pytest
from helpers import codes, one_run
from pytest import approx

BATCH = "  Total train batch size (w. parallel, distributed & accumulation) = 16\n"


def losses(steps):
    """Each fifth step of 3 s, in epochs of 800."""
    return "".join(
        f"[INFO|2025-03-04 {10 + n // 1200}:{n // 20 % 60:02}:{3 * n % 60:02}] >> {{'loss': 1.5, 'epoch': {n / 800:.2f}}}\n"
        for n in range(5, steps, 5)
    )


@pytest.mark.parametrize(
    ("header", "steps", "unit", "time_s", "warnings"),
    [
        ("Num Epochs = 3\nTotal optimization steps = 2,400\n", 900, "steps/s", 3, set()),
        (f"Num examples = 12,800\nNum Epochs = 2\n{BATCH}Total optimization steps = 900\n", 900, "samples/s", 3, set()),
        ("Num Epochs = 3\nTotal optimization steps = 2,400\n", 90, "steps/s", 3, {"unconfirmed"}),
        ("", 900, "epochs/s", 2400, set()),
        ("", 90, "epochs/s", 2400, {"unconfirmed"}),
    ],
)
def test_a_fraction_of_epochs(header, steps, unit, time_s, warnings):
    run = one_run(header + losses(steps))
    assert (run.unit, run.latency_ms["p50"], codes(run)) == (unit, approx(1000 * time_s, rel=0.03), warnings)


def test_a_damaged_epoch_is_passed_over():
    text = losses(900).replace("'epoch': 0.55", "'epoch': 1e999", 1)
    assert one_run("Num Epochs = 3\nTotal optimization steps = 2,400\n" + text).latency_ms["p50"] == approx(
        3000, rel=0.03
    )
