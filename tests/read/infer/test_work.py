import json

import numpy as np
import pytest
from helpers import codes, error_of, note_of, one_run, write
from pytest import approx

from benchlog import BenchlogError


def trainer_log(tokens_of_step=lambda step: 6000):
    """A resumed run with steps of 1.5 s, whose own rate divides all its tokens by the time since the resume."""
    totals = np.cumsum([tokens_of_step(step) for step in range(1, 701)]).tolist()
    rows = (
        {"current_steps": step, "loss": 1.3, "elapsed_s": 1.5 * (step - 300), "total_tokens": totals[step - 1]}
        for step in range(310, 701, 10)
    )
    return "".join(json.dumps(row | {"throughput": row["total_tokens"] / row["elapsed_s"]}) + "\n" for row in rows)


def counted_log(tokens_of_step=lambda step: 4000, rest=lambda step: f"elapsed {2 * step}s", steps=40):
    counts = np.cumsum([tokens_of_step(step) for step in range(1, steps + 1)])
    return "".join(f"step {n} loss 1.5 {rest(n)} tokens {count}\n" for n, count in enumerate(counts, 1))


def test_a_count_gives_the_unit_that_is_asked_for():
    assert one_run(trainer_log(), "a_gbs8.jsonl").unit == "samples/s"
    run = one_run(trainer_log(), "a_8gpu.jsonl", unit="tokens")
    assert (run.unit, run.throughput["sustained"], run.latency_ms["p50"]) == ("tokens/s", approx(4000), approx(1500))
    assert codes(run) == set()


def test_the_work_is_that_of_the_window():
    log = trainer_log(lambda step: 3000 if step <= 500 else 6000)
    assert one_run(log, "a.jsonl", unit="tokens", steps="530:700").throughput["sustained"] == approx(4000)


def test_a_count_of_each_steps_own_tokens_is_not_cumulative():
    log = "".join(f"step {n} loss 1.5 elapsed {2 * n}s tokens {4000 + n % 3}\n" for n in range(1, 30))
    assert "needs a sequence length" in error_of("table", write("a.log", log), "--unit", "tokens")


@pytest.mark.parametrize(
    ("template", "unit", "rate"),
    [
        ("iteration {n} loss 1.5 elapsed {s}s fps {mean:.0f} total_timesteps {frames}", "timesteps/s", 1024),
        ("iteration {n} loss 1.5 elapsed {s}s total_timesteps {frames}", "timesteps/s", 1024),
        ("update: {n} fps: {mean:.3f}\nupdate: {n} elapsed: {s}s frames: {frames}", "timesteps/s", 1024),
        ("global_step={frames} episodic_return=20 elapsed={s}s SPS={mean:.0f}", "timesteps/s", 1024),
        ("iteration {n} reward 20 fps 1024", "timesteps/s", 1024),
        ("iteration {n} loss 1.5 fps 1024", "images/s", 1024),
        ("step {n} reward 20 elapsed {s}s rollout_tokens_per_sec 900", "steps/s", 1 / 8),
    ],
)
def test_steps_of_an_environment(template, unit, rate):
    """A slow first minute stays in the logged mean."""
    lines = (template.format(n=n, s=60 + 8 * n, frames=8192 * n, mean=8192 * n / (60 + 8 * n)) for n in range(1, 41))
    run = one_run("\n".join(lines) + "\n")
    assert (run.unit, run.throughput["sustained"], codes(run)) == (unit, approx(rate), set())


@pytest.mark.parametrize(
    ("start", "damaged"),
    [
        pytest.param(1_000_000, 1, id="on the first line"),
        pytest.param(1_000_000, 15, id="in the middle"),
        pytest.param(0, 6, id="early in a count from 0"),
    ],
)
def test_a_count_that_is_cut_short_adds_no_work(start, damaged):
    counts = {n: start + 4000 * n for n in range(1, 30)} | {damaged: 10}
    log = "".join(f"step {n} loss 1.5 elapsed {2 * n}s tokens {count}\n" for n, count in counts.items())
    assert one_run(log, unit="tokens").throughput["sustained"] == approx(2000)


