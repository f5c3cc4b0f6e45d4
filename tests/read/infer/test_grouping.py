import pytest
from helpers import codes, error_of, note_of, one_run, write
from pytest import approx
from samples.inferred import log

import benchlog

BOX = (
    "-----------\n| time/           |    |\n|    iterations   | {0.total_step}  |\n"
    "|    time_elapsed | {0.elapsed:.0f} |\n| train/   |    |\n|    loss         | {0.loss:.3f} |\n-----------"
)
RECORDS = {
    "a loss on the next line": "{0.now} Step {0.total_step}\n   loss: {0.loss:.3f}\n   lr: 0.001",
    "a time on the next line": "step {0.total_step} loss {0.loss:.3f}\n  speed: {0.dt:.4f}s/iter",
    "a timestamp on the next line": "== Step {0.total_step} ==\n{0.now} loss: {0.loss:.3f}",
    "a time before the counter": "step time: {0.dt:.4f}s\nstep {0.total_step} loss {0.loss:.3f}",
    "a longer name beside it": "Step {0.total_step}\nloss: {0.loss:.3f}\nval step time: 9s\nmax step time: 3s\nstep time: {0.dt:.4f}s",
    "other output between": "Step {0.total_step}\nwandb: synced 5 files\nloss: {0.loss:.3f}\nelapsed: {0.elapsed:.1f}s",
    "a box": BOX,
}


@pytest.mark.parametrize("template", RECORDS.values(), ids=RECORDS)
def test_lines_are_grouped_into_records(template):
    run = one_run(log(template))
    assert (run.unit, run.throughput["sustained"], codes(run)) == ("steps/s", approx(4, rel=0.02), set())
    assert run.metrics["loss"] == approx(0.9)


def test_a_line_that_comes_more_often_is_no_part_of_the_record():
    template = "Step {0.total_step}\nloss: 1.5\n" + "step time: 0.01s\n" * 2
    assert "no timestamp" in error_of("table", write("a.log", log(template)))


def epochs(template, count=20):
    """An epoch takes 40 s, of which the last 5 validate."""
    return "".join(
        template.format(n=n, start=f"10:{(n - 1) * 40 // 60:02}:{(n - 1) * 40 % 60:02}.000") + "\n"
        for n in range(1, count + 1)
    )


@pytest.mark.parametrize(
    ("template", "seconds", "validation"),
    [
        ("{start} [Epoch {n}/20]\nTrain loss: 0.5", 40, None),
        ("{start} Epoch {n}/20\nTrain loss: 0.5\nVal loss: 0.6", 40, "its time includes"),
        ("Epoch: {n} | Time: 0m 40s\n\tTrain Loss: 0.5\n\t Val. Loss: 0.6", 40, "'Time' may include"),
        ("{start} Epoch {n}\ntrain loss: 0.5, time: 35.0s\nval loss: 0.6, time: 5.0s", 35, None),
        ("Epoch {n} batch 0 loss 0.5\nEpoch {n} batch 100 loss 0.5\nEpoch time: 40.0s", 40, None),
        ("| end of epoch {n} | time: 40.00s | valid loss 5.1", 40, "'time' may include"),
        ("[Train] epoch {n} loss 0.5 time 35.0s\n[Valid] epoch {n} loss 0.6 time 5.0s", 35, "'time' may include"),
        ("Epoch {n} loss 0.5\nEpoch completed in 1 minutes and 20.5 seconds", 80.5, None),
        ("Epoch {n} loss 0.5 time: 1 h 2 min 5 s", 3725, None),
        ("Epoch {n} Loss 0.5\nTime taken for 1 epoch 40.5 sec", 40.5, None),
        ("Time for epoch {n} is 40.5 sec", 40.5, None),
        ("Epoch {n} finished in 0m 40s", 40, None),
        ("Epoch {n}/20\n - 40s - loss: 0.5", 40, None),
    ],
)
def test_epochs_over_one_or_more_lines(template, seconds, validation):
    run = one_run(epochs(template))
    assert (run.unit, run.latency_ms["p50"], codes(run)) == ("epochs/s", approx(1000 * seconds), set())
    assert ("with-validation" in codes(run, "info")) == bool(validation)
    assert not validation or validation in note_of(run, "with-validation").seen


