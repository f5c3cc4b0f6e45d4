"""Figures held against the rest of their log, and what the window must not hide. All logs are synthetic."""

import json

import numpy as np
import pytest
from helpers import CRASH, OOM, arcface, cli, codes, flowing, megatron, note_of, one_run, seg, steady, write
from pytest import approx

import benchlog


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


def test_a_sampled_step_that_misses_the_loaders_stalls():
    lines = [
        f"Epoch: [0][{n}/5005]\tTime 0.250 (1.000)\tData 0.001 (0.750)\tLoss 5.6 (6.3)\n" for n in range(0, 400, 20)
    ]
    run = one_run(lines, "net_gbs100.log")
    assert (run.throughput["sustained"], codes(run)) == (approx(100), {"input-bound"})


@pytest.mark.parametrize("is_running", [True, False])
def test_paddleclas_meters_are_told_by_how_they_move(is_running):
    times = np.random.default_rng(0).normal(0.2, 0.01, 200)
    shown = np.cumsum(times) / np.arange(1, 201) if is_running else times
    lines = [
        f"INFO: [Train][Epoch 1/9][Iter: {10 * n + 4}/9999] batch_cost: {time:.5f}s, ips: {64 / time:.5f} images/sec\n"
        for n, time in enumerate(shown, 1)
    ]
    run = one_run(lines)
    assert run.basis == ("running" if is_running else "interval")
    assert run.latency_ms["p90"] == approx(np.percentile(times, 90) * 1000, rel=0.01)


def test_a_running_average_after_a_resume_counts_from_the_resume():
    times = np.cumsum([2] + [0.5] * 30) / np.arange(1, 32)
    lines = [
        f" iter: {90019 + 20 * n}  total_loss: 1.5  time: {time:.4f}  data_time: 0.01\n" for n, time in enumerate(times)
    ]
    assert one_run(lines).latency_ms["p50"] == approx(500, rel=0.02)


def test_the_clock_shows_micro_steps():
    header = " train_batch_size ..... 64\n gradient_accumulation_steps ..... 4\n"
    lines = [f"[2024-01-01 00:{n // 6:02}:{n % 6}0,000] 0/{80 * n}, CurrSamplesPerSec=128.0\n" for n in range(1, 40)]
    run = one_run([header, *lines])
    assert (run.checked_by, codes(run)) == (("clock",), set())


def test_lines_in_other_units_are_not_averaged():
    text = "step: 1, ips: 100.0 images/sec\nstep: 1, ips: 9000.0 tokens/sec\nstep: 2, ips: 100.0 images/sec\n"
    assert one_run(text).throughput["max"] == 100


def test_a_number_that_other_output_cuts_into_is_no_record():
    lines = [f"step: {n:2}  loss: 2.5  tps: 9,000  mfu: 30%\n" for n in range(1, 30)]
    lines[9] = "step: 10  loss: 2.5  tps: 9,0NCCL INFO\n"
    run = one_run(lines)
    assert (run.throughput["min"], codes(run)) == (9000, {"bad-lines"})


@pytest.mark.parametrize(
    ("times", "code", "words"),
    [
        ([500] * 40 + [1000] * 60, "long-warmup", "128"),
        ([1000] * 80 + [1500] * 20, "level-change", "At step 81 it goes from 6"),
        ([1000] * 29 + [9000], "slow-end", "From step 30"),
        ([1000, 1400, 1700], "few-records", "range from"),
        ([1000, 1000, 1000, 1000, 3000] * 20 + [1000] * 3, "stalls", "probably real work"),
    ],
)
def test_the_window_hides_nothing(times, code, words):
    assert words in note_of(one_run(megatron(np.array(times), len(times)), "a.log"), code).message


def test_the_first_step_the_loss_and_the_memory():
    run = one_run(megatron(np.array([60000] + [1000] * 39)), "a.log")
    assert (run.metrics, codes(run)) == ({"first_step_s": approx(60, rel=0.01), "loss": 2.5}, set())


def test_a_batch_that_changes_for_good():
    first, rest = megatron(steps=60).split(" iteration       31")
    run = one_run(f"{first} iteration       31{rest.replace('size:    64', 'size:   128')}", "a.log")
    assert "batch-change" in codes(run)
    assert run.labels.get("global_batch") != 64