def test_a_count_beside_one_devices_rate_gives_the_gpus_at_steps_under_a_second():
    log = "".join(f"step {n} loss 1.5 elapsed {n / 4:.2f}s tokens {4000 * n} tgs 2000\n" for n in range(1, 60))
    assert one_run(log, "a.log").labels["gpus"] == 8


def test_a_count_that_stands_still_for_a_step_still_adds_up():
    log = counted_log(lambda step: {0: 0, 1: 8000}.get(step % 10, 4000), steps=101)
    run = one_run(log, unit="tokens", warmup=0)
    assert (run.throughput["sustained"], run.throughput["min"]) == (approx(2000), approx(2000))


def test_a_step_time_is_enough_to_time_a_count():
    run = one_run(counted_log(rest=lambda step: "step_time 0.5s"), unit="tokens")
    assert (run.unit, run.throughput["sustained"]) == ("tokens/s", approx(8000))


def test_a_count_gives_the_gpus_beside_a_rate_under_1():
    log = "".join(f"step {n} loss 1.5 elapsed {20 * n}s samples {80 * n} 0.5 samples/s/gpu\n" for n in range(1, 60))
    assert one_run(log, "a.log").labels["gpus"] == 8


def test_a_count_that_mostly_stands_still_is_no_work():
    assert one_run(counted_log(lambda step: 4000 * (step % 2), steps=41), unit="tokens").unit == "tokens/s"
    with pytest.raises(BenchlogError, match="needs a sequence length"):
        one_run(counted_log(lambda step: 4000 * (step % 3 == 0), steps=41), unit="tokens")


@pytest.mark.parametrize(
    ("steps", "gpus"), [pytest.param(20, None, id="a run of 19 s"), pytest.param(21, 8, id="a run of 20 s")]
)
def test_a_count_gives_the_gpus_from_twenty_ticks_on(steps, gpus):
    log = "".join(f"step {n} loss 1.5 elapsed {n}s tokens {16_000 * n} tgs 2000\n" for n in range(1, steps + 1))
    assert one_run(log, "a.log").labels.get("gpus") == gpus


def test_a_count_that_outgrows_its_rate_is_named_in_the_warning():
    log = "".join(f"step {n} loss 1.5 elapsed {2 * n}s tokens {10_000 * n} 2000 tokens/s\n" for n in range(1, 60))
    assert note_of(one_run(log), "witness-mismatch").seen.startswith("By its clock, 'tokens' grows at 5,000 tokens/s")


def test_a_count_without_a_time_for_each_step_replaces_no_rate():
    run = one_run(f"step {n} loss 1.5 timesteps {2048 * n} fps 500 reward 1.0\n" for n in range(1, 40))
    assert run.throughput["median"] == approx(500)


@pytest.mark.parametrize(
    ("ratio", "gpus"),
    [
        pytest.param(1, None, id="one GPU"),
        pytest.param(2, 2, id="two GPUs"),
        pytest.param(7, 7, id="seven GPUs"),
        pytest.param(9, None, id="nine, which fill no nodes"),
        pytest.param(12, 12, id="three nodes of four"),
        pytest.param(7.85, None, id="no whole number"),
    ],
)
def test_only_a_likely_count_of_gpus_is_taken_from_the_work(ratio, gpus):
    log = "".join(f"step {n} loss 1.5 elapsed {n}s tokens {2000 * ratio * n:.0f} tgs 2000\n" for n in range(1, 60))
    assert one_run(log, "a.log").labels.get("gpus") == gpus