def test_two_epochs_with_a_duration_suffice():
    assert one_run(epochs("Epoch {n}/2 loss 0.5 took 40.0s", 2)).throughput["sustained"] == approx(1 / 40)


@pytest.mark.parametrize(
    ("name", "template", "is_read"),
    [
        ("train.log", "{0.now} step {0.total_step}", True),
        ("a.log", "{0.now} training step {0.total_step}", True),
        ("a.log", "{0.now} step {0.total_step}", False),
        ("eval_trained.log", "{0.now} step {0.total_step}", False),
        ("train.log", "{0.now} Processing batch {0.total_step}", False),
        ("train.log", "{0.now} Saving checkpoint at step {0.total_step}", False),
        ("trainer_log.jsonl", '{{"current_steps": {0.total_step}, "elapsed_time": "{0.clock}"}}', True),
        ("a.jsonl", '{{"step": {0.total_step}, "total_steps": 900, "elapsed_time": "{0.clock}"}}', True),
        ("a.jsonl", '{{"step": {0.total_step}, "elapsed_time": "{0.clock}"}}', False),
    ],
)
def test_a_counter_and_a_clock_suffice_where_words_say_that_it_trains(name, template, is_read):
    text = log(template, evaluation="", epochs=1)
    if is_read:
        assert one_run(text, name).throughput["sustained"] == approx(4, rel=0.03)
    else:
        assert "no log recognised" in error_of("table", write(name, text))


def test_decimal_commas_on_the_lines_after_the_counter():
    run = one_run(log("Step {0.total_step}\nloss: 1.5\nstep time: {0.dt:.4f}s", step_s=1.5).replace(".", ","))
    assert run.latency_ms["p50"] == approx(1500, rel=0.01)


def test_a_time_without_a_name_is_not_called_by_its_unit():
    run = one_run(epochs("Epoch {n} loss 0.5 (40s)"))
    assert "a time without a name as the time of an epoch" in note_of(run, "inferred").seen


@pytest.mark.parametrize(
    "other",
    [
        "checkpoint written in 12.0s",
        "inference time: 12.0s",
        "Accuracy on 9000 images: 91.2% (took 12.0s)",
        "[Validation] loss: 0.6, time: 12.0s",
    ],
)
def test_the_time_of_other_work_is_not_the_epochs(other):
    assert "has no timestamp" in error_of("table", write("a.log", epochs("Epoch {n} loss 0.5\n" + other)))


@pytest.mark.parametrize("time", ["\nclustering took 12.0s", " | latency 12.1 ms"])
def test_a_time_that_names_other_work_is_no_epochs(time):
    with pytest.raises(benchlog.BenchlogError, match="may time something other than an epoch"):
        one_run(epochs("Epoch {n} loss 0.5" + time))


def test_a_records_own_timestamp_wins_over_a_companions():
    text = "".join(f"10:{n:02}:00.000 Step {n}\n10:{n:02}:{n * n % 50:02}.000 loss: 1.5\n" for n in range(1, 30))
    run = one_run(text)
    assert (run.latency_ms["p50"], run.latency_ms["p99"]) == (approx(60_000), approx(60_000))


@pytest.mark.parametrize("line", ["took 2.0 s, accuracy: 91%", "lr 0.1 took 2.0 s loss 1.5", "memory 7 GB, took 2.0 s"])
def test_a_time_counts_unless_it_follows_another_figure(line):
    run = one_run(f"step {n} loss 1.5\n{line}\n" for n in range(1, 30))
    assert run.latency_ms["p50"] == approx(2000)


def test_a_companions_number_is_taken_only_from_its_own_lines():
    lines = [f"step {n} loss 1.5\nlr 0.1 speed: 100 img/s\n" for n in range(1, 30)]
    lines[10] += "warm cache speed: 900 img/s\n"
    assert one_run(lines, warmup=0).throughput["max"] == approx(100)


def test_a_companion_without_figures_hides_no_later_one():
    run = one_run(f"step {n} loss 1.5\nstep {n} done\nspeed: 100 img/s\n" for n in range(1, 30))
    assert run.throughput["median"] == approx(100)


def test_a_time_in_seconds_and_in_milliseconds_is_one_field():
    run = one_run((f"step {n} loss 1.5 time: {'1.5s' if n % 2 else '500ms'}\n" for n in range(1, 41)), warmup=0)
    assert run.latency_ms["mean"] == approx(1000)
