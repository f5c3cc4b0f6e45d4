import re
import shlex
from datetime import datetime, timedelta

import pytest
from helpers import codes, document, error_of, note_of, one_run, write
from pytest import approx


def lines(template, count=40, step_s=1.0):
    """`{n}` is the step, and `{t}` the seconds so far."""
    start = datetime(2025, 3, 4, 10)
    return "".join(
        template.format(n=n, t=n * step_s, now=start + timedelta(seconds=n * step_s + 0.25), tokens=300 * n) + "\n"
        for n in range(1, count + 1)
    )


@pytest.mark.parametrize(
    ("fields", "throughput"),
    [
        pytest.param("alpha 900 tok/s | omega 830 tok/s", 900, id="rivals within a tenth"),
        pytest.param("alpha 900 tok/s | omega 30 img/s", 900, id="tokens and samples"),
        pytest.param("alpha 900 tok/s | train 300 tok/s", 300, id="the training's"),
        pytest.param("local 100 tok/s | 800 tok/s", 800, id="the job's"),
        pytest.param("best 900 tok/s | avg 400 tok/s | 300 tok/s", 300, id="the present"),
        pytest.param("a 900 tok/s | b 300 tok/s | tokens_seen {tokens} | elapsed {t}s", 300, id="a count and a clock"),
        pytest.param("a 900 tok/s | b 300 tok/s | tokens_seen {tokens} | dt 1.0s", 300, id="a count and a step time"),
        pytest.param("batch time 0.25s | step time 1.0s | elapsed {t}s", 1, id="a clock between two times"),
        pytest.param("300 tok/s | val loss 2.6, 900 tok/s", 300, id="a rate before the validation's"),
        pytest.param("time 0.5s | val loss 2.6, time 0.1s", 2, id="a time before the validation's"),
        pytest.param("time 0.5s (0.8s)", 2, id="a mean in brackets"),
        pytest.param("lr 0.1\nGenerating train split: 624 examples/s\ndt 0.5s", 2, id="a rate in a line of other work"),
        pytest.param("lr 0.1\nprocessed at 624 examples/s", 624, id="a rate in a line that may be the training's"),
        pytest.param("data: speed 900 img/s | dt 0.5s", 2, id="a word in front of the name"),
        pytest.param("900 img/s (peak) | dt 0.5s", 2, id="a word behind the unit"),
        pytest.param("tok/s 25.6 K | tok/s (x1000) 25.6 | dt 0.5s", 2, id="a multiple that stands apart"),
        pytest.param("75 tok/s | tokens_seen {tokens} | elapsed {t}s", 300, id="a count beside one GPU's rate"),
        pytest.param("1800 tok/s | tokens_seen {tokens} | dt 1.0s", 1800, id="one GPU's count beside the job's rate"),
        pytest.param("train time 0.2s | time 0.5s", 2, id="a time that holds another"),
        pytest.param("idle time {tokens}s | elapsed {t}s", 1, id="a runtime beside a rising part"),
        pytest.param("cpu time {tokens}s | elapsed {t}s", 1, id="a runtime beside the time of all threads"),
        pytest.param("wall {tokens} | {now}", 1, id="timestamps beside a rising number"),
    ],
)
def test_words_or_a_witness_decide(fields, throughput):
    run = one_run(lines(f"step {{n}} loss 2.5 | {fields}"))
    assert (run.figure("sustained"), codes(run)) == (approx(throughput), set())


@pytest.mark.parametrize(
    ("template", "figures"),
    [
        pytest.param("step {n} loss 2.5 | alpha 900 tok/s | omega 800 tok/s", [800, 900], id="rates"),
        pytest.param("step {n} loss 2.5 | batch time 0.25s | step time 1.0s", [1, 4], id="step times"),
        pytest.param("step {n} loss 2.5 | step_time 0.25s | time 1.0s", [1, 4], id="a longer time"),
        pytest.param("{now} step {n} loss 2.5 step time 0.01s", [1, 100], id="timestamps and a step time"),
        pytest.param("step {n} loss 2.5 | elapsed {t}s | runtime {tokens}s", [1 / 300, 1], id="clocks"),
        pytest.param("Epoch {n} loss 2.5 | epoch time 40.0s | epoch duration 20.0s", [1 / 40, 1 / 20], id="epochs"),
    ],
)
def test_rivals_that_nothing_decides_give_a_command_for_each(template, figures):
    message = error_of("table", write("a.log", lines(template)))
    configs = [document(*shlex.split(one))["configs"][0] for one in re.findall(r"benchlog (table .*)", message)]
    assert "which disagree" in message
    assert sorted(config["throughput"]["median"] for config in configs) == approx(figures)