@pytest.mark.parametrize(
    ("every", "gpus"),
    [pytest.param(20, 8, id="one rate in twenty is 0"), pytest.param(5, None, id="one rate in five is 0")],
)
def test_nine_in_ten_lines_must_have_a_rate_to_count_gpus_by(every, gpus):
    rates = {n: 2000 * bool(n % every) for n in range(1, 60)}
    log = "".join(f"step {n} loss 1.5 elapsed {n}s tokens {16_000 * n} tgs {rate}\n" for n, rate in rates.items())
    assert one_run(log, "a.log").labels.get("gpus") == gpus


@pytest.mark.parametrize(
    ("fps", "rate"),
    [
        pytest.param(490, 490, id="over twice the fps"),
        pytest.param(510, 1000, id="under twice the fps"),
        pytest.param(1990, 1000, id="over half the fps"),
        pytest.param(2010, 2010, id="under half the fps"),
    ],
)
def test_a_counter_that_rises_at_about_the_fps_counts_timesteps(fps, rate):
    run = one_run(f"step {2000 * n} reward 1.5 elapsed {2 * n}s fps {fps}\n" for n in range(1, 40))
    assert run.throughput["median"] == approx(rate)


def test_only_frames_become_timesteps():
    log = (f"step {n} reward 1.5 elapsed {2 * n}s tokens {64 * n} frames {2000 * n} fps 900\n" for n in range(1, 40))
    run = one_run(log)
    assert (run.unit, run.throughput["median"]) == ("timesteps/s", approx(1000))


def test_one_sample_a_step_is_work():
    log = "".join(f"step {n} loss 1.5 elapsed {2 * n}s samples {n}\n" for n in range(1, 40))
    assert one_run(log, unit="samples").throughput["median"] == approx(0.5)


@pytest.mark.parametrize(
    ("steps_a_second", "unit", "rate"),
    [
        pytest.param(4000, "timesteps/s", 4000, id="of the environment"),
        pytest.param(0.5, "steps/s", 0.5, id="of updates"),
    ],
)
def test_steps_per_second_in_an_rl_log(steps_a_second, unit, rate):
    box = "Learning iteration {}/99\nSteps per second: {}\nValue loss: 0.2\nMean reward: 1.5\nIteration time: 2.00s\n"
    run = one_run([box.format(number, steps_a_second) for number in range(30)], "a_2gpu.log")
    assert (run.unit, run.figure("sustained"), codes(run)) == (unit, approx(rate), set())


@pytest.mark.parametrize(
    ("header", "name", "unit", "rate"),
    [
        pytest.param("", "a.log", "samples/s", 64, id="no batch is known"),
        pytest.param("", "a_8gpu_bs32.log", "samples/s", 64, id="it wins over arithmetic on the name"),
        pytest.param(
            "Batch size per GPU: 32\n", "a_8gpu.log", "samples/s", 512, id="a stated batch shows it is a rank's"
        ),
    ],
)
def test_a_running_count_gives_the_work_of_a_step(header, name, unit, rate):
    steps = (f"step {n} loss 1.5 step_time 0.5 tokens_seen {4096 * n} samples_seen {32 * n}\n" for n in range(1, 30))
    run = one_run([header, *steps], name)
    assert (run.unit, run.figure("sustained"), codes(run)) == (unit, approx(rate), set())


@pytest.mark.parametrize(
    ("tokens", "unit", "rate"),
    [
        pytest.param(lambda step: 1000 * step, "tokens/s", 5000, id="a count that adds up"),
        pytest.param(lambda step: 1000, "steps/s", 5, id="a number that does not"),
    ],
)
def test_a_running_count_in_a_known_format(tokens, unit, rate):
    line = "step:{}/99 train_loss:3.5 train_time:{}ms step_avg:200.00ms tokens_seen:{}\n"
    run = one_run([line.format(step, 200 * step, tokens(step)) for step in range(1, 99)])
    assert (run.format, run.unit, run.figure("sustained")) == ("speedrun", unit, approx(rate))