def test_skipped_updates_and_an_impossible_mfu():
    assert codes(one_run(megatron(fields="number of skipped iterations:   1 |"), "a.log")) == {"skipped-updates"}
    assert codes(one_run("iter 10: loss 1.5, time 90.00ms, mfu 130.00%\n")) == {"impossible-mfu"}


def test_a_run_that_stops_early_without_an_error():
    run = one_run(megatron(planned=500), "a.log")
    assert (run.status, run.cause, codes(run), codes(run, "info")) == ("ok", None, set(), {"ended-early"})


def test_an_out_and_an_err_file_are_one_run():
    write("logs/7.out", megatron(planned=500))
    write("logs/7.err", OOM)
    (run,) = benchlog.parse().runs
    assert (run.status, len(run.files), run.cause) == ("failed", 2, "OutOfMemoryError: CUDA out of memory")


@pytest.mark.parametrize(("other_ms", "runs"), [(1000, 1), (2000, 2)])
def test_companions_with_different_results_stay_apart(other_ms, runs):
    write("logs/a.log", megatron())
    write("logs/a.txt", megatron(other_ms))
    assert len(benchlog.parse().runs) == runs


@pytest.mark.parametrize("prefix", ["worker-{rank}-1  | ", "(TrainWorker pid=4{rank}) ", "[{rank}]<stdout>:"])
def test_any_prefix_tells_ranks_apart_and_costs_no_fact(prefix):
    ranks = [seg([rate] * 30, prefix.format(rank=rank)) for rank, rate in enumerate((10, 10.4))]
    run = one_run(
        [prefix.format(rank=0) + "world_size: 2\n", *(line for step in zip(*ranks, strict=True) for line in step)],
        "a.log",
    )
    assert (run.throughput["sustained"], codes(run)) == (approx(20.4), set())


def test_an_unreadable_rank_file_is_a_warning():
    write("logs/a/rank0.log", arcface(steady()))
    write("logs/a/rank1.log.gz", b"\x1f\x8b damaged")
    assert codes(benchlog.parse().runs[0]) == {"unreadable-file"}


def test_repeats_that_differ_in_a_fact_get_it_as_a_label():
    for repeat, size in enumerate((1, 1, 4), 1):
        write(f"logs/gpt_run{repeat}.log", megatron(header=f"tensor-model-parallel size: {size}\n"))
    assert [(config.labels["tp"], config.runs) for config in benchlog.parse().configs] == [("1", 2), ("4", 1)]


def test_a_launch_that_crashed_at_once_is_an_earlier_attempt():
    write("logs/net/none_aaaaaaaa/attempt_0/0/stderr.log", CRASH)
    write("logs/net/none_bbbbbbbb/attempt_0/0/stdout.log", arcface(steady()))
    (run,) = benchlog.parse().runs
    assert (run.status, run.labels["model"]) == ("ok", "net")


def test_mpiruns_folders():
    for rank in range(2):
        write(f"logs/seg_2gpu/1/rank.{rank}/stdout", "".join(seg([10] * 30)))
    (run,) = benchlog.parse().runs
    assert (run.labels["model"], run.throughput["sustained"]) == ("seg", approx(20))


USERS_METRIC = """
[formats.mine]
pattern = 'round (?P<step>\\d+) rate (?P<throughput>{number}) power (?P<power_w>{number})'
metrics.power_w = { better = "lower", title = "power", unit = "W" }
"""


def test_a_users_own_metric_works_everywhere():
    write("benchlog.toml", USERS_METRIC)
    for side, watts in (("old", 300), ("new", 400)):
        write(f"{side}/a.log", "".join(f"round {n} rate 50.0 power {watts}\n" for n in range(1, 20)))
    cli("parse", "old", "-o", "old.json")
    assert json.loads(cli("parse", "old.json").stdout)["configs"][0]["metrics"] == approx({"power_w": 300})
    assert cli("table", "old", "--format", "csv").stdout.splitlines()[0].endswith(",power_w")
    assert "power W" in cli("table", "old.json", "--columns", "power_w").stdout
    assert "+33.3% regressed" in flowing(cli("compare", "old.json", "new", "--metric", "power_w", status=1).stdout)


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
