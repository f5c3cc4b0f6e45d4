from helpers import one_run
from pytest import approx


def test_a_record_stands_for_the_steps_since_the_one_before():
    lines = [f"step: {step}, ips: {rate}.0\n" for step, rate in [(10, 100), (20, 100), (50, 50)]]
    run = one_run(lines, warmup=0)
    assert (run.throughput["sustained"], run.window.steps, run.averaged) == (approx(50 / 0.8), 50, True)


def test_one_record_does_not_stand_for_a_hole_in_the_log():
    lines = [f"step: {step}, ips: {10 if step == 5000 else 100}.0\n" for step in (1, 2, 3, 5000, 5001, 5002)]
    assert one_run(lines, warmup=0).throughput["sustained"] == approx(6 / 0.15)
