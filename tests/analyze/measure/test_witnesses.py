from helpers import arcface, cli, codes, one_run, steady
from pytest import approx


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