@pytest.mark.parametrize(
    "template",
    [
        pytest.param("model A step {n} loss 2.5 100 img/s\nmodel B step {n} loss 2.5 400 img/s", id="two models"),
        pytest.param("step {n} loss 2.5 | 3100 tok/s | tokens_seen {tokens} | {now}", id="ten times its count"),
        pytest.param("step {n} loss 2.5 | cpu_time {tokens}.5", id="the time of all threads"),
    ],
)
def test_what_proves_no_speed_is_refused(template):
    assert "no log recognised" in error_of("table", write("a.log", lines(template)))


@pytest.mark.parametrize("rate", ["mAP 0.5 FPS 300", "val acc 0.9, 300 img/s"])
def test_the_speed_of_an_epochs_validation_is_not_the_trainings(rate):
    assert one_run(lines(f"Epoch {{n}} loss 2.5 | {rate} | epoch time 40.0s")).latency_ms["mean"] == approx(40_000)


def test_a_time_that_is_named_for_something_else_is_doubted():
    assert codes(one_run(lines("step {n} loss 2.5 | audio duration 2.5s"))) == {"unconfirmed"}


def test_a_rate_stands_without_the_step_times_that_disagree():
    run = one_run(lines("step {n} loss 2.5 | batch time 0.25s | step time 1.0s | 300 tok/s"))
    assert (run.figure("sustained"), run.latency_ms["mean"]) == (approx(300), None)


def test_a_clock_that_is_near_the_step_time_is_used_with_a_warning():
    run = one_run(lines("{now} step {n} loss 2.5 step time 0.11s"))
    assert (run.figure("sustained"), codes(run)) == (approx(1), {"unconfirmed"})


def test_a_clock_that_is_ten_times_off_needs_a_third_witness():
    line = "{now} step {n} loss 2.5 step time 0.09s | 300 tok/s"
    assert "the timestamps and 'step time', which disagree" in error_of("table", write("a.log", lines(line)))
    assert one_run(lines(line + " | tokens_seen {tokens}")).latency_ms["mean"] == approx(1000)


def test_timestamps_of_one_burst_are_no_clock():
    assert one_run(lines("{now} step {n} loss 2.5 dt 0.5s", step_s=0.001)).figure("sustained") == approx(2)
    assert codes(one_run(lines("{now} step {n} loss 2.5", step_s=0.0019))) == {"unconfirmed"}
    assert codes(one_run(lines("{now} step {n} loss 2.5", step_s=0.0021))) == set()


def test_only_spans_from_burst_to_burst_count():
    text, step = "", 0
    for size in [40, 55, 60, 45, 50, 52, 48, 10]:  # a buffer is flushed as its last line is written
        flushed = datetime(2025, 3, 4, 10) + timedelta(seconds=0.5 * (step + size))
        for line in range(size):
            step += 1
            stamp = (flushed + timedelta(milliseconds=line - size)).isoformat(" ", "milliseconds")
            text += f"{stamp} step {step} loss 2.5\n"
    run = one_run(text)
    assert (run.latency_ms["p50"], run.latency_ms["p99"], codes(run)) == (approx(500), approx(500), set())


@pytest.mark.parametrize(
    ("field", "step_s", "is_unlikely"),
    [
        ("elapsed {t}", 299, False),
        ("elapsed {t}", 301, True),
        ("elapsed {t:.4f}", 0.0021, False),
        ("elapsed {t:.4f}", 0.0019, True),
        ("step time 19.5", 1, False),
        ("step time 20.5", 1, True),
    ],
)
def test_an_assumed_unit_is_said_and_is_a_warning_where_it_is_unlikely(field, step_s, is_unlikely):
    run = one_run(lines(f"step {{n}} loss 2.5 {field}", step_s=step_s))
    assert codes(run) == ({"unconfirmed"} if is_unlikely else set())
    assert "taken for seconds" in note_of(run, "unconfirmed" if is_unlikely else "inferred").seen


def test_two_speeds_for_each_epoch_are_not_averaged():
    row = '{{"epoch": {n}, "loss": 2.5, "samples_per_sec": %d}}'
    assert "several speeds" in error_of("table", write("a.jsonl", lines(f"{row % 1000}\n{row % 4000}")))
    assert one_run(lines(f"{row % 1000}\n{row % 1000}"), "a.jsonl").figure("sustained") == approx(1000)


@pytest.mark.parametrize(("time_s", "warnings"), [(0.995, {"unconfirmed"}), (1.005, set())])
def test_a_plain_time_of_an_epoch_is_doubted_where_its_steps_would_be_too_quick(time_s, warnings):
    run = one_run(lines(f"Epoch {{n}} [500/500] loss 2.5 time {time_s}s"))
    assert codes(run) == warnings


def test_two_speeds_are_seen_among_rows_without_a_speed():
    row = '{{"epoch": {n}, "loss": 2.5, "samples_per_sec": %d}}'
    rows = [row % rate for rate in (0, 1000, 4000, 0)]
    assert "several speeds" in error_of("table", write("a.jsonl", lines("\n".join(rows))))
